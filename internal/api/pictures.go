package api

import "acpbridge/internal/reqerr"

var (
	// Thumbnails sends the last few pictures of a session in _bridge/thumbnail notifications, and answers after the last.
	Thumbnails = method[ThumbnailsParams, Empty]("_bridge/history/thumbnails")
	// Thumbnail carries a picture in a few kilobytes, to show until its preview has come.
	Thumbnail = notification[ThumbnailParams]("_bridge/thumbnail")
)

// ThumbnailsParams selects the end of a session's log, as the options of session/load do.
type ThumbnailsParams struct {
	SessionRef
	AfterSeq int64 `json:"afterSeq,omitempty"`
	Tail     int   `json:"tail,omitempty"` // 200 by default, and at most
}

// Validate refuses negative numbers.
func (p ThumbnailsParams) Validate() error {
	if err := p.SessionRef.Validate(); err != nil {
		return err
	}
	if p.AfterSeq < 0 || p.Tail < 0 {
		return reqerr.Invalidf("afterSeq and tail cannot be negative")
	}
	return nil
}

// ThumbnailParams is a small copy of the picture that a reference stands for.
type ThumbnailParams struct {
	ID    string `json:"id"`    // the reference's
	Image string `json:"image"` // a JPEG, or the picture itself if it is that small, in base64
}
