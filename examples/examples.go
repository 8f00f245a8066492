// Package examples holds the files that `hone init` starts from.
package examples

import "embed"

// Templates has one NAME.yaml for each, whose first line says what it is.
// Those under training/ come with the .csv files that they name.
//
//go:embed *.yaml training/*.yaml training/*.csv
var Templates embed.FS
