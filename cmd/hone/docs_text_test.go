package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hone/hone/internal/testkit/released"
)

func readAll(t *testing.T, patterns ...string) map[string]string {
	texts := map[string]string{}
	for _, pattern := range patterns {
		for _, path := range released.Glob(t, "../../"+pattern) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts[path] = string(text)
		}
	}
	return texts
}

func TestGoInTheDocsComesFromCompiledExamples(t *testing.T) {
	oneLine := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var examples string
	for _, code := range readAll(t, "examples/*/*.go", "example*_test.go", "*/example*_test.go") {
		examples += oneLine(code)
	}
	goBlock := regexp.MustCompile("(?s)```go\n(.*?)```")
	for page, text := range readAll(t, "docs/*.md", "README.md") {
		for _, block := range goBlock.FindAllStringSubmatch(text, -1) {
			if !strings.Contains(examples, oneLine(block[1])) {
				t.Errorf("%s has Go code that no example has:\n%s", page, block[1])
			}
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	var (
		link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
		heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
		punctuation = regexp.MustCompile(`[^\w -]`)
	)
	pages := readAll(t, "docs/*.md", "README.md")
	anchors := map[string]bool{}
	for page, text := range pages {
		for _, m := range heading.FindAllStringSubmatch(text, -1) {
			anchors[page+"#"+strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(m[1], "")), " ", "-")] = true
		}
	}
	for page, text := range pages {
		text = regexp.MustCompile("(?s)```go\n.*?```").ReplaceAllString(text, "") // A generic call looks like a link.
		for _, m := range link.FindAllStringSubmatch(text, -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if _, err := os.Stat(target); err != nil || m[2] != "" && !anchors[target+"#"+m[2]] {
				t.Errorf("%s has a broken link: %s", page, m[0])
			}
		}
	}
}
