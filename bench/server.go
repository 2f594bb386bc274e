package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"

	"acpbridge/internal/storage/datadir"
	"acpbridge/internal/testkit/testenv"
)

const (
	// startTimeout is how long a server has to accept a connection.
	startTimeout = 30 * time.Second
	// dialInterval is the time between attempts, since not every server says when it is ready.
	dialInterval = 2 * time.Millisecond
)

// A lab is the programs, and the directory in which a run keeps everything.
type lab struct {
	bridge, agent, dir string
	archive            string // a data directory that outlasts the run

	remote bool // clients offer compression

	// These may be set to change how Bridge is started.
	data   string
	env    []string
	agents map[string]string // tables of its config
}

// A server is a running Bridge or websocketd.
type server struct {
	cmd        *exec.Cmd
	output     bytes.Buffer
	url, token string
	remote     bool // its clients offer compression
	started    time.Time
}

func (l lab) startBridge(ctx context.Context) (*server, error) {
	config, data := filepath.Join(l.dir, "config.toml"), datadir.Dir(cmp.Or(l.data, filepath.Join(l.dir, "data")))
	tables := map[string]string{"agents.fake": testenv.Command(l.agent)}
	maps.Copy(tables, l.agents)
	if err := os.WriteFile(config, []byte(testenv.Config(tables)), 0o600); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(string(data), 0o700); err != nil {
		return nil, err
	}
	token, err := data.EnsureToken()
	if err != nil {
		return nil, err
	}
	return l.start(ctx, token, func(port string) []string {
		return []string{l.bridge, "serve", "--listen", "127.0.0.1:" + port, "--config", config, "--data-dir", string(data), "--mode", "fake"}
	})
}

func (l lab) startWebsocketd(ctx context.Context) (*server, error) {
	return l.start(ctx, "", func(port string) []string {
		return []string{"websocketd", "--address=127.0.0.1", "--port=" + port, "--loglevel=error", l.agent}
	})
}

// start runs a server on a free port. It gets no PATH, so that it finds none of the machine's agents.
func (l lab) start(ctx context.Context, token string, command func(port string) []string) (*server, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	port := strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
	if err := free.Close(); err != nil {
		return nil, err
	}
	argv := command(port)
	s := &server{cmd: exec.CommandContext(ctx, argv[0], argv[1:]...), url: "ws://127.0.0.1:" + port + "/", token: token, remote: l.remote}
	s.cmd.Dir, s.cmd.Env = l.dir, append([]string{"HOME=" + l.dir}, l.env...)
	s.cmd.Stdout, s.cmd.Stderr = &s.output, &s.output
	s.started = time.Now()
	return s, s.cmd.Start()
}

// visit starts a server, has a client do some work on it, and stops it.
func (l lab) visit(ctx context.Context, start func(lab, context.Context) (*server, error), work func(*caller) (time.Duration, error)) (result sample, err error) {
	s, err := start(l, ctx)
	if err != nil {
		return result, err
	}
	defer func() {
		_ = s.cmd.Process.Signal(syscall.SIGTERM) // it may have died, which the client has noticed
		_ = s.cmd.Wait()                          // websocketd dies of the signal
		if err != nil {
			err = fmt.Errorf("%w\n%s", err, &s.output)
		}
	}()
	c, err := dial(ctx, s)
	if err != nil {
		return result, err
	}
	defer c.socket.Close()
	if result.idle, _, err = s.memory(); err != nil {
		return result, err
	}
	if result.time, err = work(c); err != nil {
		return result, err
	}
	_, result.peak, err = s.memory()
	return result, err
}

// memory returns the server's resident set and its high-water mark. Only Linux
// keeps the mark; elsewhere the current size is used.
func (s *server) memory() (now, peak uint64, err error) {
	info, err := (&ps.Process{Pid: int32(s.cmd.Process.Pid)}).MemoryInfo()
	if err != nil {
		return 0, 0, err
	}
	if runtime.GOOS != "linux" {
		return info.RSS, info.RSS, nil
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	_, mark, _ := strings.Cut(string(status), "VmHWM:")
	_, unread := fmt.Sscan(mark, &peak)
	return info.RSS, peak << 10, errors.Join(err, unread)
}
