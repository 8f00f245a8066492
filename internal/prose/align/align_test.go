package align

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestChangesMakeTheOneOfTheOtherAndStaySmall(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		var before, after []string
		planted := 0
		for range random.IntN(1500) {
			word := fmt.Sprint(random.IntN(300))
			before = append(before, word)
			if random.IntN(5) > 0 {
				after = append(after, word)
			} else if planted++; random.IntN(2) == 0 {
				after = append(after, "new")
			}
		}
		rebuilt, removed := slices.Clone(before), 0
		for _, c := range slices.Backward(Changes(before, after)) {
			rebuilt = slices.Replace(rebuilt, c.Start, c.End, after[c.NewStart:c.NewEnd]...)
			removed += c.End - c.Start
		}
		if !slices.Equal(rebuilt, after) || removed > planted {
			t.Fatalf("%d words removed for %d planted changes:\n%v\n%v", removed, planted, before, after)
		}
	}
}
