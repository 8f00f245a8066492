package escalation

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/textio"
)

// recordFile, beside an adapter, makes it a trained judge.
const recordFile = "judge.json"

// A Record says what a trained judge knows, by the criterion's id.
type Record map[string]Criterion

// A Criterion is one that a judge was trained on.
type Criterion struct {
	// Wording is a digest of the criterion as it was then.
	Wording string `json:"wording"`
	// Threshold is the probability at which the judge passes a draft.
	Threshold float64 `json:"threshold"`
	Bound
	// Alone says that the small judge is the better one, so that all its verdicts stand.
	Alone bool `json:"alone,omitempty"`
}

// Read returns the record of an adapter's file or folder. It is nil for one that was not trained as a judge.
func Read(adapter string) (r Record, err error) {
	if adapter == "" {
		return nil, nil
	}
	adapter = local.AdapterFolder(adapter)
	path := filepath.Join(adapter, recordFile)
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !strings.HasSuffix(filepath.Dir(adapter), ".judges"):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%w. It says what the judge was trained on; put it back", textio.ExplainRead(path, err))
	case json.Unmarshal(data, &r) != nil || len(r) == 0:
		return nil, fmt.Errorf("%s is damaged; restore it, or train the judge again", path)
	}
	return r, nil
}

// Write puts the record in an adapter's folder.
func (r Record) Write(folder string) error {
	data, _ := json.MarshalIndent(r, "", "  ") // Its numbers are finite.
	return textio.WriteString(filepath.Join(folder, recordFile), string(data)+"\n")
}
