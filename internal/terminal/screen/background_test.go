package screen

import "testing"

func TestBackgroundCountsCharactersAndNotColumns(t *testing.T) {
	s := New(20, 2, nil)
	s.Write([]byte("\r\n日本\x1b[43ma\x1b[mb\x1b[7mc"))
	plain := s.Background(1, 0)
	for n, want := range []bool{false, false, true, false, true, false} {
		if got := s.Background(1, n) != plain; got != want {
			t.Errorf("character %d stands out: %v", n, got)
		}
	}
}
