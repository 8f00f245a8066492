package train

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/llm"
)

// correct returns rows that put practice misses right. Nothing else is ever
// given to it, which is what keeps the held-out splits out of training.
func (s *student) correct(ctx context.Context, misses []Miss) ([]example, error) {
	input := []any{s.identity(), s.Standard, s.Vars, s.Corrections, s.Paraphrases, s.splits, misses}
	return step(ctx, s.folder, "corrections", input, func(ctx context.Context) ([]example, error) {
		if slices.Contains(s.Corrections, "student") && len(misses) > 0 {
			if err := s.start(ctx); err != nil {
				return nil, err
			}
		}
		made, err := each(ctx, s.training, s.label+": correcting", misses, s.correctOne)
		return slices.Concat(made...), err
	})
}

// correctOne tries each source until one's reply passes the rubric.
func (s *student) correctOne(ctx context.Context, m Miss) ([]example, error) {
	for _, source := range s.Corrections {
		reply, author, err := s.replyFrom(ctx, source, m)
		if err != nil {
			return nil, err
		}
		if reply != "" {
			fix := example{
				Messages: chat(s.System, m.Prompt, reply), Kind: "correction", Parent: m.Where,
				Author: author, Why: m.Why, New: true,
			}
			more, err := s.paraphrase(ctx, m.item, fix)
			return append([]example{fix}, more...), err
		}
	}
	return nil, nil
}

// replyFrom returns a verified reply and its author, or "".
func (s *student) replyFrom(ctx context.Context, source string, m Miss) (reply, author string, err error) {
	reply, author = m.item.reference(), source
	switch source {
	case "student":
		const tries = 4
		for range tries {
			if got, err := s.answer(ctx, practiceSplit, m.item, llm.Request{Temperature: new(0.8)}); err != nil ||
				got.Why == "" {
				return got.Output, author, err
			}
		}
		return "", author, nil
	case "teacher": // it starts from the wrong answer, so it is told what was wrong
		result, err := s.run(ctx, s.job(store.Loop, s.Teaching, m.item, m.Output))
		if err != nil || !result.Passed || result.Output == m.Output {
			return "", "", err
		}
		reply, author = result.Output, result.Rounds[result.BestRound-1].Writer
	}
	if why, err := s.fault(ctx, practiceSplit, m.item, reply); err != nil || why != "" {
		return "", "", err
	}
	return reply, author, nil
}

const paraphraseTask = "Reword this question in %d different ways. Keep every name and number, and do not answer it. " +
	"Write one on each line and nothing else.\n\n<question>\n%s\n</question>"

// paraphrase returns fix under other wordings of its prompt, less any that
// comes near a held-out one or gives the answer away.
func (t *training) paraphrase(ctx context.Context, it item, fix example) ([]example, error) {
	if t.Paraphrases == 0 || strings.Contains(it.prompt(), "\n") {
		return nil, nil
	}
	teacher, err := t.Runner.Models.Writer(ctx, t.Teaching)
	if err != nil {
		return nil, err
	}
	limited, release := hone.WithLedger(ctx, t.ledger)
	defer release()
	task := fmt.Sprintf(paraphraseTask, t.Paraphrases, it.prompt())
	resp, err := hone.Ask(limited, teacher, llm.Request{Messages: []llm.Message{{Role: llm.User, Content: task}}})
	if err != nil || resp.Finish != llm.Complete {
		return nil, blame(hone.StopWriterError, err)
	}
	var made []example
	reply, seen := fix.Messages[len(fix.Messages)-1].Content, map[string]bool{"": true, gate.Key(it.prompt()): true}
	for line := range strings.Lines(resp.Text) {
		prompt := withoutLabel(line)
		leaks := mentions(prompt, it.answer()) && !mentions(it.prompt(), it.answer())
		if len(made) == t.Paraphrases || seen[gate.Key(prompt)] || strings.HasSuffix(prompt, ":") ||
			t.seal.isNear(prompt) || leaks {
			continue
		}
		reworded := item{Vars: maps.Clone(it.Vars), Rubric: it.Rubric, where: it.where}
		reworded.Vars["prompt"], seen[gate.Key(prompt)] = prompt, true
		if why, err := t.fault(ctx, practiceSplit, reworded, reply); err != nil {
			return nil, err
		} else if why == "" {
			made = append(made, example{
				Messages: chat(t.System, prompt, reply), Kind: "paraphrase", Parent: fix.Parent,
				Author: teacher.Info().Name, Why: fix.Why, New: true,
			})
		}
	}
	return made, nil
}

var (
	listMark = regexp.MustCompile(`^\s*(?:[-*•]|\d+[.)])\s+|</?question>|\*\*`)
	label    = regexp.MustCompile(`(?i)^(?:(?:question|version|option|alternative|re(?:word|phras)\w*|paraphrase\w*) ?)+\d*:`)
)

// withoutLabel takes off what a model puts before each line of a list, such as "2. Question rephrased:".
func withoutLabel(line string) string {
	line = strings.TrimSpace(listMark.ReplaceAllString(line, ""))
	return strings.TrimSpace(label.ReplaceAllString(line, ""))
}

// mentions reports whether text holds the words of phrase.
func mentions(text, phrase string) bool {
	return strings.Contains(" "+gate.Key(text)+" ", " "+gate.Key(phrase)+" ")
}

// withCorrections returns the rows so far with those of one more round, which
// replace any earlier ones for the same prompts.
func withCorrections(rows, corrections []example) []example {
	replaced := map[string]bool{}
	for _, e := range corrections {
		replaced[e.prompt()] = true
	}
	var all []example
	for _, e := range rows {
		if e.New = false; e.Why == "" || !replaced[e.prompt()] {
			all = append(all, e)
		}
	}
	return append(all, corrections...)
}
