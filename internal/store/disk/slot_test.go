package disk

import (
	"slices"
	"testing"
)

func TestEveryBitOfASlotIsChecked(t *testing.T) {
	room := slot{kind: kindRoom, version: 3, life: 2, number: 1, room: "friday"}
	file := room.appendTo(nil)
	if slotAt(file, 0) != room {
		t.Fatal("what is whole was refused")
	}
	for bit := range 8 * len(file) {
		flipped := slices.Clone(file)
		flipped[bit/8] ^= 1 << (bit % 8)
		if slotAt(flipped, 0) != (slot{}) {
			t.Fatalf("a slot passed with bit %d flipped", bit)
		}
	}
}
