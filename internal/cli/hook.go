package cli

import (
	"encoding/json"
	"errors"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/cli/term"
	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/textio"
)

func (a *app) hookCommand() *cobra.Command {
	var o coding.Options
	mostBlocks := 5
	// Claude Code takes status 2 as an order to go on, so no error may have it.
	harmless := func(err error) error {
		if err != nil {
			a.status = exitNotPassed
		}
		return err
	}
	cmd := &cobra.Command{
		Use:   "hook --test COMMAND",
		Short: "Keep Claude Code from stopping until the tests pass",
		Long:  "Add this command to Claude Code's SessionStart and Stop hooks. It reads the event on standard input.",
		Args:  func(cmd *cobra.Command, args []string) error { return harmless(takes(0, 0)(cmd, args)) },
		RunE: func(cmd *cobra.Command, _ []string) error {
			var event coding.HookEvent
			if term.IsTerminal(os.Stdin) || json.NewDecoder(os.Stdin).Decode(&event) != nil || event.Session == "" {
				return harmless(errors.New("standard input holds no hook event with a session_id; " +
					"this command is for Claude Code to run"))
			}
			event.Project = os.Getenv("CLAUDE_PROJECT_DIR")
			reply, err := coding.Hook(cmd.Context(), event, mostBlocks, o)
			if err != nil || reply == (coding.HookReply{}) {
				return harmless(err)
			}
			return harmless(textio.NewJSONEncoder(a.out).Encode(reply))
		},
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return harmless(usageError(cmd, err)) })
	a.addProject(cmd, &o)
	cmd.Flags().Var(positive(&mostBlocks, strconv.Atoi), "rounds", "send a session back at most `N` times in a row")
	return cmd
}
