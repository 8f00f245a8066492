package cases

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestCSVAsSpreadsheetsSaveIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cases.csv")
	cell := rapid.StringMatching(`[a-zé][a-z ,;\t"\n]{0,8}[a-z]`)
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(rapid.SliceOfN(cell, 2, 2), 1, 4).Draw(t, "rows")
		var file bytes.Buffer
		file.WriteString(rapid.SampledFrom([]string{"", "\ufeff", "\n", "Tickets for May\n\n"}).Draw(t, "above"))
		w := csv.NewWriter(&file)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;\t")).Draw(t, "separator"), rapid.Bool().Draw(t, "crlf")
		header := rapid.SampledFrom([][]string{{"name", "message"}, {"Name", " MESSAGE "}}).Draw(t, "header")
		if err := cmp.Or(w.WriteAll(slices.Concat([][]string{header}, rows, [][]string{{"", ""}})), os.WriteFile(path, file.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
		source, err := Open(path, Options{Variables: map[string]bool{"name": true, "message": true}})
		if err != nil {
			t.Fatalf("%q: %v", &file, err)
		}
		var got [][]string
		for c, err := range source.All {
			if err = cmp.Or(err, c.Err); err != nil {
				t.Fatalf("%q: %v", &file, err)
			}
			got = append(got, []string{c.Vars["name"], c.Vars["message"]})
		}
		if !reflect.DeepEqual(got, rows) {
			t.Fatalf("%q: got %q", &file, got)
		}
	})
}

func TestSpacesAroundAValue(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cases.csv")
	if err := os.WriteFile(path, []byte("order,code\n 4417 ,\"  a\n  b\"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	source, err := Open(path, Options{Variables: map[string]bool{"order": true}})
	if err != nil {
		t.Fatal(err)
	}
	for c := range source.All { //nolint:errcheck // an error leaves no variables
		if want := map[string]string{"order": "4417", "code": "  a\n  b"}; !reflect.DeepEqual(c.Vars, want) {
			t.Errorf("got %q", c.Vars)
		}
	}
}
