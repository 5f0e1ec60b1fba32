// Package due keeps things in the order in which they fall due.
package due

import (
	"container/heap"
	"time"
)

// An Entry is a Value's place in a Heap. It must not move while it is there.
type Entry[T any] struct {
	Value T
	At    time.Duration
	Rank  uint64 // of those that are due together, the lowest comes first
	place int    // from 1, or 0 if it is in no Heap
}

// Waiting reports whether the entry is in a Heap.
func (e *Entry[T]) Waiting() bool { return e.place != 0 }

// A Heap finds the entry that is due first. The zero Heap is empty.
type Heap[T any] struct{ entries entries[T] }

// First returns that entry, or nil if there is none.
func (h *Heap[T]) First() *Entry[T] {
	if len(h.entries) == 0 {
		return nil
	}
	return h.entries[0].Entry
}

// Set adds an entry that is due at a time, or moves it there.
func (h *Heap[T]) Set(e *Entry[T], at time.Duration) {
	e.At = at
	if e.Waiting() {
		h.entries[e.place-1].at = at
		heap.Fix(&h.entries, e.place-1)
	} else {
		heap.Push(&h.entries, e)
	}
}

// Remove takes an entry out, if it is waiting.
func (h *Heap[T]) Remove(e *Entry[T]) {
	if e.Waiting() {
		heap.Remove(&h.entries, e.place-1)
	}
}

// Reorder must follow any change to At but by Set. It is quicker than a Set of every entry.
func (h *Heap[T]) Reorder() {
	for i := range h.entries {
		h.entries[i].at = h.entries[i].At
	}
	heap.Init(&h.entries)
}

// entries implements heap.Interface.
type entries[T any] []slot[T]

// A slot repeats its entry's time, so that finding a place reads no other entry's memory.
type slot[T any] struct {
	*Entry[T]
	at time.Duration
}

func (es entries[T]) Len() int { return len(es) }

func (es entries[T]) Less(i, j int) bool {
	a, b := es[i], es[j]
	return a.at < b.at || a.at == b.at && a.Rank < b.Rank
}

func (es entries[T]) Swap(i, j int) {
	es[i], es[j] = es[j], es[i]
	es[i].place, es[j].place = i+1, j+1
}

func (es *entries[T]) Push(x any) {
	e := x.(*Entry[T])
	*es = append(*es, slot[T]{e, e.At})
	e.place = len(*es)
}

func (es *entries[T]) Pop() any {
	last := len(*es) - 1
	e := (*es)[last].Entry
	e.place, (*es)[last], *es = 0, slot[T]{}, (*es)[:last]
	return e
}
