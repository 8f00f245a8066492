package polish

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/internal/prose/align"
	"github.com/hone/hone/internal/prose/markdown"
	"github.com/hone/hone/internal/small"
	"github.com/hone/hone/llm"
)

// A job is what the writers of one run share.
type job struct {
	rubric hone.Rubric
	// purpose is the spec's own prompt, if it has one.
	purpose                 string
	canEscalate, noSteering bool
	// failedAtFirst is what the original failed.
	failedAtFirst []hone.Verdict
	// tries counts the requests about each passage, by model, so that each is put in a new way.
	tries map[string]int
}

// An editor is a Writer whose draft is an earlier one, with some passages replaced.
type editor struct {
	model llm.Model
	*job
}

func (e editor) Info() llm.Info { return e.model.Info() }

// isModest reports whether the model rewords more than it is asked to, or copies.
func (e editor) isModest() bool { return small.Is(e.Info()) }

// nextTry returns how often the model has been asked about a text, and counts one more.
func (e editor) nextTry(text string) int {
	key := e.Info().Name + "\n" + text
	e.tries[key]++
	return e.tries[key] - 1
}

// Write mends the passages that are at fault. Only if that changes nothing does it turn to what
// no passage is to blame for, which costs more.
func (e editor) Write(ctx context.Context, b hone.Brief) (hone.Draft, error) {
	if e.failedAtFirst == nil {
		e.failedAtFirst = append([]hone.Verdict{}, b.Failed...)
	}
	if slices.ContainsFunc(b.Failed, e.wasBrokenByEditing) {
		b.Best, b.Failed = b.Original, e.failedAtFirst
	}
	document := markdown.Parse(b.Best)
	found := e.findFaults(document, b)
	var edits []udiff.Edit
	var stopped error
	for _, p := range passagesOf(document, found.inPassages) {
		p.mendByCode(e.rubric)
		if stopped == nil {
			stopped = e.mendByModel(ctx, b, &p)
		}
		if p.text != p.Of(b.Best) {
			edits = append(edits, udiff.Edit{Start: p.Start, End: p.End, New: p.text})
		}
	}
	// What was mended before a failure is kept. The next round meets that failure again.
	if text := applySafely(document, edits); text != b.Best {
		return hone.Draft{Text: text}, nil
	} else if stopped != nil {
		return hone.Draft{}, stopped
	}
	text, asked, err := e.mendBroadly(ctx, b, document, found.broad)
	if err == nil && !asked && found.inPassages == nil {
		err = e.blocked(found)
	}
	return hone.Draft{Text: text}, err
}

// wasBrokenByEditing is true of a check such as `changes`, which only a new start can meet.
func (e editor) wasBrokenByEditing(v hone.Verdict) bool {
	return e.criterion(v.ID).Check != nil && v.Spans == nil &&
		!slices.ContainsFunc(e.failedAtFirst, func(first hone.Verdict) bool { return first.ID == v.ID })
}

func (j *job) criterion(id string) hone.Criterion {
	return j.rubric[slices.IndexFunc(j.rubric, func(c hone.Criterion) bool { return c.ID == id })]
}

// blocked says why nothing could be tried, unless the next writer may do better.
func (e editor) blocked(found faults) error {
	switch {
	case found.broad != nil && e.canEscalate:
		return nil
	case found.broad != nil:
		return hone.BlockedError(cmp.Or(found.broad[0].criterion.ID, "a hidden criterion") + " points at no passage, and " +
			e.Info().Name + " is too small to edit a whole document; use a larger writer")
	case found.outOfBounds != nil:
		return hone.BlockedError("what fails " + strings.Join(found.outOfBounds, ", ") + " is in code, a link target, " +
			"front matter or indentation, which are never edited; change it yourself, or give the criterion `at: prose`")
	}
	return nil
}

// applySafely leaves out the edits that would change what is not prose. A passage alone cannot show
// that: the text of a link, for one, may be the name of its definition.
func applySafely(document *markdown.Document, edits []udiff.Edit) string {
	apply := func(edits []udiff.Edit) (string, bool) {
		text, err := udiff.Apply(document.Source, edits)
		return text, err == nil && slices.Equal(pieceTexts(document), pieceTexts(markdown.Parse(text)))
	}
	var safe func(edits []udiff.Edit) []udiff.Edit
	safe = func(edits []udiff.Edit) []udiff.Edit {
		if _, ok := apply(edits); ok {
			return edits
		} else if len(edits) == 1 {
			return nil
		}
		return slices.Concat(safe(edits[:len(edits)/2]), safe(edits[len(edits)/2:]))
	}
	if text, ok := apply(safe(edits)); ok {
		return text
	}
	return document.Source
}

func pieceTexts(d *markdown.Document, kinds ...markdown.Kind) (texts []string) {
	for _, p := range d.Pieces {
		if kinds == nil || slices.Contains(kinds, p.Kind) {
			texts = append(texts, strings.TrimSpace(p.Of(d.Source)))
		}
	}
	return texts
}

// keepsCode reports whether a broad edit left every block alone, and altered no code or target in a
// sentence. Those may come and go with their sentences.
func keepsCode(before, after *markdown.Document) bool {
	isAltered := func(c align.Change) bool { return c.Start < c.End && c.NewStart < c.NewEnd }
	return slices.Equal(pieceTexts(before, markdown.Block), pieceTexts(after, markdown.Block)) &&
		!slices.ContainsFunc(align.Changes(pieceTexts(before), pieceTexts(after)), isAltered)
}

// countFaults returns how many passages of a text the criterion objects to.
func countFaults(c hone.Criterion, text string) int { return len(check.Faults(c.Check, text)) }
