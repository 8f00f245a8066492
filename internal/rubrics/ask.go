package rubrics

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/hone/hone"
	"github.com/hone/hone/check"
	"github.com/hone/hone/llm"
)

// AskJSON has a model answer under a schema, through the loop, and decodes
// the answer into value.
func AskJSON(ctx context.Context, model llm.Model, task, schema string, value any) error {
	fits, err := check.JSON(json.RawMessage(schema))
	if err != nil {
		return err
	}
	loop := hone.Loop{Task: task, Writer: hone.ModelWriter{Model: model}, Rubric: hone.Rubric{{ID: "json", Check: fits}}}
	result, err := loop.Run(ctx)
	if err != nil {
		return err
	}
	if !result.Passed {
		return fmt.Errorf("%s gave no usable answer (%s); try again, or use another model", model.Info().Name,
			cmp.Or(result.Error, string(result.Stop)))
	}
	return json.Unmarshal([]byte(result.Output), value)
}
