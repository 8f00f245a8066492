package llm_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/hone/hone/llm"
)

// shouter stands for a provider that hone does not know.
type shouter struct{}

func (shouter) Info() llm.Info {
	return llm.Info{Name: "shouter", Price: &llm.Price{Input: 1, Output: 5}}
}

func (s shouter) Generate(_ context.Context, req llm.Request) (llm.Response, error) {
	text := strings.ToUpper(req.Messages[len(req.Messages)-1].Content)
	return llm.Response{Text: text, Finish: llm.Complete, Usage: s.Info().Price.Guess(req, text)}, nil
}

// Any type with these two methods can write or judge.
func ExampleModel() {
	var model llm.Model = shouter{}
	reply, err := model.Generate(context.Background(), llm.Request{
		Messages: []llm.Message{{Role: llm.User, Content: "Tea, sooner."}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Text)
	fmt.Println("calls:", reply.Usage.Calls, "estimated:", reply.Usage.Estimated)
	// Output:
	// TEA, SOONER.
	// calls: 1 estimated: true
}

// An error's kind says whether another try can help.
func ExampleRetry() {
	failures := []error{
		&llm.Error{Kind: llm.RateLimited, Message: "slow down", RetryAfter: time.Millisecond},
		&llm.Error{Kind: llm.Fatal, Message: "the key was refused"},
	}
	tries := 0
	attempt := func() error {
		tries++
		return failures[tries-1]
	}
	err := llm.Retry(context.Background(), attempt, func(err error, _ time.Duration) {
		fmt.Println("waiting after:", err)
	})
	fmt.Printf("gave up after %d tries: %v\n", tries, err)
	// Output:
	// waiting after: slow down
	// gave up after 2 tries: the key was refused
}

func ExamplePrice_Bill() {
	price := &llm.Price{Input: 3, Output: 15} // US dollars per million tokens
	draft, verdict := price.Bill(2000, 400, 0, 0), price.Bill(1000, 100, 0, 0)
	total := draft.Add(verdict)
	fmt.Printf("%d calls, %d tokens, $%.4f\n", total.Calls, total.Tokens(), total.Cost())
	// Output: 2 calls, 3500 tokens, $0.0165
}
