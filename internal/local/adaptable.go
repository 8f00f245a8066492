package local

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/local/gguf"
)

// Weights returns the repository or folder that a model is made from: its name without any :QUANT.
func Weights(name string) string {
	if m, ok := parseHubModel(name); ok && m.quant != "" {
		return m.repo
	}
	return name
}

// CheckAdaptable refuses a name that is plainly that of a ready-made GGUF.
func CheckAdaptable(name string) error {
	m, _ := parseHubModel(name)
	_, canMake := gguf.ParseFormat(m.quant)
	if strings.HasSuffix(name, ".gguf") || strings.HasSuffix(strings.ToUpper(m.repo), "-GGUF") || m.quant != "" && !canMake {
		return readyMade(name)
	}
	return nil
}

func readyMade(name string) error {
	return fmt.Errorf("local/%s is a ready-made GGUF, which cannot be trained; "+
		"name the repository or folder that has its safetensors", name)
}

// FetchAdaptable is Fetch for a model that is to get an adapter, so it keeps the weights for the trainer. hone can
// repack an adapter only for a model that it has repacked itself, so it refuses any other, if possible before a download.
func (c Cache) FetchAdaptable(ctx context.Context, name string) error {
	err := CheckAdaptable(name)
	if err == nil && !c.Has(name) {
		err = c.fetchWeights(ctx, Weights(name), true)
	}
	if err == nil {
		_, err = c.Fetch(ctx, name)
	}
	if err == nil && !filepath.IsAbs(name) && !exists(filepath.Join(c.modelDir(name), "config.json")) {
		return readyMade(name)
	}
	return err
}

// IsRepacked reports whether a model, or some state of its folder, has been made into GGUF.
func (c Cache) IsRepacked(name string) bool {
	if !filepath.IsAbs(name) {
		return c.Has(name)
	}
	models, _ := c.List() // An unreadable cache has none.
	return slices.ContainsFunc(models, func(m Model) bool {
		return m.Ready && strings.HasPrefix(m.Name, "local/"+filepath.Base(name)+"@")
	})
}

// configDir returns the folder that has a fetched model's config.json. A ready-made GGUF has none.
func (c Cache) configDir(name string) (dir string, ok bool) {
	if dir = c.modelDir(name); !exists(filepath.Join(dir, "config.json")) {
		dir = weightsDir(name)
	}
	return dir, exists(filepath.Join(dir, "config.json"))
}

// fetchAdapter returns the GGUF file of an adapter for the model base.
func (c Cache) fetchAdapter(ctx context.Context, adapter, base string) (string, error) {
	return c.repacked(ctx, adapter, func(target string) error { return c.RepackAdapter(adapter, base, target) })
}

// RepackAdapter writes the PEFT folder adapter to target as GGUF. The model
// base must have been fetched.
func (c Cache) RepackAdapter(adapter, base, target string) error {
	base, ok := c.configDir(base)
	if !ok {
		return fmt.Errorf("a .gguf model needs a .gguf adapter, and %s is a folder", adapter)
	}
	weights, err := folderSource(filepath.Join(adapter, gguf.AdapterWeights))
	if err != nil {
		return err
	}
	c.Progress = ignoreProgress // an adapter takes no time
	return c.repack(context.Background(), repacking{
		sources: []source{weights}, target: target,
		plan: func(shards []gguf.Shard) (*gguf.Plan, error) { return gguf.PlanAdapter(adapter, base, shards) },
	})
}

// AdapterFolder returns the folder of an adapter that is named by that folder, or by the GGUF file in it.
func AdapterFolder(adapter string) string {
	if strings.HasSuffix(adapter, ".gguf") {
		return filepath.Dir(adapter)
	}
	return adapter
}
