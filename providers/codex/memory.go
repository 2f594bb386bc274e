package codex

import (
	"encoding/json"

	"acpbridge/acp"
	"acpbridge/internal/driver"
	"acpbridge/internal/driver/stamp"
	"acpbridge/internal/process"
)

// memory is the [session.Memory] of a CLI. It saves each `codex exec` turn, which
// has a process of its own, from inspecting Codex and checking its login again.
type memory struct{ *CLI }

type savedMemory struct {
	Authorized    bool
	Path, Version string // empty if Codex has not been inspected
	Native        []string
	Models        []acp.Choice
	Efforts       map[string][]acp.Choice
	DefaultModel  string
	Files         stamp.Set
}

func (m memory) MarshalJSON() ([]byte, error) {
	var saved savedMemory
	if i := m.known.Load(); i != nil {
		saved = savedMemory{Path: i.Path(), Version: i.Version, Native: i.native, Models: i.models, Efforts: i.efforts, DefaultModel: i.defaultModel, Files: i.files}
	}
	saved.Authorized = m.authorized.Load()
	return json.Marshal(saved)
}

func (m memory) UnmarshalJSON(data []byte) error {
	var saved savedMemory
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	if m.authorized.Store(saved.Authorized); saved.Path != "" {
		m.known.Store(&install{
			Install: driver.Install{Product: about, Program: process.Spec{Command: []string{saved.Path}}, Version: saved.Version}, // inspect completes the program
			native:  saved.Native, models: saved.Models, efforts: saved.Efforts, defaultModel: saved.DefaultModel, files: saved.Files,
		})
	}
	return nil
}
