package hone

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hone/hone/llm"
)

// A call is a finished Ask, as the journal keeps it.
type call struct {
	Model string `json:"model"`
	llm.Response
	// Wasted is what the failed attempts before the reply used.
	Wasted llm.Usage `json:"wasted,omitzero"`
}

func (c call) total() llm.Usage { return c.Wasted.Add(c.Usage) }

// A draftID names a draft by what it is for. It leaves out the model, its
// settings and the prompt's wording, so that changing those buys no draft twice.
type draftID struct {
	Round        int
	System, Task string
	History      []llm.Message
	Context      []Document
	Requirements []string
	Examples     []Example `json:",omitempty"`
}

// replayCall returns the journal's reply to req, or else the step to record one as.
// A draft is replayed whichever model wrote it, and any other reply only to its own model.
func (s scope) replayCall(model string, req llm.Request, draft *draftID) (*call, Step, error) {
	if s.recorder == nil {
		return nil, Step{}, nil
	}
	kind := string(s.phaseKind())
	input, err := json.Marshal(req)
	if err != nil {
		return nil, Step{}, err
	}
	anyModel := s.phaseKind() == writing
	identity := fmt.Appendf(nil, "%s\n%s", model, input)
	if draft != nil {
		identity, _ = json.Marshal(draft) // It holds only text.
	} else if anyModel {
		identity = append([]byte("\n"), input...)
	}

	// The first release named a call by its request alone. The store also files
	// its drafts by round, since prompts have been reworded since.
	released := bytes.Replace(input, []byte(`\n\n`+textAlone), nil, 1)
	names := []string{stepName("", kind, released), stepName(s.branch, kind, identity)}
	if draft != nil && s.branch == "" {
		names = append([]string{fmt.Sprint("draft/", draft.Round)}, names...)
	}
	var key string
	for _, name := range names {
		for {
			var done Step
			var found bool
			if key, done, found = s.recorder.next(name); !found {
				break
			}
			var c call
			if err := json.Unmarshal(done.Output, &c); err != nil {
				return nil, Step{}, err
			}
			s.ledger.chargeReplayed(c.total(), done.duration())
			if (anyModel || c.Model == model) && worthReplaying(c, done, req) {
				return &c, Step{}, nil
			}
		}
	}
	return nil, Step{Key: key, Kind: kind, Model: model, Input: input}, nil
}

// worthReplaying is false for a refusal, and for a reply that was cut off at a
// lower cap than req has.
func worthReplaying(c call, done Step, req llm.Request) bool {
	if c.Finish != llm.CutOff {
		return c.Finish != llm.Refused
	}
	var asked llm.Request
	return json.Unmarshal(done.Input, &asked) != nil || asked.MaxTokens >= req.MaxTokens
}

// untilAskedAnew calls try again while it fails on replayed replies alone. A
// resumed run thus gets past the unusable replies that stopped it.
func (p *phase) untilAskedAnew(ctx context.Context, try func() error) error {
	for {
		replayed, live := p.replayed.Load(), p.live.Load()
		err := try()
		onlyReplayed := p.replayed.Load() > replayed && p.live.Load() == live
		if err == nil || !onlyReplayed || ctx.Err() != nil || errors.Is(err, ErrBudget) {
			return err
		}
	}
}
