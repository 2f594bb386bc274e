package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	source "github.com/yuin/goldmark/text"

	"acpbridge/internal/driver/project"
	"acpbridge/internal/workspace"
)

const (
	// maxInstructions keeps a huge project from filling the model's context.
	maxInstructions = 256 << 10

	// maxImportDepth is how far Claude Code itself follows imports.
	maxImportDepth = 5

	// maxEntries bounds the search of one directory of rules, commands or agents.
	maxEntries = 2000
)

// instructions reads the CLAUDE.md files and rules of a project that is not
// trusted. It returns each file only once.
type instructions struct {
	files   *project.Project
	home    string
	userDir string          // Claude Code's own, which it loads anyway
	seen    map[string]bool // by resolved path
	size    int
}

func newInstructions(s *sandbox) *instructions {
	return &instructions{
		files: project.New(s.Spec, s.grant.MayRead), home: s.program.Getenv("HOME"), seen: map[string]bool{},
		userDir: workspace.Resolve(userDir(s.program)),
	}
}

// atStart returns the instructions that apply to the whole session, the nearest last.
func (in *instructions) atStart() string {
	var all strings.Builder
	for _, dir := range in.files.Dirs {
		all.WriteString(in.ofDir(dir))
	}
	return all.String()
}

// onReading returns the instructions of the directories between the session's and a file that Claude has read.
func (in *instructions) onReading(path string) (all string) {
	top := in.files.Dirs[len(in.files.Dirs)-1]
	for dir := filepath.Dir(path); dir != top && workspace.Within(top, dir); dir = filepath.Dir(dir) {
		all = in.ofDir(dir) + all
	}
	return all
}

// configDir returns the .claude of a directory, or "" if that is the user's own.
func (in *instructions) configDir(dir string) string {
	if own := filepath.Join(dir, ".claude"); workspace.Resolve(own) != in.userDir {
		return own
	}
	return ""
}

func (in *instructions) ofDir(dir string) string {
	files := []string{filepath.Join(dir, "CLAUDE.md"), filepath.Join(dir, "CLAUDE.local.md")}
	var rules []string
	if config := in.configDir(dir); config != "" {
		files = slices.Insert(files, 1, filepath.Join(config, "CLAUDE.md"))
		rules = markdownFiles(filepath.Join(config, "rules"))
	}
	if !slices.ContainsFunc(files, func(path string) bool { return in.files.Read(path) != "" }) {
		files = []string{filepath.Join(dir, "AGENTS.md")}
	}
	var all strings.Builder
	for _, path := range slices.Concat(files, rules) {
		in.add(&all, path, in.files.Read, 0)
	}
	return all.String()
}

// add writes out a file, and then those that it imports.
func (in *instructions) add(all *strings.Builder, path string, read func(string) string, depth int) {
	resolved := workspace.Resolve(path)
	if in.seen[resolved] {
		return
	}
	fields, body := project.SplitFrontMatter(read(path))
	if strings.TrimSpace(body) == "" {
		return
	}
	if in.seen[resolved] = true; in.size+len(body) > maxInstructions {
		in.files.Skip(path, fmt.Sprintf("they may have %d KiB in all", maxInstructions>>10))
		return
	}
	in.size += len(body)
	scope := ""
	if paths := fields["paths"]; paths != "" {
		scope = ", only for files that match " + paths
	}
	fmt.Fprintf(all, "The project's instructions, from %s%s:\n\n%s\n\n", in.files.Name(path), scope, body)
	if depth == maxImportDepth {
		return
	}
	for _, target := range imports(body) {
		if rest, ok := strings.CutPrefix(target, "~/"); ok {
			target = filepath.Join(in.home, rest)
		}
		in.add(all, workspace.Absolute(filepath.Dir(resolved), target), in.files.Import, depth+1)
	}
}

var importPattern = regexp.MustCompile(`(?:^|[\s*])@((?:\\ |[^\s#*])+)`)

// imports returns the paths that Markdown names with an @, except in code.
func imports(markdown string) (paths []string) {
	prose := []byte(markdown)
	blank := func(s source.Segment) { copy(prose[s.Start:s.Stop], strings.Repeat(" ", s.Stop-s.Start)) }
	document := goldmark.DefaultParser().Parse(source.NewReader([]byte(markdown)))
	_ = ast.Walk(document, func(n ast.Node, _ bool) (ast.WalkStatus, error) { // which never fails
		switch n := n.(type) {
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			for i := range n.Lines().Len() {
				blank(n.Lines().At(i))
			}
		case *ast.Text:
			if n.Parent().Kind() == ast.KindCodeSpan {
				blank(n.Segment)
			}
		}
		return ast.WalkContinue, nil
	})
	for _, match := range importPattern.FindAllSubmatch(prose, -1) {
		paths = append(paths, strings.TrimRight(strings.ReplaceAll(string(match[1]), `\ `, " "), ".,;:!?)"))
	}
	return paths
}

// markdownFiles returns the Markdown files below a directory. Links are
// followed, since teams share rules and commands that way.
func markdownFiles(root string) (files []string) {
	visited := map[string]bool{}
	for queue, entries := []string{root}, 0; len(queue) > 0 && entries < maxEntries; queue = queue[1:] {
		resolved := workspace.Resolve(queue[0])
		if visited[resolved] {
			continue
		}
		visited[resolved] = true
		for _, path := range entriesOf(queue[0]) {
			if entries++; strings.EqualFold(filepath.Ext(path), ".md") {
				files = append(files, path)
			} else {
				queue = append(queue, path)
			}
		}
	}
	return files
}

// entriesOf returns the paths in a directory, and none for anything else.
func entriesOf(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries[:min(len(entries), maxEntries)] {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}
