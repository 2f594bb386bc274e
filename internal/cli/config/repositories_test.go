package config

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"acpbridge/internal/workspace"
)

// homeWithRepository makes a home with the repository ~/app, and ~/link to it.
func homeWithRepository(t *testing.T) string {
	home := workspace.Resolve(t.TempDir())
	t.Setenv("HOME", home)
	if err := os.MkdirAll(home+"/app/.git", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("app", home+"/link"); err != nil {
		t.Fatal(err)
	}
	return home
}

func TestARepositoryAsPeopleWriteItReadsLikeACleanOne(t *testing.T) {
	home := homeWithRepository(t)
	const clean = "[[repositories]]\npath = '~/app'\ncopy = ['.env', 'keys']\nsetup = '''\nnpm ci\nmake\n'''\n"
	want := []Repository{{Path: home + "/app", Copy: []string{".env", "keys"}, Setup: "npm ci\nmake"}}
	for _, replacements := range [][]string{
		{}, {"\n", "\r\n"}, {"repositories", "Repositories", "copy", "Copy"}, {"~/app", "app/"}, {"~/app", " ~/app "}, {"~/app", "~/link"},
		{".env", "./.env", "keys", " keys/"}, {".env", "~/app/.env", "keys", "~/link/keys"},
	} {
		got, err := load(t, home, strings.NewReplacer(replacements...).Replace(clean))
		if err != nil || !reflect.DeepEqual(got.Repositories, want) {
			t.Errorf("with %q: %q, %v", replacements, got.Repositories, err)
		}
	}
}

func TestAMistakeInARepositoryIsNamed(t *testing.T) {
	home := homeWithRepository(t)
	const app = "[[repositories]]\npath = '~/app'\n"
	for content, want := range map[string]string{
		"[[repositories]]\nsetup = 'make'":      "needs a path",
		"[[repositories]]\npath = '~'":          "not the top of a git repository",
		app + "[[repositories]]\npath = 'link'": "make them one",
		app + "copy = ['../.env']":              "not a file within",
		app + "copy = ['/.env']":                "not a file within",
		app + "copy = ['']":                     "not a file within",
		app + "copy = '.env'":                   "must be a list",
		app + "setup = ['npm', 'ci']":           "setup must be",
		app + "setup = 'npm\u00a0ci'":           "has a no-break space",
		app + "set_up = 'make'":                 `line 3: unknown key "repositories.set_up"`,
	} {
		if _, err := load(t, home, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", content, err, want)
		}
	}
}
