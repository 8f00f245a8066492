package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/train"
	"github.com/hone/hone/spec"
)

// traineeOf says how to train and serve a writer, given in its long form, or why hone cannot.
func (o AdapterOptions) traineeOf(writer map[string]any) (train.Writer, error) {
	text := func(key string) string {
		value, _ := writer[key].(string)
		return value
	}
	w := train.Writer{Retention: o.Retention, Trainer: o.Trainer, Student: o.Student}
	provider, name, _ := strings.Cut(text("model"), "/")
	body, _ := writer["body"].(map[string]any)
	switch effort := writer["effort"]; {
	case provider != "local" && (provider != "openai" || text("base_url") == ""):
		return w, fmt.Errorf("--adapter trains a local/ writer, or one with the base_url of your own vLLM or llama.cpp, "+
			"and this one is %s. Name one with --writer, or take the corrected failures to your provider's "+
			"fine-tuning with `hone export`", cmp.Or(text("model"), "a command"))
	case effort != nil && effort != "none", body["chat_template_kwargs"] != nil:
		return w, errors.New("--adapter trains on answers without thinking, in the model's usual template; " +
			"remove the writer's `effort` and `chat_template_kwargs`")
	case provider == "openai":
		w.Base, w.ServedAs = local.Resolve(cmp.Or(o.Base, name), "."), name
		w.Student.BaseURL, w.Student.KeyEnv = text("base_url"), text("api_key_env")
		if o.Trainer.Command == "" && !local.NamesWeights(w.Base) {
			return w, fmt.Errorf("%s is no repository or folder of safetensors; name the one that the server's model "+
				"was made from with --base", w.Base)
		}
		return w, nil
	case o.Base != "" || o.Student != spec.Student{}:
		return w, errors.New("--student and --base are for a writer on your own server; hone serves a local/ one itself")
	}
	w.Base = name
	return w, nil
}

// adapterIn returns what the writer's `adapter` is for the one in a folder.
func (a *adapting) adapterIn(folder string) string {
	if a.trainee.ServedAs != "" {
		return folder
	}
	return filepath.Join(folder, train.GGUFFile)
}

// lend keeps the user's server, if the writer is on one, ready for a change until done is called.
func (a *adapting) lend(ctx context.Context, change *Change) (done func(), err error) {
	own, _ := a.writer["adapter"].(string)
	return a.session.Lend(ctx, local.AdapterFolder(cmp.Or(change.adapter, own)))
}

// yieldToTeacher gives a local teacher the writer's memory, until restore is called.
func (a *adapting) yieldToTeacher(ctx context.Context) (restore func()) {
	teaching, err := a.teaching()
	if err != nil || !teaching.LoadsModel(true, "") { // The teacher's first run reports the error.
		return func() {}
	}
	a.Runner.Models.Release(ctx)
	a.session.MakeRoomFor(teaching, true)
	return func() { a.Runner.Models.Release(ctx) }
}
