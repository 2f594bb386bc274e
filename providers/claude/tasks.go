package claude

import (
	"context"
	"errors"
)

// StopTask ends a command, a monitor or a sub-agent. Claude Code has no request that ends a timer or a goal.
func (a *agent) StopTask(ctx context.Context, callID string) error {
	result := make(chan error, 1)
	select {
	case a.onReader <- func() { result <- a.stopTask(callID) }:
		return <-result
	case <-a.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (a *agent) stopTask(callID string) error {
	for task, call := range a.events.tasks {
		if call == callID {
			_, err := a.conn.control(object{"subtype": "stop_task", "task_id": task}) // its task_notification ends the call
			return err
		}
	}
	return errors.ErrUnsupported
}
