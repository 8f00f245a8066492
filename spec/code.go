package spec

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

// Code is a spec's `code`, which makes it a coding spec. Its fields are the flags of `hone code`.
// Only hone's commands can run such a spec.
type Code struct {
	// Repo is the folder in which the commands run. The other paths are relative to it.
	Repo string
	// HasRepo is false where Repo is just the spec's folder.
	HasRepo                bool
	Test, Setup            string
	TestTimeout            time.Duration
	Protect, Allow, Expose []string
	NoSandbox              bool

	Agent, AgentCommand, AgentArgs string
	AgentTimeout                   time.Duration
	AgentEnv, AgentWrites          []string

	ContextTokens int
	Lessons       string
	// Unjudged is set by `judge: none`.
	Unjudged bool
	// Flags holds, by name, those that concern a command and not a task.
	Flags map[string]string
}

// Code returns nil for a spec that is not a coding spec.
func (s *Spec) Code() *Code {
	if s.code == nil {
		return nil
	}
	c := *s.code
	c.Unjudged = s.judge.isNone()
	c.Repo, _ = filepath.Abs(c.Repo) // This fails only without a working folder.
	return &c
}

// HasAgent reports whether an agent writes in place of a model. It is false for nil.
func (c *Code) HasAgent() bool { return c != nil && c.Agent+c.AgentCommand != "" }

// AgentFingerprint differs for agents that are started differently, or whose scripts differ.
func (c Code) AgentFingerprint() string {
	sums, _ := Scripts(c.AgentCommand+" "+c.AgentArgs, c.Repo)
	parts := []any{c.Agent, c.AgentCommand, c.AgentArgs, sums}
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// CodeCriteria returns those that every coding run has. `tests` holds a place for the real check.
func CodeCriteria(judged bool) []string {
	criteria := []string{`{id: tests, expr: "false", required: true}`}
	if judged {
		criteria = append(criteria, `{id: genuine, required: true, judge: "The change does what the task asks, with no answers hard-coded for the tests."}`)
	}
	return criteria
}

// NoJudge is the model that `none` stands for. It is never asked, but keeps a real one from being fetched.
const NoJudge = "{command: none}"

func (c *modelConfig) isNone() bool { return c != nil && c.command == "none" }

// codeJudge lets a coding spec's judge be `none`.
func (s *Spec) codeJudge(text string) string {
	if s.code != nil && strings.EqualFold(strings.TrimSpace(text), "none") {
		return NoJudge
	}
	return text
}

// AgentPrefix names an agent in the place of a writer, as in agent/claude.
const AgentPrefix = "agent/"

var (
	commandFlags = []string{"branch", "skip_stuck", "total_tokens", "total_cost", "total_time", "html", "markdown", "no_save"}
	codeKeys     = slices.Concat(commandFlags, strings.Fields(`repo test setup test_timeout protect allow expose no_sandbox
		agent agent_command agent_args agent_timeout agent_env agent_writes context_tokens lessons
		writer judge escalate strategy rounds tokens cost time no_steer no_clean criterion var`))
)

// setCode reads `code` over that of the spec's base. own holds the keys of the spec's file.
func (s *Spec) setCode(r *reader, n *yaml.Node, own map[string]*yaml.Node) {
	if n.Kind != yaml.MappingNode && !isBlank(n) {
		r.fail(n, "expected keys and values, such as {test: pytest -q}")
	}
	f := r.fields(n, codeKeys...)
	c := *s.code
	if s.code = &c; f["agent"] != nil && f["agent_command"] != nil {
		r.fail(f["agent"], "give only one of `agent` and `agent_command`")
	}
	if agent := cmp.Or(f["agent"], f["agent_command"]); agent != nil && cmp.Or(own["writer"], f["writer"]) != nil {
		r.fail(agent, "an agent writes in place of the `writer`; remove one of the two")
	} else if agent != nil {
		c.Agent, c.AgentCommand, s.writer = "", "", nil
	}
	flags := map[string]string{}
	maps.Copy(flags, c.Flags)
	c.Flags = flags
	texts := map[string]*string{"agent": &c.Agent, "agent_args": &c.AgentArgs}
	commands := map[string]*string{"test": &c.Test, "setup": &c.Setup, "agent_command": &c.AgentCommand}
	lists := map[string]*[]string{"protect": &c.Protect, "allow": &c.Allow, "expose": &c.Expose, "agent_env": &c.AgentEnv, "agent_writes": &c.AgentWrites}
	for name, value := range r.pairs(n) {
		switch key := name.Value; {
		case texts[key] != nil:
			*texts[key] = r.raw(value)
		case commands[key] != nil:
			*commands[key] = r.commandLine(value)
		case lists[key] != nil:
			*lists[key] = nil
			for _, item := range items(value) {
				*lists[key] = append(*lists[key], r.raw(item))
			}
		case slices.Contains(commandFlags, key):
			c.Flags[strings.ReplaceAll(key, "_", "-")] = r.raw(value)
		case key != "writer":
			s.setCodeKey(r, key, value)
		}
	}
	if f["writer"] != nil {
		s.set(r, "writer", f["writer"])
	}
}

func (s *Spec) setCodeKey(r *reader, key string, n *yaml.Node) {
	switch c := s.code; key {
	case "repo":
		r.constant(n).trusted(n, "a folder")
		c.Repo, c.HasRepo = r.resolve(r.raw(n)), true
	case "test_timeout":
		c.TestTimeout = r.duration(n)
	case "agent_timeout":
		c.AgentTimeout = r.duration(n)
	case "no_sandbox":
		c.NoSandbox = r.constant(n).flag(n)
	case "context_tokens":
		c.ContextTokens = r.constant(n).whole(n, 1, unbounded)
	case "lessons":
		c.Lessons = r.constant(n).choice(n, "fixes", "on", "off", "own", "recall", "rules", "examples", "learn")
	case "no_steer":
		s.noSteering = r.constant(n).flag(n)
	case "no_clean":
		s.noCleaning = r.constant(n).flag(n)
	case "rounds", "tokens", "cost", "time":
		s.set(r, "limits", &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{scalar(key), n}})
	case "criterion":
		s.extendRubric(r, n, nil)
	case "var":
		vars := map[string]string{}
		maps.Copy(vars, s.vars)
		maps.Copy(vars, r.defaults(n))
		s.vars = vars
	default:
		s.set(r, key, n)
	}
}

// setWriter takes a model, or for a coding spec the name of an agent. Either replaces the other.
func (s *Spec) setWriter(name string, model func() *modelConfig) {
	if s.code == nil {
		s.writer = model()
		return
	}
	c := *s.code
	s.code, s.writer, c.AgentCommand = &c, nil, ""
	agent, isAgent := strings.CutPrefix(strings.TrimSpace(name), AgentPrefix)
	if !isAgent {
		agent, s.writer = "", model()
	}
	if agent != c.Agent {
		c.Agent, c.AgentArgs = agent, ""
	}
}

// codeOrigin is that of the criteria which a coding spec is given.
const codeOrigin = "code"

// finishCode gives a coding spec its prompt and its first criteria.
func (s *Spec) finishCode() error {
	if s.code == nil {
		return nil
	}
	if !s.HasPrompt() {
		s.prompt = located{origin{name: codeOrigin}, scalar("{{task}}")}
	} else if !s.PromptUses("task") {
		return fmt.Errorf("%s: the prompt of a coding spec needs {{task}}; add it, or remove the prompt", s.prompt.at(s.prompt.node))
	}
	for _, name := range []string{"patch", "test_patch", "fault_patch"} {
		if _, isShown := s.writerVariables()[name]; isShown {
			return fmt.Errorf("%s: {{%s}} would give the writer a task's answer; remove it", s.Name(), name)
		}
	}
	own := slices.DeleteFunc(slices.Clone(s.rubric), func(e entry) bool { return e.name == codeOrigin })
	hasOwn := slices.ContainsFunc(own, func(e entry) bool { return e.id == "genuine" })
	for _, e := range own {
		if s.judge.isNone() && e.by == nil && e.isJudged() {
			return fmt.Errorf("%s: this criterion needs a judge; remove it, or name one in place of `none`", e.at(e.node))
		}
	}
	s.rubric = nil
	var err error
	for _, text := range CodeCriteria(!s.judge.isNone() && !hasOwn) {
		err = cmp.Or(err, s.addInline(origin{name: codeOrigin}, text))
	}
	s.rubric = append(s.rubric, own...)
	return err
}

// errCoding is for a coding spec that is run as text.
var errCoding = errors.New("this is a coding spec; give it to `hone code --spec`, or with a file of tasks to `hone batch`, `eval` or `compare`")
