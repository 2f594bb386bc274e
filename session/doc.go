// Package session runs conversations between clients and agents.
//
// A [Hub] holds the sessions of one store. Each session in use has one
// goroutine, its owner, through which every change passes: prompts from
// clients, updates from agents, answers to approvals. The owner gives each its
// place in the session's log, commits whatever has gathered, and only then lets
// anyone see it. From that follow the package's guarantees:
//
//   - Nothing is delivered, acknowledged or run before it is stored.
//   - A subscriber is a [Cursor] into the log. A slow one falls behind, blocks
//     nobody and misses nothing.
//   - A turn belongs to its session, not to whoever sent it. One runs at a time,
//     and the rest wait in a stored queue.
//   - Every turn ends on the record, with its tool calls and approvals closed,
//     even if the agent or Bridge dies. After a restart nothing runs by itself.
//   - A cancelled turn is reported only when its processes are gone.
//
// The package knows no agent by name; see [Provider].
package session
