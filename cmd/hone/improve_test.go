package main

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// pupilSpec fails at first, until it has an example.
const pupilSpec = "prompt: 'Greet: {{input}}'\nwriter: openai/pupil\nlessons: false\nrubric: [{id: opens, contains: Hello, hidden: true}]\n"

// names returns made-up names, of which no two are alike.
func names(count int) (all []string) {
	for i := range count {
		all = append(all, strings.Repeat(string(rune('a'+i%26)), 4+i/26))
	}
	return all
}

func TestLearningIsStartedTriedAndDownloadedFromAPage(t *testing.T) {
	s := newSite(t)
	s.write("greet.yaml", pupilSpec)
	d := s.serve()
	page := d.post("/specs/greet/improve", "task", "learn", "key", "early").want(200).Request.URL.Path
	d.awaitText(page, "Try again").lacks("Download it", "hone learn")

	for _, name := range names(60) {
		d.runOf("greet", fmt.Sprintf(`{"input": %q}`, name))
	}
	_ = s.command("run", "greet.yaml", "--var", "input=unpaid", "--tokens", "1").Run() // It makes no first try.
	page = d.post("/specs/greet/improve", "task", "learn", "key", "k").want(200).Request.URL.Path
	if again := d.post("/specs/greet/improve", "task", "learn", "key", "k").Request.URL.Path; again != page {
		t.Errorf("the same form started %s and %s", page, again)
	}
	learned := d.awaitText(page, "Download it").want(200, "Got better", "Hello, ").first(`href="/playground\?spec=([^"]*)"`)
	d.awaitText(d.post("/playground", "spec", learned, "var.input", "Zoe").want(200).Request.URL.RequestURI(), "first draft met")
	d.call("/?spec=greet", "").want(200, ">61 runs<")
	if files, _ := filepath.Glob(filepath.Join(s.dir, "*")); len(files) != 2 {
		t.Errorf("the specs' folder has %v", files)
	}

	saved := d.call(page+"/spec", "").want(200).text
	if archive, err := zip.NewReader(strings.NewReader(saved), int64(len(saved))); err != nil {
		s.write(learned+".yaml", saved)
	} else if err := os.CopyFS(s.dir, archive); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(saved, s.dir) {
		t.Errorf("the download names the server's folder: %s", saved)
	}
	for _, name := range names(12) {
		if out, err := s.command("run", learned+".yaml", "--var", "input=new"+name, "--rounds", "1").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	d.awaitText("/specs/greet", "It is getting better.").want(200, "0 of 60 at the first try", "12 of 12 at the first try", "example")
}

func TestWhatAPageStartsKeepsToTheLimitsOfAnUpload(t *testing.T) {
	s := newSite(t)
	s.write("greet.yaml", pupilSpec)
	d := s.serve("--upload-tokens", "700")
	for _, name := range names(60) {
		d.runOf("greet", fmt.Sprintf(`{"input": %q}`, name))
	}
	before := len(s.seen())
	d.awaitText(d.post("/specs/greet/improve", "task", "learn").want(200).Request.URL.Path, "repeats no finished call").lacks("Download it")
	if calls := len(s.seen()) - before; 110*calls > 700+4*110 {
		t.Errorf("%d calls of 110 tokens", calls)
	}
	d.post("/specs/greet/improve", "task", "run").want(404)
}

func TestTheJudgeIsTunedFromAPageOnlyWithEnoughLabels(t *testing.T) {
	s := newSite(t)
	s.write("greet.yaml", strings.Replace(judgedSpec, "id: hello", "id: input", 1)) // A variable is no label.
	d := s.serve()
	d.post("/review", "spec", "greet", "place", d.runOf("greet", `{"input": "Ada"}`)+"/2/kind", "answer", "fail").want(200)
	for _, task := range []string{"tune", "train"} {
		d.awaitText(d.post("/specs/greet/improve", "task", task).want(200).Request.URL.Path, "Try again").lacks("Download it", "neither pass nor fail")
	}
}

func TestASecondReviewerOverwritesNothingAndARewordedCriterionStartsAgain(t *testing.T) {
	s := newSite(t)
	s.write("greet.yaml", judgedSpec)
	d := s.serve()
	place, reason := d.runOf("greet", `{"input": "Ada"}`)+"/2/kind", strings.Repeat("冷", 200)
	d.post("/review", "spec", "greet", "place", place, "seen", "", "answer", "fail", "why", reason).want(200, reason)
	d.post("/review", "spec", "greet", "place", place, "seen", "", "answer", "pass").want(200, "Their answer stands", "0 of your 1 label", reason)
	s.write("greet.yaml", strings.Replace(judgedSpec, "Is kind.", "Is rude.", 1))
	d.awaitText("/specs/greet", "Is rude.")
	d.call("/review", "").want(200, "no label yet").lacks(place)
}

func TestThePlaygroundFollowsASpecThatChangesOnDisk(t *testing.T) {
	s := newSite(t)
	d := s.serve()
	shown := d.call("/playground?spec=greet", "").want(200)
	form := []string{"spec", "greet", "var.input", "Ada"}
	for _, name := range []string{"prompt", "rubric"} {
		form = append(form, name, shown.first(`<textarea name="`+name+`"[^>]*>\n(.*?)</textarea>`),
			"own_"+name, shown.first(`name="own_`+name+`" value="([^"]*)"`))
	}
	s.write("greet.yaml", "prompt: 'Greet: {{input}}'\nrubric: [{id: new, contains: never}]\nlimits: {rounds: 2}\n")
	d.awaitText("/specs/greet", "never")
	d.awaitText(d.post("/playground", form...).want(200).Request.URL.RequestURI(), "still fails “new”").want(200, "contains: never")

	s.write("a.yaml", "name: greet\nrubric: [{contains: usurper}]\n")
	d.awaitText("/specs/greet", "it has the name of greet.yaml").want(200, "never").lacks("usurper")
}

func TestAnUploadedWorkbookShowsItsHeaderAndComesBack(t *testing.T) {
	s := newSite(t)
	d := s.serve()
	rows := [][]any{{"Tickets", "March"}, {"Ticket", "Text", "Draft"}, {"007", "Ada", "No"}, {"008", "Input", "Draft"}, {"009", "Bea", "No"}}
	page := d.upload("greet", "March.xlsx", string(workbook(t, rows...))).want(200, "Row 2: Ticket | Text | Draft", "leaves out 1 row")
	batch := page.Request.URL.Path
	d.post(batch+"/layout", "sheet", "Sheet1", "shown", "Sheet1", "header_row", "3").want(200, "2 rows", "leaves out 2 rows")
	d.post(batch+"/layout", "sheet", "Sheet1", "shown", "Sheet1", "header_row", "2").want(200, "3 rows")
	d.post(batch+"/start", "sheet", "Sheet1", "header_row", "2", "column.input", "Text", "column.draft", "").want(200)
	d.awaitText(batch, "Finished").want(200, "3 of 3 rows passed", "results.xlsx")
	got := rowsOf(t, []byte(d.call(batch+"/results.xlsx", "").want(200).text))
	if len(got) != 5 || !slices.Equal(got[0], []string{"Tickets", "March"}) || !slices.Equal(got[3][:5], []string{"008", "Input", "Draft", "Hello, friend.", "true"}) {
		t.Errorf("the results are %q", got)
	}
	if calls := len(s.seen()); calls != 6 { // The column named Draft was turned off.
		t.Errorf("%d calls", calls)
	}

	d.upload("greet", "old.csv", "input\nZo\xeb\n").want(400, "not UTF-8", "under “Encoding”").lacks("--encoding")
}

func TestAStoppedUploadSaysWhatAChangedSpecWillCost(t *testing.T) {
	s := newSite(t)
	d := s.serve()
	batch := d.upload("greet", "few.csv", "Note;input\nfirst;hold\nsecond;Ada\n").want(200).Request.URL.Path
	d.post(batch + "/start").want(200)
	s.awaitHeld(1)
	d.awaitText("/?q=Ada", "Passed")
	d.wantResults(batch, ';', "Note|output|passed\nfirst||false\nsecond|Hello, friend.|true")
	d.post(batch + "/cancel").want(200)
	d.awaitText(batch, "pays for no finished reply twice")
	s.write("greet.yaml", strings.Replace(greetSpec, "Be kind.", "Be brief.", 1))
	d.awaitText(batch, "The spec has changed")
	close(s.release)
	d.post(batch + "/start").want(200)
	d.awaitText(batch, "Finished").want(200, "2 of 2 rows passed")
	if listed := d.call(batch, "").find(`<li id="run-(\w+)"`); len(listed) != 2 {
		t.Errorf("it lists the runs %v", listed)
	}
}

func TestABookHasAPageWithItsFailuresFirst(t *testing.T) {
	s := newSite(t)
	s.write("tale.md", "It was a dark and stormy night.\n")
	_ = s.command("translate", "tale.md", "--to", "Japanese", "-o", "ja.md", "--no-notes").Run() // The writer stays in English.
	d := s.serve()
	page := d.call(d.call("/books", "").want(200, "tale.md, into Japanese").first(`class="row" href="([^"]*)"`), "")
	if first := page.want(200, "Needs you", "a dark and stormy night").lacks(`href="/specs/inline"`).first(`<h2>(.*?)</h2>`); first != "Passages that need a person" {
		t.Errorf("the page starts with %q", first)
	}
}
