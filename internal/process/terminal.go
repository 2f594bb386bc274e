package process

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"github.com/creack/pty"
	ps "github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// A Terminal is a running program on a pseudo-terminal. Reading the file gives
// its output, and fails once its tree is gone; writing is typing.
type Terminal struct {
	*Tree
	*os.File
}

// StartTerminal runs a program on a new terminal of the given size. The caller
// must stop the tree and close the file.
func StartTerminal(spec Spec, cols, rows int) (_ *Terminal, err error) {
	control, device, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer control.Close()
	defer device.Close()
	// The library's file blocks, so that neither a deadline nor closing it would end a read.
	fd, err := unix.FcntlInt(control.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	err = syscall.SetNonblock(fd, true)
	t := &Terminal{File: os.NewFile(uintptr(fd), control.Name())}
	if err = errors.Join(err, t.Resize(cols, rows)); err == nil {
		t.Tree, err = startTree(spec, func(cmd *exec.Cmd) error {
			cmd.Stdin, cmd.Stdout, cmd.Stderr = device, device, device
			return nil
		})
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t *Terminal) control(f func(fd int) error) error {
	raw, err := t.SyscallConn()
	if err != nil {
		return err
	}
	var failure error
	err = raw.Control(func(fd uintptr) { failure = f(int(fd)) })
	return errors.Join(err, failure)
}

// Resize changes the size, which the program is told by a signal.
func (t *Terminal) Resize(cols, rows int) error {
	return t.control(func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(cols), Row: uint16(rows)})
	})
}

// Foreground returns the command line and directory of the process that has the
// terminal now. Either is empty if it cannot be known.
func (t *Terminal) Foreground() (argv []string, dir string) {
	var group int
	err := t.control(func(fd int) (err error) {
		group, err = unix.IoctlGetInt(fd, unix.TIOCGPGRP)
		return err
	})
	if err != nil || group <= 0 {
		return nil, ""
	}
	leader := &ps.Process{Pid: int32(group)}
	argv, _ = leader.CmdlineSlice()
	dir, _ = leader.Cwd()
	return argv, dir
}
