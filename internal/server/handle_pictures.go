package server

import (
	"cmp"
	"encoding/base64"

	"acpbridge/internal/api"
	"acpbridge/internal/server/dispatch"
	"acpbridge/internal/server/reference"
	"acpbridge/session"
)

// pictureHandlers send pictures that are small enough for the socket.
type pictureHandlers struct {
	hub    *session.Hub
	reader *reference.Reader
}

func (h pictureHandlers) register(t methodTable) {
	handle(t, api.Thumbnails, dispatch.Reads|dispatch.Slow, h.thumbnails)
}

func (h pictureHandlers) thumbnails(r *request, p api.ThumbnailsParams) (api.Empty, error) {
	return api.Empty{}, h.reader.Thumbnails(r.ctx, h.hub.Session(p.SessionID), p.AfterSeq, cmp.Or(p.Tail, defaultHistory), func(id string, thumbnail []byte) error {
		return api.Thumbnail.Send(r.peer, api.ThumbnailParams{ID: id, Image: base64.StdEncoding.EncodeToString(thumbnail)})
	})
}
