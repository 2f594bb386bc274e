package pairing

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"acpbridge/internal/api"
	"acpbridge/internal/storage/database"
)

func open(t *testing.T, path string) (*Devices, *database.DB) {
	db, err := database.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	d, err := Open(t.Context(), db)
	if err != nil {
		t.Fatal(err)
	}
	return d, db
}

func TestVisitsAreRecordedToTheMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, db := open(t, filepath.Join(t.TempDir(), "db"))
		defer db.Close()
		_, token, _ := d.Issue("Phone", "")
		first := time.Now()
		for _, visit := range []struct{ at, recorded time.Duration }{{0, 0}, {59 * time.Second, 0}, {61 * time.Second, 61 * time.Second}} {
			time.Sleep(time.Until(first.Add(visit.at)))
			known := d.Check(token)
			if listed, err := d.List(t.Context()); known == nil || err != nil || listed[0].SeenAt != first.Add(visit.recorded).UnixMilli() {
				t.Errorf("after a visit at %v, the list is %+v, %v", visit.at, listed, err)
			}
		}
	})
}

func TestACodeWorksOnceAndBrieflyAndGuessingIsSlowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, db := open(t, filepath.Join(t.TempDir(), "db"))
		defer db.Close()
		redeem := func(code, from string, want error) {
			t.Helper()
			if _, token, err := d.Redeem(code, "Phone", from); !errors.Is(err, want) || (d.Check(token) != nil) != (want == nil) {
				t.Errorf("%q from %s gave %v, want %v", code, from, err, want)
			}
		}
		code, stale := d.NewCode(""), d.NewCode("")
		redeem(" "+strings.ToLower(strings.NewReplacer("-", "", "O", "0").Replace(code))+"\n", "a", nil)
		redeem(code, "a", ErrWrongCode)
		time.Sleep(CodeLife + time.Second)
		redeem(stale, "a", ErrWrongCode)

		code = d.NewCode("")
		for range freeGuesses {
			redeem("", "guesser", ErrWrongCode)
		}
		redeem(code, "guesser", ErrGuessing)
		redeem(d.NewCode(""), "another", nil)
		time.Sleep(guessInterval)
		redeem(code, "guesser", nil)
	})
}

func TestATokenIsStoredHashedAndStaysRevoked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	d, db := open(t, path)
	_, kept, _ := d.Issue("Kept", "")
	id, lost, _ := d.Issue("Lost", "")
	valid, code := d.Check(lost).Valid, d.NewCode("")
	if _, err := d.Revoke(t.Context(), id, false, api.MainToken); err != nil || valid.Err() == nil {
		t.Errorf("revoke: %v; its context: %v", err, valid.Err())
	}
	if _, _, err := d.Redeem(code, "", "a"); !errors.Is(err, ErrWrongCode) {
		t.Errorf("a code from before the revocation gave %v", err)
	}
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	if file, _ := os.ReadFile(path); !strings.Contains(string(file), "Kept") || strings.Contains(string(file), kept) {
		t.Error("the device is not in the file, or its token is")
	}
	d, db = open(t, path)
	defer db.Close()
	if _, err := d.Revoke(t.Context(), id, false, api.MainToken); d.Check(kept) == nil || d.Check(lost) != nil || !errors.Is(err, ErrNoDevice) {
		t.Error("after a restart, the wrong tokens work")
	}
}
