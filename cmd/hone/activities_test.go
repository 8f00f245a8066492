package main

import (
	"bytes"
	"encoding/csv"
	"mime/multipart"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/hone/hone/internal/testkit"
	"github.com/hone/hone/internal/testkit/pgtest"
)

func (d daemon) upload(spec, name, text string) response {
	d.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("file", name)
	_, _ = file.Write([]byte(text))
	_, _ = form.WriteField("spec", spec), form.Close()
	return d.call("/batches", body.String(), "Content-Type", form.FormDataContentType())
}

// wantResults checks the first cell, `output` and `passed` of each row.
func (d daemon) wantResults(batch string, separator rune, want string) {
	d.Helper()
	reader := csv.NewReader(strings.NewReader(d.call(batch+"/results.csv", "").want(200).text))
	reader.Comma = separator
	rows, err := reader.ReadAll()
	var got []string
	for _, row := range rows {
		got = append(got, strings.Join([]string{row[0], row[len(row)-11], row[len(row)-10]}, "|"))
	}
	if err != nil || strings.Join(got, "\n") != want {
		d.Errorf("the results are %q, %v", got, err)
	}
}

func TestAnUploadIsMappedStoppedContinuedAndDownloaded(t *testing.T) {
	for _, database := range []string{"sqlite", "postgres"} {
		t.Run(database, func(t *testing.T) {
			s := newSite(t)
			if database == "postgres" {
				s.env = append(s.env, "HONE_DB="+pgtest.ForTest(t).URL)
			}
			d := s.serve()
			page := d.upload("greet", "my tickets.csv", "\ufeffTicket;Text\r\n=T-1;Zoë\r\nT-2;hold\r\nT-3;a;b\r\n").
				want(200, "3 rows", "Choose a column", "my tickets.csv:4: it has 3 cells")
			batch := page.Request.URL.Path
			d.post(batch+"/start").want(400, "Choose the column that holds {{input}}")
			for range 2 {
				d.post(batch+"/start", "column.input", "Text", "column.id", "Ticket").want(200, "Running")
			}
			s.awaitHeld(1)
			d.awaitText(batch, "1 of 1 row passed")
			d.post(batch + "/cancel").want(200)
			d.awaitText(batch, "Continue")
			d.wantResults(batch, ';', "\ufeffTicket|output|passed\n'=T-1|Hello, friend.|true\nT-2||false\nT-3||false")

			_, _ = d.Process.Signal(syscall.SIGKILL), d.Wait()
			d = s.serve()
			close(s.release)
			d.post(batch + "/start").want(200)
			d.awaitText(batch, "Finished").want(200, "2 of 3 rows passed", "my tickets.csv:4").lacks("Continue", "hone-upload")
			d.wantResults(batch, ';', "\ufeffTicket|output|passed\n'=T-1|Hello, friend.|true\nT-2|Hello, friend.|true\nT-3||false")
			d.post(batch+"/start").want(200, "Finished")
			if calls := len(s.seen()); calls != 5 { // Two for each row, and the one that was stopped.
				t.Errorf("%d calls", calls)
			}
			d.call("/?q=T-2&batch="+strings.TrimPrefix(batch, "/batches/"), "").want(200, ">1 run<")
			d.call("/specs/greet", "").want(200, "2 of 2")
			d.post(batch+"/remove").want(200, "none yet")
		})
	}
}

func TestAnUploadKeepsToItsLimits(t *testing.T) {
	s := newSite(t)
	d := s.serve("--upload-tokens", "700")
	d.call("/batches", "").want(200, "2,000 rows and 1 MB", "700 tokens or $5.00")
	d.upload("greet", "big.csv", "input\n"+strings.Repeat("x", 1_000_000)).want(400, "larger than 1 MB")
	d.upload("greet", "long.csv", "input\n"+strings.Repeat("x\n", 2001)).want(400, "2001 rows")
	d.upload("greet", "book.xlsx", "PK").want(400, "book.xlsx cannot be read as a workbook")
	d.upload("greet", "empty.csv", "").want(400, "empty.csv has no cases")

	batch := d.upload("greet", "many.csv", "input,rubric\nx,command: touch made\n"+strings.Repeat("Ada,\n", 30)).want(200).Request.URL.Path
	d.post(batch+"/start", "tokens", "701").want(400, "from 1 to 700")
	d.post(batch + "/start").want(200)
	d.awaitText(batch, "limit on spending").want(200, "Continue", "arrive as data", " waiting")
	if calls := len(s.seen()); calls == 0 || 110*calls > 700+4*110 { // Four calls may be in flight before the first is billed.
		t.Errorf("%d calls of 110 tokens", calls)
	}

	batch = d.upload("greet", "old.csv", "Reply\nHello there\nGood day\n").want(200).Request.URL.Path
	d.post(batch+"/start", "mode", "check", "column.draft", "Reply").want(200)
	d.awaitText(batch, "Finished")
	d.wantResults(batch, ',', "Reply|output|passed\nHello there|Hello there|true\nGood day|Good day|false")
}

func TestCommandsHavePagesWhileTheyRun(t *testing.T) {
	s := newSite(t)
	s.write("once.yaml", greetSpec+"limits: {rounds: 1}\n")
	s.write("cases.csv", "id,input\nT-1,Ada\nT-2,hold\n")
	d := s.serve()
	newest := func(list string) string { return d.call(list, "").want(200).first(`class="row" href="([^"]*)"`) }

	comparison := s.command("compare", "greet.yaml", "once.yaml", "cases.csv")
	if err := comparison.Start(); err != nil {
		t.Fatal(err)
	}
	s.awaitHeld(1)
	d.awaitText(newest("/comparisons"), "1 of 2 · 1 passed").want(200, "Running")
	close(s.release)
	_ = comparison.Wait()
	d.call(newest("/comparisons"), "").want(200, "Is once.yaml better than greet.yaml?", "Cases that B lost", "<svg")

	var batches []string
	for _, spec := range []string{"greet.yaml", "once.yaml"} {
		_ = s.command("batch", spec, "cases.csv", "-j", "1").Run()
		batches = append(batches, strings.TrimPrefix(newest("/batches"), "/batches/"))
	}
	d.call("/batches/"+batches[0], "").want(200, "2 of 2 rows passed", "T-2")
	d.wantResults("/batches/"+batches[0], ',', "\ufeffid|output|passed\nT-1|Hello, friend.|true\nT-2|Hello, friend.|true")
	d.post("/comparisons", "a", batches[0], "b", batches[1]).want(200, "Case T-1, final draft")
	d.post("/batches/"+batches[0]+"/cancel").want(400, "in a terminal")

	var cases strings.Builder
	for i := range 45 {
		cases.WriteString(strings.Repeat(string(rune('a'+i%26)), 4+i/26) + "\n")
	}
	s.write("many.csv", "input\n"+cases.String())
	out, _ := s.command("learn", "greet.yaml", "many.csv", "--json").Output()
	conclusion, _, _ := strings.Cut(response{text: string(out)}.get("conclusion"), "(")
	d.call(newest("/learning"), "").want(200, "Nothing better", conclusion, "Learning took", "What it went through")
}

func TestATrainingHasAPageFromItsFirstRound(t *testing.T) {
	s := newSite(t)
	s.write("facts.csv", "prompt,answer,split\nteach,Oslo,train\ndrill,Oslo,practice\ncheck,Oslo,validation\nexam,Oslo,test\n")
	s.write("trainer.sh", "echo 'step 3/10 loss 0.5'\nuntil [ -e go ]; do sleep 0.1; done\n"+
		"[ -e fixed ] || { echo out of memory >&2; exit 1; }\necho 1 > \"$HONE_ADAPTER/weights\"\n")
	s.write("facts.yaml", "name: facts\nbase: opaque\ndata: facts.csv\nrubric: [{contains: '{{answer}}'}]\n"+
		"trainer: {command: sh trainer.sh}\nstudent: {command: 'if [ -n \"$HONE_ADAPTER\" ]; then echo Oslo; else echo no; fi'}\n")
	d, training := s.serve(), s.command("train", "facts.yaml")
	if err := training.Start(); err != nil {
		t.Fatal(err)
	}
	page := d.awaitText("/trainings", "Running").first(`class="row" href="([^"]*)"`)
	d.awaitText(page, "3 of 10").want(200, "round 1: training")
	s.write("go", "")
	_ = training.Wait()
	d.call(page, "").want(200, "Ended early", "out of memory", "the same command again")

	s.write("fixed", "")
	if out, err := s.command("train", "facts.yaml").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	d.call(page, "").want(200, "It met its target after 1 round", "The sealed test").lacks("out of memory", "did not load")
}

func TestACodingRunsPageHasTheReportAndTheDiffs(t *testing.T) {
	s := newSite(t)
	s.env = append(s.env, "HONE_CACHE="+t.TempDir())
	s.write("TODO.md", "- [ ] Add done.txt.\n- [ ] Add to it.\n  - test: `test $(wc -l < done.txt) = 2`\n")
	s.write("agent.sh", "echo '<b>done</b>' >> done.txt\n")
	s.write("test.sh", "test -e done.txt")
	start := exec.CommandContext(t.Context(), "sh", "-c",
		"git init -q && git add . && git -c user.name=a -c user.email=a@localhost commit -qm Start")
	if start.Dir = s.dir; start.Run() != nil {
		testkit.Missing(t, "Git")
	}
	code := s.command("code", "TODO.md", "--test", "sh test.sh", "--agent-command", "sh agent.sh", "--judge", "none", "--no-sandbox", "--allow", "done.txt")
	if out, err := code.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	d := s.serve()
	ids := d.call("/?q=done.txt", "").find(`<li id="run-(\w+)"`)
	if len(ids) != 2 {
		t.Fatalf("found %v", ids)
	}
	night := d.call("/runs/"+ids[0], "").want(200, "The change", `class="added">&#43;&lt;b&gt;done`, "2 of 2 tasks done").
		lacks("<b>done").first(`href="(/coding/\w+)"`)
	if first := d.call(night, "").want(200, `href="/runs/`+ids[1], `class="patch"`).first(`<h2>(.*?)</h2>`); first != "For a person to decide" {
		t.Errorf("the report starts with %q", first)
	}
	if listed := d.call("/coding", "").find(`<li id="night-(\w+)"`); len(listed) != 1 {
		t.Errorf("the list has %v", listed)
	}
}
