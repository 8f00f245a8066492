package spec

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/leak"
	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/internal/textio/attach"
)

// WithPublic returns the spec with one more item under `examples`: {public: words}.
func (s *Spec) WithPublic(words []string) *Spec {
	c := *s
	c.examples = append(slices.Clip(c.examples), &exampleSet{public: words})
	return &c
}

// A caseReader gives the text that the writer is shown of a case.
type caseReader struct {
	shown []string
	// hidden is nil unless the spec can show any variable, and then holds those that it does not.
	hidden map[string]bool
}

func (s *Spec) caseReader() caseReader {
	r := caseReader{shown: s.ShownVariables()}
	for _, e := range s.context {
		r.shown = append(r.shown, e.as) // An example may give its own text for it.
	}
	if s.ReadsAnyVariable() {
		r.hidden = s.Variables()
		r.hidden["output"] = true
	}
	return r
}

func (r caseReader) text(vars map[string]string) string {
	names := slices.Clip(r.shown)
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		if _, isKnown := r.hidden[name]; r.hidden != nil && !isKnown {
			names = append(names, name)
		}
	}
	var values []string
	for _, name := range names {
		if value, _ := Value(vars, name); !attach.Is(value) {
			values = append(values, value)
		}
	}
	return strings.Join(values, "\n")
}

// addGuard keeps out of l's drafts the details of the examples that it shows, and of the cases that its adapters were trained on.
func (s *Spec) addGuard(l *hone.Loop, shown []leak.Case, vars map[string]string) error {
	var guards []*leak.Guard
	if shown != nil {
		guards = append(guards, s.exampleCorpus().Guard(shown))
	}
	for _, config := range []*modelConfig{s.writer, s.escalate} {
		if config == nil || config.adapter == "" {
			continue
		}
		if guard, err := s.adapterGuard(config.adapter); err != nil {
			return err
		} else if guard != nil {
			guards = append(guards, guard)
		}
	}
	values := slices.DeleteFunc(slices.Collect(maps.Values(vars)), attach.Is)
	leak.AddTo(l, strings.Join(slices.Sorted(slices.Values(values)), "\n"), guards...)
	return nil
}

func (s *Spec) publicWords() (public []string) {
	for _, set := range s.examples {
		public = append(public, set.public...)
	}
	return public
}

// exampleCorpus is made once, and kept with the last set of examples.
func (s *Spec) exampleCorpus() *leak.Corpus {
	r := s.caseReader()
	corpus, _ := s.examples[len(s.examples)-1].corpora.LoadOrStore(fmt.Sprint(r), sync.OnceValue(func() *leak.Corpus {
		var all []leak.Case
		for _, set := range s.examples {
			for _, e := range set.examples {
				all = append(all, leak.Case{Input: r.text(e.Vars), Answer: e.Output})
			}
		}
		return leak.NewCorpus(all, s.publicWords()...)
	}))
	return corpus.(func() *leak.Corpus)()
}

// adapterGuards holds a func() (*leak.Guard, error) for each version of an adapter's cases that has been read.
var adapterGuards sync.Map

// adapterCases returns the path of the cases that `hone learn` keeps beside an adapter.
func adapterCases(adapter string) string {
	return filepath.Join(local.AdapterFolder(adapter), "cases.jsonl")
}

// adapterGuard returns nil for an adapter that `hone learn` did not make.
func (s *Spec) adapterGuard(adapter string) (*leak.Guard, error) {
	path, r, public := adapterCases(adapter), s.caseReader(), s.publicWords()
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) && !strings.HasSuffix(filepath.Dir(filepath.Dir(path)), ".adapters") {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%w. It keeps the details of the adapter's cases out of drafts; "+
			"put it back, or move the adapter to another folder to run it unguarded", textio.ExplainRead(path, err))
	}
	key := fmt.Sprint(path, info.Size(), info.ModTime().UnixNano(), r, public)
	guard, _ := adapterGuards.LoadOrStore(key, sync.OnceValues(func() (*leak.Guard, error) { return r.readGuard(path, public) }))
	found, err := guard.(func() (*leak.Guard, error))()
	if err != nil {
		adapterGuards.Delete(key)
	}
	return found, err
}

func (r caseReader) readGuard(path string, public []string) (*leak.Guard, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, textio.ExplainRead(path, err)
	}
	var trained, others []leak.Case
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		if len(bytes.TrimSpace(line)) > 0 && !gjson.ValidBytes(line) {
			return nil, fmt.Errorf("%s is damaged at case %d; restore it", path, len(trained)+len(others)+1)
		}
		row := gjson.ParseBytes(line)
		c := leak.Case{Input: r.text(varsOf(row.Get("vars"))), Answer: row.Get("output").Str, AnswerOnly: true}
		for _, turn := range append(row.Get("chat.history.#.content").Array(), row.Get("chat.last")) {
			c.Input += "\n" + turn.Str
		}
		if c.Answer != "" {
			trained = append(trained, c)
		} else {
			others = append(others, c)
		}
	}
	return leak.NewCorpus(slices.Concat(trained, others), public...).Guard(trained), nil
}
