package spec

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/textio"
)

// A Training is a file for `hone train`, with its defaults filled in. Its
// paths are absolute. docs/training.md describes each key.
type Training struct {
	Name, Dir    string
	Base, System string
	Data         string
	Extra        []string
	// HoldOut is "phrasings", "groups", or "" to go by the data.
	HoldOut   string
	Retention string
	// Replay is a file of prompts, or "" for hone's own.
	Replay   string
	NoReplay bool
	// Target is a percentage, and Tolerance the points that retention may lose.
	Target, Tolerance float64
	// Corrections lists "teacher", "reference" and "student" in the order to try.
	Corrections []string
	Paraphrases int
	Limits      hone.Limits
	Trainer     Trainer
	Student     Student

	// These take {{prompt}} and {{answer}}. Teaching is nil without a teacher.
	Scoring, RetentionScoring, Teaching *Spec `json:"-"`
	// Standard is equal for files that score and correct alike.
	Standard string
}

// A Trainer is a command, or the settings of the built-in one.
type Trainer struct {
	Command, Python    string
	Steps, Rank, Batch int
	Rate               float64
	FourBit            bool
	Seed               int
}

// A Student is a command, a vLLM or llama.cpp server, or with neither the managed server.
type Student struct {
	Command                      string
	BaseURL, Start, Stop, KeyEnv string
	MaxTokens                    int
}

var trainingKeys = []string{
	"name", "base", "system", "data", "extra", "hold_out", "retention", "replay", "vars", "rubric", "pass", "target",
	"judge", "teacher", "context", "corrections", "paraphrases", "limits", "trainer", "student",
}

const (
	sameAnswer   = `{id: correct, judge: "Gives the same answer as the reference.", reference: "{{answer}}"}`
	teacherTask  = "{{prompt}}\n\nThe right answer is: {{answer}}\nReply as if you had worked it out yourself."
	mostLoRARank = 512
)

// IsTraining reports whether the file is meant as a training file, and not as a spec.
func IsTraining(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // A pipe can be read only once.
		return false
	}
	text, _ := textio.Read(path) // Loading it reports the error.
	root, err := parseYAML(origin{name: path}, text)
	return err == nil && (lookup(root, "base") != nil || lookup(root, "data") != nil)
}

// LoadTraining reads a training file. Errors start with "file:line:".
func LoadTraining(path string) (*Training, error) {
	text, err := textio.Read(path)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	r := &reader{origin: origin{name: path, dir: dir}}
	root, err := parseYAML(r.origin, text)
	if err != nil {
		return nil, err
	}
	f := r.fields(root, trainingKeys...)
	if lookup(root, "base") == nil || lookup(root, "data") == nil {
		if r.err != nil && IsTraining(path) {
			return nil, r.err
		}
		return nil, fmt.Errorf("%s: a training file needs `base` and `data`; "+
			"`hone init knowledge` writes one to start from", r.at(root))
	}
	for _, key := range []string{"base", "system", "hold_out", "pass", "target", "corrections", "paraphrases", "limits"} {
		r.constant(f[key])
	}
	t := &Training{
		Name: cmp.Or(r.raw(f["name"]), strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))), Dir: dir,
		Base: strings.TrimPrefix(r.nonEmpty(f["base"]), "local/"), System: strings.TrimSpace(r.text(f["system"])),
		Data: r.path(f["data"]), HoldOut: r.choice(f["hold_out"], "phrasings", "groups"),
		Target: cmp.Or(r.number(f["target"], positive, 100), 98), Limits: r.limits(f["limits"]),
		Trainer: r.trainer(f["trainer"]), Student: r.student(f["student"]),
	}
	for _, item := range items(f["extra"]) {
		t.Extra = append(t.Extra, r.path(item))
	}
	if n := f["replay"]; n != nil {
		if t.NoReplay = strings.EqualFold(n.Value, "false"); !t.NoReplay {
			t.Replay = r.path(n)
		}
	}
	if t.Trainer.Command == "" || t.Student.Command == "" {
		t.Base = local.Resolve(t.Base, dir)
	}
	if t.Trainer.Command == "" && strings.HasSuffix(t.Base, ".gguf") {
		r.fail(f["base"], "a .gguf file cannot be trained; name the repository or folder with its safetensors")
	}
	r.scoring(t, f)
	r.teaching(t, f)
	return t, r.err
}

func (r *reader) scoring(t *Training, f map[string]*yaml.Node) {
	withRubric := func(rubric *yaml.Node) *Spec {
		s := &Spec{
			name: t.Name, prompt: located{r.origin, scalar("{{prompt}}")}, vars: r.stringMap(f["vars"]),
			pass: r.number(f["pass"], positive, 100), judge: r.model(f["judge"]),
		}
		for _, item := range items(f["context"]) {
			s.context = append(s.context, r.contextEntry(item))
		}
		s.note(r.name, "")
		if isBlank(rubric) {
			r.err = cmp.Or(r.err, s.addInline(r.origin, sameAnswer))
		}
		s.addRubric(r, rubric, nil)
		r.err = cmp.Or(r.err, s.nameCriteria())
		t.Standard += s.TextHash()
		if r.err == nil {
			s.noteDataFiles(s.rubric, s.context)
		}
		return s
	}
	t.Scoring = withRubric(f["rubric"])
	t.RetentionScoring = t.Scoring
	opaque := t.Trainer.Command != "" && t.Student.Command != ""
	if opaque && f["judge"] == nil && slices.ContainsFunc(t.Scoring.rubric, func(e entry) bool { return e.kind == "judge" }) {
		r.fail(cmp.Or(f["rubric"], f["data"]),
			"the answers need a judge; name one with `judge`, or give a `rubric` of checks, "+
				"such as [{contains: \"{{answer}}\"}]")
	}
	if n := f["retention"]; n != nil && n.Kind == yaml.MappingNode {
		own := r.constant(lookup(n, "tolerance")).fields(n, "file", "rubric", "tolerance")
		t.Retention, t.Tolerance = r.path(cmp.Or(own["file"],
			&yaml.Node{Kind: yaml.ScalarNode, Line: n.Line})), r.number(own["tolerance"], 0, 100)
		if own["rubric"] != nil {
			t.RetentionScoring = withRubric(own["rubric"])
			t.Standard += flatten(own["rubric"])
		}
	} else if n != nil {
		t.Retention = r.path(n)
	}
	for _, key := range []string{"vars", "rubric", "pass", "judge", "context", "teacher"} {
		if f[key] != nil {
			t.Standard += key + flatten(f[key])
		}
	}
}

func (r *reader) teaching(t *Training, f map[string]*yaml.Node) {
	t.Corrections = []string{"reference", "student"}
	if f["teacher"] != nil {
		s := *t.Scoring
		s.prompt, s.system, s.writer = located{r.origin, scalar(teacherTask)}, located{r.origin, f["system"]}, r.model(f["teacher"])
		t.Teaching, t.Corrections, t.Paraphrases = &s, []string{"teacher", "reference"}, 2
	}
	if !isBlank(f["corrections"]) {
		t.Corrections = nil
	}
	for _, item := range items(f["corrections"]) {
		if t.Corrections = append(t.Corrections,
			r.choice(item, "teacher", "reference", "student")); item.Value == "teacher" && t.Teaching == nil {
			r.fail(item, "corrections from a teacher need one; add `teacher: MODEL`")
		}
	}
	if n := f["paraphrases"]; n != nil {
		if t.Paraphrases = r.whole(n, 0, 10); t.Paraphrases > 0 && t.Teaching == nil {
			r.fail(n, "a teacher writes the paraphrases; add `teacher: MODEL`")
		}
	}
}

// ParseTrainer reads what a training file has under `trainer`. An empty text gives the
// defaults, but Batch is left at zero unless it is given.
func ParseTrainer(text string) (Trainer, error) {
	r := reader{origin: origin{name: "--trainer"}}
	var n *yaml.Node
	if strings.TrimSpace(text) != "" {
		n, r.err = parseInline(r.origin, text)
	}
	t := r.trainer(n)
	if n == nil || lookup(n, "batch") == nil {
		t.Batch = 0
	}
	return t, r.err
}

// ParseStudent reads the `start` and `stop` of the server that a writer names.
func ParseStudent(text string) (Student, error) {
	if strings.TrimSpace(text) == "" {
		return Student{}, nil
	}
	r := reader{origin: origin{name: "--student"}}
	var n *yaml.Node
	n, r.err = parseInline(r.origin, text)
	f := r.fields(n, "start", "stop")
	return Student{Start: r.optionalCommand(f["start"]), Stop: r.optionalCommand(f["stop"])}, r.err
}

func (r *reader) optionalCommand(n *yaml.Node) string {
	if n == nil {
		return ""
	}
	return r.commandLine(n)
}

func (r *reader) trainer(n *yaml.Node) Trainer {
	f := r.fields(n, "command", "python", "steps", "rank", "batch", "rate", "four_bit", "seed")
	if f["command"] != nil {
		if len(f) > 1 {
			r.fail(n, "the other keys set the built-in trainer, which `command` replaces; remove them")
		}
		return Trainer{Command: r.commandLine(f["command"])}
	}
	r.constant(n)
	t := Trainer{
		Python: r.raw(f["python"]), Steps: r.whole(f["steps"], 1, unbounded), FourBit: r.flag(f["four_bit"]),
		Rank: cmp.Or(r.whole(f["rank"], 1, mostLoRARank), 16), Batch: cmp.Or(r.whole(f["batch"], 1, 1024), 8),
		Rate: r.number(f["rate"], positive, 1), Seed: r.whole(f["seed"], 0, math.MaxInt32),
	}
	if strings.ContainsAny(t.Python, `/\`) {
		t.Python = r.path(f["python"])
	}
	return t
}

func (r *reader) student(n *yaml.Node) Student {
	f := r.fields(n, "command", "base_url", "start", "stop", "api_key_env", "max_tokens")
	s := Student{
		Command: r.optionalCommand(f["command"]), BaseURL: r.baseURL(f["base_url"]),
		Start: r.optionalCommand(f["start"]), Stop: r.optionalCommand(f["stop"]),
		KeyEnv:    r.keyName(f["api_key_env"]),
		MaxTokens: cmp.Or(r.constant(f["max_tokens"]).whole(f["max_tokens"], 1, unbounded), 512),
	}
	switch {
	case s.Command != "" && s.BaseURL != "":
		r.fail(n, "a student has either `command` or `base_url`")
	case s.BaseURL == "" && s.Start+s.Stop != "":
		r.fail(n, "`start` and `stop` go with `base_url`; add that or remove them")
	}
	return s
}
