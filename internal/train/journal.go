package train

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/hone/hone"
	"github.com/hone/hone/internal/textio"
)

// step returns what do returned for this kind and input before, or calls it.
// The calls that do makes are journaled too, until it has returned.
func step[T any](
	ctx context.Context, f folder, kind string, input any, do func(context.Context) (T, error),
) (T, error) {
	journal, started := &stepFile{folder: f}, false
	out, err := hone.Effect(hone.WithJournal(ctx, journal), kind, input, func() (out T, err error) {
		started = true
		calls, err := openCalls(journal.callsPath())
		if err != nil {
			return out, err
		}
		defer calls.file.Close()
		return do(hone.WithJournal(ctx, calls))
	})
	switch {
	case err == nil && started:
		return out, os.Remove(journal.callsPath())
	case err != nil && journal.found:
		return out, fmt.Errorf("%s is damaged; remove it", journal.path)
	}
	return out, err
}

// A stepFile is the journal of one step of a training: steps/KIND-DIGEST.json
// holds the step's output.
type stepFile struct {
	folder
	path  string
	found bool
}

func (j *stepFile) Lookup(key string) (hone.Step, bool) {
	const digestLength = 16
	kind, digest, _ := strings.Cut(key, "/")
	j.path = j.folder.path("steps", kind+"-"+digest[:digestLength]+".json")
	output, err := os.ReadFile(j.path)
	j.found = !errors.Is(err, fs.ErrNotExist)
	return hone.Step{Key: key, Kind: kind, Output: output}, j.found
}

func (j *stepFile) Record(_ context.Context, step hone.Step) error {
	return writeJSON(j.path, step.Output)
}

func (j *stepFile) callsPath() string { return strings.TrimSuffix(j.path, ".json") + ".calls" }

// A callLog is the journal of the calls within an unfinished step, one on each line.
type callLog struct {
	file *os.File
	done map[string]hone.Step
}

func openCalls(path string) (*callLog, error) {
	log := &callLog{done: map[string]hone.Step{}}
	saved, _ := os.ReadFile(path) // There is none at first.
	for line := range bytes.Lines(saved) {
		var step hone.Step
		if json.Unmarshal(line, &step) == nil { // A kill can cut a line short.
			log.done[step.Key] = step
		}
	}
	var err error
	log.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	return log, textio.ExplainWrite(path, err)
}

func (l *callLog) Lookup(key string) (hone.Step, bool) {
	step, ok := l.done[key]
	return step, ok
}

// Record starts with a line break, so that a line cut short spoils no other.
func (l *callLog) Record(_ context.Context, step hone.Step) error {
	line, err := json.Marshal(step)
	if err == nil {
		_, err = l.file.Write(append([]byte("\n"), line...))
	}
	return textio.ExplainWrite(l.file.Name(), err)
}
