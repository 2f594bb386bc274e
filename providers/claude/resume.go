package claude

import (
	"cmp"
	"context"
	"errors"
)

// resume undoes what Claude Code restores with a thread, where that is not what the session shows.
func (a *agent) resume(ctx context.Context) error {
	a.resumed = true
	a.meter.resume(ctx, a.conn)
	if a.box.Model == "" {
		if err := useDefaultModel(ctx, a.conn, a.box.program.Getenv("ANTHROPIC_MODEL")); errors.Is(err, errRefused) {
			a.publish(notice("Claude keeps the model that it used last, because %v", err))
		} else if err != nil {
			return err
		}
	}
	if condition := restoredGoal(ctx, a.conn); condition != "" {
		if err := a.host.AwaitTurn(ctx); err != nil { // clearing it adds to the thread
			return err
		}
		a.clearGoal(condition)
	}
	return nil
}

// useDefaultModel selects the model that a new thread would get, in place of
// the one that the thread used last. The name "default" would skip the user's choice.
func useDefaultModel(ctx context.Context, conn *conn, fromEnv string) error {
	var settings struct {
		Effective struct {
			Model string
			Env   map[string]any
		}
	}
	if err := conn.startupCall(ctx, object{"subtype": "get_settings"}, &settings); err != nil {
		return err
	}
	if fromEnv != "" || settings.Effective.Env["ANTHROPIC_MODEL"] != nil { // that overrides the thread's model already
		return nil
	}
	return conn.startupCall(ctx, object{"subtype": "set_model", "model": cmp.Or(settings.Effective.Model, "default")}, nil)
}
