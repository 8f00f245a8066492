package main

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestAnEditedSchemaReloadsItsSpec(t *testing.T) {
	s := newSite(t)
	s.write("schema.json", `{"type": "object"}`)
	s.write("shaped.yaml", "rubric: [{json: schema.json}]")
	d := s.serve()
	passes := func() bool {
		return d.call("/v1/evaluate", `{"spec": "shaped", "draft": "{}"}`).want(200).get("passed") == "true"
	}
	if !passes() {
		t.Fatal("an object does not pass")
	}
	d.write("schema.json", `{"type": "array"}`)
	d.await("the new schema", func() bool { return !passes() })
	if page := d.call("/", "").want(200, "not_passed").text; strings.Contains(page, `fail">max_rounds`) {
		t.Error("the page blames the rounds for an evaluation that failed")
	}
}

func TestARetryIsTheSameRequestHoweverItsEmptyPartsAreWritten(t *testing.T) {
	s := newSite(t)
	s.write("fixed.yaml", "prompt: Greet.\nrubric: [{contains: Hello}]")
	d := s.serve()
	var id string
	for _, vars := range []string{`{"x": null}`, `{"x": null}`, `{}`} {
		got := d.call("/v1/runs", `{"spec": "fixed", "vars": `+vars+`}`, "Idempotency-Key", "k").want(200).get("id")
		if id != "" && got != id {
			t.Errorf("the vars %s made another run", vars)
		}
		id = got
	}
}

func TestAChatIsExportedWhole(t *testing.T) {
	d := newSite(t).serve()
	d.call("/v1/chat/completions", `{"model": "greet", "messages": [{"role": "user", "content": "Hi"},
		{"role": "assistant", "content": "Yes?"}, {"role": "user", "content": "Ada"}]}`).want(200)
	row, err := d.command("export", "--format", "chat").Output()
	const want = `["Be kind.","Hi","Yes?","Greet: Ada","Hello, friend."]`
	if got := gjson.GetBytes(row, "messages.#.content").Raw; err != nil || got != want {
		t.Errorf("%v; exported %s, want %s", err, got, want)
	}
}

func TestAnEditedBaseReloadsTheSpecsThatExtendIt(t *testing.T) {
	s := newSite(t)
	s.write("base.txt", "rubric: [{contains: tea}]")
	s.write("child.yaml", "extends: base.txt")
	d := s.serve()
	passes := func() bool {
		return d.call("/v1/evaluate", `{"spec": "child", "draft": "Some tea."}`).want(200).get("passed") == "true"
	}
	if !passes() {
		t.Fatal("the base's rubric is not met")
	}
	d.write("base.txt", "rubric: [{contains: coffee}]")
	d.await("the new base", func() bool { return !passes() })
}
