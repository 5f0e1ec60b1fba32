package patch

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/proto/bits"
)

// packed is a list as the schema holds it: a count, elements of 11 bits, and a mark.
func packed(list []uint64) string {
	var w bits.Writer
	w.Golomb(uint64(len(list)), 3)
	for _, v := range list {
		w.Uint(v, 11)
	}
	w.Bool(true)
	return string(w.Data())
}

func randomList(n int) []uint64 {
	random, list := rand.New(rand.NewPCG(1, 2)), make([]uint64, n)
	for i := range list {
		list[i] = random.Uint64N(1 << 11)
	}
	return list
}

func TestAChangeCostsItsPart(t *testing.T) {
	sparse := make([]uint64, 2040)
	for i := 0; i < len(sparse); i += 37 {
		sparse[i] = uint64(i)
	}
	// One more than 2,039 lengthens the count's code.
	for _, list := range [][]uint64{randomList(2039), sparse} {
		for name, c := range map[string]struct {
			change func([]uint64) []uint64
			most   int
		}{
			"nothing":      {func(l []uint64) []uint64 { return l }, 5},
			"one":          {func(l []uint64) []uint64 { l[700] ^= 0x555; return l }, 11},
			"three":        {func(l []uint64) []uint64 { l[0], l[999], l[2030] = 1, 2, 3; return l }, 22},
			"an append":    {func(l []uint64) []uint64 { return append(l, 77) }, 20},
			"an insertion": {func(l []uint64) []uint64 { return slices.Insert(l, 1000, 77) }, 25},
			"a removal":    {func(l []uint64) []uint64 { return slices.Delete(l, 10, 500) }, 30},
			"a queue":      {func(l []uint64) []uint64 { return append(l[3:], 5, 6, 7) }, 25},
		} {
			old, next := packed(list), packed(c.change(slices.Clone(list)))
			p := Make(old, next)
			if got, err := Apply(old, p); got != next || err != nil || Size(p) != len(next) {
				t.Errorf("%s: a patch of %d bytes gives another value, or %v", name, len(p), err)
			}
			if most := c.most; len(p) > most && list[1] != 0 || len(p) > len(next)/5 {
				t.Errorf("%s takes %d bytes, want at most %d", name, len(p), most)
			}
		}
	}
}

func TestWhatHasAllChangedHasNoPatch(t *testing.T) {
	list := randomList(4000)
	if p := Make(packed(list[:2000]), packed(list[2000:])); p != "" {
		t.Errorf("a patch of %d bytes", len(p))
	}
}

func TestAPatchMakesTheNewValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		element := rapid.Uint64Range(0, rapid.SampledFrom([]uint64{1, 2047}).Draw(t, "range"))
		list := rapid.SliceOfN(element, 60, 600).Draw(t, "list")
		old := packed(list)
		for range rapid.IntRange(0, 5).Draw(t, "splices") {
			at := rapid.IntRange(0, len(list)).Draw(t, "at")
			list = slices.Replace(list, at, min(at+rapid.IntRange(0, 9).Draw(t, "dropped"), len(list)), rapid.SliceOf(element).Draw(t, "added")...)
		}
		if p := Make(old, packed(list)); p != "" {
			if got, err := Apply(old, p); got != packed(list) || err != nil {
				t.Fatalf("got %x (%v), want %x", got, err, packed(list))
			}
		}
	})
}

func TestAPatchOfAnotherValueIsRefused(t *testing.T) {
	old := strings.Repeat("warren ", 20)
	p := Make(old, old+"burrow")
	for _, other := range []string{"", old[1:], "W" + old[1:]} {
		if _, err := Apply(other, p); !errors.Is(err, errMismatch) {
			t.Errorf("applied to %q: %v", other, err)
		}
	}
}

func FuzzPatch(f *testing.F) {
	old := strings.Repeat("warren ", 20)
	f.Add(old, Make(old, "a "+old))
	f.Add(old, old[5:]+"\x00\x00")
	f.Fuzz(func(t *testing.T, old, other string) {
		if got, err := Apply(old, other); err == nil && len(got) != Size(other) {
			t.Fatalf("a patch that claims %d bytes makes %d", Size(other), len(got))
		}
		if p := Make(old, other); p != "" {
			if got, err := Apply(old, p); got != other || err != nil {
				t.Fatalf("got %q (%v), want %q", got, err, other)
			}
		}
	})
}
