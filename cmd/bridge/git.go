package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/git/land"
)

func gitCommand(g *globals) *cobra.Command {
	c := &gitCommands{globals: g}
	cmd := &cobra.Command{
		Use:   "git",
		Short: "Review, commit, merge and push a session's work",
		Example: `  bridge git commit ID -m "Fix the parser"
  bridge git merge ID --squash
  bridge git push ID --base`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().BoolVar(&c.json, "json", false, "print the result as JSON")
	cmd.AddCommand(c.status(), c.diff(), c.commit(), c.discard(), c.restore(), c.update(), c.merge(), c.push(), c.pullRequest())
	return cmd
}

// gitCommands makes the subcommands of "bridge git".
type gitCommands struct {
	*globals
	json bool
}

func (c *gitCommands) status() *cobra.Command {
	return &cobra.Command{
		Use: "status ID", Short: "Show how the branch stands to its base and its remote",
		Args: c.oneID("session", "sessions"),
		RunE: func(cmd *cobra.Command, args []string) error {
			d, err := api.GitDescribe.Call(cmd.Context(), c, api.SessionRef{SessionID: args[0]})
			if err != nil {
				return err
			}
			return c.print(cmd, d, land.Summarize(d))
		},
	}
}

func (c *gitCommands) commit() *cobra.Command {
	var message string
	cmd := gitStep(c, api.GitCommit, "commit -m MESSAGE ID [PATH...]", "Commit all changes, or those at paths in the session's directory",
		func(ref api.SessionRef, paths []string) api.GitCommitParams {
			return api.GitCommitParams{SessionRef: ref, Message: message, Paths: slices.Concat(paths)} // nil if there are none
		})
	cmd.Args = cobra.MinimumNArgs(1)
	cmd.Flags().StringVarP(&message, "message", "m", "", "the commit's `MESSAGE`")
	return cmd
}

func (c *gitCommands) discard() *cobra.Command {
	cmd := gitStep(c, api.GitDiscard, "discard ID PATH...", "Put files back as they are in the last commit",
		func(ref api.SessionRef, paths []string) api.GitDiscardParams {
			return api.GitDiscardParams{SessionRef: ref, Paths: paths}
		})
	cmd.Args = cobra.MinimumNArgs(1)
	return cmd
}

func (c *gitCommands) restore() *cobra.Command {
	cmd := gitStep(c, api.GitRestore, "restore ID DISCARD", "Undo a discard", func(ref api.SessionRef, args []string) api.GitRestoreParams {
		return api.GitRestoreParams{SessionRef: ref, UndoID: args[0]}
	})
	cmd.Args = cobra.ExactArgs(2)
	return cmd
}

func (c *gitCommands) update() *cobra.Command {
	var fetch bool
	cmd := gitStep(c, api.GitUpdate, "update [flags] ID", "Merge the base into the branch", func(ref api.SessionRef, _ []string) api.GitUpdateParams {
		return api.GitUpdateParams{SessionRef: ref, Fetch: fetch}
	})
	cmd.Flags().BoolVar(&fetch, "fetch", false, "also bring in what the remote has on the base and on the branch")
	return cmd
}

func (c *gitCommands) merge() *cobra.Command {
	var params api.GitMergeParams
	cmd := gitStep(c, api.GitMerge, "merge [flags] ID", "Merge the branch into its base", func(ref api.SessionRef, _ []string) api.GitMergeParams {
		params.SessionRef = ref
		return params
	})
	cmd.Flags().BoolVar(&params.Squash, "squash", false, "make one commit of the branch's")
	cmd.Flags().StringVarP(&params.Message, "message", "m", "", "the new commit's `MESSAGE`")
	return cmd
}

func (c *gitCommands) push() *cobra.Command {
	var base bool
	cmd := gitStep(c, api.GitPush, "push [flags] ID", "Push the branch or its base", func(ref api.SessionRef, _ []string) api.GitPushParams {
		if base {
			return api.GitPushParams{SessionRef: ref, Target: api.PushBase}
		}
		return api.GitPushParams{SessionRef: ref}
	})
	cmd.Flags().BoolVar(&base, "base", false, "push the base, as after a merge")
	return cmd
}

func (c *gitCommands) pullRequest() *cobra.Command {
	var params api.GitPullRequestParams
	cmd := gitStep(c, api.GitPullRequest, "pr --title TITLE [flags] ID", "Push the branch and open a pull request with gh",
		func(ref api.SessionRef, _ []string) api.GitPullRequestParams {
			params.SessionRef = ref
			return params
		})
	cmd.Flags().StringVarP(&params.Title, "title", "t", "", "its `TITLE`")
	cmd.Flags().StringVarP(&params.Body, "body", "b", "", "its `TEXT`")
	cmd.Flags().BoolVar(&params.Draft, "draft", false, "open it as a draft")
	return cmd
}

// gitStep makes the command for a method. Its params get the arguments after the session's id.
func gitStep[P any](c *gitCommands, method api.Method[P, api.GitStepResult], use, short string, params func(api.SessionRef, []string) P) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: c.oneID("session", "sessions"),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := method.Call(cmd.Context(), c, params(api.SessionRef{SessionID: args[0]}, args[1:]))
			if conflict := conflictOf(err); conflict != nil {
				return errors.Join(err, c.print(cmd, api.GitRefusal{Conflict: conflict}, conflict.Prompt))
			} else if err != nil {
				return err
			}
			return c.print(cmd, result, result.Summary)
		},
	}
}

func (c *gitCommands) print(cmd *cobra.Command, result any, words string) error {
	out := cmd.OutOrStdout()
	if c.json {
		return printJSON(out, result)
	}
	_, err := fmt.Fprintln(out, forTerminal(out, words))
	return err
}

// conflictOf returns the conflict that the server's error reports, or nil.
func conflictOf(err error) *api.GitConflict {
	var data api.Meta[api.GitRefusal]
	if refused, ok := errors.AsType[*acp.Error](err); ok {
		if encoded, err := json.Marshal(refused.Data); err != nil || json.Unmarshal(encoded, &data) != nil {
			return nil
		}
	}
	return data.Bridge.Conflict
}
