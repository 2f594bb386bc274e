package database

import (
	"database/sql"
	"os"
	"os/exec"
	"testing"
)

// Within one process SQLite shares the -shm file's mapping, so the reader is another.
func TestAReadThatMeetsACommitIsTriedAgain(t *testing.T) {
	if path := os.Getenv("TORN_DATABASE"); path != "" {
		readWhileTorn(t, path)
		return
	}
	_, path := newDB(t)
	reader := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	reader.Env = append(os.Environ(), "TORN_DATABASE="+path)
	if out, err := reader.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

// readWhileTorn makes the header's two copies differ until the first try is over, as they do during a commit.
func readWhileTorn(t *testing.T, path string) {
	const changeCounter = 8 // its offset in the first copy
	shm, err := os.OpenFile(path+"-shm", os.O_RDWR, 0)
	check(t, err)
	defer shm.Close()
	flip := func() {
		b := make([]byte, 1)
		_, err := shm.ReadAt(b, changeCounter)
		check(t, err)
		_, err = shm.WriteAt([]byte{^b[0]}, changeCounter)
		check(t, err)
	}
	flip()
	tries := 0
	err = readOnly(path, func(reader *sql.DB) error {
		if tries++; tries == 1 {
			defer flip()
		}
		_, err := checkFormat(t.Context(), reader)
		return err
	})
	if err != nil || tries != 2 {
		t.Errorf("after %d tries: %v", tries, err)
	}
}
