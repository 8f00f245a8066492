package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hone/hone/internal/coding"
	"github.com/hone/hone/internal/report/page"
	"github.com/hone/hone/internal/textio"
)

// reportFiles are where a report is written. A markdown of "-" is standard output.
type reportFiles struct{ html, markdown string }

func (f *reportFiles) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.html, "html", "", "also write the report of the coding, with its diffs, to this `FILE`")
	cmd.Flags().StringVar(&f.markdown, "markdown", "",
		"also write the report of the coding, as a pull request's text, to this `FILE`; - prints it instead")
}

// check finds, before any work, a file that cannot be written or that is one of the inputs.
func (f reportFiles) check(asJSON bool, inputs ...string) error {
	switch {
	case f.markdown == "-" && asJSON:
		return errors.New("--json and `--markdown -` both print; give --markdown a file")
	case f.markdown == "-":
		return keepInputs(f.html, inputs)
	}
	return cmp.Or(keepInputs(f.html, inputs), keepInputs(f.markdown, inputs))
}

func (a *app) saveReport(p page.Page, f reportFiles) (err error) {
	save := func(path string, write func(io.Writer) error) {
		if path != "" {
			err = cmp.Or(err, textio.WriteAtomic(path, 0o644, write))
		}
	}
	if f.markdown == "-" {
		a.notes.Settle()
		err, f.markdown = p.WriteMarkdown(a.out), ""
	}
	save(f.html, p.WriteHTML)
	save(f.markdown, p.WriteMarkdown)
	return err
}

func (a *app) reportRunCommand() *cobra.Command {
	var files reportFiles
	cmd := &cobra.Command{
		Use:     "report RUN",
		Short:   "Print the report of a coding run and its checklist, as a pull request's text",
		Example: "  hone runs report last | gh pr create --head night --title 'The night' --body-file -",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := a.runner.Store.Find(cmd.Context(), args[0])
			if err = cmp.Or(err, files.check(false)); err != nil {
				return err
			}
			morning, err := coding.Report(cmd.Context(), a.runner.Store, run)
			if errors.Is(err, coding.ErrNoJob) {
				return fmt.Errorf("run %s has no report, which only `hone code` makes; see `hone runs show`", run.ID)
			}
			if err != nil {
				return err
			}
			var text strings.Builder
			p := morning.Page()
			if err := cmp.Or(p.WriteMarkdown(&text), a.saveReport(p, files)); err != nil {
				return err
			}
			return a.print(map[string]string{"markdown": text.String()}, func() {
				_, _ = io.WriteString(a.out, text.String()) // Main reports a failure.
			})
		},
	}
	cmd.Flags().StringVar(&files.html, "html", "", "also write it, with the diffs, to this `FILE`")
	return cmd
}
