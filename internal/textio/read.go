// Package textio reads the text files that users bring, writes files that appear
// whole or not at all, and encodes JSON for people to read.
package textio

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the most that is read as one text.
const MaxSize = 8 << 20

// NewReader decodes UTF-8, or UTF-16 with a byte order mark.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator))
}

// HasByteOrderMark reports whether a file starts with the mark of UTF-8 or UTF-16.
func HasByteOrderMark(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	var start [3]byte
	_, _ = io.ReadFull(f, start[:]) // A shorter file has no mark.
	return string(start[:]) == "\ufeff" || string(start[:2]) == "\xff\xfe" || string(start[:2]) == "\xfe\xff"
}

// Read returns the text of a file.
func Read(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", ExplainRead(path, err)
	}
	defer f.Close()
	return ReadAll(path, f)
}

// ReadAll returns the text of r, which errors call name.
func ReadAll(name string, r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(NewReader(r), MaxSize+1))
	if len(data) > MaxSize {
		return "", fmt.Errorf("%s is over %d MB; split it", name, MaxSize>>20)
	}
	return string(data), ExplainRead(name, err)
}

// ExplainRead words a failure to read name for the user.
func ExplainRead(name string, err error) error {
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", name)
	}
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		return fmt.Errorf("cannot read %s: %w; check the path", name, failure.Err)
	}
	return err
}
