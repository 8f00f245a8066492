// Package translate is `hone translate`. It reads a book once for its notes, and then makes one run
// for each passage, with the chapters side by side.
package translate

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/internal/batch"
	"github.com/hone/hone/internal/book"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/small"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/translate/passage"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/spec"
)

// A Translator makes one translation of a book. Call Plan, and then Run.
type Translator struct {
	Batch    batch.Batch
	Models   *spec.Models
	Book     *book.Book
	Language passage.Language
	Glossary []check.Term
	// NotesPath is "" to do without notes.
	NotesPath string
	// OnProgress and Note may be called from any goroutine, but one call at a time.
	OnProgress func(stage string, done, total int)
	Note       func(string)

	writer llm.Model
	// text is the whole source without its tags, and vocabulary its words.
	text       string
	vocabulary map[string]bool
	notes      Notes
	// chapters hold the passages, and labels those of the titles and contents.
	chapters [][]piece
	labels   []piece
	sections []*section
	progress
}

// A piece is some paragraphs of a chapter.
type piece struct {
	chapter string
	// first is the number of its first paragraph there.
	first      int
	paragraphs []*book.Paragraph
	// summarised is the section whose summary goes with it, if any: the one before, for the piece that opens its own.
	summarised *section
	isApart    bool
}

func (p piece) text() string {
	texts := make([]string, len(p.paragraphs))
	for i, paragraph := range p.paragraphs {
		texts[i] = paragraph.Text
	}
	return strings.Join(texts, passage.Gap)
}

// A section is the text that one call takes notes on.
type section struct{ chapter, text string }

func (s *section) id() string { return fmt.Sprintf("%.5x", sha256.Sum256([]byte(s.text))) }

// sizes are those of a passage, in bytes and in paragraphs.
type sizes struct{ bytes, paragraphs int }

const mostParagraphs = 40

// sizesFor leaves room in a model's context for the passage before, its translation, a draft and a revision.
func sizesFor(model llm.Info) sizes {
	s := sizes{bytes: 4000, paragraphs: mostParagraphs}
	if small.Is(model) {
		s = sizes{bytes: 1000, paragraphs: 1} // It merges paragraphs.
	}
	for _, tokens := range []int{model.Context / 4, model.MaxTokens} {
		if tokens > 0 {
			s.bytes = min(s.bytes, tokens*3/2)
		}
	}
	return s
}

// parted returns runs of items, each of at most some bytes and some items, or else of one. Among the places near a run's
// limit it takes the one that the text there picks, so that after an edit of the source the later runs soon are the same again.
func parted[T any](items []T, textOf func(T) string, most sizes) (runs [][]T) {
	for len(items) > 0 {
		end, size, lowest := 1, 0, ""
		for i, item := range items {
			if size += len(textOf(item)); size > most.bytes || i == most.paragraphs {
				break
			}
			sum := fmt.Sprintf("%x", sha256.Sum256([]byte(textOf(item))))
			if isEarly := 5*size < 3*most.bytes && 5*(i+1) < 3*most.paragraphs; isEarly || i == len(items)-1 {
				end = i + 1
			} else if lowest == "" || sum < lowest {
				end, lowest = i+1, sum
			}
		}
		runs, items = append(runs, items[:end]), items[end:]
	}
	return runs
}

func (s sizes) cut(c book.Chapter, paragraphs []*book.Paragraph) (pieces []piece) {
	first := 1
	for _, some := range parted(paragraphs, func(p *book.Paragraph) string { return p.Text }, s) {
		pieces, first = append(pieces, piece{chapter: c.Name, first: first, paragraphs: some, isApart: c.IsApart}), first+len(some)
	}
	return pieces
}

// Plan cuts the book into passages, and returns what those that are not done will take if their first drafts pass. It spends nothing.
func (t *Translator) Plan(ctx context.Context) (e Estimate, err error) {
	if err = t.inspect(ctx); err != nil {
		return e, err
	}
	if t.notes, err = readNotes(t.NotesPath, t.Language); err != nil {
		return e, err
	}
	if t.writer, err = t.Models.Writer(ctx, t.Batch.Recipe.Spec); err != nil {
		return e, err
	}
	const passagesToASection = 4 // Or as many short ones as take the same room.
	size := sizesFor(t.writer.Info())
	var earlier *section
	for _, c := range t.Book.Chapters {
		if c.IsLabels {
			t.labels = size.cut(c, t.newLabels(c))
			continue
		}
		pieces := size.cut(c, c.Paragraphs)
		if t.chapters = append(t.chapters, pieces); c.IsApart {
			continue
		}
		for _, some := range parted(pieces, piece.text, sizes{passagesToASection * size.bytes, passagesToASection * mostParagraphs / size.paragraphs}) {
			s := &section{chapter: c.Name}
			for i, p := range some {
				some[i].summarised, s.text = earlier, strings.TrimSpace(s.text+passage.Gap+book.Plain(p.text()))
				earlier = s
			}
			t.sections = append(t.sections, s)
		}
	}
	return t.estimate(ctx)
}

// inspect finds the slips that would spoil every passage.
func (t *Translator) inspect(ctx context.Context) error {
	var text strings.Builder
	foreign := 0
	for _, c := range t.Book.Chapters {
		for _, p := range c.Paragraphs {
			const enough = 2000
			plain := book.Plain(p.Text)
			if text.WriteString(plain + passage.Gap); foreign < enough && !t.Language.Includes(plain) {
				foreign += len(plain)
			}
		}
	}
	t.text, t.vocabulary = text.String(), map[string]bool{}
	for w := range wordsOf.All(t.text) {
		t.vocabulary[w.Text] = true
	}
	if foreign < 2000 && 4*foreign < len(t.text) && t.Language.Includes(t.text) {
		return fmt.Errorf("the text is in %s already; --to names the language of the translation", t.Language.Name())
	}
	if t.Glossary != nil {
		if v, _ := check.Glossary(t.Glossary, t.text).Check(ctx, ""); v.Outcome != hone.Pass && v.Outcome != hone.Fail {
			return errors.New("the book has the glossary's renderings and none of its terms; put the column of terms first")
		}
	}
	return nil
}

// job returns the run for a piece. headings are more terms, for a table of contents.
func (t *Translator) job(p piece, before []*book.Paragraph, headings []check.Term) runner.Job {
	in := passage.Passage{Language: t.Language}
	var sources, translations []string
	for _, paragraph := range before {
		if paragraph.Translation != "" {
			sources, translations = append(sources, paragraph.Text), append(translations, paragraph.Translation)
		}
	}
	in.Before, in.Rendered = strings.Join(sources, passage.Gap), strings.Join(translations, passage.Gap)
	in.Terms, in.Notes = t.termsIn(book.Plain(p.text()), headings), t.notesOn(p, before)
	return runner.Job{
		Kind: store.Passage, Recipe: t.Batch.Recipe, Lessons: runner.NoLessons, Local: true,
		Input: runner.Input{Vars: map[string]string{"input": p.text()}, Passage: &in}.Under(t.Batch.Vars),
	}
}
