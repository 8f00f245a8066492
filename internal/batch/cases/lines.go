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
	reader *bufio.Reader
	number int
	// again is a stack of lines to give first.
	again []string
}

// next returns a line, ending in \n however it ended in the file.
func (l *lineReader) next() (string, error) {
	if last := len(l.again) - 1; last >= 0 {
		line := l.again[last]
		l.again = l.again[:last]
		l.number++
		return line, nil
	}
	line, err := l.read()
	if errors.Is(err, io.EOF) && len(line) > 0 {
		err = nil
	}
	if err != nil {
		return "", err
	}
	l.number++
	return string(append(line, '\n')), nil
}

// read returns a line without its end, which is \n, \r\n or \r. It looks at each byte once.
func (l *lineReader) read() (line []byte, err error) {
	for len(line) <= textio.MaxSize {
		if _, err := l.reader.Peek(1); err != nil {
			return line, err
		}
		piece, _ := l.reader.Peek(l.reader.Buffered()) // What is buffered can be had.
		end := bytes.IndexAny(piece, "\r\n")
		if end < 0 {
			line = append(line, piece...)
			_, _ = l.reader.Discard(len(piece))
			continue
		}
		line = append(line, piece[:end]...)
		isReturn := piece[end] == '\r'
		_, _ = l.reader.Discard(end + 1)
		if next, _ := l.reader.Peek(1); isReturn && string(next) == "\n" {
			_, _ = l.reader.Discard(1)
		}
		return line, nil
	}
	return nil, fmt.Errorf("line %d %w", l.number+1, errTooLong)
}

var errTooLong = fmt.Errorf("is over %d MB; shorten or remove it", textio.MaxSize>>20)

func (l *lineReader) putBack(lines []string) {
	l.number -= len(lines)
	for _, line := range slices.Backward(lines) {
		l.again = append(l.again, line)
	}
}
