package stdio

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"acpbridge/acp"
	"acpbridge/internal/text"
	"acpbridge/session"
)

// maxReason is the most of an agent's error that is shown, in characters. Some
// hold a whole web page.
const maxReason = 1000

// explain turns an agent's refusal into a message that begins with its name and
// then with what, such as "failed". Other errors explain themselves.
func (c *CLI) explain(what string, err error) error {
	refusal, ok := errors.AsType[*acp.Error](err)
	switch {
	case !ok:
		return err
	case needsLogin(err):
		return fmt.Errorf("%s is not logged in: %s; %s on the computer that runs Bridge", c.mode.Name, reason(refusal), c.login)
	default:
		return fmt.Errorf("%s %s: %s", c.mode.Name, what, reason(refusal))
	}
}

// needsLogin also knows the status of a model's API, which Gemini passes on as the code.
func needsLogin(err error) bool {
	refusal, ok := errors.AsType[*acp.Error](err)
	return ok && (refusal.Code == acp.CodeAuthRequired || refusal.Code == http.StatusUnauthorized)
}

// reason finds the words in an error. The official SDKs put them in its data,
// and they may be the body of an API's error.
func reason(e *acp.Error) string {
	details, _ := e.Data.(string)
	if data, ok := e.Data.(object); ok {
		details, _ = data["details"].(string)
	}
	message := cmp.Or(details, e.Message, fmt.Sprint("error ", e.Code))
	var body struct{ Error struct{ Message string } }
	if json.Unmarshal([]byte(message), &body) == nil {
		message = cmp.Or(body.Error.Message, message)
	}
	return strings.TrimSuffix(text.Line(message, maxReason), ".")
}

func (c *CLI) lostThread(why string) error {
	return fmt.Errorf("%s %w its earlier conversation: %s", c.mode.Name, session.ErrLostThread, why)
}
