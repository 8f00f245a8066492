package batch

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/textio"
)

// JUnit writes a test suite with a test for each row.
func JUnit(w io.Writer, suite string) (Output, error) {
	spool, err := textio.NewSpool("")
	return &junit{w: w, suite: suite, spool: spool, body: bufio.NewWriter(spool)}, err
}

// A junit spools its tests to a file, since their counts come first.
type junit struct {
	w                       io.Writer
	suite                   string
	spool                   *textio.Spool
	body                    *bufio.Writer
	tests, failures, errors int
	seconds                 float64
}

type testCase struct {
	XMLName xml.Name `xml:"testcase"`
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	Time    string   `xml:"time,attr"`
	Failure *problem `xml:"failure"`
	Error   *problem `xml:"error"`
	Output  string   `xml:"system-out,omitempty"`
}

type problem struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

func (o *junit) Write(row Row) error {
	test := testCase{Name: row.Name, Class: o.suite, Time: fmt.Sprintf("%.3f", row.Usage.Seconds), Output: row.Output}
	var failed []string
	for _, v := range row.Criteria {
		if v.Outcome == hone.Fail {
			failed = append(failed, v.ID+": "+report.Verdict(v))
		}
	}
	o.tests++
	o.seconds += row.Usage.Seconds
	switch {
	case row.Passed:
	case row.Error != "" && failed == nil:
		o.errors++
		test.Error = &problem{Message: row.Error}
	default:
		o.failures++
		test.Failure = &problem{report.Stop(row.Result), strings.Join(failed, "\n")}
	}
	return cmp.Or(xml.NewEncoder(o.body).Encode(test), o.body.WriteByte('\n'))
}

func (o *junit) Close() error {
	defer o.spool.Close()
	var name strings.Builder
	_ = xml.EscapeText(&name, []byte(o.suite)) // Writing to memory cannot fail.
	_, opened := fmt.Fprintf(o.w, "%s<testsuites>\n<testsuite name=\"%s\" tests=\"%d\" failures=\"%d\" "+
		"errors=\"%d\" time=\"%.3f\">\n", xml.Header, name.String(), o.tests, o.failures, o.errors, o.seconds)
	if err := errors.Join(opened, o.body.Flush(), o.spool.CopyTo(o.w)); err != nil {
		return err
	}
	_, err := io.WriteString(o.w, "</testsuite>\n</testsuites>\n")
	return err
}
