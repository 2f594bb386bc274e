package stdio

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"acpbridge/acp"
	"acpbridge/internal/driver/rpcproc"
	"acpbridge/session"
)

// probeLimit is how long an agent that ignores unknown requests must stay
// silent for its replay to count as over. Others answer at once.
const probeLimit = 2 * time.Second

// An object is a JSON object.
type object = map[string]any

func (c *CLI) start(ctx context.Context, spec session.Spec, host *session.Host) (session.Agent, error) {
	program, err := c.about.Locate(c.program)
	if err != nil {
		return nil, err
	}
	program.Dir = spec.Dir
	if spec.Thread != "" && c.quirks.protect != nil {
		done, err := c.quirks.protect(program, spec.Thread)
		if err != nil {
			return nil, c.lostThread(err.Error())
		}
		defer done()
	}
	l, err := c.newLaunch(program, spec)
	if err != nil {
		return nil, err
	}

	a := &agent{
		cli: c, launch: l, host: host, repair: newRepair(rand.Text()[:12], c.quirks),
		approvals: map[string]*approval{}, closed: make(chan struct{}),
	}
	a.replaying = spec.Thread != ""
	if a.conn, err = rpcproc.Start(c.mode.Name, l.program, a.handle); err != nil {
		l.close()
		return nil, err
	}
	a.conn.ReportLostLines(host.Update)
	if err := a.open(ctx, func() bool { return c.isCurrent(l, program, spec) }); err != nil {
		a.Close()
		return nil, err
	}
	a.noteResident()
	return a, nil
}

// open takes the agent from its first message to a session that can be prompted.
// It reads the project as it opens that session, so its launch must then still be current.
func (a *agent) open(ctx context.Context, current func() bool) error {
	if err := a.initialize(ctx); err != nil {
		return err
	}
	// An agent may store a session that has no prompt, and may be used at the desk without Bridge's knowing.
	if err := a.host.Recheck(ctx, a.Done(), current); err != nil {
		return err
	}
	for _, notice := range a.launch.notices {
		a.host.Update(acp.Notice(notice))
	}
	spec := a.launch.spec
	servers, unusable := a.can.servers(spec.MCPServers)
	params := object{"cwd": spec.Dir, "mcpServers": servers}
	enter := a.create
	if a.id = spec.Thread; a.id != "" {
		enter = a.resume
	}
	offered, err := enter(ctx, params)
	if err != nil {
		return err
	}
	for _, s := range unusable {
		a.host.Update(acp.Notice(fmt.Sprintf("%s cannot use MCP servers over %s, so it works without %q.", a.cli.mode.Name, s.Type, s.Name)))
	}
	option := a.learnModels(offered)
	if spec.Model == "" {
		return nil
	}
	method, params := "session/set_model", object{"sessionId": a.id, "modelId": spec.Model}
	if option != "" {
		method, params = "session/set_config_option", object{"sessionId": a.id, "configId": option, "value": spec.Model}
	}
	return a.cli.explain(fmt.Sprintf("cannot use the model %q", spec.Model), a.startupCall(ctx, method, params, nil))
}

// startupCall takes a step of the start, and reads what it can of the result.
func (a *agent) startupCall(ctx context.Context, method string, params, result any) error {
	var raw json.RawMessage
	err := a.conn.StartupCall(ctx, method, params, &raw)
	if err == nil && result != nil {
		decode(raw, result)
	}
	return err
}

func (a *agent) initialize(ctx context.Context) error {
	var hello struct {
		ProtocolVersion   int
		AgentCapabilities capabilities
		AgentInfo         struct{ Version string }
	}
	offered := object{"elicitation": object{"form": object{}, "url": object{}}}
	params := object{"protocolVersion": acp.Version, "clientCapabilities": offered, "clientInfo": object{"name": "bridge", "version": "1"}}
	if err := a.startupCall(ctx, "initialize", params, &hello); err != nil {
		return a.cli.explain("did not start", err)
	}
	if hello.ProtocolVersion != acp.Version {
		return fmt.Errorf("%s speaks version %d of ACP, and Bridge only version %d", a.cli.mode.Name, hello.ProtocolVersion, acp.Version)
	}
	a.can, a.version = hello.AgentCapabilities, hello.AgentInfo.Version
	return nil
}

func (a *agent) create(ctx context.Context, params object) (settings, error) {
	var created struct {
		SessionID string
		settings
	}
	if err := a.startupCall(ctx, "session/new", params, &created); err != nil {
		return settings{}, a.cli.explain("did not start", err)
	}
	if a.id = created.SessionID; a.id == "" {
		return settings{}, fmt.Errorf("%s did not start: it gave its session no id", a.cli.mode.Name)
	}
	a.host.SetThread(a.id)
	return created.settings, nil
}

func (a *agent) resume(ctx context.Context, params object) (offered settings, err error) {
	params["sessionId"] = a.id
	switch {
	case a.can.Session.Resume != nil:
		err = a.startupCall(ctx, "session/resume", params, &offered)
	case a.can.Load:
		if err = a.startupCall(ctx, "session/load", params, &offered); err == nil {
			err = a.awaitReplay(ctx)
		}
	default:
		err = errors.New("it has no way to load one")
	}
	if err == nil || ctx.Err() != nil || needsLogin(err) {
		return offered, a.cli.explain("did not start", err)
	}
	// Drop the thread after a crash too. Otherwise one that always crashes the agent
	// would make the session unusable.
	if refusal, ok := errors.AsType[*acp.Error](err); ok {
		return offered, a.cli.lostThread(reason(refusal))
	}
	return offered, a.cli.lostThread(err.Error())
}

// awaitReplay waits out a replay that goes on past the answer to the load, as
// Gemini's does. Nothing marks its end, so the agent is asked for a method that
// it lacks, until a whole round trip passes without an update.
func (a *agent) awaitReplay(ctx context.Context) error {
	for deadline := time.Now().Add(rpcproc.StartLimit); time.Now().Before(deadline); {
		before := a.replayed.Load()
		probe, cancel := context.WithTimeout(ctx, probeLimit)
		_ = a.conn.Call(probe, "_bridge/ping", object{}, nil) // any answer will do, and a crash shows at the next step
		cancel()
		if ctx.Err() != nil || a.replayed.Load() == before {
			return context.Cause(ctx)
		}
	}
	return fmt.Errorf("it was still replaying after %v", rpcproc.StartLimit)
}

// learnModels passes on the agent's models, and returns the option that selects one.
func (a *agent) learnModels(offered settings) (option string) {
	models, option := offered.models()
	if a.cli.learnModels(models) {
		a.host.ModelsChanged()
	}
	return option
}
