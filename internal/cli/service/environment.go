package service

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// locations matches the variables that say where things are, and in which language.
var locations = anyOf(
	`LANG`, `XDG_(CONFIG|DATA)_HOME`, `CODEX_HOME`, `CLAUDE_CONFIG_DIR`, `GEMINI_CLI_HOME`, `VOLTA_HOME`,
	`OPENCODE_CONFIG(_DIR)?`, `QWEN_HOME`, `COPILOT_HOME`,
	`SSL_CERT_(FILE|DIR)`, `NODE_EXTRA_CA_CERTS`, `CODEX_CA_CERTIFICATE`, `NO_PROXY`, `no_proxy`,
)

// selectors matches those that select a provider or a model. None is a secret.
var selectors = anyOf(
	`CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY)`, `CLAUDE_CODE_SKIP_(BEDROCK|VERTEX|FOUNDRY)_AUTH`, `CLAUDE_CODE_SUBAGENT_MODEL`,
	`ANTHROPIC_(\w+_)?MODEL`, `ANTHROPIC_VERTEX_PROJECT_ID`, `ANTHROPIC_FOUNDRY_RESOURCE`, `CLOUD_ML_REGION`, `VERTEX_REGION_\w+`,
	`AWS_(DEFAULT_)?(PROFILE|REGION)`, `AWS_(CONFIG|SHARED_CREDENTIALS)_FILE`, `AWS_CA_BUNDLE`,
	`GOOGLE_CLOUD_(PROJECT|PROJECT_ID|QUOTA_PROJECT|LOCATION)`, `GCLOUD_PROJECT`, `CLOUDSDK_CONFIG`,
	`GOOGLE_APPLICATION_CREDENTIALS`, // the path of a file
	`GOOGLE_GENAI_USE_(VERTEXAI|GCA)`, `GEMINI_MODEL`, `OPENAI_(ORGANIZATION|PROJECT|MODEL)`,
	`COPILOT_(MODEL|OFFLINE|PROVIDER_(TYPE|WIRE_API))`,
)

// sensitive matches those by which agents reach their models, and which may hold a
// secret. An address may too, as a password or in its path.
var sensitive = anyOf(
	`(ANTHROPIC|AWS|AZURE|CLAUDE_CODE|CODEX|COPILOT|DASHSCOPE|GEMINI|GOOGLE|OPENAI|OPENCODE)_(\w+_)?(KEY|KEY_ID|TOKEN|TOKEN_BEDROCK|SECRET|PASSPHRASE|HEADERS|URL|ENDPOINT)`,
	`(?i:HTTPS?_PROXY|ALL_PROXY)`,
)

func anyOf(names ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(names, "|") + `)$`)
}

// SplitEnv returns the variables of env that a unit carries, each as NAME=value, and
// the names of those that agents may need but that a unit must not hold. Both are sorted.
func SplitEnv(env []string) (carry, withheld []string) {
	values := map[string]string{}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch {
		case values[name] == "":
		case locations.MatchString(name) || selectors.MatchString(name):
			carry = append(carry, name+"="+values[name])
		case sensitive.MatchString(name):
			withheld = append(withheld, name)
		}
	}
	return carry, withheld
}

// ProviderVariables returns the names in env that decide how agents reach their models.
func ProviderVariables(env []string) []string {
	carry, names := SplitEnv(env)
	for _, variable := range carry {
		if name, _, _ := strings.Cut(variable, "="); selectors.MatchString(name) {
			names = append(names, name)
		}
	}
	return names
}
