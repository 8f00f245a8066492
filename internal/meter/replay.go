package meter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hone/hone/internal/oldkey"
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

// A Draft names a request by what it is for. That leaves out the model, its settings and the
// prompt's wording, so that changing those buys no draft twice.
type Draft struct {
	Round int
	// Identity must encode as JSON. A reply that was recorded for Fallback, if that is set, will do too.
	Identity, Fallback any
}

// recall returns the journal's or the cache's reply to req, or else the step to record
// one as.
func (s scope) recall(
	ctx context.Context, model llm.Info, req llm.Request, draft *Draft, mayGrow bool,
) (*call, Step, error) {
	if s.recorder == nil {
		return nil, Step{}, nil
	}
	input, err := json.Marshal(req)
	if err != nil {
		return nil, Step{}, err
	}
	step := Step{
		Kind: string(s.phaseKind()), Model: model.Name, Input: input,
		ReplyKey: s.replyKey(model, input, mayGrow),
	}
	c, err := s.replayCall(&step, req, draft)
	if c == nil && err == nil {
		c, err = s.reuseCall(ctx, step)
	}
	return c, step, err
}

// replayCall returns the journal's reply to req, or else gives step its key. A draft is
// replayed whichever model wrote it, and any other reply only to its own model.
func (s scope) replayCall(step *Step, req llm.Request, draft *Draft) (*call, error) {
	anyModel := s.phaseKind() == Writing
	var identity []byte
	switch {
	case draft != nil:
		identity, _ = json.Marshal(draft.Identity) // It holds only text, and schemas that the request was encoded with.
	case anyModel:
		identity = fmt.Appendf(nil, "\n%s", step.Input)
	default:
		identity = fmt.Appendf(nil, "%s\n%s", step.Model, step.Input)
	}
	name := stepName(s.branch, step.Kind, identity)
	if s.recorder.empty {
		step.Key = s.recorder.number(name)
		return nil, nil
	}
	names := s.releasedNames(*step, req, draft)
	if draft != nil && draft.Fallback != nil {
		identity, _ = json.Marshal(draft.Fallback)
		names = append(names, stepName(s.branch, step.Kind, identity))
	}
	for _, name := range append(names, name) {
		for {
			key, done, found := s.recorder.next(name)
			if step.Key = key; !found {
				break
			}
			var c call
			if err := json.Unmarshal(done.Output, &c); err != nil {
				return nil, err
			}
			if (anyModel || c.Model == step.Model) && worthReplaying(c, done, req) {
				s.chargeCall(c, done)
				return &c, nil
			}
			if _, isCache := s.recorder.journal.(Cache); !isCache {
				s.chargeCall(c, done) // The run paid for it all the same.
			}
		}
	}
	return nil, nil
}

// releasedNames returns the names that a call of the first release may have. That named
// a call by its request alone. The store also files its drafts by round, since prompts
// have been reworded since, and the verdicts of two releases by what they are about.
func (s scope) releasedNames(step Step, req llm.Request, draft *Draft) (names []string) {
	if name := oldkey.Verdict(step.Model, step.Branch, req); name != "" && s.phaseKind() == Judging {
		names = append(names, name)
	}
	if draft != nil && s.branch == "" {
		names = append(names, fmt.Sprint("draft/", draft.Round))
	}
	return append(names, stepName("", step.Kind, oldkey.FirstRequest(step.Input)))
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

// UntilAskedAnew calls try again while it fails on replayed replies alone. A
// resumed run thus gets past the unusable replies that stopped it.
func (p *Phase) UntilAskedAnew(ctx context.Context, try func() error) error {
	for {
		replayed, live := p.replayed.Load(), p.live.Load()
		err := try()
		onlyReplayed := p.replayed.Load() > replayed && p.live.Load() == live
		if err == nil || !onlyReplayed || ctx.Err() != nil || errors.Is(err, ErrBudget) {
			return err
		}
	}
}
