package spec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/home"
	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/internal/textio"
	"github.com/hone/hone/llm"
)

var hasContent = regexp.MustCompile(`(?m)^\s*[^#\s]`)

// catalogPaths returns the files in hone's home folder that override the built-in prices and default models.
func catalogPaths() (paths []string) {
	folder, noHome := home.Folder()
	for _, name := range []string{"models.yaml", "models.yml"} {
		if _, err := os.Stat(filepath.Join(folder, name)); noHome == nil && !errors.Is(err, fs.ErrNotExist) {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

// OwnCatalog returns the path of the user's file of prices, if any, and its ids that are not built in.
func OwnCatalog() (path string, unlisted []string) {
	catalog, _ := readCatalog() // Opening a model reports the error.
	for _, id := range slices.Sorted(maps.Keys(catalog.Prices)) {
		if llm.ListPrice(id) == nil && bareID(id) == id {
			unlisted = append(unlisted, id)
		}
	}
	return cmp.Or(catalogPaths()...), unlisted
}

func bareID(id string) string {
	if provider, bare, _ := strings.Cut(id, "/"); slices.Contains([]string{"anthropic", "openai", "ollama"}, provider) {
		return bare
	}
	return id
}

// readCatalog returns the built-in catalog with the user's own entries.
func readCatalog() (llm.Catalog, error) {
	catalog, paths := llm.BuiltInCatalog(), catalogPaths()
	if len(paths) > 1 {
		return catalog, fmt.Errorf("there are both %s and %s; keep one", paths[0], paths[1])
	} else if paths == nil {
		return catalog, nil
	}
	path := paths[0]
	text, err := textio.Read(path)
	if err != nil || !hasContent.MatchString(text) {
		return catalog, err
	}
	r := reader{origin: origin{name: path}}
	node, err := parseYAML(r.origin, text)
	if err != nil {
		return catalog, err
	}
	f := r.fields(node, "defaults", "prices")
	given := r.fields(f["defaults"], "anthropic", "openai", "local")
	for key, name := range map[string]*string{"anthropic": &catalog.Defaults.Anthropic, "openai": &catalog.Defaults.OpenAI, "local": &catalog.Defaults.Local} {
		if given[key] != nil {
			*name = r.raw(given[key])
			r.model(given[key]) // That finds a faulty name, with its line.
		}
	}
	for key, value := range r.pairs(f["prices"]) {
		price, id := *r.price(value), bareID(key.Value)
		if listed := llm.ListPrice(id); listed != nil { // The cache keeps its share of the input's price.
			price.CacheWrite = cmp.Or(price.CacheWrite, price.Input*listed.CacheWrite/listed.Input)
			price.CacheRead = cmp.Or(price.CacheRead, price.Input*listed.CacheRead/listed.Input)
		}
		catalog.Prices[id], catalog.Prices[key.Value] = price, price // A gateway's id may start with a provider.
	}
	return catalog, r.err
}

// BetterJudge names a stronger judge than this one: a hosted model if there is a key for one, or else
// the largest of the listed local ones that fits the machine. It is "" if it knows of none.
func BetterJudge(ctx context.Context, judge string) string {
	if llm.ListPrice(bareID(judge)) != nil {
		return ""
	}
	catalog, _ := readCatalog() // Opening a model reports the error.
	switch {
	case os.Getenv("ANTHROPIC_API_KEY") != "":
		return catalog.Defaults.Anthropic
	case os.Getenv("OPENAI_API_KEY") != "":
		return catalog.Defaults.OpenAI
	}
	room := float64(local.RoomForModels(ctx)) / 1e9
	for _, better := range catalog.Judges {
		if better.Model == judge {
			break
		} else if better.Gigabytes <= room {
			return better.Model
		}
	}
	return ""
}
