package codex

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"acpbridge/acp"
	"acpbridge/internal/text"
)

// While a thread has an active goal, `codex app-server` starts turn after turn by
// itself. It stores the goal, and takes it up as soon as the thread is resumed.
// Under Bridge a goal lasts only as long as the process, like all background work.

// goalTimeout is how long a Codex that is being stopped has to clear its goal.
const goalTimeout = time.Second

type goal struct{ Objective, Status string }

func (g goal) active() bool { return g.Status == "active" }

// goalEndings explains each status but "active" and "complete".
var goalEndings = map[string]string{
	"":              "The goal was dropped.",
	"paused":        "The goal was paused.",
	"blocked":       "Codex is blocked, and has stopped working on the goal.",
	"usageLimited":  "Codex has stopped at its account's usage limit.",
	"budgetLimited": "Codex has used up the goal's token budget.",
}

// trackGoal keeps a call open for as long as the goal is active.
func (t *liveThread) trackGoal(g goal) []acp.Update {
	call, known := t.open[t.goalID]
	title := text.CallTitle("Goal: " + g.Objective)
	switch {
	case t.stopping, g.active() && call.Title == title, !g.active() && !known:
		return nil
	case g.active():
		if !known {
			t.goalID = t.callID("goal-" + rand.Text()[:10])
		}
		call = acp.ToolCall{
			ID: t.goalID, Name: "create_goal", Kind: acp.ToolThink, Title: title, Status: acp.InProgress, RawInput: raw(object{"objective": g.Objective}),
			Content: acp.TextOutput("Codex starts turn after turn by itself until it reaches this goal. A cancel ends that."),
		}
		t.open[call.ID] = call
		return []acp.Update{announce(call, known)}
	}
	delete(t.open, call.ID)
	if g.Status == "complete" {
		return []acp.Update{acp.ToolCallUpdate{ID: call.ID, Status: acp.Completed, Content: acp.TextOutput("Codex says that it has reached the goal.")}}
	}
	return []acp.Update{acp.ToolCallUpdate{ID: call.ID, Status: acp.Failed, Content: acp.TextOutput(cmp.Or(goalEndings[g.Status], "The goal is "+g.Status+"."))}}
}

// dropGoal clears an active goal before Codex is stopped, so that it starts no
// further turn, here or in its own interface. The call stays open: the session
// ends it, and tells the user.
func (a *liveAgent) dropGoal() {
	a.mu.Lock()
	_, active := a.thread.open[a.thread.goalID]
	thread := a.thread.id
	a.thread.stopping = active
	a.mu.Unlock()
	if active {
		ctx, cancel := context.WithTimeout(context.Background(), goalTimeout)
		defer cancel()
		_ = a.server.Call(ctx, "thread/goal/clear", object{"threadId": thread}, nil) // or else dropStoredGoal will
	}
}

// dropStoredGoal clears the active goal of a thread that is about to be resumed,
// such as one left by a Codex that was killed.
func (a *liveAgent) dropStoredGoal(ctx context.Context) error {
	params := object{"threadId": a.spec.Thread}
	var stored struct{ Goal goal }
	_ = a.server.StartupCall(ctx, "thread/goal/get", params, &stored) // goals are off, or resuming will say what is wrong
	if !stored.Goal.active() {
		return nil
	}
	if err := a.host.AwaitTurn(ctx); err != nil { // or it might go with nobody told
		return err
	}
	if err := a.server.StartupCall(ctx, "thread/goal/clear", params, nil); err != nil {
		return fmt.Errorf("clear Codex's earlier goal: %w", err)
	}
	a.host.Update(acp.Notice("Codex's earlier goal was dropped; ask for it again to go on with it: " + stored.Goal.Objective))
	return nil
}
