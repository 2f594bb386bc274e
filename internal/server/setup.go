package server

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"acpbridge/acp"
	"acpbridge/internal/workspace"
)

// An Agent is something that Bridge can run, in one mode or several.
type Agent struct {
	Name  string
	Modes []acp.Mode
	// Describe says what is installed, or why nothing is and how to mend that.
	Describe func(context.Context) (string, error)
}

// setup tells a client what a new session can be made of.
func (c *conn) setup(struct{}) (any, error) {
	return slowly(func() (any, error) {
		agents := make([]object, len(c.server.config.Agents))
		var asking sync.WaitGroup
		for i, a := range c.server.config.Agents {
			asking.Go(func() {
				detail, err := a.Describe(c.ctx)
				if err != nil {
					detail = err.Error()
				}
				agents[i] = object{"name": a.Name, "modes": a.Modes, "available": err == nil, "detail": detail}
			})
		}
		asking.Wait()
		return object{"workspaces": c.hub.Workspaces(), "mode": c.hub.DefaultMode(), "agents": agents}, nil
	}), nil
}

// maxDirectories is more than anyone scrolls through. A path can also be typed.
const maxDirectories = 2000

type directoryParams struct {
	Path string `json:"path"`
}

// directories lists the directories in one that lies in a workspace, but for those that start with a dot.
func (c *conn) directories(p directoryParams) (any, error) {
	roots := workspace.Roots(c.hub.Workspaces())
	if p.Path == "" {
		p.Path = roots[0]
	}
	dir, err := roots.Enter(workspace.ExpandHome(p.Path))
	var entries []os.DirEntry
	if err == nil {
		entries, err = os.ReadDir(dir)
	}
	if err != nil {
		return nil, acp.Errorf(acp.CodeInvalidParams, "%v", err)
	}
	names := []string{}
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), ".") || e.Type().IsRegular() || len(names) == maxDirectories {
			continue
		}
		if _, err := roots.Enter(filepath.Join(dir, e.Name())); err == nil { // it may be a link
			names = append(names, e.Name())
		}
	}
	result := object{"path": dir, "directories": names}
	if parent := filepath.Dir(dir); parent != dir && roots.Contain(parent) {
		result["parent"] = parent
	}
	return result, nil
}
