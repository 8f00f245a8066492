package passage

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/internal/book"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/words"
)

// The ids of the checks of structure.
const (
	keepsParagraphs = "keeps-paragraphs"
	keepsMarkup     = "keeps-markup"
	allTranslated   = "all-translated"
)

// Gap stands between the paragraphs of a passage.
const Gap = "\n\n"

var blankLines = regexp.MustCompile(`\s*\n\s*\n\s*`)

// Paragraphs parts a text at its blank lines.
func Paragraphs(text string) []string { return blankLines.Split(strings.TrimSpace(text), -1) }

// IsMisshapen reports whether a run's best draft, if it has one, is not known to have the structure of its source.
func IsMisshapen(r hone.Result) bool {
	sound := slices.DeleteFunc(slices.Clone(r.Criteria), func(v hone.Verdict) bool {
		return v.Outcome != hone.Pass || v.ID != keepsParagraphs && v.ID != keepsMarkup && v.ID != allTranslated
	})
	return len(sound) < 3
}

// Salvage returns a misshapen translation of one paragraph as it can stand in the book, or "" if it is none.
func (p Passage) Salvage(source, draft string) string {
	draft = strings.Join(Paragraphs(wrapper.ReplaceAllStringFunc(draft, func(tag string) string {
		if strings.Contains(source, tag) {
			return tag
		}
		return ""
	})), "\n")
	// A further line may be a remark.
	if strings.Count(draft, "\n") > strings.Count(source, "\n") || misfitSize(source, draft) != "" || p.inOtherLanguage(source, draft, true) || book.Plain(draft) == book.Plain(source) {
		return ""
	}
	return book.Mend(source, draft)
}

// Disputes says what is wrong with the translations of paragraphs that shows only when they are put together, or is "".
func (p Passage) Disputes(sources, drafts []string) string {
	if p.inOtherLanguage(strings.Join(sources, Gap), strings.Join(drafts, Gap), true) {
		return "is not in " + p.Language.Name()
	}
	const shortest = 25 // Two short answers may well be rendered alike.
	for i, draft := range drafts {
		at := slices.Index(drafts, draft)
		if at < i && sizeOf(sources[i]) >= shortest && !slices.Equal(words.Folded(sources[i]), words.Folded(sources[at])) {
			return fmt.Sprintf("has the same text for paragraphs %d and %d", at+1, i+1)
		}
	}
	return ""
}

var (
	wrapper = regexp.MustCompile(`</?[a-zA-Z_]+>`)
	address = regexp.MustCompile(`https?://[!-~]*[\w/]`)
)

func misfitMarkup(source, draft string) string {
	for _, tag := range wrapper.FindAllString(draft, -1) {
		if !strings.Contains(source, tag) {
			return "has the tag " + tag + ", which the source lacks"
		}
	}
	if plain := book.Plain(draft); strings.HasPrefix(plain, "<") && strings.HasSuffix(plain, ">") && !strings.Contains(book.Plain(source), "<") {
		return "is in angle brackets, which the source is not"
	}
	for _, url := range address.FindAllString(book.Plain(source), -1) {
		if !strings.Contains(book.Plain(draft), url) {
			return "lacks the address " + url
		}
	}
	return book.Misfit(source, draft)
}

func (p Passage) checks(input string) hone.Rubric {
	sources := Paragraphs(input)
	layout := "Write one paragraph."
	if len(sources) > 1 {
		layout = fmt.Sprintf("Write one paragraph for each of the source's %d, in order, with blank lines between them.", len(sources))
	}
	var markup []string
	if book.Plain(input) != input {
		markup = append(markup, "Keep each numbered tag with its words. <1>…</1> stands for emphasis or a link, and <2/> for code or a picture.")
	}
	if strings.Contains(strings.ReplaceAll(input, Gap, ""), "\n") {
		markup = append(markup, "Keep the line breaks inside a paragraph, and any tag on its own line.")
	}
	rubric := hone.Rubric{
		{ID: keepsParagraphs, Text: layout, Check: eachParagraph{sources, misfitSize, "translate all of that paragraph, and nothing else", true}},
		{ID: keepsMarkup, Text: strings.Join(markup, " "), Check: eachParagraph{sources, misfitMarkup, "give it the source's lines and tags", false}},
		{ID: allTranslated, Check: translated{p, eachParagraph{sources, p.untranslated, "translate it into " + p.Language.Name(), false}}},
	}
	for i := range rubric {
		rubric[i].Required, rubric[i].Gate = true, true
	}
	if p.Terms != nil {
		terms := check.Glossary(p.Terms, book.Plain(input))
		rubric = append(rubric, hone.Criterion{ID: "renderings", Text: terms.Requirement(), Check: withoutTags{terms}, Required: true})
	}
	return rubric
}

type withoutTags struct{ check check.Check }

func (c withoutTags) Check(ctx context.Context, draft string) (hone.Verdict, error) {
	return c.check.Check(ctx, book.Plain(draft))
}

// An eachParagraph check puts each paragraph of a draft beside its source.
type eachParagraph struct {
	sources []string
	// problem returns "" for a sound paragraph.
	problem func(source, draft string) string
	fix     string
	// counts is set for the one check that says what to do about a wrong number of paragraphs.
	counts bool
}

func (c eachParagraph) Check(_ context.Context, draft string) (hone.Verdict, error) {
	drafts := Paragraphs(draft)
	if len(drafts) != len(c.sources) {
		v := hone.Verdict{Outcome: hone.Fail, Reason: "its paragraphs cannot be matched with the source's"}
		if c.counts {
			v.Reason = fmt.Sprintf("has %s, and the source %d", report.Count(len(drafts), "paragraph"), len(c.sources))
			v.Fix = "leave none out, join none and add none"
		}
		return v, nil
	}
	var faults []hone.Fault
	var problems []string
	for i, own := range drafts {
		if problem := c.problem(c.sources[i], own); problem != "" {
			problems = append(problems, fmt.Sprintf("paragraph %d %s", i+1, problem))
			faults = append(faults, hone.Fault{Quote: opening(own), Problem: problems[len(problems)-1], Fix: c.fix, Severity: hone.Major})
		}
	}
	if faults == nil {
		return hone.Verdict{Outcome: hone.Pass, Reason: "as in the source"}, nil
	}
	return hone.Verdict{
		Outcome: hone.Fail, Reason: report.Some(problems, 1), Fix: c.fix, Faults: hone.NewFaults(faults...),
		Nearness: 1 - float64(len(faults))/float64(len(drafts)),
	}, nil
}

func opening(text string) string {
	const longest = 60
	line, _, _ := strings.Cut(text, "\n")
	return strings.ToValidUTF8(line[:min(len(line), longest)], "")
}

// sizeOf is about the number of letters that a text would take in English.
func sizeOf(text string) (size float64) {
	for _, r := range text {
		switch {
		case unicode.Is(unicode.Han, r):
			size += 3
		case unicode.Is(unicode.Hangul, r), words.IsIdeographic(r):
			size += 2
		case unicode.IsLetter(r) || unicode.IsMark(r) || unicode.IsNumber(r):
			size++
		}
	}
	return size
}

// misfitSize finds a paragraph that is out of its place, mostly missing, or mixed with a remark. No two languages differ so much.
func misfitSize(source, draft string) string {
	const fewest, most, slack = 0.4, 3.2, 12
	switch want, got := sizeOf(book.Plain(source)), sizeOf(book.Plain(draft)); {
	case got < fewest*(want-slack) || got == 0 && want > 0:
		return "is far shorter than its source"
	case got > most*(want+slack):
		return "is far longer than its source"
	}
	return ""
}

// A translated check also looks at the whole draft, since the language of a short text cannot be told.
type translated struct {
	Passage
	each eachParagraph
}

func (c translated) Check(ctx context.Context, draft string) (hone.Verdict, error) {
	if drafts := Paragraphs(draft); len(drafts) == len(c.each.sources) {
		if problem := c.Disputes(c.each.sources, drafts); problem != "" {
			return hone.Verdict{Outcome: hone.Fail, Reason: problem, Fix: "translate each paragraph into " + c.Language.Name()}, nil
		}
	}
	return c.each.Check(ctx, draft)
}

func (p Passage) untranslated(source, draft string) string {
	source, draft = book.Plain(source), book.Plain(draft)
	switch {
	case p.Language.Includes(source): // It is a quotation.
	case strings.Join(strings.Fields(draft), " ") == strings.Join(strings.Fields(source), " ") && p.mustChange(source):
		return "is not translated"
	case p.inOtherLanguage(source, draft, false):
		return "is not in " + p.Language.Name()
	case copiedRun(source, draft) != "":
		return fmt.Sprintf("leaves %q untranslated", report.Clip(copiedRun(source, draft), 80))
	}
	return ""
}

var wordsOf = words.Splitter{Joiners: "'’-._/", Alone: words.IsUnspaced}

// isCommon reports whether a word is neither a number nor capitalised, as names are.
func isCommon(word string) bool {
	first := []rune(word)[0]
	return unicode.IsLetter(first) && !unicode.IsUpper(first) && !strings.ContainsAny(word, "._/0123456789")
}

var latinWord = regexp.MustCompile(`^\p{Latin}\p{Ll}+$`)

// mustChange reports whether a text cannot be its own translation, as a name or an abbreviation can.
func (p Passage) mustChange(text string) bool {
	if slices.ContainsFunc(p.Terms, func(t check.Term) bool { return t.Rendering == strings.TrimFunc(text, unicode.IsPunct) }) {
		return false
	}
	all := slices.Collect(wordsOf.All(text))
	return slices.ContainsFunc(all, func(w words.Word) bool {
		return len(all) > 1 && isCommon(w.Text) || p.Language.script() != "Latn" && latinWord.MatchString(w.Text)
	})
}

// inOtherLanguage leaves out the names that a draft shares with its source. The detector often takes
// a paragraph for a related language, so a short one must also be in another script, or look like English, in which models refuse, or like its source.
func (p Passage) inOtherLanguage(source, draft string, isWhole bool) bool {
	const enoughWords = 45
	names := map[string]bool{}
	for w := range wordsOf.All(source) {
		names[w.Text] = !isCommon(w.Text)
	}
	var rest strings.Builder
	draft, done, count := book.Plain(draft), 0, 0
	for w := range wordsOf.All(draft) {
		if count++; names[w.Text] {
			rest.WriteString(draft[done:w.Start])
			done, count = w.End, count-1
		}
	}
	text := rest.String() + draft[done:]
	isOwnLetter := func(r rune) bool { return unicode.IsLetter(r) && !unicode.Is(unicode.Latin, r) }
	if !p.Language.IsLatin() && !strings.ContainsFunc(draft, isOwnLetter) && p.mustChange(text) { // That needs no detector, however short.
		return true
	}
	return p.Language.excludes(text) &&
		(isWhole && count >= enoughWords || p.Language.isInOtherScript(text) || !Language("en").excludes(text) || languageOf(text) == languageOf(book.Plain(source)))
}

// copiedRun returns words of the draft that stand just so in the source, and are too many for a name or a title.
func copiedRun(source, draft string) string {
	const shortest, fewestCommon = 32, 5
	theirs, ours := slices.Collect(wordsOf.All(source)), slices.Collect(wordsOf.All(draft))
	places := map[string][]int{}
	for i, w := range theirs {
		places[w.Text] = append(places[w.Text], i)
	}
	for i, w := range ours {
		for _, j := range places[w.Text] {
			if i > 0 && j > 0 && ours[i-1].Text == theirs[j-1].Text {
				continue
			}
			n, common := 0, 0
			for ; i+n < len(ours) && j+n < len(theirs) && ours[i+n].Text == theirs[j+n].Text; n++ {
				if isCommon(ours[i+n].Text) {
					common++
				}
			}
			if run := draft[w.Start:ours[i+n-1].End]; common >= fewestCommon && sizeOf(run) >= shortest {
				return run
			}
		}
	}
	return ""
}
