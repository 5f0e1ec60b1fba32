package ownership

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestARecordKnowsWhichCommandsHaveRunInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// So few never leave more than maxGaps.
		numbers := slices.Sorted(slices.Values(rapid.SliceOfNDistinct(rapid.Uint64Range(1, 40), 1, 2*maxGaps+1, rapid.ID).Draw(t, "numbers")))
		ran, done := Ran{}, map[uint64]bool{}
		for _, number := range rapid.Permutation(numbers).Draw(t, "order") {
			var after uint64
			if i := slices.Index(numbers, number); i > 0 {
				after = numbers[i-1]
			}
			ran.Add(1, number, after)
			done[number] = true
			for _, n := range numbers {
				if ran.Has(1, n) != done[n] || ran.Has(2, n) {
					t.Fatalf("after %v the record is %v, which is wrong about %d", done, ran, n)
				}
			}
		}
		if ran.Len() != 1 {
			t.Fatalf("with no gap left the record is %v", ran)
		}
	})
}
