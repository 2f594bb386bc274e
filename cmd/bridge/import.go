package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/text"
)

func importCommand(g *globals) *cobra.Command {
	var list bool
	cmd := &cobra.Command{
		Use:   "import [THREAD]...",
		Short: "Import sessions begun in Codex or Claude Code",
		Long: `Import the Codex and Claude Code sessions that work under the server's
workspaces: those named, or all that have something new. A prompt to an
imported session continues the agent's own thread.

Importing again adds only what is new. The agents' files are only read.`,
		Example: `  bridge import --list
  bridge import
  bridge ask --session ID "Where were we?"`,
		ValidArgsFunction: threadID.complete(g),
		RunE: func(cmd *cobra.Command, ids []string) error {
			switch {
			case list && len(ids) > 0:
				return errors.New("--list lists every thread, so it takes no id")
			case list:
				return listThreads(cmd, g)
			default:
				return importThreads(cmd, g, ids)
			}
		},
	}
	cmd.Flags().BoolVar(&list, "list", false, "list the threads, and import nothing")
	return withJSON(cmd)
}

func listThreads(cmd *cobra.Command, g *globals) error {
	result, err := api.ListImports.Call(cmd.Context(), g, api.Empty{})
	if err != nil {
		return err
	}
	if wantsJSON(cmd) {
		return printJSON(cmd.OutOrStdout(), result.Threads)
	}
	return printThreads(cmd.OutOrStdout(), result.Threads)
}

func importThreads(cmd *cobra.Command, g *globals, ids []string) error {
	bar := &progress{out: cmd.ErrOrStderr(), shown: time.Now()}
	c, err := g.connect(cmd.Context(), bar.handle)
	if err != nil {
		return err
	}
	defer c.Close()
	for i := range ids {
		if ids[i], err = threadID.resolve(cmd.Context(), c, ids[i]); err != nil {
			return err
		}
	}
	result, err := api.RunImport.Call(cmd.Context(), c, api.RunImportParams{ThreadIDs: ids})
	if bar.clear(); err != nil {
		return err
	}
	if wantsJSON(cmd) {
		return errors.Join(printJSON(cmd.OutOrStdout(), result.Threads), failures(result.Threads))
	}
	return errors.Join(printImports(cmd.OutOrStdout(), g.program(), result.Threads), failures(result.Threads))
}

func failures(threads []api.ImportedThread) error {
	var errs []error
	for _, t := range threads {
		if t.Error != "" {
			errs = append(errs, fmt.Errorf("import %s: %s", t.ThreadID, t.Error))
		}
	}
	return errors.Join(errs...)
}

func printThreads(out io.Writer, threads []api.Thread) error {
	if len(threads) == 0 {
		_, err := fmt.Fprintln(out, "Codex and Claude Code have no sessions under the server's workspaces.")
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "THREAD\tUPDATED\tSTATE\tAGENT\tDIRECTORY\tTITLE")
	for _, t := range threads {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", t.ThreadID, when(t.UpdatedAt.UnixMilli()), t.State, t.Agent, text.Line(t.Cwd, 200), shortTitle(t.Title))
	}
	return table.Flush()
}

func printImports(out io.Writer, program string, threads []api.ImportedThread) error {
	if len(threads) == 0 {
		_, err := fmt.Fprintf(out, "Nothing new to import. \"%s import --list\" shows what there is under the server's workspaces.\n", program)
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SESSION\tAGENT\tMESSAGES\tTOOL CALLS\tSKIPPED\tTITLE")
	skipped := 0
	for _, t := range threads {
		skipped += t.Skipped
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%s\n", cmp.Or(t.SessionID, "-"), t.Agent, t.Messages, t.ToolCalls, t.Skipped, shortTitle(t.Title))
	}
	if skipped > 0 {
		fmt.Fprintf(table, "Skipped %s: cut short, too long, or of a kind that Bridge does not know.\n", text.Count(skipped, "record"))
	}
	return table.Flush()
}

func shortTitle(title string) string { return text.Line(cmp.Or(title, "-"), 60) }

// A progress shows how far a long import has come: in place on a terminal, and
// otherwise in a line now and then.
type progress struct {
	out   io.Writer
	shown time.Time
	dirty bool
}

func (p *progress) handle(r *acp.Request) {
	now, ok := api.ImportProgress.Match(r)
	if !ok {
		r.Unknown()
		return
	}
	end, pause := "\n", time.Second
	if isTerminal(p.out) {
		end, pause = "\r", 200*time.Millisecond
	}
	if time.Since(p.shown) >= pause {
		p.shown, p.dirty = time.Now(), end == "\r"
		fmt.Fprintf(p.out, "Importing: %.0f%% of %.0f MB%s", 100*float64(now.Read)/float64(now.Total), float64(now.Total)/1e6, end)
	}
}

func (p *progress) clear() {
	if p.dirty {
		fmt.Fprint(p.out, "\x1b[K")
	}
}
