package history

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func BenchmarkCommit(b *testing.B) {
	for _, n := range []int{1, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			s, err := Open(b.Context(), filepath.Join(b.TempDir(), "db"))
			if err != nil {
				b.Fatal(err)
			}
			defer s.Close()
			session := Session{ID: "a"}
			err = s.Create(&session)
			body := strings.Repeat("x", min(4*n, 150))
			for seq := int64(1); err == nil && b.Loop(); seq += int64(n) {
				err = s.Commit(&Batch{Log: session.Log, Entries: chunks(seq, n, body)})
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
