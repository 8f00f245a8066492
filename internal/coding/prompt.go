package coding

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/coding/guard"
	"github.com/hone/hone/internal/coding/workspace"
	"github.com/hone/hone/internal/edit"
	"github.com/hone/hone/internal/learn/memory"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/llm"
)

const (
	mayAdd   = "You may add tests. Changes to existing tests, their data and the test runner's files are undone."
	sumUp    = "End with a sentence or two on what you changed and why."
	mayBlock = "If the task cannot be done, say why on a line that starts with the word BLOCKED and a colon."
)

// request returns the request for one attempt.
func (w chatWriter) request(b hone.Brief, paths []string, shown []edit.File, past reminder) llm.Request {
	req, state := llm.Request{System: b.System}, w.state(b)
	if !w.isSmall {
		b.Context = append(slices.Clip(b.Context), memory.Documents(past.Lessons, past.Fixes)...)
		asked := hone.Brief{Context: b.Context, Task: b.Task, Requirements: b.Requirements}.Prompt() + state
		how := strings.Join([]string{edit.WholeFiles + " " + edit.Replacements, edit.Requests, mayAdd, sumUp + " " + mayBlock}, "\n")
		if edit.HasParts(shown) {
			how = strings.Replace(how, edit.Requests, edit.Requests+" "+edit.MoreParts, 1)
		}
		req.Messages = []llm.Message{{Role: llm.User, Content: edit.Show(shown) + otherFiles(paths, shown) + asked + "\n\n" + how}}
		return req
	}
	// A small model copies the files unless the task comes last, overlooks an error that instructions
	// follow, and takes any way out that it is offered.
	asDiffs := slices.DeleteFunc(slices.Clone(w.examples), func(f memory.Fix) bool { return f.After != nil || edit.HasParts(shown) })
	b.Context = append(slices.Clip(b.Context), memory.Documents(past.Lessons, asDiffs)...)
	if w.isFocused() {
		state = w.focusedState(b)
	}
	others := slices.DeleteFunc(slices.Clone(b.Requirements), func(text string) bool { return text == w.requirement() })
	background := strings.TrimSpace(hone.Brief{Context: b.Context, Requirements: others}.Prompt() + state)
	for _, fix := range slices.Backward(past.Fixes) { // The nearest comes last.
		if edit.HasParts(shown) {
			req.Messages = append(req.Messages, workedEdit(fix, w.Prefix)...)
		} else {
			req.Messages = append(req.Messages, workedExample(fix)...)
		}
	}
	req.Messages = append(req.Messages, llm.Message{Role: llm.User, Content: edit.Show(shown) + background + "\n\n" + askWhole(b.Task, shown)})
	if edit.OnlyTarget(shown, b.Task) != "" && !w.noSteering && !edit.HasParts(shown) {
		req.Steering.Opening = "```" // Otherwise it often leaves the fence out, or talks until it is cut off.
		// After its code, a model of a few billion parameters often doubts it at length.
		if !w.Info().Small && edit.CanStopAtBlockEnd(shown, b.Task) {
			req.Stop = []string{edit.BlockEnd}
		}
	}
	if w.isFocused() && !w.noSteering {
		req.Steering.Pattern = edit.EditPattern(shown, w.Info().Small)
	}
	if w.isFocused() && w.Info().Small { // It may repeat itself within a line, and never end it.
		const longestEdits = 300
		req.MaxTokens = longestEdits
	}
	if b.Round == 1 {
		req.Temperature = new(0.2) // Later attempts must differ from this one.
	}
	return req
}

func askWhole(task string, shown []edit.File) string {
	if edit.HasParts(shown) {
		return task + " " + edit.OnlyEdits
	}
	if only := edit.OnlyTarget(shown, task); only != "" {
		return task + " Reply with the new code for all of " + only + " in a code block."
	}
	return task + " " + edit.WholeFiles
}

// workedExample returns a past fix as two earlier turns, which a small model follows better than a diff.
func workedExample(fix memory.Fix) []llm.Message {
	if fix.After == nil {
		return nil
	}
	answer := edit.Show(fix.After)
	if len(fix.After) == 1 {
		_, answer, _ = strings.Cut(answer, "\n") // It is asked for a block, and no path.
	}
	return []llm.Message{
		{Role: llm.User, Content: edit.Show(fix.Before) + askWhole(fix.Task, fix.After)},
		{Role: llm.Assistant, Content: strings.TrimSpace(answer)},
	}
}

// workedEdit is workedExample for a model that is asked for edits. It shows only the lines around the change.
func workedEdit(fix memory.Fix, prefix string) []llm.Message {
	var shown []edit.File
	var differences []edit.Difference
	for _, c := range workspace.Passages(fix.Diff) {
		f := edit.File{Path: strings.TrimPrefix(c.Path, prefix), Text: c.Before, Parts: map[int]bool{}}
		for n := range strings.Count(f.Text, "\n") {
			f.Parts[n] = true
		}
		shown, differences = append(shown, f), append(differences, edit.Difference{Path: f.Path, Before: &c.Before, After: &c.After})
	}
	if !edit.HasParts(shown) {
		return nil
	}
	return []llm.Message{
		{Role: llm.User, Content: edit.Show(shown) + askWhole(fix.Task, shown)},
		{Role: llm.Assistant, Content: edit.Write(differences, false)},
	}
}

// choose returns the files to show: those that bear most on the attempt, and those that the model asked for.
// The latter take the place only of files that it is not editing. The ones that the task names come
// last, next to it, and the others in an order that a prompt cache can reuse.
func (w chatWriter) choose(b hone.Brief, paths []string) (shown []edit.File) {
	changed := workspace.Changed(b.Draft)
	e := w.excerpter(b.Task + w.state(b))
	e.asked, e.generous = w.asked, !w.isSmall
	if w.isSmall && b.Round == 1 && b.Draft == "" {
		w.focused = e.focus(b.Task, paths, w.room/3, w.room/10)
	}
	if w.isFocused() {
		return w.focused
	}
	for _, c := range workspace.Changes(b.Draft) {
		e.asked += places(strings.TrimPrefix(c.Path, w.Prefix), c.NewLines)
	}
	room := w.room
	shown = e.excerpts(paths, w.room, w.room/2)
	for _, f := range shown {
		room -= len(f.Shown())
	}
	likely := chooseFiles(w.Dir(), paths, e.query+"\n"+strings.Join(changed, "\n"), w.room)
	if hasParts := slices.ContainsFunc(shown, func(f edit.File) bool { return !e.isTest(f.Path) }); hasParts && w.isSmall {
		// It would lose the parts among files that only share some words with the task.
		likely = slices.DeleteFunc(likely[:min(len(likely), 2)], func(f edit.File) bool { return !guard.IsCode(f.Path) })
	}
	has := func(name string) bool {
		return slices.ContainsFunc(shown, func(f edit.File) bool { return f.Path == name })
	}
	forWanted := w.room
	for _, name := range w.wanted {
		if text := showableText(w.Dir(), name); text != "" && len(text) <= forWanted && !has(name) {
			shown, room, forWanted = append(shown, edit.File{Path: name, Text: text}), room-len(text), forWanted-len(text)
		}
	}
	likeliest := slices.IndexFunc(likely, func(f edit.File) bool { return !w.guard.Holds(w.Prefix + f.Path) })
	for i, f := range likely {
		isEdited := i == likeliest || slices.Contains(changed, w.Prefix+f.Path) || edit.Mentions(b.Task, f.Path)
		if !has(f.Path) && (isEdited || len(f.Text) <= room) {
			shown, room = append(shown, f), room-len(f.Text)
		}
	}
	for i, f := range shown {
		shown[i].ReadOnly = w.guard.IsLocked(w.Prefix+f.Path) || w.isSmall && w.guard.Holds(w.Prefix+f.Path)
	}
	order := func(f edit.File) string { return fmt.Sprint(edit.Mentions(w.item.Text, f.Path), f.Path) }
	slices.SortFunc(shown, func(a, b edit.File) int { return strings.Compare(order(a), order(b)) })
	return shown
}

// otherFiles names the files that are not shown, those nearest the top first, so that the model can ask for them.
func otherFiles(paths []string, shown []edit.File) string {
	const mostNamed = 200
	others := slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		return slices.ContainsFunc(shown, func(f edit.File) bool { return f.Path == name })
	})
	if len(others) == 0 {
		return ""
	}
	slices.SortStableFunc(others, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return "Files that are not shown: " + report.Some(others, mostNamed) + "\n\n"
}

// state says where the files stand, and what has gone wrong.
func (t *task) state(b hone.Brief) string {
	var text strings.Builder
	// An empty diff is no attempt. t.refused says what became of it.
	b.Problems = slices.DeleteFunc(slices.Clone(b.Problems), func(p hone.Problem) bool { return p.NoText })
	switch base := t.atStart; {
	case b.Behind:
		text.WriteString("\n\nThe files hold the latest attempt. It fails:")
	case b.Draft != "":
		text.WriteString("\n\nThe files hold the best attempt so far. It fails:")
	case len(b.Problems) > 0:
		text.WriteString("\n\nAn earlier attempt, now undone, failed:")
	case !base.Green():
		text.WriteString("\n\nNow " + base.String() + ":\n" + base.Output)
	}
	for _, problem := range b.Problems {
		text.WriteString("\n- " + problem.String())
	}
	if b.Setbacks != nil {
		text.WriteString("\nA later attempt was worse, and is undone. Do not repeat its faults:")
	}
	for _, problem := range b.Setbacks {
		text.WriteString("\n- " + problem.String())
	}
	if b.Together != nil {
		text.WriteString("\nFixing one of these broke another, and all must hold: " + strings.Join(b.Together, " "))
	}
	return strings.TrimRight(text.String()+"\n"+t.refused, "\n ")
}
