package check

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/abadojack/whatlanggo"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/words"
)

// Language passes a draft in the language with this ISO 639-1 code, and one
// that is too short to tell.
func Language(code string) (Check, error) {
	want, ok := languageOf(strings.ToLower(strings.TrimSpace(code)))
	if !ok {
		return nil, fmt.Errorf("%q is not a language that hone can detect; "+
			"use an ISO 639-1 code such as en or ja, or a sentence for the judge", code)
	}
	name := languageName(want)
	return &rule{requirement: "Write in " + name + ".", test: func(text string) hone.Verdict {
		switch got, sure := detect(text, want); {
		case !sure:
			return pass("too short to tell its language")
		case got != want:
			reason := "is not in " + name
			if isCertainly(got, text) {
				reason = "looks like " + languageName(got)
			}
			return fail(reason, "write all of it in "+name, 0)
		}
		return pass("is in %s", name)
	}}, nil
}

// otherCodes are those that the detector does not give its languages.
var otherCodes = map[string]whatlanggo.Lang{"fa": whatlanggo.Pes, "yi": whatlanggo.Ydd, "no": whatlanggo.Nob}

func languageOf(code string) (whatlanggo.Lang, bool) {
	if lang, ok := otherCodes[code]; ok {
		return lang, true
	}
	for lang := range whatlanggo.Langs {
		if code != "" && lang.Iso6391() == code {
			return lang, true
		}
	}
	return 0, false
}

func languageName(lang whatlanggo.Lang) string {
	if lang == whatlanggo.Cmn {
		return "Chinese"
	}
	return cmp.Or(lang.String(), "another language")
}

// isCertainly reports whether lang can be named. It takes more to tell what language a text
// is in than to tell that it is not in another.
func isCertainly(lang whatlanggo.Lang, text string) bool {
	const fewestWords = 12
	found := whatlanggo.Detect(text)
	return found.Lang == lang && found.Confidence == 1 && countWords(text) >= fewestWords
}

// detect returns the language of text, and whether there is enough to tell.
func detect(text string, want whatlanggo.Lang) (got whatlanggo.Lang, sure bool) {
	const (
		forScript   = 3  // words that show the script
		forLanguage = 8  // words that tell languages of one script apart
		forSiblings = 30 // words that tell close relatives apart
	)
	var ideographs, kana int
	for _, r := range text {
		if words.IsIdeographic(r) {
			ideographs++
		}
		if isKana(r) {
			kana++
		}
	}
	words := countWords(text)
	if !strings.ContainsFunc(text, unicode.IsLetter) {
		return want, false
	}
	if 2*ideographs > words { // the detector takes Japanese that is rich in kanji for Chinese
		if 20*kana > ideographs {
			return whatlanggo.Jpn, words >= forScript
		}
		return whatlanggo.Cmn, words >= forLanguage || want != whatlanggo.Jpn && words >= forScript
	}
	found := whatlanggo.Detect(text)
	if found.Lang == want {
		return want, true
	}
	only := func(langs ...whatlanggo.Lang) whatlanggo.Info {
		allowed := map[whatlanggo.Lang]bool{}
		for _, lang := range langs {
			allowed[lang] = true
		}
		return whatlanggo.DetectWithOptions(text, whatlanggo.Options{Whitelist: allowed})
	}
	if sameScript := only(want).Lang == want; !sameScript {
		return found.Lang, words >= forScript || len(text) > 40 // Thai has few spaces
	}
	duel := only(want, found.Lang)
	return found.Lang, words >= forSiblings || words >= forLanguage && duel.IsReliable()
}
