package testenv

func copilot(modelURL string) agent {
	return agent{
		table: "agents.copilot", command: []string{Module("@github", "copilot-"+platform(), "copilot"), "--acp"},
		env: []string{
			"COPILOT_PROVIDER_BASE_URL=" + modelURL + "/v1", "COPILOT_PROVIDER_API_KEY=" + Key, "COPILOT_MODEL=small",
			"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false",
			"COPILOT_PKG_CACHE_HOME=" + Module(".cache", "copilot"), // or it would unpack 235 MB into every home
		},
	}
}
