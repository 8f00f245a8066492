package small

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hone/hone/internal/prose"
	"github.com/hone/hone/llm"
)

const (
	oneSentence = "Write one sentence"
	shortTitle  = "Write a short title for the text above."
)

// Wording returns the fixed sentences of the requests for pieces, which no draft should have.
func Wording() []string { return []string{oneSentence, shortTitle} }

// Caps on a piece, in tokens.
const titleTokens, sentenceTokens = 30, 70

// A PieceRequest asks for what fills a gap that is neither a [Body] nor a [Part].
type PieceRequest struct {
	Task      string
	MaxTokens int
	// Alone says that the task needs no context and no earlier turns.
	Alone bool
	// Opening, if set, is a text that the piece could be made to start with.
	Opening string
}

// Request returns how to ask for g's piece. isRetry says that an earlier piece did not help.
func (g Gap) Request(task, draft string, isRetry bool) PieceRequest {
	topic := "Topic: " + strings.TrimSpace(task) + "\n\n" + oneSentence
	req := PieceRequest{MaxTokens: sentenceTokens}
	switch {
	case g.Kind == title:
		return PieceRequest{Task: draft + "\n\n" + shortTitle, MaxTokens: titleTokens, Alone: true}
	case g.Kind == act:
		req.Task = topic + " that " + withFirst(unicode.ToLower, g.requirement)
	case hasBlank(g.missing[0]):
		req.Task = topic + ". " + g.requirement
	default:
		const mostInASentence = 2
		wanted := slices.Compact(slices.Clone(g.missing))
		wanted = wanted[:min(len(wanted), mostInASentence)]
		req.Task = fmt.Sprintf(`%s on this topic that includes "%s".`, topic, strings.Join(wanted, `" and "`))
		// A sentence is made to open with a label, or with a word that the model left out again.
		if opening := withFirst(unicode.ToUpper, g.missing[0]); isRetry || opening == g.missing[0] {
			req.Opening = opening
		}
	}
	return req
}

// A Piece is a writer's reply to a request for one.
type Piece struct {
	Text   string
	CutOff bool
}

// MayBeWhole reports whether a piece could be a new answer to the whole task.
func (g Gap) MayBeWhole(draft string, piece Piece) bool {
	return !piece.CutOff && len(piece.Text) >= len(draft) && g.Kind != Part && g.Kind != act
}

// Fillings returns the ways in which a piece could be added to a draft. A fixed opening and closing stay at the ends.
func (g Gap) Fillings(task, draft string, wanted llm.Steering, piece Piece) (texts []string) {
	body := strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(draft, wanted.Opening), wanted.Closing))
	before, after, _ := strings.Cut(draft, body)
	for _, longer := range g.additions(task, body, piece) {
		texts = append(texts, before+longer+after)
	}
	return texts
}

func (g Gap) additions(task, body string, piece Piece) (bodies []string) {
	switch missing := g.missing; g.Kind {
	case title:
		line, _, ended := strings.Cut(piece.Text, "\n")
		title := strings.Trim(strings.TrimPrefix(strings.Trim(line, `#* `), "Title:"), `"*<>. `)
		if title != "" && (ended || !piece.CutOff) && !strings.Contains(body, title) {
			bodies = []string{strings.Replace(missing[0], anyWords, title, 1) + "\n\n" + body}
		}
	case Part:
		separator := strings.TrimSuffix(missing[0], "\n"+anyWords)
		parts := Parts(piece.Text, separator)
		if piece.CutOff && len(parts) > 0 {
			parts = parts[:len(parts)-1]
		}
		parts = slices.DeleteFunc(parts, func(part string) bool { return prose.Resembles(part, body) })
		if len(parts) > 0 {
			parts = append(Parts(body, separator), parts[:min(len(parts), len(missing))]...)
			bodies = []string{strings.Join(parts, "\n\n"+separator+"\n\n")}
		}
	default:
		for _, sentence := range NewSentences(strings.Trim(piece.Text, `"`), body+"\n\n"+task) {
			if g.Kind == act && comesFirst.MatchString(g.requirement) {
				bodies = append(bodies, Prepend(body, sentence))
			} else {
				bodies = append(bodies, Append(body, sentence))
			}
		}
	}
	return bodies
}

func withFirst(change func(rune) rune, text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(change(first)) + text[size:]
}
