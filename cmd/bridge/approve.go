package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/cli/console"
	"acpbridge/internal/cli/follow"
	"acpbridge/internal/text"
	"acpbridge/session"
)

func approveCommand(g *globals) *cobra.Command {
	var always bool
	cmd := requestCommand(g, "approve [flags] ID", "Allow once what a session is waiting for",
		func(ctx context.Context, s followed, r follow.Request, _ []string) (string, error) {
			if console.WantsWords(r.PermissionRequest) {
				return "", fmt.Errorf("a yes does not answer this: %s\nUse %s", console.Describe(r.PermissionRequest), console.HowToAnswer(s.program, r.PermissionRequest))
			}
			kind, when := acp.AllowOnce, "just once"
			if always {
				kind, when = acp.AllowAlways, "for always"
			}
			option := optionOfKind(r, kind)
			if option == "" {
				return "", fmt.Errorf("the agent does not offer to allow this %s; \"%s tail %s\" shows the choices", when, s.program, s.id)
			}
			return "Allowed", s.choose(ctx, r, option)
		})
	cmd.Flags().BoolVar(&always, "always", false, "allow the like of it from now on, if the agent offers that")
	return cmd
}

func rejectCommand(g *globals) *cobra.Command {
	return requestCommand(g, "reject [flags] ID", "Refuse what a session is waiting for; its turn goes on",
		func(ctx context.Context, s followed, r follow.Request, _ []string) (string, error) {
			return "Rejected", s.choose(ctx, r, optionOfKind(r, acp.RejectOnce)) // with no such option, a dismissal refuses too
		})
}

func answerCommand(g *globals) *cobra.Command {
	var cmd *cobra.Command
	cmd = requestCommand(g, "answer [flags] ID TEXT...", "Answer an agent's questions, or comment on its plan",
		func(ctx context.Context, s followed, r follow.Request, texts []string) (string, error) {
			content, err := s.fillIn(r, texts, cmd.InOrStdin())
			if err != nil {
				return "", err
			}
			result, err := api.Answer.Call(ctx, s, api.AnswerParams{SessionRef: s.ref(), ApprovalID: r.ID, Content: content})
			if err == nil && !result.Taken {
				err = errors.New("the question is no longer open")
			}
			return "Answered", err
		})
	cmd.Long = `Give one TEXT for each open question, in order: the name of a choice, or your own words.
"" skips one that is optional, and "-" is read from standard input, as a secret should be.
For a proposed plan, TEXT says what should change, and the agent keeps planning.`
	cmd.Example = `  bridge answer ID Blue "Only the gate"`
	cmd.Args = g.idAndText
	return cmd
}

// idAndText requires the id of a session, and some text after it.
func (g *globals) idAndText(cmd *cobra.Command, args []string) error {
	if len(args) < 2 {
		return fmt.Errorf("%s needs the id of a session, and then some text; \"%s sessions\" lists them", cmd.Name(), g.program())
	}
	return nil
}

// A responder answers a request, given the arguments after the session's id. It returns a word for what it did.
type responder func(ctx context.Context, s followed, r follow.Request, args []string) (did string, _ error)

// requestCommand makes a command that answers one of a session's open requests, and prints the whole of that.
func requestCommand(g *globals, use, short string, respond responder) *cobra.Command {
	var only string
	cmd := &cobra.Command{
		Use: use, Short: short, Args: g.oneID("session", "sessions"),
		Long: short + `. If several requests wait, it answers the oldest.
"bridge tail ID" shows the request first. With none, the exit status is 1.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := g.follow(cmd.Context(), args[0], 0, nil)
			if err != nil {
				return err
			}
			defer s.Close()
			open := resultOf(s.follower, s.id).Requests
			if len(open) == 0 {
				return errors.New("nothing in this session is waiting for an answer")
			}
			r := open[0]
			if cmd.Flags().Changed("approval") {
				if r, err = s.findRequest(open, only); err != nil {
					return err
				}
			}
			did, err := respond(cmd.Context(), s, r, args[1:])
			if err != nil {
				return err
			}
			words := did + ": " + console.Describe(r.PermissionRequest)
			if len(open) > 1 {
				words += "\nStill waiting: " + text.Count(len(open)-1, "more request")
			}
			return printResult(cmd, struct {
				follow.Request
				Outcome string `json:"outcome"`
			}{r, strings.ToLower(did)}, words)
		},
	}
	cmd.Flags().StringVar(&only, "approval", "", "answer only the request with this `APPROVAL` id, from \"bridge wait --json\"")
	return withJSON(cmd)
}

func (s followed) findRequest(open []follow.Request, prefix string) (follow.Request, error) {
	var all []candidate
	for _, r := range open {
		all = append(all, candidate{r.ID, r.ToolCall.Title})
	}
	id, err := expandPrefix("approval", prefix, all)
	if err != nil {
		return follow.Request{}, err
	}
	if i := slices.IndexFunc(open, func(r follow.Request) bool { return r.ID == id }); i >= 0 {
		return open[i], nil
	}
	return follow.Request{}, fmt.Errorf("the approval %q is not open; \"%s tail %s\" shows what is", id, s.program, s.id)
}

// optionOfKind returns the id of a request's first option of a kind, or "".
func optionOfKind(r follow.Request, kind string) string {
	if i := slices.IndexFunc(r.Options, func(o acp.PermissionOption) bool { return o.Kind == kind }); i >= 0 {
		return r.Options[i].ID
	}
	return ""
}

// choose answers a request, and waits until the log shows that this was the answer that counted.
func (s followed) choose(ctx context.Context, r follow.Request, option string) error {
	r.Choose(option)
	var end acp.Approval
	switch err := s.await(ctx, func(state *follow.State) bool { end = state.Approval(r.ID); return end.State != acp.ApprovalOpen }); {
	case err != nil:
		return err
	case end.Choice != nil && end.Choice.ID == option, option == "" && end.State == acp.ApprovalDismissed:
		return nil
	case end.Choice != nil:
		return fmt.Errorf("another client answered first: %s", end.Choice.Name)
	default:
		return fmt.Errorf("the request was %s before this answer came", end.State)
	}
}

// fillIn pairs a request's open fields with texts.
func (s followed) fillIn(r follow.Request, texts []string, stdin io.Reader) (map[string]any, error) {
	fields := console.Fields(r.PermissionRequest)
	switch len(fields) {
	case 0:
		return nil, fmt.Errorf("this request takes no text: %s\nUse %s", r.ToolCall.Title, console.HowToAnswer(s.program, r.PermissionRequest))
	case 1:
		texts = []string{strings.Join(texts, " ")}
	}
	if len(texts) != len(fields) {
		var titles strings.Builder
		for i, f := range fields {
			fmt.Fprintf(&titles, "\n  %d. %s", i+1, f.Title)
		}
		return nil, fmt.Errorf("give %d answers, each in quotes, and not %d:%s", len(fields), len(texts), &titles)
	}
	content := map[string]any{}
	for i, f := range fields {
		said := texts[i]
		if said == "-" {
			var err error
			if said, err = readAnswer(f, stdin); err != nil {
				return nil, fmt.Errorf("read standard input: %w", err)
			}
		}
		if said != "" {
			content[f.ID] = said
		}
	}
	return content, nil
}

// readAnswer reads all of stdin, or for a secret at a terminal one line, unseen.
func readAnswer(f acp.FormField, stdin io.Reader) (string, error) {
	if f.Secret && isTerminal(os.Stdin) {
		fmt.Fprint(os.Stderr, text.Line(f.Title, 200), " ")
		defer fmt.Fprintln(os.Stderr)
		said, err := term.ReadPassword(int(os.Stdin.Fd()))
		return string(said), err
	}
	said, err := io.ReadAll(io.LimitReader(stdin, session.MaxPromptText)) // the server refuses far less
	return strings.TrimRight(string(said), "\r\n"), err
}
