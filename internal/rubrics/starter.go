package rubrics

import (
	"context"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/llm"
)

const instructions = `Write a checklist for judging an answer to a task. Do not do the task.
"criteria": two to five short sentences. Each says one thing that a reader could point to in a good answer. State any limit on length as a sentence of its own, with its number.
"contains": names, numbers or phrases from the task that a good answer must repeat exactly.
"not_contains": words that the task forbids.
"hearsay": each passage or {{variable}} of the task that holds the words of another party, such as a customer's message, copied exactly.
"open_ended": true if the answer has to be made up, worked out or taken from general knowledge, as for a poem, code or an explanation. false if it should keep to the facts in the task, as for a reply, a notice or a summary.

Task: Invite Priya to the Q3 review on 4 May. Keep it under 60 words and avoid the word synergy.
{"criteria": ["Invites the reader to a review.", "Asks for a reply.", "Is under 60 words."], "contains": ["Priya", "4 May"], "not_contains": ["synergy"], "hearsay": [], "open_ended": false}

Task: `

const schema = `{"type":"object","properties":{"criteria":{"type":"array","items":{"type":"string"},"minItems":1,"maxItems":8},` +
	`"contains":{"type":"array","items":{"type":"string"},"maxItems":8},"not_contains":{"type":"array","items":{"type":"string"},"maxItems":8},` +
	`"hearsay":{"type":"array","items":{"type":"string"},"maxItems":4},"open_ended":{"type":"boolean"}},"required":["criteria","contains","not_contains"],"additionalProperties":false}`

// groundingLines end a drafted rubric. They are left as comments where the task's own words
// could not support any answer.
func groundingLines(openEnded bool, hearsay []string) string {
	if openEnded {
		return "  # If the answer should keep to the facts in the prompt, add these:\n" +
			"  # - grounded: figures\n  # - grounded: claims\n"
	}
	lines := "  # Nothing may be invented. Remove these if the answer needs facts that the prompt lacks.\n" +
		"  - grounded: figures\n  - grounded: claims\n"
	if hearsay == nil {
		return lines + "    # If the prompt quotes a customer, say where: hearsay: \"{{message}}\"\n"
	}
	return lines + "    # These are another party's words, and no facts.\n    hearsay: [" + strings.Join(hearsay, ", ") + "]\n"
}

// DraftSpec returns the text of a spec for the task. What can be counted becomes
// a check. A check must rest on the task's own words, and none runs a command.
func DraftSpec(ctx context.Context, model llm.Model, task string) (string, error) {
	var reply struct {
		Criteria    []string
		Contains    []string
		Hearsay     []string
		NotContains []string `json:"not_contains"`
		OpenEnded   bool     `json:"open_ended"`
	}
	if err := AskJSON(ctx, model, instructions+task, schema, &reply); err != nil {
		return "", err
	}
	var rubric []string
	add := func(line string) {
		if line = strings.ReplaceAll(line, "{{", `\\{{`); !slices.Contains(rubric, line) {
			rubric = append(rubric, line)
		}
	}
	for _, sentence := range reply.Criteria {
		if sentence = strings.TrimSpace(sentence); sentence != "" && ChecksFor(sentence) == nil {
			add(textio.QuoteJSON(sentence))
		}
	}
	asked := ChecksFor(task)
	for _, check := range asked {
		add(check)
	}
	inTask := func(text string) bool {
		return strings.TrimSpace(text) != "" && strings.Contains(task, text) && len(strings.Fields(text)) <= 4 &&
			ChecksFor(text) == nil && !strings.Contains(text, "{{") &&
			!strings.Contains(strings.Join(asked, "\n"), textio.QuoteJSON(text))
	}
	for _, text := range reply.Contains {
		if inTask(text) && !slices.Contains(reply.NotContains, text) {
			add("{contains: " + textio.QuoteJSON(text) + ", ignore_case: true}")
		}
	}
	for _, text := range reply.NotContains {
		if inTask(text) && !slices.Contains(reply.Contains, text) {
			add("{not_contains: " + textio.QuoteJSON(text) + ", ignore_case: true, whole_word: true}")
		}
	}
	if rubric == nil {
		add("Does what the task asks.")
	}
	var hearsay []string
	for _, text := range reply.Hearsay {
		if text = strings.TrimSpace(text); text != "" && strings.Contains(task, text) && text != strings.TrimSpace(task) {
			hearsay = append(hearsay, textio.QuoteJSON(text))
		}
	}
	prompt, err := yaml.Marshal(map[string]string{"prompt": strings.TrimSpace(task) + "\n"})
	return "# Drafted by " + model.Info().Name + ". Read the rubric before you rely on it.\n" +
		string(prompt) + "rubric:\n  - " + strings.Join(rubric, "\n  - ") + "\n" + groundingLines(reply.OpenEnded, hearsay), err
}
