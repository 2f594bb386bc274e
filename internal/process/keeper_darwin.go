package process

import (
	"os"
	"syscall"
)

// orphansAdopted is whether an orphan stays among its keeper's descendants.
// macOS gives every orphan to launchd.
const orphansAdopted = false

func adoptOrphans(*syscall.SysProcAttr) error { return nil }

func executable() (string, error) { return os.Executable() }
