package main

import (
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"acpbridge/internal/agenthost/hostproc"
	"acpbridge/internal/storage/datadir"
	"acpbridge/internal/text"
)

// maxHostTitle is how much of what a host runs fits on a line.
const maxHostTitle = 80

// A waitingHost is a host with no server, as status prints it.
type waitingHost struct {
	Kind    string    `json:"kind"`
	Title   string    `json:"title"`
	Started time.Time `json:"started"`
	Ends    time.Time `json:"ends,omitzero"`
}

// reportHosts prints the hosts that wait for a server, if that is why none could
// be reached. It returns that failure, with what to do about them.
func (g *globals) reportHosts(out io.Writer, asJSON bool, failure error) error {
	if _, absent := errors.AsType[*datadir.NoServerError](failure); !absent {
		return failure
	}
	hosts, err := hostproc.Open(string(g.dir())).Living()
	if err != nil || len(hosts) == 0 {
		return errors.Join(failure, err)
	}
	var waiting []waitingHost
	for _, h := range hosts {
		waiting = append(waiting, waitingHost{h.Kind, h.Title, h.Started, h.Deadline()})
	}
	if asJSON {
		err = printJSON(out, map[string]any{"waiting": waiting})
	} else {
		err = printHosts(out, waiting)
	}
	return errors.Join(fmt.Errorf("%w\nWhat is listed goes on, and waits for a server. To end it now, run: %s stop", failure, g.program()), err)
}

func printHosts(out io.Writer, hosts []waitingHost) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "KIND\tFOR\tENDS IN\tWHAT")
	for _, h := range hosts {
		left := "-"
		if !h.Ends.IsZero() {
			left = brief(max(time.Until(h.Ends), 0))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", h.Kind, brief(time.Since(h.Started)), left, text.Line(h.Title, maxHostTitle))
	}
	return table.Flush()
}
