package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hone/hone/examples"
	"github.com/hone/hone/internal/rubrics"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/spec"
)

// A template is a starter spec, and the folder of examples that holds it.
type template struct{ text, folder string }

// templates returns the templates by name, and a line about each.
func templates() (byName map[string]template, about string) {
	byName = map[string]template{}
	// The files are embedded, so this cannot fail.
	_ = fs.WalkDir(examples.Templates, ".", func(path string, entry fs.DirEntry, _ error) error {
		if name, ok := strings.CutSuffix(entry.Name(), ".yaml"); ok {
			text, _ := examples.Templates.ReadFile(path)
			title, _, _ := strings.Cut(string(text), "\n")
			byName[name] = template{string(text), strings.TrimSuffix(path, entry.Name())}
			about += fmt.Sprintf("\n  %-12s%s", name, strings.TrimPrefix(title, "#"))
		}
		return nil
	})
	return byName, about
}

var datasetName = regexp.MustCompile(`\w+\.csv`)

// writeDatasets puts those that a template names beside it, unless they are there.
func (a *app) writeDatasets(t template, dir string) error {
	for _, name := range datasetName.FindAllString(t.text, -1) {
		rows, _ := examples.Templates.ReadFile(t.folder + name) // The files are embedded, so this cannot fail.
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			a.notef("%s already exists, and stays as it is.", path)
		} else if err := textio.WriteString(path, string(rows)); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) initCommand() *cobra.Command {
	var task, writer, path string
	byName, about := templates()
	names := slices.Sorted(maps.Keys(byName))
	cmd := &cobra.Command{
		Use:       "init [TEMPLATE]",
		Short:     "Write a starter spec, or have a model draft one from a task",
		Long:      "Write a starter spec. It never replaces a file.\n\nTemplates (the default is support):" + about,
		Example:   "  hone init essay\n  hone init --from 'Invite Priya to the review on 4 May, in under 60 words'",
		Args:      takes(0, 1),
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			name := cmp.Or(argument(args, 0), "support")
			chosen, known := byName[name]
			switch drafts := cmd.Flags().Changed("from"); {
			case drafts && (len(args) > 0 || strings.TrimSpace(task) == ""):
				return errors.New("give either a template, or --from with a task")
			case drafts:
				name = "hone"
			case !known:
				return fmt.Errorf("there is no template %q; choose from %s", name, strings.Join(names, ", "))
			}
			path = cmp.Or(path, name+".yaml")
			if _, err := os.Lstat(path); err == nil {
				return fmt.Errorf("%s already exists; name another file with -o", path)
			}
			var err error
			if task != "" {
				chosen.text, err = a.draftSpec(cmd.Context(), writer, task)
			} else if path != "-" {
				err = a.writeDatasets(chosen, filepath.Dir(path))
			}
			if err != nil {
				return err
			}
			command := "run " + path
			if chosen.folder == "training/" {
				command = "train " + path
			} else if name == "style" {
				command = "edit " + path + " FILE"
			}
			return a.writeSpec(path, chosen.text, command)
		},
	}
	cmd.Flags().StringVar(&task, "from", "", "have a model draft the rubric for this `TASK`")
	cmd.Flags().StringVar(&writer, "writer", "", "the `MODEL` that drafts it")
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `FILE` to write, or - for standard output")
	return cmd
}

func (a *app) draftSpec(ctx context.Context, writer, task string) (string, error) {
	model, err := a.models.Open(ctx, writer)
	if err != nil {
		return "", err
	}
	a.notes.Status("drafting a rubric…")
	text, err := rubrics.DraftSpec(ctx, model, task)
	if err != nil {
		a.status = exitNoDraft
	}
	return text, err
}

func (a *app) writeSpec(path, text, command string) error {
	if path == "-" {
		_, err := io.WriteString(a.out, text)
		return err
	}
	if err := textio.WriteString(path, text); err != nil {
		return err
	}
	return a.print(map[string]string{"path": path}, func() { a.out.Linef("Wrote %s. Run it with: hone %s", path, command) })
}

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of spec files, for completion in an editor",
		Example: "  hone schema > hone.schema.json",
		Args:    takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			_, err := io.WriteString(a.out, spec.Schema)
			return err
		},
	}
}
