package wire

import (
	"strings"

	"github.com/hone/hone/llm"
)

// PromptWasCut reports whether Ollama's count of the tokens that it read shows
// that it dropped some to fit its context. Older versions keep a whole context's
// worth; newer ones keep half, and two or three tokens more.
func PromptWasCut(req llm.Request, used llm.Usage) bool {
	const smallestContext = 128
	read := used.InputTokens
	if read < smallestContext || used.Estimated {
		return false
	}
	words := len(strings.Fields(req.System))
	for _, turn := range req.Messages {
		words += len(strings.Fields(turn.Content))
	}
	if words > read+read/10 { // Every word takes a token.
		return true
	}
	estimate := req.EstimateTokens()
	for size := 1024; size <= read+16; size *= 2 {
		if read == size && estimate > size*5/4 || read <= size+4 && estimate > size*3/2 {
			return true
		}
	}
	return false
}

// CutFailure is the error for a call whose prompt was cut.
func (c *Client) CutFailure(used llm.Usage) error {
	advice := "shorten it, or start Ollama with a larger OLLAMA_CONTEXT_LENGTH"
	if !strings.HasPrefix(c.Name, "ollama/") {
		advice += ", or name the model ollama/" + c.Model + " so that hone sets the context"
	}
	return c.Fail(llm.Fatal, "Ollama read only %d tokens of a longer prompt; %s", used.InputTokens, advice)
}
