package train

import (
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/learn/finetune"
	"github.com/hone/hone/internal/learn/gate"
	"github.com/hone/hone/llm"
)

//go:embed replay.txt
var generalPrompts string

// replayPrompts returns the questions on which the student must stay as it was.
func (s *Session) replayPrompts() ([]item, error) {
	switch {
	case s.Replay != "":
		return readItems(s.Replay, cases.Layout{}, false)
	case s.NoReplay, s.Trainer.Command != "" && s.Student.Command != "":
		return nil, nil
	}
	var items []item
	for line := range strings.Lines(generalPrompts) {
		items = append(items, item{Vars: map[string]string{"prompt": strings.TrimSpace(line)}, where: fmt.Sprint("built-in replay prompt ", len(items)+1)})
	}
	return items, nil
}

var wholeSentences = regexp.MustCompile(`(?s)^.*[\pL)"][.!?](?:\s|$)`)

// replay returns the base's own replies to train on. One that names an answer
// of the retention set is left out, so that retention measures what was not
// rehearsed.
func (s *student) replay(ctx context.Context) ([]finetune.Row, error) {
	const mostTokens = 40
	items := slices.DeleteFunc(slices.Clone(s.replayItems), func(it item) bool { return s.seal.isNear(it.prompt()) })
	if len(items) == 0 {
		return nil, nil
	}
	replies, err := step(ctx, s.folder, "replay", []any{s.identity(), items}, func(ctx context.Context) ([]string, error) {
		if err := s.start(ctx); err != nil {
			return nil, err
		}
		return each(ctx, s.Session, s.Jobs, s.label+": replay rows", items, func(ctx context.Context, it item) (string, error) {
			resp, err := s.ask(ctx, it.prompt(), llm.Request{MaxTokens: mostTokens})
			if resp.Finish != llm.Complete {
				resp.Text = strings.TrimSpace(wholeSentences.FindString(resp.Text))
			}
			return resp.Text, err
		})
	})
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, it := range s.splits[retentionSplit] {
		keys = append(keys, " "+gate.Key(it.answer())+" ")
	}
	var rows []finetune.Row
	for i, it := range items {
		text := " " + gate.Key(it.prompt()+" "+replies[i]) + " "
		if replies[i] != "" && !slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(text, key) }) {
			rows = append(rows, finetune.Row{
				Messages: chat(s.System, it.prompt(), replies[i]), Kind: "replay", Parent: it.where,
				Author: "base",
			})
		}
	}
	return rows, nil
}
