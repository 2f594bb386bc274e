package terminal

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhoOwnsTheSize(t *testing.T) {
	// A step is a client, what it does, the columns that it names, and those that the terminal then has. It starts with 120.
	for name, steps := range map[string]string{
		"looking changes nothing":                    "desk joins 120 120, phone joins 46 120, phone turns 90 120, phone leaves 0 120",
		"even with nobody else there":                "phone joins 46 120, phone turns 90 120, phone leaves 0 120",
		"it returns to a creator that never typed":   "desk joins 120 120, phone joins 46 120, tablet joins 80 120, phone takes 46 46, phone leaves 0 120",
		"it returns in the order of taking":          "a joins 10 120, b joins 20 120, c joins 30 120, b takes 20 20, a takes 10 10, c takes 30 30, c leaves 0 10, a leaves 0 20, b leaves 0 20",
		"or else to the latest that joined":          "a joins 10 120, b joins 20 120, c joins 30 120, a takes 10 10, a leaves 0 30",
		"it returns to the window as it is by then":  "desk joins 120 120, phone joins 46 120, phone takes 46 46, desk turns 100 46, phone leaves 0 100, desk turns 110 110",
		"a former owner leaves unnoticed":            "desk joins 120 120, phone joins 46 120, phone takes 46 46, desk leaves 0 46, phone leaves 0 46",
		"a repaint keeps the owner":                  "desk joins 120 120, phone joins 46 120, phone takes 46 46, phone joins 0 46, phone leaves 0 46, phone leaves 0 120",
		"a client that never attaches sets it":       "desk joins 120 120, script takes 70 70, script turns 60 70, desk turns 100 70, desk leaves 0 70",
		"clients that name no window get theirs too": "desk joins 0 120, phone takes 46 46, phone joins 0 46, phone leaves 0 120",
		"one that named none had the size it saw":    "desk joins 120 120, old joins 0 120, desk leaves 0 120, phone joins 46 120, phone takes 46 46, phone leaves 0 120",
	} {
		var s sizes
		for step := range strings.SplitSeq(steps, ", ") {
			var client, does string
			var window, want Size
			_, err := fmt.Sscan(step, &client, &does, &window.Cols, &want.Cols)
			check(t, err)
			switch does {
			case "joins":
				s.join(client, window, Size{Cols: 120})
			case "takes":
				s.take(client, window)
			case "turns":
				s.setWindow(client, window)
			case "leaves":
				before := s.due()
				if changed := s.leave(client); changed != (want != before) {
					t.Errorf("%s: %q reports a change: %v", name, step, changed)
				}
			}
			if s.due() != want {
				t.Errorf("%s: after %q it has %d columns", name, step, s.due().Cols)
			}
		}
	}
}
