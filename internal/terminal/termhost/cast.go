package termhost

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// writeCast writes the buffer as an asciicast v2 file, which begins by painting
// the screen as it was at the buffer's start.
func (t *terminal) writeCast(w io.Writer) error {
	start, events := t.buffer.all()
	out := json.NewEncoder(w)
	err := errors.Join(
		out.Encode(map[string]any{"version": 2, "width": start.cols, "height": start.rows, "timestamp": start.at.Unix()}),
		out.Encode([]any{0, "o", start.restore}))
	for _, e := range events {
		at := max(e.at.Sub(start.at), 0).Seconds()
		switch {
		case err != nil:
			return err
		case e.cols != 0:
			err = out.Encode([]any{at, "r", fmt.Sprintf("%dx%d", e.cols, e.rows)})
		case len(e.data) > 0:
			err = out.Encode([]any{at, "o", string(e.data)})
		}
	}
	return err
}
