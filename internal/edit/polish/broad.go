package polish

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/edit"
	"github.com/hone/hone/internal/prose/markdown"
	"github.com/hone/hone/llm"
)

// An excerpt is whole lines of the document, and what is wrong with them.
type excerpt struct {
	markdown.Range
	problems []string
}

// mendBroadly has the model choose what to change, for faults that lie in no one passage. asked is
// false if the model is too small for that.
func (e editor) mendBroadly(
	ctx context.Context, b hone.Brief, d *markdown.Document, faults []fault,
) (text string, asked bool, err error) {
	text = d.Source
	for _, x := range slices.Backward(e.excerptsFor(d, faults, b.Round)) {
		if e.Info().Small && x.End-x.Start > mostForASmallModel {
			continue
		}
		asked = true
		mended, err := e.mendExcerpt(ctx, b, text, x)
		if err != nil && text == d.Source {
			return text, true, err
		} else if err != nil {
			break // What was mended is kept, and the next round meets the failure again.
		}
		text = mended
	}
	return text, asked, nil
}

// The most bytes that are shown at once.
const (
	mostForASmallModel = 1500
	mostShown          = 60_000
)

// excerptsFor returns excerpts that are in order and apart. A fault with a place gets its sections.
// One without gets the whole document or, if that is too long, another part of it in each round.
func (e editor) excerptsFor(d *markdown.Document, faults []fault, round int) (excerpts []excerpt) {
	room := mostShown
	if context := e.Info().Context; context > 0 {
		room = min(room, context*3/2) // Half of it, at three bytes a token.
	}
	sections, parts := sectionsOf(d, sectionSize), sectionsOf(d, room)
	for _, f := range faults {
		x := excerpt{parts[len(parts)-1-round%len(parts)], []string{f.problem(f.Of(d.Source))}}
		if own := markdown.Overlapping(sections, f.Range); f.Start < f.End {
			x.Range = union(own[0], own[len(own)-1])
		}
		excerpts = append(excerpts, x)
	}
	slices.SortStableFunc(excerpts, func(a, b excerpt) int { return a.Start - b.Start })
	var merged []excerpt
	for _, x := range excerpts {
		if last := len(merged) - 1; last >= 0 && x.Start < merged[last].End {
			problems := slices.Compact(append(merged[last].problems, x.problems...))
			merged[last] = excerpt{union(x.Range, merged[last].Range), problems}
		} else {
			merged = append(merged, x)
		}
	}
	return merged
}

// mendExcerpt returns the document as it was if no reply can be used.
func (e editor) mendExcerpt(ctx context.Context, b hone.Brief, document string, x excerpt) (string, error) {
	file, format := edit.File{Path: "document.md", Text: x.Of(document)}, edit.WholeFiles
	if !e.Info().Small {
		format = "Reply with the file's path on a line, then a code block. " + edit.Replacements
	}
	shown := e.background(b) + edit.Show([]edit.File{file})
	if file.Text != document {
		shown += "That is one part of a longer document.\n\n"
	}
	prompt := shown + "Fix these, changing as little as you can. Leave code, link targets and front matter alone.\n- " +
		strings.Join(x.problems, "\n- ") + "\n\n" + format
	objection := ""
	for range triesInARound {
		resp, err := hone.Ask(ctx, e.model, llm.Request{System: b.System, Messages: []llm.Message{
			{Role: llm.User, Content: prompt + objection, Stable: len(shown), Parts: hone.Attached(b.Context)},
		}})
		if err != nil {
			return document, err
		}
		text, err := edit.Rewrite(file, resp.Text)
		if x.End == len(document) && !strings.HasSuffix(document, "\n") {
			text = strings.TrimRight(text, "\r\n")
		}
		text = document[:x.Start] + text + document[x.End:]
		switch {
		case resp.Finish != llm.Complete:
			err = errors.New("it was cut off; change less")
		case err == nil && !keepsCode(markdown.Parse(document), markdown.Parse(text)):
			err = errors.New("it changed code, a link target or the front matter")
		case err == nil:
			return text, nil
		}
		objection = "\n\nYour last reply was not used: " + err.Error() + "."
	}
	return document, nil
}
