package edit

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Refusal is what is wrong with a reply, in words for the model.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refusalf(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// A Reply is what a model asked for.
type Reply struct {
	// Wanted are the files that it wants to see before it changes any.
	Wanted []string
	// Prose is what it said outside its blocks and its thinking.
	Prose string

	changes []change
	shown   []File
}

// A change is one step of a reply. It deletes or renames a file, or else gives it a new text.
type change struct {
	path    string
	remove  bool
	newPath string
	// rewrite is given the file as the earlier steps left it.
	rewrite func(f file) (file, error)
}

var (
	request = regexp.MustCompile("^[-*\\s`]*(SHOW|DELETE|RENAME)\\**:\\**\\s*(\\S.*)$")
	arrow   = regexp.MustCompile(`\s+(?:->|→|=>|to)\s+`)
	// console are the languages of a block that shows a command or its output.
	console = strings.Fields("sh bash shell console zsh output plaintext")
)

// Read takes a reply apart. shown are the files that the model saw for this task. A reply that
// can be read in two ways is refused, and Prose is set even then.
func Read(reply, task string, shown []File) (Reply, error) {
	blocks, prose, err := scan(reply, shown)
	r := Reply{shown: shown}
	if err != nil {
		return r, err
	}
	prose = slices.DeleteFunc(prose, func(line string) bool {
		m := request.FindStringSubmatch(line)
		if m != nil {
			err = cmp.Or(err, r.addRequest(m[1], m[2]))
		}
		return m != nil
	})
	r.Prose = strings.TrimSpace(strings.Join(prose, "\n"))
	if len(r.changes)+len(r.Wanted) == 0 {
		giveTarget(blocks, OnlyTarget(shown, task))
	}
	if err = cmp.Or(err, checkEnds(blocks)); err != nil {
		return r, err
	}
	last := OnlyTarget(shown, task)
	for _, b := range blocks {
		if b.path == "" && (b.isEdits() || b.isDiff()) {
			b.path = last // Further edits of a file need not name it again.
		}
		if err := r.addBlock(b); err != nil {
			return r, err
		}
		last = cmp.Or(b.path, last)
	}
	if len(r.changes)+len(r.Wanted) == 0 {
		return r, Refusal("the reply named no file to change; write a file's path on a line above its code block")
	}
	return r, nil
}

// Changes reports whether the reply changes any file.
func (r Reply) Changes() bool { return len(r.changes) > 0 }

// BlockEnd is what follows the code in a reply that goes on to talk.
const BlockEnd = "\n```\n\n"

// CanStopAtBlockEnd reports whether a reply's first block will be all of it that counts: there is
// one file to write, it is code, and nothing suggests a fence inside it.
func CanStopAtBlockEnd(shown []File, task string) bool {
	target := OnlyTarget(shown, task)
	hasFence := func(f File) bool { return f.Path == target && strings.Contains(f.Text, "```") }
	return slices.Contains(codeExtensions, path.Ext(target)) && !slices.ContainsFunc(shown, hasFence) &&
		!strings.Contains(task, "```")
}

// WithBlockEnd closes the block of a reply that was stopped at [BlockEnd].
func WithBlockEnd(reply string) string {
	reply, _, _ = strings.Cut(reply, BlockEnd) // Not every server stops.
	if strings.Count(reply, "```") == 1 {
		reply += BlockEnd
	}
	return reply
}

// giveTarget names the first block of code after target, unless a block has that name already.
func giveTarget(blocks []block, target string) {
	if slices.ContainsFunc(blocks, func(b block) bool { return b.path == target || b.isEdits() || b.isDiff() }) {
		return
	}
	isCode := slices.Contains(codeExtensions, path.Ext(target))
	for i, b := range blocks {
		if !isCode || !slices.Contains(console, b.language) {
			blocks[i].path = cmp.Or(b.path, target)
			return
		}
	}
}

func (r *Reply) addRequest(verb, rest string) error {
	names := strings.Split(rest, ",")
	if verb == "RENAME" {
		if names = arrow.Split(rest, -1); len(names) != 2 {
			return Refusal("a RENAME line needs two paths, as in `RENAME: old.py -> new.py`")
		}
	}
	for i, name := range names {
		var err error
		if names[i], err = inProject(strings.Trim(name, " \t`*\"")); err != nil {
			return err
		}
	}
	switch verb {
	case "SHOW":
		r.Wanted = append(r.Wanted, names...)
	case "RENAME":
		r.changes = append(r.changes, change{path: names[0], newPath: names[1]})
	default:
		for _, name := range names {
			r.changes = append(r.changes, change{path: name, remove: true})
		}
	}
	return nil
}

func (r *Reply) addBlock(b block) error {
	if b.isDiff() {
		changes, err := readDiff(b.lines, b.path)
		r.changes = append(r.changes, changes...)
		return err
	}
	if b.path == "" && b.isEdits() {
		return Refusal("an edit names no file; write the file's path on a line above its code block")
	}
	if b.path == "" {
		return nil // It is an example.
	}
	name, err := inProject(b.path)
	if err != nil {
		return err
	}
	c := change{path: name, rewrite: b.replaceWhole}
	if b.isEdits() {
		c.rewrite = b.replaceParts
	}
	r.changes = append(r.changes, c)
	return nil
}

// Rewrite returns the text of one file after a reply, which may name no other.
func Rewrite(f File, reply string) (string, error) {
	const name = "file" // The user's own path may lead anywhere.
	blocks, _, err := scan(reply, []File{f})
	if err != nil {
		return "", err
	}
	for i, b := range blocks {
		if path.Base(b.path) == path.Base(f.Path) {
			blocks[i].path = f.Path
		}
	}
	giveTarget(blocks, f.Path)
	if err := checkEnds(blocks); err != nil {
		return "", err
	}
	var r Reply
	for _, b := range blocks {
		if b.path != "" && b.path != f.Path {
			return "", refusalf("only %s can be changed, and not %s", f.Path, b.path)
		}
		if b.path != "" || b.isEdits() || b.isDiff() {
			b.path = name + path.Ext(f.Path)
			if err := r.addBlock(b); err != nil {
				return "", err
			}
		}
	}
	return r.rewrite(f)
}

func (r Reply) rewrite(f File) (string, error) {
	if len(r.changes) == 0 {
		return "", Refusal("the reply has no edit and no code block")
	}
	now := file{text: f.Text, exists: true, seen: true}
	for _, c := range r.changes {
		if c.rewrite == nil || c.path != r.changes[0].path {
			return "", refusalf("only the text of %s can be changed", f.Path)
		}
		var err error
		if now, err = c.rewrite(now); err != nil {
			return "", refusalf("%s: %v", f.Path, err)
		}
	}
	return now.text, nil
}
