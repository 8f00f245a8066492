package judge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/internal/words"
	"github.com/hone/hone/llm"
)

var english, _ = check.Language("en") // The code is valid.

func isEnglish(ctx context.Context, text string) bool {
	v, err := english.Check(ctx, text)
	return err == nil && v.Outcome == hone.Pass && slices.ContainsFunc(words.Folded(text), words.IsStop)
}

// inEnglish translates claims that are in another language, and their hearsay, for a source that is English. Across
// languages a small model takes apologies for promises, and code cannot see which words are new.
func (j YesNo) inEnglish(ctx context.Context, g grounding) (_ grounding, err error) {
	if len(g.claims) == 0 || isEnglish(ctx, strings.Join(g.claims, " ")) {
		return g, nil
	}
	g.claims = slices.Clone(g.claims)
	for i := 0; i < len(g.claims) && err == nil; i++ {
		g.claims[i], err = j.translate(ctx, g.claims[i])
	}
	if err == nil && g.hearsay != "" && !isEnglish(ctx, g.hearsay) {
		g.hearsay, err = j.translate(ctx, g.hearsay)
		g.told = newSource(g.told.text + beforeHearsay + g.hearsay)
	}
	return g, err
}

// translate returns the text itself if it is long or was English after all, or if part of it may have been lost.
func (j YesNo) translate(ctx context.Context, text string) (string, error) {
	const mostBytes, spareTokens = 1500, 16
	if len(text) > mostBytes {
		return text, nil
	}
	req := withQuestion(workedTranslations, translationQuestion(text))
	req.MaxTokens, req.TopTokens = len(text)/2+spareTokens, 0
	resp, err := hone.Ask(ctx, j.Model, req)
	translation := oneLine(resp.Text)
	if err != nil || resp.Finish != llm.Complete || 2*utf8.RuneCountInString(translation) < utf8.RuneCountInString(text) {
		return text, err
	}
	own, now := words.Folded(text), words.Folded(translation)
	if changed := slices.DeleteFunc(slices.Clone(now), func(word string) bool { return slices.Contains(own, word) }); 4*len(changed) <= len(now) {
		return text, nil
	}
	return translation, nil
}

var workedTranslations = workedSentences("english.json", nil, translationQuestion)

func translationQuestion(text string) string {
	return fmt.Sprintf("Text: %s\nIn English?", textio.QuoteJSON(oneLine(text)))
}
