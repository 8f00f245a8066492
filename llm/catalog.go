package llm

import (
	_ "embed"
	"encoding/json"
	"regexp"
)

// A Catalog has the models' prices, and the models to use when none is named.
type Catalog struct {
	// Defaults are the models for a user who has Anthropic's key, OpenAI's, or neither.
	Defaults struct {
		Anthropic string `json:"anthropic"`
		OpenAI    string `json:"openai"`
		Local     string `json:"local"`
	} `json:"defaults"`
	// Judges are local models that are stronger than the default, the strongest first, with the memory that each takes.
	Judges []struct {
		Model     string  `json:"model"`
		Gigabytes float64 `json:"gigabytes"`
	} `json:"judges"`
	// Prices are by the provider's id.
	Prices map[string]Price `json:"prices"`
}

//go:embed models.json
var builtIn []byte

// BuiltInCatalog returns the providers' list prices of December 2026, for prompts of ordinary length.
func BuiltInCatalog() (c Catalog) {
	_ = json.Unmarshal(builtIn, &c) // A test reads the file.
	return c
}

var (
	listed       = BuiltInCatalog()
	snapshotDate = regexp.MustCompile(`-\d{4}-?\d\d-?\d\d$`)
)

// Price returns that of a model id, or of the id without its date. It is nil if there is none.
func (c Catalog) Price(id string) *Price {
	for _, name := range []string{id, snapshotDate.ReplaceAllString(id, "")} {
		if p, ok := c.Prices[name]; ok {
			return &p
		}
	}
	return nil
}

// ListPrice returns the built-in price of a model id, or nil if it is unknown.
func ListPrice(id string) *Price { return listed.Price(id) }
