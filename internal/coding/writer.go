package coding

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/coding/testrun"
	"github.com/hone/hone/internal/edit"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/llm"
)

// A task is the state of one run.
type task struct {
	*Project
	base baseline
	// trees holds each attempt's tree, by its diff.
	trees map[string]string
	// refused is what was wrong with the last reply, which the next prompt says.
	refused string
}

// A writer has a model or an agent change the copy, and returns the diff.
type writer struct {
	*task
	llm.Model
	// room is the bytes of files to show a chat model. It is zero for an agent.
	room int
}

var blockedLine = regexp.MustCompile(`(?m)^[\s*]*BLOCKED:\**[ \t]*(\S.*)$`)

func (w writer) Write(ctx context.Context, b hone.Brief) (hone.Draft, error) {
	start := cmp.Or(w.trees[b.Draft], w.base.commit)
	if err := w.Reset(ctx, start); err != nil {
		return hone.Draft{}, err
	}
	prompt, shown, err := w.prompt(ctx, b, start)
	if err != nil {
		return hone.Draft{}, err
	}
	w.refused = ""
	resp, failure := hone.Ask(ctx, w.Model, llm.Request{System: b.System, Messages: []llm.Message{{Role: llm.User, Content: prompt}}})
	if failure != nil && (w.room > 0 || ctx.Err() != nil) {
		return hone.Draft{}, failure
	}
	if resp.Finish == llm.CutOff {
		return hone.Draft{CutOff: true}, nil
	}
	blocked := blockedReason(resp.Text, prompt)
	if w.room > 0 && blocked == "" {
		reply, err := edit.Read(resp.Text, b.Task, shown)
		if err == nil {
			err = reply.Apply(w.Dir())
		}
		if refusal, ok := errors.AsType[edit.Refusal](err); ok {
			w.refuse("The last reply was not used: " + string(refusal) + ".")
			return hone.Draft{}, nil
		} else if err != nil {
			return hone.Draft{}, err
		}
	}
	diff, err := w.collect(ctx, start)
	switch unchanged := diff == b.Draft; {
	case err != nil:
		return hone.Draft{}, err
	case failure != nil && unchanged: // an agent that fails after doing some work has made an attempt
		return hone.Draft{}, failure
	case blocked != "":
		return hone.Draft{}, hone.BlockedError(blocked)
	case unchanged && w.refused == "":
		w.refuse("The last attempt changed nothing.")
	}
	return hone.Draft{Text: diff}, nil
}

// blockedReason passes over lines that only echo the prompt.
func blockedReason(reply, prompt string) string {
	for _, m := range blockedLine.FindAllStringSubmatch(reply, -1) {
		if !strings.Contains(prompt, strings.TrimSpace(m[0])) {
			return strings.TrimSpace(m[1])
		}
	}
	return ""
}

func (t *task) refuse(what string) {
	t.refused = what
	t.Note("%s", what)
}

func (t *task) collect(ctx context.Context, start string) (diff string, err error) {
	tree, undone, err := t.attempt(ctx, t.Copy, start)
	if err != nil {
		return "", err
	}
	if undone != nil {
		t.refuse("Changes to these were undone, as they are protected: " +
			report.Clip(strings.Join(undone, ", "), 300) + ".")
	}
	const longest = 1 << 20
	if diff, err = t.Diff(ctx, t.base.commit, tree); len(diff) > longest {
		t.refuse("The last change was not used: it is over 1 MB. Leave out generated files.")
		return "", err
	}
	if diff != "" {
		t.trees[diff] = tree
	}
	return diff, err
}

func (w writer) prompt(ctx context.Context, b hone.Brief, start string) (string, []edit.File, error) {
	state := w.state(b)
	asked := hone.Brief{Context: b.Context, Task: b.Task, Requirements: b.Requirements}.Prompt() + state
	const mayBlock = "If the task cannot be done, say why on a line that starts with the word BLOCKED and a colon."
	if w.room == 0 {
		return asked + "\n\nChange the files in this folder. " +
			"Changes to existing tests and to the test runner's files are undone. " + mayBlock, nil, nil
	}
	all, err := w.Files(ctx, start)
	var paths []string
	for _, name := range all {
		if rest, ok := strings.CutPrefix(name, w.Prefix); ok {
			paths = append(paths, rest)
		}
	}
	shown := edit.Choose(w.Dir(), paths, b.Task+state+"\n"+changedFiles(b.Draft), w.room)
	for i, f := range shown {
		shown[i].ReadOnly = w.guard.forbids(w.Prefix+f.Path, false)
	}
	if !w.Info().Small {
		return edit.Show(shown) + asked + "\n\n" + edit.WholeFiles + " " + edit.Replacements + "\n" +
			mayBlock, shown, err
	}
	// A small model copies the files unless the task comes last, and takes any way out that it is offered.
	how := edit.WholeFiles
	if only := edit.OnlyTarget(shown, b.Task); only != "" {
		how = "Reply with the new code for all of " + only + " in a code block."
	}
	background := hone.Brief{Context: b.Context, Requirements: b.Requirements}.Prompt() + state
	return edit.Show(shown) + strings.TrimSpace(background) + "\n\n" + b.Task + " " + how, shown, err
}

func changedFiles(diff string) string {
	return strings.Join(regexp.MustCompile(`(?m)^\+\+\+ .*`).FindAllString(diff, -1), "\n")
}

// state says where the files stand, and what has gone wrong.
func (w writer) state(b hone.Brief) string {
	var text strings.Builder
	// An empty diff is no attempt. w.refused says what became of it.
	b.Problems = slices.DeleteFunc(slices.Clone(b.Problems), func(p hone.Problem) bool { return p.NoText })
	switch {
	case b.Draft != "":
		text.WriteString("\n\nThe files hold the best attempt so far. It fails:")
	case len(b.Problems) > 0:
		text.WriteString("\n\nAn earlier attempt, now undone, failed:")
	case !w.base.Green():
		text.WriteString("\n\nNow " + w.base.String() + ":\n" + testrun.Trim(w.base.Output))
	}
	for _, problem := range b.Problems {
		text.WriteString("\n- " + problem.String())
	}
	if b.Together != nil {
		text.WriteString("\nFixing one of these broke another, and all must hold: " + strings.Join(b.Together, " "))
	}
	return strings.TrimRight(text.String()+"\n"+w.refused, "\n")
}
