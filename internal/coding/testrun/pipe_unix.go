//go:build unix

package testrun

import (
	"bufio"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/hone/hone/internal/proc"
)

// Collect makes path a place for JUnit reports, and returns what ends that and gives them. It is
// a named pipe, so that in `pytest unit && pytest integ` the second report does not replace the first.
func Collect(path string) (reports func() []string, err error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	const end = 0 // XML cannot hold this byte.
	text := make(chan string)
	go func() {
		all, _ := bufio.NewReader(io.LimitReader(pipe, 8*proc.MaxOutput)).ReadString(end) // What came is all there is.
		_ = pipe.Close()
		text <- all
	}()
	return func() []string {
		_, _ = pipe.Write([]byte{end}) // It fails only if the reader has ended already.
		return documents(strings.TrimSuffix(<-text, "\x00"))
	}, nil
}
