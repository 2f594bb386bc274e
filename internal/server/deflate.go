package server

import (
	"bytes"
	"strings"

	"github.com/klauspost/compress"
	"github.com/klauspost/compress/flate"
)

// deflateWindow is how much of the earlier messages a compressed one may refer to. It
// holds the last few updates, which are what the next one repeats. Every message takes
// time in proportion to it.
const deflateWindow = 1 << 10

// A deflater compresses the messages of one connection, as RFC 7692 says. Between
// messages it keeps only its window, so every client of a crowd can have one.
type deflater struct {
	windowSize int
	window     []byte // the end of what was compressed before
}

// newDeflater returns the deflater for the extensions that a handshake has agreed on, or nil.
func newDeflater(agreed string) *deflater {
	switch {
	case agreed == "":
		return nil
	case strings.Contains(agreed, "server_no_context_takeover"):
		return &deflater{}
	default:
		return &deflater{windowSize: deflateWindow}
	}
}

// compress returns the payload for a message. It must be sent before the next one.
func (d *deflater) compress(message []byte) []byte {
	const flushMark = "\x00\x00\xff\xff" // ends the output, and is left for the receiver to add
	var out bytes.Buffer
	_ = flate.StatelessDeflate(&out, message, false, d.window) // a Buffer takes everything
	added := message[max(len(message)-d.windowSize, 0):]
	kept := d.window[max(len(d.window)+len(added)-d.windowSize, 0):]
	d.window = append(append(d.window[:0], kept...), added...)
	return bytes.TrimSuffix(out.Bytes(), []byte(flushMark))
}

// compressesWell reports whether a large message is worth compressing, which a photo in base64 is not.
func compressesWell(message []byte) bool {
	const base64Bits = 6 // of information in a byte, if nothing repeats; text has about 5
	return float64(compress.ShannonEntropyBits(message))/float64(len(message)) < base64Bits-0.25
}
