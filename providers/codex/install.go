package codex

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"acpbridge/acp"
	"acpbridge/internal/process"
	"acpbridge/internal/rpcproc"
)

const (
	// oldestConfining is the oldest Codex that is known to obey a permission
	// profile. 0.87.0 takes one without complaint and reads the whole disk.
	oldestConfining = "0.169.0"

	installHint = "install it with `npm install -g @openai/codex`, or set command under [codex] in the config"

	// modelsPatience is how long the first session waits for the list of models.
	modelsPatience = 3 * time.Second
)

// An install is what was learnt by asking Codex about itself.
type install struct {
	path         string
	version      string
	native       []string // the files behind any wrapper, which its sandbox must be able to run
	models       []acp.Choice
	defaultModel string                 // if the configuration names none
	files        map[string]os.FileInfo // to notice an upgrade by
}

func (i *install) canConfine() bool {
	release, _, _ := strings.Cut(i.version, "-")
	return semver.Compare("v"+release, "v"+oldestConfining) >= 0
}

func (i *install) remember(path string) {
	if info, err := os.Stat(path); err == nil {
		i.files[path] = info
	}
}

func (i *install) unchanged(path string) bool {
	for file, then := range i.files {
		if now, err := os.Stat(file); err != nil || !os.SameFile(then, now) || !then.ModTime().Equal(now.ModTime()) {
			return false
		}
	}
	return i.path == path
}

// inspect returns the installed Codex, asking it only if it has changed.
func (c *CLI) inspect(ctx context.Context) (*install, error) {
	path, err := c.program.Find()
	if err != nil {
		return nil, fmt.Errorf("Codex is not available: %w; %s", err, installHint)
	}
	select {
	case c.inspecting <- struct{}{}:
		defer func() { <-c.inspecting }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if known := c.known.Load(); known != nil && known.unchanged(path) {
		return known, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, rpcproc.StartLimit, fmt.Errorf("it did not answer within %v", rpcproc.StartLimit))
	defer cancel()
	found := &install{path: path, files: map[string]os.FileInfo{}}
	found.remember(path)
	if found.version, err = c.version(ctx); err != nil {
		return nil, fmt.Errorf("Codex is not available: %w; %s", err, installHint)
	}
	// `codex exec` may work even if this does not, but it is worth another try.
	if !found.canConfine() || c.look(ctx, found) == nil {
		c.known.Store(found)
	}
	return found, nil
}

var versionPattern = regexp.MustCompile(`\d+\.\d+\.\d+\S*`)

func (c *CLI) version(ctx context.Context) (string, error) {
	out, err := process.Output(ctx, c.program.With("--version"))
	if err != nil {
		return "", err
	}
	if version := versionPattern.Find(out); version != nil {
		return string(version), nil
	}
	return "", errors.New("--version printed no version")
}

// look starts Codex to learn its models and where it really lives.
func (c *CLI) look(ctx context.Context, found *install) error {
	server, err := connect(ctx, c.program, nil)
	if err != nil {
		return err
	}
	defer server.Close()
	for _, path := range server.Members().Executables() {
		if !strings.HasPrefix(filepath.Base(path), "codex") {
			continue
		}
		found.remember(path)
		if pkg := filepath.Dir(filepath.Dir(path)); exists(filepath.Join(pkg, "codex-package.json")) {
			path = pkg // with ripgrep and the other helpers
		}
		found.native = append(found.native, path)
	}
	var list struct {
		Data []struct {
			Model, DisplayName, Description string
			IsDefault                       bool
		}
	}
	err = server.Call(ctx, "model/list", object{}, &list)
	for _, m := range list.Data {
		found.models = append(found.models, acp.Choice{Value: m.Model, Name: m.DisplayName, Description: m.Description})
		if m.IsDefault {
			found.defaultModel = m.Model
		}
	}
	return err
}

func (c *CLI) models() []acp.Choice {
	c.firstLook.Do(func() {
		ctx, cancel := context.WithTimeout(context.Background(), modelsPatience)
		defer cancel()
		_, _ = c.inspect(ctx) // the first turn reports it
	})
	if known := c.known.Load(); known != nil {
		return known.models
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
