package acp

import (
	"encoding/json"
	"errors"
	"reflect"
)

// A Request is an incoming request or notification.
type Request struct {
	Method string
	Params json.RawMessage

	peer *Peer
	id   json.RawMessage
}

// IsNotification reports whether the sender expects no answer.
func (r *Request) IsNotification() bool { return r.id == nil }

// Decode reads the parameters into v. Absent parameters leave v as it is. The
// error is fit to reply with, and names the field at fault.
func (r *Request) Decode(v any) error {
	if r.Params == nil {
		return nil
	}
	err := json.Unmarshal(r.Params, v)
	if err == nil {
		return nil
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := "params"
		if wrong.Field != "" {
			field = wrong.Field
		}
		return Errorf(CodeInvalidParams, "%s must be %s; got %s", field, describe(wrong.Type), wrong.Value)
	}
	return Errorf(CodeInvalidParams, "%v", err)
}

// describe names a Go type in JSON's terms.
func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	default:
		return "a whole number"
	}
}

// Reply answers the request with err if there is one, or else with result; a
// nil result is an empty object. It does nothing for a notification. A reply
// that cannot be sent is dropped: the broken transport ends [Peer.Serve] too.
func (r *Request) Reply(result any, err error) {
	if r.IsNotification() {
		return
	}
	m := outgoing{ID: r.id}
	switch {
	case err != nil && !errors.As(err, &m.Error):
		m.Error = Errorf(CodeInternal, "%v", err)
	case err == nil && result == nil:
		m.Result = struct{}{}
	case err == nil:
		m.Result = result
	}
	_ = r.peer.send(m)
}

// Unknown replies that the method does not exist.
func (r *Request) Unknown() {
	r.Reply(nil, Errorf(CodeUnknownMethod, "unknown method %q", r.Method))
}
