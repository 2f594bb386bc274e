package codex

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"acpbridge/acp"
	"acpbridge/internal/driver"
	"acpbridge/internal/driver/rpcproc"
	"acpbridge/internal/driver/stamp"
	"acpbridge/internal/workspace"
)

var about = driver.Product{
	Name: name, Table: "codex", Program: "codex", Package: "@openai/codex",
	OldestConfining: "0.169.0", // 0.87.0 takes a permission profile without complaint and reads the whole disk
}

// modelsTimeout is how long the first session waits for the list of models.
const modelsTimeout = 3 * time.Second

// An install is what was learned by asking Codex about itself.
type install struct {
	driver.Install
	native       []string // the files behind any wrapper, which its sandbox must be able to run
	models       []acp.Choice
	efforts      map[string][]acp.Choice // by model; under "" are those of the model that Codex is set up to use
	defaultModel string                  // if the configuration names none
	files        stamp.Set               // used to detect an upgrade
}

// inspect returns the installed Codex, asking it only if it has changed.
func (c *CLI) inspect(ctx context.Context) (*install, error) {
	program, err := about.Locate(c.program)
	if err != nil {
		return nil, err
	}
	select {
	case c.inspecting <- struct{}{}:
		defer func() { <-c.inspecting }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if known := c.known.Load(); known != nil && known.Path() == program.Command[0] && known.files.Unchanged() {
		current := *known
		current.Program = program // its node may have moved
		return &current, nil
	}
	found := &install{files: stamp.Set{}}
	found.files.Add(program.Command[0])
	if found.Install, err = about.Inspect(ctx, program); err != nil {
		return nil, err
	}
	// `codex exec` may work even if this does not, but it is worth another try.
	if !found.CanConfine() || probe(ctx, found) == nil {
		c.known.Store(found)
	}
	return found, nil
}

// probe starts Codex to learn its models and where it really lives.
func probe(ctx context.Context, found *install) error {
	ctx, cancel := context.WithTimeout(ctx, rpcproc.StartLimit)
	defer cancel()
	server, err := connect(ctx, found.Program, nil)
	if err != nil {
		return err
	}
	defer server.Close()
	for _, path := range server.Members().Executables() {
		if !strings.HasPrefix(filepath.Base(path), "codex") {
			continue
		}
		found.files.Add(path)
		if pkg := filepath.Dir(filepath.Dir(path)); workspace.Exists(filepath.Join(pkg, "codex-package.json")) {
			path = pkg // with ripgrep and the other helpers
		}
		found.native = append(found.native, path)
	}
	var list struct {
		Data []struct {
			Model, DisplayName, Description string
			IsDefault                       bool
			SupportedReasoningEfforts       []struct{ ReasoningEffort, Description string }
		}
	}
	err = server.Call(ctx, "model/list", object{}, &list)
	found.efforts = map[string][]acp.Choice{}
	for _, m := range list.Data {
		found.efforts[m.Model] = nil
		for _, e := range m.SupportedReasoningEfforts {
			found.efforts[m.Model] = append(found.efforts[m.Model], driver.Effort(e.ReasoningEffort, e.Description))
		}
		found.models = append(found.models, acp.Choice{Value: m.Model, Name: m.DisplayName, Description: m.Description})
		if m.IsDefault {
			found.defaultModel = m.Model
		}
	}
	if efforts, known := found.efforts[cmp.Or(readConfig(ctx, server, "").Model, found.defaultModel)]; known {
		found.efforts[""] = efforts
	}
	return err
}

func (c *CLI) efforts(model string) []acp.Choice {
	if known := c.known.Load(); known != nil {
		if efforts, listed := known.efforts[model]; listed {
			return efforts
		}
	}
	return driver.UsualEfforts()
}

func (c *CLI) models() []acp.Choice {
	c.firstLook.Do(func() {
		ctx, cancel := context.WithTimeout(context.Background(), modelsTimeout)
		defer cancel()
		_, _ = c.inspect(ctx) // the first turn reports it
	})
	if known := c.known.Load(); known != nil {
		return known.models
	}
	return nil
}
