package testenv

func claude(modelURL string) agent {
	return agent{
		table: "claude", command: []string{Module("@anthropic-ai", "claude-code-"+platform(), "claude")},
		env: []string{
			"ANTHROPIC_BASE_URL=" + modelURL, "ANTHROPIC_API_KEY=" + Key, "CLAUDE_CODE_MAX_RETRIES=2",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", // telemetry, error reports and updates
		},
	}
}
