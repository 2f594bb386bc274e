package process

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// ErrMissing reports that a program is not installed.
var ErrMissing = errors.New("not found")

// Find returns the absolute path of the program, which is looked up in the
// PATH of its own environment.
func (s Spec) Find() (string, error) {
	name := s.Command[0]
	if strings.Contains(name, "/") {
		if _, err := exec.LookPath(name); err != nil {
			return "", fmt.Errorf("%s was %w, or is not executable", name, ErrMissing)
		}
		return filepath.Abs(name)
	}
	for _, dir := range filepath.SplitList(s.Getenv("PATH")) {
		if !filepath.IsAbs(dir) { // it would run whatever a workspace put there
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s was %w on the PATH", name, ErrMissing)
}
