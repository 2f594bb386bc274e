package server

import (
	"cmp"
	"encoding/json"
	"math"

	"acpbridge/acp"
)

// defaultHistory is about what fills a screen a few times over.
const defaultHistory = 200

type historyParams struct {
	target
	BeforeSeq *int64 `json:"beforeSeq"`
	Limit     int    `json:"limit"`
}

func (c *conn) history(p historyParams) (any, error) {
	before := *cmp.Or(p.BeforeSeq, new(int64(math.MaxInt64)))
	if before < 0 || p.Limit < 0 {
		return nil, acp.Errorf(acp.CodeInvalidParams, "beforeSeq and limit cannot be negative")
	}
	entries, err := c.session(p.target).History(c.ctx, before, cmp.Or(p.Limit, defaultHistory))
	updates := make([]json.RawMessage, len(entries))
	for i, e := range entries {
		updates[i] = e.AppendParams(nil, p.SessionID)
	}
	return object{"updates": updates, "hasMore": len(entries) > 0 && entries[0].First() > 1}, err
}

type wholeParams struct {
	target
	Seq int64 `json:"seq"`
}

func (c *conn) whole(p wholeParams) (any, error) {
	return slowly(func() (any, error) {
		e, err := c.session(p.target).Whole(c.ctx, p.Seq)
		return json.RawMessage(e.AppendParams(nil, p.SessionID)), err
	}), nil
}
