package main

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/tidwall/gjson"
	_ "modernc.org/sqlite"

	"github.com/hone/hone/internal/testkit/fakeapi"
)

// hone makes a few runs against a scripted model. The rest are copies of those, each with its
// own id, time, order number and words.

const (
	originals = 20
	days      = 90
	versions  = 4
	labels    = 1000
	batchID   = "benchmark"
)

const specText = `prompt: |
  You work in customer support. Write a short reply to this customer. Use only these facts:
  Order {{order}} qualifies for a refund, paid within 5 working days. Style {{style}}.

  Customer: {{message}}
vars: {order: "4417", message: My kettle leaks., style: "0"}
rubric:
  - {id: apologises, judge: Apologises for the trouble.}
  - {id: grants-refund, judge: Tells the customer that they get a refund.}
  - {id: says-when, contains: 5 working days}
  - {id: names-order, contains: "{{order}}"}
  - {id: no-placeholders, not_contains: "["}
  - {id: short, words: {max: 40}}
limits: {rounds: 3}
writer: {model: openai/writer, base_url: %[1]q}
judge: {model: openai/judge, base_url: %[1]q}
`

var style = regexp.MustCompile(`Style (\d)`)

// answer passes half of the cases at once and three in ten in the second round. The rest stay too long.
func answer(call fakeapi.Call) fakeapi.Reply {
	if call.JSON.Get("model").Str == "judge" {
		verdicts := map[string]any{}
		for id := range call.JSON.Get("response_format.json_schema.schema.properties").Map() {
			verdicts[id] = map[string]string{"quote": "We are sorry", "reason": "The reply says so plainly.", "verdict": "pass"}
		}
		text, _ := json.Marshal(verdicts)
		return fakeapi.Reply{Text: string(text)}
	}
	asked := call.JSON.Get("messages").Raw
	reply := "We are sorry about order ORDERNUMBER. REPLYWORDS. Your refund is paid within 5 working days."
	switch n, _ := strconv.Atoi(style.FindStringSubmatch(asked)[1]); {
	case n >= 8:
		reply += " Please do write to us again if there is anything else at all that we can help you with, " +
			"and one of our team will get back to you just as soon as they can."
	case n >= 5 && !strings.Contains(asked, "REPLYWORDS"):
		reply = strings.Replace(reply, "5 working days", "a week", 1)
	}
	return fakeapi.Reply{Text: reply}
}

func runID(n int) string { return fmt.Sprintf("%08x%08x", uint32(n)*2654435761, n) }

// word returns a made-up word for each rank of frequency.
func word(rank int) string {
	const consonants, vowels = "bdfgklmnprstv", "aeiou"
	var letters []byte
	for range 3 {
		letters = append(letters, consonants[rank%13], vowels[rank/13%5])
		rank /= 65
	}
	return string(letters)
}

func (s site) seed() error {
	if out, err := s.command("runs", "list").CombinedOutput(); err != nil { // This makes the tables.
		return fmt.Errorf("%w: %s", err, out)
	}
	driver, source := "pgx", s.url
	if s.url == "" {
		driver, source = "sqlite", filepath.Join(s.dir, "hone.db")
	}
	db, err := sql.Open(driver, source)
	if err != nil {
		return err
	}
	defer db.Close()
	var saved int
	if err := db.QueryRow(`SELECT count(*) FROM runs`).Scan(&saved); err != nil || saved >= *runs {
		return err
	}
	if err := s.makeOriginals(); err != nil {
		return err
	}
	made, err := readOriginals(db)
	if err != nil {
		return err
	}
	return writeCopies(db, made)
}

func (s site) makeOriginals() error {
	mock := httptest.NewServer(fakeapi.Server{Answer: answer})
	defer mock.Close()
	rows := []byte("id,order,message,style\n")
	for n := range originals {
		rows = fmt.Appendf(rows, "TICKETID,ORDERNUMBER,MESSAGEWORDS,%d\n", n%10)
	}
	if err := cmp.Or(os.WriteFile(filepath.Join(s.dir, "refund.yaml"), fmt.Appendf(nil, specText, mock.URL+"/v1"), 0o600),
		os.WriteFile(filepath.Join(s.dir, "rows.csv"), rows, 0o600)); err != nil {
		return err
	}
	if out, err := s.command("batch", "refund.yaml", "rows.csv", "--min-pass", "80").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %.2000s", err, out)
	}
	return nil
}

type original struct{ id, request, result, stop, outline string }

func readOriginals(db *sql.DB) (all []original, err error) {
	rows, err := db.Query(`SELECT id, request, result, stop, outline FROM runs JOIN outlines ON run = id`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var o original
		if err := rows.Scan(&o.id, &o.request, &o.result, &o.stop, &o.outline); err != nil {
			return nil, err
		}
		all = append(all, o)
	}
	return all, rows.Err()
}

// writeCopies puts them in the place of the originals. All are of one spec and one batch, which is the hardest case.
func writeCopies(db *sql.DB, made []original) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	exec := func(query string, args ...any) {
		if err == nil {
			_, err = tx.Exec(query, args...)
		}
	}
	for _, table := range []string{"outlines", "steps", "corrections", "entries", "runs"} {
		exec(`DELETE FROM ` + table)
	}
	exec(`UPDATE activities SET id = $1, state = $2`, batchID,
		fmt.Sprintf(`{"title":"all","stages":[{"done":%d,"total":%[1]d}],"ended":"2026-01-01T00:00:00Z"}`, *runs))
	random := rand.New(rand.NewPCG(1, 2))
	ranks := rand.NewZipf(random, 1.1, 2, 50_000)
	words := func(n int) string {
		text := make([]string, n)
		for i := range text {
			text[i] = word(int(ranks.Uint64()))
		}
		return strings.Join(text, " ")
	}
	// Rows wait here, to be inserted many at a time.
	var runRows, outlineRows, labelRows [][]any
	insert := func(into string, rows *[][]any) {
		var lists []string
		var args []any
		for _, row := range *rows {
			var places []string
			for _, value := range row {
				args = append(args, value)
				places = append(places, fmt.Sprint("$", len(args)))
			}
			lists = append(lists, "("+strings.Join(places, ", ")+")")
		}
		if *rows = nil; lists != nil {
			exec(`INSERT INTO `+into+` VALUES `+strings.Join(lists, ", "), args...)
		}
	}
	start := time.Now().AddDate(0, 0, -days)
	for n := range *runs {
		o := made[random.IntN(len(made))]
		fill := strings.NewReplacer(o.id, runID(n), "TICKETID", fmt.Sprint("T-", n), "ORDERNUMBER", fmt.Sprint(500_000+n),
			"MESSAGEWORDS", words(40), "REPLYWORDS", words(25),
			gjson.Get(o.request, "hash").Str, fmt.Sprintf("%016x", n*versions / *runs)).Replace
		created := start.Add(time.Duration(float64(n) / float64(*runs) * float64(days*24*time.Hour)))
		runRows = append(runRows, []any{runID(n), created.UnixMilli(), "loop", "refund", fill(o.request), "", fill(o.result), o.stop})
		outlineRows = append(outlineRows, []any{runID(n), fill(o.outline)})
		if round := gjson.Get(o.result, "best_round").Int(); n >= *runs-labels/2 { // The queue must pass over these.
			labelRows = append(labelRows, []any{runID(n), round, "apologises", "pass", "", "pass"},
				[]any{runID(n), round, "grants-refund", "fail", "", "pass"})
		}
		if len(runRows) == 50 || n == *runs-1 {
			insert(`runs (id, created, kind, spec, request, owner, result, stop)`, &runRows)
			insert(`outlines`, &outlineRows)
			insert(`labels`, &labelRows)
		}
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}
