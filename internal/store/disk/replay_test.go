package disk

import (
	"slices"
	"testing"
	"time"
)

func records(number uint64, flags byte, entries ...[]byte) [][]byte {
	return slices.Collect(record{life: 1, number: number, flags: flags, room: "friday", written: time.UnixMilli(1)}.split(entries))
}

func replayOf(records ...[]byte) *replay {
	p := &replay{collect: true}
	for i, data := range records {
		p.add(uint64(i+1), data)
	}
	return p
}

func TestOnlyClosedBatchesCount(t *testing.T) {
	a, b, c := []byte("a"), noise(1, 2*chunkSize), noise(2, 2*chunkSize)
	start, first, second := records(1, flagSnapshot, a), records(2, 0, b), records(2, 0, c)
	for name, test := range map[string]struct{ records, want [][]byte }{
		"closed":                    {slices.Concat(start, first), [][]byte{a, b}},
		"unclosed":                  {slices.Concat(start, first[:2]), [][]byte{a}},
		"unclosed, and tried again": {slices.Concat(start, first[:2], second), [][]byte{a, c}},
		"spliced from two tries":    {slices.Concat(start, first[:1], second[1:]), [][]byte{a}},
		"without its middle":        {slices.Concat(start, first[:1], first[2:]), [][]byte{a}},
		"after a gap":               {slices.Concat(start, records(3, 0, b)), [][]byte{a}},
		"a snapshot after a gap":    {slices.Concat(start, records(5, flagSnapshot, b)), [][]byte{b}},
		"an unclosed snapshot":      {slices.Concat(start, records(2, flagSnapshot, b)[:2]), [][]byte{a}},
		"without a snapshot":        {records(1, 0, a), nil},
	} {
		if got := replayOf(test.records...).whole.entries; !same(got, test.want) {
			t.Errorf("%s: %d entries, and not the %d wanted", name, len(got), len(test.want))
		}
	}
}

func TestEveryBitIsChecked(t *testing.T) {
	data := records(1, flagSnapshot, []byte("some"), []byte("entries"))[0]
	room := slot{kind: kindRoom, version: 3, life: 2, number: 1, room: "friday"}
	file := room.appendTo(nil)
	if replayOf(data).whole.number != 1 || slotAt(file, 0) != room {
		t.Fatal("what is whole was refused")
	}
	flipped := func(b []byte, bit int) []byte {
		b = slices.Clone(b)
		b[bit/8] ^= 1 << (bit % 8)
		return b
	}
	for bit := range 8 * len(data) {
		if replayOf(flipped(data, bit), data[:bit/8]).whole.number != 0 {
			t.Fatalf("a record passed with bit %d flipped, or cut off there", bit)
		}
	}
	for bit := range 8 * len(file) {
		if slotAt(flipped(file, bit), 0) != (slot{}) {
			t.Fatalf("a slot passed with bit %d flipped", bit)
		}
	}
}

func FuzzReplay(f *testing.F) {
	f.Add(records(1, flagSnapshot, []byte("a"))[0], records(2, 0, []byte("b"), []byte("c"))[0])
	f.Fuzz(func(t *testing.T, first, second []byte) {
		if p := replayOf(first, second); p.whole.number == 0 && len(p.whole.entries) > 0 {
			t.Fatal("there are entries without a snapshot")
		}
		if entries, ok := splitEntries(first); ok && len(joinEntries(entries)) > len(first) {
			t.Fatal("the entries are more than their bytes")
		}
	})
}
