package translate

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/small"
)

const readingPrompt = `You are taking notes for the translators of a book into %[1]s. Read its next section.
%[2]s
<section>
%[3]s
</section>

Reply with JSON only: {"terms": [{"term": "…", "rendering": "…"%[4]s}], "summary": "…"}
"terms": the names of people, creatures and places, and the book's own special terms, that are not settled yet. No ordinary words. "term" is exactly as in the section, without an article. "rendering" is its %[1]s form, without an article.%[5]s
"summary": the book so far, with this section, in at most %[6]d words.`

// A small model is asked for less, since it gives every name a voice and every form a fault.
const (
	speechField = `, "speech": "…"`
	speechHelp  = ` If that inflects, give each form, parted by " / ". "speech": for a character who speaks here and has no voice yet, settled or not, ` +
		`how they should speak in the translation, in a few words: formality, pronouns, manner. Otherwise "".`
)

const readingSchema = `{"type":"object","properties":{"terms":{"type":"array","maxItems":%d,"items":{"type":"object","properties":` +
	`{"term":{"type":"string"},"rendering":{"type":"string"}%s},"required":["term","rendering"],"additionalProperties":false}},` +
	`"summary":{"type":"string"}},"required":["terms","summary"],"additionalProperties":false}`

// A reading is a model's notes on one section.
type reading struct {
	Terms   []struct{ Term, Rendering, Speech string }
	Summary string
}

func (t *Translator) unread() []*section {
	if small.Is(t.writer.Info()) && t.Language.IsLatin() { // It copies names anyway, and its wrong renderings would be enforced.
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.sections), func(s *section) bool {
		_, isRead := t.notes.summaryAfter(s)
		return isRead || t.NotesPath == ""
	})
}

// read takes notes on each section that has none. The whole book comes first, so that no passage has to be done again for a later term.
func (t *Translator) read(ctx context.Context, mode fs.FileMode) error {
	unread, unusable := t.unread(), 0
	for i, s := range t.sections {
		if len(unread) == 0 || s != unread[0] {
			continue
		}
		unread = unread[1:]
		soFar := ""
		if i > 0 {
			soFar, _ = t.notes.summaryAfter(t.sections[i-1])
		}
		r, err := t.readSection(ctx, s, soFar)
		if err == nil { // A person may have corrected the file meanwhile.
			t.notes, err = readNotes(t.NotesPath, t.Language)
		}
		if err != nil {
			return err
		} else if r == nil {
			r, unusable = &reading{Summary: soFar}, unusable+1
		}
		t.addNotes(s, *r)
		if err := t.notes.write(t.NotesPath, mode); err != nil {
			return err
		}
		t.OnProgress("taking notes", i+1, len(t.sections))
	}
	if unusable > 0 {
		t.Note(fmt.Sprintf("%s gave no usable notes on %s, so names there may vary. You can add them to %s.",
			t.writer.Info().Name, report.Count(unusable, "section"), t.NotesPath))
	}
	return nil
}

// readSection returns nil if the model works, but gives nothing usable.
func (t *Translator) readSection(ctx context.Context, s *section, soFar string) (r *reading, err error) {
	var known strings.Builder
	if soFar != "" {
		known.WriteString("\nSo far: " + soFar + "\n")
	}
	for _, term := range t.termsIn(s.text, nil) {
		fmt.Fprintf(&known, "Settled: %s is %s", term.Source, term.Rendering)
		if t.notes.Voices[term.Source] != "" {
			known.WriteString(", and has a voice")
		}
		known.WriteString("\n")
	}
	task := fmt.Sprintf(readingPrompt, t.Language.Name(), known.String(), s.text, speechField, speechHelp, 80)
	schema := fmt.Sprintf(readingSchema, 60, `,"speech":{"type":"string"}`)
	if small.Is(t.writer.Info()) {
		task, schema = fmt.Sprintf(readingPrompt, t.Language.Name(), known.String(), s.text, "", "", 30), fmt.Sprintf(readingSchema, 8, "")
	}
	fits, err := check.JSON(json.RawMessage(schema))
	if err != nil {
		return nil, err
	}
	loop := hone.Loop{
		Task: task, Writer: hone.ModelWriter{Model: t.writer}, Rubric: hone.Rubric{{ID: "json", Check: fits}}, AllowRepeats: true,
		Limits: hone.Limits{Rounds: 2, Time: t.Batch.Recipe.Overrides.Time},
	}
	err = t.Batch.Series.Do(ctx, "notes "+s.id(), func(ctx context.Context) error {
		switch result, err := loop.Run(ctx); {
		case err != nil:
			return err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case result.Cause == hone.CauseOuterLimit:
			return batch.ErrBudget
		case !runner.Settled(result) && result.Cause != hone.CauseRefusal:
			return fmt.Errorf("%w while it took notes: %s", batch.ErrOutage, result.Error)
		case result.Passed:
			return json.Unmarshal([]byte(result.Output), &r)
		}
		return nil
	})
	return r, err
}

// addNotes keeps the terms that the section has, and that come up again. The first rendering stands.
func (t *Translator) addNotes(s *section, r reading) {
	oneLine := func(text string, width int) string {
		return report.Clip(strings.Join(strings.Fields(text), " "), width)
	}
	for _, entry := range r.Terms {
		term, rendering := strings.TrimSpace(entry.Term), strings.Join(strings.Fields(entry.Rendering), " ")
		_, rest, _ := strings.Cut(t.text, term)
		if len(term) > longestTerm || !strings.Contains(rest, term) || t.namedIn(s.text, map[string]string{term: ""}) == nil {
			continue
		}
		if _, known := t.notes.Terms[term]; !known && rendering != "" && len(rendering) <= longestVoice && len(t.notes.Terms) < mostTerms {
			t.notes.Terms[term] = rendering
		}
		if _, known := t.notes.Voices[term]; !known && strings.TrimSpace(entry.Speech) != "" && len(t.notes.Voices) < mostTerms {
			t.notes.Voices[term] = oneLine(entry.Speech, longestVoice)
		}
	}
	t.notes.Summaries = append(t.notes.Summaries, Summary{In: s.chapter, ID: s.id(), Text: oneLine(r.Summary, longestSummary)})
}
