package released

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/spec"
)

func TestReleasedSchemaKeepsItsKeys(t *testing.T) {
	facts, schema := Facts{}, gjson.Parse(spec.Schema)
	facts.AddInputSchema("spec", schema, schema)
	facts.Hold(t, "spec-keys.txt")
}

// The schema is only for editors, and training files have none. These files hold
// the parsers to the same keys.
func TestReleasedSpecsStillLoad(t *testing.T) {
	for _, path := range Glob(t, filepath.Join(Latest(t), "specs", "*.yaml")) {
		var err error
		if strings.HasSuffix(path, ".training.yaml") {
			_, err = spec.LoadTraining(path)
		} else {
			_, err = spec.Load(path)
		}
		if err != nil {
			t.Error(err)
		}
	}
}
