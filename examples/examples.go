// Package examples holds the files that `hone init` starts from.
package examples

import "embed"

// Templates has one NAME.yaml for each, whose first line says what it is.
// They come with the .csv files that they name.
//
//go:embed *.yaml *.csv training/*.yaml training/*.csv tutorial
var Templates embed.FS
