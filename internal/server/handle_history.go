package server

import (
	"cmp"
	"math"

	"acpbridge/history"
	"acpbridge/internal/api"
	"acpbridge/internal/server/dispatch"
	"acpbridge/internal/server/export"
	"acpbridge/session"
)

const (
	// defaultHistory is about what fills a screen a few times over.
	defaultHistory = 200
	// defaultHits is a screenful or two.
	defaultHits = 50
)

// historyHandlers read, search and export what is stored.
type historyHandlers struct{ hub *session.Hub }

func (h historyHandlers) register(t methodTable) {
	handle(t, api.History, dispatch.Reads, h.page)
	handle(t, api.WholeEntry, dispatch.Reads|dispatch.Slow, h.whole)
	handle(t, api.Export, dispatch.Reads, h.export)
	handle(t, api.Search, dispatch.Lists|dispatch.Slow, h.search)
}

func (h historyHandlers) page(r *request, p api.HistoryParams) (api.HistoryResult, error) {
	before := *cmp.Or(p.BeforeSeq, new(int64(math.MaxInt64)))
	s := h.hub.Session(p.SessionID)
	references := r.attachments.references(s)
	entries, err := s.History(r.ctx, before, cmp.Or(p.Limit, defaultHistory))
	result := api.HistoryResult{Updates: make([]api.Encoded[api.LogEntry], len(entries)), HasMore: len(entries) > 0 && entries[0].First() > 1}
	for i, e := range entries {
		result.Updates[i] = references.Entry(r.ctx, e).AppendParams(nil, p.SessionID)
	}
	return result, err
}

func (h historyHandlers) whole(r *request, p api.WholeEntryParams) (api.Encoded[api.LogEntry], error) {
	s := h.hub.Session(p.SessionID)
	e, err := s.Whole(r.ctx, p.Seq)
	return r.attachments.references(s).Whole(e).AppendParams(nil, p.SessionID), err
}

func (h historyHandlers) export(r *request, p api.ExportParams) (api.Empty, error) {
	s := h.hub.Session(p.SessionID)
	s.ImportNewTurns(r.ctx, r.Background)
	info, entries, err := s.Export(r.ctx)
	if err != nil {
		return api.Empty{}, err
	}
	r.Background() // now that the end of the export is fixed
	return api.Empty{}, export.Formats[string(p.Format)](info, entries, func(part string) error {
		return api.ExportPart.Send(r.peer, api.ExportPartParams{SessionID: p.SessionID, ExportID: p.ExportID, Text: part})
	})
}

func (h historyHandlers) search(r *request, p api.SearchParams) (api.SearchResult, error) {
	hits, err := h.hub.Search(r.ctx, p.Query, p.SessionID, cmp.Or(p.Limit, defaultHits))
	return api.SearchResult{Hits: append([]history.Hit{}, hits...)}, err
}
