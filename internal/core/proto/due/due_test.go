package due

import "testing"

func TestEntriesComeByTimeAndThenByRank(t *testing.T) {
	var h Heap[string]
	a, b, c := &Entry[string]{Value: "a"}, &Entry[string]{Value: "b", Rank: 1}, &Entry[string]{Value: "c", Rank: 2}
	d, gone := &Entry[string]{Value: "d"}, &Entry[string]{Value: "gone"}
	h.Set(d, 1)
	h.Set(gone, 2)
	h.Set(c, 5)
	h.Set(b, 5)
	h.Set(a, 9)

	h.Set(a, 3)
	h.Remove(gone)
	h.Remove(gone)
	d.At = 7
	h.Reorder()

	got := ""
	for e := h.First(); e != nil; e = h.First() {
		got += e.Value
		h.Remove(e)
	}
	if got != "abcd" || a.Waiting() {
		t.Errorf("they came as %q, and a is waiting: %v", got, a.Waiting())
	}
}
