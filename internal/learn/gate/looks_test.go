package gate

import (
	"fmt"
	"strings"
	"testing"
)

func TestLooksAreCounted(t *testing.T) {
	looks := LooksIn(t.TempDir())
	readOnly, moved := looks, LooksIn(t.TempDir())
	readOnly.ReadOnly, moved.Earlier = true, 2
	for i, c := range []struct {
		looks Looks
		id    string
		cases []text
		want  Look
	}{
		{looks, "a", []text{"late parcel", "lost card"}, 1},
		{looks, "a", []text{"lost card", "late parcel"}, 1}, // It is resumed.
		{looks, "b", []text{"Lost card!", "wrong fee"}, 2},
		{looks, "c", []text{"a new loan"}, 1},
		{readOnly, "d", []text{"late parcel", "wrong fee"}, 3},
		{looks, "e", []text{"late parcel", "wrong fee"}, 3},
		{moved, "f", []text{"lost card"}, 3},
		{moved, "g", []text{"lost card"}, 4},
		{Looks{}, "h", []text{"lost card"}, 1},
	} {
		if got, err := TakeLook(c.looks, c.id, c.cases); got != c.want || err != nil {
			t.Errorf("step %d: look %d, %v; want %d", i, got, err, c.want)
		}
	}
}

func TestTheLevelsOfAllLooksAddUpToUnderOneInTwenty(t *testing.T) {
	sum := 0.0
	for look := Look(1); look < 10_000; look++ {
		sum += look.Level()
	}
	if sum > 0.05 || sum < 0.049 {
		t.Errorf("they add up to %g", sum)
	}
}

func TestANarrowWinIsNoWinAtALaterLook(t *testing.T) {
	looks := LooksIn(t.TempDir())
	for look, want := range []bool{true, false} {
		g := &Gate[item]{Holder: candidate("holder", always(Outcome{})), Splits: numbered(8, 20), Looks: looks}
		d := contest(t, g, candidate("a", func(n int) Outcome { return Outcome{Passed: n < 1006} }))
		if d.Won != want || int(d.Look) != look+1 {
			t.Errorf("got %+v", d)
		}
	}
}

type values []string

func (v values) Traits() Traits { return Traits{Text: strings.Join(v, "\n"), Values: v} }

func TestAnotherVariableDoesNotStartTheLooksAnew(t *testing.T) {
	looks := LooksIn(t.TempDir())
	const policy = "All cases have this long policy, which is longer than any of their messages."
	for i, c := range []struct {
		format string
		want   Look
	}{
		{"parcel %d is late|warm", 1},
		{"parcel %d is late|curt", 2},
		{"%[1]d|parcel %[1]d is late|" + policy, 3},
		{"%[1]d|card %[1]d was lost|" + policy, 1},
	} {
		var cases []values
		for n := range 20 {
			cases = append(cases, strings.Split(fmt.Sprintf(c.format, n), "|"))
		}
		if got, err := TakeLook(looks, fmt.Sprint(i), cases); got != c.want || err != nil {
			t.Errorf("%s: look %d, %v", c.format, got, err)
		}
	}
}

func TestALookThatCannotBeWonIsRefusedUnlessItIsResumed(t *testing.T) {
	looks, splits := LooksIn(t.TempDir()), numbered(8, 6)
	looks.Series = "first"
	if _, err := TakeLook(looks, "a", splits.Sealed); err != nil || CanWin(looks, splits) != nil {
		t.Fatal(err, CanWin(looks, splits))
	}
	if looks.Series = "second"; !strings.Contains(fmt.Sprint(CanWin(looks, splits)), "look 2 at these sealed cases, where a gain can show only in 7") {
		t.Error(CanWin(looks, splits))
	}
}
