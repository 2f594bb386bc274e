package reference

import (
	"encoding/base64"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/semaphore"

	"acpbridge/internal/attached/picture"
	"acpbridge/session"
)

// A client has pieceTimeout for each pieceSize of an answer, however long the whole takes.
const pieceSize, pieceTimeout = 32 << 10, 2 * time.Minute

// A Handler serves what references stand for. Its routes have the wildcard {id}.
type Handler struct {
	hub     *session.Hub
	reading *semaphore.Weighted // one attachment is read and scaled at a time, which bounds memory
}

// NewHandler returns the handler for a hub's sessions.
func NewHandler(hub *session.Hub) Handler { return Handler{hub, semaphore.NewWeighted(1)} }

// ServeWhole answers with an attachment's bytes.
func (h Handler) ServeWhole(w http.ResponseWriter, r *http.Request) { h.serve(w, r, false) }

// ServePreview answers with a small version of a picture.
func (h Handler) ServePreview(w http.ResponseWriter, r *http.Request) { h.serve(w, r, true) }

func (h Handler) serve(w http.ResponseWriter, r *http.Request, preview bool) {
	w.Header().Set("Cache-Control", "no-store") // a browser's cache would outlast a revocation
	content, err := h.read(r, preview)
	_, damaged := errors.AsType[base64.CorruptInputError](err)
	switch {
	case r.Context().Err() != nil:
		http.Error(w, "the request has ended", http.StatusServiceUnavailable)
	case errors.Is(err, ErrNotFound):
		http.Error(w, err.Error(), http.StatusNotFound)
	case errors.Is(err, picture.ErrNoPreview), damaged:
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
	case err != nil:
		slog.Error("cannot read an attachment", "err", err)
		http.Error(w, err.Error(), http.StatusInternalServerError)
	default:
		send(w, r, content)
	}
}

func (h Handler) read(r *http.Request, preview bool) ([]byte, error) {
	if err := h.reading.Acquire(r.Context(), 1); err != nil {
		return nil, err
	}
	defer h.reading.Release(1)
	data, err := Find(r.Context(), h.hub, r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	content, err := base64.StdEncoding.DecodeString(data)
	if err != nil || !preview {
		return content, err
	}
	return picture.Preview(r.Context(), content)
}

// send writes content as a download, never as a type that a browser would run. It stops if the device is revoked.
func send(w http.ResponseWriter, r *http.Request, content []byte) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", "attachment")
	w.Header().Set("Content-Length", strconv.Itoa(len(content)))
	for piece := range slices.Chunk(content, pieceSize) {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(pieceTimeout)) // if this fails, so does the write
		if _, err := w.Write(piece); err != nil || r.Context().Err() != nil {
			return
		}
	}
}
