package store

import (
	"context"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// A Lesson is what a corrected failure taught.
type Lesson struct {
	ID int `json:"id"`
	// Scope is the absolute path of its spec or repository.
	Scope string `json:"scope"`
	Text  string `json:"text"`
	// Attempt failed Task because of Why, and Fix passed it in round Rounds.
	// They are empty for a lesson that a person added.
	Task    string `json:"task"`
	Attempt string `json:"attempt"`
	Why     string `json:"why"`
	Fix     string `json:"fix"`
	Rounds  int    `json:"rounds"`
	// Learned, Recalled and Helped count runs.
	Learned  int  `json:"learned"`
	Recalled int  `json:"recalled"`
	Helped   int  `json:"helped"`
	Retired  bool `json:"retired"`
}

const (
	// retired is true of a lesson that has helped in under a third of five or more runs.
	retired       = `(recalled >= 5 AND 3 * helped < recalled)`
	selectLessons = `SELECT id, scope, lessons.text, lessons.task, attempt, why, fix, rounds, learned, recalled, helped, ` + retired + ` FROM lessons `
)

var (
	searchWord = regexp.MustCompile(`[\pL\pN_]+`)
	digits     = regexp.MustCompile(`\pN+`)
)

// AddLesson saves a lesson, or counts it again if one differs from it only in
// numbers, case and punctuation.
func (s *Store) AddLesson(l Lesson) error {
	gist := strings.ToLower(l.Text)
	if l.Rounds > 0 { // a person means the numbers that they write
		gist = digits.ReplaceAllString(gist, "0")
	}
	_, err := s.writer.exec(`INSERT INTO lessons (scope, gist, text, task, attempt, why, fix, rounds) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET learned = learned + 1`,
		l.Scope, strings.Join(searchWord.FindAllString(gist, -1), " "), l.Text, l.Task, l.Attempt, l.Why, l.Fix, l.Rounds)
	return s.explain(err)
}

// Lessons yields a scope's lessons, or all if it is "", newest first.
func (s *Store) Lessons(ctx context.Context, scope string) iter.Seq2[Lesson, error] {
	return scan(ctx, s, selectLessons+`WHERE ?1 IN ('', scope) ORDER BY id DESC`, []any{scope}, readLesson)
}

// commonWords would make every lesson match every task.
var commonWords = strings.Fields(`a an and are as at be by for from has have i in is it its of on or so that the this to was with you your`)

// SearchLessons yields the lessons that share a word with text, best first.
func (s *Store) SearchLessons(ctx context.Context, scope, text string) iter.Seq2[Lesson, error] {
	const mostTerms = 200
	terms := []string{`""`}
	for _, word := range searchWord.FindAllString(strings.ToLower(text), 20*mostTerms) {
		if term := `"` + word + `"`; len(terms) < mostTerms && !slices.Contains(commonWords, word) && !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	return scan(ctx, s, selectLessons+`JOIN lesson_words ON lesson_words.rowid = id WHERE lesson_words MATCH ?2 AND ?1 IN ('', scope) ORDER BY rank, id`,
		[]any{scope, strings.Join(terms, " OR ")}, readLesson)
}

func readLesson(row scanner) (l Lesson, err error) {
	err = row.Scan(&l.ID, &l.Scope, &l.Text, &l.Task, &l.Attempt, &l.Why, &l.Fix, &l.Rounds, &l.Learned, &l.Recalled, &l.Helped, &l.Retired)
	return l, err
}

// NoteOutcome records how a run went that recalled a lesson.
func (s *Store) NoteOutcome(id int, helped bool) error {
	_, err := s.writer.exec(`UPDATE lessons SET recalled = recalled + 1, helped = helped + ? WHERE id = ?`, helped, id)
	return s.explain(err)
}

// RemoveLesson deletes a lesson.
func (s *Store) RemoveLesson(id string) error {
	removed, err := s.writer.exec(`DELETE FROM lessons WHERE id = ?`, id)
	if err == nil && removed == 0 {
		return fmt.Errorf("there is no lesson %q; `hone lessons` lists them", id)
	}
	return s.explain(err)
}

// NoteInput records that a scope has learned from the input with this digest.
func (s *Store) NoteInput(scope, digest string) error {
	_, err := s.writer.exec(`INSERT INTO lesson_inputs VALUES (?, ?) ON CONFLICT DO NOTHING`, scope, digest)
	return s.explain(err)
}

// HasInput reports whether NoteInput was told of this digest.
func (s *Store) HasInput(ctx context.Context, scope, digest string) (found bool, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM lesson_inputs WHERE scope = ? AND input = ?)`, scope, digest).Scan(&found)
	return found, s.explain(err)
}
