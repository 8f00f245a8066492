package main

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/testkit"
	"github.com/hone/hone/internal/testkit/fakeapi"
	"github.com/hone/hone/internal/testkit/pgtest"
	"github.com/hone/hone/internal/testkit/released"
)

// An outcome is what a documented command must do.
type outcome struct {
	// before is a script that sets the scene, after furniture.
	before string
	status int
	// then is a script that shows what the command did.
	then string
	// prints is a regular expression for the output of the command and then of that script.
	prints string
}

// furniture makes the files that the docs speak of.
const furniture = `
	for name in examples bench; do ln -s "$REPOSITORY/$name" .; done
	cat > support.yaml <<-END
		prompt: Reply about order {{order}}. {{message}}
		vars: {order: "4417", message: My kettle leaks.}
		rubric: [{id: kind, judge: Is kind.}, {id: order, contains: "{{order}}"}]
		lessons: true
	END
	printf 'message\nIt leaks.\nIt is late.\n' > tickets.csv
	printf 'message\nIt is cold.\n' > new-tickets.csv
	printf '{"draft": "Order 4417 is refunded."}\n{"draft": "No."}\n' > replies.jsonl
`

// Scenes.
const (
	oneRun    = "hone run support.yaml"
	guide     = "hone init style; mkdir docs; echo 'Send an e-mail!' | tee guide.md docs/guide.md"
	story     = "echo 'It was a dark night.' > story.md"
	oneLesson = "hone lessons add 'Give the timezone.' --for support.yaml"
	// A verdict can be marked only on a page, so this store is a release's.
	markedRun = `cp "$REPOSITORY"/cmd/hone/testdata/releases/v0.1/home/hone.db "$HONE_HOME"`
	// This run stops for want of its judge, which is then there.
	unjudgedRun = "HONE_JUDGE='{command: exit 1}' hone run support.yaml || [ $? = 4 ]"
	// The stand-ins for test commands fail until notes.txt exists. The agent writes it.
	project = `
		mkdir bin
		for tool in go pytest npm; do
			printf '#!/bin/sh\n[ "$1" = ci ] || [ -e notes.txt ] || exit 1' > bin/$tool
		done
		for tool in python3 pip; do echo '#!/bin/sh' > bin/$tool; done
		printf '#!/bin/sh\necho done >> notes.txt' > bin/claude
		chmod +x bin/*
		echo '- [ ] Greet.' > TODO.md
		git init -q && git add . && git -c user.name=a -c user.email=a@localhost commit -qm Start`
	// This stand-in for pytest fails if the sum is changed. The agent, and the chat model, put it back.
	calculator = `
		mkdir bin
		printf '#!/bin/sh\ngrep -q "a + b" calc.py' > bin/pytest
		printf '#!/bin/sh\nsed -i s/-/+/ calc.py' > bin/claude
		chmod +x bin/*
		printf 'def add(a, b):\n    return a + b\n' > calc.py
		printf 'code: {test: pytest -q}\njudge: none\n' > coder.yaml
		git init -q && git add bin calc.py && git -c user.name=a -c user.email=a@localhost commit -qm Start`
	someTasks   = calculator + "\nhone tasks --test 'pytest -q' -o tasks.jsonl"
	servedCoder = "\necho 'writer: local/ibm-granite/granite-4.0-350m' >> coder.yaml"
	// The second spec is the one that the page shows.
	tutorial = `
		rm tickets.csv && hone init tutorial
		sed -i.old s,local/ibm-granite,openai, tutorial.yaml
		sed -n '/^extends: tutorial/,/output:/p' "$REPOSITORY/docs/tutorial.md" > better.yaml`
	// This student names its adapter, which is never the answer.
	untrainable = `
		hone init knowledge
		sed -i.old -e 's/^trainer:.*/trainer: {command: touch $HONE_ADAPTER\/file}/' \
			-e 's/^student:.*/student: {command: echo $HONE_ADAPTER}/' knowledge.yaml`
)

// documented has an entry for each command in the docs' sh blocks, and no other.
var documented = map[string]outcome{
	"run examples/support.yaml":         {prints: `order 4417.*passed · `},
	"run support.yaml --var order=5120": {prints: `order 5120.*passed · 2 rounds`},
	"init support":                      {before: "rm support.yaml", then: "cat support.yaml", prints: `Wrote support.yaml.*rubric:`},
	"init knowledge":                    {then: "cat knowledge.csv", prints: `hone train knowledge.yaml.*answer`},

	"init style":                        {then: "cat style.yaml", prints: `hone edit style.yaml.*at: prose`},
	"edit style.yaml guide.md":          {before: guide, prints: `-Send an e-mail!\n\+Send an email\.`},
	"edit style.yaml docs/*.md --write": {before: guide, then: "cat docs/guide.md", prints: `saved\nSend an email\.`},

	"translate story.md --to Japanese -o story.ja.md --dry-run": {before: story, prints: `1 passage: about \d+ tokens`},
	"translate story.md --to Japanese -o story.ja.md --total-cost 10": {
		before: story, status: 2, prints: `there is a cost limit, but the price`,
	},

	"init tutorial":     {before: "rm tickets.csv", then: "cat tickets.csv", prints: `hone run tutorial.yaml.*toaster`},
	"run tutorial.yaml": {before: tutorial, status: 1, prints: `missing "4417"`},
	"run better.yaml":   {before: tutorial, prints: `ticket 4417.*passed · 1 round`},
	"batch better.yaml tickets.csv -j 8 -o replies.csv":                     {before: tutorial, prints: `64 of 64 passed`},
	"compare tutorial.yaml better.yaml tickets.csv -j 8 --rounds 1 --cache": {before: tutorial, prints: `B is better: 64 of 64`},
	"learn tutorial.yaml tickets.csv -j 8 --teacher local/HuggingFaceTB/SmolLM3-3B": {
		before: tutorial, then: "cat tutorial.learned.yaml", prints: `sealed first drafts pass, against 0.*extends: tutorial.yaml`,
	},

	"runs list -n 10 --spec support --since 7d": {before: oneRun, prints: `support +passed +100 +2`},
	"runs show last --steps":                    {before: oneRun, prints: `Good day.*reply: .*order 4417`},
	"runs resume last":                          {before: unjudgedRun, prints: `order 4417.*passed · 2 rounds`},
	"runs rm --older-than 30d":                  {before: oneRun, prints: `Removed 0 runs`},

	"batch support.yaml tickets.csv -o replies.csv": {then: "cat replies.csv", prints: `2 of 2 passed.*It is late\..*order 4417`},
	"batch support.yaml tickets.csv --cache -o replies.csv": {
		before: "sed -i.old /lessons/d support.yaml; hone batch support.yaml tickets.csv",
		prints: `Reused \d+ replies.*2 of 2 runs needed no call`,
	},
	"runs rm --cache": {before: oneRun, prints: `Cleared the cache, which held \d+ replies`},
	"batch support.yaml tickets.csv --remote -o replies.csv": {then: "cat replies.csv", prints: `2 of 2 passed.*It is late\..*order 4417`},
	"batch support.yaml replies.jsonl --check --min-pass 95 -o report.xml": {
		status: 1, then: "cat report.xml", prints: `1 of 2 passed.*<failure`,
	},
	"compare old.yaml new.yaml tickets.csv --first-draft --html report.html": {
		before: "cp support.yaml old.yaml; echo '{extends: old.yaml, guidance: Good day.}' > new.yaml",
		then:   "cat report.html", prints: `2 of 2 first drafts passed against A's 0.*<svg`,
	},
	"compare support.yaml tickets.csv --writer ollama/qwen3:8b --writer ollama/gemma3": {prints: `B: .*gemma3.*too few cases`},
	"compare last-week.jsonl today.jsonl --max-drop 2": {
		before: "hone batch support.yaml tickets.csv -o last-week.jsonl; " +
			"hone batch support.yaml tickets.csv -o today.jsonl --rounds 1 --min-pass 0",
		status: 1, prints: `B dropped by more than the 2 points`,
	},
	"eval support.yaml tickets.csv --html report.html": {then: "cat report.html", prints: `(?i)resampling.*<svg`},
	"eval support.yaml new-tickets.csv --lessons":      {before: oneLesson, prints: `(?i)with lessons`},
	"calibrate bench/judge/refund.yaml bench/judge/refund.jsonl --tune -o tuned.yaml": {
		status: 1, prints: `No change did better than the judge as it is`,
	},
	"calibrate support.yaml --tune --adapter":                    {before: oneRun, status: 2, prints: `it takes 114`},
	"compare old.yaml new.yaml tickets.csv --prefer":             {before: "cp support.yaml old.yaml; cp support.yaml new.yaml", prints: `The judge preferred.*2 ties`},
	"calibrate support.yaml --marked":                            {before: markedRun, status: 1, prints: `kind: labelled fail, judged pass`},
	"calibrate bench/judge/refund.yaml bench/judge/refund.jsonl": {status: 1, prints: `labelled fail, judged pass`},

	"learn support.yaml tickets.csv": {status: 2, prints: `too few cases.*about 40`},
	"learn support.yaml --adapter":   {status: 2, prints: `local/ writer.*hone export`},

	"lessons --for support.yaml":                     {before: oneLesson, prints: `Give the timezone\.`},
	"lessons search timezone":                        {before: oneLesson, prints: `Give the timezone\.`},
	"lessons add 'Times are stored in UTC.' --for .": {before: project, then: "hone lessons --for .", prints: `Times are stored in UTC\.`},
	"lessons rm 1":                                   {before: oneLesson, prints: `No lessons`, then: "hone lessons --for support.yaml"},
	"export --format dpo --spec support --since 30d --author claude > pairs.jsonl": {
		before: oneRun + " --writer openai/claude", then: "cat pairs.jsonl", prints: `"chosen":.*order 4417.*"rejected":.*Good day`,
	},
	"train knowledge.yaml --html report.html": {before: untrainable, status: 1, then: "cat report.html", prints: `kept round 1.*<svg`},

	"code 'Make Parse accept an empty file' --test 'go test ./...'":  {before: project, prints: `on the branch.*passed · 1 round`},
	"code TODO.md --test 'npm test' --setup 'npm ci' --agent claude": {before: project, prints: `on the branch.*passed · 1 round`},
	"code TODO.md --test 'go test ./...' --agent claude --judge none --branch night --total-cost 20 --total-time 8h --markdown report.md": {
		before: project, then: "git show night:TODO.md; cat report.md", prints: `\[x\] Greet.*1 of 1 task done`,
	},
	"runs report last --html report.html": {
		before: project + "\nhone code TODO.md --test 'npm test' --agent claude", then: "cat report.html",
		prints: `Greet\. \| done.*class="added"`,
	},
	"code 'Fix the date bug' --test pytest --setup 'python3 -m venv .venv && pip install -e . pytest' --writer ollama/qwen3-coder": {
		before: project, prints: `on the branch.*passed · 1 round`,
	},

	"tasks --test 'pytest -q' -o tasks.jsonl":                                   {before: calculator, then: "cat tasks.jsonl", prints: `1 task: .*\+    return a - b`},
	"compare coder.yaml tasks.jsonl --writer ollama/qwen3-coder --agent claude": {before: someTasks, prints: `B: .*claude.*100%`},
	"batch coder.yaml tasks.jsonl --agent claude -o results.jsonl --min-pass 0": {
		before: someTasks, then: "cat results.jsonl", prints: `1 of 1 passed.*\+    return a \+ b`,
	},
	"tasks --test 'pytest -q' -n 500 -o tasks.jsonl": {before: calculator, prints: `1 task`},
	"tasks --test 'python3 -m unittest' --from faults -n 500 -o tasks.jsonl": {
		before: strings.ReplaceAll(calculator, "bin/pytest", "bin/python3"), prints: `1 task`,
	},
	// The package learn has the rest of these, with a stand-in for the engine.
	"learn coder.yaml tasks.jsonl --adapter": {before: someTasks + servedCoder, status: 2, prints: "too few cases.*`hone tasks` makes more"},
	"learn coder.yaml tasks.jsonl --adapter --teacher anthropic/claude-opus-5-6 --total-cost 50": {
		before: someTasks + servedCoder, status: 2, prints: "too few cases.*`hone tasks` makes more",
	},
	"learn coder.yaml --adapter": {
		before: someTasks + "\nhone batch coder.yaml tasks.jsonl" + servedCoder, status: 2, prints: `saved runs of coder give too few cases: that is [^.]*1 `,
	},
	"learn coder.yaml tasks.jsonl --agent claude --teacher anthropic/claude-opus-5-6": {before: someTasks, status: 2, prints: `too few cases`},
	"code 'Fix the failing test' --spec coder.learned.yaml": {
		before: project + "\necho 'code: {test: pytest -q}' > coder.yaml; echo '{extends: coder.yaml, guidance: Add.}' > coder.learned.yaml",
		prints: `on the branch.*passed · 1 round`,
	},
	"doctor coder.yaml": {before: calculator, prints: `ok +writer`},
	"code 'Fix the date bug' --spec coder.yaml": {
		before: project + "\necho 'code: {test: pytest -q}' > coder.yaml", prints: `on the branch.*passed · 1 round`,
	},

	"serve . --addr 127.0.0.1:8080": {prints: `"listening".*"support"`},
	"worker . -j 32":                {prints: `taking runs.*"support"`},
}

var (
	shellBlock  = regexp.MustCompile("(?s)```sh\n(.*?)```")
	honeCommand = regexp.MustCompile(`(?m)^(?:hone|go run \./cmd/hone) (.*?)(?: +# .*)?$`)
	orderNumber = regexp.MustCompile(`\b(4417|5120)\b`)
)

func TestEveryCommandInTheDocsRuns(t *testing.T) {
	found := map[string]bool{}
	for _, page := range append(released.Glob(t, "../../docs/*.md"), "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range shellBlock.FindAllString(string(text), -1) {
			for _, m := range honeCommand.FindAllStringSubmatch(block, -1) {
				if _, known := documented[m[1]]; !known {
					t.Errorf("%s has `hone %s`; add what it must do to `documented`", page, m[1])
				}
				found[m[1]] = true
			}
		}
	}
	for args, want := range documented {
		if !found[args] {
			t.Errorf("the docs no longer have `hone %s`; remove it from `documented`", args)
		}
		t.Run(args, func(t *testing.T) {
			status, printed := newDocsSite(t).runDocumented(args, want)
			if status != want.status || !regexp.MustCompile("(?s)"+want.prints).MatchString(printed) {
				t.Errorf("want status %d and %s, got %d and:\n%.3000s", want.status, want.prints, status, printed)
			}
		})
	}
}

// newDocsSite has a writer whose second draft is a sound refund reply, and a judge
// that passes anything.
func newDocsSite(t *testing.T) *site {
	s := newSite(t)
	model := httptest.NewServer(fakeapi.Server{Answer: func(call fakeapi.Call) fakeapi.Reply {
		request := call.JSON.Get("messages").Raw
		switch {
		case call.JSON.Get("model").Str == "judge":
			return s.answer(call)
		case strings.Contains(request, "a kitchen shop"):
			return tutorialReply(call)
		case strings.Contains(request, "a dark night"):
			return fakeapi.Reply{Text: "暗い夜だった。"}
		case strings.Contains(request, "calc.py"):
			return fakeapi.Reply{Text: "calc.py\n```\ndef add(a, b):\n    return a + b\n```"}
		case strings.Contains(request, "TODO.md"):
			return fakeapi.Reply{Text: "notes.txt\n```\ndone\n```"}
		case !strings.Contains(request, "Good day"):
			return fakeapi.Reply{Text: "Good day."}
		}
		return fakeapi.Reply{Text: "Hello, and sorry. We have refunded order " +
			orderNumber.FindString(request) + ", and the money arrives within 5 working days."}
	}})
	t.Cleanup(model.Close)
	repository, _ := filepath.Abs("../..")
	s.env = append(s.env, "OPENAI_BASE_URL="+model.URL+"/v1", "OLLAMA_HOST="+model.URL, "HOME="+t.TempDir(),
		"REPOSITORY="+repository, "PATH="+filepath.Join(s.dir, "bin")+":"+os.Getenv("PATH"))
	return s
}

var tutorialTicket = regexp.MustCompile(`Ticket (\d+): (.*)`)

// tutorialReply is right only from the teacher, or after an example.
func tutorialReply(call fakeapi.Call) fakeapi.Reply {
	turns := call.JSON.Get("messages").Array()
	ticket := tutorialTicket.FindStringSubmatch(turns[len(turns)-1].Get("content").Str)
	if ticket == nil || len(turns) < 3 && !strings.Contains(call.JSON.Get("model").Str, "SmolLM3") {
		return fakeapi.Reply{Text: "Good day."}
	}
	words := strings.FieldsFunc(strings.ToLower(ticket[2]), func(r rune) bool { return r < 'a' || r > 'z' })
	slices.Reverse(words)
	return fakeapi.Reply{Text: "On ticket " + ticket[1] + ", " + strings.Join(words, " then ") + ": is that what happened?"}
}

func (s *site) runDocumented(args string, want outcome) (status int, printed string) {
	name, _, _ := strings.Cut(args, " ")
	if _, err := exec.LookPath("git"); err != nil && strings.Contains(want.before, "git init") {
		testkit.Missing(s, "git")
	}
	isRemote := strings.Contains(args, "--remote")
	if name == "worker" || isRemote {
		s.env = append(s.env, "HONE_DB="+pgtest.ForTest(s.T).URL)
	}
	if status, out := s.shell(furniture + want.before); status != 0 {
		s.Fatalf("the scene could not be set: %s", out)
	}
	if name == "serve" || name == "worker" {
		return 0, s.start(strings.Fields(strings.Replace(args, ":8080", ":0", 1))...).log.String()
	}
	if isRemote {
		s.start("worker")
	}
	status, printed = s.shell("hone " + strings.Replace(args, "local/HuggingFaceTB", "openai", 1))
	_, shown := s.shell(want.then)
	return status, printed + shown
}

func (s *site) shell(script string) (status int, output string) {
	cmd := exec.CommandContext(s.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = s.dir, s.command().Env
	out, _ := cmd.CombinedOutput()
	return cmd.ProcessState.ExitCode(), string(out)
}
