package gate

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/textio"
)

// A Look numbers the times that some sealed cases have scored a candidate, from 1.
type Look int

// Level returns the chance of a false win that the look may take: 2.5%, 0.83%, 0.42% and so on.
// Over any number of looks these add up to less than 5%.
func (n Look) Level() float64 { return 0.05 / float64(n*(n+1)) }

// Looks is the record of which cases have been looked at. It goes by a digest of each case's text,
// so another spec, file or order does not start the count anew. The zero value records nothing.
type Looks struct {
	// Folder has a file for each look.
	Folder string
	// ReadOnly counts the recorded looks, and adds none.
	ReadOnly bool
	// Earlier is a number of looks that are known of, though the folder may lack them.
	Earlier int
}

// LooksIn returns the record that is kept in hone's home folder.
func LooksIn(home string) Looks { return Looks{Folder: filepath.Join(home, "looks")} }

// TakeLook records a look at the cases, and numbers it after all others that share a case with it.
// A look that is resumed, with the same id and cases, counts once.
func TakeLook[C Case](looks Looks, id string, cases []C) (Look, error) {
	digests := make([]string, len(cases))
	for i, c := range cases {
		digests[i] = fmt.Sprintf("%016x", hash("look", c.Traits().key()))
	}
	slices.Sort(digests)
	record := strings.Join(digests, "\n")
	name := fmt.Sprintf("%016x", hash(id, record))
	// It is written before the others are read, so two looks at once cannot both be the first.
	if err := looks.write(name, record); err != nil {
		return 0, err
	}
	others, err := looks.sharing(digests, name)
	for ; err == nil && others < looks.Earlier; others++ { // Record the earlier ones, so that the count goes on from them.
		err = looks.write(fmt.Sprint(name, "-", others), record)
	}
	return Look(others + 1), err
}

func (l Looks) write(name, record string) error {
	if l.Folder == "" || l.ReadOnly {
		return nil
	}
	if err := os.MkdirAll(l.Folder, 0o700); err != nil {
		return textio.ExplainWrite(l.Folder, err)
	}
	return textio.WriteAtomic(filepath.Join(l.Folder, name+lookSuffix), 0o600, func(w io.Writer) error {
		_, err := io.WriteString(w, record)
		return err
	})
}

const lookSuffix = ".look"

// sharing counts the looks, other than own, that have any of the sorted digests.
func (l Looks) sharing(digests []string, own string) (n int, err error) {
	entries, err := os.ReadDir(l.Folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, textio.ExplainRead(l.Folder, err)
	}
	isShared := func(digest string) bool {
		_, found := slices.BinarySearch(digests, digest)
		return found
	}
	for _, entry := range entries {
		if name, isLook := strings.CutSuffix(entry.Name(), lookSuffix); !isLook || name == own {
			continue
		}
		record, err := textio.Read(filepath.Join(l.Folder, entry.Name()))
		if err != nil {
			return 0, err
		}
		if slices.ContainsFunc(strings.Fields(record), isShared) {
			n++
		}
	}
	return n, nil
}
