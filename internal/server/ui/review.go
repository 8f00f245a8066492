package ui

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/runner"
	"github.com/hone/hone/internal/stats"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

// labelsWanted is how many labels of a criterion tuning needs to show a gain.
const labelsWanted = 100

// An agreement compares the judge's verdicts with a person's labels.
type agreement struct {
	ID                                      string
	Labels, Agreed, FalsePasses, FalseFails int
}

func (a *agreement) add(l store.Label) {
	switch a.Labels++; {
	case l.Outcome == l.Judged:
		a.Agreed++
	case l.Judged == hone.Pass:
		a.FalsePasses++
	default:
		a.FalseFails++
	}
}

// Rate returns the share of labels that the judge agrees with.
func (a agreement) Rate() stats.Estimate { return stats.Rate(a.Agreed, a.Labels) }

// A question asks whether one draft meets one criterion.
type question struct {
	Place   place
	Run     *runView
	Draft   string
	Verdict *verdictView
	// Label is the answer, once there is one.
	Label store.Label
}

type reviewPage struct {
	queue
	Specs, Criteria, Verdicts []choice
	// Last is the question that was just answered, if any.
	Question, Last *question
	// Skip and Restart are addresses.
	Skip, Restart string
	Overall       agreement
	ByCriterion   []agreement
	Disagreements []store.Label
	LabelsWanted  int
	Key           string
	// WasTaken says that another person answered the last question first, and otherwise.
	WasTaken bool
}

func judgedCriteria(s *spec.Spec) (ids []string) {
	for _, c := range s.Outline().Criteria {
		if c.Judged {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

func (s site) review(r *http.Request) (view, error) {
	v := view{Template: "review", Title: "Review", Section: "/review"}
	var err error
	if v.Behind, err = s.index.catchUp(r.Context()); err != nil {
		return v, err
	}
	names, latest, err := s.judgedSpecs(r)
	p := &reviewPage{queue: queueOf(r), LabelsWanted: labelsWanted}
	if p.Spec = cmp.Or(p.Spec, latest); err != nil || p.Spec == "" {
		v.Data, v.Refresh = p, idly
		return v, err
	}
	recipe, err := s.Get(p.Spec)
	if err != nil {
		return v, err
	}
	judged := judgedCriteria(recipe.Spec)
	if !slices.Contains(judged, p.Criterion) { // It is left over from another spec.
		p.Criterion = ""
	}
	p.Key, p.WasTaken = runner.IDFor(""), r.FormValue("taken") != ""
	p.Specs, p.Criteria = choices(p.Spec, named("", names)[1:]), choices(p.Criterion, named("All", judged))
	p.Verdicts = choices(string(p.Judged), []choice{
		{Text: "All drafts"}, {Value: "fail", Text: "Those that the judge failed"}, {Value: "pass", Text: "Those that the judge passed"},
	})
	labels, err := store.Collect(runner.Labels(r.Context(), s.store, recipe.Spec))
	if err != nil {
		return v, err
	}
	p.measure(judged, labels)
	if err = s.ask(r, p, recipe.Spec, labels); p.Question == nil {
		v.Refresh = idly // A question must not change under its reader.
	}
	v.Spec, v.Data = p.Spec, p
	return v, err
}

// judgedSpecs returns the specs that have a criterion for the judge, and the one of them that ran last.
func (s site) judgedSpecs(r *http.Request) (names []string, latest string, err error) {
	totals, err := s.totalsBySpec(r)
	for _, name := range s.Names() {
		if recipe, err := s.Get(name); err == nil && judgedCriteria(recipe.Spec) != nil {
			if names = append(names, name); latest == "" || totals[name].Latest.After(totals[latest].Latest) {
				latest = name
			}
		}
	}
	return names, latest, err
}

func (p *reviewPage) measure(judged []string, labels []store.Label) {
	const mostDisagreements = 20
	for _, id := range judged {
		p.ByCriterion = append(p.ByCriterion, agreement{ID: id})
	}
	for _, l := range labels {
		at := slices.Index(judged, l.Criterion)
		if at < 0 || l.Judged == "" {
			continue
		}
		p.Overall.add(l)
		if p.ByCriterion[at].add(l); l.Outcome != l.Judged && len(p.Disagreements) < mostDisagreements {
			p.Disagreements = append(p.Disagreements, l)
		}
	}
}

// ask fills in the question at hand: the one that the request names, or else the next in the queue.
func (s site) ask(r *http.Request, p *reviewPage, sp *spec.Spec, labels []store.Label) (err error) {
	answers := map[place]store.Label{}
	for _, l := range labels {
		answers[place{l.Run, l.Round, l.Criterion}] = l
	}
	last, at := placeOf(r.FormValue("last")), placeOf(r.FormValue("at"))
	if last.Run != "" {
		p.Restart = p.address()
	}
	if label, isAnswered := answers[last]; isAnswered {
		if p.Last, err = s.question(r, last); err != nil {
			return err
		}
		p.Last.Label = label
	}
	if at.Run == "" {
		if at, err = s.nextInQueue(r.Context(), p.queue, sp, last, answers); at.Run == "" {
			return err
		}
	}
	p.Skip = p.address("last", at.String())
	p.Question, err = s.question(r, at)
	return err
}

func (s site) question(r *http.Request, at place) (*question, error) {
	run, err := s.runView(r, at.Run)
	if err != nil {
		return nil, err
	}
	verdict := run.verdictAt(at)
	if verdict == nil {
		return nil, errNoVerdict
	}
	return &question{Place: at, Run: run, Draft: run.Rounds[at.Round-1].Output, Verdict: verdict}, nil
}
