package proc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestTheTemporaryFilesOfAnEndedProcessAreRemoved(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	ended := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^$")
	if err := ended.Run(); err != nil {
		t.Fatal(err)
	}
	own, err := TempFile("hone-draft-*", "text")
	if err != nil {
		t.Fatal(err)
	}
	left := filepath.Join(os.TempDir(), fmt.Sprintf("hone-tmp-%s-%d-1", machine(), ended.Process.Pid))
	elsewhere := filepath.Join(os.TempDir(), fmt.Sprintf("hone-tmp-00000000-%d-1", ended.Process.Pid))
	for _, dir := range []string{left, elsewhere} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	sweep()
	for path, stays := range map[string]bool{own: true, elsewhere: true, left: false} {
		if _, err := os.Stat(path); (err == nil) != stays {
			t.Errorf("%s: want it to stay: %t; got %v", path, stays, err)
		}
	}
}
