package spec_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hone/hone/internal/local"
	"github.com/hone/hone/llm"
	"github.com/hone/hone/spec"
)

func TestTheBuiltInDefaultsArePricedOrLocal(t *testing.T) {
	c := llm.BuiltInCatalog()
	for _, name := range []string{c.Defaults.Anthropic, c.Defaults.OpenAI, "anthropic/claude-opus-5-6-20261221"} {
		if _, id, _ := strings.Cut(name, "/"); c.Price(id) == nil {
			t.Errorf("%q has no price", name)
		}
	}
	if c.Defaults.Local != "local/"+local.DefaultModel {
		t.Errorf("the local default is %q", c.Defaults.Local)
	}
}

func TestAUsersFileOverridesPricesAndDefaults(t *testing.T) {
	home := t.TempDir()
	for name, value := range map[string]string{"HONE_HOME": home, "HONE_WRITER": "", "ANTHROPIC_API_KEY": "key"} {
		t.Setenv(name, value)
	}
	for file, want := range map[string]struct {
		name  string
		input float64
		err   string
	}{
		"# nothing yet\n": {name: "anthropic/claude-sonnet-5-6", input: 2},
		"prices:\n  claude-sonnet-5-6: {input: 1.5, output: 7}\n":                                {name: "anthropic/claude-sonnet-5-6", input: 1.5},
		"defaults: {anthropic: anthropic/claude-opus-5-6}\n":                                     {name: "anthropic/claude-opus-5-6", input: 4},
		"defaults: {anthropic: anthropic/new}\nprices: {anthropic/new: {input: 9, output: 9}}\n": {name: "anthropic/new", input: 9},
		"prices:\n  claude-sonnet-5-6: {input: 1.5}\n":                                           {err: "models.yaml:2"},
		"price: {}\n":                   {err: `did you mean "prices"`},
		"defaults: {anthropic: opus}\n": {err: "models.yaml:1"},
	} {
		if err := os.WriteFile(filepath.Join(home, "models.yaml"), []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		model, err := new(spec.Models).Open(t.Context(), "")
		if err != nil {
			if want.err == "" || !strings.Contains(err.Error(), want.err) {
				t.Errorf("%q: %v", file, err)
			}
		} else if info := model.Info(); info.Name != want.name || info.Price.Input != want.input {
			t.Errorf("%q: %s at %+v", file, info.Name, info.Price)
		}
	}
}

func TestAnOwnPriceKeepsTheCachesShareAndAStrangeIDIsListed(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HONE_HOME", home)
	t.Setenv("ANTHROPIC_API_KEY", "k")
	const file = "prices: {claude-sonnet-5-6: {input: 1, output: 5}, claude-sonet: {input: 1, output: 5}}"
	if err := os.WriteFile(filepath.Join(home, "models.yml"), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	model, err := new(spec.Models).Open(t.Context(), "anthropic/claude-sonnet-5-6")
	if _, unlisted := spec.OwnCatalog(); err != nil || model.Info().Price.CacheRead != 0.05 || strings.Join(unlisted, " ") != "claude-sonet" {
		t.Errorf("%v, %v", err, unlisted)
	}
}

func TestALocalModelIsFreeUnderACostLimit(t *testing.T) {
	t.Setenv("HONE_CACHE", t.TempDir())
	s, err := spec.Parse("s", "{prompt: p, rubric: [{contains: a}], writer: local/a/b, limits: {cost: 1}}")
	if err != nil {
		t.Fatal(err)
	}
	if d := new(spec.Models).Diagnose(t.Context(), s)[0]; d.Err != nil || d.Info.RequirePrice() != nil {
		t.Errorf("%+v", d)
	}
}
