package server

import (
	"encoding/json"
	"sync/atomic"
	"time"

	"acpbridge/internal/api"
)

const (
	// reportedSize is the size from which a message is announced. The slowest link takes two seconds for it.
	reportedSize = 8 << 10
	// reportInterval is how often a client hears that its message is still arriving.
	reportInterval = time.Second
)

// transferReports is a socket's state for [api.Transfer].
type transferReports struct {
	wanted atomic.Bool
	due    atomic.Pointer[time.Time] // of the next report on the message being read, or nil between messages
}

func (t *transferReports) beginMessage() {
	if t.wanted.Load() {
		t.due.Store(new(time.Now().Add(reportInterval)))
	}
}

func (t *transferReports) endMessage() { t.due.Store(nil) }

func (s *socket) reportTransfers() { s.transfers.wanted.Store(true) }

// reportSendingLocked announces a message of the given size on the wire, if that is large.
func (s *socket) reportSendingLocked(size int) error {
	if size < reportedSize || !s.transfers.wanted.Load() {
		return nil
	}
	return s.reportLocked(api.TransferParams{NextBytes: size})
}

// reportReceiving is called when bytes have come. It waits for no other message, which is a sign of life itself.
func (s *socket) reportReceiving() {
	if due := s.transfers.due.Load(); due == nil || time.Now().Before(*due) || !s.mu.TryLock() {
		return
	}
	defer s.mu.Unlock()
	s.transfers.beginMessage()
	_ = s.reportLocked(api.TransferParams{}) // the next read fails too
}

// reportLocked sends a report uncompressed, so that it can go before a message that is compressed already.
func (s *socket) reportLocked(params api.TransferParams) error {
	report, err := json.Marshal(map[string]any{"jsonrpc": "2.0", "method": api.Transfer.Name, "params": params})
	if err != nil {
		return err
	}
	return s.link.writeFrame(textFrame|finalBit, report)
}
