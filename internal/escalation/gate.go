package escalation

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/stats"
)

const (
	// One in this many of the passes that would stand is checked.
	oneIn = 10
	// window is how many of the latest checks count.
	window = 200
	// alarm is the chance of so many disagreements, under a bound that holds, at which it is given up.
	alarm = 0.01
)

// A Gate admits a trained judge's verdicts on one criterion. It is safe for concurrent use, by several processes too.
type Gate struct {
	Criterion
	// log has a line for each check: a digest of the draft, and whether the judges agreed.
	log string
}

// NewGate keeps its checks under hone's home folder. large names the judge that makes them.
func NewGate(c Criterion, home, large string) Gate {
	return Gate{c, filepath.Join(home, "checks", fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, c, large))))}
}

func (g Gate) isSure(v hone.Verdict) bool {
	return v.Outcome == hone.Pass && v.Confidence != nil && *v.Confidence > g.Above
}

// digest picks the drafts to check, so that a resumed run makes the same calls.
func digest(draft string) uint64 {
	sum := sha256.Sum256([]byte(draft))
	return binary.BigEndian.Uint64(sum[:])
}

// Admits implements judge.Gate.
func (g Gate) Admits(draft string, small hone.Verdict) bool {
	return g.Alone || g.isSure(small) && digest(draft)%oneIn != 0 && g.Doubt() == ""
}

// Note implements judge.Gate. While the bound is in doubt every pass is checked, so it can come back into use.
func (g Gate) Note(draft string, small, large hone.Verdict) {
	if !g.isSure(small) || large.Outcome != hone.Pass && large.Outcome != hone.Fail {
		return
	}
	if file, err := g.open(); err == nil { // Without its log, a gate admits nothing.
		_, _ = fmt.Fprintf(file, "%016x %s\n", digest(draft), large.Outcome)
		_ = file.Close()
	}
}

func (g Gate) open() (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(g.log), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(g.log, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
}

// Doubt says why no pass stands now, or is "".
func (g Gate) Doubt() string {
	const lineBytes = int64(len("0123456789abcdef pass\n"))
	file, err := g.open()
	if err != nil {
		return fmt.Sprintf("its checks cannot be kept (%v)", err)
	}
	defer file.Close()
	end, _ := file.Seek(0, io.SeekEnd) // A log that cannot be read holds no checks.
	latest, _ := io.ReadAll(io.NewSectionReader(file, max(0, end-window*lineBytes), window*lineBytes))
	checked, wrong := map[string]bool{}, 0
	for line := range strings.Lines(string(latest)) {
		if draft, outcome, _ := strings.Cut(line, " "); !checked[draft] {
			if checked[draft] = true; outcome == "fail\n" {
				wrong++
			}
		}
	}
	// The limit is on all verdicts, and only some are the small judge's.
	allowed := min(g.Limit*float64(g.Verdicts)/float64(max(g.Decided, 1)), 0.5)
	if stats.AtLeast(wrong, len(checked), allowed) >= alarm {
		return ""
	}
	return fmt.Sprintf("the large judge failed %d of its last %d passes that were checked", wrong, len(checked))
}
