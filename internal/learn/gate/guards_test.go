package gate

import (
	"context"
	"slices"
	"testing"
)

func TestALeakFailsItsDraftAndOnlyARateAboveTheControlsBars(t *testing.T) {
	every := func(step, offset int) func(int) bool { return func(n int) bool { return n%step == offset } }
	clean := func(int) Control { return Control{} }
	for name, c := range map[string]struct {
		leaks             func(int) bool
		control           func(int) Control
		won, asksControls bool
		after             int
	}{
		"one in 400":   {func(n int) bool { return n == 1007 }, clean, true, false, 299},
		"one in ten":   {every(10, 9), clean, false, true, 270},
		"as a control": {every(10, 9), func(n int) Control { return Control{Leaked: every(10, 4)(n)} }, true, true, 270},
		"no control":   {every(10, 9), func(int) Control { return Control{Unscored: true} }, true, true, 270},
	} {
		asked := map[int]int{}
		g := &Gate[item]{Holder: candidate("holder", always(Outcome{})), Splits: numbered(100, 300)}
		d := contest(t, g, candidate("a", func(n int) Outcome {
			o := Outcome{Passed: true, Control: func(context.Context) (Control, error) {
				if asked[n]++; asked[n] > 1 {
					t.Errorf("%s: the control of case %d is asked for again", name, n)
				}
				return c.control(n), nil
			}}
			if c.leaks(n) {
				o.Leak = "it carried a name"
			}
			return o
		}))
		if d.Won != c.won || d.Test().After != c.after || d.Challenger.Leaked != 300-c.after ||
			len(asked) > 0 != c.asksControls {
			t.Errorf("%s: got %+v after %d controls", name, d, len(asked))
		}
	}
}

func TestForgot(t *testing.T) {
	for name, c := range map[string]struct {
		lost, gained, repeating int
		tolerance               float64
		want                    bool
	}{
		"within the tolerance":         {3, 0, 3, 3, false},
		"beyond it":                    {4, 0, 4, 3, true},
		"a loss that does not repeat":  {10, 0, 2, 3, false},
		"turned each way by chance":    {9, 5, 14, 3, false},
		"more lost than chance allows": {15, 4, 19, 3, true},
		"no loss is allowed":           {1, 0, 1, 0, true},
	} {
		answers := func(questions []int, repeating int) (a Answers) {
			for _, q := range questions {
				differs := q < repeating
				a.Base = append(a.Base, !differs || q < c.lost)
				a.Adapted = append(a.Adapted, !differs || q >= c.lost)
			}
			return a
		}
		var all []int
		for q := range 100 {
			all = append(all, q)
		}
		got, err := Forgot(answers(all, c.lost+c.gained), c.tolerance, func(questions []int) (Answers, error) {
			if slices.Max(questions) >= c.lost+c.gained {
				t.Errorf("%s: asked again what both answered alike", name)
			}
			return answers(questions, c.repeating), nil
		})
		if got != c.want || err != nil {
			t.Errorf("%s: got %t, %v", name, got, err)
		}
	}
}
