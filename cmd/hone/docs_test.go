package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	shellBlock  = regexp.MustCompile("(?s)```sh\n(.*?)```")
	honeCommand = regexp.MustCompile(`(?m)^(?:hone|go run \./cmd/hone) (.*)`)
)

// Each command must be understood and come to a verdict, though the scripted
// models need not satisfy it.
func TestEveryCommandInTheDocsRuns(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		text, _ := os.ReadFile(page)
		for _, block := range shellBlock.FindAllString(string(text), -1) {
			for _, m := range honeCommand.FindAllStringSubmatch(block, -1) {
				t.Run(m[1], func(t *testing.T) { newSite(t).runDocumented(m[1]) })
			}
		}
	}
}

func (s *site) runDocumented(args string) {
	const release = "testdata/releases/v0.1"
	name, _, _ := strings.Cut(args, " ")
	if name != "init" {
		s.restore(release)
		s.furnish()
	}
	if name == "worker" || strings.Contains(args, "--remote") {
		s.restorePostgres(release)
	}
	if strings.Contains(args, "--remote") {
		s.start("worker")
	}
	if name == "serve" || name == "worker" {
		s.start(strings.Fields(strings.Replace(args, ":8080", ":0", 1))...)
		return
	}
	cmd := exec.CommandContext(s.Context(), "sh", "-c", "hone "+args)
	cmd.Dir, cmd.Env = s.dir, append(s.command().Env, "HOME="+s.TempDir(), "PATH="+filepath.Join(s.dir, "bin")+":"+os.Getenv("PATH"))
	if name == "code" { // it keeps its state out of the repository
		cmd.Env = append(cmd.Env, "HONE_HOME="+s.TempDir())
	}
	if out, err := cmd.CombinedOutput(); err != nil && cmd.ProcessState.ExitCode() != 1 {
		s.Errorf("%v: %s", err, out)
	}
}

// furnish adds the files that the docs speak of, and stand-ins for other tools.
func (s *site) furnish() {
	const script = `
		for name in examples bench; do ln -s "$1/$name" .; done
		echo 'message
		Hello' | tee tickets.csv > new-tickets.csv
		echo '{"draft": "Hello"}' > replies.jsonl
		echo '- [ ] Greet.' > TODO.md
		hone init knowledge
		sed -i.old -e 's/^trainer:.*/trainer: {command: touch $HONE_ADAPTER\/file}/' -e 's/^student:.*/student: {command: echo $HONE_ADAPTER}/' knowledge.yaml
		mkdir bin
		for tool in go pytest npm; do printf '#!/bin/sh\n[ "$1" = ci ] || { echo "--- FAIL: TestParse (0.00s)"; exit 1; }' > bin/$tool; done
		for tool in python3 pip claude; do printf '#!/bin/sh\necho done >> notes.txt' > bin/$tool; done
		chmod +x bin/*
		git init -q && git add TODO.md bin && git -c user.name=a -c user.email=a@localhost commit -qm Start`
	repository, _ := filepath.Abs("../..")
	cmd := exec.CommandContext(s.Context(), "sh", "-ec", script, "sh", repository)
	cmd.Dir = s.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("%v: %s", err, out)
	}
}
