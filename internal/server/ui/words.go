package ui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"maps"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/textio/attach"
	"github.com/hone/hone/llm"
)

var templateFuncs = template.FuncMap{
	"number": number, "count": count, "when": when, "money": money, "spent": spent, "share": share, "clip": clip,
	"duration": duration, "sentence": sentence, "origin": report.Origin, "segment": url.PathEscape, "join": strings.Join,
	"score":       func(score float64) float64 { return math.Round(score*10) / 10 },
	"prose":       func(text string) []string { return strings.Split(text, "`") },
	"attachment":  attachmentIn,
	"asVariables": asVariables,
	"isOdd":       func(n int) bool { return n%2 == 1 },
	"agrees":      func(l store.Label) bool { return l.Outcome == l.Judged },
	"links":       func() []link { return navigation },
}

var navigation = []link{
	{"Runs", "/"}, {"Review", "/review"}, {"Playground", "/playground"}, {"Specs", "/specs"},
	{"Batches", "/batches"}, {"Comparisons", "/comparisons"}, {"Learning", "/learning"}, {"Trainings", "/trainings"},
	{"Coding", "/coding"}, {"Tasks", "/tasks"}, {"Books", "/books"},
}

var english = message.NewPrinter(language.English)

func number(n int) string { return english.Sprint(n) }

func count(n int, noun string) string {
	_, noun, _ = strings.Cut(report.Count(n, noun), " ")
	return number(n) + " " + noun
}

func share(part, whole int) string { return report.Percent(float64(part) / float64(max(whole, 1))) }

func money(dollars float64) string {
	if dollars >= 1 {
		return english.Sprintf("$%.2f", dollars)
	}
	return report.Cost(&dollars)
}

// spent returns the tokens, and the cost if there is one.
func spent(u llm.Usage) string {
	if u.Cost() > 0 {
		return count(u.Tokens(), "token") + " · " + money(u.Cost())
	}
	return count(u.Tokens(), "token")
}

func duration(seconds float64) string {
	if seconds < 60 {
		return fmt.Sprintf("%.1f s", seconds)
	}
	if minutes := int(seconds) / 60; minutes >= 60 {
		return fmt.Sprintf("%d h %d min", minutes/60, minutes%60)
	}
	return fmt.Sprintf("%d min %d s", int(seconds)/60, int(seconds)%60)
}

// when words a time in its own zone.
func when(t time.Time) string {
	now := time.Now().In(t.Location())
	switch t.Format(time.DateOnly) {
	case now.Format(time.DateOnly):
		return t.Format("Today, 15:04")
	case now.AddDate(0, 0, -1).Format(time.DateOnly):
		return t.Format("Yesterday, 15:04")
	}
	if t.Year() == now.Year() {
		return t.Format("2 Jan, 15:04")
	}
	return t.Format("2 Jan 2006, 15:04")
}

// clip is [report.Clip] at a cost that does not grow with the text.
func clip(width int, text string) string {
	const mostBytesPerColumn = 16
	return report.Clip(strings.ToValidUTF8(text[:min(len(text), mostBytesPerColumn*width)], ""), width)
}

// sentence gives a message its full stop, and a capital unless it starts with a name such as a file's.
func sentence(text string) string {
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	first, _, _ := strings.Cut(text, " ")
	if first != "hone" && !strings.ContainsFunc(first, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLower(r) }) {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	if !strings.ContainsAny(text[len(text)-1:], ".!?") && !strings.Contains(text, "\n") {
		text += "."
	}
	return text
}

// A badge is a state in a few words. Its Tone is "pass", "fail", "warn", "busy" or "idle".
type badge struct{ Text, Tone string }

// An ending is one of the values of [store.Run.State] for a run that is over.
type ending struct {
	Name string
	badge
}

var endings = []ending{
	{"passed", badge{"Passed", "pass"}},
	{"review", badge{"Needs a person", "warn"}},
	{"unverified", badge{"Not verified", "warn"}},
	{"max_rounds", badge{"Out of rounds", "fail"}},
	{"stalled", badge{"No progress", "fail"}},
	{"oscillating", badge{"Criteria clash", "fail"}},
	{"conflict", badge{"Impossible rubric", "fail"}},
	{"not_passed", badge{"Failed the check", "fail"}},
	{"budget", badge{"Hit a limit", "fail"}},
	{"blocked", badge{"Writer gave up", "fail"}},
	{"writer_error", badge{"Writer error", "warn"}},
	{"judge_error", badge{"Judge error", "warn"}},
	{"check_error", badge{"Check error", "warn"}},
	{"context_error", badge{"Context error", "warn"}},
	{"not_started", badge{"Could not start", "warn"}},
	{"interrupted", badge{"Cancelled", "idle"}},
}

func badgeOf(state string) badge {
	if at := slices.IndexFunc(endings, func(e ending) bool { return e.Name == state }); at >= 0 {
		return endings[at].badge
	}
	others := map[string]badge{"running": {"Running", "busy"}, "queued": {"Waiting", "busy"}, "unfinished": {"Unfinished", "idle"}}
	return cmp.Or(others[state], badge{state, "idle"})
}

// origin says where a run came from, unless it is an ordinary one.
func origin(job runner.Job) string {
	if job.Edit != nil {
		return "changed in the playground"
	} else if job.IsLabelled {
		return "a test of the judge"
	}
	return map[store.Kind]string{
		store.Check: "only checked", store.Code: "code", store.Edit: "an edited document",
		store.Sample: "a sample for hone eval", store.Trial: "a trial for learning", store.Passage: "a passage of a book",
	}[job.Kind]
}

// subject returns what tells a run from the others of its spec: its case's id, and its longest input.
func subject(in runner.Input) (id, text string) {
	for _, name := range slices.Sorted(maps.Keys(in.Vars)) {
		if value := in.Vars[name]; name != "id" && !attach.Is(value) && len(value) > len(text) && !isJSON(value) {
			text = value
		}
	}
	if in.Chat != nil {
		text = cmp.Or(in.Chat.Last, text)
	}
	return clip(60, cmp.Or(in.Vars["id"], in.Vars["file"])), cmp.Or(text, in.Draft, in.Vars["input"])
}

func isJSON(text string) bool { return strings.ContainsAny(text[:1], "[{") && json.Valid([]byte(text)) }

func isDecided(v hone.Verdict) bool { return v.Outcome == hone.Pass || v.Outcome == hone.Fail }

// list returns "a, b and c".
func list(items []string) string {
	const mostNamed = 5
	if len(items) > mostNamed {
		items = append(items[:mostNamed-1:mostNamed-1], count(len(items)-mostNamed+1, "other"))
	}
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// address returns a path with a query of names and values in turn. It leaves out empty values.
func address(path string, pairs ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}
