package config

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func load(t *testing.T, dir, content string) (Config, error) {
	t.Helper()
	if err := os.WriteFile(dir+"/config.toml", []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(dir + "/config.toml")
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	dir := t.TempDir()
	const clean = "workspaces = [\"~/src\", \"beside\"]\nmode = \"codex\"\naccess = \"read-only\"\n[codex]\ncommand = [\"~/bin/codex\", \"-x\"]\n"
	want, err := load(t, dir, clean)
	if err != nil || !slices.Equal(want.Workspaces, []string{"/home/me/src", dir + "/beside"}) || want.Mode != "codex" ||
		want.Access != "read-only" || !slices.Equal(want.Codex.Command, []string{"/home/me/bin/codex", "-x"}) {
		t.Fatalf("got %+v, %v", want, err)
	}
	for name, content := range map[string]string{
		"CRLF and blank lines": strings.ReplaceAll(clean, "\n", "  \r\n\r\n"),
		"a byte order mark":    "\ufeff" + clean,
		"letter case":          strings.NewReplacer(`mode = "codex"`, `Mode = "Codex "`, "read-only", "Read-Only", "[codex]", "[Codex]").Replace(clean),
		"a trailing slash":     strings.Replace(clean, "~/src", "~/src/", 1),
	} {
		if got, err := load(t, dir, content); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("with %s: %+v, %v", name, got, err)
		}
	}
}

func TestAMistakeIsNamed(t *testing.T) {
	for content, want := range map[string]string{
		"\nacess = \"full\"":                                           `line 2: unknown key "acess"`,
		"[codex]\nnetwork = true":                                      `unknown key "codex.network"`,
		"workspaces = \"~/src\"":                                       `workspaces must be a list, as in ["a", "b"], not this string`,
		"host_wait_seconds = \"60\"":                                   "host_wait_seconds must be a whole number, not this string",
		"[notify]\nwebhook = \"ntfy.example/topic\"":                   "[notify] webhook must look like",
		"mode = codex":                                                 "line 1, column 8",
		"[assistant]\nmodel = \"m\"":                                   "needs both base_url and model",
		"[assistant]\nmodel = \"m\"\nbase_url = \"localhost:11434\"":   "base_url must look like",
		"[assistant]\napi_key_env = \"sk-123\"":                        "not the key itself",
		"[agents.a]\ncommand = [\"x\"]\n[agents.A]\ncommand = [\"x\"]": "apart from letter case",
		"[agents.\"a b\"]\ncommand = [\"x\"]":                          "only letters",
		"read_paths = [\"\"]":                                          "read_paths has an empty path",
		"[codex]\ncommand = []":                                        "[codex] needs a command",
		"mode = \"a\"\nmode = \"b\"":                                   "already defined",
	} {
		if _, err := load(t, t.TempDir(), content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", content, err, want)
		}
	}
}

func TestAWebhookIsTrimmedAndNeverRepeated(t *testing.T) {
	if c, err := load(t, t.TempDir(), "[Notify]\r\nWebhook = ' HTTPS://ntfy.example/Topic '"); err != nil || c.Notify.Webhook != "HTTPS://ntfy.example/Topic" {
		t.Errorf("got %+v, %v", c.Notify, err)
	}
	for _, value := range []string{"'https://ntfy.example/%secret'", "'ftp://ntfy.example/secret'", "https://ntfy.example/secret", "['https://ntfy.example/secret']"} {
		if _, err := load(t, t.TempDir(), "[notify]\nwebhook = "+value); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gave %v", value, err)
		}
	}
}

func TestAnErrorNamesTheCharacterThatIsThere(t *testing.T) {
	for content, want := range map[string]string{
		"\nmode = “codex”":             `line 2, column 8: a curly quote, “ (U+201C); type a straight quote, ", instead`,
		"\ufeffmode = ‘codex’":         "line 1, column 8: a curly quote, ‘ (U+2018)",
		"mode = \"codex”\r\n":          "column 14 has a curly quote, ” (U+201D)",
		"workspaces = [\"a”, \"b\"]":   "column 17 has a curly quote, ” (U+201D)",
		"mode\u00a0= \"codex\"":        "line 1, column 5: a no-break space (U+00A0); type an ordinary space instead",
		"mode = \"é\"\u00a0":           "line 1, column 11: a no-break space (U+00A0)",
		"mode =\u3000\"a\"":            "a special space (U+3000)",
		"[codex\u200b]":                "an invisible character (U+200B); delete it",
		"workspaces = [\"a\"，\"b\"]":   "a full-width ， (U+FF0C); type , instead",
		"[agents.my–agent]":            "a dash, – (U+2013); type a hyphen",
		"é = 1":                        "the character é (U+00E9)",
		"mode = \"\x93codex\"":         "the byte 0x93, which is not UTF-8 text",
		"mode = \"a\"\rnetwork = true": "save the file with LF or CRLF",
		`workspaces = ["~/a\école"]`:   `type \\ for a backslash`,
		"\xff\xfem\x00=\x00\x1c\x20":   "line 1, column 3: a curly quote, “ (U+201C)", // UTF-16
		"```toml\nmode = 'a'\n```":     "line 1, column 1: a Markdown fence",
		"mode = [\n":                   "line ",
	} {
		if _, err := load(t, t.TempDir(), content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", content, err, want)
		}
	}
}

func TestABadValueIsNamedWithItsLine(t *testing.T) {
	for content, want := range map[string]string{
		"\ufeff# Mine\r\n\r\nRead_Paths = [\r\n'']":              "line 3: read_paths has",
		"mode = 'a'\n[notify]\n\nwebhook = 'x'":                  "line 4: [notify] webhook",
		"\nnotify = {webhook = 'x'}":                             "line 2: [notify] webhook",
		"[agents.ab]\ncommand = ['x']\n[agents.A]\ncommand = []": "line 3: [agents.A] needs",
		"[agents]\nb.command = ['x']\n\na.command = []":          "line 4: [agents.a] needs",
		"[codex]\ncommand = []\n[assistant]\nmodel = 'm'":        "line 3: [assistant] needs",
	} {
		if _, err := load(t, t.TempDir(), content); err == nil || !strings.Contains(err.Error(), "config.toml: "+want) {
			t.Errorf("%q gave %v, want %q", content, err, want)
		}
	}
}
