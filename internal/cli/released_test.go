package cli

import (
	"fmt"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hone/hone/internal/testkit/released"
)

func TestReleasedCommandsKeepTheirFlags(t *testing.T) {
	root := (&app{}).root()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	facts := released.Facts{}
	describeCommand(facts, root)
	facts.Hold(t, "commands.txt")
}

func describeCommand(facts released.Facts, cmd *cobra.Command) {
	path := cmd.CommandPath()
	for n := range 4 {
		if cmd.Runnable() && cmd.ValidateArgs(make([]string, n)) == nil {
			facts.Add(path, fmt.Sprint("arguments=", n))
		}
	}
	for _, sub := range cmd.Commands() {
		facts.Add(path, sub.Name())
		for _, alias := range sub.Aliases {
			facts.Add(path, alias+"="+sub.Name())
		}
		describeCommand(facts, sub)
	}
	describe := func(flag *pflag.Flag) {
		name := "--" + flag.Name
		if flag.Shorthand != "" {
			facts.Add(path+" "+name, "-"+flag.Shorthand)
		}
		facts.Add(path+" "+name, valuesOf(flag)...)
	}
	cmd.LocalFlags().VisitAll(describe)
	cmd.InheritedFlags().VisitAll(describe)
}

// valuesOf finds a flag's type by trying values, so a flag may come to accept more.
func valuesOf(flag *pflag.Flag) []string {
	if flag.NoOptDefVal != "" {
		return []string{"switch"}
	}
	var kinds []string
	if _, repeats := flag.Value.(pflag.SliceValue); repeats {
		kinds = append(kinds, "repeats="+flag.Value.Type())
	}
	samples := map[string]string{"text": "a b", "integer": "7", "fraction": "0.5", "dollars": "$2", "time": "90s", "days": "7d"}
	for kind, sample := range samples {
		if flag.Value.Set(sample) == nil {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
