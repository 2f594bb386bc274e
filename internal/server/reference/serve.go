package reference

import (
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"time"

	"acpbridge/internal/attached/picture"
)

// A client has pieceTimeout for each pieceSize of an answer, however long the whole takes.
const pieceSize, pieceTimeout = 32 << 10, 2 * time.Minute

// ServeWhole answers with an attachment's bytes. Its route has the wildcard {id}.
func (rd *Reader) ServeWhole(w http.ResponseWriter, r *http.Request) { rd.serve(w, r, nil) }

// ServePreview is like [Reader.ServeWhole], for a small version of a picture.
func (rd *Reader) ServePreview(w http.ResponseWriter, r *http.Request) {
	rd.serve(w, r, picture.Preview)
}

func (rd *Reader) serve(w http.ResponseWriter, r *http.Request, scale scaler) {
	w.Header().Set("Cache-Control", "no-store") // a browser's cache would outlast a revocation
	content, err := rd.read(r.Context(), r.PathValue("id"), scale)
	switch {
	case r.Context().Err() != nil:
		http.Error(w, "the request has ended", http.StatusServiceUnavailable)
	case errors.Is(err, ErrNotFound):
		http.Error(w, err.Error(), http.StatusNotFound)
	case isUnreadable(err):
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
	case err != nil:
		slog.Error("cannot read an attachment", "err", err)
		http.Error(w, err.Error(), http.StatusInternalServerError)
	default:
		send(w, r, content)
	}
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
