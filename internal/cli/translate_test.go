package cli

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/book"
	"github.com/hone/hone/internal/testkit"
	"github.com/hone/hone/internal/testkit/fakeapi"
)

// inKana stands for a translation into Japanese.
func inKana(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return 'か' + unicode.ToLower(r)%26
		}
		return r
	}, text)
}

// A bureau is a desk whose writer translates into kana, and keeps the renderings that it is given.
type bureau struct {
	*desk
	mu sync.Mutex
	// asked has the requests to the writer.
	asked []string
	// slip, if set, spoils the paragraphs of a reply, and judge returns a verdict's members.
	slip  func(call int, sources, drafts []string) []string
	judge func(asked string) string
}

var (
	sourceShown = regexp.MustCompile(`(?s)<source>\n(.*)\n</source>`)
	termAsked   = regexp.MustCompile(`"([^"]+)" as "([^"]+)"`)
)

func newBureau(t *testing.T) *bureau {
	b := &bureau{desk: &desk{T: t}}
	server := httptest.NewServer(fakeapi.Server{Answer: b.answer})
	t.Cleanup(server.Close)
	t.Chdir(t.TempDir())
	for name, value := range map[string]string{
		"HONE_HOME": t.TempDir(), "OPENAI_BASE_URL": server.URL + "/v1", "HONE_WRITER": "openai/writer", "HONE_JUDGE": "openai/judge",
	} {
		t.Setenv(name, value)
	}
	return b
}

func (b *bureau) answer(c fakeapi.Call) fakeapi.Reply {
	b.mu.Lock()
	defer b.mu.Unlock()
	asked := c.JSON.Get("messages.@reverse.0.content").Str
	switch {
	case c.JSON.Get("model").Str == "judge" && b.judge != nil:
		return fakeapi.Reply{Text: b.judge(asked)}
	case c.JSON.Get("model").Str == "judge":
		return fakeapi.Reply{Text: c.OnEachCriterion(`"reason": "r", "verdict": "pass"`)}
	case strings.Contains(asked, "<section>"):
		return fakeapi.Reply{Text: `{"terms": [{"term": "Dinah", "rendering": "ダイナ", "speech": "mews"}, {"term": "Will", "rendering": "ウィル"},
			{"term": "Nobody", "rendering": "x"}], "summary": "A cat."}`}
	case !sourceShown.MatchString(asked):
		return fakeapi.Reply{Text: "answer"}
	}
	b.asked = append(b.asked, c.JSON.Get("messages").String())
	source := sourceShown.FindStringSubmatch(asked)[1]
	draft := inKana(source)
	for _, term := range termAsked.FindAllStringSubmatch(asked, -1) {
		draft = strings.ReplaceAll(draft, inKana(term[1]), term[2])
	}
	drafts := strings.Split(draft, "\n\n")
	if b.slip != nil {
		drafts = b.slip(len(b.asked), strings.Split(source, "\n\n"), drafts)
	}
	return fakeapi.Reply{Text: strings.Join(drafts, "\n\n")}
}

func (b *bureau) read(name string) string {
	data, err := os.ReadFile(name)
	if err != nil {
		b.Fatal(err)
	}
	return string(data)
}

// story writes a chapter of four passages. Only the first has Dinah.
func (b *bureau) story() []string {
	text := "# The tale\n\nThe cat Dinah sat down, and Dinah slept.\n"
	for i := range 30 {
		text += fmt.Sprintf("\nWill it rain? It will on day %d. %s\n", i, strings.Repeat("They *walked* on for a long while. ", 9))
	}
	b.write("tale.md", text)
	return []string{"translate", "tale.md", "--to", "Japanese", "-o", "ja.md"}
}

func TestACorrectionOfTheNotesPaysOnlyForWhatItTouches(t *testing.T) {
	b := newBureau(t)
	command := b.story()
	b.want(b.hone(0, append(command, "--dry-run")...), `^4 passages: about \d+ tokens`)
	b.want(b.hone(0, command...), "4 of 4 passages passed")
	b.want(b.asked[0], `How Dinah speaks: mews.*Dinah\\" as \\"ダイナ`)
	b.want(gjson.Get(b.asked[1], "0.content").Str+gjson.Get(b.asked[1], "1.content").Str, `The cat Dinah.*ダイナ`)
	notes := b.read("tale.ja.notes.yaml")
	if len(b.asked) != 4 || strings.Contains(notes, "Nobody") || strings.Contains(b.read("ja.md"), "ウィル") {
		t.Fatalf("%d calls, with the notes %s", len(b.asked), notes)
	}
	b.write("tale.ja.notes.yaml", strings.Replace(notes, "ダイナ", "ダイナちゃん", 1))
	b.hone(0, append(command, "--rounds", "6")...)
	b.want(b.read("ja.md"), "ダイナちゃん")
	b.write("terms.csv", "Dinah,ディナ\n")
	b.hone(0, append(command, "--glossary", "terms.csv", "--bilingual")...)
	b.want(b.read("ja.md"), `Dinah slept\.\n\n[^\n]*ディナ`)
	if len(b.asked) != 6 {
		t.Errorf("%d calls", len(b.asked))
	}
	b.write("tale.ja.notes.yaml", strings.Replace(b.read("tale.ja.notes.yaml"), "ちゃん", "ちゃん # as agreed", 1))
	b.write("tale.md", strings.Replace(b.read("tale.md"), "day 29.", "the last day.", 1))
	b.hone(0, command...)
	if b.want(b.read("tale.ja.notes.yaml"), "as agreed.*id:.*id:"); len(b.asked) > 9 {
		t.Errorf("%d calls after an edit of the source", len(b.asked))
	}
	b.write("tale.ja.notes.yaml", "term: {a: b}")
	b.want(b.hone(2, command...), "tale.ja.notes.yaml.*term")
}

func TestAnEditedTranslationIsKeptBesideTheNewOne(t *testing.T) {
	b := newBureau(t)
	command := b.story()
	b.hone(0, command...)
	b.hone(0, command...)
	if _, err := os.Stat("ja.md.bak"); err == nil {
		t.Error("a translation that had not changed was kept")
	}
	b.write("ja.md", "my own edits")
	b.want(b.hone(0, command...), `is now ja\.md\.bak`)
	b.want(b.read("ja.md.bak"), "^my own edits$")
	b.want(b.read("ja.md"), "ダイナ")
}

func TestAFailingPassageKeepsItsBestDraftButNeverARefusal(t *testing.T) {
	b := newBureau(t)
	b.write("a.txt", "The first one is a little stiff.\n\nThe second one is rude.\n\nThe third one is much worse than that.\n")
	const refusal = "申し訳ありませんが、翻訳できません。"
	b.slip = func(_ int, sources, drafts []string) []string {
		for i, source := range sources {
			if strings.Contains(source, "rude") {
				drafts[i] = refusal
			} else if strings.Contains(source, "worse") {
				drafts[i] = "I am sorry, but I cannot help with that request."
			}
		}
		return drafts
	}
	b.judge = func(asked string) string {
		verdict := func(id string, passes bool) string {
			return fmt.Sprintf(`{"id": %q, "reason": "is stiff", "verdict": %q}`, id, map[bool]string{true: "pass", false: "fail"}[passes])
		}
		refuses := strings.Contains(asked, refusal)
		return `{"criteria": [` + strings.Join([]string{
			verdict("accuracy", !refuses), verdict("natural", false), verdict("tone", true), verdict("register", true),
			verdict("attempts", !refuses), verdict("has-words", true),
		}, ",") + "]}"
	}
	command := []string{"translate", "a.txt", "--to", "ja", "-o", "b.txt", "--no-notes", "--json", "-q"}
	result := b.hone(1, command...)
	if want := inKana("The first one is a little stiff.") + "\n\nThe second one is rude.\n\nThe third one is much worse than that.\n"; b.read("b.txt") != want {
		t.Errorf("it wrote %s", b.read("b.txt"))
	}
	b.want(gjson.Get(result, "passages.0").Raw, "a little stiff.*natural: is stiff")
	b.want(b.read("b.report.html"), "need a person.*is rude.*keeps the source")
	if again := b.hone(1, command...); gjson.Get(again, "usage.calls").Int() != 0 {
		t.Errorf("it paid again: %s", gjson.Get(again, "usage"))
	}
}

func TestABookKeepsToItsBudgetAndGoesOn(t *testing.T) {
	b := newBureau(t)
	command := append(b.story(), "--no-notes", "--spec", "s.yaml")
	b.write("s.yaml", "rubric: []\nwriter: {model: openai/writer, price: {input: 0, output: 1000}, max_tokens: 3000}\n")
	b.want(b.hone(1, append(command, "--total-cost", "0.001")...), "budget ran out")
	if _, err := os.Stat("ja.md"); err == nil || len(b.asked) > 0 {
		t.Errorf("it wrote a book after %d calls", len(b.asked))
	}
	b.hone(0, command...)
	b.write("s.yaml", "prompt: Translate it.\n")
	b.want(b.hone(2, command...), "put {{input}} in it")
	b.want(b.hone(2, "translate", "tale.md", "--to", "Klingonish", "-o", "x.md"), "no language")
	b.want(b.hone(2, "translate", "tale.md", "--to", "ja", "-o", "tale.md"), "would change the input")
	b.want(b.hone(2, "translate", "ja.md", "--to", "ja", "-o", "x.md"), "in Japanese already")
}

func TestAWholeBookSurvivesACarelessWriterAndAnInterruption(t *testing.T) {
	alice := testkit.Data(t, "alice/alice.epub")
	b := newBureau(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	b.slip = func(call int, sources, drafts []string) []string {
		switch last := len(drafts) - 1; {
		case call == 30:
			interrupt()
		case last == 0:
		case call%7 == 1:
			return drafts[1:]
		case call%7 == 3:
			return append(drafts[:last-1], drafts[last-1]+" "+drafts[last])
		case call%7 == 5:
			drafts[last] = sources[last]
		}
		return drafts
	}
	command := []string{"translate", alice, "--to", "ja", "-o", "ja.epub", "--no-notes", "-j", "1"}
	quiet, _ := os.Create("log")
	defer quiet.Close()
	if status := run(ctx, command, quiet, quiet); status != exitInterrupted {
		t.Fatalf("status %d: %s", status, b.read("log"))
	}
	b.hone(0, command...)
	seen := map[string]bool{}
	for i, asked := range b.asked {
		if seen[asked] && i != 30 {
			t.Errorf("call %d was made before", i+1)
		}
		seen[asked] = true
	}
	source, _ := book.Read(alice)
	got, err := book.Read("ja.epub")
	if err != nil || len(got.Chapters) != len(source.Chapters) {
		t.Fatal(err)
	}
	for i, c := range source.Chapters {
		for j, p := range c.Paragraphs {
			if own := got.Chapters[i].Paragraphs[j].Text; own != inKana(p.Text) && !strings.Contains(p.Text, " </") {
				t.Fatalf("%s: %q became %q", c.Name, p.Text, own)
			}
		}
	}
	b.hone(0, append(command, "--bilingual", "-o", "both.epub")...)
	if _, err := exec.LookPath("epubcheck"); err != nil {
		testkit.Missing(t, "epubcheck")
	}
	// The source has faults of its own, which must be all.
	faults := func(path string) string {
		out, _ := exec.CommandContext(t.Context(), "java", "-XX:TieredStopAtLevel=1", "-jar", "/usr/share/java/epubcheck.jar", path).CombinedOutput()
		return regexp.MustCompile(`Messages: .*`).FindString(string(out))
	}
	if want, got := faults(alice), faults("both.epub"); got != want || want == "" {
		t.Errorf("EPUBCheck says %q, and of the source %q", got, want)
	}
}

func TestParagraphsThatAreWrongOnlyTogetherDoNotPass(t *testing.T) {
	b := newBureau(t)
	b.write("s.yaml", "rubric: []\n")
	b.write("a.txt", strings.Repeat("They had walked for a very long time, and the night was coming down on the hills.\n\n"+
		"Nobody in the village had seen them leave, and nobody would look for them.\n\n", 2))
	french := map[byte]string{
		'T': "Ils avaient marché pendant très longtemps, et la nuit tombait sur les collines.",
		'N': "Personne dans le village ne les avait vus partir, et personne ne les chercherait.",
	}
	for _, c := range []struct {
		to, fault string
		status    int
		reply     func(source string) string
	}{
		{"fr", "1 of 1 passage passed", 0, func(source string) string { return french[source[0]] }},
		{"it", "is not in Italian", 1, func(source string) string { return french[source[0]] }},
		{"fr", "the same text", 1, func(string) string { return french['T'] }},
		{"fr", "keeps the source of 4", 1, func(source string) string { return "Voici la traduction :\n" + french[source[0]] }},
	} {
		b.slip = func(_ int, sources, drafts []string) []string {
			for i, source := range sources {
				drafts[i] = c.reply(source)
			}
			return drafts
		}
		b.want(b.hone(c.status, "translate", "a.txt", "--to", c.to, "-o", "b.txt", "--spec", "s.yaml", "--no-notes", "--fresh"), c.fault)
		if isKept := b.read("b.txt") == b.read("a.txt"); isKept != (c.status == 1) {
			t.Errorf("for %q it wrote %s", c.fault, b.read("b.txt"))
		}
	}
}

func TestASmallModelGetsOneParagraphAndOnlyWhatItCanJudge(t *testing.T) {
	b := newBureau(t)
	b.slip = func(call int, _, drafts []string) []string {
		if call == 1 {
			return []string{"<" + drafts[0] + ">"}
		}
		return drafts
	}
	b.hone(0, append(b.story(), "--writer", "{model: openai/writer, small: true}", "--judge", "{model: openai/judge, small: true, method: reasoned}")...)
	if all := strings.Join(b.asked, ""); len(b.asked) < 33 || strings.Contains(all, "native writer") || strings.Contains(all, "A cat.") ||
		!strings.Contains(all, "whole meaning") || strings.Contains(b.read("ja.md"), "<") {
		t.Errorf("%d calls, of which the last is %s", len(b.asked), b.asked[len(b.asked)-1])
	}
	b.hone(1, "translate", "tale.md", "--to", "fr", "-o", "fr.md", "--rounds", "1", "--writer", "{model: openai/writer, small: true}")
	if _, err := os.Stat("tale.fr.notes.yaml"); err == nil {
		t.Error("it took notes for a language in Latin letters")
	}
}
