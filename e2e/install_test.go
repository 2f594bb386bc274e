package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"acpbridge/internal/testkit/testenv"
	"acpbridge/internal/testkit/testmodel"
)

const builtPage = "web/dist/app/index.html"

// unoptimized makes the compiler about twice as fast. It is for code that no cache holds.
const unoptimized = "-N -l -dwarf=false"

// develop runs a tool of the developer's in dir.
func develop(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "MAKEFLAGS=")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", command, err, out)
	}
	return string(out)
}

// runsTheMainJob has a program serve and ask, far from where it was built, and returns its web page.
func (b *bridge) runsTheMainJob(program string) string {
	b.t.Helper()
	b.program = program
	b.model.Script(reply{testmodel.Run("cat README.md")}, reply{testmodel.Say("A demo.")})
	contains(b.t, b.start().succeeds("ask", "--mode", "codex", "What is this?"), "A demo.")
	b.sees("# Demo")
	response, err := http.Get("http" + strings.TrimSuffix(strings.TrimPrefix(b.url, "ws"), "acp"))
	must(b.t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(b.t, err)
	return string(page)
}

func TestAnArchiveAndMakeInstallRunTheMainJob(t *testing.T) {
	b := setUp(t)
	page := read(testenv.Root(builtPage))
	if page == "" && os.Getenv("CI") == "" {
		t.Skip("an archive needs the web page, which `make build` makes")
	}
	dist, prefix, platform := b.root+"/dist", b.root+"/my tools", runtime.GOOS+"/"+runtime.GOARCH
	// The page stays as it is, since other tests are using it.
	runMake := []string{"make", "-o", builtPage, "BUILD=go build -ldflags=-s " + raceFlag(), "BIN=" + b.root + "/built", "PREFIX=" + prefix}
	contains(t, develop(t, testenv.Root(), append(runMake, "dist", "install", "DIST="+dist, "TARGETS="+platform)...), "Installed "+prefix+"/bin/bridge")

	archives, _ := filepath.Glob(dist + "/bridge-*-" + strings.Replace(platform, "/", "-", 1) + ".tar.gz")
	if len(archives) != 1 {
		t.Fatalf("archives = %q", archives)
	}
	name := filepath.Base(archives[0])
	if sums, want := read(dist+"/SHA256SUMS"), fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(archives[0]))), name); sums != want {
		t.Errorf("SHA256SUMS has %q, want %q", sums, want)
	}
	develop(t, b.root, "tar", "-xzf", archives[0])
	unpacked := b.root + "/" + strings.TrimSuffix(name, ".tar.gz")
	if served := b.runsTheMainJob(unpacked + "/bridge"); served != page {
		t.Errorf("the page is %q", served)
	}
	contains(t, read(unpacked+"/completions/_bridge"), "#compdef bridge")
	contains(t, read(unpacked+"/docs/install.md"), "bridge service install")

	b.program = prefix + "/bin/bridge"
	contains(t, b.succeeds("sessions"), "What is this?")
	contains(t, read(prefix+"/share/bash-completion/completions/bridge"), "__start_bridge")
	contains(t, read(prefix+"/share/fish/vendor_completions.d/bridge.fish"), "complete -c bridge")
	develop(t, testenv.Root(), append(runMake, "uninstall")...)
	if left := develop(t, prefix, "find", ".", "-type", "f"); left != "" {
		t.Errorf("uninstall left %s", left)
	}

	b.write(b.program, "iproute2's")
	if _, stderr, code := finish(exec.Command(testenv.Root("scripts", "install"), binary, prefix)); code != 1 || read(b.program) != "iproute2's" {
		t.Errorf("another program of that name was not left alone: %s", stderr)
	}
}

func TestGoInstallOfACloneRunsTheMainJob(t *testing.T) {
	b := setUp(t)
	// The origin holds the working tree, so that what is not yet committed is tested too.
	origin := b.root + "/origin.git"
	develop(t, b.root, "git", "init", "-q", "--bare", origin)
	git := []string{"git", "--git-dir", origin, "--work-tree", ".", "-c", "user.name=Test", "-c", "user.email=test@example.com"}
	for _, args := range [][]string{{"add", "-A"}, {"commit", "-qm", "Release"}, {"tag", "v1.2.3"}} {
		develop(t, testenv.Root(), slices.Concat(git, args)...)
	}
	develop(t, b.root, "git", "clone", "-q", "file://"+origin, "clone")
	develop(t, b.root+"/clone", "env", "GOBIN="+b.root+"/gobin", "go", "install", "-buildvcs=true", raceFlag(),
		"-gcflags=acpbridge/...="+unoptimized, "-ldflags=-s", "./cmd/bridge")
	must(t, os.RemoveAll(b.root+"/clone"))

	contains(t, b.runsTheMainJob(b.root+"/gobin/bridge"), "built without its web page")
	contains(t, b.succeeds("version"), "bridge v1.2.3 (go")
}

func TestTheShellsAreToldWhatAFlagTakes(t *testing.T) {
	b := setUp(t)
	b.write(b.home+"/.config/bridge/config.toml", "[agents.mine]\n"+testenv.Command("mine"))
	for line, want := range map[string]string{
		"ask --mode":                  "\nmine\t",
		"service install --mode":      "\ncodex-live\t",
		"service install --workspace": fmt.Sprint(":", cobra.ShellCompDirectiveFilterDirs),
		"status --data-dir":           fmt.Sprint(":", cobra.ShellCompDirectiveFilterDirs),
		"serve --listen":              fmt.Sprint(":", cobra.ShellCompDirectiveNoFileComp),
		"import":                      fmt.Sprint(":", cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveKeepOrder),
		"service status":              fmt.Sprint(":", cobra.ShellCompDirectiveNoFileComp),
		"backup":                      fmt.Sprint(":", cobra.ShellCompDirectiveDefault),
		"export --format":             "md\njson\n",
		"serve --config":              fmt.Sprint(":", cobra.ShellCompDirectiveDefault),
	} {
		offered, _, _ := b.run(strings.Split(cobra.ShellCompRequestCmd+" "+line+" ", " ")...)
		contains(t, offered, want)
	}
}
