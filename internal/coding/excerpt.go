package coding

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/coding/guard"
	"github.com/hone/hone/internal/coding/outline"
	"github.com/hone/hone/internal/edit"
)

// An excerpter picks, from the files that are too long to show, the functions that a task and its failure point to.
type excerpter struct {
	dir string
	// query is the task and how it fails. asked names, in the same way, what must be shown.
	query, asked string
	isTest       func(name string) bool
	// generous also shows what only shares words with the query, and the top of each file.
	generous bool
}

func (p *Project) excerpter(query string) excerpter {
	return excerpter{dir: p.Dir(), query: query, isTest: func(name string) bool { return p.guard.Holds(p.Prefix + name) }}
}

// A part is a unit of a long file, and how much it bears on the query.
type part struct {
	path string
	file *outline.File
	outline.Unit
	score float64
}

// The scores of parts. Any that has pointed, or more, is one that the query leads to.
const (
	scoreAsked, scoreLine, scoreNamed, scorePointed = 1000, 40, 20, 10
	scoreCalled, scoreTop                           = 5, 2
)

// scored returns the files that are longer than limit, the failing tests that fit in a third of room, and the parts of the long sources.
func (e excerpter) scored(paths []string, limit, room int) (long []string, failing, parts []part) {
	const mostTests, mostSources = 3, 4
	tests := slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return !guard.IsCode(name) || !e.isTest(name) })
	long = slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		return !guard.IsCode(name) || len(showableText(e.dir, name)) <= limit
	})
	if len(long) == 0 {
		return nil, nil, nil
	}
	failing = e.parts(rankFiles(e.dir, tests, e.query+e.asked), mostTests)
	for i := range failing {
		failing[i].score = e.scoreTest(failing[i])
	}
	failing = best(failing, scorePointed, room/3, room)
	clues := ""
	for _, p := range failing {
		clues += p.file.Code[p.Start:p.End]
	}
	sources := slices.DeleteFunc(slices.Clone(long), e.isTest)
	parts = e.parts(rankFiles(e.dir, sources, e.query+e.asked+clues), mostSources)
	e.scoreSources(parts, failing, outline.Words(clues))
	return long, failing, parts
}

// excerpts returns parts of the files that are longer than limit, within room bytes. Those that were asked for get as much again.
func (e excerpter) excerpts(paths []string, limit, room int) []edit.File {
	long, failing, parts := e.scored(paths, limit, room)
	failing = slices.DeleteFunc(failing, func(p part) bool { return !slices.Contains(long, p.path) })
	forAsked := room
	for _, p := range failing {
		if p.score < scoreAsked {
			room -= p.End - p.Start
		}
	}
	least := float64(scoreCalled)
	if e.generous {
		least = 0.01
	}
	return assemble(append(failing, best(parts, least, room, forAsked)...))
}

// parts returns the units of the first few files.
func (e excerpter) parts(files []rankedFile, most int) (parts []part) {
	for i, ranked := range files {
		if i >= most && !edit.Mentions(e.asked, ranked.path) {
			continue
		}
		f := outline.Read(ranked.path, showableText(e.dir, ranked.path))
		places := func(text string) (offsets []int) {
			for _, m := range place.FindAllStringSubmatch(text, -1) {
				if n, _ := strconv.Atoi(m[2]); strings.HasSuffix("/"+ranked.path, "/"+m[1]) || strings.HasSuffix(m[1], "/"+ranked.path) {
					offsets = append(offsets, lineStart(f.Text, n))
				}
			}
			return offsets
		}
		inQuery, inAsked := places(e.query), places(e.asked)
		for n, u := range f.Units {
			p := part{path: ranked.path, file: &f, Unit: u}
			from := 0 // A line between two units goes with the later one.
			if n > 0 {
				from = f.Units[n-1].End
			}
			holds := func(at int) bool { return from <= at && (at < u.End || n == len(f.Units)-1) }
			isAsked := func(name string) bool { return name != "" && strings.Contains(e.asked, ranked.path+":"+name+"\n") }
			switch {
			case slices.ContainsFunc(inAsked, holds) || isAsked(u.Name) || isAsked(u.Title()):
				p.score = 2 * scoreAsked
			case isAsked(u.Owner):
				p.score = scoreAsked
			case slices.ContainsFunc(inQuery, holds):
				p.score = scoreLine
			}
			parts = append(parts, p)
		}
	}
	return parts
}

// place matches a file and a line, as runners print them.
var place = regexp.MustCompile(`([\w./@+-]+\.\w+)(?::|", line )(\d+)`)

func lineStart(text string, n int) (at int) {
	for line := range strings.Lines(text) {
		if n--; n <= 0 {
			break
		}
		at += len(line)
	}
	return at
}

func (e excerpter) scoreTest(p part) float64 {
	if at := strings.Index(e.query, p.Name); p.Name != "" && at >= 0 && strings.Contains(e.query, p.Owner) &&
		(p.IsTitled || outline.Words(e.query)[p.Name]) {
		return p.score + scoreNamed - float64(at)/float64(len(e.query)) // The first to fail comes first.
	}
	return p.score
}

// scoreSources goes by names: those that the query writes as code, that the failing tests use or are
// called after, and that those functions call in turn.
func (e excerpter) scoreSources(parts, failing []part, used map[string]bool) {
	fold := strings.NewReplacer("_", "", " ", "")
	titles := ""
	for _, p := range failing {
		titles += strings.ToLower(fold.Replace(p.Title())) + " "
	}
	said, asked := outline.Words(e.query), vocabulary(e.query)
	for i := range parts {
		p := &parts[i]
		for _, name := range slices.Compact([]string{p.Name, p.Owner}) {
			score := 0.0
			if said[name] && isWrittenAsCode(e.query, name) {
				score += scoreNamed
			} else if said[name] {
				score += scoreCalled
			}
			if used[name] {
				score += scorePointed
			}
			if folded := strings.ToLower(fold.Replace(name)); len(folded) > 2 && strings.Contains(titles, folded) && used[name] {
				score += float64(len(folded))
			}
			if name != p.Name {
				score /= 2
			}
			p.score += score
		}
	}
	called := map[string]float64{}
	for _, p := range parts {
		if p.score >= scorePointed {
			for name := range p.file.Uses(p.Unit) {
				called[name] = max(called[name], scoreCalled+min(p.score, scoreLine)/scorePointed)
			}
		}
	}
	inTop := true
	for i := range parts {
		p := &parts[i]
		if inTop = p.Name == "" && (inTop || parts[i-1].path != p.path); inTop {
			p.score += scoreTop
		}
		p.score = max(p.score, called[p.Name])
		shared := 0
		for word := range vocabulary(p.file.Of(p.Span)) {
			if asked[word] {
				shared++
			}
		}
		p.score += float64(shared) / float64(len(asked)+1)
	}
}

func isWrittenAsCode(text, name string) bool {
	return strings.Contains(name, "_") || name[1:] != strings.ToLower(name[1:]) ||
		strings.Contains(text, name+"(") || strings.Contains(text, "`"+name) || strings.Contains(text, "."+name)
}

// best returns the parts with the highest scores, of at least least, that fit in room, or in forAsked if they were asked for.
func best(parts []part, least float64, room, forAsked int) []part {
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(b.score, a.score) })
	return slices.DeleteFunc(parts, func(p part) bool {
		size, left := p.End-p.Start, &room
		if p.score >= scoreAsked && size <= forAsked {
			left = &forAsked
		}
		if p.score < least || size > *left {
			return true
		}
		*left -= size
		return false
	})
}

// assemble returns the files of some parts, each with its parts under the lines that enclose them.
func assemble(parts []part) (files []edit.File) {
	for _, p := range parts {
		at := slices.IndexFunc(files, func(f edit.File) bool { return f.Path == p.path })
		if at < 0 {
			at, files = len(files), append(files, edit.File{Path: p.path, Text: p.file.Text, Parts: map[int]bool{}})
		}
		for _, span := range append(slices.Clip(p.Heads), p.Span) {
			first := strings.Count(p.file.Text[:span.Start], "\n")
			for n := range strings.Count(strings.TrimSuffix(p.file.Of(span), "\n"), "\n") + 1 {
				files[at].Parts[first+n] = true
			}
		}
	}
	return files
}
