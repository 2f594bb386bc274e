package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"acpbridge/internal/api"
)

func filesCommand(g *globals) *cobra.Command {
	var p filePrinter
	var query string
	cmd := &cobra.Command{
		Use:   "files [flags] ID [PATH]",
		Short: "List, find or print a session's files",
		Long: `List a directory or print a file, at or below a session's or terminal's directory.
Text is printed as UTF-8 with LF line ends. Nothing outside the directory is reachable.`,
		Args: cobra.MatchAll(g.idAndPaths, cobra.MaximumNArgs(2)), Annotations: paneID.annotation(),
		RunE: func(cmd *cobra.Command, args []string) error {
			finding := cmd.Flags().Changed("find")
			if finding && len(args) > 1 {
				return errors.New("--find takes no path; put the directory's name in its letters")
			}
			return g.inDirectory(cmd.Context(), args[0], func(server api.Caller, dir api.DirRef) error {
				if p.server, p.dir, p.out = server, dir, cmd.OutOrStdout(); finding {
					return p.find(cmd.Context(), query)
				} else if len(args) == 1 {
					return p.list(cmd.Context(), "")
				}
				return p.read(cmd.Context(), args[1])
			})
		},
	}
	cmd.Flags().StringVar(&query, "find", "", "list the paths that have these `LETTERS` in order, the closest first")
	cmd.Flags().BoolVar(&p.json, "json", false, "print JSON; of a long text, only the first part")
	return cmd
}

// idAndPaths requires the id of a session or a terminal, before any paths.
func (g *globals) idAndPaths(cmd *cobra.Command, args []string) error {
	return g.oneID("session or terminal", "status")(cmd, args[:min(len(args), 1)])
}

// inDirectory connects to the server, and calls use with the directory of a session or a terminal.
func (g *globals) inDirectory(ctx context.Context, id string, use func(api.Caller, api.DirRef) error) error {
	c, err := g.connect(ctx, nil)
	if err != nil {
		return err
	}
	defer c.Close()
	list, err := api.ListPanes.Call(ctx, c, api.Empty{})
	if err != nil {
		return err
	}
	if slices.ContainsFunc(list.Panes, func(p api.Pane) bool { return p.ID == id && p.Kind == api.TerminalPane }) {
		return use(c, api.DirRef{TerminalID: id})
	}
	return use(c, api.DirRef{SessionID: id})
}

// A filePrinter prints what is in one directory of the server's.
type filePrinter struct {
	server api.Caller
	dir    api.DirRef
	out    io.Writer
	json   bool
}

func (p filePrinter) find(ctx context.Context, query string) error {
	const asManyAsFit = 200
	found, err := api.FindFiles.Call(ctx, p.server, api.FindFilesParams{DirRef: p.dir, Query: query, Limit: asManyAsFit})
	if err != nil {
		return err
	}
	return p.printEntries(found, found.Entries, found.More)
}

func (p filePrinter) list(ctx context.Context, path string) error {
	list, err := api.ListFiles.Call(ctx, p.server, api.ListFilesParams{DirRef: p.dir, Path: path})
	if err != nil {
		return err
	}
	return p.printEntries(list, list.Entries, list.More)
}

func (p filePrinter) printEntries(result any, entries []api.FileEntry, more int) error {
	if p.json {
		return printJSON(p.out, result)
	}
	for _, e := range entries {
		if e.Link != "" {
			e.Path += " -> " + e.Link
		} else if e.Kind == api.KindDirectory {
			e.Path += "/"
		}
		fmt.Fprintln(p.out, e.Path)
	}
	if more > 0 {
		fmt.Fprintf(p.out, "and %d more\n", more)
	}
	return nil
}

func (p filePrinter) read(ctx context.Context, path string) error {
	for line := uint(1); line > 0; {
		c, err := api.ReadFile.Call(ctx, p.server, api.ReadFileParams{DirRef: p.dir, Path: path, LineSpan: api.LineSpan{Line: line}})
		switch {
		case err != nil:
			return err
		case c.Kind == api.KindDirectory:
			return p.list(ctx, path)
		case p.json:
			return printJSON(p.out, c)
		case c.Kind == api.KindBinary || c.Omitted != "":
			return fmt.Errorf("%s (%d bytes) is binary or too large to print; open it in the session's directory", c.Path, c.Size)
		case c.Kind == api.KindImage && isTerminal(p.out):
			return fmt.Errorf("%s is a picture; redirect the output to a file", c.Path)
		case c.Cut:
			return fmt.Errorf("line %d of %s is too long to print; open the file in the session's directory", c.Line, c.Path)
		}
		if _, err := io.WriteString(p.out, forTerminal(p.out, c.Text)+string(c.Data)); err != nil {
			return err
		}
		line = c.NextLine
	}
	return nil
}
