package gate

import (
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
