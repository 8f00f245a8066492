package cases

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/hone/hone/internal/textio"
)

// A lineReader counts lines, and can take some back.
type lineReader struct {
	reader  *bufio.Reader
	number  int
	scanner *bufio.Scanner
	// again is a stack of lines to give first.
	again []string
}

// next returns a line, ending in \n however it ended in the file.
func (l *lineReader) next() (string, error) {
	l.number++
	if last := len(l.again) - 1; last >= 0 {
		line := l.again[last]
		l.again = l.again[:last]
		return line, nil
	}
	if l.scanner == nil {
		l.scanner = bufio.NewScanner(l.reader)
		l.scanner.Buffer(nil, textio.MaxSize)
		l.scanner.Split(anyLineEnd)
	}
	if l.scanner.Scan() {
		return l.scanner.Text() + "\n", nil
	}
	l.number--
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return "", fmt.Errorf("line %d is over %d MB; shorten or remove it", l.number+1, textio.MaxSize>>20)
	case err != nil:
		return "", err
	}
	return "", io.EOF
}

func (l *lineReader) putBack(lines []string) {
	l.number -= len(lines)
	for _, line := range slices.Backward(lines) {
		l.again = append(l.again, line)
	}
}

// anyLineEnd is bufio.ScanLines, and also ends a line at a lone \r.
func anyLineEnd(data []byte, atEOF bool) (int, []byte, error) {
	if at := bytes.IndexAny(data, "\r\n"); at >= 0 && at+1 < len(data) && data[at] == '\r' && data[at+1] != '\n' {
		return at + 1, data[:at], nil
	}
	return bufio.ScanLines(data, atEOF)
}
