package session

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"acpbridge/acp"
	"acpbridge/history"
	"acpbridge/internal/agenthost/link"
)

// maxRecovering is how many sessions are loaded at once at a start. One at a time, each
// would wait behind the output of all the agents that have been taken over before it.
const maxRecovering = 32

// A Hub holds the sessions of one store. Its methods are safe for concurrent use.
type Hub struct {
	store     *history.Store
	hosts     link.Launcher // or nil
	current   atomic.Pointer[checkedConfig]
	owners    *registry
	pool      *pool
	board     board
	neighbors neighbors
	watcher   *threadWatcher
	adopting  sync.Mutex // held while a thread or a key is given a session, so that it gets only one
}

// Open starts a hub. It takes over the work that the last one left running in hosts,
// and logs the end of all other. A session that cannot be read does not keep the
// others from being served.
func Open(ctx context.Context, store *history.Store, config Config) (*Hub, error) {
	checked, err := checkConfig(config)
	if err != nil {
		return nil, err
	}
	h := &Hub{store: store, hosts: config.Hosts}
	h.current.Store(checked)
	h.board.keepEarly = h.hosts != nil
	h.owners, h.pool, h.watcher = newRegistry(h), newPool(), newThreadWatcher(h)
	unsettled, err := store.Unsettled(ctx)
	if err != nil {
		return nil, err
	}
	var loading errgroup.Group
	loading.SetLimit(maxRecovering)
	for _, s := range unsettled { // loading a session recovers it
		loading.Go(func() error {
			if err := h.Session(s.ID).read(func(*owner) error { return nil }); err != nil {
				slog.Error("cannot recover a session", "session", s.ID, "err", err)
			}
			return nil
		})
	}
	_ = loading.Wait() // none fails
	if h.hosts != nil {
		for _, s := range unsettled {
			_ = h.Session(s.ID).withOwner(awaitLostWork) // a failure has been logged
		}
		h.endUnknownHosts()
	}
	return h, nil
}

// endUnknownHosts ends the hosts of which the store knows nothing, as after a
// backup was restored, and says so in their sessions.
func (h *Hub) endUnknownHosts() {
	for _, host := range h.hosts.EndUnattached() {
		slog.Warn("ended an agent that the database does not know", "session", host.Session, "mode", host.Mode)
		_ = h.Session(host.Session).change(func(o *owner) error { // the session may be unknown too
			o.log.notice("An agent of the %s mode was still running, but this copy of the history does not know it, so it was stopped. "+
				"What it did may be missing here.", host.Mode)
			return nil
		})
	}
}

func (h *Hub) config() *checkedConfig { return h.current.Load() }

// Close interrupts the running turns, holds the queued ones, stops every agent,
// and waits until all that is stored. Cursors can still be read to their end.
func (h *Hub) Close() {
	h.watcher.close()
	h.owners.close()
}

// Create makes a session in dir, or in the first workspace if dir is empty.
func (h *Hub) Create(dir string, servers []acp.MCPServer) (Session, error) {
	return h.createWithID(uuid.NewString(), dir, servers)
}

// creationSpace is the namespace of the session ids that are derived from keys.
var creationSpace = uuid.MustParse("5b0e6c1e-8f0a-4d3b-9a57-0c2f6d41b7e9")

func idForKey(key string) string { return uuid.NewSHA1(creationSpace, []byte(key)).String() }

// CreateOnce is [Hub.Create] for a caller that may have to repeat itself: with a
// key that was used before, it returns the session that was made then.
func (h *Hub) CreateOnce(key, dir string, servers []acp.MCPServer) (Session, error) {
	h.adopting.Lock()
	defer h.adopting.Unlock()
	s := h.Session(idForKey(key))
	now, err := s.Snapshot()
	switch {
	case errors.Is(err, ErrNotFound):
		return h.createWithID(s.id, dir, servers)
	case err == nil && now.Seq == 0: // a crash left it half made
		if err = checkServers(servers); err == nil {
			err = s.setUp(servers)
		}
	}
	return s, err
}

func (h *Hub) createWithID(id, dir string, servers []acp.MCPServer) (Session, error) {
	record, err := h.recordIn(context.Background(), dir)
	if err != nil {
		return Session{}, err
	}
	if err := checkServers(servers); err != nil {
		return Session{}, err
	}
	record.ID = id
	return h.create(record, servers...)
}

func (h *Hub) newRecord(dir string) history.Session {
	now := time.Now().UnixMilli()
	return history.Session{
		ID: uuid.NewString(), Dir: dir, Mode: h.config().Mode, CreatedAt: now, UpdatedAt: now,
		Settings: history.Settings{Access: string(h.config().Access), Network: h.config().Network},
	}
}

func (h *Hub) create(record history.Session, servers ...acp.MCPServer) (Session, error) {
	if err := h.store.Create(&record); err != nil {
		return Session{}, err
	}
	s := h.Session(record.ID)
	return s, s.setUp(servers)
}

// setUp writes a new session's first updates.
func (s Session) setUp(servers []acp.MCPServer) error {
	return s.change(func(o *owner) error {
		o.settings.previewCommands()
		o.settings.announceCommands()
		o.settings.setServers(servers)
		o.publisher.publishAsNew()
		return nil
	})
}

// Workspaces returns the resolved directories under which sessions may work.
func (h *Hub) Workspaces() []string { return slices.Clone(h.config().workspaces) }

// DefaultMode returns the mode of a new session.
func (h *Hub) DefaultMode() string { return h.config().Mode }

// Session returns a handle on the session with the given id. If there is no
// such session, the handle's methods say so.
func (h *Hub) Session(id string) Session { return Session{hub: h, id: id} }
