package history

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"acpbridge/acp"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+.300v\nwant %+.300v", got, want)
	}
}

// newStore opens a database at a path that a URL would misread.
func newStore(t *testing.T) (*Store, string) {
	path := filepath.Join(t.TempDir(), "a b?#%41.db")
	s, err := Open(t.Context(), path)
	check(t, err)
	t.Cleanup(func() { _ = s.Close() }) // some tests have closed it
	return s, path
}

func newLog(t *testing.T, s *Store, id string) Log {
	session := Session{ID: id}
	check(t, s.Create(&session))
	return session.Log
}

// chunks returns n pieces of one message, numbered from first.
func chunks(first int64, n int, text string) (entries []Entry) {
	for i := range int64(n) {
		entries = append(entries, Entry{Seq: first + i, At: 1_800_000_000_000 + first + i, Kind: AgentText, Message: 1, Body: text})
	}
	return entries
}

func diskSize(t *testing.T, path string) (size int64) {
	files, err := os.ReadDir(filepath.Dir(path))
	check(t, err)
	for _, file := range files {
		info, err := file.Info()
		check(t, err)
		size += info.Size()
	}
	return size
}

func TestPagesMergeTheTextOfOneMessage(t *testing.T) {
	s, _ := newStore(t)
	log, other := newLog(t, s, "a"), newLog(t, s, "b")
	rows := []Entry{
		{Seq: 1, Kind: AgentText, Message: 1, Body: "a\x00"}, {Seq: 2, Kind: AgentText, Message: 1, Body: "é"},
		{Seq: 3, Kind: AgentText, Message: 3, Body: "c"}, {Seq: 4, Kind: Tool, Body: "short", Original: "long"}, {Seq: 5, Kind: Tool, Body: "{}"},
	}
	check(t, s.Commit(&Batch{Log: log, Entries: rows}))
	check(t, s.Commit(&Batch{Log: other, Entries: chunks(1, 9, "x")}))
	rows[3].Original = ""

	page, err := s.After(t.Context(), log, 0, 99)
	check(t, err)
	equal(t, page, append([]Entry{{Seq: 2, FirstSeq: 1, Kind: AgentText, Message: 1, Body: "a\x00é"}}, rows[2:]...))
	page, err = s.After(t.Context(), log, 1, 3)
	check(t, err)
	equal(t, page, rows[1:3])
	page, err = s.Before(t.Context(), log, 5, 2)
	check(t, err)
	equal(t, page, rows[2:4])
	whole, err := s.Whole(t.Context(), log, 4)
	check(t, err)
	equal(t, whole.Body, "long")
	head, err := s.Head(t.Context(), log)
	check(t, err)
	equal(t, head, 5)
}

func TestPagesAreBoundedAndAddUpToTheLog(t *testing.T) {
	s, _ := newStore(t)
	for _, c := range []struct{ rows, size int }{{pageRows + 1, 1}, {40, 20_000}} {
		log := newLog(t, s, fmt.Sprint(c))
		check(t, s.Commit(&Batch{Log: log, Entries: chunks(1, c.rows, strings.Repeat("x", c.size))}))
		page, err := s.After(t.Context(), log, 0, maxSeq)
		check(t, err)
		if page[len(page)-1].Seq == int64(c.rows) {
			t.Errorf("one page holds all of %+v", c)
		}
		var last int64
		for e, err := range s.Entries(t.Context(), log, 0, maxSeq) {
			check(t, err)
			if len(e.Body) != int(e.Seq-last)*c.size || e.First() != last+1 || len(e.Body) > MaxText {
				t.Fatalf("after %d come %d to %d, with %d bytes", last, e.First(), e.Seq, len(e.Body))
			}
			last = e.Seq
		}
		equal(t, last, int64(c.rows))
	}
}

func TestConcurrentCommitsSucceedAndFailOnTheirOwn(t *testing.T) {
	s, _ := newStore(t)
	var writers sync.WaitGroup
	for i := range 16 {
		log := newLog(t, s, fmt.Sprint(i))
		writers.Go(func() {
			for seq := int64(1); seq <= 20; seq++ {
				if err := s.Commit(&Batch{Log: log, Entries: chunks(seq, 1, "x")}); err != nil {
					t.Error(err)
				}
				if s.Commit(&Batch{Log: log, Entries: append(chunks(99, 1, "x"), chunks(seq, 1, "changed")...)}) == nil {
					t.Error("a stored row was replaced")
				}
				if head, err := s.Head(t.Context(), log); head != seq {
					t.Errorf("the head is %d, %v; want %d", head, err, seq)
				}
			}
		})
	}
	writers.Wait()
}

func TestDeleteGivesSpaceBackAndSparesOtherSessions(t *testing.T) {
	s, path := newStore(t)
	log, kept := newLog(t, s, "gone"), newLog(t, s, "kept")
	entries := chunks(1, 100, strings.Repeat("x", 40_000))
	entries[0].Original = strings.Repeat("y", 2<<20)
	check(t, s.Commit(&Batch{Log: log, Entries: entries, Turns: []Turn{{Turn: acp.Turn{ID: "t", PromptID: "p"}}}}))
	check(t, s.Commit(&Batch{Log: kept, Entries: chunks(1, 1, "x")}))
	check(t, s.Delete(log))
	if size := diskSize(t, path); size > 256<<10 {
		t.Errorf("the files still take %d bytes", size)
	}
	_, noSession := s.Session(t.Context(), "gone")
	_, noTurn := s.TurnByPrompt(t.Context(), log, "p")
	if !errors.Is(noSession, ErrNotFound) || !errors.Is(noTurn, ErrNotFound) {
		t.Errorf("the session gives %v, and its turn %v", noSession, noTurn)
	}
	_, err := s.Whole(t.Context(), kept, 1)
	check(t, err)
}
