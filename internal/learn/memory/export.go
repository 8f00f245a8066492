package memory

import (
	"bytes"
	"crypto/sha256"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/hone/hone/internal/store"
	"github.com/hone/hone/internal/textio"
)

// ExportFormats are the names of the shapes of row.
var ExportFormats = []string{"sft", "chat", "dpo", "kto", "openai-dpo"}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

func answer(text string) []message { return []message{{"assistant", text}} }

func rows(format string, c store.Correction) []any {
	type row = map[string]any
	var prompt []message
	if c.System != "" {
		prompt = append(prompt, message{"system", c.System})
	}
	for _, turn := range c.History {
		prompt = append(prompt, message{turn.Role, turn.Content})
	}
	prompt, good := append(prompt, message{"user", c.Prompt}), answer(c.Output)
	var all []any
	switch format {
	case "sft":
		all = append(all, row{"prompt": prompt, "completion": good})
	case "chat":
		all = append(all, row{"messages": slices.Concat(prompt, good)})
	case "kto":
		all = append(all, row{"prompt": prompt, "completion": good, "label": true})
	}
	for _, failed := range c.Failures() {
		switch bad := answer(failed.Output); format {
		case "dpo":
			all = append(all, row{"prompt": prompt, "chosen": good, "rejected": bad})
		case "openai-dpo":
			all = append(all, row{"input": row{"messages": prompt}, "preferred_output": good, "non_preferred_output": bad})
		case "kto":
			all = append(all, row{"prompt": prompt, "completion": bad, "label": false})
		}
	}
	return all
}

// Export writes each distinct row once, as JSON Lines, and returns their
// number. If author is set, only fixes by a model with that in its name count.
func Export(w io.Writer, corrections iter.Seq2[store.Correction, error], format, author string) (int, error) {
	seen := map[[sha256.Size]byte]bool{}
	for c, err := range corrections {
		if err != nil {
			return len(seen), err
		}
		if !c.Passed || !strings.Contains(strings.ToLower(c.Author), strings.ToLower(author)) {
			continue
		}
		for _, row := range rows(format, c) {
			var line bytes.Buffer
			if err := textio.NewJSONEncoder(&line).Encode(row); err != nil {
				return len(seen), err
			}
			if sum := sha256.Sum256(line.Bytes()); !seen[sum] {
				seen[sum] = true
				if _, err := line.WriteTo(w); err != nil {
					return len(seen), err
				}
			}
		}
	}
	return len(seen), nil
}
