package doctor

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"acpbridge/history"
	"acpbridge/internal/cli/service"
	"acpbridge/internal/driver/checkup"
	"acpbridge/internal/storage/datadir"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNoMoreSubjectsAreExaminedAtOnceThanThereAreProcessors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		processors := runtime.GOMAXPROCS(0)
		var subjects []Subject
		for i := range 3 * processors {
			subjects = append(subjects, Subject{Name: fmt.Sprint(i), Examine: func(context.Context) []checkup.Finding {
				time.Sleep(time.Second)
				return []checkup.Finding{{}}
			}})
		}
		start := time.Now()
		report := Examine(t.Context(), subjects)
		if took := time.Since(start); took != 3*time.Second {
			t.Errorf("three rounds of a second took %v on the fake clock", took)
		}
		if !slices.EqualFunc(report, subjects, func(f checkup.Finding, s Subject) bool { return f.Subject == s.Name }) {
			t.Errorf("the findings are not those of the subjects, in order: %+v", report)
		}
	})
}

func TestDatabase(t *testing.T) {
	execute := func(statement string) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			db, err := sql.Open("sqlite", path)
			must(t, err)
			defer db.Close()
			_, err = db.Exec(statement)
			must(t, err)
		}
	}
	for name, c := range map[string]struct {
		spoil  func(t *testing.T, path string)
		status checkup.Status
		want   string
	}{
		"sound":   {func(*testing.T, string) {}, checkup.OK, "is sound"},
		"absent":  {func(t *testing.T, path string) { must(t, os.Remove(path)) }, checkup.OK, "none yet"},
		"empty":   {func(t *testing.T, path string) { must(t, os.Truncate(path, 0)) }, checkup.OK, "format 0"},
		"newer":   {execute("INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)"), checkup.Failure, "a newer Bridge"},
		"foreign": {execute("DROP TABLE goose_db_version"), checkup.Failure, "another program's"},
		"text":    {func(t *testing.T, path string) { must(t, os.WriteFile(path, bytes.Repeat([]byte("text"), 100), 0o600)) }, checkup.Failure, "not a database"},
		"last page lost": {func(t *testing.T, path string) {
			content, err := os.ReadFile(path)
			must(t, err)
			clear(content[len(content)-4096:])
			must(t, os.WriteFile(path, content, 0o600))
		}, checkup.Failure, "cannot be used"},
		"damaged index": {func(t *testing.T, path string) {
			must(t, os.WriteFile(path+".index", bytes.Repeat([]byte("text"), 100), 0o600))
		}, checkup.Warning, "search index is damaged"},
		"stray log": {func(t *testing.T, path string) {
			execute("PRAGMA journal_mode = delete")(t, path)
			must(t, os.WriteFile(path+"-wal", []byte("stale"), 0o600))
		}, checkup.Failure, "does not belong"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := datadir.Dir(t.TempDir())
			store, err := history.Open(t.Context(), dir.Database())
			must(t, err)
			must(t, store.Close())
			c.spoil(t, dir.Database())
			before, _ := os.ReadDir(string(dir))
			if f := Database(t.Context(), dir); f.Status != c.status || !strings.Contains(f.Detail, c.want) {
				t.Errorf("got %+v", f)
			}
			if after, _ := os.ReadDir(string(dir)); len(after) != len(before) {
				t.Errorf("%v became %v", before, after)
			}
		})
	}
}

func TestCertificate(t *testing.T) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotBefore: start, NotAfter: start.AddDate(0, 0, 90)}
	der, err := x509.CreateCertificate(nil, template, template, public, private)
	must(t, err)
	for day, want := range map[int]checkup.Status{-1: checkup.Failure, 1: checkup.OK, 80: checkup.Warning, 91: checkup.Failure} {
		if f := certificate(der, start.AddDate(0, 0, day))[0]; f.Status != want {
			t.Errorf("on day %d: %+v", day, f)
		}
	}
}

func TestAServerOnEveryInterfaceNeedsTLS(t *testing.T) {
	for _, c := range []struct {
		listen, socket string
		want           checkup.Status
	}{
		{"localhost:9099", "ws://127.0.0.1:9099/acp", checkup.Note},
		{"0.0.0.0:9099", "ws://127.0.0.1:9099/acp", checkup.Warning},
		{":9099", "wss://127.0.0.1:9099/acp", checkup.OK},
		{"192.0.2.1:9099", "ws://192.0.2.1:9099/acp", checkup.Warning},
	} {
		if f := (Front{Listen: c.listen}).reach(t.Context(), c.socket); f.Status != c.want {
			t.Errorf("%s: got %+v", c.listen, f)
		}
	}
}

func TestPublicURLNeedsTLS(t *testing.T) {
	healthy := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	plain, untrusted := httptest.NewServer(healthy), httptest.NewUnstartedServer(healthy)
	defer plain.Close()
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	running := func(listen, public string) checkup.Finding {
		return Front{Listen: listen, PublicURL: public}.reach(t.Context(), "")
	}
	idle := func(public string) checkup.Finding { // sends no request
		return Front{Listen: "127.0.0.1:0", PublicURL: public}.Idle(t.Context())[1]
	}
	for name, c := range map[string]struct {
		got    checkup.Finding
		status checkup.Status
		fix    string
	}{
		"a tunnel":                 {running("localhost:9099", plain.URL), checkup.OK, ""},
		"a way round the proxy":    {running("0.0.0.0:9099", plain.URL), checkup.Warning, "--tls-cert"},
		"an untrusted certificate": {running("127.0.0.1:9099", untrusted.URL), checkup.Failure, "mkcert -install"},
		"a proxy with TLS":         {idle("https://desk.example"), checkup.Note, "start Bridge"},
		"a proxy without":          {idle("http://desk.example"), checkup.Warning, "https"},
	} {
		if c.got.Status != c.status || !strings.Contains(c.got.Fix, c.fix) {
			t.Errorf("%s: got %+v", name, c.got)
		}
	}
}

func TestAVariableThatTheServerLacksIsNamedOnce(t *testing.T) {
	server := exec.CommandContext(t.Context(), "cat")
	server.Env = append(os.Environ(), "PATH=") // it has whatever else this machine sets
	input, err := server.StdinPipe()
	must(t, err)
	output, err := server.StdoutPipe()
	must(t, errors.Join(err, server.Start()))
	defer func() { must(t, errors.Join(input.Close(), server.Wait())) }()
	fmt.Fprint(input, "x")
	_, err = output.Read(make([]byte, 1)) // by now, the system shows its environment
	must(t, err)
	found := Environment(server.Process.Pid, []string{"PATH", "", "PATH"}, &service.Service{})
	if len(found) != 1 || !strings.Contains(found[0].Detail, "without PATH, which") {
		t.Errorf("got %+v", found)
	}
}
