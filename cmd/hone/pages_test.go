package main

import (
	"fmt"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

const judgedSpec = "prompt: 'Greet: {{input}} in {{style}} words'\nvars: {style: plain}\npass: 90\n" +
	"rubric: [{id: hello, contains: Hello}, {id: kind, judge: Is kind.}]\n"

// post sends a form of names and values in turn, and follows the redirect.
func (d daemon) post(path string, fields ...string) response {
	d.Helper()
	form := url.Values{}
	for pair := range slices.Chunk(fields, 2) {
		form.Add(pair[0], pair[1])
	}
	return d.call(path, form.Encode()+"&", "Content-Type", "application/x-www-form-urlencoded")
}

func (d daemon) runOf(spec, vars string) string {
	d.Helper()
	return d.call("/v1/runs", fmt.Sprintf(`{"spec": %q, "vars": %s}`, spec, vars)).want(200).get("id")
}

// find returns the first group of each match in a page, as text.
func (r response) find(pattern string) (found []string) {
	for _, m := range regexp.MustCompile(`(?s)`+pattern).FindAllStringSubmatch(r.text, -1) {
		found = append(found, html.UnescapeString(m[1]))
	}
	return found
}

func (r response) first(pattern string) string {
	r.t.Helper()
	found := r.find(pattern)
	if found == nil {
		r.t.Fatalf("nothing matches %s in %s", pattern, r.text)
	}
	return found[0]
}

func (r response) lacks(texts ...string) response {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.text, text) {
			r.t.Errorf("%s has %q", r.Request.URL, text)
		}
	}
	return r
}

func (d daemon) wantRuns(path string, ids ...string) {
	d.Helper()
	if got := d.call(path, "").want(200).find(`<li id="run-(\w+)"`); !slices.Equal(got, ids) {
		d.Errorf("%s lists %v, want %v", path, got, ids)
	}
}

func (d daemon) awaitText(path, text string) response {
	d.Helper()
	var r response
	d.await(text+" in "+path, func() bool { r = d.call(path, ""); return strings.Contains(r.text, text) })
	return r
}

func TestARunsPageLeadsWithItsAnswerAndOutlastsItsSpec(t *testing.T) {
	s := newSite(t)
	s.write("torn.yaml", "rubric: [{id: short, words: {max: 2}, weight: 2}, {id: long, contains: one two three}]\n")
	s.write("picky.yaml", "rubric: [{id: no-day, not_contains: day}]\nlimits: {rounds: 1}\n")
	s.write("greet.yaml", judgedSpec+"context: [{file: policy.md}]\n")
	s.write("policy.md", "Never shout.")
	d := s.serve()
	id := d.runOf("greet", `{"input": "Ada"}`)
	s.write("greet.yaml", "rubric: [{contains: other}]")
	d.awaitText("/specs/greet", "other")
	page := d.call("/runs/"+id, "").want(200, "round 2 met every criterion", "Greet: Ada in plain words", "Is kind.",
		"pass mark 90", "own value", "Context: policy.md", "Never shout.", "data-copy", "&lt;script&gt;", "<ins>Hello,").lacks("<script>document")
	if first := page.first(`class="text draft"[^>]*>(.*?)</p>`); first != "Hello, friend." {
		t.Errorf("the first draft on the page is %q", first)
	}
	d.call("/runs/"+id+"?a=2&b=1", "").want(200, "<del>Hello,", "Now fails: hello.")

	d.call("/runs/"+d.runOf("torn", `{"input": "x"}`), "").want(200, "No text can meet “short” and “long” together", "3 words",
		"no draft can meet this").lacks("add it", ">conflict<")
	d.call("/runs/"+d.runOf("picky", `{"input": "x"}`), "").want(200, `<mark title="Fails no-day">day</mark>`,
		"still fails “no-day”", "Try 3 more rounds").lacks("max_rounds")

	d.post("/runs/"+id+"/labels", "round", "2", "criterion", "hello", "mark", "wrong").want(400, "verdicts on a spec")
	d.post("/runs/"+id+"/labels", "round", "9", "criterion", "kind", "mark", "wrong").want(400, "no such verdict")
	d.post("/runs/"+id+"/labels", "round", "2", "criterion", "kind", "mark", "wrong").want(200, `aria-pressed="true">Wrong`)
}

func TestARunsImageAndConversationAreShown(t *testing.T) {
	d := newSite(t).serve()
	const gif = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"
	id := d.runOf("greet", `{"input": "`+gif+`"}`)
	image := d.call(d.call("/runs/"+id, "").want(200).first(`class="attached" src="([^"]*)"`), "").want(200, "GIF89a")
	if kind := image.Header.Get("Content-Type"); kind != "image/gif" {
		t.Errorf("the image is served as %s", kind)
	}
	d.call("/attachments/none", "").want(404)
	field := d.call("/playground?run="+id, "").first(`name="var.input"[^>]*>\s*(.*?)</textarea>`)
	d.awaitText(d.post("/playground", "spec", "greet", "var.input", field).want(200).Request.URL.RequestURI(), "Passed")

	id = d.call("/v1/chat/completions", `{"model": "greet", "messages": [{"role": "user", "content": "Earlier"},
		{"role": "assistant", "tool_calls": [{"id": "c", "type": "function", "function": {"name": "look", "arguments": "{}"}}]},
		{"role": "tool", "tool_call_id": "c", "content": "Found"}, {"role": "user", "content": "Ada"}]}`).want(200).Header.Get("Hone-Run-Id")
	d.call("/runs/"+id, "").want(200, "Earlier", "Calls look({})", "Found")
}

func TestRunsAreSearchedAndEveryFigureLeadsToItsRuns(t *testing.T) {
	s := newSite(t)
	s.write("greet.yaml", "prompt: 'Greet: {{input}}'\nrubric: [{id: gone, contains: Hello}]\n")
	d := s.serve()
	old := d.runOf("greet", `{"id": "T-17", "input": "Ada Lovelace"}`)
	s.write("greet.yaml", "prompt: 'Greet: {{input}}'\nlimits: {rounds: 1}\nrubric:\n"+
		"- {id: rarely, contains: '{{a}}'}\n- {id: often, contains: '{{b}}'}\n")
	d.awaitText("/specs/greet", "rarely")
	passed := d.runOf("greet", `{"id": "T-170", "input": "Bob", "a": "day", "b": "day"}`)
	one := d.runOf("greet", `{"input": "Cy", "a": "day", "b": "night"}`)
	both := d.call("/v1/runs", `{"spec": "greet", "vars": {"input": "Di", "a": "x1", "b": "x2"}, "rubric": [{"id": "inline", "contains": "x3"}]}`).get("id")
	checked := d.call("/v1/evaluate", `{"spec": "strict", "draft": "zebra"}`).get("id")
	d.call("/v1/evaluate", `{"spec": "greet", "draft": "day", "vars": {"a": "day", "b": "day"}}`).want(200)

	d.wantRuns("/?q=t-17", old)
	d.wantRuns("/?q=lovel", old)
	d.wantRuns("/?q=zebra", checked)
	d.wantRuns("/?q="+one, one)
	d.wantRuns("/?outcome=failed", checked, both, one)
	d.wantRuns("/?criterion=gone", old)
	d.wantRuns("/?spec=greet&stop=max_rounds&after="+both, one)
	d.wantRuns("/?q=Bob&from="+time.Now().AddDate(0, 0, -1).Format(time.DateOnly), passed)
	d.wantRuns("/?to=" + time.Now().AddDate(0, 0, -2).Format(time.DateOnly))
	d.call("/?from=yesterday", "").want(400, "year, month and day")

	page := d.call("/specs/greet", "").want(200, "the spec as it is", "1 text only checked", "Version 2").lacks(">gone<", ">inline<")
	const bar = `<li><a href="[^"]*"><span class="name">`
	if got := page.find(bar + `(often|rarely)<`); !slices.Equal(got, []string{"often", "rarely"}) {
		t.Errorf("the criteria are in the order %v", got)
	}
	counts := page.find(bar + `[^<]*</span><span class="value">(\d+) of`)
	for i, link := range page.find(`<li><a href="([^"]*)"><span class="name">`) {
		d.call(link, "").want(200, `role="status">`+counts[i]+" run")
	}
	d.wantRuns(page.first(`<a href="([^"]*)"><span class="label">Passed<`), passed)
	d.wantRuns(page.first(`class="days">.*?<a href="([^"]*)"`), both, one, passed, old)

	at, _ := time.Parse(time.RFC3339, d.call("/v1/runs/"+old, "").get("created"))
	d.call("/runs/"+old, "", "Cookie", "hone_zone=Asia/Kathmandu").want(200, at.UTC().Add(345*time.Minute).Format("15:04"), "Asia/Kathmandu")
}

func TestARunThatIsRunningOrKilledShowsWhatItSpent(t *testing.T) {
	s := newSite(t)
	d, run := s.serve(), s.command("run", "greet.yaml", "--var", "input=hold")
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	s.awaitHeld(1)
	id := d.call("/?outcome=unfinished", "").want(200, "Running", "110 tokens").first(`<li id="run-(\w+)"`)
	_, _ = run.Process.Kill(), run.Wait()
	d.call("/", "").want(200, "Unfinished", "110 tokens")
	seen := d.call("/runs/"+id, "").want(200, "has gone", "Go on", "Good day").first(`name="seen" value="([^"]*)"`)
	close(s.release)
	for range 2 {
		d.post("/runs/"+id+"/resume", "seen", seen).want(200)
		d.awaitText("/runs/"+id, "round 2 met every criterion")
	}
	if calls := len(s.seen()); calls != 3 { // The second was in flight when the run was killed.
		t.Errorf("%d calls", calls)
	}
}

func TestASpecThatDoesNotLoadSaysSoOnEachOfItsPages(t *testing.T) {
	s := newSite(t)
	s.write("greet.yaml", judgedSpec)
	d := s.serve()
	id := d.runOf("greet", `{"input": "Ada"}`)
	pages := []string{"/specs", "/specs/greet", "/playground?spec=greet", "/runs/" + id, "/?spec=greet", "/review?spec=greet"}
	s.write("greet.yaml", "prompt: Hi\nrubrik: []\n")
	for _, path := range pages {
		d.awaitText(path, "greet.yaml:2: unknown key")
	}
	s.write("greet.yaml", judgedSpec)
	s.write("twin.yaml", "rubric: [Is kind.]\nname: greet\n")
	s.write("new.yaml", "rubric: [")
	for _, path := range pages {
		d.awaitText(path, "twin.yaml:2: it has the name of greet.yaml").lacks("unknown key")
	}
	d.awaitText("/specs/new", "new.yaml:1: not valid YAML").want(200)
}

func TestEmptyPagesAndWrongAddressesSayWhatToDo(t *testing.T) {
	s := newSite(t)
	d := s.serve(t.TempDir())
	for path, text := range map[string]string{
		"/": "no runs yet", "/specs": "hone init support", "/playground": "hone init support", "/review": "nothing to review",
		"/batches": "hone batch", "/comparisons": "hone compare", "/learning": "hone learn", "/trainings": "A training teaches",
		"/coding": "hone code", "/tasks": "hone tasks", "/books": "hone translate",
	} {
		d.call(path, "").want(200, text)
	}
	for path, text := range map[string]string{
		"/nowhere": "no such page", "/static/": "no such page", "/runs/x": "no such run", "/specs/x": "no such spec",
		"/trainings/x": "nothing at this address", "/batches/x/results.csv": "nothing at this address",
	} {
		d.call(path, "").want(404, text, "<nav")
	}
}

func TestThePlaygroundTakesWhatIsTypedAsData(t *testing.T) {
	s := newSite(t)
	const own = "prompt: 'Greet: {{input}}'\nvars: {input: Ada}\nlimits: {rounds: 2}\n" +
		"rubric:\n  - {id: runs, command: 'true'}\n  - {id: never, contains: never}\n"
	s.write("greet.yaml", own)
	d := s.serve()
	d.call("/playground", "").want(200, "{id: never, contains: never}", "only in the spec").lacks("id: runs")
	form := func(fields ...string) response {
		t.Helper()
		return d.post("/playground", append(fields, "spec", "greet", "key", "k")...)
	}
	form("var.input", " ", "draft", "Kept text").want(400, "Fill in “input”", "Kept text")
	for _, rubric := range []string{"- command: touch made", "- include: strict.yaml", "- json: schema.json", "- {judge: Is kind., by: openai/x}"} {
		form("rubric", rubric).want(400, "arrive as data")
	}
	form("rubric", "Is kind.").want(400, "with a dash")
	form("rubric", "- contains: Hello\nIs kind.").want(400, "Line 2 of the rubric lacks its dash")
	form("action", "lint", "rubric", "- words: {max: 1}\n- contains: two words").want(200, "no text can meet this")
	if calls := len(s.seen()); calls != 0 {
		t.Fatalf("%d calls before any run", calls)
	}

	edit := []string{"prompt", "Welcome {{input}} {{mood}}", "var.mood", "gladly", "rubric", "# Mine.\r\nrubric:\r\n  - contains: Hello\r\n  - Is kind."}
	first, second := form(edit...).want(200), form(edit...).want(200)
	if first.Request.URL.Query().Get("run") != second.Request.URL.Query().Get("run") {
		t.Error("the same form made two runs")
	}
	id := first.Request.URL.Query().Get("run")
	page := d.awaitText("/playground?run="+id, "met every criterion").want(200, "Welcome {{input}}")
	const wanted = `["runs","contains-hello","is-kind"]`
	if got := d.call("/v1/runs/"+id, "").get("criteria.#.id"); got != wanted {
		t.Errorf("the run had the criteria %s", got)
	}
	d.call("/specs/greet", "").want(200, "No run of it has ended", "1 run changed in the playground")

	s.write("copy.yaml", page.first(`<pre class="quiet mono" data-text>(.*?)</pre>`))
	out, err := s.command("run", "copy.yaml", "--json").Output()
	if got := (response{text: string(out)}).get("criteria.#.id"); err != nil || got != wanted {
		t.Errorf("the copied spec gave %s, %v", got, err)
	}
	if text, _ := os.ReadFile(filepath.Join(s.dir, "greet.yaml")); string(text) != own {
		t.Errorf("the spec is now %s", text)
	}

	away := form(append(edit, "var.input", "Typed", "pick", "strict")...).want(200, "Typed</textarea>", "contains: never")
	d.post("/playground", "spec", "strict", "pick", "greet", "var.input", "Typed", "stash", away.first(`name="stash" value="([^"]*)"`)).
		want(200, "Typed</textarea>", "gladly</textarea>", "Welcome {{input}}")
}

func TestReviewLabelsEachJudgedVerdictOnce(t *testing.T) {
	s := newSite(t)
	s.write("greet.yaml", judgedSpec)
	d := s.serve()
	older, newer := d.runOf("greet", `{"input": "Ada"}`), d.runOf("greet", `{"input": "Bob"}`)
	const asked = `id="question" data-id="([^"]*)"`
	page := d.call("/review", "").want(200, "Is kind.", "Hello, friend.", "Tune the judge").lacks("It greets.")
	if got := page.first(asked); got != newer+"/2/kind" {
		t.Errorf("the first question is %s", got)
	}
	page = d.post("/review", "spec", "greet", "place", newer+"/2/kind", "answer", "fail", "why", "Too curt.").
		want(200, "The judge disagrees", "It greets.", "agrees with 0 of your 1 label", "Too curt.")
	if got := page.first(asked); got != older+"/2/kind" {
		t.Errorf("the second question is %s", got)
	}
	d.post("/review", "spec", "greet", "place", older+"/2/kind", "answer", "pass").want(200, "nothing more to label", "1 of your 2 labels")
	d.post("/review", "spec", "greet", "place", older+"/2/kind", "answer", "").want(200, older+"/2/kind", "0 of your 1 label")
	d.call("/review?judged=fail", "").want(200, "nothing more to label")
	if out, _ := s.command("calibrate", "greet.yaml", "--marked").CombinedOutput(); !strings.Contains(string(out), "kind: labelled fail, judged pass") {
		t.Errorf("calibrate says %s", out)
	}
	if got := d.call("/review", "").first(asked); got != older+"/2/kind" {
		t.Errorf("after calibrating, the question is %s", got)
	}
}
