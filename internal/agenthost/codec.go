package agenthost

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"

	"github.com/fxamacker/cbor/v2"

	"acpbridge/acp"
	"acpbridge/internal/agenthost/hostproc"
	"acpbridge/internal/agenthost/link"
)

// A frame's kind is that of its type below, and its body is CBOR. Unlike JSON,
// that carries any bytes as they are, and never looks into a tool call's raw input.
//
// Kinds are part of the link: add to these, and never change one.
var types = map[hostproc.Kind]reflect.Type{
	16: reflect.TypeFor[header](),
	17: reflect.TypeFor[ack](),
	18: reflect.TypeFor[release](),
	19: reflect.TypeFor[learned](),

	32: reflect.TypeFor[link.Prompt](),
	33: reflect.TypeFor[link.Cancel](),
	34: reflect.TypeFor[link.Steer](),
	35: reflect.TypeFor[link.Reply](),
	36: reflect.TypeFor[transcript](),
	37: reflect.TypeFor[link.Close](),
	38: reflect.TypeFor[link.StopTask](),
	39: reflect.TypeFor[link.Claim](),

	64: reflect.TypeFor[link.Started](),
	65: reflect.TypeFor[link.Thread](),
	66: reflect.TypeFor[link.Models](),
	67: reflect.TypeFor[link.Background](),
	68: reflect.TypeFor[link.Unprompted](),
	69: reflect.TypeFor[link.Ask](),
	70: reflect.TypeFor[link.Withdraw](),
	71: reflect.TypeFor[link.Delegate](),
	72: reflect.TypeFor[link.ReadTranscript](),
	73: reflect.TypeFor[link.Replied](),
	74: reflect.TypeFor[link.Steered](),
	75: reflect.TypeFor[link.Result](),
	76: reflect.TypeFor[link.Closed](),
	77: reflect.TypeFor[link.ThreadPosition](),
	78: reflect.TypeFor[link.Spent](),
	79: reflect.TypeFor[link.Limits](),
	80: reflect.TypeFor[link.TaskRefused](),
	81: reflect.TypeFor[link.Ready](),

	129: reflect.TypeFor[chunk](),
	130: reflect.TypeFor[acp.ToolCall](),
	131: reflect.TypeFor[acp.ToolCallUpdate](),
	132: reflect.TypeFor[acp.Plan](),
	133: reflect.TypeFor[acp.Usage](),
	134: reflect.TypeFor[acp.Commands](),
	135: reflect.TypeFor[acp.ModeChange](),
	136: reflect.TypeFor[acp.OptionsChange](),
	137: reflect.TypeFor[acp.InfoChange](),
}

const (
	// firstEvent is the lowest kind that is an event, and so has a number.
	firstEvent hostproc.Kind = 64
	// kindText is the agent's plain text, which is most of all frames. Its body is a
	// byte with the length of the message's id, that id, and the text.
	kindText hostproc.Kind = 128
)

var kinds = func() map[reflect.Type]hostproc.Kind {
	kinds := map[reflect.Type]hostproc.Kind{}
	for kind, t := range types {
		kinds[t] = kind
	}
	return kinds
}()

type (
	// A header comes before a host's events, on a connection or in its remains.
	header struct {
		Link          int
		Before        uint64 // the number of the event before the first that follows
		Acked, Last   uint64
		Prompt, Steer uint64 // the highest numbers that it has been sent
		Ended         bool   // the agent is gone, and not because the host ended it
	}
	// An ack says that the events up to Seq are stored. A server begins with one.
	ack struct{ Seq uint64 }
	// A release lets the host exit.
	release struct{}
	// learned holds a provider's new memory, as JSON.
	learned struct{ Memory []byte }

	// These stand in for types that CBOR cannot carry whole.
	chunk struct {
		Speaker acp.Speaker
		Rest    acp.Chunk
	}
	transcript struct {
		Request uint64
		Updates []byte // frames
		Error   string
	}
)

var (
	encoder, _ = cbor.EncOptions{}.UserBufferEncMode() // the options are valid
	decoder, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32}.DecMode()
)

// appendMessage appends the frame of an event, a command or one of the types above.
// With an error, it returns b as it was.
func appendMessage(b []byte, message any) (_ []byte, err error) {
	if u, ok := message.(link.Update); ok {
		message = u.Update
	}
	switch m := message.(type) {
	case acp.Chunk:
		if m.Speaker == acp.Agent && m.Content == acp.Text(m.Content.Text) && len(m.MessageID) <= math.MaxUint8 && reflect.ValueOf(&m.Meta).Elem().IsZero() {
			return hostproc.AppendFrame(b, kindText, func(b []byte) []byte {
				return append(append(append(b, byte(len(m.MessageID))), m.MessageID...), m.Content.Text...)
			}), nil
		}
		message = chunk{m.Speaker, m}
	case link.Transcript:
		t := transcript{Request: m.Request, Error: m.Error}
		for _, u := range m.Updates {
			if t.Updates, err = appendMessage(t.Updates, u); err != nil {
				return b, err
			}
		}
		message = t
	}
	kind, known := kinds[reflect.TypeOf(message)]
	if !known {
		return b, fmt.Errorf("the link has no frame for a %T", message)
	}
	framed := hostproc.AppendFrame(b, kind, func(b []byte) []byte {
		body := bytes.NewBuffer(b)
		err = encoder.MarshalToBuffer(message, body)
		return body.Bytes()
	})
	if err != nil {
		return b, err
	}
	return framed, nil
}

// decode returns what [appendMessage] was given. It keeps no part of body.
func decode(kind hostproc.Kind, body []byte) (any, error) {
	if kind == kindText && len(body) > 0 && len(body) > int(body[0]) {
		id, text := body[1:1+int(body[0])], body[1+int(body[0]):]
		return link.Update{Update: acp.Agent.Says(string(id), string(text))}, nil
	}
	t, known := types[kind]
	if !known {
		return nil, fmt.Errorf("a frame is of the unknown kind %d", kind)
	}
	value := reflect.New(t)
	if err := decoder.Unmarshal(body, value.Interface()); err != nil {
		return nil, fmt.Errorf("decode a %s: %w", t, err)
	}
	switch m := value.Elem().Interface().(type) {
	case chunk:
		m.Rest.Speaker = m.Speaker
		return link.Update{Update: m.Rest}, nil
	case acp.Update:
		return link.Update{Update: m}, nil
	case transcript:
		return m.decode()
	default:
		return m, nil
	}
}

func (t transcript) decode() (link.Transcript, error) {
	decoded := link.Transcript{Request: t.Request, Error: t.Error}
	for frames := hostproc.NewFrameReader(bytes.NewReader(t.Updates)); ; {
		u, err := readAs[link.Update](frames)
		if errors.Is(err, io.EOF) {
			return decoded, nil
		} else if err != nil {
			return decoded, err
		}
		decoded.Updates = append(decoded.Updates, u.Update)
	}
}

// A frameSource is a connection or a file.
type frameSource interface {
	Read() (hostproc.Kind, []byte, error)
}

// readAs reads a frame, which must hold a T.
func readAs[T any](frames frameSource) (want T, _ error) {
	kind, body, err := frames.Read()
	if err != nil {
		return want, err
	}
	message, err := decode(kind, body)
	got, ok := message.(T)
	if err == nil && !ok {
		err = fmt.Errorf("got a %T, not a %T", message, want)
	}
	return got, err
}

// mustAppend is appendMessage for the types of this file, which cannot fail.
func mustAppend[T header | ack | release | learned](b []byte, message T) []byte {
	b, _ = appendMessage(b, message)
	return b
}
