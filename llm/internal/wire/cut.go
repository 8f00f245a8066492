package wire

import (
	"strings"

	"github.com/hone/hone/llm"
)

// promptWasCut reports whether Ollama's count of the tokens that it read shows
// that it dropped some to fit its context. Older versions keep a whole context's
// worth; newer ones keep half, and two or three tokens more.
func promptWasCut(req llm.Request, used llm.Usage) bool {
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

// UnlessCut returns Ollama's reply, or an error and only the usage if Ollama cut the prompt.
func (c *Client) UnlessCut(req llm.Request, resp llm.Response) (llm.Response, error) {
	if !promptWasCut(req, resp.Usage) {
		return resp, nil
	}
	advice := "shorten it, or start Ollama with a larger OLLAMA_CONTEXT_LENGTH"
	if !strings.HasPrefix(c.Name, "ollama/") {
		advice += ", or name the model ollama/" + c.Model + " so that hone sets the context"
	}
	return llm.Response{Usage: resp.Usage},
		c.Fail(llm.Fatal, llm.TooLong+": Ollama read only %d tokens of a longer prompt; %s", resp.Usage.InputTokens, advice)
}
