package check_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
)

func patternSchema(pattern string) check.Check {
	return must(check.JSON([]byte(`{"pattern": ` + strconv.Quote(pattern) + `}`)))
}

func TestSchemaPatternsAreECMAScript(t *testing.T) {
	testExamples(t, []example{
		{patternSchema(`^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$`), drafts{`"-1.50"`}, drafts{`"-."`, `"1\n"`, `"١"`}},
		{patternSchema(`^[\u4e00-\u9fff]+$`), drafts{`"日本"`}, drafts{`"Japan"`}},
		{patternSchema(`^(?=.*\d)[\w\_\@]+$`), drafts{`"a_1@"`}, drafts{`"a_b"`}},
		{patternSchema(`^(.)\1$`), drafts{`"🐲🐲"`}, drafts{`"ab"`}},
		{patternSchema(`^a\sb$`), drafts{`"a\u00a0b"`}, drafts{`"a_b"`}},
		{patternSchema(`(?i)^[[:alpha:]]\pL\z`), drafts{`"Aé"`}, drafts{`"A1"`}},
		{patternSchema(`^(a+)+$`), drafts{`"aa"`}, drafts{`"` + strings.Repeat("a", 99) + `!"`}},
	})
}

func TestAPatternThatBacktracksIsAnError(t *testing.T) {
	c := must(check.JSON([]byte(`{"not": {"pattern": "^(?!b)(a|aa|a?a)+\\1$"}}`)))
	v, err := c.Check(t.Context(), `"`+strings.Repeat("a", 99)+`!"`)
	if err == nil || !strings.Contains(err.Error(), "backtracks") {
		t.Errorf("got %+v, %v", v, err)
	}
	if v := verdict(c, `"b"`); v.Outcome != hone.Pass {
		t.Errorf("the next draft: %+v", v)
	}
}

func TestAgreesWithTheJSONSchemaTestSuite(t *testing.T) {
	type row struct {
		Schema, Data json.RawMessage
		Valid        bool
	}
	rows := testRows[row](t, "json-schema/draft2020-12.jsonl")
	for _, r := range rows {
		c, err := check.JSON(r.Schema)
		if err != nil {
			t.Errorf("%s: %v", r.Schema, err)
		} else if v := verdict(c, string(r.Data)); (v.Outcome == hone.Pass) != r.Valid {
			t.Errorf("%s on %s: %+v", r.Schema, r.Data, v)
		}
	}
	t.Logf("%d cases", len(rows))
}
