package local

import (
	"context"
	"fmt"
	"path/filepath"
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

// FetchAdaptable is Fetch for a model that is to get an adapter. hone can repack one only for
// a model that it has repacked itself, so it refuses any other, if possible before a download.
func (c Cache) FetchAdaptable(ctx context.Context, name string) error {
	readyMade := fmt.Errorf("local/%s is a ready-made GGUF, which cannot be trained; "+
		"name the repository or folder that has its safetensors", name)
	m, _ := parseHubModel(name)
	_, canMake := gguf.ParseFormat(m.quant)
	if strings.HasSuffix(name, ".gguf") || strings.HasSuffix(strings.ToUpper(m.repo), "-GGUF") || m.quant != "" && !canMake {
		return readyMade
	}
	if _, err := c.Fetch(ctx, name); err != nil {
		return err
	}
	dir := name
	if !filepath.IsAbs(name) {
		dir = c.modelDir(name)
	}
	if !exists(filepath.Join(dir, "config.json")) {
		return readyMade
	}
	return nil
}
