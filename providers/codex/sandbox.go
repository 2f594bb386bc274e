package codex

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"acpbridge/internal/driver/access"
	"acpbridge/internal/process"
	"acpbridge/internal/workspace"
	"acpbridge/session"
)

// profile is the name of Bridge's permission profile.
const profile = "bridge"

// A sandbox is a session's settings in Codex's terms, and the files that they need.
type sandbox struct {
	cli     *CLI
	install *install
	spec    session.Spec
	grant   *access.Grant
}

func (c *CLI) newSandbox(ctx context.Context, spec session.Spec) (*sandbox, error) {
	found, err := c.inspect(ctx)
	if err != nil {
		return nil, err
	}
	if spec.Access != session.Full && !found.CanConfine() {
		return nil, fmt.Errorf("Codex %s is too old to enforce %s access, and would ignore it; upgrade to %s or later with "+
			"%s, or send /access full to run it with no sandbox", found.Version, spec.Access, about.OldestConfining, about.InstallCommand())
	}
	policy := access.New(ctx, spec, found.Program, append(c.skills(), found.native...)...)
	grant, err := policy.Open(sandboxNeeds(spec.Dir, policy))
	if err != nil {
		return nil, err
	}
	return &sandbox{cli: c, install: found, spec: spec, grant: grant}, nil
}

// skills returns where Codex finds the user's skills. The model reads them with commands.
func (c *CLI) skills() []string {
	return append(access.Skills(filepath.Join(c.home(), "skills"), filepath.Join(c.program.Getenv("HOME"), ".agents/skills")),
		filepath.Join(c.home(), "plugins/cache"))
}

// close removes the temporary files, once Codex is gone.
func (s *sandbox) close() { s.grant.Close() }

func (s *sandbox) program() process.Spec {
	program := s.install.Program
	program.Dir = s.spec.Dir
	if s.spec.Access != session.Full {
		// Its commands inherit this. It also lets a Codex whose home lies under
		// /tmp install the helpers without which an older bubblewrap cannot run.
		program = program.WithEnv("TMPDIR=" + s.grant.Temp)
	}
	return program
}

// accessSettings returns the overrides that enforce the session's access. Neither
// --sandbox nor its like may be used beside them: that drops the profile silently.
func (s *sandbox) accessSettings() object {
	settings := object{}
	if trust := s.trust(); trust != "" {
		projects := object{s.spec.Dir: object{"trust_level": trust}}
		for dir := s.spec.Dir; !s.spec.Trusted && dir != s.grant.Project; { // each may have settings of its own
			dir = filepath.Dir(dir)
			projects[dir] = projects[s.spec.Dir]
		}
		settings["projects"] = projects
	}
	isRoot := workspace.Exists(filepath.Join(s.spec.Dir, ".git/HEAD")) // so no trusted settings lie above it
	if s.spec.Access.ConfinesReads() && (!s.spec.Trusted || isRoot) && !s.grant.MayRead(filepath.Dir(s.spec.Dir)) {
		// Codex would start a sandbox for each directory above, to look for a project that it may not read.
		settings["project_root_markers"] = []string{}
	} else if s.grant.Project != s.spec.Dir {
		settings["project_root_markers"] = []string{s.rootMarker()}
	}
	if s.spec.Access != session.Full {
		settings["approvals_reviewer"] = "user" // or a model may approve leaving the sandbox
		for name, value := range s.grant.Env {
			settings["shell_environment_policy.set."+name] = value
		}
		settings["default_permissions"] = profile
		settings["permissions."+profile] = s.permissions()
		settings["shell_environment_policy.ignore_default_excludes"] = false // hides *KEY*, *SECRET* and *TOKEN*
	}
	return settings
}

// rootMarker returns a path by which Codex knows the repository's root from a
// subdirectory. Its usual one is .git, but it would stop at its own placeholder for that.
func (s *sandbox) rootMarker() string {
	if workspace.Exists(filepath.Join(s.grant.Project, ".git/HEAD")) {
		return ".git/HEAD"
	}
	return strings.TrimPrefix(s.spec.Dir, s.grant.Project+"/") // in a linked worktree
}

// permissions returns a profile: what Codex's commands may do with each path, and with the network.
func (s *sandbox) permissions() object {
	writable := s.spec.Access != session.ReadOnly
	return object{"filesystem": fileRules(s.grant, s.spec.Dir, writable, runtime.GOOS), "network": object{"enabled": s.spec.Network}}
}

// fileRules translates a grant for Codex on an operating system. The most specific rule wins.
func fileRules(g *access.Grant, dir string, writable bool, goos string) object {
	rules := object{}
	set := func(right string, paths ...string) {
		for _, path := range paths {
			if workspace.Exists(path) { // Codex would put a file in the place of a missing one
				rules[path] = right
			}
		}
	}
	if g.Level.ConfinesReads() {
		rules[":minimal"] = "read"
		set("read", slices.DeleteFunc(slices.Concat(g.Readable, g.Links), g.MayWrite)...)
	} else {
		rules[":root"] = "read"
	}
	if goos == "darwin" {
		rules[macTemp] = macTempRight(g)
	}
	right := "read"
	if writable {
		right = "write"
		set("read", g.ReadOnly...)
		set(right, g.Pinned()...) // a path with a rule is a mount point, and cannot be renamed
	}
	set(right, g.Writable...)
	delete(rules, dir)
	rules[":workspace_roots"] = object{".": right}
	set("write", g.Temp)
	set("deny", g.Hidden...)
	return rules
}

// macTemp is open to Codex's commands on macOS unless a rule says otherwise,
// and holds the temporary files of other agents.
const macTemp = "/private/tmp"

func macTempRight(g *access.Grant) string {
	inside := func(path string) bool { return workspace.Within(macTemp, path) }
	if !g.Level.ConfinesReads() || slices.ContainsFunc(slices.Concat(g.Readable, g.Writable, g.Hidden), inside) {
		return "read" // a rule inside a denied path breaks the sandbox
	}
	return "deny"
}

// trust returns the trust level to impose on the project, if any. Codex does
// not read AGENTS.md in a project that is marked untrusted, so one is marked
// only if it has something of its own to run.
func (s *sandbox) trust() string {
	if s.spec.Trusted {
		return "trusted"
	}
	for dir := s.spec.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		own := filepath.Join(dir, ".codex")
		has := func(name string) bool { return workspace.Exists(filepath.Join(own, name)) }
		if own != s.cli.home() && (has("config.toml") || slices.ContainsFunc(trustedOnly, has)) {
			return "untrusted"
		}
	}
	return ""
}

// home returns the directory in which Codex keeps its configuration and threads.
func (c *CLI) home() string {
	if home := c.program.Getenv("CODEX_HOME"); home != "" {
		return workspace.Resolve(home)
	}
	return filepath.Join(workspace.Resolve(c.program.Getenv("HOME")), ".codex")
}
