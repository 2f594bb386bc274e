// Package acp holds the wire types of the Agent Client Protocol, version 1, and
// a small JSON-RPC peer that carries them over any message transport.
//
// The types cover what Bridge reads or writes. Unknown fields are ignored when
// decoding, and whatever is encoded here is valid UTF-8, so it fits a WebSocket
// text frame. Bridge's own additions live under _meta.bridge; see [Meta].
package acp

// Version is the only protocol version that Bridge speaks.
const Version = 1

// MaxMessage is the largest message that Bridge takes from a client, in bytes.
// The official SDK has the same limit.
const MaxMessage = 32 << 20
