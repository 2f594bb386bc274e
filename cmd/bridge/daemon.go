package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"sync"

	"acpbridge/history"
	"acpbridge/internal/agenthost"
	"acpbridge/internal/agenthost/hostproc"
	"acpbridge/internal/attached"
	"acpbridge/internal/cli/config"
	"acpbridge/internal/driver/access"
	"acpbridge/internal/git/checkpoint"
	"acpbridge/internal/git/land"
	"acpbridge/internal/handover"
	"acpbridge/internal/scratch"
	"acpbridge/internal/server"
	"acpbridge/internal/server/notify"
	"acpbridge/internal/server/pairing"
	"acpbridge/internal/storage/database"
	"acpbridge/internal/storage/datadir"
	"acpbridge/internal/terminal"
	"acpbridge/internal/workspace"
	"acpbridge/session"
	"acpbridge/web"
)

// A daemon is a running server with all its parts. Call close even if open fails.
type daemon struct {
	dir      datadir.Dir
	launch   launch
	origin   handover.State  // what the next server will be told
	previous *handover.State // what the last one told this one, or nil at a first start

	lock        *datadir.Lock
	tokenSource string // where a person finds the token
	hosts       *hostproc.Dir
	launcher    *agenthost.Launcher
	checkpoints *checkpoint.Store
	listener    *server.Listener
	db          *database.DB
	front       server.Config
	handler     *server.Server

	closers    []func() error // in the order of opening
	departures chan departure // takes the one restart

	changing sync.Mutex // held for a reload or the checks of a restart, and guards the fields below
	plan     plan
	leaving  bool
}

func newDaemon(dir datadir.Dir, l launch) (*daemon, error) {
	d := &daemon{dir: dir, launch: l, departures: make(chan departure, 1)}
	return d, d.inherit()
}

// open starts every part. When it returns, clients can find the server.
func (d *daemon) open(ctx context.Context) (err error) {
	if d.plan, err = d.launch.plan(); err != nil {
		return err
	}
	if d.plan.keyMissing {
		slog.Warn(keyMissing)
	}
	if d.plan.holdsHome() {
		slog.Warn(homeExposed + "; name a project with --workspace")
	}
	if d.lock, err = d.lockDir(ctx); err != nil {
		return err
	}
	d.closers = append(d.closers, d.lock.Release)
	// A sandbox may hide only what exists when it starts, and a computer's token can be saved at any time.
	_ = os.MkdirAll(config.DefaultDir(), 0o700) // if this fails, so does saving one
	startup := database.BeginStartup(d.dir.Database())
	d.onClose(startup.Abort)
	for _, step := range []func(context.Context) error{d.listen, d.claimProcesses, d.openSessions, d.openFront, d.announce} {
		if err = step(ctx); err != nil {
			break
		}
	}
	switch {
	case err == nil:
		startup.Finish(d.db)
	case ctx.Err() != nil: // a signal, which also ends what has yet to be taken over
		d.closers = slices.Insert(d.closers, 1, func() error {
			_, err := hostproc.Open(string(d.dir)).StopAll(stopReason)
			return err
		})
	case d.front.Hub != nil: // closing it would end the work that a later start can take over
		d.closers = nil
		startup.Abort()
	}
	return err
}

func (d *daemon) announce(context.Context) error {
	return d.dir.Announce(datadir.Server{URL: d.listener.URL(), PID: os.Getpid(), Certificate: d.listener.Certificate()})
}

// close ends the parts, the last opened first.
func (d *daemon) close() (err error) {
	for _, closePart := range slices.Backward(d.closers) {
		err = errors.Join(err, closePart())
	}
	return err
}

func (d *daemon) onClose(f func()) {
	d.closers = append(d.closers, func() error { f(); return nil })
}

// listen binds the port and settles who may use it.
func (d *daemon) listen(ctx context.Context) (err error) {
	l := d.launch
	if d.listener, err = d.bind(ctx); err != nil {
		return err
	}
	d.onClose(func() { _ = d.listener.Close() }) // it may be closed already
	d.front = server.Config{Process: d, Page: web.Handler(), Scratch: d.dir.Scratch(), Control: l.on("allow-control"), Version: version()}
	if d.front.Address, err = d.listener.Address(l.value("public-url")); err != nil {
		return err
	}
	d.tokenSource, err = takeTokens(d.dir, &d.front)
	return err
}

// claimProcesses ends what an earlier server left running, and removes its temporary files.
func (d *daemon) claimProcesses(context.Context) error {
	d.hosts = hostproc.Open(string(d.dir))
	if err := d.hosts.Claim(d.plan.settings.HostWait()); err != nil {
		return err
	}
	var sweeping sync.WaitGroup
	sweeping.Go(sweepFiles)
	d.onClose(sweeping.Wait)
	return nil
}

// sweepFiles removes what processes that were killed have left in temporary directories and workspaces.
func sweepFiles() {
	access.Sweep()
	scratch.Sweep()
}

// openSessions opens the database, the hub and the terminals.
func (d *daemon) openSessions(ctx context.Context) (err error) {
	if d.db, err = database.Open(ctx, d.dir.Database()); err != nil {
		return err
	}
	store := history.New(d.db)
	d.closers = append(d.closers, store.Close)
	d.checkpoints = checkpoint.NewStore(d.dir.Scratch())
	d.launcher = agenthost.NewLauncher(d.hosts, hostedModes(d.plan.agents), sweepFiles)
	if d.front.Hub, err = session.Open(ctx, store, d.hubConfig(d.plan)); err != nil {
		return err
	}
	d.onClose(d.launcher.Wait)
	d.onClose(func() {
		d.front.Hub.Close()
		if d.handler != nil {
			d.front.Terminals.Close()
			d.handler.Close() // last, so that clients learn how their turns ended
		} else if d.front.Terminals != nil { // the start has failed, so they wait for the next
			d.front.Terminals.Release()
		}
	})
	d.front.Terminals, err = terminal.Open(d.hosts, d.plan.terminalRoots(d.dir), d.db)
	return err
}

func (d *daemon) hubConfig(p plan) session.Config {
	c := p.hubConfig(string(d.dir), d.launch.value("config"), d.launch.value("tls-key"))
	c.Hosts, c.Checkpoints = d.launcher, d.checkpoints
	c.Worktrees = p.worktrees(d.dir)
	c.Attachments = attached.Store(workspace.Resolve(string(d.dir) + "-attachments")) // agents may not read the data directory
	c.GitCommand = land.Command(d.dir.Scratch())
	return c
}

// openFront opens what clients reach the sessions through.
func (d *daemon) openFront(ctx context.Context) (err error) {
	if d.front.Devices, err = pairing.Open(ctx, d.db); err != nil {
		return err
	}
	d.front.Agents = d.plan.publicAgents()
	d.front.Notifier, err = notify.Open(ctx, notify.Config{
		DB: d.db, Hub: d.front.Hub, Terminals: d.front.Terminals, Devices: d.front.Devices,
		Webhook: d.plan.settings.Notify.Webhook, Page: d.front.Address.Remote(),
	})
	if err != nil {
		return err
	}
	d.onClose(d.front.Notifier.Close) // before the hub: turns that a shutdown ends need no notification
	d.handler = server.New(d.front)
	return nil
}

// takeTokens sets the server's tokens, and says where a person finds the main one.
func takeTokens(dir datadir.Dir, c *server.Config) (source string, err error) {
	if c.MCPToken, err = dir.EnsureMCPToken(); err != nil {
		return "", err
	}
	if c.Token, err = takeSecret("BRIDGE_TOKEN"); c.Token != "" || err != nil {
		return "as in BRIDGE_TOKEN", err
	}
	c.Token, err = dir.EnsureToken()
	return "in " + dir.TokenFile(), err
}
