package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/hone/hone/internal/report/page"
	"github.com/hone/hone/internal/textio"
)

// keepInputs refuses an output that is one of the inputs, lies in one, or cannot be
// written. An empty output is none.
func keepInputs(output string, inputs []string) error {
	if output == "" {
		return nil
	}
	path, _ := filepath.Abs(output) // This fails only without a working folder.
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		for _, input := range inputs {
			in, inErr := os.Stat(input)
			if out, err := os.Stat(path); err == nil && inErr == nil && os.SameFile(in, out) {
				return fmt.Errorf("writing %s would change the input %s; name another file", output, input)
			}
		}
	}
	return textio.CheckWritable(output)
}

// reportFiles are where a report is written. A markdown of "-" is standard output.
type reportFiles struct{ html, markdown string }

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
