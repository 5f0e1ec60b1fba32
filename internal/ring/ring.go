// Package ring is a first-in, first-out queue that reuses its memory.
package ring

// keep is the most slots that an emptied queue holds on to, so that one burst
// does not set a link's memory for good.
const keep = 1024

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
		grown := make([]T, max(4, 2*q.n))
		copy(grown[copy(grown, q.slots[q.head:]):], q.slots[:q.head])
		q.slots, q.head = grown, 0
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
	if q.n == 0 && len(q.slots) > keep {
		*q = Queue[T]{}
	}
	return v
}
