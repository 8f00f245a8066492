package coding

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/store"
)

// A Job is a list of tasks, and how they are to be done. Each task is a run, which saves the
// job, so any of them is enough to resume it or to report on it.
type Job struct {
	Recipe  runner.Recipe    `json:"-"`
	OnEvent func(hone.Event) `json:"-"`
	Options
	Vars map[string]string `json:"vars,omitempty"`
	// Text is a task or a checklist, and File the path that it was read from, if any.
	Text string `json:"text"`
	File string `json:"file,omitempty"`
	// Branch is made, or gone on with. By default it is a new one.
	Branch string      `json:"branch"`
	Agent  AgentChoice `json:"agent,omitzero"`
	// ContextTokens is how much of the files a chat model is shown.
	ContextTokens int  `json:"context_tokens,omitempty"`
	SkipStuck     bool `json:"skip_stuck,omitempty"`
	// Unjudged refuses a rubric that needs a judge.
	Unjudged bool   `json:"unjudged,omitempty"`
	Memory   Memory `json:"memory"`
	Total    Budget `json:"total,omitzero"`

	// Run sets the rest. ID is what the ids of the runs derive from.
	ID string `json:"id"`
	// Dir is where the user stood.
	Dir string `json:"dir"`
	// Start is the commit that the work began on, and Origin the last that it shares with the checkout.
	Start  string `json:"start"`
	Origin string `json:"origin"`
	// From is the commit that the run which saved the job changes.
	From string `json:"from,omitempty"`
	// Todo holds the places in the list of the items that were still to be done.
	Todo []int `json:"todo"`
}

// An AgentChoice names the agent that writes in place of the recipe's model.
type AgentChoice struct {
	Preset  string        `json:"preset,omitempty"`
	Command string        `json:"command,omitempty"`
	Args    string        `json:"args,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
	// Env names the keys that it gets, and Writes more paths that it may change.
	Env    []string `json:"env,omitempty"`
	Writes []string `json:"writes,omitempty"`
}

// IsSet reports whether there is an agent.
func (a AgentChoice) IsSet() bool { return a.Preset+a.Command != "" }

func (job Job) runID(place int) string { return runner.IDFor(fmt.Sprint(job.ID, "/", place)) }

// commands returns the job's commands that could hold a key, by their flags.
func (job *Job) commands() map[string]*string {
	return map[string]*string{"--test": &job.Test, "--setup": &job.Setup, "--agent-command": &job.Agent.Command, "--agent-args": &job.Agent.Args}
}

func (job Job) saved() json.RawMessage {
	for _, command := range job.commands() {
		if writtenKey.MatchString(*command) {
			*command = withheld
		}
	}
	job.Text = withoutKeys(job.Text)
	data, _ := json.Marshal(job) // It holds only texts and finite numbers.
	return data
}

// ErrNoJob is the error for a run that is not of code, or that an older hone saved without its job.
var ErrNoJob = errors.New("the run holds no coding job")

// savedJob returns the job that a run is part of, as it was last given, and that job's runs by
// their items' places.
func savedJob(ctx context.Context, s *store.Store, run store.Run) (job Job, runs map[int]store.Run, err error) {
	read := func(run store.Run) error { job = Job{}; return json.Unmarshal(runner.PlanOf(run), &job) }
	if read(run) != nil {
		return job, nil, ErrNoJob
	}
	runs = map[int]store.Run{}
	branch, isLone := job.Branch, len(ParseList(job.Text).Open()) == 1
	for _, place := range job.Todo {
		sibling, err := s.Get(ctx, job.runID(place))
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err = cmp.Or(err, read(sibling)); err != nil {
			return job, nil, err
		}
		if runs[place] = sibling; sibling.Branch != "" && (isKept(sibling.Result) || isLone) {
			branch = sibling.Branch // It is not the job's if that was changed meanwhile.
		}
	}
	job.Branch = branch
	return job, runs, nil
}
