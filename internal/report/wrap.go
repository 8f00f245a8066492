package report

import (
	"strings"

	"github.com/rivo/uniseg"
)

// Wrap breaks text into lines of at most width columns, between words where it can.
func Wrap(text string, width int) []string {
	var lines []string
	for paragraph := range strings.SplitSeq(strings.NewReplacer("\r", "", "\t", "    ").Replace(text), "\n") {
		// The line starts at the byte start and has used columns. Its last word starts at word.
		start, used, word, wordWidth := 0, 0, 0, 0
		for clusters := uniseg.NewGraphemes(paragraph); clusters.Next(); {
			from, to := clusters.Positions()
			for used > 0 && used+clusters.Width() > width && clusters.Str() != " " {
				if word == start {
					word, wordWidth = from, 0
				}
				lines = append(lines, strings.TrimRight(paragraph[start:word], " "))
				start, used = word, wordWidth
			}
			used, wordWidth = used+clusters.Width(), wordWidth+clusters.Width()
			if clusters.Str() == " " {
				word, wordWidth = to, 0
			}
		}
		lines = append(lines, strings.TrimRight(paragraph[start:], " "))
	}
	return lines
}
