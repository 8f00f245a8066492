package calibrate

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/batch/cases"
	"github.com/hone/hone/internal/learn/gate"
)

// The columns of a file of labels.
const (
	labelColumn  = "label"
	labelsColumn = "labels"
	firstColumn  = "output_1"
	secondColumn = "output_2"
	// These are for tuning.
	whyColumn    = "why"
	reasonColumn = "reason"
)

// wholeDraft stands for a label on the draft as a whole.
const wholeDraft = "(whole draft)"

// Columns returns those that a file of labels may have, given the criteria's
// ids. It need have none of them in particular.
func Columns(ids []string) map[string]bool {
	columns := map[string]bool{}
	own := []string{labelColumn, labelsColumn, firstColumn, secondColumn, whyColumn, reasonColumn, gate.GroupColumn, gate.SplitColumn}
	for _, name := range append(own, ids...) {
		columns[name] = false
	}
	return columns
}

// labelsOf returns what a row says of each criterion, or of the whole draft.
func labelsOf(c cases.Case, ids []string) (map[string]bool, error) {
	written := map[string]any{}
	if text := c.Vars[labelsColumn]; text != "" && json.Unmarshal([]byte(text), &written) != nil {
		return nil, errors.New(`labels must be a JSON object, such as {"says-when": "pass"}`)
	}
	for _, id := range slices.Sorted(maps.Keys(written)) {
		if !slices.Contains(ids, id) {
			return nil, fmt.Errorf("the rubric has no criterion %q; its ids are %s", id, strings.Join(ids, ", "))
		}
	}
	if len(written) == 0 { // With `labels`, a column that is named as a criterion is a variable.
		for _, id := range ids {
			written[id] = c.Vars[id]
		}
		written[wholeDraft] = c.Vars[labelColumn]
	}
	labels := map[string]bool{}
	for id, value := range written {
		switch text := strings.ToLower(strings.TrimSpace(fmt.Sprint(value))); text {
		case "pass", "passed", "true", "yes", "y", "1", "1.0":
			labels[id] = true
		case "fail", "failed", "false", "no", "n", "0", "0.0":
			labels[id] = false
		case "", "<nil>":
		default:
			return nil, fmt.Errorf("the label %q is neither pass nor fail; write one of those. If its column is a variable, "+
				`give the labels in a column "labels", as {"ID": "pass"}`, text)
		}
	}
	if len(labels) == 0 {
		return nil, errors.New("it has no label; give `label`, `labels`, or a column named as a criterion's id")
	}
	return labels, nil
}

// betterOf returns the index of the output that a pair's label prefers.
func betterOf(c cases.Case) (int, error) {
	switch text := strings.ToLower(strings.TrimSpace(c.Vars[labelColumn])); text {
	case "1", "1.0", "a", firstColumn:
		return 0, nil
	case "2", "2.0", "b", secondColumn:
		return 1, nil
	default:
		return 0, fmt.Errorf("the label %q names neither output; write 1 or 2 for the better one", text)
	}
}
