package text

import "testing"

func TestShortening(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Head("aé", 2), "a"},
		{Head("\x80\x80\x80\x80\x80\x80", 5), "\x80\x80"},
		{Tail("éa", 2), "a"},
		{Abridge("short", 5), "short"},
		{Abridge("ab€€€yz", 6), "ab\n[… 9 bytes left out …]\nyz"},
		{Line(" one\r\n\x1btwo ", 7), "one two"},
		{Line("één twee drie", 9), "één twee…"},
		{Printable("a\x1b[2J\r\u009b\tb\n"), "a[2J\tb\n"},
		{Sentence("état final"), "État final."},
		{Sentence("max_files is wrong"), "max_files is wrong."},
		{Sentence("why?"), "Why?"},
		{Count(1, "file") + ", " + Count(0, "file"), "1 file, 0 files"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
