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
//   - Every turn ends in the log, with its tool calls and approvals closed,
//     even if the agent or Bridge dies. After a restart nothing runs by itself.
//   - A cancelled turn is reported only when its processes are gone.
//   - An agent that is started ahead of its prompt leaves no trace until a turn uses it.
//
// The owner's state is split into parts that know only the ones before them:
//
//	journal, record  what the next commit will store
//	logWriter        commits the two, and tells those who wait for that
//	settings         the title, options and commands
//	callSet          the open tool calls
//	approvalSet      the open requests for permission
//	queue            the turns that wait
//	agentSet         the live agents
//	publisher        what lists and subscribers are told
//
// Whatever has to wait runs in a goroutine beside the owner, and reaches the
// parts through its mailbox: a turn (run), an agent ([Host]), an import (importer).
//
// The package knows no agent by name; see [Provider].
package session
