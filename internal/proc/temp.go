package proc

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// TempFile writes text to a new private file and returns its path. The pattern starts
// with "hone-". If this process is killed, the next one to make such a file removes it.
func TempFile(pattern, text string) (string, error) {
	f, err := os.CreateTemp("", marked(pattern))
	if err != nil {
		return "", err
	}
	_, err = f.WriteString(text)
	if err = errors.Join(err, f.Close()); err != nil {
		return "", errors.Join(err, os.Remove(f.Name()))
	}
	return f.Name(), nil
}

// TempDir is TempFile for a folder.
func TempDir(pattern string) (string, error) { return os.MkdirTemp("", marked(pattern)) }

// marked puts this process's mark before the random part of a name.
func marked(pattern string) string {
	sweepOnce.Do(sweep)
	return strings.Replace(pattern, "*", fmt.Sprintf("%s-%d-*", machine(), os.Getpid()), 1)
}

// machine tells apart the containers that share a folder, but not their process ids.
var machine = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(host+namespace)))
})

var sweepOnce sync.Once

// sweep removes the temporary files of processes that have ended.
func sweep() {
	mark := regexp.MustCompile(`^hone-[a-z]+-` + machine() + `-(\d+)-`)
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if m := mark.FindStringSubmatch(entry.Name()); m != nil && hasEnded(m[1]) {
			_ = os.RemoveAll(filepath.Join(os.TempDir(), entry.Name()))
		}
	}
}

func hasEnded(pid string) bool {
	number, _ := strconv.Atoi(pid) // The pattern admits only digits.
	process, err := os.FindProcess(number)
	if err != nil {
		return true
	}
	defer process.Release() //nolint:errcheck // It only closes a handle.
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
