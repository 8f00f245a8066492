package translate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/internal/translate/passage"
)

// The notes that a model writes stay within these, in entries and in characters.
const (
	mostTerms      = 1000
	longestTerm    = 80
	longestVoice   = 200
	longestSummary = 600
)

// Notes carry a book from one passage to the next. People correct them, so hone only ever adds to them.
type Notes struct {
	Language string `yaml:"language"`
	// Terms gives each name or term its rendering, with any other forms of that after slashes.
	Terms map[string]string `yaml:"terms"`
	// Voices says how each character speaks.
	Voices    map[string]string `yaml:"voices"`
	Summaries []Summary         `yaml:"summaries"`

	// text is the file as it was read, with a person's comments.
	text string
}

// A Summary is the story up to the end of a section. It also marks that section as read.
type Summary struct {
	In   string `yaml:"in"`
	ID   string `yaml:"id"`
	Text string `yaml:"text"`
}

const notesHeader = `# Correct these notes and run the same command again: only the passages that a change touches are translated anew.
# A passage that has a term must have its rendering. Part the forms of one with " / ". A glossary wins over these.
`

// readNotes returns empty notes if there is no file.
func readNotes(path string, language passage.Language) (Notes, error) {
	n := Notes{Language: string(language)}
	if _, err := os.Stat(path); path != "" && !errors.Is(err, fs.ErrNotExist) {
		text, err := textio.Read(path)
		if err != nil {
			return n, err
		}
		decoder := yaml.NewDecoder(strings.NewReader(text))
		decoder.KnownFields(true)
		if n.text, err = text, decoder.Decode(&n); err == nil && decoder.Decode(new(any)) == nil {
			err = errors.New("it has a second part after `---`")
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return n, fmt.Errorf("%s: %w\nThe notes have `terms`, `voices` and `summaries`, with lines such as `  Alice: Alicia`; "+
				"quote a text that has a colon", path, err)
		}
	}
	if own, _ := passage.ParseLanguage(n.Language); own != language {
		return n, fmt.Errorf("%s has notes for %q and not for %s; name another file with --notes", path, n.Language, language)
	}
	for _, entries := range []*map[string]string{&n.Terms, &n.Voices} {
		if *entries == nil {
			*entries = map[string]string{}
		}
	}
	return n, nil
}

func (n Notes) write(path string, mode fs.FileMode) error {
	var written, old yaml.Node
	err := errors.Join(written.Encode(n), yaml.Unmarshal([]byte(n.text), &old))
	text, root := bytes.NewBufferString(notesHeader), &written
	if len(old.Content) > 0 {
		addMissing(old.Content[0], &written)
		text, root = &bytes.Buffer{}, &old
	}
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	if err := errors.Join(err, encoder.Encode(root), encoder.Close()); err != nil {
		return err
	}
	return textio.WriteAtomic(path, mode, func(w io.Writer) error {
		_, err := text.WriteTo(w)
		return err
	})
}

// addMissing gives old the keys and the items that only now has.
func addMissing(old, now *yaml.Node) {
	if len(old.Content) == 0 && now.Kind != yaml.ScalarNode {
		old.Kind, old.Tag, old.Value, old.Style = now.Kind, now.Tag, "", 0
	}
	if now.Kind == yaml.SequenceNode {
		old.Content = append(old.Content, now.Content[min(len(old.Content), len(now.Content)):]...)
		return
	}
	values := map[string]*yaml.Node{}
	for pair := range slices.Chunk(old.Content, 2) {
		values[pair[0].Value] = pair[1]
	}
	for pair := range slices.Chunk(now.Content, 2) {
		if own := values[pair[0].Value]; own != nil {
			addMissing(own, pair[1])
		} else {
			old.Content = append(old.Content, pair...)
		}
	}
}

// summaryAfter also reports whether the section has been read. s may be nil.
func (n Notes) summaryAfter(s *section) (string, bool) {
	if s == nil {
		return "", false
	}
	id := s.id()
	if at := slices.IndexFunc(n.Summaries, func(own Summary) bool { return own.ID == id }); at >= 0 {
		return n.Summaries[at].Text, true
	}
	return "", false
}
