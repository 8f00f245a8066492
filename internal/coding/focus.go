package coding

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/coding/guard"
	"github.com/hone/hone/internal/coding/outline"
	"github.com/hone/hone/internal/coding/testrun"
	"github.com/hone/hone/internal/coding/workspace"
	"github.com/hone/hone/internal/edit"
	"github.com/hone/hone/internal/proc"
)

// A small model loses its way in a long file, and cannot write one. So it is shown only the function that
// the failure points to, and is asked for an edit. Each of its attempts starts from the task's first state,
// since it would pile a second wrong edit on the first.

var fileName = regexp.MustCompile(`[\w-]+\.\w+`)

// focus returns the few functions that the query points to, without most of their comments. It returns nil
// if there are none, or if the work seems to be in a file that is new, or of at most limit bytes.
func (e excerpter) focus(task string, paths []string, limit, room int) []edit.File {
	isLong := func(name string) bool {
		return guard.IsCode(name) && !e.isTest(name) && len(showableText(e.dir, name)) > limit
	}
	for _, named := range fileName.FindAllString(task, -1) {
		isLongOrTest := func(name string) bool { return edit.Mentions(named, name) && (isLong(name) || e.isTest(name)) }
		if guard.IsCode(named) && !slices.ContainsFunc(paths, isLongOrTest) {
			return nil
		}
	}
	if !slices.ContainsFunc(paths, isLong) {
		return nil
	}
	parts := e.likeliest(paths)
	if len(parts) == 0 || !isLong(parts[0].path) {
		return nil
	}
	var chosen []part
	for i, p := range parts {
		size := len(assembleBriefly([]part{p})[0].Shown())
		if size <= room || i == 0 && size <= 4*room {
			chosen, room = append(chosen, p), room-size
		}
	}
	return assembleBriefly(chosen)
}

// likeliest returns the parts of the sources that score at least half as well as the best, in order.
func (e excerpter) likeliest(paths []string) []part {
	const testRoom = 15_000 // Failing tests of up to a third of this are read, for the names that they use.
	_, _, parts := e.scored(paths, 0, testRoom)
	for i, p := range parts { // A failing example in a class's comment points to its methods.
		if p.Name != "" || p.Owner == "" || p.score < scoreLine || p.score >= scoreAsked {
			continue
		}
		for j, method := range parts {
			if method.path == p.path && method.Owner == p.Owner && method.Name != "" {
				parts[j].score, parts[i].score = method.score+scoreNamed, 0
			}
		}
	}
	parts = slices.DeleteFunc(parts, func(p part) bool { return p.score < scorePointed })
	all := slices.Clone(parts)
	parts = slices.DeleteFunc(parts, func(p part) bool { // A header or a stub only declares it.
		return p.Name != "" && slices.ContainsFunc(all, func(other part) bool {
			return other.path != p.path && other.Title() == p.Title() && other.End-other.Start > p.End-p.Start && strings.Count(p.file.Of(p.Span), "\n") < 6
		})
	})
	for i, p := range parts { // Where a function and one that it calls both fail, the second is the likelier cause.
		callsIt := func(caller part) bool {
			return caller.score >= scoreLine && caller.Name != p.Name && caller.file.Uses(caller.Unit)[p.Name]
		}
		if p.score >= scoreLine && p.Owner == "" && slices.ContainsFunc(all, callsIt) {
			parts[i].score += scoreNamed + scorePointed
		}
	}
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(b.score, a.score) })
	return slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return 2*p.score < min(parts[0].score, scoreAsked) })
}

// assembleBriefly is [assemble] with only the start and the end of each long comment or string.
func assembleBriefly(parts []part) []edit.File {
	files := assemble(parts)
	for _, p := range parts {
		lines := strings.Split(p.file.Text, "\n")
		shown := files[slices.IndexFunc(files, func(f edit.File) bool { return f.Path == p.path })].Parts
		n, at := strings.Count(p.file.Text[:p.Start], "\n"), p.Start
		var comment []int
		for line := range strings.Lines(p.file.Of(p.Span) + "\n") {
			code := p.file.Code[min(at, p.End):min(at+len(line), p.End)]
			if at < p.End && strings.Trim(code, string(outline.Quote)+" \t\n") == "" && (comment != nil || strings.TrimSpace(line) != "") {
				comment = append(comment, n)
			} else {
				hideMiddle(shown, comment, lines)
				comment = nil
			}
			n, at = n+1, at+len(line)
		}
	}
	return files
}

// hideMiddle keeps the first two lines of a comment, and its last.
func hideMiddle(shown map[int]bool, comment []int, lines []string) {
	for len(comment) > 0 && strings.TrimSpace(lines[comment[len(comment)-1]]) == "" {
		comment = comment[:len(comment)-1]
	}
	for i := 1; i < len(comment)-1; i++ {
		if i > 1 || strings.TrimSpace(lines[comment[i]]) == "" {
			delete(shown, comment[i])
		}
	}
}

// focusedState is [task.state] for a writer that starts again each time.
func (t *task) focusedState(b hone.Brief) string {
	var text strings.Builder
	if !t.atStart.Green() {
		text.WriteString("\n\nA test fails:\n" + testrun.First(t.atStart.Output))
	}
	failed := cmp.Or(b.Draft, t.latest) // The loop gives no draft where it wants a new start.
	if failed != "" {
		const longest = 600
		text.WriteString("\n\nThis change was wrong, and is undone:\n" + proc.Excerpt(strings.Join(workspace.ChangedLines(failed), "\n"), longest) + "\nWith it:")
	}
	if proofs := t.attempts[failed].proofs; len(proofs) > 0 && proofs[0].Outcome != hone.Pass {
		text.WriteString("\n" + cmp.Or(testrun.First(proofs[0].all.Output), proofs[0].Reason))
	} else {
		for _, problem := range b.Problems {
			if !problem.NoText {
				text.WriteString("\n" + problem.String())
			}
		}
	}
	return strings.TrimRight(text.String()+"\n"+t.refused, "\n ")
}
