package wire

import (
	"cmp"
	"encoding/json"
	"math"
	"regexp"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/llm"
)

// An opening says whether a model's chat template opens the thinking tag, so that
// its replies start with thinking that only a closing tag marks.
type opening int

const (
	opensItself opening = iota
	templateMayOpen
	templateOpens
)

var (
	alwaysThinks = regexp.MustCompile(`(?i)thinking|qwq|\br1\b`)
	mayThink     = regexp.MustCompile(`(?i)think|reason|qwen3|glm|minimax|nemotron|deepseek`)
)

// openingOf guesses from a model's name. The model's replies correct the guess.
func openingOf(name string) opening {
	switch {
	case alwaysThinks.MatchString(name):
		return templateOpens
	case mayThink.MatchString(name):
		return templateMayOpen
	}
	return opensItself
}

// Tokens are a server's counts for one call. Input includes both kinds of cached token.
type Tokens struct{ Input, Output, CacheRead, CacheWrite int }

// A Reply collects one answer, whole or in pieces.
type Reply struct {
	// Finish is empty until the server says why the reply ended.
	Finish        llm.Finish
	Probabilities map[string]float64
	Tokens        Tokens
	StopSequence  string
	Refusal       string
	// Garbled marks a reply that was cut off by its own bytes, and not by the cap.
	Garbled bool
	// ContextFull marks one that the model's context may have cut off before the cap did.
	ContextFull bool

	text, thinking strings.Builder
	calls          []partialCall
	words, letters int
	inWord         bool
	maxTokens      int
	model          string

	onText func(string)
	// flowing is set once the answer has begun, so that pieces pass straight to onText.
	flowing bool
	// opening may hold pieces back, in case a closing tag shows them to be thinking.
	opening opening
	scanned int
}

// AddThinking takes a piece of thinking that the server set apart.
func (r *Reply) AddThinking(piece string) {
	r.thinking.WriteString(piece)
	r.count(piece)
}

// AddText takes a piece of the reply's content, which may start with thinking.
func (r *Reply) AddText(piece string) {
	r.text.WriteString(piece)
	r.count(piece)
	switch {
	case r.onText == nil || piece == "":
	case r.flowing:
		r.onText(piece)
	default:
		r.release()
	}
}

// release starts the flow of pieces once the text so far is known to be the answer's.
func (r *Reply) release() {
	const longestTag, mostScanned = 40, 64 << 20
	text := r.text.String()
	// While long thinking goes on, only the end of a tag can change the outcome.
	if len(text) > 4*longestTag && !strings.ContainsAny(text[len(text)-2*longestTag:], ">]▷") {
		return
	}
	if r.scanned += len(text); r.scanned > mostScanned {
		return // The answer is sent when the reply ends.
	}
	split := llm.SplitThinking(llm.Response{Text: text, Reasoning: r.thinking.String(), Finish: llm.CutOff})
	start := strings.TrimSpace(split.Text)
	mayBeTag := startsLikeTag(start) && len(start) < longestTag
	if start != "" && !mayBeTag && (r.opening == opensItself || split.Reasoning != "") {
		r.flowing = true
		r.onText(split.Text)
	}
}

func (r *Reply) count(piece string) {
	for _, letter := range piece {
		inWord := !unicode.IsSpace(letter)
		if inWord && !r.inWord {
			r.words++
		}
		r.letters, r.inWord = r.letters+1, inWord
	}
}

// fewestTokens is a low guess at the tokens received so far.
func (r *Reply) fewestTokens() int { return max(r.words, r.letters/5) }

// Overran reports whether the server has gone well past the cap. The caller then hangs up.
func (r *Reply) Overran() bool { return r.fewestTokens() > r.maxTokens+r.maxTokens/10+32 }

// response returns the reply with its thinking split off, and sends onText what was held back.
func (r *Reply) response(req llm.Request, price *llm.Price) llm.Response {
	resp := llm.Response{
		Text: r.text.String(), Reasoning: r.thinking.String(),
		Finish: r.Finish, TopTokens: r.Probabilities, StopSequence: r.StopSequence, Refusal: r.Refusal,
	}
	var called string
	resp.ToolCalls, called = r.toolCalls()
	t := r.Tokens
	resp.Usage = price.Bill(max(0, t.Input), max(0, t.Output), max(0, t.CacheRead), max(0, t.CacheWrite))
	switch generated := resp.Reasoning + resp.Text + called; {
	case r.Finish == "" && r.Overran():
		resp.Finish = llm.CutOff
		resp.Usage = price.Bill(cmp.Or(t.Input, req.EstimateTokens()), r.fewestTokens(), t.CacheRead, t.CacheWrite)
		resp.Usage.Estimated = true
	case r.Garbled, generated != "" && (resp.Usage.Tokens() == 0 || r.Finish == "" && t.Output <= 1):
		resp.Usage = price.Guess(req, generated)
	}
	if resp.Finish == llm.CutOff && !r.Garbled {
		resp.Cap = r.maxTokens
		if r.ContextFull && t.Output > 0 {
			resp.Cap = min(resp.Cap, t.Output)
		}
	}
	if called == "" && (req.Steering.JSON || req.Steering.Schema != nil) {
		resp = answerFromThinking(resp)
	}
	resp = llm.SplitThinking(resp)
	if r.opening == templateOpens && resp.Cap > 0 && resp.Reasoning == "" && leavesRoomToThink(req) {
		resp.Text, resp.Reasoning = "", resp.Text // It was cut off before the closing tag.
	}
	if r.onText != nil && !r.flowing && resp.Text != "" && resp.Finish != "" {
		r.onText(resp.Text)
	}
	return resp
}

// leavesRoomToThink is false for a request that dictates how the reply starts.
func leavesRoomToThink(req llm.Request) bool {
	s := req.Steering
	return req.TopTokens == 0 && !s.JSON && s.Schema == nil && s.Opening == "" && s.Choices == nil && s.Pattern == ""
}

// openingShownBy returns what a complete reply shows.
func (r *Reply) openingShownBy(resp llm.Response) opening {
	if r.thinking.Len() == 0 && resp.Reasoning != "" && !startsLikeTag(resp.Reasoning) {
		return templateOpens
	}
	return opensItself
}

func startsLikeTag(text string) bool {
	return strings.IndexAny(strings.TrimSpace(text), "<[◁") == 0
}

// answerFromThinking finds the JSON that LM Studio and vLLM file as thinking
// when a schema keeps the model from ever closing its tag.
func answerFromThinking(resp llm.Response) llm.Response {
	thinking := strings.TrimSpace(resp.Reasoning)
	if strings.TrimSpace(resp.Text) == "" && resp.Finish == llm.Complete && json.Valid([]byte(thinking)) {
		resp.Text, resp.Reasoning = thinking, ""
	}
	return resp
}

// TopTokens reads the probabilities of a token and its alternatives, as OpenAI and Ollama give them.
func TopTokens(token gjson.Result) map[string]float64 {
	if !token.Exists() {
		return nil
	}
	top := map[string]float64{}
	for _, t := range append([]gjson.Result{token}, token.Get("top_logprobs").Array()...) {
		top[t.Get("token").Str] = math.Exp(t.Get("logprob").Num)
	}
	return top
}
