package session

import "time"

const (
	// MaxPromptText is the most text in one prompt, in bytes. Codex takes no more.
	MaxPromptText = 1 << 20
	// MaxQueue is how many prompts may wait in a session, held ones included.
	MaxQueue = 100
	// MaxAgents is how many agent processes may live at once; each takes 100 MB or more.
	MaxAgents = 32

	// maxEarlyAgents is how many of those may wait for a prompt that is still being written.
	maxEarlyAgents = 4
	// maxHeldEvents is how much such an agent may say before it is stopped. A start makes a handful.
	maxHeldEvents = 256
	// maxOutput is the most of a tool call's output that is stored.
	maxOutput = 16 << 20
	// maxInlineOutput is the most of it that is sent unasked, to spare a phone's data and memory.
	maxInlineOutput = 64 << 10
	// maxQueueBytes bounds the waiting prompts, which are in memory. It leaves room for a full queue of text.
	maxQueueBytes = 128 << 20
	// maxOpenCalls bounds the unfinished tool calls, which are in memory too. An agent at work has a handful.
	maxOpenCalls = 1024
	// maxOpenBytes bounds what the unfinished calls and the open approvals hold, once abridged.
	maxOpenBytes = 16 << 20
	// maxSnapshotCalls is about the most that the unfinished calls add to a snapshot.
	maxSnapshotCalls = 1 << 20
	// maxError is the most of an agent's error that a turn keeps.
	maxError = 8 << 10
	// maxUnstored is how much of an agent's output is kept for when storage works again.
	maxUnstored = 8 << 20
	// heavyUpdate is the size from which an agent waits for each update to be taken,
	// so that a full inbox holds no more than 16 MiB.
	heavyUpdate = 16 << 10
	// maxPromptID leaves room for any id that a client could reasonably make up.
	maxPromptID = 256
	// maxTitle is the length, in characters, of a title made from a prompt.
	maxTitle = 80
	// maxLostWork is the length, in characters, of the list of background work in a notice.
	maxLostWork = 400
	// maxQuery and maxHits bound the work of one search.
	maxQuery, maxHits = 1024, 200
	// maxRecord is the longest line of a transcript that is imported; it may hold images.
	maxRecord = 32 << 20
	// importPiece is how much of a transcript goes into one commit, and one report of progress.
	importPiece = 1 << 20
	// quickImport is how much of a transcript can be imported in a few milliseconds.
	quickImport = 128 << 10
	// listPage is large because some clients never ask for a second page.
	listPage = 500

	// idleLimit is how long a warm agent waits for the next prompt.
	idleLimit = 10 * time.Minute
	// earlyLimit is how long an early agent waits for its first. More typing does not
	// extend it, so what the agent has read of the project is never older than this.
	earlyLimit = 2 * time.Minute
	// earlyPause is the time between early starts, after a burst of earlyBurst. It
	// bounds what a flood of requests costs if each start fails.
	earlyPause, earlyBurst = time.Second, 2 * maxEarlyAgents
	// cancelGrace is how long an agent has to honour a cancel before it is closed.
	cancelGrace = 2 * time.Second
	// crashMargin is how long after its last update a turn that a crash ended is taken
	// to have run, which gives a starting agent time to note the prompt in its transcript.
	crashMargin = 3 * time.Second
	// retryPause is the time between attempts to write while storage is failing.
	retryPause = time.Second
)
