package hone

import (
	"context"
	"regexp"
	"strings"

	"github.com/hone/hone/llm"
)

var (
	thinking  = regexp.MustCompile(`(?s)^\s*<think>.*?(</think>|$)`)
	draftTags = regexp.MustCompile(`(?s)^<draft>(.*)</draft>$`)
	// A preamble announces the text. "Here is your tracking number:" is content.
	preamble = regexp.MustCompile(`(?i)^(?:(?:sure|certainly|of course|okay|ok|absolutely)[,!.] *)?(?:here(?:['’]s| is)|below is) (?:the|a|an|my|your) ` +
		`(?:(?:[\w-]+,? ){0,3}(?:version|draft|revision|rewrite|attempt|reply|response|translation)\b[^\n:]{0,120}` +
		`|(?:revised|rewritten|corrected|improved|shortened) (?:text|answer|message|email|letter|essay|summary|code|function|json)\b[^\n:]{0,120})` +
		`(?::\s+|\.\s*\n)(?:-{3,}\s+)?`)
	// A compliance note is a last paragraph about the text itself.
	complianceNote = regexp.MustCompile(`(?i)\n\s*(?:-{3,}\s+)?[*_(\[]*(?:` +
		`word count\b[^\n]{0,40}|\d+ words[.*_)\]]+` +
		`|(?:note[*_]*:[*_]* *)?(?:(?:this|the above|the|my) (?:revised |new |updated )?(?:version|draft|revision|reply|response)|I(?: have|['’]ve)? (?:revised|shortened|rewritten|kept|made sure|ensured))\b` +
		`[^\n]*\b(?:requirements?|criteri(?:a|on)|rubric|constraints?|word (?:limit|count)|\d+ words)\b[^\n]*` +
		`|changes made[*_]*:[*_]*(?:\n+ *[-*\d][^\n]*)+)$`)
	codeBlock  = regexp.MustCompile("(?ms)^ *```[\\w+#-]* *\n(.*?)\n? *``` *$")
	wantsFence = regexp.MustCompile("(?i)code ?block|fence")
)

// withoutRemarks removes what a model says about its answer: its thinking,
// "Here is the revised version:" and notes on its own compliance.
func withoutRemarks(reply string, b Brief) string {
	text := trim(thinking.ReplaceAllString(reply, ""))
	asked := func(remark string) bool { // the rubric may demand those very words
		remark = strings.TrimSpace(remark)
		return strings.Contains(strings.Join(b.Requirements, "\n"), remark) || strings.Contains(b.Task, remark)
	}
	if remark := preamble.FindString(text); remark != "" && !asked(remark) {
		text = text[len(remark):]
	}
	for {
		tail := max(0, len(text)-2000)
		remark := complianceNote.FindString(text[tail:])
		if remark == "" || asked(remark) {
			break
		}
		text = trim(strings.TrimSuffix(text, remark))
	}
	return trim(draftTags.ReplaceAllString(text, "$1"))
}

// trim keeps the indentation of a first line of code.
func trim(text string) string {
	text = strings.TrimLeft(strings.TrimRight(text, " \t\r\n"), "\r\n")
	if strings.HasPrefix(text, "  ") && strings.Contains(text, "\n") || strings.HasPrefix(text, "\t") {
		return text
	}
	return strings.TrimSpace(text)
}

func firstCodeBlock(text string) string {
	if m := codeBlock.FindStringSubmatch(text); m != nil {
		return trim(m[1])
	}
	return text
}

// unwrap takes a draft out of the fence or the quotation marks that a model
// put around it, unless the task or a check wants them.
func (r *run) unwrap(ctx context.Context, text string) string {
	if !strings.Contains(text, "```") && !strings.HasPrefix(text, `"`) {
		return text
	}
	var wanted llm.Steering
	var quick []Check
	words := r.loop.Task
	for _, c := range r.rubric {
		words += "\n" + c.Text
		if steerer, ok := c.Check.(Steerer); ok {
			steerer.Steer(&wanted)
			quick = append(quick, steerer)
		}
	}
	inner := text
	switch blocks := codeBlock.FindAllString(text, 2); {
	case len(blocks) == 1 && (wanted.JSON || blocks[0] == text && !wantsFence.MatchString(words)):
		inner = firstCodeBlock(text)
	case r.small() && strings.Count(text, `"`) == 2 && strings.HasPrefix(text, `"`) && strings.HasSuffix(text, `"`) && !strings.Contains(words, "quot"):
		inner = trim(text[1 : len(text)-1])
	}
	for _, c := range quick {
		if passes(ctx, c, text) && !passes(ctx, c, inner) {
			return text
		}
	}
	return inner
}

func passes(ctx context.Context, c Check, text string) bool {
	v, err := c.Check(ctx, text)
	return err == nil && v.Outcome == Pass
}
