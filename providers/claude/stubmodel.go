package claude

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"acpbridge/internal/driver/rpcproc"
)

// A stubModel imitates the Messages API on loopback, and asks for one command to be run.
type stubModel struct {
	url     string
	command string
	asked   atomic.Bool
	server  http.Server
	serving sync.WaitGroup
}

func startStubModel(ctx context.Context, command string) (*stubModel, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	m := &stubModel{url: "http://" + listener.Addr().String(), command: command}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", m.answer)
	m.server.Handler, m.server.ReadTimeout = mux, rpcproc.StartLimit
	m.serving.Go(func() { _ = m.server.Serve(listener) }) // until it is closed
	return m, nil
}

func (m *stubModel) close() {
	_ = m.server.Close() // its part is done
	m.serving.Wait()
}

func (m *stubModel) answer(w http.ResponseWriter, _ *http.Request) {
	if m.asked.Swap(true) {
		http.Error(w, "the trial is over", http.StatusBadRequest) // which is not retried
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	usage := object{"input_tokens": 0, "output_tokens": 0}
	for _, event := range []object{
		{"type": "message_start", "message": object{"id": "msg_trial", "type": "message", "role": "assistant", "model": "stub", "content": []any{}, "usage": usage}},
		{"type": "content_block_start", "index": 0, "content_block": object{"type": "tool_use", "id": "toolu_trial", "name": "Bash", "input": object{}}},
		{"type": "content_block_delta", "index": 0, "delta": object{"type": "input_json_delta", "partial_json": string(encode(object{"command": m.command}))}},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": "tool_use"}, "usage": usage},
		{"type": "message_stop"},
	} {
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], encode(event))
	}
}
