package cases

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func saved(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// readAll returns what show makes of each case, or "bad" for one that cannot be run.
func readAll(t rapid.TB, path string, options Options, show func(Case) string) string {
	source, err := Open(path, options)
	if err != nil {
		t.Fatal(err)
	}
	var shown []string
	for c, err := range source.All {
		switch {
		case err != nil:
			t.Fatal(err)
		case c.Err != nil:
			shown = append(shown, "bad")
		default:
			shown = append(shown, show(c))
		}
	}
	return strings.Join(shown, "|")
}

func nameOf(c Case) string { return c.Name }

var needsMessage = Options{Variables: map[string]bool{"message": true}}

func TestAStrayQuoteCostsOneRow(t *testing.T) {
	faulty := []string{
		"\"He said \"hi\nand left\"",
		"\"He said \"hi\" to me\nand left, smiling\nat us\"",
		"\"First line\nhe said \"hi\"\nThanks, Ann\nand left\"",
		"\"First line\n\"Hello,\" she said\n\nand left\"",
		"\"My 5\" screen\nis broken, sadly\"",
		"\"My 5\", cracked\nscreen\"",
		"\"One \"line\" only\"",
		"\"One 5\" line\"",
		"\"Never closed",
		"\"Never closed\nover two lines",
	}
	sound := []string{"plain", `"quoted, with a comma"`, "\"two\nlines\"", `"a ""real"" quote"`, `a 5" screen`}
	path := saved(t, "cases.csv", "")
	rapid.Check(t, func(t *rapid.T) {
		cells := rapid.SliceOfN(rapid.SampledFrom(sound), 2, 5).Draw(t, "cells")
		at := rapid.IntRange(0, len(cells)-1).Draw(t, "at")
		cells[at] = rapid.SampledFrom(faulty).Draw(t, "faulty")
		after := rapid.SampledFrom([]string{"", ",last"}).Draw(t, "after")
		file, want := "id,message"+after+"\n", make([]string, len(cells))
		for i, cell := range cells {
			file, want[i] = file+fmt.Sprintf("r%d,%s%s\n", i, cell, after), fmt.Sprint("r", i)
		}
		want[at] = "bad"
		if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := readAll(t, path, needsMessage, nameOf); got != strings.Join(want, "|") {
			t.Fatalf("got %s from\n%s", got, file)
		}
	})
}

func TestALargeValueIsReadWholeOrRefused(t *testing.T) {
	formats := map[string]string{
		"line.csv": "message\n%s\n", "quoted.csv": "message\n\"%s\"\n",
		"cases.jsonl": `{"message": "%s"}`, "cases.json": `[{"message": "a"}, {"message": "%s"}]`,
	}
	for name, format := range formats {
		piece := strings.Repeat("a", 1024)
		if name == "quoted.csv" {
			piece = piece[1:] + "\n"
		}
		path := saved(t, name, fmt.Sprintf(format, strings.Repeat(piece, 3<<10)))
		got := readAll(t, path, needsMessage, func(c Case) string { return fmt.Sprint(len(c.Vars["message"])) })
		if !strings.HasSuffix(got, fmt.Sprint(3<<20)) {
			t.Errorf("%s: the lengths are %s", name, got)
		}
		_, err := Open(saved(t, name, fmt.Sprintf(format, strings.Repeat(piece, 9<<10))), needsMessage)
		if err == nil || !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), "over 8 MB") {
			t.Errorf("%s: got %.200v", name, err)
		}
	}
}

func TestJSONKeepsTheSpacesAroundAValue(t *testing.T) {
	for _, text := range []string{`{"message": "Name: "}`, `[{"Message": "Name: "}]`} {
		got := readAll(t, saved(t, "cases.json", text), needsMessage, func(c Case) string { return c.Vars["message"] })
		if got != "Name: " {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestAVariableInAnObjectHasItsColumn(t *testing.T) {
	options := Options{Variables: map[string]bool{"customer.name": true, "order.total": false}}
	source, err := Open(saved(t, "cases.jsonl", `{"Customer": {"name": "Ann"}, "note": 1}`), options)
	if err != nil {
		t.Fatal(err)
	}
	if !source.Has("customer.name") || source.Has("order.total") || fmt.Sprint(source.Unused()) != "[note]" {
		t.Errorf("the columns were matched as %v", source.names)
	}
}

func TestRowsThatAskTheSameAreNumbered(t *testing.T) {
	path := saved(t, "cases.csv", "id,message,note\n1,a,x\n2,b,x\n3,a,y\n4,a,x\n")
	repeat := func(c Case) string { return fmt.Sprint(c.Repeat) }
	if got := readAll(t, path, needsMessage, repeat); got != "0|0|1|2" {
		t.Errorf("got %s", got)
	}
	withProgram := Options{Variables: needsMessage.Variables, ReadsAnyColumn: true}
	if got := readAll(t, path, withProgram, repeat); got != "0|0|0|1" {
		t.Errorf("where a program may read the note, got %s", got)
	}
}

func TestNoRowIsLostToAWordThatNamesAColumn(t *testing.T) {
	options := Options{Variables: map[string]bool{"order": false, "message": false}}
	first := func(c Case) string { return c.Cells[0] }
	for text, want := range map[string]string{
		"Ticket,Text,State\n1,Hi,New\n2,Ho,New\n":                  "1|2",
		"Tickets,March\n\nTicket,Order,Message\n1,7,Hi\n":          "1",
		"Tickets,March\nTicket,Text,State\n1,Hi,New\n2,Ho,New\n":   "1|2",
		"Ticket,Message,State\n1,Hi,New\n2,Ho,Draft\n3,Order,Id\n": "1|2|3",
	} {
		if got := readAll(t, saved(t, "cases.csv", text), options, first); got != want {
			t.Errorf("%q has the rows %s", text, got)
		}
	}
	doubtful := saved(t, "cases.csv", "Ticket,Text,State\n1,Hi,New\n2,Order,Draft\n3,Ho,New\n")
	if _, err := Open(doubtful, options); err == nil || !strings.Contains(err.Error(), "--header-row") {
		t.Errorf("a header that is in doubt gave %v", err)
	}
	if options.HeaderRow = 1; readAll(t, doubtful, options, first) != "1|2|3" {
		t.Error("the header that was named is not used")
	}
}

func TestAnEncodingIsNamedAndNeverGuessed(t *testing.T) {
	for _, text := range []string{"message\nZo\xeb\n", "\ufeffmessage\nZo\xeb\n"} {
		if _, err := Open(saved(t, "cases.csv", text), needsMessage); !errors.Is(err, ErrEncoding) {
			t.Errorf("%q gave %v", text, err)
		}
	}
	for encoding, text := range map[string]string{"Windows-1252": "Zo\xeb", "macintosh": "Zo\x91"} {
		options := needsMessage
		options.Encoding = encoding
		if got := readAll(t, saved(t, "cases.csv", "message\n"+text), options, func(c Case) string { return c.Vars["message"] }); got != "Zoë" {
			t.Errorf("%s gave %q", encoding, got)
		}
	}
}

func TestAWorkbookThatUnpacksPastTheLimitIsRefused(t *testing.T) {
	var file strings.Builder
	archive := zip.NewWriter(&file)
	if _, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/sharedStrings.xml", UncompressedSize64: mostUnpacked + 1}); err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	if _, err := Open(saved(t, "cases.xlsx", file.String()), needsMessage); err == nil || !strings.Contains(err.Error(), "over 200 MB") {
		t.Errorf("got %v", err)
	}
}
