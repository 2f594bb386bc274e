package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"acpbridge/acp"
	"acpbridge/internal/agenthost/link"
)

// RunAgent is for Bridge's own host processes. It starts an agent of p's, passes
// all that it does to emit, and returns the way to command it.
func RunAgent(p Provider, launch link.Launch, emit func(link.Event)) (link.Runner, error) {
	var setup agentSetup
	if err := json.Unmarshal(launch.Setup, &setup); err != nil {
		return nil, fmt.Errorf("read the agent's setup: %w", err)
	}
	return startRunner(&p, setup, emit), nil
}

// An agentSetup is what an agent is told once, when it starts.
type agentSetup struct {
	Spec  Spec
	Tools []Tool
	Modes []acp.Mode
	Early bool // it is started ahead of its prompt; see hold
}

// A runner is the agent's end of a link. It turns commands into calls of an
// [Agent], each once however often it is sent, and what they return into events.
type runner struct {
	host  *Host
	emit  func(link.Event)
	life  context.Context // ends when the agent is told to close
	close context.CancelFunc
	tasks sync.WaitGroup // all that must come before the last event
	used  chan struct{}  // closed at the first prompt

	mu           sync.Mutex // guards the fields below
	agent        Agent      // nil until it has started, and once it is being closed
	lost         string     // see link.Close
	lastPrompt   uint64
	cancelPrompt context.CancelFunc // nil unless a prompt is running
	lastSteer    uint64
	steered      chan struct{} // closed when the last steer is done
}

func startRunner(p *Provider, setup agentSetup, emit func(link.Event)) *runner {
	r := &runner{emit: emit, used: make(chan struct{}), steered: make(chan struct{})}
	r.life, r.close = context.WithCancel(context.Background())
	close(r.steered)
	r.host = newHost(p, setup, newHold(emit, r.close))
	if !setup.Early {
		r.host.hold.release()
	}
	go func() {
		err := r.serve(p, setup.Spec)
		r.mu.Lock()
		closed := link.Closed{Failure: failureOf(err), Lost: r.lost}
		r.mu.Unlock()
		emit(closed)
	}()
	return r
}

// serve runs the agent until it dies or is told to close.
func (r *runner) serve(p *Provider, spec Spec) error {
	defer r.tasks.Wait()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.close() // from here on no task is added
	}()
	agent, err := p.Start(r.life, spec, r.host)
	if err != nil {
		return err
	}
	if r.host.hold.await(r.life, agent.Done()) {
		r.takeCommands(agent)
	}
	r.host.requests.close()
	agent.Close()
	return nil
}

// takeCommands lets the session use an agent that has started, until it dies or is told to close.
func (r *runner) takeCommands(agent Agent) {
	r.setAgent(agent)
	defer r.setAgent(nil)
	_, steers := agent.(Steerer)
	_, stopsTasks := agent.(TaskStopper)
	r.emit(link.Started{Steers: steers, StopsTasks: stopsTasks})
	select {
	case <-r.life.Done():
	case <-r.used: // one that dies before that is still prompted, and so says why
		select {
		case <-r.life.Done():
		case <-agent.Done():
		}
	}
}

func (r *runner) setAgent(a Agent) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.agent = a
}

// Execute implements [link.Runner].
func (r *runner) Execute(c link.Command) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.life.Err() != nil { // the session will soon hear that the agent is closed
		return
	}
	switch c := c.(type) {
	case link.Close:
		if r.lost = c.Lost; r.cancelPrompt != nil {
			r.cancelPrompt()
		}
		r.close()
	case link.Claim:
		r.tasks.Go(r.host.hold.release)
	case link.Prompt:
		r.promptLocked(c)
	case link.Cancel:
		r.cancelLocked(c.Number)
	case link.Steer:
		r.steerLocked(c)
	case link.StopTask:
		r.stopTaskLocked(c.CallID)
	case link.Reply: // an agent may ask while it starts
		r.tasks.Go(func() { r.host.requests.reply(c.Request, c) })
	case link.Transcript:
		r.tasks.Go(func() { r.host.requests.reply(c.Request, c) })
	}
}

// claimLocked reports whether a prompt's number is new, and makes it old. An agent that has
// died since its first prompt takes no other: it is about to close, and a new one gets that prompt.
func (r *runner) claimLocked(number uint64) bool {
	if number <= r.lastPrompt || r.agent == nil || r.lastPrompt > 0 && isClosed(r.agent.Done()) {
		return false
	}
	if r.lastPrompt == 0 {
		close(r.used)
	}
	r.lastPrompt = number
	return true
}

func (r *runner) promptLocked(p link.Prompt) {
	if !r.claimLocked(p.Number) {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	agent := r.agent
	r.cancelPrompt = cancel
	r.tasks.Go(func() {
		defer cancel() // after the result, so that the calls opened from then on stay open
		result := link.Result{Number: p.Number}
		var err error
		if len(p.Blocks) > 0 {
			result.Stop, err = agent.Prompt(ctx, p.Blocks)
		} else {
			result.Stop, err = r.host.finishUnprompted(ctx)
		}
		result.Failure, result.PlanAccepted = failureOf(err), r.host.planAccepted.Swap(false)
		if errors.Is(err, ErrUsageLimit) {
			result.ResetsAt = r.host.nextReset()
		}
		if pruner, ok := agent.(Pruner); ok && ctx.Err() != nil && r.life.Err() == nil && !isClosed(agent.Done()) {
			pruner.Prune()
			result.Pruned = true
		}
		r.mu.Lock()
		r.cancelPrompt = nil
		lost := r.lost != ""
		r.mu.Unlock()
		if !lost {
			r.emit(result)
		}
	})
}

func (r *runner) cancelLocked(number uint64) {
	if r.claimLocked(number) {
		r.tasks.Go(func() { r.emit(link.Result{Number: number, Stop: acp.Cancelled}) })
	} else if number == r.lastPrompt && r.cancelPrompt != nil {
		r.cancelPrompt()
	}
}

// steerLocked passes a steer on when those before it are done.
func (r *runner) steerLocked(s link.Steer) {
	steerer, ok := r.agent.(Steerer)
	if !ok || s.Number <= r.lastSteer {
		return
	}
	earlier, done := r.steered, make(chan struct{})
	r.lastSteer, r.steered = s.Number, done
	r.tasks.Go(func() {
		defer close(done)
		<-earlier
		r.emit(link.Steered{Number: s.Number, Error: failureOf(steerer.Steer(r.life, s.Blocks)).Error})
	})
}

func failureOf(err error) link.Failure {
	if err == nil {
		return link.Failure{}
	}
	return link.Failure{Error: err.Error(), LostThread: errors.Is(err, ErrLostThread)}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// A localConn is a link to a runner in this process, which needs no acknowledgements.
type localConn struct {
	*runner
	outdated func() bool
}

func (c localConn) Send(command link.Command) { c.Execute(command) }
func (c localConn) Outdated() bool            { return c.outdated() }
func (localConn) Ack(uint64)                  {}
func (localConn) SetBusy(bool)                {}
func (localConn) Close()                      {}
