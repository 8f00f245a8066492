package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

func workbook(t *testing.T, rows ...[]any) []byte {
	t.Helper()
	f := excelize.NewFile()
	for i, row := range rows {
		if err := f.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row); err != nil {
			t.Fatal(err)
		}
	}
	return saved(t, f)
}

func saved(t *testing.T, f *excelize.File) []byte {
	t.Helper()
	out, err := f.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func opened(t *testing.T, data []byte) *excelize.File {
	t.Helper()
	f, err := excelize.OpenReader(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func rowsOf(t *testing.T, data []byte) [][]string {
	t.Helper()
	rows, err := opened(t, data).GetRows("Sheet1")
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func (s *site) read(name string) []byte {
	s.Helper()
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		s.Fatal(err)
	}
	return data
}

func TestAWorkbookIsReadAsShownAndComesBackAsItWas(t *testing.T) {
	s := newSite(t)
	s.write("echo.yaml", "prompt: 'Please add up ({{order}}, {{day}})'\nwriter: {command: \"sed -n 's/.*add up /=SUM/p'\"}\nrubric: [{contains: SUM}]\n")
	f := opened(t, workbook(t, []any{"Orders in March"}, nil, []any{"Order", "Day", "Twice"}, []any{7, time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC)}, nil, []any{"008", "soon"}))
	padded, _ := f.NewStyle(&excelize.Style{CustomNumFmt: new("000")})
	dated, _ := f.NewStyle(&excelize.Style{CustomNumFmt: new("dd.mm.yyyy")})
	_, _ = f.NewSheet("Notes")
	for _, err := range []error{
		f.SetCellStyle("Sheet1", "A4", "A4", padded), f.SetCellStyle("Sheet1", "B4", "B4", dated), f.SetCellStyle("Sheet1", "E4", "E4", dated),
		f.SetCellFormula("Sheet1", "C4", "A4*2"), f.SetCellStr("Notes", "A1", "Keep me"),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	s.write("orders.xlsx", string(saved(t, f)))
	out, err := s.command("batch", "echo.yaml", "orders.xlsx", "-o", "out.xlsx").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "the header is row 3") || !strings.Contains(string(out), `"Sheet1" is read`) {
		t.Fatalf("%v: %s", err, out)
	}
	rows, results := rowsOf(t, s.read("out.xlsx")), opened(t, s.read("out.xlsx"))
	if len(rows) != 6 || rows[2][3] != "output" || !slices.Equal(rows[3][:5], []string{"007", "04.03.2026", "", "=SUM(007, 04.03.2026)", "true"}) ||
		rows[5][3] != "=SUM(008, soon)" {
		t.Errorf("the results are %q", rows)
	}
	own, _ := results.GetCellFormula("Sheet1", "C4")
	written, _ := results.GetCellFormula("Sheet1", "D4")
	if note, _ := results.GetCellValue("Notes", "A1"); own != "A4*2" || written != "" || note != "Keep me" {
		t.Errorf("the user's formula is %q, the model's %q and the note %q", own, written, note)
	}

	s.write("orders.csv", "order,day\n009,=now\n")
	if out, err := s.command("batch", "echo.yaml", "orders.csv", "-o", "new.xlsx").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if rows := rowsOf(t, s.read("new.xlsx")); len(rows) != 2 || !slices.Equal(rows[1][:3], []string{"009", "=now", "=SUM(009, =now)"}) {
		t.Errorf("the results of a CSV file are %q", rows)
	}
}

func TestACaseCanBeAConversation(t *testing.T) {
	s := newSite(t)
	s.write("chats.xlsx", string(workbook(t, []any{"input", "Messages"},
		[]any{"Ada", `[{"role": "user", "content": "Earlier"}, {"role": "assistant", "content": "Noted"}]`}, []any{"Bea", "[{“role”}]"})))
	out, _ := s.command("batch", "greet.yaml", "chats.xlsx").CombinedOutput()
	if turns := s.seen()[0].Get("messages.#.role").Raw; turns != `["system","user","assistant","user"]` || len(s.seen()) != 2 ||
		!strings.Contains(string(out), `row 3: "messages" is not a JSON list`) {
		t.Errorf("the writer had the turns %s, and the batch says %s", turns, out)
	}
}

func TestASecondBatchLeavesTheFirstOnesFileWhole(t *testing.T) {
	s := newSite(t)
	s.write("cases.csv", "input\nAda\nhold\n")
	args := []string{"batch", "greet.yaml", "cases.csv", "-j", "1", "-o", "out.jsonl"}
	first := s.command(args...)
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	s.awaitHeld(1)
	if out, err := s.command(args...).CombinedOutput(); err == nil {
		t.Errorf("the second batch ran: %s", out)
	}
	close(s.release)
	if err, text := first.Wait(), string(s.read("out.jsonl")); err != nil || strings.Count(text, `{"case":`) != 2 || strings.Contains(text, "\x00") {
		t.Errorf("%v: %q", err, text)
	}
}

func TestATableTakesInItsResultsAndKeepsEveryDigit(t *testing.T) {
	s := newSite(t)
	f := opened(t, workbook(t, []any{"Input", "Note"}, []any{"Ada"}, []any{400123456789}, []any{"#N/A"}))
	bold, _ := f.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}})
	if err := cmp.Or(f.SetCellStyle("Sheet1", "A3", "A3", bold), f.AddTable("Sheet1", &excelize.Table{Range: "A1:B4"})); err != nil {
		t.Fatal(err)
	}
	s.write("table.xlsx", string(saved(t, f)))
	if out, _ := s.command("batch", "greet.yaml", "table.xlsx", "-o", "out.xlsx").CombinedOutput(); !strings.Contains(string(out), `row 4: its "Input" is #N/A`) ||
		!strings.Contains(fmt.Sprint(s.seen()), "Greet: 400123456789") {
		t.Errorf("the batch says %s, and asked %s", out, s.seen())
	}
	if tables, err := opened(t, s.read("out.xlsx")).GetTables("Sheet1"); err != nil || tables[0].Range != "A1:M4" {
		t.Errorf("the tables are %+v, %v", tables, err)
	}

	own, _ := f.Pkg.Load("xl/tables/table1.xml")
	f.Pkg.Store("xl/tables/table1.xml", bytes.Replace(own.([]byte), []byte("<table "), []byte(`<table totalsRowCount="1" `), 1))
	s.write("table.xlsx", string(saved(t, f)))
	if out, err := s.command("batch", "greet.yaml", "table.xlsx").CombinedOutput(); err != nil || !strings.Contains(string(out), "row 4 is the table's totals") {
		t.Errorf("%v: %s", err, out)
	}
}
