package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"acpbridge/internal/api"
	"acpbridge/internal/text"
)

const (
	// completionTimeout is how long a shell is kept waiting for the server.
	completionTimeout = 2 * time.Second
	// maxCandidates is how many matches of an ambiguous prefix fit on a screen.
	maxCandidates = 20
	// idAnnotation says what a command's ID names, if that is not a session.
	idAnnotation = "id"
)

// oneID requires the id of one thing, which the given command lists.
func (g *globals) oneID(thing, lister string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s needs the id of one %s; \"%s %s\" lists them", cmd.Name(), thing, g.program(), lister)
		}
		return nil
	}
}

// A candidate is something that an id may name.
type candidate struct{ id, title string }

// An idKind is what an id names.
type idKind string

const (
	sessionID  idKind = "session"
	terminalID idKind = "terminal"
	paneID     idKind = "session or terminal"
	deviceID   idKind = "device"
	threadID   idKind = "thread"
)

// annotation returns the annotations of a command whose ID is of this kind.
func (k idKind) annotation() map[string]string { return map[string]string{idAnnotation: string(k)} }

func (k idKind) list(ctx context.Context, c api.Caller) (all []candidate, _ error) {
	switch k {
	case paneID:
		sessions, err := sessionID.list(ctx, c)
		if err != nil {
			return nil, err
		}
		terminals, err := terminalID.list(ctx, c)
		return append(terminals, sessions...), err
	case terminalID:
		list, err := api.ListPanes.Call(ctx, c, api.Empty{})
		for _, p := range list.Panes {
			if p.Kind == api.TerminalPane {
				all = append(all, candidate{p.ID, p.Title})
			}
		}
		return all, err
	case deviceID:
		list, err := api.ListDevices.Call(ctx, c, api.Empty{})
		for _, d := range list.Devices {
			all = append(all, candidate{d.ID, d.Name})
		}
		return all, err
	case threadID:
		list, err := api.ListImports.Call(ctx, c, api.Empty{})
		for _, t := range list.Threads {
			all = append(all, candidate{t.ThreadID, t.Title})
		}
		return all, err
	default:
		sessions, err := listSessions(ctx, c)
		for _, s := range sessions {
			all = append(all, candidate{s.SessionID, s.Title})
		}
		return all, err
	}
}

// resolve returns the id that begins with what was typed.
func (k idKind) resolve(ctx context.Context, c api.Caller, typed string) (string, error) {
	if id, err := uuid.Parse(strings.TrimSpace(typed)); err == nil { // whole, so no list is needed
		return id.String(), nil
	}
	all, err := k.list(ctx, c)
	if err != nil {
		return "", err
	}
	return expandPrefix(string(k), typed, all)
}

// expandPrefix returns the one id that begins with typed. If none does it returns typed, which is
// for the caller to refuse. An empty prefix, as from a variable that is not set, matches nothing.
func expandPrefix(thing, typed string, all []candidate) (string, error) {
	prefix := strings.TrimSpace(typed)
	if prefix == "" {
		return "", fmt.Errorf("the id of the %s is empty", thing)
	}
	matches := withPrefix(all, prefix)
	if i := slices.IndexFunc(matches, func(c candidate) bool { return c.id == prefix }); i >= 0 || len(matches) == 0 {
		return prefix, nil
	} else if len(matches) == 1 {
		return matches[0].id, nil
	}
	var lines strings.Builder
	for _, c := range matches[:min(len(matches), maxCandidates)] {
		fmt.Fprintf(&lines, "\n  %s  %s", c.id, shortTitle(c.title))
	}
	if more := len(matches) - maxCandidates; more > 0 {
		fmt.Fprintf(&lines, "\n  and %d more", more)
	}
	return "", fmt.Errorf("%q is ambiguous: it begins the id of more than one %s; type more of it:%s", prefix, thing, &lines)
}

func withPrefix(all []candidate, prefix string) []candidate {
	return slices.DeleteFunc(slices.Clone(all), func(c candidate) bool {
		return !strings.HasPrefix(strings.ToLower(c.id), strings.ToLower(prefix))
	})
}

// complete offers ids, the most recent first.
func (k idKind) complete(c api.Caller) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, prefix string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		all, _ := k.list(ctx, c) // with no server there is nothing to offer
		for _, c := range withPrefix(all, prefix) {
			ids = append(ids, cobra.CompletionWithDesc(c.id, text.Line(c.title, 60)))
		}
		return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// acceptIDs makes cmd and its subcommands take a prefix for an id, and complete one. Their help says
// where: in the first argument if the usage line has ID, and in each flag whose value is called ID.
func acceptIDs(cmd *cobra.Command, server api.Caller) {
	for _, sub := range cmd.Commands() {
		acceptIDs(sub, server)
	}
	var flags []*pflag.Flag
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if name, _ := pflag.UnquoteUsage(flag); name == "ID" {
			flags = append(flags, flag)
		}
	})
	kind := idKind(cmd.Annotations[idAnnotation])
	if kind == "" {
		kind = sessionID
	}
	inArgument := slices.Contains(strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(cmd.Use)), "ID")
	if inArgument {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return kind.complete(server)(cmd, args, prefix)
		}
	} else if len(flags) == 0 {
		return
	}
	for _, flag := range flags {
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, kind.complete(server)) // the flag exists, and is met once
	}
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if inArgument && len(args) > 0 {
			if args[0], err = kind.resolve(cmd.Context(), server, args[0]); err != nil {
				return err
			}
		}
		for _, flag := range flags {
			if id := flag.Value.String(); id != "" { // an empty one stands for the flag's default
				if id, err = kind.resolve(cmd.Context(), server, id); err != nil {
					return err
				}
				_ = flag.Value.Set(id) // a string takes any value
			}
		}
		return run(cmd, args)
	}
}
