package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"acpbridge/acp"
	"acpbridge/internal/driver"
	"acpbridge/internal/driver/threadfile"
	"acpbridge/session"
)

// transcripts returns the files in which Claude Code keeps its threads; see [session.Transcripts].
func (c *CLI) transcripts(thread string) map[string]string {
	return threadfile.Find(c.projects(), "*/", thread)
}

// projects returns the directory that has a folder of threads for each project.
func (c *CLI) projects() string {
	return filepath.Join(userDir(c.program), "projects")
}

// nameTail is how much of the end of a thread's file is searched for its name.
// Claude Code repeats the name as the file grows, and itself searches less.
const nameTail = 128 << 10

// threadNames returns the names that Claude Code lists threads by; see [session.Transcripts].
func threadNames(files map[string]string) map[string]string {
	names := map[string]string{}
	for thread, path := range files {
		decodeLine := newTranscriptDecoder()
		for line := range bytes.Lines(threadfile.Tail(path, nameTail)) {
			if bytes.Contains(line, []byte(`-title"`)) || bytes.Contains(line, []byte(`"agent-name"`)) { // to spare decoding the rest
				r, _ := decodeLine(line)
				names[thread] = cmp.Or(r.Title, names[thread])
			}
		}
	}
	return names
}

// An entry is one line of a thread's file.
type entry struct {
	Type, Subtype string
	Timestamp     time.Time
	Cwd           string
	Message       message
	ToolUseResult json.RawMessage
	Content       string // system
	Attachment    struct {
		Type, CommandMode string
		Prompt            content
	}
	AgentName, CustomTitle, AITitle string

	UUID, ParentUUID  string
	LogicalParentUUID string // compact_boundary
	CompactMetadata   struct {
		Trigger            string
		MessagesSummarized int // if only a part was
	}
	LeafUUID string // last-prompt
	Rewound  bool

	IsSidechain, IsMeta, IsCompactSummary, IsAPIErrorMessage bool
}

// links returns the entry's id and that of the one before it in the conversation.
func (e *entry) links() (id, parent string) {
	if e.Subtype != "compact_boundary" || e.ParentUUID != "" {
		return e.UUID, e.ParentUUID
	}
	// A compaction begins a new chain, but abandons nothing. Only one of the whole
	// conversation, at the user's request, is sure to name the latest entry.
	if m := e.CompactMetadata; e.LogicalParentUUID != "" && m.Trigger == "manual" && m.MessagesSummarized == 0 {
		return e.UUID, e.LogicalParentUUID
	}
	return "", ""
}

// bookkeeping names the records that hold nothing to show. With those in
// decode, they are all that Claude Code 2.1.328 writes.
var bookkeeping = strings.Fields(`
	agent-color agent-setting api-request api-request-blob api-request-resumed api-request-shape
	artifact-autoreact-ledger artifact-comment-monitor atis-latch attribution-snapshot bridge-session
	content-replacement continued-in cost-state data-flow-incomplete data-flow-records derived-from dev-mods
	ended-by-model file-history-delta file-history-snapshot fork-context-ref frame-link history-suppression
	isolation-latch memory-mode mode observer-ref permission-mode pr-link progress queue-operation relocated
	repl-mode resume-head-vouch session-owner summary tag tools-used worktree-state`)

// A transcript turns the lines of a thread's file into records. It reads no file.
type transcript struct {
	calls *translator
	// The thread's names, in Claude Code's order of precedence.
	agentName, customTitle, aiTitle string
}

func newTranscriptDecoder() func([]byte) (session.Record, bool) {
	return (&transcript{calls: newTranslator("")}).decode
}

func (t *transcript) decode(data []byte) (r session.Record, known bool) {
	var e entry
	if !decode(data, &e) {
		return r, false
	}
	if e.IsSidechain { // a sub-agent's
		return r, true
	}
	r.At, r.Dir, t.calls.dir = e.Timestamp, e.Cwd, cmp.Or(t.calls.dir, e.Cwd)
	r.ID, r.Parent = e.links()
	r.Position = e.UUID
	switch e.Type {
	case "user":
		t.user(e, &r)
	case "assistant":
		r.Updates = t.assistant(e)
	case "system":
		if r.Updates = t.calls.systemEntry(e.Subtype); e.Subtype == "local_command" {
			addUserText(e.Content, &r)
		}
	case "attachment": // what a person types during a turn is one
		if a := e.Attachment; a.Type == "queued_command" && cmp.Or(a.CommandMode, "prompt") == "prompt" {
			for _, b := range a.Prompt {
				if b.Text != "" {
					r.Updates = append(r.Updates, acp.User.Says("", b.Text))
				}
			}
		}
	case "last-prompt":
		r.Parent, r.Rewinds = e.LeafUUID, e.Rewound
		if e.Rewound {
			r.Position = e.LeafUUID
		}
	case "agent-name", "custom-title", "ai-title":
		t.agentName, t.customTitle, t.aiTitle = cmp.Or(e.AgentName, t.agentName), cmp.Or(e.CustomTitle, t.customTitle), cmp.Or(e.AITitle, t.aiTitle)
		r.Title = cmp.Or(t.agentName, t.customTitle, t.aiTitle)
	default:
		if known = slices.Contains(bookkeeping, e.Type); !known {
			driver.LogUnknown(name, "record "+e.Type)
		}
		return r, known
	}
	return r, true
}

func (t *transcript) user(e entry, r *session.Record) {
	if e.IsMeta || e.IsCompactSummary {
		return
	}
	r.Updates = t.calls.results(&line{Message: e.Message, Outcome: e.ToolUseResult})
	if slices.ContainsFunc(e.Message.Content, func(b block) bool { return b.Type == "tool_result" }) {
		return
	}
	for _, b := range e.Message.Content {
		if image, ok := b.image(); ok {
			r.Prompt = append(r.Prompt, image)
		}
		addUserText(b.Text, r)
	}
}

func (t *transcript) assistant(e entry) (updates []acp.Update) {
	for _, b := range e.Message.Content {
		switch {
		case e.IsAPIErrorMessage:
			updates = append(updates, acp.Notice("Claude failed: "+b.Text))
		case e.Message.Model == synthetic: // filler for a turn that had no answer
		case b.Type == "tool_use" && b.ID != "":
			updates = append(updates, t.calls.open(b, "")...)
		default:
			updates = append(updates, messageUpdates("", b.Text, b.Thinking)...)
		}
	}
	return updates
}

// element matches the markup in which Claude Code writes as if it were the user.
var element = regexp.MustCompile(`(?s)<(` + elementName + `)>(.*?)</(?:` + elementName + `)>`)

const elementName = `(?:command|local-command|bash)-[a-z]+|system-reminder|task-notification|ide_[a-z_]+`

// addUserText adds a text from the user's side to r: a prompt, or what Claude Code made of a command.
func addUserText(text string, r *session.Record) {
	said := map[string]string{}
	if strings.HasPrefix(text, "<") && strings.TrimSpace(element.ReplaceAllString(text, "")) == "" {
		for _, m := range element.FindAllStringSubmatch(text, -1) {
			said[m[1]] = m[2]
		}
		text = strings.TrimSpace(said["command-name"] + " " + said["command-args"])
	}
	if command, ok := said["bash-input"]; ok {
		text = "!" + command
	}
	switch output := strings.TrimSpace(ansi.Strip(said["local-command-stdout"] + said["local-command-stderr"] + said["bash-stdout"] + said["bash-stderr"])); {
	case strings.HasPrefix(text, "[Request interrupted by user"):
		r.Updates = append(r.Updates, acp.Notice("Cancelled."))
	case text != "":
		r.Prompt = append(r.Prompt, acp.Text(text))
	case output != "":
		r.Updates = append(r.Updates, acp.Notice("Claude Code printed:\n\n    "+strings.ReplaceAll(output, "\n", "\n    ")))
	}
}
