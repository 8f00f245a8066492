package spec

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/hone/hone/llm"
)

// fingerprinted adds [llm.Info.Fingerprint] to a model.
type fingerprinted struct {
	llm.Model
	fingerprint string
}

func (m fingerprinted) Info() llm.Info {
	info := m.Model.Info()
	info.Fingerprint = m.fingerprint
	return info
}

// fingerprint covers all that hone knows to shape the model's replies. It leaves out
// keys, so that a new key keeps the cache.
func (c *modelConfig) fingerprint() string {
	o := c.options
	parts := []any{c.provider, o.Model, o.MaxTokens, o.Temperature, o.Effort, o.Headers, o.Query, fmt.Sprint(o.Body)}
	switch {
	case c.provider == "command":
		dir, _ := filepath.Abs(c.dir) // This fails only without a working folder.
		sums, _ := Scripts(c.command, c.dir)
		parts = append(parts, c.command, dir, sums)
	case c.provider == "local":
		parts = append(parts, fileStamps(o.Model))
		parts = append(parts, adapterStamps(c.adapter)...)
	case c.adapter != "":
		parts = append(parts, o.BaseURL, c.adapter, fileStamps(c.adapter))
	case o.BaseURL != "":
		parts = append(parts, o.BaseURL)
	case c.provider == "ollama":
		parts = append(parts, ollamaURL(os.Getenv("OLLAMA_HOST")))
	default:
		parts = append(parts, os.Getenv(strings.ToUpper(c.provider)+"_BASE_URL"))
	}
	data, _ := json.Marshal(parts) // They are texts and finite numbers.
	return fmt.Sprintf("%.16x", sha256.Sum256(data))
}

var (
	shellWord  = regexp.MustCompile(`[^\s"'|&;<>()=]+`)
	scriptName = regexp.MustCompile(`(?i)\.(sh|bash|py|[cm]?js|ts|rb|pl|php|lua|go|ps1|cmd|bat)$`)
)

// Scripts digests the scripts and programs that a command line names by their path, and lists the scripts that
// are not there. Other files are left out, since they may be logs that each call adds to.
func Scripts(line, dir string) (sums [][]byte, missing []string) {
	for _, word := range shellWord.FindAllString(line, -1) {
		path := word
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if info, err := os.Stat(path); err == nil && (info.Mode()&0o111 != 0 || scriptName.MatchString(path)) {
			sums = append(sums, sumOf(path))
		} else if scriptName.MatchString(path) && !strings.ContainsAny(word, "$~") {
			missing = append(missing, word)
		}
	}
	return sums, missing
}

// adapterSums holds the digest of each version of an adapter's file that has been read.
var adapterSums sync.Map

// adapterStamps knows an adapter in one file by its content, so that a copy shares its replies.
func adapterStamps(path string) []any {
	stamps := fileStamps(path)
	sum, _ := adapterSums.LoadOrStore(fmt.Sprint(stamps), sync.OnceValue(func() string {
		data, err := os.ReadFile(path)
		if err != nil {
			return ""
		}
		return fmt.Sprintf("%x", sha256.Sum256(data))
	}))
	if digest := sum.(func() string)(); digest != "" {
		return []any{digest}
	}
	return []any{path, stamps}
}

// fileStamps gives the size and time of each file at or under an absolute path.
// Weights are too large to read for this.
func fileStamps(path string) (stamps []string) {
	if !filepath.IsAbs(path) {
		return nil
	}
	path, _ = filepath.EvalSymlinks(path) // A path that is not there has no stamps.
	_ = filepath.WalkDir(path, func(name string, _ fs.DirEntry, _ error) error {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			stamps = append(stamps, fmt.Sprint(name, " ", info.Size(), " ", info.ModTime().UnixNano()))
		}
		return nil
	})
	return stamps
}
