package fixed

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestRandIsSplitMix64(t *testing.T) {
	var r Rand
	for _, want := range []uint64{0xe220a8397b1dcdaf, 0x6e789e6aa1b965f4, 0x06c45d188009454f} {
		if got := r.Uint64(); got != want {
			t.Fatalf("drew %#x, want %#x", got, want)
		}
	}
}

func TestDrawsStayInRangeAndAdvanceOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := NewRand(rapid.Uint64().Draw(t, "seed"))
		twin := r
		lo, hi, n := nums.Draw(t, "lo"), nums.Draw(t, "hi"), rapid.Int().Draw(t, "n")
		if got := r.Between(lo, hi); got != lo && (got < lo || got >= hi) {
			t.Fatalf("Between(%v, %v) = %v", lo, hi, got)
		}
		if got := r.IntN(n); got < 0 || got >= max(n, 1) {
			t.Fatalf("IntN(%d) = %d", n, got)
		}
		if r.Chance(0) || !r.Chance(One) {
			t.Fatal("a certainty failed")
		}
		for range 4 {
			twin.Uint64()
		}
		if r != twin {
			t.Fatal("four draws did not advance the source four times")
		}
	})
}

func TestDrawsAreFair(t *testing.T) {
	const draws = 60000
	for name, hit := range map[string]func(*Rand) bool{
		"a one":            func(r *Rand) bool { return r.IntN(6) == 0 },
		"a six":            func(r *Rand) bool { return r.IntN(6) == 5 },
		"a chance":         func(r *Rand) bool { return r.Chance(One / 6) },
		"the widest range": func(r *Rand) bool { return r.Between(Min, Max) > Max/3*2 },
	} {
		r, hits := NewRand(3), 0.0
		for range draws {
			if hit(&r) {
				hits++
			}
		}
		if deviation := math.Sqrt(draws * 5.0 / 36); math.Abs(hits-draws/6) > 4*deviation {
			t.Errorf("%s came up %v times in %d, want about a sixth", name, hits, draws)
		}
	}
}
