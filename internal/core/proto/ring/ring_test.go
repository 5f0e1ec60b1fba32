package ring

import (
	"testing"

	"pgregory.net/rapid"
)

func TestAQueueActsAsASlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var q Queue[int]
		var want []int
		next := 0
		for _, change := range rapid.SliceOf(rapid.IntRange(-2*keep, 2*keep)).Draw(t, "changes") {
			for ; change > 0; change-- {
				next++
				q.Push(next)
				want = append(want, next)
			}
			for ; change < 0 && len(want) > 0; change, want = change+1, want[1:] {
				if got := q.Pop(); got != want[0] {
					t.Fatalf("Pop = %d, want %d", got, want[0])
				}
			}
			if q.Len() != len(want) || q.Len() == 0 && len(q.slots) > keep {
				t.Fatalf("%d items in %d slots, want %d", q.Len(), len(q.slots), len(want))
			}
			for i := range want {
				if *q.At(i) != want[i] {
					t.Fatalf("At(%d) = %d, want %d", i, *q.At(i), want[i])
				}
			}
		}
	})
}

func TestAPoppedItemIsLetGo(t *testing.T) {
	var q Queue[*int]
	q.Push(new(int))
	if q.Pop(); q.slots[0] != nil {
		t.Error("its slot still points to it")
	}
}
