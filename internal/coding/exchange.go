package coding

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/coding/workspace"
	"github.com/hone/hone/internal/edit"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/llm"
)

// An opening is the first round of a run. For an agent it has no request, and the writer is a chat model's stand-in.
type opening struct {
	writer  chatWriter
	brief   hone.Brief
	past    reminder
	request llm.Request
	shown   []edit.File
	// reply led to tree, or else was refused for a reason.
	reply, tree, refusal string
	cutOff               bool
	// wanted and asked are the task's, once the model had asked to see more.
	wanted []string
	asked  string
}

// exchange returns a run that passed as one request for the change, from the task's first state, with the
// replies that make its attempts. Each reply has been applied, to see that it does. It is empty if no reply makes the change.
func (t *task) exchange(ctx context.Context, r hone.Result) (x store.Exchange) {
	o, best := t.opening, t.attempts[t.best]
	if o.writer.task == nil || best.Tree == "" {
		return x
	}
	if x.Reply = o.reply; o.tree != best.Tree || best.undone != nil {
		if t.refused = ""; !t.widen(ctx, &o, t.start, t.best) {
			return store.Exchange{}
		}
		if x.Reply = t.replyFor(ctx, o, t.start, best, best.isFirst); x.Reply == "" {
			return x
		}
	}
	x.System, x.Messages = o.request.System, o.request.Messages
	if o.refusal != "" && strings.TrimSpace(o.reply) != "" {
		x.Mistakes = append(x.Mistakes, store.Mistake{Reply: o.reply, Why: o.refusal})
	}
	for _, round := range (store.Correction{Result: r}).Failures() {
		a := t.attempts[round.Output]
		if a.Tree == "" || a.Tree == best.Tree {
			continue
		}
		m := store.Mistake{Reply: t.replyFor(ctx, o, t.start, a, best.isFirst), Why: "That change was undone. " + store.WhyFailed(round)}
		if a.Tree == o.tree {
			m.Own = o.reply
		}
		if m.Reply != "" {
			x.Mistakes = append(x.Mistakes, m)
		}
	}
	return x
}

// widen makes the request anew, if it does not show all that a diff changes in the tree from, as it would be after a SHOW.
// A small model cannot ask for that.
func (t *task) widen(ctx context.Context, o *opening, from, diff string) bool {
	lacking := func() (changes []workspace.Change) {
		for _, c := range workspace.Changes(diff) {
			c.Path = strings.TrimPrefix(c.Path, t.Prefix)
			at := slices.IndexFunc(o.shown, func(f edit.File) bool { return f.Path == c.Path })
			if t.Blob(ctx, from+":"+t.Prefix+c.Path) != "" && (at < 0 || !o.shown[at].Shows(c.OldLines)) {
				changes = append(changes, c)
			}
		}
		return changes
	}
	if o.request.Messages != nil && lacking() == nil {
		return true
	}
	paths, err := t.FilesHere(ctx, from)
	if o.writer.isSmall || err != nil || t.Reset(ctx, from) != nil {
		return false
	}
	t.wanted, t.asked = nil, ""
	o.shown = o.writer.choose(o.brief, paths)
	if lacking() != nil {
		for _, c := range workspace.Changes(diff) {
			name := strings.TrimPrefix(c.Path, t.Prefix)
			t.wanted, t.asked = append(t.wanted, name), t.asked+places(name, c.OldLines)
		}
		o.shown = o.writer.choose(o.brief, paths)
	}
	o.request = o.writer.request(o.brief, paths, o.shown, o.past)
	return lacking() == nil
}

// places names lines as an excerpter reads them.
func places(name string, lines []int) string {
	var text strings.Builder
	for _, line := range lines {
		fmt.Fprintf(&text, "%s:%d\n", name, line)
	}
	return text.String()
}

// replyFor writes an attempt in the form that the opening asks for. It returns "" if no reply makes it.
// A run's replies are worded alike, so that their form does not tell the one that passed.
func (t *task) replyFor(ctx context.Context, o opening, from string, a attempt, withAccount bool) string {
	if diff, err := t.Diff(ctx, from, a.Tree); err != nil || setsMode.MatchString(diff) {
		return ""
	}
	names, err := t.Differing(ctx, from, a.Tree)
	before, beforeErr := t.Files(ctx, from)
	after, afterErr := t.Files(ctx, a.Tree)
	if err != nil || beforeErr != nil || afterErr != nil {
		return ""
	}
	side := func(tree string, files []string, name string) *string {
		if _, found := slices.BinarySearch(files, name); found {
			return new(t.Blob(ctx, tree+":"+name))
		}
		return nil
	}
	var differences []edit.Difference
	for i, name := range names {
		d := edit.Difference{Before: side(from, before, name), After: side(a.Tree, after, name)}
		var isHere bool
		if d.Path, isHere = strings.CutPrefix(name, t.Prefix); !isHere || d.After != nil && (!utf8.ValidString(*d.After) || strings.Contains(*d.After, "\x00")) {
			return ""
		}
		if at := slices.IndexFunc(o.shown, func(f edit.File) bool { return f.Path == d.Path }); at >= 0 && o.writer.isSmall {
			d.Parts = o.shown[at].Parts // It is steered to those lines.
		}
		differences, names[i] = append(differences, d), d.Path
	}
	whole := o.writer.isSmall && !edit.HasParts(o.shown)
	reply := edit.Write(differences, whole)
	if whole && len(names) == 1 && names[0] == edit.OnlyTarget(o.shown, o.brief.Task) {
		_, reply, _ = strings.Cut(reply, "\n") // It is asked for a block, and no path.
	}
	if !o.writer.isSmall {
		said := "This changes " + report.Some(names, 10) + "."
		if withAccount && a.isFirst && a.said != "" && !strings.Contains(a.said, "```") {
			said = a.said
		}
		reply += "\n\n" + said
	}
	if !t.makes(ctx, o, from, reply, differences) {
		return ""
	}
	return reply
}

var setsMode = regexp.MustCompile(`(?m)^new (?:mode|file mode (?:100755|120000))`)

// makes reports whether a reply leaves the files as they should be, but for a last line break.
func (t *task) makes(ctx context.Context, o opening, from, reply string, differences []edit.Difference) bool {
	read, err := edit.Read(reply, o.brief.Task, o.shown)
	if err != nil || t.Reset(ctx, from) != nil || read.Apply(t.Dir()) != nil {
		return false
	}
	return !slices.ContainsFunc(differences, func(d edit.Difference) bool {
		return d.After != nil && strings.TrimSuffix(showableText(t.Dir(), d.Path), "\n") != strings.TrimSuffix(*d.After, "\n")
	})
}
