// Package examples holds the files that `hone init` starts from.
package examples

import "embed"

// Templates has one NAME.yaml for each, whose first line says what it is.
// Those in a folder come with the .csv files that they name.
//
//go:embed *.yaml training/*.yaml training/*.csv tutorial
var Templates embed.FS
