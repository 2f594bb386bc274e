package reference

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"acpbridge/acp"
	"acpbridge/history"
	"acpbridge/internal/storage/database"
	"acpbridge/internal/testkit/testagent"
	"acpbridge/session"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyAReferenceThatAsksForItIsSearchedForAndThatHoldsUpNoOther(t *testing.T) {
	dir := t.TempDir()
	db, err := database.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	check(t, err)
	store := history.New(db)
	defer store.Close()
	hub, err := session.Open(t.Context(), store, session.Config{Providers: []session.Provider{testagent.New("a", session.Warm).Provider}, Workspaces: []string{dir}})
	check(t, err)
	defer hub.Close()
	s, err := hub.Create(dir, nil)
	check(t, err)
	const data = "Ynl0ZXM="
	ticket, err := s.Prompt(session.Prompt{Blocks: []acp.ContentBlock{{Type: acp.BlockImage, MimeType: "image/png", Data: data}, acp.Text("Look")}})
	check(t, err)
	turn, err := ticket.Wait(t.Context())
	check(t, err)

	rd := NewReader(hub)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	read := func(at place, digest string, want error) {
		t.Helper()
		if content, err := rd.read(ctx, id{s.ID(), at, digest}.String(), nil); !errors.Is(err, want) || want == nil && string(content) != "bytes" {
			t.Errorf("at %+v: got %q, %v; want %v", at, content, err, want)
		}
	}
	read(upTo(turn.Seq), digestOf(data), nil)
	exact, err := rd.search(ctx, id{s.ID(), upTo(turn.Seq), digestOf(data)})
	check(t, err)

	check(t, rd.searching.Acquire(ctx, 1))
	read(exact, digestOf(data), nil)
	read(place{seq: turn.Seq}, digestOf(data), ErrNotFound) // a search would have found it
	rd.searching.Release(1)

	check(t, rd.reading.Acquire(ctx, 1))
	read(upTo(turn.Seq), digestOf("other"), ErrNotFound)
}
