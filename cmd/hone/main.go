// Command hone makes a model's output meet a written standard.
package main

import (
	"os"

	"github.com/hone/hone/internal/cli"
)

func main() { os.Exit(cli.Main()) }
