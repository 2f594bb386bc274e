package testenv

import "fmt"

func opencode(modelURL string) agent {
	return agent{
		table: "agents.opencode", command: []string{Module("opencode-"+platform(), "bin", "opencode"), "acp"},
		files: map[string]string{
			".config/opencode/opencode.json": fmt.Sprintf(openCodeConfig, modelURL, Key),
			// With these it takes its library for plugins as installed, and does not fetch it.
			".config/opencode/node_modules/.keep": "",
			".config/opencode/package-lock.json":  `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`,
		},
		env: []string{
			"OPENCODE_DISABLE_AUTOUPDATE=true", "OPENCODE_DISABLE_MODELS_FETCH=true",
			"OPENCODE_DISABLE_LSP_DOWNLOAD=true", "OPENCODE_DISABLE_DEFAULT_PLUGINS=true",
		},
	}
}

const openCodeConfig = `{
  "$schema": "https://opencode.ai/config.json",
  "model": "scripted/small",
  "share": "disabled",
  "agent": {"title": {"disable": true}},
  "enabled_providers": ["scripted"],
  "provider": {"scripted": {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": "%s/v1", "apiKey": %q},
    "models": {"small": {"modalities": {"input": ["text", "image"], "output": ["text"]}}, "large": {}}
  }}
}
`
