// Package doctor checks that this computer is set up to run Bridge.
//
// No check changes Bridge's files, or needs a server to be running or stopped.
// The agents are examined by their providers.
package doctor

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"acpbridge/internal/driver/checkup"
	"acpbridge/internal/text"
)

// maxDetail is the longest detail of a finding, in characters. It leaves room
// for the end of a program's error output.
const maxDetail = 2000

// A Subject is something to examine.
type Subject struct {
	Name    string
	Examine func(context.Context) []checkup.Finding
}

// A Report holds the findings, subject by subject.
type Report []checkup.Finding

// Examine examines one subject per processor at a time. An agent's start keeps a processor
// busy for seconds, so with more at once a sound agent could miss its time limit.
func Examine(ctx context.Context, subjects []Subject) Report {
	found := make([]Report, len(subjects))
	var examining errgroup.Group
	examining.SetLimit(runtime.GOMAXPROCS(0))
	for i, s := range subjects {
		examining.Go(func() error {
			for _, f := range s.Examine(ctx) {
				f.Subject, f.Detail = s.Name, text.Line(f.Detail, maxDetail)
				found[i] = append(found[i], f)
			}
			return nil
		})
	}
	_ = examining.Wait() // trouble is a finding, not an error
	return slices.Concat(found...)
}

// Count returns how many findings have a status.
func (r Report) Count(status checkup.Status) (n int) {
	for _, f := range r {
		if f.Status == status {
			n++
		}
	}
	return n
}
