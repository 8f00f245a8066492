package hone

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/llm"
)

// The loop's own words in a prompt.
const (
	keepItUnder  = "Keep it under"
	takeCare     = "Take care"
	aboutTopic   = "Topic: "
	oneSentence  = "Write one sentence"
	shortTitle   = "Write a short title for the text above."
	textAlone    = "Reply with the text alone, and no remarks about it."
	bestSoFar    = "The best draft so far:"
	failsThese   = "It fails these:"
	failedThese  = "An earlier answer failed these:"
	brokeAnother = "Fixing one of these broke another."
	fixWhatFails = "fix what fails and keep the other requirements true."
	wholeText    = "Reply with the whole text and nothing else."
	thisIsTry    = "This is try"
	newAnswer    = "Write a new answer that meets every requirement"
	newVersion   = "Write a new version of the original that meets every requirement"
	ifInText     = "If you reply in text, these are the requirements:"
	notRun       = "no call was run"
	replyAgain   = "Reply again, with that put right."
	notRightYet  = "The answer is not right yet. Work it out again."
)

// A draft that has one of these was copied from its prompt.
var (
	firstScaffolding = []string{textAlone, ifInText}
	laterScaffolding = []string{
		bestSoFar, failsThese, failedThese, brokeAnother, fixWhatFails, wholeText, thisIsTry, newAnswer, newVersion,
		notRightYet, oneSentence, shortTitle, replyAgain,
	}
)

// messages returns the conversation that asks for a draft.
func (b Brief) messages() []llm.Message {
	stable, changing := b.prompt()
	asked := llm.Message{Role: llm.User, Content: stable, Stable: len(stable), Parts: Attached(b.Context)}
	var after []llm.Message
	switch {
	case b.failedCalls != nil:
		after = b.refusedCalls()
	case len(b.ToolTurns) == 0:
		asked.Content += changing
	case changing != "":
		after = []llm.Message{{Role: llm.User, Content: strings.TrimSpace(changing)}}
	}
	return slices.Concat(b.turns(), []llm.Message{asked}, b.ToolTurns, after)
}

// refusedCalls gives the feedback on calls as their tools' errors, which models are trained to act on.
// Told the same in the prompt, a small model repeats its call.
func (b Brief) refusedCalls() []llm.Message {
	var problems []string
	for _, problem := range b.Problems {
		problems = append(problems, problem.Feedback)
	}
	refusal := fmt.Sprintf("%s (%d): %s", notRun, b.Round, strings.Join(problems, "; "))
	calls := slices.Clone(b.failedCalls)
	turns := []llm.Message{{Role: llm.Assistant, Parts: &llm.Parts{ToolCalls: calls}}}
	for i := range calls {
		arguments, _ := calls[i].Object() // Chat templates fail on anything else.
		calls[i].ID, calls[i].Arguments = cmp.Or(calls[i].ID, fmt.Sprintf("call%05d", i)), string(arguments)
		result := &llm.Parts{CallID: calls[i].ID, Failed: true}
		turns = append(turns, llm.Message{Role: llm.ToolResult, Content: refusal, Parts: result})
	}
	return turns
}

// Prompt returns the brief as one message.
func (b Brief) Prompt() string {
	stable, changing := b.prompt()
	return stable + changing
}

// prompt returns the part that every round repeats, which providers cache,
// and the part that is this round's own.
func (b Brief) prompt() (stable, changing string) {
	if len(b.Tools.Offered)+len(b.ToolTurns) > 0 {
		return b.toolPrompt()
	}
	var p strings.Builder
	writeDocuments(&p, b.Context)
	p.WriteString(strings.TrimSpace(b.Task))
	writeList(&p, "Right answers to the most similar tasks, the nearest first:", b.similarAnswers())
	writeList(&p, "Requirements:", b.Requirements)
	split := p.Len()
	if b.room > 0 && len(b.Requirements) > 0 {
		fmt.Fprintf(&p, "\n- %s %d words.", keepItUnder, b.room)
	} else if b.room > 0 && b.piece {
		fmt.Fprintf(&p, "\n\n%s %d words.", keepItUnder, b.room)
	}
	problems := b.problemLines()
	if b.piece || b.plain && b.Draft+b.Original == "" { // The number keeps any two requests apart.
		writeList(&p, fmt.Sprintf("%s (%d):", takeCare, b.Round), problems)
		return p.String()[:split], p.String()[split:]
	}
	if b.Draft != "" {
		fmt.Fprintf(&p, "\n\n%s\n<draft>\n%s\n</draft>", bestSoFar, b.Draft)
		writeList(&p, failsThese, problems)
	} else {
		if b.Original != "" && !strings.Contains(p.String(), strings.TrimSpace(b.Original)) {
			fmt.Fprintf(&p, "\n\nThe original:\n<draft>\n%s\n</draft>", b.Original)
		}
		writeList(&p, failedThese, problems)
	}
	writeList(&p, brokeAnother+" "+mustHold(len(b.Together))+" at the same time:", b.Together)
	switch {
	case b.Draft != "":
		fmt.Fprintf(&p, "\n\nWrite draft %d: %s %s", b.Round, fixWhatFails, wholeText)
	case b.Original != "":
		fmt.Fprintf(&p, "\n\n%s %d. %s. %s", thisIsTry, b.Round, newVersion, wholeText)
	case b.Round > 1:
		fmt.Fprintf(&p, "\n\n%s %d. %s, and nothing else.", thisIsTry, b.Round, newAnswer)
	case b.Round == 1 && len(b.Requirements) > 0: // With none, the prompt stays the user's own, as an adapter learned it.
		p.WriteString("\n\n" + textAlone)
	}
	return p.String()[:split], p.String()[split:]
}

// toolPrompt is prompt for a writer that has tools. It must not talk the writer out of a call, so
// a first try that has to be one is the task alone.
func (b Brief) toolPrompt() (stable, changing string) {
	var p strings.Builder
	writeDocuments(&p, b.Context)
	p.WriteString(strings.TrimSpace(b.Task))
	if b.Tools.Choice != llm.MustCall {
		writeList(&p, ifInText, b.Requirements)
	}
	split := p.Len()
	if b.Round == 1 {
		return p.String(), ""
	}
	if b.Draft != "" {
		fmt.Fprintf(&p, "\n\n%s\n<draft>\n%s\n</draft>", bestSoFar, b.Draft)
	}
	problems := b.problemLines()
	if b.plain {
		writeList(&p, fmt.Sprintf("%s (%d):", takeCare, b.Round), problems)
	} else {
		writeList(&p, failedThese, problems)
		fmt.Fprintf(&p, "\n\n%s %d. %s", thisIsTry, b.Round, replyAgain)
	}
	return p.String()[:split], p.String()[split:]
}

func (b Brief) problemLines() []string {
	lines := make([]string, len(b.Problems))
	for i, problem := range b.Problems {
		lines[i] = problem.String()
	}
	return lines
}

func (p Problem) String() string {
	if p.Requirement == "" || p.Feedback == "" {
		return p.Requirement + p.Feedback
	}
	return p.Requirement + " (" + p.Feedback + ")"
}

func mustHold(n int) string {
	if n == 2 {
		return "Both must hold"
	}
	return "All must hold"
}

// writeDocuments leaves out attachments, which go beside the prompt.
func writeDocuments(p *strings.Builder, documents []Document) {
	for _, d := range documents {
		if d.Attachment == nil {
			fmt.Fprintf(p, "<context name=%q>\n%s\n</context>\n\n", d.Name, strings.TrimSpace(d.Text))
		}
	}
}

func writeList(p *strings.Builder, title string, items []string) {
	if len(items) > 0 {
		p.WriteString("\n\n" + title + "\n- " + strings.Join(items, "\n- "))
	}
}
