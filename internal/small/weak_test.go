package small

import (
	"testing"

	"github.com/hone/hone/internal/prose"
)

func TestFindWeakness(t *testing.T) {
	const poem = "The rain came down on roof and lane, and washed the dusty town again."
	for _, c := range []struct {
		task, draft string
		want        Weakness
	}{
		{"Write a poem about rain.", poem, 0},
		{"Write a poem about rain, with at least 3 words in capitals.", "<<Rain in Town>>", Stub},
		{"Write a cover letter for a baker.", "Dear Hiring Manager,", Stub},
		{"Write a story about rain in 6 words.", "It rained. We stayed. It stopped.", 0},
		{"Write an email subject line for a sale.", "Half price today", 0},
		{"What is the capital of Peru?", "Lima", 0},
		{"Is astronomy (the study of stars) a real science?", "Is astronomy a real science?", Restatement},
		{"Is astronomy a real science?", "Astronomy is a real science.", 0},
		{"Proofread this: Is astronomy a reel science?", "Is astronomy a real science?", 0},
		{"Describe rain.", "As an AI language model, I cannot feel it.", Evasion},
		{"Reply to Ann.", "Sorry, I cannot refund this order.", 0},
		{"Describe rain.", "This answer meets all the requirements.", Evasion},
		{"What are the requirements for a visa?", "The requirements are a photo and a fee.", 0},
		{"Describe rain under a title, <<like this>>.", "<<Like this>>\n" + poem, Sample},
		{"Describe rain under a title, <<like this>>.", "<<Like this rain>>\n" + poem, Sample},
		{"Describe rain. Include a title.", "# Rain in Town", Stub},
		{"Describe rain. Include a title.", "# Rain in Town\nIt is wet.", 0},
		{"Suggest a title for a film about rain, as a heading.", "# Rain in Town", 0},
		{"Describe rain to [name].", "Dear [name], it is wet.", 0},
		{"Describe rain.", "Rain is wet and cold today. Snow is not. Rain is wet and cold today.", Circling},
	} {
		if got := FindWeakness(c.draft, prose.Request{Task: c.task}); got != c.want {
			t.Errorf("%q for %q: weakness %d, want %d", c.draft, c.task, got, c.want)
		}
	}
}
