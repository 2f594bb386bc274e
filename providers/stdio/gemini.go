package stdio

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/uuid"

	"acpbridge/acp"
	"acpbridge/internal/driver"
	"acpbridge/internal/process"
)

// Gemini returns Gemini CLI as the mode "gemini". A nil command means the usual one.
// The user's Gemini settings are read by Gemini as always, and never written.
func Gemini(command, env []string) *CLI {
	c := newProduct(driver.Product{Name: "Gemini", Program: "gemini", Package: "@google/gemini-cli"}, command, env, "--acp")
	c.agent = c.mode.Name
	c.login = "run `gemini` and sign in, or set GEMINI_API_KEY,"
	c.quirks = quirks{
		prepare: setTrust, protect: protectRecord, isolate: linkLogin, isNoise: isModeUpdate, fixCall: fixGeminiCall,
		labelAlways: labelGeminiAlways,
	}
	return c
}

var modeUpdate = regexp.MustCompile(`^\[MODE_UPDATE\] \w+$`)

// isModeUpdate recognises the chunk with which Gemini announces its approval mode.
func isModeUpdate(text string) bool {
	return strings.HasPrefix(text, "[") && modeUpdate.MatchString(text)
}

// fixGeminiCall finds the tool's name, which Gemini gives only in the id, and fails
// a cancelled command, which it reports as completed.
func fixGeminiCall(c *acp.ToolCall) {
	if name, _, ok := strings.Cut(c.ID, "__"); ok {
		c.Name = cmp.Or(c.Name, name)
	}
	for _, part := range c.Content {
		if c.Status == acp.Completed && part.Content != nil && part.Content.Text == "Command cancelled by user." {
			c.Status = acp.Failed
		}
	}
}

// labelGeminiAlways corrects "for this session": Gemini keeps such a choice in
// memory, and one made for an edit covers every later edit. In a folder that it
// does not trust, choosing that one fails the edit.
func labelGeminiAlways(l *launch, kind acp.ToolKind, o acp.PermissionOption) (label string, works bool) {
	allow, inMemory := strings.CutSuffix(o.Name, " for this session")
	switch {
	case o.ID == "proceed_always_and_save":
		return o.Name, true
	case kind == acp.ToolEdit && l.restricted:
		return "", false
	case !inMemory:
		return "", true
	case kind == acp.ToolEdit:
		allow = "Allow all edits"
	case kind == acp.ToolExecute:
		allow = "Allow these programs, with any arguments,"
	}
	return allow + " " + driver.WhileRunning("Gemini"), true
}

func geminiHome(program process.Spec) string {
	return cmp.Or(program.Getenv("GEMINI_CLI_HOME"), program.Getenv("HOME"))
}

// linkLogin gives Gemini its directory for a home, with links to the files
// that hold the user's settings and login.
func linkLogin(program process.Spec) (process.Spec, error) {
	home := geminiHome(program)
	names := []string{".env"}
	entries, _ := os.ReadDir(filepath.Join(home, ".gemini")) // there is none before the first run
	for _, e := range entries {
		if !e.IsDir() && e.Name() != "projects.json" { // to which it would add the directory
			names = append(names, filepath.Join(".gemini", e.Name()))
		}
	}
	err := os.Mkdir(filepath.Join(program.Dir, ".gemini"), 0o700)
	for _, name := range names {
		err = errors.Join(err, os.Symlink(filepath.Join(home, name), filepath.Join(program.Dir, name)))
	}
	return program.WithEnv("GEMINI_CLI_HOME="+program.Dir, "GEMINI_CLI_TRUST_WORKSPACE=false", "NO_BROWSER=true"), err
}

// setTrust overrides Gemini's own list of trusted folders with Bridge's.
//
// Gemini has one switch for a repository's hooks and for all MCP servers, even
// the client's. So that those work, it is also turned on where the repository
// has nothing that trust would enable.
func setTrust(l *launch) error {
	trusted := l.spec.Trusted
	if !trusted && len(l.spec.MCPServers) > 0 {
		found := l.find(geminiHome(l.program), []string{".gemini", ".agents", ".env"})
		if trusted = found == ""; !trusted {
			l.spec.MCPServers = nil
			l.notify("Gemini works without MCP servers here, since it would then obey %s too. To allow both, add %s to trusted_workspaces.", found, l.spec.Dir)
		}
	}
	l.program, l.restricted = l.program.WithEnv(fmt.Sprint("GEMINI_CLI_TRUST_WORKSPACE=", trusted)), !trusted
	return nil
}

// protectRecord keeps session/load from destroying the session that it loads.
//
// Gemini records a session in session-MINUTE-ID.jsonl, and a load first begins
// an empty record under such a name. In the minute of the session's creation
// that is the real record, which is wiped. Later it is a second file, which the
// next Gemini to start sweeps up together with all whose names end in the same
// ID. Gemini finds a session by a record's content, though, so the real one is
// safe from both under another ending.
func protectRecord(program process.Spec, thread string) (done func(), err error) {
	errGone := errors.New("its record is gone")
	if uuid.Validate(thread) != nil {
		return nil, errGone
	}
	const exposed, kept = ".jsonl", ".kept.jsonl"
	root := filepath.Join(geminiHome(program), ".gemini", "tmp")
	records := func(ending string) []string {
		paths, _ := fs.Glob(os.DirFS(root), "*/chats/session-*-"+thread[:8]+ending) // the pattern is valid
		for i, path := range paths {
			paths[i] = filepath.Join(root, path)
		}
		return paths
	}
	if len(records(kept)) == 0 {
		for _, path := range records(exposed) {
			if err := os.Rename(path, strings.TrimSuffix(path, exposed)+kept); err != nil {
				return nil, fmt.Errorf("its record cannot be kept safe: %w", err)
			}
		}
	}
	if len(records(kept)) == 0 {
		return nil, errGone
	}
	return func() {
		// In sweeping up the empty record, Gemini would take the session's plans
		// and saved tool output with it.
		for _, path := range records(exposed) {
			_ = os.Remove(path) // the conversation is safe either way
		}
	}, nil
}

// geminiQuota is where Gemini CLI says what a turn has used.
type geminiQuota struct {
	Quota struct {
		Tokens struct {
			Input  uint64 `json:"input_tokens"`
			Output uint64 `json:"output_tokens"`
		} `json:"token_count"`
	}
}

func (q geminiQuota) spending() acp.Spending {
	return acp.Spending{InputTokens: q.Quota.Tokens.Input, OutputTokens: q.Quota.Tokens.Output}
}
