package openai

import "testing"

func TestAPatternBecomesAGrammar(t *testing.T) {
	for pattern, want := range map[string]string{
		`a"(?:b\n|cd){1,2}`: `root ::= ("\x61\x22" (("\x62\x0A" | "\x63\x64")){1,2})`,
		`[^<]x{2,}.*`:       `root ::= ([\U00000001-\U0000003B\U0000003D-\U0010FFFF] ("\x78"){2,} ([^\x00\n])*)`,
		`(?:A|a)?`:          `root ::= ([\x61\x41] )?`,
		`^a`:                "",
		`(`:                 "",
	} {
		if got := patternGrammar(pattern); got != want {
			t.Errorf("%s gives %s", pattern, got)
		}
	}
}
