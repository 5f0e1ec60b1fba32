package prefetch

import (
	"slices"
	"testing"
	"unsafe"
)

func TestAListCoversWhatItIsGivenAndNoMoreThanItsRoom(t *testing.T) {
	memory := make([]byte, 1<<16)
	for _, size := range []int{1, line - 1, line, line + 1, maxSpan, 2 * maxSpan} {
		for offset := range line + 1 {
			var l List
			AddSlice(&l, memory[offset:offset+size:offset+size])
			from := uintptr(unsafe.Pointer(&memory[offset]))
			first, lines := l.spans[0]&^(line-1), l.spans[0]%line
			if last := from + uintptr(min(size, maxSpan)) - 1; l.n != 1 || first != from/line*line || lines != last/line-from/line+1 {
				t.Fatalf("%d bytes at %#x are listed as %d lines from %#x", size, from, lines, first)
			}
		}
	}

	var l List
	Add[int](&l, nil)
	AddSlice[int](&l, nil)
	AddOpaque(&l, nil)
	if l.Fetch(); l.n != 0 {
		t.Errorf("nothing is listed as %d places", l.n)
	}
	for i := range memory {
		AddOpaque(&l, &memory[i])
	}
	if l.Fetch(); l.n != len(l.spans) {
		t.Errorf("a full list has %d places", l.n)
	}
}

func TestAheadYieldsEveryItemInOrder(t *testing.T) {
	var l List
	for n := range 5 {
		items := []int{3, 1, 4, 2}[:n]
		if got := slices.Collect(Ahead(items, func(int) *List { return &l })); !slices.Equal(got, items) {
			t.Errorf("got %v, want %v", got, items)
		}
	}
}

func TestEachTakesEveryItemThroughAStageBeforeTheNext(t *testing.T) {
	if !works {
		t.Skip("this processor is asked for nothing")
	}
	items := make([]int, 200)
	var l List
	var stages []int
	stage := func(n int) func(int, *List) {
		return func(_ int, l *List) {
			before := l.n
			if Add(l, &items[0]); l.n == before {
				t.Fatal("the list was left to fill up")
			}
			stages = append(stages, n)
		}
	}
	if Each(&l, items, stage(0), stage(1)); len(stages) != 2*len(items) || !slices.IsSorted(stages) || l.n != 0 {
		t.Errorf("%d calls, in order: %v, and %d places left", len(stages), slices.IsSorted(stages), l.n)
	}
}
