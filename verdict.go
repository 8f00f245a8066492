package hone

// An Outcome is what became of one criterion.
type Outcome string

// The outcomes. Only Pass counts towards a score.
const (
	Pass Outcome = "pass"
	Fail Outcome = "fail"
	// Skipped criteria were not asked.
	Skipped Outcome = "skipped"
	// Error means that there was no usable answer.
	Error Outcome = "error"
)

// A Verdict is the outcome of one criterion on one draft.
type Verdict struct {
	ID      string  `json:"id"`
	Outcome Outcome `json:"verdict"`
	// Reason says what was found, and Fix what to do about it.
	Reason string `json:"reason"`
	Fix    string `json:"fix"`
	// Faults are what a judge found wrong, each in its place. A verdict that passes may have minor ones.
	Faults *Faults `json:"faults,omitempty"`
	// Quote is the passage that the verdict rests on.
	Quote string `json:"quote,omitempty"`
	// Spans are the passages of the draft that are at fault. The writer is shown them.
	Spans *Spans `json:"spans,omitempty"`
	// Missing are texts that the draft would pass with, if they were added to it. In one,
	// "…" stands for words of the writer's own.
	Missing *Spans `json:"-"`
	// Ungrounded is set when the judge quoted what is not in the draft.
	Ungrounded bool     `json:"ungrounded,omitempty"`
	Score      *float64 `json:"score,omitempty"`
	// Confidence is a yes-no judge's probability that the criterion is met.
	Confidence *float64 `json:"confidence,omitempty"`
	// Nearness, from 0 to 1, says how close a failure came. It orders drafts
	// of equal score and shows whether revising helps.
	Nearness float64 `json:"-"`
	// Malformed marks a failure due to the draft's form, such as JSON that
	// does not parse. It sends no run to review while that can be mended.
	Malformed bool `json:"-"`
}

func (v Verdict) decided() bool { return v.Outcome == Pass || v.Outcome == Fail }

// decidedIn returns the first Pass or Fail that a judge gave on a criterion.
func decidedIn(answers []Verdict, id string) (Verdict, bool) {
	for _, v := range answers {
		if v.ID == id && v.decided() {
			return v, true
		}
	}
	return Verdict{}, false
}

// A Span is a passage of a draft.
type Span struct {
	Text string `json:"text"`
}

// Spans are passages in the draft's order. A Verdict points to them so that
// verdicts can be compared with ==.
type Spans []Span

// NewSpans returns a span for each text, or nil if there is none.
func NewSpans(texts ...string) *Spans {
	if len(texts) == 0 {
		return nil
	}
	spans := make(Spans, len(texts))
	for i, text := range texts {
		spans[i].Text = text
	}
	return &spans
}

// Texts returns the text of each span. s may be nil.
func (s *Spans) Texts() []string {
	if s == nil {
		return nil
	}
	texts := make([]string, len(*s))
	for i, span := range *s {
		texts[i] = span.Text
	}
	return texts
}

// completeID names the built-in criterion that a draft fails if it is empty, cut off or senseless.
const completeID = "complete"
