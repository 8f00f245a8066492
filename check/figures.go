package check

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/rubrics/figures"
)

// Figures passes a draft whose figures are all in the source, however they are written.
// Figures are numbers with their units, amounts, dates, times, URLs, e-mail addresses and
// identifiers: codes, and short labels in quotation marks. Of a JSON draft only the values
// are read.
//
// The source is the texts from. With none it is [hone.Submission.Source]: the check is a
// [hone.SubmissionCheck], and its Check method, which sees only a draft, returns an error.
func Figures(from ...string) Check {
	return &figuresCheck{from: strings.Join(from, "\n\n"), hasFrom: len(from) > 0}
}

type figuresCheck struct {
	from    string
	hasFrom bool

	// The last source is kept, since every draft of a run has the same one.
	mu         sync.Mutex
	lastText   string
	lastSource *figures.Source
}

func (c *figuresCheck) Requirement() string {
	return "Use no number, amount, date, time, link or identifier that you were not given."
}

func (c *figuresCheck) Check(ctx context.Context, draft string) (hone.Verdict, error) {
	if !c.hasFrom {
		return hone.Verdict{}, errors.New("the figures have no source; " +
			"give one to check.Figures, or call CheckSubmission")
	}
	return c.CheckSubmission(ctx, hone.Submission{Draft: draft})
}

func (c *figuresCheck) CheckSubmission(_ context.Context, s hone.Submission) (hone.Verdict, error) {
	text := c.sourceText(s)
	unsupported, total := c.source(text).Unsupported(s.Draft)
	switch {
	case total == 0:
		return pass("has no figures"), nil
	case len(unsupported) == 0:
		return pass("has %s, all in the source", plural(total, "figure")), nil
	case restsOnAttachment(text, s):
		return hone.Verdict{}, errAttachedSource
	}
	// The feedback quotes nothing of the source, which may be meant only for the judge.
	v := fail("not in the source: "+someOf(distinct(unsupported), brief),
		"use the figure that you were given, or leave it out", 1/float64(1+len(unsupported)))
	return blaming(v, unsupported), nil
}

var errAttachedSource = errors.New("part of the source is an image or a PDF, which code cannot read; " +
	"give its text in `from`, or have the judge decide")

// restsOnAttachment reports whether a source has the label of an image or a PDF. Failing a
// draft then would have the writer drop what it rightly read there.
func restsOnAttachment(source string, s hone.Submission) bool {
	return slices.ContainsFunc(s.Facts, func(d hone.Document) bool {
		return d.Attachment != nil && strings.Contains(source, d.Text)
	})
}

func (c *figuresCheck) sourceText(s hone.Submission) string {
	if c.hasFrom {
		return c.from
	}
	return s.Source()
}

func (c *figuresCheck) source(text string) *figures.Source {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lastSource == nil || c.lastText != text {
		c.lastText, c.lastSource = text, new(figures.NewSource(text))
	}
	return c.lastSource
}
