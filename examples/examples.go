// Package examples holds the specs that `hone init` starts from.
package examples

import "embed"

// Templates has one NAME.yaml for each, whose first line says what it is.
//
//go:embed *.yaml
var Templates embed.FS
