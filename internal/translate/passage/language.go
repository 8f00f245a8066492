package passage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/abadojack/whatlanggo"
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
)

// A Language is a BCP 47 tag.
type Language string

// ParseLanguage takes a tag, or a language's name in English or in itself.
func ParseLanguage(given string) (Language, error) {
	given = strings.TrimSpace(given)
	regional := []language.Tag{language.BrazilianPortuguese, language.SimplifiedChinese, language.Norwegian}
	for _, tag := range slices.Concat(display.Supported.Tags(), regional) {
		if given != "" && (strings.EqualFold(display.English.Tags().Name(tag), given) || strings.EqualFold(display.Self.Name(tag), given)) {
			return Language(tag.String()), nil
		}
	}
	tag, err := language.Parse(given)
	if base, _, _ := tag.Raw(); err != nil || tag == language.Und || display.English.Languages().Name(base) == "" {
		return "", fmt.Errorf("%q is no language that hone knows; give a name such as Japanese, or a tag such as ja or pt-BR", given)
	}
	return Language(tag.String()), nil
}

func (l Language) tag() language.Tag { return language.Make(string(l)) }

// Name is in English.
func (l Language) Name() string { return display.English.Tags().Name(l.tag()) }

func (l Language) base() Language {
	base, _ := l.tag().Base()
	return Language(base.String())
}

func (l Language) script() string {
	script, _ := l.tag().Script()
	return script.String()
}

// IsLatin reports whether the language is written in Latin letters.
func (l Language) IsLatin() bool { return l.script() == "Latn" }

// IsRightToLeft goes by the language's script.
func (l Language) IsRightToLeft() bool {
	return slices.Contains([]string{"Arab", "Hebr", "Thaa", "Syrc", "Nkoo", "Adlm"}, l.script())
}

// excludes reports whether a text is surely in another language. It never is where the detector does not know l in its script.
func (l Language) excludes(text string) bool {
	c, err := check.Language(string(l.base()))
	if err != nil || l.script() != l.base().script() && l.base() != "zh" {
		return false
	}
	v, err := c.Check(context.Background(), text)
	return err == nil && v.Outcome == hone.Fail
}

// Includes reports whether a text is surely in l.
func (l Language) Includes(text string) bool {
	found := whatlanggo.Detect(text)
	return found.Confidence == 1 && Language(found.Lang.Iso6391()) == l.base() && !l.excludes(text)
}

func languageOf(text string) whatlanggo.Lang { return whatlanggo.DetectLang(text) }

// isInOtherScript tells Chinese from Japanese too, of a text that l excludes.
func (l Language) isInOtherScript(text string) bool {
	script := whatlanggo.DetectScript(text)
	own, isKnown := map[string]*unicode.RangeTable{"Latn": unicode.Latin, "Cyrl": unicode.Cyrillic, "Arab": unicode.Arabic, "Deva": unicode.Devanagari}[l.script()]
	return !isKnown || script != own
}
