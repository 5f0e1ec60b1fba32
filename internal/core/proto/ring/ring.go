// Package ring is a first-in, first-out queue that reuses its memory.
package ring

import "github.com/warren/warren/internal/core/proto/prefetch"

// A queue of more than keep slots shrinks as it drains, so that one burst does not set a link's memory for good.
const keep = 256

// A Queue grows as needed. The zero Queue is empty and ready to use.
type Queue[T any] struct {
	slots   []T // its length is a power of two
	head, n int
}

// Len is the number of items.
func (q *Queue[T]) Len() int { return q.n }

// At is item i, counting from the oldest. The pointer is good until the next Push or Pop.
func (q *Queue[T]) At(i int) *T { return &q.slots[(q.head+i)&(len(q.slots)-1)] }

// Push adds v as the newest item.
func (q *Queue[T]) Push(v T) {
	if q.n == len(q.slots) {
		q.resize(max(4, 2*q.n))
	}
	q.n++
	*q.At(q.n - 1) = v
}

// Pop removes and returns the oldest item. The queue must not be empty.
func (q *Queue[T]) Pop() T {
	var zero T
	v := *q.At(0)
	*q.At(0) = zero
	q.head = (q.head + 1) & (len(q.slots) - 1)
	q.n--
	if len(q.slots) > keep && q.n < len(q.slots)/4 {
		q.resize(len(q.slots) / 2)
	}
	return v
}

func (q *Queue[T]) resize(slots int) {
	moved := make([]T, slots)
	copy(moved[copy(moved[:q.n], q.slots[q.head:]):q.n], q.slots)
	q.slots, q.head = moved, 0
}

// Emptied returns s with no length, keeping its memory unless a burst made that large.
func Emptied[T any](s []T) []T {
	const maxKept = 1024
	if cap(s) > maxKept && len(s) < cap(s)/4 {
		return nil
	}
	clear(s)
	return s[:0]
}

// Footprint lists a short queue's memory, or the head of a long one.
func (q *Queue[T]) Footprint(l *prefetch.List) {
	const short = 8
	if len(q.slots) <= short {
		prefetch.AddSlice(l, q.slots)
	} else {
		prefetch.AddSlice(l, q.slots[q.head:min(q.head+short/2, len(q.slots))])
	}
}
