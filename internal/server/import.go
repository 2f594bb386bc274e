package server

import (
	"slices"
	"time"

	"acpbridge/session"
)

// importable is a thread as _bridge/import/list shows it.
type importable struct {
	Thread    string              `json:"threadId"`
	Agent     string              `json:"agent"`
	Cwd       string              `json:"cwd"`
	Title     string              `json:"title"`
	UpdatedAt string              `json:"updatedAt"`
	Size      int64               `json:"size"`
	State     session.ImportState `json:"state"`
	SessionID string              `json:"sessionId,omitempty"`
}

func importableAs(t session.Transcript) importable {
	return importable{t.Thread, t.Agent, t.Dir, t.Title, isoTime(t.UpdatedAt), t.Size, t.State, t.SessionID}
}

func isoTime(unixMilli int64) string {
	return time.UnixMilli(unixMilli).UTC().Format("2006-01-02T15:04:05.000Z")
}

func (c *conn) listImports(struct{}) (any, error) {
	return c.inBulk(func() (any, error) {
		found, err := c.hub.Transcripts(c.ctx)
		threads := make([]importable, len(found))
		for i, t := range found {
			threads[i] = importableAs(t)
		}
		return object{"threads": threads}, err
	}), nil
}

// imported is a thread, in the state that it was found in, with what its import did.
type imported struct {
	importable
	Messages int    `json:"messages"`
	Calls    int    `json:"toolCalls"`
	Skipped  int    `json:"skipped"`
	Error    string `json:"error,omitempty"`
}

type importParams struct {
	Threads []string `json:"threadIds"`
}

// runImport imports the threads named, or all that have something new. One that
// fails does not stop the others.
func (c *conn) runImport(p importParams) (any, error) {
	return slowly(func() (any, error) {
		found, err := c.hub.Transcripts(c.ctx, p.Threads...)
		if err != nil {
			return nil, err
		}
		if len(p.Threads) == 0 {
			found = slices.DeleteFunc(found, func(t session.Transcript) bool {
				return t.State == session.ImportCurrent || t.State == session.ImportDeleted
			})
		}
		var before, total int64
		for _, t := range found {
			total += t.Size
		}
		results := []imported{}
		for _, t := range found {
			done, err := c.hub.Import(c.ctx, t, func(so session.Imported) {
				progress := object{"threadId": t.Thread, "read": before + min(so.Read, t.Size), "total": total}
				_ = c.peer.Notify("_bridge/import/progress", progress) // a broken connection ends the import
			})
			if c.ctx.Err() != nil {
				return nil, c.ctx.Err()
			}
			result := imported{importable: importableAs(t), Messages: done.Messages, Calls: done.Calls, Skipped: done.Skipped}
			if result.SessionID = done.SessionID; err != nil {
				result.Error = err.Error()
			}
			results, before = append(results, result), before+t.Size
		}
		return object{"threads": results}, nil
	}), nil
}
