// Package book reads a Markdown, text or EPUB file as paragraphs, and writes it again with their
// translations. All else in the file stays as it is, and a translation is only ever text.
package book

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/textio"
)

// A Book is a file's paragraphs, in reading order.
type Book struct {
	Chapters []Chapter
	write    func(io.Writer, Edition) error
}

// A Chapter has at least one paragraph.
type Chapter struct {
	Name       string
	Paragraphs []*Paragraph
	// IsApart marks what is no part of the story, and is described by its Name. IsLabels marks the titles and the
	// table of contents, which repeat the headings.
	IsApart, IsLabels bool
}

// An Edition says how a book is to be written.
type Edition struct {
	// Language is a BCP 47 tag.
	Language    string
	RightToLeft bool
	// Bilingual keeps the source above each paragraph.
	Bilingual bool
}

// The formats.
const (
	EPUB     = "EPUB"
	Markdown = "Markdown"
	Text     = "plain text"
)

// FormatOf goes by a file's extension. It is "" for one that is not known.
func FormatOf(path string) string {
	return map[string]string{
		".epub": EPUB, ".md": Markdown, ".markdown": Markdown, ".mdx": Markdown, ".txt": Text, ".text": Text, "": Text,
	}[strings.ToLower(filepath.Ext(path))]
}

// Read refuses a file that has nothing to translate.
func Read(path string) (b *Book, err error) {
	switch format := FormatOf(path); format {
	case "":
		return nil, fmt.Errorf("%s is no .epub, .md or .txt file; convert it to one of those", path)
	case EPUB:
		b, err = readEPUB(path)
	default:
		b, err = readPlain(path, format)
	}
	if err == nil && len(b.Chapters) == 0 {
		err = fmt.Errorf("%s has no text to translate", path)
	}
	return b, err
}

func readPlain(path, format string) (*Book, error) {
	source, err := textio.Read(path)
	if err != nil {
		return nil, err
	} else if strings.ContainsRune(source, 0) {
		return nil, fmt.Errorf("%s is not text; save it as UTF-8", path)
	}
	if !strings.Contains(source, "\n") { // An old Mac ends its lines so.
		source = strings.ReplaceAll(source, "\r", "\n")
	}
	f, b := &file{source: source}, &Book{}
	if format == Markdown {
		b.Chapters = readMarkdown(f)
	} else {
		b.Chapters = readText(f)
	}
	for i, c := range b.Chapters {
		if c.Name == "" {
			b.Chapters[i].Name = filepath.Base(path)
		}
	}
	b.write = func(w io.Writer, e Edition) error {
		_, err := io.WriteString(w, f.render(e))
		return err
	}
	return b, nil
}

// Write writes the book in its own format. A paragraph without a translation stays as it was.
func (b *Book) Write(w io.Writer, e Edition) error { return b.write(w, e) }

// A file is a source, and the blocks of it that are to be replaced.
type file struct {
	source string
	// blocks are in order, and apart.
	blocks []block
	// slots stand in the source for parts of tags, such as a language, that may lie inside a block's markup.
	slots []func(Edition) string
}

// A block is a range of a file that holds one paragraph, or several if it is long. One with none is always written anew.
type block struct {
	start, end int
	paragraphs []*Paragraph
	// write returns what takes the place of the source, once some paragraph has a translation.
	write func(e Edition, source string) string
}

func (b block) isTranslated() bool {
	for _, p := range b.paragraphs {
		if p.Translation != "" {
			return true
		}
	}
	return b.paragraphs == nil
}

// add keeps a block that has something to translate.
func (f *file) add(b block) []*Paragraph {
	if len(b.paragraphs) > 0 {
		f.blocks = append(f.blocks, b)
	}
	return b.paragraphs
}

// slot returns the stand-in for a text that is known only when the file is written. No source can hold one.
func (f *file) slot(text func(Edition) string) string {
	f.slots = append(f.slots, text)
	return fmt.Sprintf("\x00%d\x00", len(f.slots)-1)
}

var slotMark = regexp.MustCompile(`\x00\d+\x00`)

func (f *file) render(e Edition) string {
	var out strings.Builder
	done := 0
	for _, b := range f.blocks {
		if b.isTranslated() {
			out.WriteString(f.source[done:b.start] + b.write(e, f.source[b.start:b.end]))
			done = b.end
		}
	}
	out.WriteString(f.source[done:])
	return slotMark.ReplaceAllStringFunc(out.String(), func(mark string) string {
		i, _ := strconv.Atoi(mark[1 : len(mark)-1]) // It is digits.
		return f.slots[i](e)
	})
}
