package server

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"acpbridge/internal/api"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/server/dispatch"
	"acpbridge/internal/server/notify"
	"acpbridge/internal/workspace"
	"acpbridge/session"
)

// maxDirectories is more than anyone scrolls through. A path can also be typed.
const maxDirectories = 2000

// setupHandlers greet a client, and tell it what a new session can be made of.
type setupHandlers struct {
	hub      *session.Hub
	agents   *atomic.Pointer[[]Agent]
	notifier *notify.Notifier
	version  string
}

func (h setupHandlers) register(t methodTable) {
	handle(t, api.Initialize, dispatch.Changes, h.initialize)
	handle(t, api.Ping, dispatch.Reads, func(*request, api.Empty) (api.Empty, error) { return api.Empty{}, nil })
	handle(t, api.CancelOwnRequest, dispatch.Interrupts, h.cancelRequest)
	handle(t, api.Setup, dispatch.Reads|dispatch.Slow, h.setup)
	handle(t, api.ChooseMode, dispatch.Reads|dispatch.Slow, h.chooseMode)
	handle(t, api.ListDirectories, dispatch.Reads|dispatch.Slow, h.listDirectories)
}

func (h setupHandlers) initialize(r *request, p api.InitializeParams) (api.InitializeResult, error) {
	r.attachments.setClient(p)
	if p.ClientCapabilities.Meta.Bridge.Transfers {
		r.socket.reportTransfers()
	}
	if p.ClientCapabilities.Meta.Bridge.Presence && !r.streams.has(api.AskPresence.Name) {
		viewer := h.notifier.Admit(r.pairedID())
		r.streamAfterReply(api.AskPresence.Name, func(ctx context.Context) {
			viewer.Serve(ctx, func(ctx context.Context, pane string) (api.Presence, error) {
				return api.AskPresence.Call(ctx, r.peer, api.PaneRef{PaneID: pane})
			})
		})
	}
	result := api.NewInitializeResult(h.version)
	result.AgentCapabilities.Meta.Bridge.Device = r.device
	result.AgentCapabilities.Meta.Bridge.HostName, _ = os.Hostname() // a client can do without
	return result, nil
}

func (setupHandlers) cancelRequest(r *request, p api.CancelOwnRequestParams) (api.Empty, error) {
	r.inFlight.cancel(p.RequestID)
	return api.Empty{}, nil
}

func (h setupHandlers) setup(r *request, _ api.Empty) (api.SetupResult, error) {
	known := *h.agents.Load()
	agents := make([]api.AgentSetup, len(known))
	var asking sync.WaitGroup
	for i, a := range known {
		asking.Go(func() {
			detail, err := a.Describe(r.ctx)
			if err != nil {
				detail = err.Error()
			}
			agents[i] = api.AgentSetup{Name: a.Name, Modes: a.Modes, PreferredMode: a.preferredMode(), Available: err == nil, Detail: detail}
		})
	}
	asking.Wait()
	return api.SetupResult{Workspaces: h.hub.Workspaces(), Mode: h.hub.DefaultMode(), Agents: agents}, nil
}

func (h setupHandlers) chooseMode(r *request, p api.ModeChoice) (api.ModeChoice, error) {
	mode, err := chooseMode(r.ctx, *h.agents.Load(), p.Mode, h.hub.DefaultMode())
	return api.ModeChoice{Mode: mode}, err
}

func (h setupHandlers) listDirectories(_ *request, p api.ListDirectoriesParams) (none api.ListDirectoriesResult, _ error) {
	roots := workspace.Roots(h.hub.Workspaces())
	dir, err := roots.Enter(workspace.ExpandHome(cmp.Or(p.Path, roots[0])))
	var entries []os.DirEntry
	if err == nil {
		entries, err = os.ReadDir(dir)
	}
	if err != nil {
		return none, reqerr.Invalidf("%v", err)
	}
	result := api.ListDirectoriesResult{Path: dir, Directories: []string{}}
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), ".") || e.Type().IsRegular() || len(result.Directories) == maxDirectories {
			continue
		}
		if _, err := roots.Enter(filepath.Join(dir, e.Name())); err == nil { // it may be a link
			result.Directories = append(result.Directories, e.Name())
		}
	}
	if parent := filepath.Dir(dir); parent != dir && roots.Contain(parent) {
		result.Parent = parent
	}
	return result, nil
}
