package openai

import (
	"fmt"
	"strings"

	"github.com/hone/hone/llm"
)

// llama.cpp refuses a grammar that repeats a rule very often.
const mostParts = 100

// layoutGrammar returns llama.cpp's grammar for a layout, or "" if there is none. banned is the
// inside of a character class. The model chooses every word, and where each part ends.
func layoutGrammar(l llm.Layout, banned string) string {
	if l.Parts > mostParts {
		return ""
	}
	rest := "rest ::= [^\\x00" + banned + "]*\n"
	// A plain line cannot be taken for a bullet point. A text may also open in bold.
	line := fmt.Sprintf(`line ::= [^\x00\n%[1]s]*
plain ::= [^-*+•0-9 \t\x00\n%[1]s] line
text ::= plain | "**" [A-Za-z0-9] line
`, banned)
	switch {
	case l.Parts > 0 && l.Bullets:
		return line + bulletRules(l)
	case l.Parts > 1:
		return line + rest + partRules(l, banned)
	}
	return ""
}

// bulletRules allow a few lines before the list and after it.
func bulletRules(l llm.Layout) string {
	most := ""
	if l.OrMore {
		most = ","
	}
	return fmt.Sprintf(`item ::= [-*] " " (text | [0-9] line)
root ::= "\n"* (text "\n" "\n"?){0,2} item ("\n" "\n"? item){%d%s} ("\n\n" plain ("\n" "\n"? plain)?)?`,
		l.Parts-1, most)
}

// partRules end a part at its first blank line. With a separator, a title or a greeting may come
// before the first part, and a sign-off after the last.
func partRules(l llm.Layout, banned string) string {
	rules := fmt.Sprintf(`part ::= (text | [-*] " " text | [0-9] line) ("\n" (text | [-*] " " text | [0-9] line))*
short ::= [^-*\x00\n.!?%[1]s] [^\x00\n.!?%[1]s]{0,60} "\n\n"
root ::= "\n"*`, banned)
	var root strings.Builder
	for n := 1; n <= l.Parts; n++ {
		switch {
		case n == 1 && l.Separator+l.Heading != "":
			root.WriteString(` short?`)
		case n > 1 && l.Separator != "":
			fmt.Fprintf(&root, ` "\n" "\n"? "%s" "\n" "\n"?`, escapeAll(l.Separator))
		case n > 1:
			root.WriteString(` "\n\n"`)
		}
		if l.Heading != "" {
			fmt.Fprintf(&root, ` "%s%d" ":"? (" " | "\n" "\n"?)`, escapeAll(l.Heading), n)
		}
		root.WriteString(" part")
	}
	switch {
	case l.OrMore:
		root.WriteString(" rest")
	case l.Separator+l.Heading != "":
		root.WriteString(` ("\n\n" part)?`)
	}
	return rules + root.String()
}
