package judge

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"

	"github.com/hone/hone"
)

// readFaults returns the faults of one answer, and whether any quotes what the judge was not shown.
// It fails on a list that cannot be read, which may hide a major fault.
func readFaults(answer gjson.Result, s hone.Submission) (faults []hone.Fault, misquoted, ok bool) {
	lists := members(answer, "faults")
	if len(lists) == 0 || len(lists) == 1 && lists[0].Type == gjson.Null {
		return nil, false, true
	}
	if len(lists) > 1 || !lists[0].IsArray() {
		return nil, false, false
	}
	for _, item := range lists[0].Array() {
		f := hone.Fault{Problem: oneLine(field(item, "problem")), Fix: field(item, "fix"), Severity: hone.Major}
		if strings.EqualFold(field(item, "severity"), string(hone.Minor)) {
			f.Severity = hone.Minor
		}
		quote := field(item, "quote")
		if quote+f.Problem+f.Fix == "" {
			return nil, false, false
		}
		f.Quote = locate(s.Draft, quote)
		for _, d := range s.Evidence {
			f.Quote = cmp.Or(f.Quote, locate(d.Text, quote))
		}
		if misquoted = misquoted || f.Quote == "" && quote != ""; !slices.Contains(faults, f) {
			faults = append(faults, f)
		}
	}
	return faults, misquoted, true
}

// locate returns a quote as the text has it, or "". The two may differ in white space, in the shape of
// quotation marks and in how accents are encoded. In a diff, a quote may leave out each line's mark.
func locate(text, quote string) string {
	if strings.Contains(text, quote) {
		return quote
	}
	gap := `[\s\pZ]+`
	if strings.HasPrefix(text, "diff --git ") {
		gap = `(?:\n[-+]|[\s\pZ])+`
	}
	for _, form := range []norm.Form{norm.NFC, norm.NFD} {
		words := strings.Fields(anyQuotationMark(regexp.QuoteMeta(form.String(quote))))
		if pattern, err := regexp.Compile(strings.Join(words, gap)); err == nil {
			if found := pattern.FindString(text); found != "" {
				return found
			}
		}
	}
	return ""
}

var anyQuotationMark = strings.NewReplacer(
	`'`, `['‘’]`, `‘`, `['‘’]`, `’`, `['‘’]`, `"`, `["“”]`, `“`, `["“”]`, `”`, `["“”]`).Replace

// withFaults gives v its faults, the major ones first, and the quote of the first. If v fails, its
// spans and fix are those of the faults that it fails for.
func withFaults(v hone.Verdict, faults []hone.Fault) hone.Verdict {
	slices.SortStableFunc(faults, func(a, b hone.Fault) int { return cmp.Compare(a.Severity, b.Severity) })
	if v.Faults = hone.NewFaults(faults...); faults == nil {
		return v
	}
	if v.Quote = faults[0].Quote; v.Outcome != hone.Fail {
		return v
	}
	var quotes, fixes []string
	for _, f := range faults {
		if f.Severity != faults[0].Severity {
			break
		}
		if f.Quote != "" {
			quotes = append(quotes, f.Quote)
		}
		if fix := strings.TrimRight(f.Fix, ". "); fix != "" && !slices.Contains(fixes, fix) {
			fixes = append(fixes, fix)
		}
	}
	v.Spans, v.Fix = hone.NewSpans(quotes...), strings.Join(fixes, "; ")
	v.Reason = cmp.Or(v.Reason, faults[0].Problem)
	return v
}
