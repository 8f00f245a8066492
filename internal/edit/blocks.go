package edit

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A block is a part of a reply that is not prose: fenced or indented text, or bare edits.
type block struct {
	label
	lines []string
	// fence is the run of backticks or tildes around it, and language the word after that.
	fence, language string
	// apart says that a blank line and then its path come before it, and nothing else does.
	apart bool
}

var (
	fenceLine = regexp.MustCompile("^([ \t]*)(?:(`{3,})([^`]*)|(~{3,})([^~]*))$")
	thinking  = regexp.MustCompile("(?i)(?:^|[^`\"'])(?:<(think|thinking|thought)>|\\[(THINK)\\])")
)

func fenceOf(line string) (indent, fence, info string) {
	if m := fenceLine.FindStringSubmatch(line); m != nil {
		return m[1], m[2] + m[4], strings.TrimSpace(m[3] + m[5])
	}
	return "", "", ""
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

// A scanner splits a reply into blocks and prose.
type scanner struct {
	lines  []string
	shown  []File
	blocks []block
	prose  []string
	// gap is where in prose the lines since the last block start.
	gap int
	// unclosed holds the thinking tags that no later line closes.
	unclosed map[string]bool
}

func scan(reply string, shown []File) (blocks []block, prose []string, err error) {
	reply = strings.ReplaceAll(strings.TrimPrefix(reply, byteOrderMark), "\r\n", "\n")
	s := scanner{lines: strings.Split(reply, "\n"), shown: shown, unclosed: map[string]bool{}}
	hasFence := slices.ContainsFunc(s.lines, fenceLine.MatchString)
	for len(s.lines) > 0 && err == nil {
		before, blocks := s.lines, s.blocks
		switch line := s.lines[0]; {
		case fenceLine.MatchString(line):
			err = s.fenced()
			continue
		case !hasFence && s.startsIndented():
			s.indented()
		case searchLine.MatchString(line):
			err = s.bareEdit()
		case replaceLine.MatchString(line): // The edit before it has ended too soon.
			err = errMarkTwice
		case startsDiff(s.lines):
			err = s.bareDiff()
		case !s.skipThinking():
			s.prose, s.lines = append(s.prose, line), s.lines[1:]
		}
		// A fence in thinking or in a bare edit may be the true end of an earlier file.
		if slices.ContainsFunc(before[:len(before)-len(s.lines)], fenceLine.MatchString) {
			if i := slices.IndexFunc(blocks, block.mayGoOn); i >= 0 {
				err = cmp.Or(err, unclearEnd(blocks[i].path, blocks[i].fence))
			}
		}
	}
	return s.blocks, s.prose, err
}

// above returns the lines of prose since the last block that are not blank.
func (s *scanner) above() []string {
	return slices.DeleteFunc(slices.Clone(s.prose[s.gap:]), isBlank)
}

// add takes the next n lines as a block, and its label from the prose above.
func (s *scanner) add(b block, n int) {
	if above := s.above(); len(above) > 0 && b.path == "" {
		var alone bool
		b.label, alone = labelOf(above[len(above)-1], s.shown)
		b.apart = b.path != "" && isBlank(s.prose[s.gap])
		for alone && isBlank(s.prose[len(s.prose)-1]) {
			s.prose = s.prose[:len(s.prose)-1]
		}
		if alone {
			s.prose = s.prose[:len(s.prose)-1]
		}
	}
	s.blocks, s.lines, s.gap = append(s.blocks, b), s.lines[n:], len(s.prose)
}

// fenced reads a block up to the fence that matches its first. A fence inside it is content if
// it is indented further, lies within an edit, or is one of a pair whose first has a language.
func (s *scanner) fenced() error {
	indent, fence, info := fenceOf(s.lines[0])
	var inner []string
	isEdits, seenText, marks := false, false, 0 // marks is the length of those of the edit that is open
	above := s.above()
	isWhole := len(above) > 0 && strings.Contains(above[len(above)-1], wholeNote)
	for i, line := range s.lines[1:] {
		bare := strings.TrimPrefix(line, indent)
		if !seenText && !isBlank(line) {
			seenText, isEdits = true, !isWhole && markLength(searchLine, bare) > 0
		}
		if isEdits && marks == 0 {
			marks = markLength(searchLine, bare)
		}
		if marks > 0 {
			if markLength(replaceLine, bare) == marks {
				marks = 0
			}
			continue
		}
		switch at, other, tag := fenceOf(line); {
		case !strings.HasPrefix(other, fence) || len(at) > len(indent):
		case len(inner) > 0 && tag == "" && other == inner[len(inner)-1]:
			inner = inner[:len(inner)-1]
		case tag != "" || other != fence:
			inner = append(inner, other)
		case len(inner) == 0:
			b := block{lines: dedent(s.lines[1:i+1], indent), fence: fence}
			b.language, b.path = readInfo(info)
			s.add(b, i+2)
			return nil
		}
	}
	if marks > 0 {
		return errLacksMarks
	}
	return Refusal("a code block was never closed; if a file has fences of its own, put it in a longer one, such as `````")
}

// dedent takes indent off the lines, unless one of them lacks it.
func dedent(lines []string, indent string) []string {
	bare := make([]string, len(lines))
	for i, line := range lines {
		rest, ok := strings.CutPrefix(line, indent)
		if !ok && !isBlank(line) {
			return lines
		}
		if ok {
			bare[i] = rest
		}
	}
	return bare
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func isIndented(line string) bool {
	return strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
}

// startsIndented reports whether Markdown's other kind of code block starts here: under a path,
// or under a line that ends in a colon and a blank one.
func (s *scanner) startsIndented() bool {
	if !isIndented(s.lines[0]) || isBlank(s.lines[0]) {
		return false
	}
	for i := len(s.prose) - 1; i >= s.gap; i-- {
		if line := strings.TrimSpace(s.prose[i]); line != "" {
			l, _ := labelOf(line, s.shown)
			introduces := strings.HasSuffix(line, ":") && i < len(s.prose)-1
			return !isIndented(s.prose[i]) && (l.path != "" || introduces)
		}
	}
	return false
}

func (s *scanner) indented() {
	n, indent := 0, indentOf(s.lines[0])
	for i, line := range s.lines {
		if isBlank(line) {
			continue
		}
		if !isIndented(line) {
			break
		}
		if n = i + 1; len(indentOf(line)) < len(indent) {
			indent = indentOf(line)
		}
	}
	s.add(block{lines: dedent(s.lines[:n], indent)}, n)
}

func (s *scanner) bareEdit() error {
	marks := markLength(searchLine, s.lines[0])
	end := slices.IndexFunc(s.lines, func(line string) bool { return markLength(replaceLine, line) == marks })
	if end < 0 {
		return errLacksMarks
	}
	s.add(block{lines: s.lines[:end+1]}, end+1)
	return nil
}

// bareDiff reads a diff that has no fence. Only a blank line can part it from prose.
func (s *scanner) bareDiff() error {
	n := slices.IndexFunc(s.lines, func(line string) bool { return !diffLine.MatchString(line) })
	if n < 0 {
		n = len(s.lines)
	} else if s.lines[n-1] != "" {
		return strayLine(s.lines[n])
	}
	s.add(block{lines: s.lines[:n]}, n)
	return nil
}

// skipThinking passes over thinking that opens on this line, with any blocks in it.
func (s *scanner) skipThinking() bool {
	line := s.lines[0]
	m := thinking.FindStringSubmatch(line)
	if m == nil {
		return false
	}
	closing := strings.ToLower("</" + m[1] + ">")
	if m[2] != "" {
		closing = "[/think]"
	}
	if !s.unclosed[closing] {
		tag := regexp.MustCompile("(?i)" + regexp.QuoteMeta(closing))
		for i, later := range s.lines {
			if at := tag.FindStringIndex(later); at != nil {
				s.lines = s.lines[i:]
				s.lines[0] = strings.TrimSpace(later[at[1]:])
				return true
			}
		}
	}
	s.unclosed[closing] = true
	if strings.HasPrefix(strings.TrimSpace(line), strings.TrimSpace(m[0])) {
		s.lines = nil // The reply ended while it was thinking.
	}
	return s.lines == nil
}

// codeExtensions are of languages in which a fence can stand only inside a string or a /* comment */.
var codeExtensions = strings.Fields(".py .go .js .jsx .mjs .cjs .ts .tsx .java .kt .c .h .cc .cpp .cs .rs .swift .json .css")

// mayGoOn reports whether the fence that ended b could as well be a line of its file.
func (b block) mayGoOn() bool {
	if b.fence == "" || b.isEdits() || b.isDiff() {
		return false
	}
	text := strings.Join(b.lines, "\n")
	odd := func(mark string) bool { return strings.Count(text, mark)%2 == 1 }
	return !slices.Contains(codeExtensions, path.Ext(b.path)) ||
		odd(`"`) || odd(`"""`) || odd(`'''`) || strings.LastIndex(text, "/*") > strings.LastIndex(text, "*/")
}

// checkEnds refuses a file whose end is in doubt: what reads as a later block may be the rest of
// it, after a pair of its own fences.
func checkEnds(blocks []block) error {
	doubtful := map[string]string{} // the first such file that each fence was used for
	afterEdit := false
	for _, b := range blocks {
		if afterEdit && b.path == "" && !b.isEdits() && slices.ContainsFunc(b.lines, replaceLine.MatchString) {
			return errMarkTwice
		}
		afterEdit = afterEdit || b.isEdits()
		if name := doubtful[b.fence]; name != "" && b.language == "" && !b.apart {
			return unclearEnd(name, b.fence)
		}
		if b.path != "" && doubtful[b.fence] == "" && b.mayGoOn() {
			doubtful[b.fence] = b.path
		}
	}
	return nil
}

func unclearEnd(name, fence string) error {
	return refusalf("it is unclear where %s ends; put it in a fence that is longer than any inside it, such as %s",
		cmp.Or(name, "the file"), fence+fence[:2])
}
