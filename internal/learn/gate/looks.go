package gate

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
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

// Looks is the record of which cases have been looked at. It goes by digests of each case's text,
// so another spec, file, order or variable does not start the count anew. The zero value records nothing.
type Looks struct {
	// Folder has a file for each look.
	Folder string
	// ReadOnly counts the recorded looks, and adds none.
	ReadOnly bool
	// Earlier is a number of looks that are known of, though the folder may lack them.
	Earlier int
	// Series, if set, is the same for a command and for the one that resumes it.
	Series string
}

// LooksIn returns the record that is kept in hone's home folder.
func LooksIn(home string) Looks { return Looks{Folder: filepath.Join(home, "looks")} }

// TakeLook records a look at the cases, and numbers it after all others that share a case with it.
// A look that is resumed, with the same id and cases, counts once.
func TakeLook[C Case](looks Looks, id string, cases []C) (Look, error) {
	digests := digestsOf(cases)
	record := strings.Join(digests, "\n")
	name := fmt.Sprintf("%s%016x", looks.prefix(), hash(id, record))
	// It is written before the others are read, so two looks at once cannot both be the first.
	if err := looks.write(name, record); err != nil {
		return 0, err
	}
	others, err := looks.sharing(digests, func(other string) bool { return other == name })
	for ; err == nil && others < looks.Earlier; others++ { // Record the earlier ones, so that the count goes on from them.
		err = looks.write(fmt.Sprint(name, "-", others), record)
	}
	return Look(others + 1), err
}

// digestsOf returns, in order, those of each case's text, and of the values that would identify it among other values.
// Those are the ones that few cases have: the longest, and any that is too long to recur by chance, as an id would.
func digestsOf[C Case](cases []C) (digests []string) {
	const long = 40
	holders := map[string]int{}
	for _, c := range cases {
		for _, value := range c.Traits().Values {
			holders[Key(value)]++
		}
	}
	for _, c := range cases {
		keys := []string{c.Traits().key()}
		for _, value := range c.Traits().Values {
			if key := Key(value); key != "" && holders[key] <= max(1, len(cases)/10) {
				keys = append(keys, key)
			}
		}
		slices.SortStableFunc(keys[1:], func(a, b string) int { return len(b) - len(a) })
		for i, key := range keys {
			if i <= 1 || len(key) >= long {
				digests = append(digests, fmt.Sprintf("%016x", hash("look", key)))
			}
		}
	}
	slices.Sort(digests)
	return slices.Compact(digests)
}

// CanWin returns an error if a candidate could win every sealed case or group, and still not win beyond
// chance at the next look. Call it before spending anything.
func CanWin[C Case](looks Looks, s Splits[C]) error {
	sealed := s.Sealed[:min(len(s.Sealed), mostSealed)]
	taken, err := looks.sharing(digestsOf(sealed), func(name string) bool {
		return looks.Series != "" && strings.HasPrefix(name, looks.prefix())
	})
	look := Look(max(taken, looks.Earlier) + 1)
	groups := groupsIn(sealed)
	if err != nil || groups >= look.fewestWins() {
		return err
	}
	what := "cases"
	if groups < len(sealed) {
		what = "groups of cases"
	}
	return fmt.Errorf("this would be look %d at these sealed cases, where a gain can show only in %d %s or more, and there are %d; add new %[3]s",
		look, look.fewestWins(), what, groups)
}

// fewestWins is how many cases or groups a candidate must win at this look, if it loses none.
func (n Look) fewestWins() int { return int(math.Ceil(-math.Log2(n.Level()))) }

func (l Looks) prefix() string {
	if l.Series == "" {
		return ""
	}
	return fmt.Sprintf("%016x-", hash("series", l.Series))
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

// sharing counts the looks, other than its own, that have any of the sorted digests.
func (l Looks) sharing(digests []string, isOwn func(name string) bool) (n int, err error) {
	entries, err := os.ReadDir(l.Folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, textio.ExplainRead(l.Folder, err)
	}
	isShared := func(digest string) bool {
		_, found := slices.BinarySearch(digests, digest)
		return found
	}
	for _, entry := range entries {
		if name, isLook := strings.CutSuffix(entry.Name(), lookSuffix); !isLook || isOwn(name) {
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
