package process

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"
)

// keeperName is the argv[0] under which this executable acts as a keeper.
const keeperName = "bridge-keeper"

// lifelineFD is where a keeper inherits its end of the lifeline.
const lifelineFD = 3

// KeeperProgram names the program that is started as a keeper. Tests that run thousands of
// commands name a small one, since their own takes ten times as long to start.
var KeeperProgram = Executable

// Any program that can start a keeper must be able to be one, tests included,
// so the switch is here rather than in main.
func init() {
	if len(os.Args) > 1 && os.Args[0] == keeperName {
		syscall.Exit(keep(os.Args[1:])) // os.Exit would run hooks meant for the whole program
	}
}

// keep runs a program, and returns its exit code once no descendant is left.
func keep(argv []string) int {
	syscall.CloseOnExec(lifelineFD)
	exits, quit := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	signal.Notify(quit, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	k := keeper{code: -1}
	if err := k.start(argv); err != nil {
		fmt.Fprintf(os.Stderr, "cannot run %s: %v\n", argv[0], err)
		return 127
	}
	orders := make(chan syscall.Signal)
	go readSignals(orders)
	for k.code < 0 {
		select {
		case <-exits:
			k.reap()
		case order, held := <-orders:
			if !held {
				return k.finish()
			}
			_ = syscall.Kill(-k.program, order) // the group may have just emptied
		case <-quit:
			return k.finish()
		}
	}
	return k.finish()
}

func readSignals(orders chan<- syscall.Signal) {
	defer close(orders)
	lifeline, order := os.NewFile(lifelineFD, "lifeline"), make([]byte, 1)
	for {
		if _, err := lifeline.Read(order); err != nil {
			return
		}
		orders <- syscall.Signal(order[0])
	}
}

type keeper struct {
	program int // its pid, which is also its process group
	code    int // its exit code, or -1 until it is reaped
}

func (k *keeper) start(argv []string) (err error) {
	attr := &syscall.SysProcAttr{Setsid: true, Setctty: term.IsTerminal(0)}
	if err := adoptOrphans(attr); err != nil {
		return err
	}
	k.program, err = syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: attr})
	if err != nil {
		return err
	}
	// Only the program may hold its input and output, so that each side sees the other close them.
	return errors.Join(os.Stdin.Close(), os.Stdout.Close())
}

// reap collects the children that have exited, and reports whether any is left.
func (k *keeper) reap() bool {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil || pid == 0:
			return err == nil
		case pid == k.program:
			k.code = exitCode(status)
		}
	}
}

func (k *keeper) finish() int {
	if k.reap() || !orphansAdopted {
		killAll(func() Set {
			all := descendants(os.Getpid())
			if !orphansAdopted {
				maps.Copy(all, marked(within(os.Getenv(markVar))))
			}
			return all
		})
	}
	for deadline := time.Now().Add(killLimit); k.reap() && time.Now().Before(deadline); {
		time.Sleep(killPause)
	}
	return k.code
}
