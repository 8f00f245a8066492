package learn

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/local/gguf"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/spec"
)

// casesFile, in an adapter's folder, says what each case was used for.
const casesFile = "cases.jsonl"

// A generation is what earlier learning has left to go on from.
type generation struct {
	// learned is the spec that it wrote, if any, whose runs count as the spec's own.
	learned *runner.Recipe
	// adapter is as a writer names it, and answers are those that it was trained on.
	adapter string
	cases   []usedCase
	answers []answer
}

// A usedCase is a line of casesFile.
type usedCase struct {
	Case  string `json:"case"`
	Split string `json:"split"`
	Group string `json:"group,omitempty"`
	runner.Input
	// Output is the answer that was trained on, if any, and Origin where that came from.
	Output string `json:"output,omitempty"`
	Origin string `json:"origin,omitempty"`
}

// AdaptersPath returns the folder in which a learned spec's adapters are kept, each under its number.
func AdaptersPath(learnedPath string) string { return stem(learnedPath) + ".adapters" }

// looks returns the least number of looks that the earlier sealed cases have had: one for each generation.
// The folder may have come from another machine, whose record of looks is not at hand.
func (g generation) looks() int {
	if g.cases == nil {
		return 0
	}
	number, _ := strconv.Atoi(filepath.Base(local.AdapterFolder(g.adapter))) // A renamed folder gives 0.
	return max(number, 1)
}

// findEarlier takes the adapter of the learned spec that is there, or else that of the spec itself.
func (a *adapting) findEarlier() error {
	a.earlier.adapter, _ = a.writer["adapter"].(string)
	if info, err := os.Stat(a.Output); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		learned, err := runner.Load(a.Output, spec.Overrides{})
		if err != nil {
			return fmt.Errorf("learning would go on from %s, so mend or remove it: %w", a.Output, err)
		}
		isBase := func(path string) bool { return runner.Scope(path) == runner.Scope(a.Recipe.Path) }
		if slices.ContainsFunc(learned.Spec.Files(), isBase) {
			a.earlier.learned = &learned
			writer, _ := learned.Spec.WriterSettings() // Only a default writer can fail, and that has no adapter.
			if adapter, has := writer["adapter"].(string); has && writer["model"] == a.writer["model"] {
				a.earlier.adapter = adapter
			} else if has {
				a.Note(fmt.Sprintf("The adapter of %s is for another model, so this one starts anew.", a.Output))
			}
		}
	}
	if a.earlier.adapter == "" {
		return nil
	}
	folder := local.AdapterFolder(a.earlier.adapter)
	if _, err := os.Stat(filepath.Join(folder, gguf.AdapterWeights)); err != nil {
		return fmt.Errorf("learning would go on from the adapter %s, but there is no %s in %s; "+
			"put it back, or remove the writer's `adapter` to start anew", a.earlier.adapter, gguf.AdapterWeights, folder)
	}
	a.Note("Going on from the adapter in " + folder + ".")
	return a.earlier.readCases(filepath.Join(folder, casesFile))
}

func (g *generation) readCases(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) { // The adapter was trained in another way.
		return nil
	} else if err != nil {
		return textio.ExplainRead(path, err)
	}
	defer file.Close()
	for decoder := json.NewDecoder(textio.NewReader(file)); ; {
		var used usedCase
		err := decoder.Decode(&used)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if part, _ := gate.ParsePart(used.Split); err != nil || part == 0 {
			return fmt.Errorf("%s is damaged at case %d, so hone cannot tell which cases the adapter has seen; "+
				"restore it, or start anew with -o", path, len(g.cases)+1)
		}
		g.cases = append(g.cases, used)
	}
}

// withEarlier adds the cases of the last generation, and keeps each in the part that it had.
func (l *Learner) withEarlier(ctx context.Context, all []*Case) ([]*Case, error) {
	if l.adapting == nil || l.adapting.earlier.cases == nil {
		return all, nil
	}
	g, r := &l.adapting.earlier, newReader(l.Recipe.Spec)
	wrong, err := l.markedWrong(ctx, r)
	if err != nil {
		return nil, err
	}
	present, moved := map[string][]*Case{}, 0
	for _, c := range all {
		key := gate.Key(c.traits.Text)
		present[key] = append(present[key], c)
	}
	for _, used := range g.cases {
		c := r.newCase(used.Case, used.Under(l.Vars))
		key := gate.Key(c.traits.Text)
		if present[key] == nil {
			if (runner.Job{Recipe: l.Recipe, Input: c.Input}).Validate() != nil {
				continue
			}
			c.wrong, present[key], all = wrong[key], []*Case{c}, append(all, c)
		}
		part, _ := gate.ParsePart(used.Split) // It was checked on reading.
		for _, same := range present[key] {
			if same.traits.Part != 0 && same.traits.Part != part {
				moved++
			}
			same.traits.Part, same.traits.Taught = part, used.Output != ""
			same.traits.Group = cmp.Or(same.traits.Group, used.Group)
		}
		if used.Output != "" {
			a := answer{of: present[key][0], output: used.Output, rank: rankOf(used.Origin)}
			a.of.offer(a)
			g.answers = append(g.answers, a)
		}
	}
	if moved > 0 {
		l.Note(fmt.Sprintf("The `split` of %s is ignored, since the last adapter used another.", report.Count(moved, "case")))
	}
	return all, nil
}

// save keeps the winner under the next number, and writes the spec that names it.
func (a *adapting) save(r *Report, path, extends string) error {
	folder, err := keepNumbered(local.AdapterFolder(r.Winner.adapter), AdaptersPath(path), a.Mode)
	if err != nil {
		return textio.ExplainWrite(AdaptersPath(path), err)
	}
	r.Adapter.Path = a.adapterIn(folder)
	back := "use " + extends
	if a.earlier.adapter != "" {
		last, _ := relativePath(a.earlier.adapter, path)
		back = "write `adapter: " + last + "`"
	}
	node, err := adaptedNode(a.writer, r.Adapter.Path, path)
	if err != nil {
		return err
	}
	header := []string{
		"Written by `hone learn --adapter`. " + r.Conclusion,
		fmt.Sprintf("The adapter has learned the answers to %s. Beside it, %s holds the text of every case.",
			report.Count(len(r.ExamplesFrom), "case"), casesFile),
		"The same command goes on from this adapter, with the runs since. To go back, " + back + ".",
	}
	if err := writeSpec(path, header, mapping(text("extends"), text(extends), text("writer"), node), a.Mode, a.Note); err != nil {
		return err
	}
	r.Learned = &path
	return nil
}

// adaptedNode returns a model's long form with an adapter, for the spec at path. Its own paths are relative to that.
func adaptedNode(settings map[string]any, adapter, path string) (_ *yaml.Node, err error) {
	settings = maps.Clone(settings)
	if settings["adapter"], err = pathFrom(path, adapter); err != nil {
		return nil, err
	}
	if folder, isLocal := strings.CutPrefix(fmt.Sprint(settings["model"]), "local/"); isLocal && filepath.IsAbs(folder) {
		folder, _ = relativePath(folder, path) // It has just worked for this path.
		settings["model"] = "local/./" + folder
	}
	return nodeOf(settings)
}

func pathFrom(file, target string) (string, error) {
	target, err := filepath.Abs(target)
	if err != nil {
		return "", err
	}
	return relativePath(target, file)
}

// keepNumbered copies an adapter's folder into a new numbered one, which appears whole or not at all.
func keepNumbered(from, adapters string, fileMode fs.FileMode) (string, error) {
	entries, _ := os.ReadDir(adapters) // There is none at first.
	last := 0
	for _, entry := range entries {
		n, _ := strconv.Atoi(entry.Name()) // Any other name counts as 0.
		last = max(last, n)
	}
	folder, unfinished := filepath.Join(adapters, strconv.Itoa(last+1)), filepath.Join(adapters, ".unfinished")
	if err := cmp.Or(os.RemoveAll(unfinished), os.CopyFS(unfinished, os.DirFS(from))); err != nil {
		return "", err
	}
	// An adapter can repeat its cases, so its folder is as private as they are.
	mode := 0o700 | fileMode&0o044 | fileMode&0o044>>2
	if err := cmp.Or(os.Chmod(unfinished, mode), os.Chmod(filepath.Join(unfinished, casesFile), 0o600)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return folder, os.Rename(unfinished, folder)
}

func writeCases(w io.Writer, splits gate.Splits[*Case], trained []answer) (err error) {
	answers, buffered := map[*Case]answer{}, bufio.NewWriter(w)
	for _, a := range trained {
		answers[a.of] = a
	}
	encoder := textio.NewJSONEncoder(buffered)
	write := func(split string, cases []*Case) {
		for _, c := range cases {
			used := usedCase{Case: c.Name, Split: split, Group: c.traits.Group, Input: c.Input}
			if a, has := answers[c]; has {
				used.Output, used.Origin = a.output, origins[a.rank]
			}
			err = cmp.Or(err, encoder.Encode(used))
		}
	}
	write("train", splits.Train)
	write("validation", splits.Validation)
	write("test", splits.Sealed)
	return cmp.Or(err, buffered.Flush())
}
