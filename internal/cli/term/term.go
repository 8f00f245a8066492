// Package term writes to a terminal or, plainly, to whatever stands in for
// one. Text that passes through it cannot control the terminal.
package term

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"

	"github.com/hone/hone/internal/report"
)

// A Style is a colour or a weight.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
)

// A Span is text in one style.
type Span struct {
	Style Style
	Text  string
}

// Sprintf returns a span in this style.
func (s Style) Sprintf(format string, args ...any) Span { return Span{s, fmt.Sprintf(format, args...)} }

// A Printer is safe for concurrent use.
type Printer struct {
	// Live is set when colours and a status line can be shown.
	Live bool

	file      *os.File
	mu        sync.Mutex
	hasStatus bool
	midLine   bool
	err       error
}

// IsTerminal reports whether f is one.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// New returns a printer for f.
func New(f *os.File) *Printer {
	return &Printer{file: f, Live: IsTerminal(f) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// safe replaces the characters that a terminal would act on.
func safe(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case unicode.IsControl(r) && r != '\n' && r != '\t', r >= 0x202A && r <= 0x202E, r >= 0x2066 && r <= 0x2069:
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Line prints a line of its own.
func (p *Printer) Line(spans ...Span) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.write(p.clear() + p.render(spans...) + "\n")
}

// Linef prints a line with no style.
func (p *Printer) Linef(format string, args ...any) { p.Line(Plain.Sprintf(format, args...)) }

// Stream continues the present line.
func (p *Printer) Stream(s Span) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.midLine = false
	p.write(p.clear() + p.render(s))
	p.midLine = !strings.HasSuffix(s.Text, "\n")
}

// Status shows a line until anything else is printed, if the printer is Live.
func (p *Printer) Status(text string) {
	if !p.Live {
		return
	}
	width := p.width(80)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.write(p.clear() + p.render(Span{Dim, report.Clip(text, width-1)}))
	p.hasStatus = true
}

// Settle clears the status or ends the line, so that another stream can write.
func (p *Printer) Settle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.write(p.clear())
}

// Table prints rows in columns. The first row is the header, and may be empty.
func (p *Printer) Table(rows [][]string) {
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = report.Clip(cell, 100)
		}
		_, _ = fmt.Fprintln(columns, strings.Join(cells, "\t")) // Writing to memory cannot fail.
	}
	_ = columns.Flush()
	style := Bold
	for line := range strings.Lines(table.String()) {
		if line != "\n" {
			p.Line(Span{style, strings.TrimRight(line, " \n")})
		}
		style = Plain
	}
}

// Write passes a result on unchanged, unless it is going to a terminal.
func (p *Printer) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if IsTerminal(p.file) {
		p.write(p.clear() + safe(string(data)))
	} else {
		p.write(string(data))
	}
	return len(data), p.err
}

// Err returns the first failure to write.
func (p *Printer) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

func (p *Printer) write(text string) {
	if _, err := p.file.WriteString(text); p.err == nil {
		p.err = err
	}
}

// clear returns what brings the cursor to the start of an empty line.
func (p *Printer) clear() string {
	defer func() { p.hasStatus, p.midLine = false, false }()
	switch {
	case p.hasStatus:
		return "\r\x1b[K"
	case p.midLine:
		return "\n"
	}
	return ""
}

func (p *Printer) render(spans ...Span) string {
	var out strings.Builder
	for _, s := range spans {
		if p.Live && s.Style != Plain {
			fmt.Fprintf(&out, "\x1b[%sm%s\x1b[0m", s.Style, safe(s.Text))
		} else {
			out.WriteString(safe(s.Text))
		}
	}
	return out.String()
}

// Bar draws a share from 0 to 1.
func Bar(share float64) string {
	const width = 20
	full := min(max(int(share*width), 0), width)
	return strings.Repeat("█", full) + strings.Repeat("░", width-full)
}
