package agents_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestZZ(t *testing.T) {
	ps, _ := filepath.Glob(os.Getenv("ZZ") + "*.cast.gz")
	for _, p := range ps {
		fmt.Println("#####", p)
		last := ""
		var end string
		for _, c := range replay(t, p) {
			if c.Agent != "" {
				end = fmt.Sprint(c.Agent, c.Model, "|", c.Version, c.SessionID, c.Tools)
			}
			if c.Activity == "awaiting_confirmation" {
				s := c.Rule + " none"
				if q := c.Question; q != nil {
					s = fmt.Sprintf("%s %q {%.200q} partial=%v %q", c.Rule, q.Text, q.Subject, q.Partial, q.Choices)
				}
				if s != last {
					fmt.Printf("%.1f %s\n", c.At.Seconds(), s)
				}
				last = s
			}
		}
		fmt.Println(end)
	}
}
