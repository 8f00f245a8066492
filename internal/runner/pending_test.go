package runner

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/spec"
)

func TestAdoptedRunKeepsItsWrapperIfAskedTo(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "spec.yaml")
	const text = `
prompt: Read the invoice.
writer: {command: "echo 'Here is the JSON: [5]'"}
rubric: [json: true]
limits: {rounds: 1}
`
	must(t, os.WriteFile(path, []byte(text), 0o600))
	db, err := store.Open(t.Context(), dir)
	must(t, err)
	defer db.Close()
	rn := &Runner{Store: db, Models: &spec.Models{}}
	own, err := Load(path, spec.Overrides{})
	must(t, err)

	for _, noCleaning := range []bool{false, true} {
		asked, err := Load(path, spec.Overrides{NoCleaning: noCleaning})
		must(t, err)
		job := Job{ID: IDFor(""), Kind: store.Loop, Recipe: asked, Pending: true}
		_, err = db.Create(job.run())
		must(t, err)
		run, err := db.Get(t.Context(), job.ID)
		must(t, err)
		run.Running = false // As for a worker, to whom the queue has given it.
		work, err := rn.Adopt(t.Context(), run, own)
		must(t, err)
		result, err := work(t.Context())
		must(t, err)
		if result.Passed == noCleaning {
			t.Errorf("with NoCleaning %t, %q gave %s", noCleaning, result.Output, result.Stop)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
