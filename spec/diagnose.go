package spec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/escalation"
	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/judge"
	"github.com/hone/hone/llm"
)

// A Diagnosis says which model has one role in a spec, and whether it works.
type Diagnosis struct {
	// Role is "writer", "escalate", "teacher" or "judge".
	Role string
	// Criterion is set for a criterion's own judge.
	Criterion string
	Info      llm.Info
	// Method is how a judge is asked.
	Method string
	// Local is set for a model that hone runs itself.
	Local bool
	// Usage is that of the trial. Its Calls is zero if the model was not tried.
	Usage llm.Usage
	Notes []string
	// Err says why a run would fail. It matches [ErrModel] if the fault is in the
	// model's settings, so that no call was made.
	Err error
}

// Diagnose tries each model that s would use with one small call. It downloads
// nothing, and runs none of the spec's checks or context commands. A spec with no
// rubric is taken to need a judge. Afterwards m installs no engine.
func (m *Models) Diagnose(ctx context.Context, s *Spec) []Diagnosis {
	return m.diagnose(ctx, s, "writer")
}

// DiagnoseTraining is Diagnose for a training's teacher and judges.
func (m *Models) DiagnoseTraining(ctx context.Context, t *Training) []Diagnosis {
	if t.Teaching != nil {
		return m.diagnose(ctx, t.Teaching, "teacher")
	}
	return m.diagnose(ctx, t.Scoring, "")
}

// diagnose gives the spec's writer this role, or for "" leaves it out.
func (m *Models) diagnose(ctx context.Context, s *Spec, role string) []Diagnosis {
	m.serving.Lock()
	m.keepEngine = true
	m.serving.Unlock()

	d := doctor{models: m, spec: s, trials: map[string]Diagnosis{}}
	// Judges go first, since their trial also serves a writer that is the same model.
	var judges []Diagnosis
	needsJudge := len(s.rubric) == 0
	for _, e := range s.rubric {
		if e.by != nil {
			judges = append(judges, d.examine(ctx, Diagnosis{Role: "judge", Criterion: e.id}, e.by))
		}
		needsJudge = needsJudge || e.by == nil && e.isJudged()
	}
	if needsJudge {
		judges = slices.Insert(judges, 0, d.examine(ctx, Diagnosis{Role: "judge"}, s.judge))
		if s.judge != nil && s.judge.escalate != nil {
			judges = slices.Insert(judges, 1, d.examine(ctx, Diagnosis{Role: "judge"}, s.judge.escalate))
		}
	}
	if role == "" || s.code.HasAgent() {
		return judges
	}
	all := []Diagnosis{d.examine(ctx, Diagnosis{Role: role}, s.writer)}
	if s.escalate != nil {
		all = append(all, d.examine(ctx, Diagnosis{Role: "escalate"}, s.escalate))
	}
	return append(all, judges...)
}

type doctor struct {
	models *Models
	spec   *Spec
	// trials holds the outcome of each model's call, by the model's identity.
	trials map[string]Diagnosis
}

func (d doctor) examine(ctx context.Context, found Diagnosis, config *modelConfig) Diagnosis {
	variable, audience := "HONE_WRITER", hone.ForWriter
	if found.Role == "judge" {
		variable, audience = "HONE_JUDGE", hone.ForJudge
	}
	config, err := chosen(config, variable)
	var model opened
	if err == nil {
		found.Info.Name, found.Local = config.options.Name, config.provider == "local"
		model, _, err = d.models.open(config, variable)
	}
	if err == nil {
		model.describe(ctx)
		if found.Info = model.Info(); found.Role == "judge" {
			found.Method, err = config.methodFor(model.Model)
		}
	}
	var notes []string
	if err == nil && found.Role == "judge" {
		if notes, err = d.spec.trainingNotes(config); err == nil {
			_, _, err = d.models.evaluatorOf(ctx, d.spec, config)
		}
	}
	if err == nil && d.spec.limits.Cost > 0 && found.Info.Price == nil {
		err = fmt.Errorf("the spec has a cost limit, but the price of %s is unknown; "+
			"give it a `price: {input, output}`", found.Info.Name)
	}
	if err != nil {
		found.Err = modelError{err}
		return found
	}
	trial, tried := d.trials[config.identity]
	if !tried {
		trial = try(ctx, config, model, found.Method != "" && found.Method != "reasoned")
		d.trials[config.identity] = trial
	}
	found.Info, found.Usage, found.Notes, found.Err = model.Info(), trial.Usage, slices.Concat(trial.Notes, notes), trial.Err
	if found.Err == nil {
		found.checkContext(d.spec.fixedText(ctx, audience))
	}
	return found
}

func (c *modelConfig) methodFor(model llm.Model) (string, error) {
	if record, err := escalation.Read(c.adapter); record != nil || err != nil {
		return "trained", err
	}
	evaluator, err := c.asEvaluator(model)
	switch evaluator.(type) {
	case judge.YesNo:
		return "yes-no", err
	case judge.Checker:
		return "checker", err
	}
	return "reasoned", err
}

// try makes one small call, with no retry.
func try(ctx context.Context, config *modelConfig, model opened, needsProbabilities bool) (trial Diagnosis) {
	if config.provider == "local" {
		if missing, err := missingDownload(ctx, config); err != nil {
			return Diagnosis{Err: err}
		} else if missing != "" {
			return Diagnosis{Notes: []string{missing}}
		}
	}
	if trial.Err = model.start(ctx); trial.Err != nil {
		return trial
	}
	wait := 30 * time.Second
	if config.provider == "ollama" || config.provider == "local" || config.provider == "command" {
		wait = 3 * time.Minute // The call may have to load the model.
	}
	wait = cmp.Or(config.options.Timeout, wait)
	ctx, cancel := context.WithTimeoutCause(ctx, wait, fmt.Errorf(
		"%s gave no answer in %s; "+
			"check that the server is working, or give the model a longer `timeout`", model.Info().Name, wait))
	defer cancel()

	const fewTokens = 16
	req := llm.Request{
		Messages:  []llm.Message{{Role: llm.User, Content: "Is water wet? Answer Yes or No."}},
		MaxTokens: min(fewTokens, model.Info().Room),
		OnNote:    func(note string) { trial.Notes = append(trial.Notes, note) },
	}
	if needsProbabilities {
		req.MaxTokens, req.TopTokens = 1, 20
	}
	started := time.Now()
	resp, err := model.Generate(ctx, req)
	trial.Usage, trial.Err = resp.Usage, err
	trial.Usage.Calls, trial.Usage.Seconds = max(1, resp.Usage.Calls), time.Since(started).Seconds()
	if err == nil && needsProbabilities && len(resp.TopTokens) == 0 && config.method != "checker" {
		trial.Err = fmt.Errorf("%s gave no token probabilities; give the judge `method: reasoned`", model.Info().Name)
	}
	return trial
}

// missingDownload says what the first run of a local model would have to fetch, if anything.
func missingDownload(ctx context.Context, config *modelConfig) (string, error) {
	cache, err := local.OpenCache(nil)
	if err != nil {
		return "", err
	}
	name := config.options.Model
	pull := fmt.Sprintf("; the first run fetches it, or run `hone models pull %s`", config.options.Name)
	switch _, err := cache.FindEngine(ctx); {
	case !cache.Has(name) && filepath.IsAbs(name):
		return "", modelError{fmt.Errorf("%s: there is no model at %s; check the path", config.where, name)}
	case err != nil && !errors.Is(err, local.ErrNoEngine):
		return "", err
	case !cache.Has(name):
		return "the model is not downloaded yet" + pull, nil
	case errors.Is(err, local.ErrNoEngine):
		return "the engine is not installed yet" + pull, nil
	}
	return "", nil
}

// fixedText returns what every prompt holds: the spec's own words and its files of context.
func (s *Spec) fixedText(ctx context.Context, audience hone.Audience) string {
	var text strings.Builder
	for _, part := range []located{s.system, s.guidance, s.prompt} {
		if part.node != nil {
			text.WriteString(part.node.Value)
		}
	}
	for _, e := range s.context {
		if e.fields["file"] == nil || e.audience != 0 && e.audience != audience {
			continue
		}
		if source, err := s.source(ctx, e, s.withDefaults(nil)); err == nil { // Its name may need a variable.
			text.WriteString(source.Text)
		}
	}
	return text.String()
}

func (d *Diagnosis) checkContext(prompt string) {
	const bytesPerToken = 5 // That errs low, so that a prompt which fits is not refused.
	switch size, tokens := d.Info.Context, len(prompt)/bytesPerToken; {
	case size == 0:
	case tokens >= size:
		d.Err = fmt.Errorf("%s has a context of %d tokens, and the spec's prompt and files take at least %d; "+
			"shorten them, or give the model a larger context", d.Info.Name, size, tokens)
	case tokens+d.Info.MaxTokens > size:
		d.Notes = append(d.Notes, fmt.Sprintf("its context of %d tokens cannot hold the prompt and max_tokens of %d; "+
			"lower max_tokens, or give the model a larger context", size, d.Info.MaxTokens))
	}
}
