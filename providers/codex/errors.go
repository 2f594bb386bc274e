package codex

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"acpbridge/acp"
	"acpbridge/internal/driver"
	"acpbridge/session"
)

// failed explains a turn that Codex gave up on.
func failed(message string) error {
	err := fmt.Errorf("Codex failed: %s", plain(message))
	if isLimit(message) {
		return driver.UsageLimit(err)
	}
	return err
}

// retrying tells the user at once of an error that Codex will keep retrying.
func retrying(reason string) acp.Update {
	return acp.Notice("Codex got no answer from its model and is trying again: " + plain(reason))
}

// plain unwraps a message that is the body of an API's error.
func plain(message string) string {
	var body struct{ Error struct{ Message string } }
	if json.Unmarshal([]byte(message), &body) == nil && body.Error.Message != "" {
		return body.Error.Message
	}
	return message
}

func lostThread(why string) error {
	return fmt.Errorf("Codex %w its earlier conversation: %s", session.ErrLostThread, why)
}

// resumeError explains why Codex did not get as far as opening its thread. The
// thread is dropped only if it caused the failure.
func resumeError(err error) error {
	switch message := err.Error(); {
	case strings.Contains(message, "active writer"):
		return errors.New("another Codex has this conversation open; close it and send the prompt again")
	case strings.Contains(message, "no rollout found"):
		return lostThread("its record is gone")
	case strings.Contains(message, "rollout") || strings.Contains(message, "failed to read thread"):
		return lostThread("its record cannot be read")
	default:
		return err
	}
}
