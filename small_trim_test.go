package hone

import "testing"

func TestASentenceIsTrimmedOnlyWhereItLeavesNoFragment(t *testing.T) {
	for text, want := range map[string]bool{
		"Sorry. We add a voucher. Thanks.":      true,
		"Sorry.\n\nWe add a voucher.":           true,
		"1. Sorry.\n2. We add a voucher.":       false,
		"Sorry.\n- We add a voucher.":           false,
		"You also get:\n\nWe add a voucher.":    false,
		"Sorry. **We add a voucher. Thanks.**":  false,
		"Sorry, and We add a voucher. Goodbye.": false,
	} {
		if standsAlone(text, "We add a voucher.") != want {
			t.Errorf("%q: want %t", text, want)
		}
	}
}
