package orders_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/orders"
)

func span(first orders.UnitID, n int) (u orders.Units) {
	for i := range orders.UnitID(n) {
		u = append(u, first+i)
	}
	return u
}

func TestASetArrivesSortedAndWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sent, got orders.Units
		for _, first := range rapid.SliceOf(rapid.OneOf(rapid.Uint64(), rapid.Uint64Max(2000), rapid.Uint64Min(math.MaxUint64-300))).Draw(t, "starts") {
			sent = append(sent, span(orders.UnitID(first), rapid.IntRange(1, 600).Draw(t, "length"))...)
		}
		before := slices.Clone(sent)
		data, err := bitpack.Marshal(&sent)
		if got = (orders.Units{9}); err == nil {
			err = bitpack.Unmarshal(data, &got)
		}
		if err != nil || !slices.Equal(got, slices.Compact(slices.Sorted(slices.Values(before)))) || !slices.Equal(sent, before) {
			t.Fatalf("%v arrived as %v (%v)", before, got, err)
		}
	})
}

func TestSetsAreSmall(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 1))
	scattered := slices.DeleteFunc(span(1, 10_000), func(orders.UnitID) bool { return dice.IntN(10) > 0 })
	for name, c := range map[string]struct {
		units orders.Units
		bytes int
	}{
		"none":                {nil, 1},
		"one of a thousand":   {orders.Units{1000}, 2},
		"one of ten thousand": {orders.Units{10_000}, 3},
		"a thousand in a row": {span(1, 1000), 14},
		"a scattered tenth":   {scattered, len(scattered) * 7 / 8},
	} {
		if data, err := bitpack.Marshal(&c.units); err != nil || len(data) > c.bytes {
			t.Errorf("%s takes %d bytes, want at most %d (%v)", name, len(data), c.bytes, err)
		}
	}
	tooMany := span(1, 1<<20+1)
	_, err := bitpack.Marshal(&tooMany)
	wantError(t, err, nil, "more than 1048576 units")
}

func FuzzUnits(f *testing.F) {
	for _, u := range []orders.Units{nil, {7}, span(1<<40, 700), {1, 5, 6, 7, math.MaxUint64}} {
		data, err := bitpack.Marshal(&u)
		must(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var u orders.Units
		if bitpack.Unmarshal(data, &u) == nil && (!slices.IsSorted(u) || len(slices.Compact(slices.Clone(u))) != len(u)) || len(u) > 256*len(data) {
			t.Fatalf("%d bytes were read as %v", len(data), u)
		}
	})
}
