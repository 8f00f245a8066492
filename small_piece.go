package hone

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/llm"
)

// Caps on a piece, in tokens.
const titleTokens, sentenceTokens = 30, 70

// pieceBrief returns the brief for what fills the next gap. whole is the brief for a whole draft.
func (a smallAid) pieceBrief(ctx context.Context, r *run, whole Brief) Brief {
	g, base := a.nextGap(r.history)
	draft := r.rounds[base]
	b := whole
	b.Problems, b.Together, b.Original, b.piece = nil, nil, "", true
	b.Steering = llm.Steering{BannedChars: whole.Steering.BannedChars, BannedWords: whole.Steering.BannedWords}
	if g.kind == gapPart { // The same prompt gives another answer.
		return b
	}
	b.Examples, b.Requirements = nil, nil
	if g.kind == gapBody { // The opening that the draft stopped at is the request that it repeated.
		b.Task = r.wanted.Opening
		return b
	}
	requirement, missing := r.rubric[g.criterion].Text, draft.Criteria[g.criterion].Missing.Texts()
	topic := aboutTopic + strings.TrimSpace(whole.Task) + "\n\n" + oneSentence
	b.room, b.maxTokens = 0, sentenceTokens
	switch {
	case g.kind == gapTitle:
		b.Task, b.Context, b.History, b.maxTokens = draft.Output+"\n\n"+shortTitle, nil, nil, titleTokens
	case g.kind == gapAct:
		b.Task = topic + " that " + withFirst(unicode.ToLower, requirement)
	case hasBlank(missing[0]):
		b.Task = topic + ". " + requirement
	default:
		const mostInASentence = 2
		wanted := slices.Compact(missing)
		wanted = wanted[:min(len(wanted), mostInASentence)]
		b.Task = fmt.Sprintf(`%s on this topic that includes "%s".`, topic, strings.Join(wanted, `" and "`))
		// A sentence is made to open with a label, or with a word that the model left out again.
		opening := withFirst(unicode.ToUpper, missing[0])
		if !r.loop.NoSteering && (base < len(r.rounds)-1 || opening == missing[0]) &&
			isNearer(ctx, r.rubric[g.criterion].Check, prose.Append(draft.Output, opening), draft.Criteria[g.criterion]) {
			b.Steering.Opening = opening
		}
	}
	return b
}

// splice returns the draft that has the gap, with the piece added. If the piece is of no use, the
// draft is as it was.
func (a smallAid) splice(ctx context.Context, r *run, piece Draft) Draft {
	g, base := a.nextGap(r.history)
	draft, wanted := r.rounds[base], r.wanted
	if g.kind == gapBody {
		piece.Text = prose.WithOpening(piece.Text, wanted.Opening)
		return piece
	}
	isWhole := !piece.CutOff && len(piece.Text) >= len(draft.Output) && g.kind != gapPart && g.kind != gapAct
	if isWhole && len(r.failingQuickly(ctx, piece.Text)) == 0 { // The writer has answered the whole task anew.
		return piece
	}
	// A fixed opening and closing stay at the ends.
	body := strings.TrimSuffix(strings.TrimPrefix(draft.Output, wanted.Opening), wanted.Closing)
	start := strings.Index(draft.Output, strings.TrimSpace(body))
	body = strings.TrimSpace(body)
	before, after := draft.Output[:start], draft.Output[start+len(body):]

	c, failed := r.rubric[g.criterion], draft.Criteria[g.criterion]
	for _, longer := range r.additions(g.kind, c, failed.Missing.Texts(), body, piece) {
		if text := before + longer + after; c.Check == nil || isNearer(ctx, c.Check, text, failed) {
			return Draft{Text: text}
		}
	}
	return Draft{Text: draft.Output}
}

// additions returns the ways in which a piece could be added to the body of a draft.
func (r *run) additions(kind gapKind, c Criterion, missing []string, body string, piece Draft) (bodies []string) {
	switch kind {
	case gapTitle:
		line, _, ended := strings.Cut(piece.Text, "\n")
		title := strings.Trim(strings.TrimPrefix(strings.Trim(line, `#* `), "Title:"), `"*<>. `)
		if title != "" && (ended || !piece.CutOff) && !strings.Contains(body, title) {
			bodies = []string{strings.Replace(missing[0], anyWords, title, 1) + "\n\n" + body}
		}
	case gapPart:
		separator := strings.TrimSuffix(missing[0], "\n"+anyWords)
		parts := prose.Parts(piece.Text, separator)
		if piece.CutOff && len(parts) > 0 {
			parts = parts[:len(parts)-1]
		}
		parts = slices.DeleteFunc(parts, func(part string) bool { return prose.Resembles(part, body) })
		if len(parts) > 0 {
			parts = append(prose.Parts(body, separator), parts[:min(len(parts), len(missing))]...)
			bodies = []string{strings.Join(parts, "\n\n"+separator+"\n\n")}
		}
	default:
		for _, sentence := range prose.NewSentences(strings.Trim(piece.Text, `"`), body+"\n\n"+r.loop.Task) {
			if kind == gapAct && comesFirst.MatchString(c.Text) {
				bodies = append(bodies, prose.Prepend(body, sentence))
			} else {
				bodies = append(bodies, prose.Append(body, sentence))
			}
		}
	}
	return bodies
}

func isNearer(ctx context.Context, c Check, text string, before Verdict) bool {
	v, err := c.Check(ctx, text)
	return err == nil && (v.Outcome == Pass || v.Nearness > before.Nearness)
}

func withFirst(change func(rune) rune, text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(change(first)) + text[size:]
}
