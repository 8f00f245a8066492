package coding

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/coding/guard"
	"github.com/hone/hone/internal/coding/outline"
	"github.com/hone/hone/internal/edit"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/small"
	"github.com/hone/hone/llm"
)

// A chatWriter has a chat model change the copy, and returns the diff.
type chatWriter struct {
	*task
	llm.Model
	// room is the bytes of files to show it.
	room    int
	isSmall bool
}

const bytesPerToken, usualTokens, fewTokens = 3, 20_000, 3_000

func (t *task) chatWriter(w hone.ModelWriter) hone.Writer {
	tokens := t.job.ContextTokens
	if small.Is(w.Info()) {
		tokens = cmp.Or(tokens, fewTokens)
	}
	return chatWriter{t, w.Model, bytesPerToken * cmp.Or(tokens, usualTokens), small.Is(w.Info())}
}

func (w chatWriter) isFocused() bool { return w.isSmall && w.focused != nil }

// mostLooks is how often in one round a model may ask to see more files.
const mostLooks = 3

func (w chatWriter) Write(ctx context.Context, b hone.Brief) (hone.Draft, error) {
	revised := b.Draft
	if w.isFocused() {
		revised = ""
	}
	ctx, from, err := w.begin(ctx, revised)
	if err != nil {
		return hone.Draft{}, err
	}
	paths, err := w.FilesHere(ctx, from)
	if err != nil {
		return hone.Draft{}, err
	}
	earlier := len(w.wanted)
	for looks := 0; ; looks++ {
		shown := w.choose(b, paths)
		if looks > 0 {
			w.sayWhatIsLeftOut(shown, w.wanted[:len(w.wanted)-earlier], looks)
		}
		past, err := w.recall(ctx, b, func() []edit.File { return shown })
		if err != nil {
			return hone.Draft{}, err
		}
		asked := opening{writer: w, brief: b, past: past, request: w.request(b, paths, shown, past), shown: shown}
		resp, err := w.ask(ctx, &asked, from)
		req, shown, first := asked.request, asked.shown, &opening{}
		if w.refused = ""; b.Round == 1 {
			first = &w.opening
		}
		asked.reply, asked.cutOff, asked.wanted, asked.asked = resp.Text, resp.Finish == llm.CutOff, slices.Clone(w.wanted), w.asked
		if *first = asked; err != nil || asked.cutOff {
			return hone.Draft{CutOff: err == nil}, err
		}
		if req.Stop != nil {
			resp.Text = edit.WithBlockEnd(resp.Text)
		}
		first.reply = resp.Text
		reply, err := edit.Read(resp.Text, b.Task, shown)
		if blocked := blockedReason(reply.Prose, req.Messages[len(req.Messages)-1].Content); blocked != "" {
			return hone.Draft{}, hone.BlockedError(blocked)
		}
		if w.want(reply.Wanted, paths, earlier); err == nil && !reply.Changes() && looks < mostLooks {
			continue
		}
		if err == nil {
			err = reply.Apply(w.Dir())
		}
		if refusal, ok := errors.AsType[edit.Refusal](err); ok {
			w.refuse("The last reply was not used: " + string(refusal) + ".")
			first.refusal = w.refused
			return hone.Draft{}, nil
		} else if err != nil {
			return hone.Draft{}, err
		}
		w.teacher = w.Model
		left, err := w.collect(ctx, from)
		if err != nil {
			return hone.Draft{}, err
		}
		first.tree = left.Tree
		return w.draft(ctx, b, left, reply.Prose)
	}
}

// ask returns the reply to a request about the files of a tree.
func (w chatWriter) ask(ctx context.Context, o *opening, from string) (llm.Response, error) {
	if w.script != nil {
		return w.script.reply(ctx, o, from)
	}
	o.request.Messages[len(o.request.Messages)-1].Parts = hone.Attached(o.brief.Context)
	resp, err := hone.Ask(ctx, w.Model, o.request)
	w.writing = w.writing.Add(resp.Usage)
	return resp, err
}

// sayWhatIsLeftOut tells a model that has asked for files which of them it does not get, and when it may ask no more.
func (w chatWriter) sayWhatIsLeftOut(shown []edit.File, wanted []string, looks int) {
	lacking := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool {
		return slices.ContainsFunc(shown, func(f edit.File) bool { return f.Path == name })
	})
	if len(lacking) > 0 {
		w.refused += "There is no room to show " + report.Some(lacking, 20) + "; an edit of a file that is not shown must still copy its lines exactly. "
	}
	if looks == mostLooks {
		w.refused += "No more can be shown now; reply with the change."
	}
}

// want notes the files that the model asks for, ahead of those of earlier rounds. Only the project's own can be shown.
func (w chatWriter) want(names, paths []string, earlier int) {
	for _, name := range names {
		asked := name
		if file, _, isPart := strings.Cut(name, ":"); isPart && slices.Contains(paths, file) {
			name = file
		}
		switch size := len(showableText(w.Dir(), name)); {
		case !slices.Contains(paths, name):
			w.refuse(w.refused + "The project has no file " + name + ". ")
		case size > w.room && guard.IsCode(name) && asked == name:
			const mostNamed = 300
			var titles []string
			for _, u := range outline.Read(name, showableText(w.Dir(), name)).Units {
				titles = append(titles, cmp.Or(u.Owner, u.Name))
			}
			titles = slices.DeleteFunc(slices.Compact(titles), func(title string) bool { return title == "" })
			w.refused += name + " is too long to show whole. Ask for " + name + ":NAME, with one of: " + report.Some(titles, mostNamed) + ". "
		case size > w.room && guard.IsCode(name):
			w.Note("Showing parts of %s.", asked)
			w.asked += asked + "\n"
		case size == 0 || size > w.room:
			w.refuse(w.refused + name + " cannot be shown: it is empty, too long or not text. ")
		default:
			w.Note("Showing %s.", name)
			w.wanted = slices.Insert(w.wanted, len(w.wanted)-earlier, name)
		}
	}
}

// begin puts the attempt to revise in the copy, and returns its tree. The journal keeps calls
// apart by that tree, since a reply holds only for the files that it was made for.
func (t *task) begin(ctx context.Context, revised string) (_ context.Context, from string, err error) {
	from = cmp.Or(t.attempts[revised].Tree, t.start)
	return hone.WithBranch(ctx, from[:12]), from, t.Reset(ctx, from)
}

var blockedLine = regexp.MustCompile(`(?m)^[\s*]*BLOCKED:\**[ \t]*(\S.*)$`)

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
	if t.refused = what; t.stage == nil { // Among many tasks, it would not be clear whose it is.
		t.Note("%s", strings.TrimSpace(what))
	}
}

// A snapshot is what a writer left in the copy, less the changes that are not allowed.
type snapshot struct {
	Tree   string   `json:"tree"`
	Undone []string `json:"undone,omitempty"`
}

func (t *task) collect(ctx context.Context, from string) (snapshot, error) {
	tree, err := t.Snapshot(ctx, t.Copy, from)
	if err != nil {
		return snapshot{}, err
	}
	return t.review(ctx, tree)
}

func (t *task) review(ctx context.Context, tree string) (s snapshot, err error) {
	// Only hone ticks the boxes.
	if s.Tree, _, err = t.Undo(ctx, tree, t.start, func(name string) bool { return name == t.guard.List }); err != nil {
		return s, err
	}
	review, err := t.guard.Review(ctx, s.Tree)
	return snapshot{review.Kept, review.Undone}, err
}

// draft returns the diff of what a writer left, and keeps it as an attempt.
func (t *task) draft(ctx context.Context, b hone.Brief, left snapshot, said string) (hone.Draft, error) {
	if left.Undone != nil {
		t.undone = slices.Compact(slices.Sorted(slices.Values(append(t.undone, left.Undone...))))
		t.refuse("Tests may only be added to, so changes to the tests or protected files here were undone: " + report.Some(left.Undone, 10) + ".")
	}
	const longest = 1 << 20
	diff, err := t.Diff(ctx, t.start, left.Tree)
	switch {
	case len(diff) > longest:
		t.refuse("The last change was not used: it is over 1 MB. Leave out generated files.")
		return hone.Draft{}, err
	case diff == b.Draft && t.refused == "":
		t.refuse("The last attempt changed nothing.")
	}
	if _, known := t.attempts[diff]; diff != "" && !known {
		t.attempts[diff] = attempt{Tree: left.Tree, said: account(said), isFirst: b.Draft == "", undone: slices.Clone(t.undone)}
	}
	t.latest = cmp.Or(diff, t.latest)
	return hone.Draft{Text: diff}, err
}

// account returns the end of what a writer said, where it sums its work up. A line that only
// introduces a block says nothing.
func account(said string) string {
	const longest = 500
	var kept []string
	size := 0
	for _, paragraph := range slices.Backward(strings.Split(strings.TrimSpace(said), "\n\n")) {
		paragraph = strings.Join(strings.Fields(paragraph), " ")
		if size += len(paragraph); size > longest && kept != nil {
			break
		}
		if paragraph != "" && (kept != nil || !strings.HasSuffix(paragraph, ":")) {
			kept = slices.Insert(kept, 0, paragraph)
		}
	}
	return report.Clip(strings.Join(kept, " "), longest)
}
