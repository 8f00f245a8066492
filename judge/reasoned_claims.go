package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/prose"
)

// sentencesPerExcerpt is how many sentences share one excerpt of a source that is too long to show.
const sentencesPerExcerpt = 12

// showsSource reports whether the task and the context, as the judge sees them anyway, are all of c's source.
func (j Reasoned) showsSource(s hone.Submission, c hone.Criterion) bool {
	sameText := func(a, b hone.Document) bool { return a.Text == b.Text }
	source := s.Source()
	isUnseen := func(said string) bool { return !strings.Contains(source, strings.TrimSpace(said)) }
	return judgingOf(c).Source == "" && !slices.ContainsFunc(judgingOf(c).Hearsay, isUnseen) && s.System == "" &&
		len(s.History) == 0 && slices.EqualFunc(s.Facts, s.Context, sameText) &&
		source != "" && len(source) <= batchView.within(j.Info()).whole
}

// questionsOnClaims puts the draft to c's own source: whole if that fits, and otherwise a few
// sentences at a time, each with the passages that bear on them.
func (j Reasoned) questionsOnClaims(s hone.Submission, c hone.Criterion) ([]question, error) {
	g := newGrounding(withSpeakers(s), c, nil)
	if g.source.text == "" {
		return nil, noSource(c)
	}
	s.Criteria = hone.Rubric{c}
	q, room := question{s, g.source.text, "The source", g.attached}, batchView.within(j.Info())
	if len(q.source) <= room.whole {
		return []question{q}, nil
	}
	if err := g.validate(); err != nil {
		return nil, err
	}
	q.sourceTitle, q.Earlier = "The passages of a longer source that bear on the draft", nil
	sentences := prose.Sentences(s.Draft)
	if sentences == nil {
		sentences = []string{s.Draft}
	}
	var questions []question
	for some := range slices.Chunk(sentences, sentencesPerExcerpt) {
		q.Draft, q.source = strings.Join(some, "\n"), g.source.excerpt(some, room)
		questions = append(questions, q)
	}
	return questions, nil
}

// withSpeakers says who wrote each part of a conversation, since a party's word is not a fact.
func withSpeakers(s hone.Submission) hone.Submission {
	if s.System == "" && len(s.History) == 0 {
		return s
	}
	said := func(role, text string) string {
		if strings.TrimSpace(text) == "" {
			return ""
		}
		return "[" + role + "]\n" + text
	}
	s.System, s.Task, s.History = said("system", s.System), said("user", s.Task), slices.Clone(s.History)
	for i, m := range s.History {
		s.History[i].Content = said(m.Role, m.Content)
	}
	return s
}

// joined makes one verdict of those on two parts of a draft.
func joined(a, b hone.Verdict) hone.Verdict {
	v := a
	if a.Outcome == hone.Pass && b.Outcome == hone.Fail {
		v = b
	}
	v.Ungrounded, v.Reason = a.Ungrounded || b.Ungrounded, cmp.Or(v.Reason, b.Reason)
	return withFaults(v, slices.Concat(a.Faults.All(), b.Faults.All()))
}
