package testenv

import "fmt"

// Qwen Code asks for Node.js 22, but all that the tests use of it runs on 20.
func qwen(modelURL string) agent {
	return agent{
		table: "agents.qwen", command: []string{Program("qwen"), "--acp"},
		files: map[string]string{".qwen/settings.json": fmt.Sprintf(qwenSettings, modelURL, Key)},
		env:   []string{"QWEN_CODE_DISABLE_PRECONNECT=1", "QWEN_DISABLE_AUTO_TITLE=1"},
	}
}

// Its memory and its suggestions would ask the model on the side. Its ripgrep needs an install script.
const qwenSettings = `{
  "general": {"enableAutoUpdate": false},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false, "enableAutoSkill": false},
  "tools": {"useRipgrep": false},
  "ui": {"enableFollowupSuggestions": false},
  "security": {"auth": {"selectedType": "openai"}},
  "model": {"name": "small"},
  "modelProviders": {"openai": [
    {"id": "small", "baseUrl": "%[1]s/v1", "envKey": "QWEN_SCRIPTED_KEY", "generationConfig": {"modalities": {"image": true}}},
    {"id": "large", "baseUrl": "%[1]s/v1", "envKey": "QWEN_SCRIPTED_KEY"}
  ]},
  "env": {"QWEN_SCRIPTED_KEY": %[2]q}
}
`
