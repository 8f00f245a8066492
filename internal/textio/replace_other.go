//go:build !unix

package textio

import "io/fs"

func canReplace(string, fs.FileInfo) bool { return true }
