package coding

import (
	"cmp"
	"context"
	"errors"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/edit"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/llm"
)

// A Turn is a request as the writer is sent it, and a reply.
type Turn struct {
	Request llm.Request
	Reply   string
}

// ErrUnteachable says that no reply to the writer's prompt makes a change.
var ErrUnteachable = errors.New("the writer is not shown all the code that it changes, or no reply can make it")

// Demonstrate runs a job's loop with these attempts in place of the writer's replies, so that each request
// is the very one that the writer would get, and each reply is applied and verified as its own would be.
// It returns a turn for each round. The last one has passed if the result has.
func (b *Bench) Demonstrate(ctx context.Context, rn *runner.Runner, job runner.Job, attempts ...Attempt) ([]Turn, hone.Result, error) {
	job, t, err := b.ready(ctx, rn, job)
	if err != nil {
		return nil, hone.Result{}, err
	}
	defer t.stage.Close()
	t.script = &script{task: t, steps: attempts}
	t.wanted, t.asked = attempts[0].wanted, attempts[0].asked
	loop, err := job.Loop(ctx, rn.Models)
	if err != nil {
		return nil, hone.Result{}, err
	}
	loop.Limits.Rounds, loop.Escalate = len(attempts), nil
	result, err := loop.Run(ctx)
	return t.script.turns, result, cmp.Or(t.script.failure, err)
}

// A script replies with one attempt after another.
type script struct {
	*task
	steps   []Attempt
	turns   []Turn
	failure error
}

// reply returns the next attempt as a reply to o, whose request it may widen.
func (s *script) reply(ctx context.Context, o *opening, from string) (llm.Response, error) {
	if len(s.turns) == len(s.steps) { // The last reply only asked to see more.
		s.failure = ErrUnteachable
		return llm.Response{}, s.failure
	}
	a := s.steps[len(s.turns)]
	resp := llm.Response{Text: a.Reply, Finish: llm.Complete}
	if a.cutOff {
		resp.Finish = llm.CutOff
	}
	if a.Patch != "" {
		resp.Text, s.failure = s.worded(ctx, o, from, a)
	}
	s.turns = append(s.turns, Turn{o.request, resp.Text})
	return resp, cmp.Or(s.failure, s.Reset(ctx, from))
}

// worded returns an attempt's own reply if that makes its patch from here, and else writes one.
func (s *script) worded(ctx context.Context, o *opening, from string, a Attempt) (string, error) {
	tree, err := s.Apply(ctx, s.start, a.Patch)
	if err != nil {
		return "", errors.Join(ErrPatch, err)
	}
	diff, err := s.Diff(ctx, from, tree)
	if err != nil || diff == "" || !s.widen(ctx, o, from, diff) {
		return "", cmp.Or(err, ErrUnteachable)
	}
	// A small model's wordings differ only by chance, and one is easier to learn.
	if own, err := edit.Read(a.Reply, o.brief.Task, o.shown); err == nil && !o.writer.isSmall && s.Reset(ctx, from) == nil && own.Apply(s.Dir()) == nil {
		if left, err := s.collect(ctx, from); err == nil && left.Tree == tree && left.Undone == nil {
			return a.Reply, nil
		}
	}
	if reply := s.replyFor(ctx, *o, from, attempt{Tree: tree}, false); reply != "" {
		return reply, nil
	}
	return "", ErrUnteachable
}
