package llm_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone/llm"
)

func TestThinkingIsSplitFromTheAnswer(t *testing.T) {
	for text, want := range map[string]string{
		"<think>notes</think>answer":                          "answer",
		"\n<think>\n\n</think>\n\nanswer":                     "answer",
		"<THINK>notes</THINK> answer":                         "answer",
		"<think> the user wants tea </think>\nTea.":           "Tea.",
		"<think>a</think>\n<thinking>b</thinking>\nanswer":    "answer",
		"<think>I end with `</think>`, so</think>answer":      "answer",
		"<think>```go\nbad()\n```</think>```go\ngood()\n```":  "```go\ngood()\n```",
		"<think>notes</think>\n\n    indented()":              "    indented()",
		"<think>notes</think>Close it with\n</think>\nso.":    "Close it with\n</think>\nso.",
		`<think>Say "hi."</think>"Hi."`:                       `"Hi."`,
		"<think>never closed":                                 "",
		"<thinking>notes</thinking>\nanswer":                  "answer",
		"<thought>notes</thought>answer":                      "answer",
		"[THINK]notes[/THINK]answer":                          "answer",
		"◁think▷notes◁/think▷answer":                          "answer",
		"notes…</think>\n\nanswer":                            "answer",
		"notes\r\n</think>\r\n\r\nanswer":                     "answer",
		"some notes </think>\n\nanswer":                       "answer",
		"notes.</think>Answer":                                "Answer",
		"Say \"hi. </think>\nHi.":                             "Hi.",
		"notes[/THINK]answer":                                 "answer",
		"</think>\n\nanswer":                                  "answer",
		"only notes\n</think>":                                "",
		"a fence ```left open\n</think>\n\n```\ncode\n```":    "```\ncode\n```",
		`{"verdict": "pass"}</think>{"verdict": "fail"}`:      `{"verdict": "fail"}`,
		"Mention `<think>` once.\n</think>\n\nUse `<think>`.": "Use `<think>`.",
		"<|channel|>analysis<|message|>notes<|end|><|start|>assistant<|channel|>final<|message|>answer": "answer",
	} {
		got := llm.SplitThinking(llm.Response{Text: text, Finish: llm.Complete})
		if got.Text != want || got.Reasoning == "" {
			t.Errorf("%q gave the answer %q and the thinking %q, want %q", text, got.Text, got.Reasoning, want)
		}
	}
}

func TestAMentionOfThinkingTagsSurvives(t *testing.T) {
	for _, text := range []string{
		"Models close their thinking with </think> and then answer.",
		"The closing tag is </think>.",
		"The closing tag is </think>",
		"The closing tag is:\n</think>\nNothing follows it.",
		"Strip `</think>`\n\nfrom the reply.",
		"Wrap it as <think>notes</think> before the answer.",
		"An example.\n\n<thinking>\nnotes\n</thinking>\n\nanswer",
		"<think> and </think> are the tags that Qwen uses.",
		"<think> tags hold a model's reasoning.",
		"</think> closes the block.",
		"```text\nnotes\n</think>\n\nanswer\n```",
		"answer = reply.split('</think>')[-1]",
		"answer = re.sub(r\"^.*</think>\\s*\", \"\", reply)",
		"sed 's/.*</think>//'",
		`{"quote": "notes</think>answer", "verdict": "fail"}`,
		"[THINKING ALOUD] A column.",
		"<thinker>Rodin</thinker>",
	} {
		if got := llm.SplitThinking(llm.Response{Text: text, Finish: llm.Complete}); got.Text != text || got.Reasoning != "" {
			t.Errorf("%q became %q", text, got.Text)
		}
	}
}

func TestSplittingLosesNothingAndIsDoneOnce(t *testing.T) {
	scraps := rapid.SampledFrom([]string{
		"<think>", "</think>", "[THINK]", "[/THINK]", "\n", " ", "`", "```", `"`, "word", "End.", ":", "é",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(scraps, 0, 12).Draw(t, "scraps"), "")
		once := llm.SplitThinking(llm.Response{Text: text, Finish: llm.Complete})
		squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
		if squeeze(once.Reasoning+once.Text) != squeeze(text) || !strings.HasSuffix(text, once.Text) {
			t.Fatalf("%q became %q and %q", text, once.Reasoning, once.Text)
		}
		if twice := llm.SplitThinking(once); twice.Text != once.Text {
			t.Fatalf("%q became %q, then %q", text, once.Text, twice.Text)
		}
	})
}
