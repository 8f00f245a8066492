package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/learn/memory"
	"github.com/hone/hone/internal/report"
)

func (a *app) exportCommand() *cobra.Command {
	var format, author string
	cmd := &cobra.Command{
		Use:     "export",
		Short:   "Print corrected failures as JSON Lines, to train with other tools",
		Example: "  hone export --format dpo --spec support --since 30d > pairs.jsonl",
		Args:    takes(0, 0),
	}
	filter := filterFlags(cmd)
	formats := strings.Join(memory.ExportFormats, ", ")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if format = strings.ToLower(format); !slices.Contains(memory.ExportFormats, format) {
			return fmt.Errorf("--format %s: use one of %s", format, formats)
		}
		if err := a.readStore(cmd.Context()); err != nil {
			return err
		}
		rows, skipped, err := memory.Export(a.out, a.runner.Store.Corrections(cmd.Context(), filter()), format, author)
		if skipped > 0 {
			a.notef("Left out %s with no reply: an earlier hone saved none, or the change is one that no reply can make.", report.Count(skipped, "coding run"))
		} else if rows == 0 && err == nil {
			a.notef("Nothing to export: no saved run that matches had a failed draft and then a pass.")
		}
		return err
	}
	cmd.Flags().StringVar(&format, "format", "sft", "the `SHAPE` of the rows: "+formats)
	cmd.Flags().StringVar(&author, "author", "", "only fixes written by a model with this `TEXT` in its name")
	return cmd
}
