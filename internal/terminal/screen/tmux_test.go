package screen

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// anyOutput is a piece of text, or a sequence that the emulator knows.
var anyOutput = rapid.OneOf(commonOutput, rapid.SampledFrom([]string{
	"漢字", "漢", "e\u0301", "\x1b[@", "\x1b[3@", "\x1b[L", "\x1b[2M", "\b", "\t", "\x1b[Z", "\x1b[3g", "\x1bH", "x\x1b[5b", "\x1b[4h", "\x1b[4l", "\x1b[?6h", "\x1b[?6l", "\x1b[?7l", "\x1b[?7h",
	"\x1b[44m", "\x1b[m", "\x1b(0", "\x1b(B", "\x1b)0\x0e", "\x0f", "\x1b[?1049h", "\x1b[?1049l", "\x1b[?47h", "\x1b[?47l", "\x1b[!p", "\x1b[3J",
}))

// commonOutput is the part of that on which terminals agree. They differ about a cursor
// that is about to wrap, so text is followed by a move.
var commonOutput = rapid.OneOf(
	rapid.Custom(func(t *rapid.T) string {
		return rapid.StringMatching(`[a-z ]{1,30}`).Draw(t, "text") + rapid.SampledFrom([]string{"\r", "\r\n", "\x1b[3G", "\x1b[7G"}).Draw(t, "move")
	}),
	rapid.SampledFrom([]string{"\n", "\x1bM", "\x1bD", "\x1bE", "\x1b7", "\x1b8", "\x1b[r", "\x1b[K", "\x1b[1K", "\x1b[2K", "\x1b[J", "\x1b[1J"}),
	rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf("\x1b[%d%c", rapid.IntRange(0, 3).Draw(t, "n"), rapid.RuneFrom([]rune("ABCDEFGdXPST")).Draw(t, "final"))
	}),
	rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf("\x1b[%d;%d%c", rapid.IntRange(1, 7).Draw(t, "a"), rapid.IntRange(1, 22).Draw(t, "b"), rapid.RuneFrom([]rune("HHr")).Draw(t, "final"))
	}),
)

// inTmux returns the rows that tmux shows after each output, in a window of 20 by 6.
func inTmux(t *testing.T, outputs []string) (screens [][]string) {
	dir := t.TempDir()
	tmux := func(args ...string) string {
		cmd := exec.Command("tmux", append([]string{"-u", "-S", "socket", "-f", os.DevNull}, args...)...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C.UTF-8"}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("tmux %s: %v: %s", args[0], err, out)
		}
		return string(out)
	}
	defer tmux("kill-server")
	for i, output := range outputs {
		name := fmt.Sprint("case", i)
		// The answer to the query shows that tmux has drawn all before it.
		if err := os.WriteFile(filepath.Join(dir, name), []byte(output+"\x1b[5n"), 0o600); err != nil {
			t.Fatal(err)
		}
		script := fmt.Sprintf("stty raw -echo; cat %s; head -c 4 >/dev/null; tmux -S socket wait-for -S %[1]s; exec cat", name)
		rows := tmux("new-session", "-d", "-s", name, "-x", "20", "-y", "6", script, ";", "wait-for", name, ";", "capture-pane", "-p", "-t", name)
		screens = append(screens, strings.Split(strings.TrimSuffix(rows, "\n"), "\n"))
	}
	return screens
}

func TestTheScreenIsTheSameAsInTmux(t *testing.T) {
	const full = "11111\r\n22222\r\n33333\r\n44444\r\n55555\r\n66666"
	outputs := []string{
		"a漢字🚀e\u0301🇸🇪✳⏺\x1b[15Gx",
		"0123456789012345678漢字",
		"01234567890123456789\x1b[Kx\r\n\x1b[?7l01234567890123456789abc",
		"a\tb\tc\td\r\n\x1b[3g\x1b[4G\x1bH\r\tx\x1b[Zy",
		"abcdef\x1b[3G\x1b[2@x\x1b[4hyz\x1b[4l!\b\b?\r\nx\x1b[4b",
		full + "\x1b[2;5r\x1b[3H\x1b[La\x1b[4H\x1b[2Mb",
		full + "\x1b[2;4r\x1b[?6h\x1b[9;2Hx\ny",
		full + "\x1b[3;3H\x1b[?1049h\x1b[2J\x1b[Hmenu\x1b[?1049lback",
		full + "\x1bcnew",
	}
	for seed := range 40 {
		outputs = append(outputs, strings.Join(rapid.SliceOfN(commonOutput, 60, 60).Example(seed), ""))
	}
	for i, want := range inTmux(t, outputs) {
		if got := written(6, outputs[i]).View().Lines; !slices.Equal(got, want) {
			t.Errorf("after %q the rows are\n%q, and in tmux\n%q", outputs[i], got, want)
		}
	}
}

func TestColoursAreKept(t *testing.T) {
	for output, want := range map[string]string{
		"\x1b[1;3;91;44mx\x1b[22;39my":            "\x1b[0;1;3;91;44mx\x1b[0;3;44my\x1b[m",
		"\x1b[38;5;208;48;2;1;2;3;7mx":            "\x1b[0;7;38;5;208;48;2;1;2;3mx\x1b[m",
		"\x1b[38:2::1:2:3;4:3;58;5;1mx\x1b[4:0my": "\x1b[0;4;38;2;1;2;3mx\x1b[0;38;2;1;2;3my\x1b[m",
		"x\x1b[104m\x1b[K":                        "x\x1b[0;104m\x1b[K\x1b[m",
		"\x1b[38;2;1mx\x1b[>4;2my\x1b(0lqk":       "xy┌─┐",
	} {
		if got := string(written(1, output).grid.row().appendStyled(nil, 20)); got != want {
			t.Errorf("%q is kept as %q, not %q", output, got, want)
		}
	}
}

func TestAViewerThatJoinsAtAnyMomentSeesTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		output := func(label string) []byte {
			return []byte(strings.Join(rapid.SliceOfN(anyOutput, 1, 60).Draw(t, label), ""))
		}
		s, viewer := written(6, string(output("before"))), written(6, string(output("stale")))
		if viewer.Write([]byte(s.Restore())); painted(viewer) != painted(s) {
			t.Fatalf("the viewer has\n%q, not\n%q", painted(viewer), painted(s))
		}
	})
}
