package judge

import (
	"context"
	"fmt"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/llm"
)

// Reasoned judges all criteria in one call, and lists the faults against each. Claims that have a
// source of their own take a call of their own. Small models pass nearly everything this way; give
// them [YesNo].
type Reasoned struct {
	Model llm.Model
}

// Info describes the model.
func (j Reasoned) Info() llm.Info { return j.Model.Info() }

// A question is what one call asks.
type question struct {
	hone.Submission
	// source, if set, is shown under its title in place of the task and the context. attached holds
	// its images and PDFs.
	source, sourceTitle string
	attached            *llm.Parts
}

// questions returns the calls that decide s. After an error, they leave some criteria out.
func (j Reasoned) questions(s hone.Submission) (questions []question, err error) {
	together := question{Submission: s}
	together.Criteria = nil
	for _, c := range s.Criteria {
		if !isAboutClaims(c) || j.showsSource(s, c) {
			together.Criteria = append(together.Criteria, c)
		} else if own, failure := j.questionsOnClaims(s, c); failure != nil {
			err = failure
		} else {
			questions = append(questions, own...)
		}
	}
	if together.Criteria != nil {
		questions = slices.Insert(questions, 0, together)
	}
	return questions, err
}

// Estimate returns what the calls are likely to take. A longer draft tends to have more faults.
func (j Reasoned) Estimate(s hone.Submission) (total llm.Usage) {
	const tokensPerVerdict, bytesPerToken = 90, 30
	questions, _ := j.questions(s) // What cannot be asked costs nothing.
	for _, q := range questions {
		total = total.Add(estimate(j.Model, tokensPerVerdict*len(q.Criteria)+len(q.Draft)/bytesPerToken, q.request("")))
	}
	return total
}

// Evaluate gives no verdict on a criterion that was decided for only a part of the draft.
func (j Reasoned) Evaluate(ctx context.Context, s hone.Submission) (verdicts []hone.Verdict, err error) {
	questions, unasked := j.questions(s)
	for _, q := range questions {
		answers, err := j.answer(ctx, q)
		if err != nil {
			verdicts = slices.DeleteFunc(verdicts, func(v hone.Verdict) bool { return v.ID == q.Criteria[0].ID })
			return append(verdicts, answers...), err
		}
		if last := len(verdicts) - 1; last >= 0 && verdicts[last].ID == answers[0].ID {
			verdicts[last] = withFix(joined(verdicts[last], answers[0]), q.Criteria[0])
		} else {
			verdicts = append(verdicts, answers...)
		}
	}
	return verdicts, unasked
}

// answer asks each time only for what is still missing.
func (j Reasoned) answer(ctx context.Context, q question) (verdicts []hone.Verdict, err error) {
	request := func(reminder string) llm.Request { return q.request(reminder) }
	err = j.askUntilUsable(ctx, request, func(resp llm.Response) string {
		read, problem := readVerdicts(resp, q.Submission)
		verdicts = append(verdicts, read...)
		q.Criteria = slices.DeleteFunc(slices.Clone(q.Criteria), func(c hone.Criterion) bool {
			return slices.ContainsFunc(read, func(v hone.Verdict) bool { return v.ID == c.ID })
		})
		return problem
	})
	return verdicts, err
}

// askUntilUsable asks up to three times. read returns what is wrong with a reply, if anything.
func (j Reasoned) askUntilUsable(
	ctx context.Context, request func(reminder string) llm.Request, read func(llm.Response) string,
) error {
	const tries = 3
	var problem, reminder string
	room := j.Info().Room
	for try := 1; try <= tries; try++ {
		req := request(reminder)
		req.MaxTokens = room
		resp, err := hone.Ask(ctx, j.Model, req)
		if err != nil {
			return err
		}
		switch resp.Finish {
		case llm.Refused:
			return unusable{fmt.Errorf("%s refused to judge the draft%s; use another judge", j.Info().Name, resp.WhyRefused())}
		case llm.CutOff:
			problem, room = "it was cut off at the token cap", 2*room
		case llm.Complete:
			if problem = read(resp); problem == "" {
				return nil
			}
		}
		reminder = fmt.Sprintf("\n\nReply %d could not be used: %s. "+
			"Answer again in your own words, briefly, with only the JSON object.", try, problem)
	}
	return unusable{fmt.Errorf("%s gave no usable verdict in %d tries (%s); "+
		"use a stronger judge or raise its max_tokens",
		j.Info().Name, tries, problem)}
}
