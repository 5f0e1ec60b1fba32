// Package prefetch asks the processor for memory before it is used.
//
// A server comes back to a member ten times a second, by when little of it is in any cache. Following its
// pointers then waits for main memory at each one, dozens of times in a row, which is most of what a member costs.
// Asked for together, they come ten times as fast. So after each piece of work the parts of a member list
// their footprint, and the server asks for that whole list before it does the same work again.
//
// It is only a hint. A list that is out of date costs time, keeps nothing alive, and changes no result.
package prefetch

import (
	"iter"
	"reflect"
	"unsafe"
)

const (
	line = 64 // bytes that a processor fetches together
	// maxSpan of anything is listed. What is longer is read in order, which the processor foresees by itself.
	maxSpan = (line - 2) * line
)

// A List holds places in memory, and ignores those that it has no room for. The zero List is empty.
type List struct {
	n int
	// Each is the address of a first line, plus the number of lines.
	spans [55]uintptr
}

// Reset empties the list.
func (l *List) Reset() { l.n = 0 }

// Fetch asks for all that is listed, and does not wait.
func (l *List) Fetch() { fetch(&l.spans[0], l.n) }

// Add lists what p points to, if anything.
func Add[T any](l *List, p *T) { l.add(unsafe.Pointer(p), unsafe.Sizeof(*p)) }

// AddSlice lists a slice's elements, and the place of the next.
func AddSlice[T any](l *List, s []T) {
	p := unsafe.SliceData(s)
	l.add(unsafe.Pointer(p), uintptr(min(len(s)+1, cap(s)))*unsafe.Sizeof(*p))
}

// AddOpaque is Add for a pointer whose type is another package's secret.
func AddOpaque(l *List, p any) {
	if v := reflect.ValueOf(p); v.Kind() == reflect.Pointer {
		l.add(v.UnsafePointer(), v.Type().Elem().Size())
	}
}

func (l *List) add(p unsafe.Pointer, size uintptr) {
	if p != nil && size != 0 && l.n < len(l.spans) {
		l.spans[l.n] = span(p, size)
		l.n++
	}
}

func span(p unsafe.Pointer, size uintptr) uintptr {
	first := uintptr(p) &^ (line - 1)
	return first + (uintptr(p)+min(size, maxSpan)-first+line-1)/line
}

// Ahead yields each item once its list has been asked for, and that of the next. The lists must themselves be asked for before that.
func Ahead[T any](items []T, listOf func(T) *List) iter.Seq[T] {
	return func(yield func(T) bool) {
		for i := -2; i < len(items); i++ {
			if i+2 < len(items) {
				list := span(unsafe.Pointer(listOf(items[i+2])), unsafe.Sizeof(List{}))
				fetch(&list, 1)
			}
			if i+1 >= 0 && i+1 < len(items) {
				listOf(items[i+1]).Fetch()
			}
			if i >= 0 && !yield(items[i]) {
				return
			}
		}
	}
}

// Each asks for many items' memory just before it is used, by way of an empty list. A stage may follow the pointers in what the last has listed.
func Each[T any](l *List, items []T, stages ...func(T, *List)) {
	const few, perItem = 4, 8
	if !works || len(items) < few {
		return
	}
	for _, stage := range stages {
		for i, item := range items {
			if stage(item, l); l.n > len(l.spans)-perItem || i == len(items)-1 {
				l.Fetch()
				l.Reset()
			}
		}
	}
}
