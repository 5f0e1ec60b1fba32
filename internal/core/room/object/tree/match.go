package tree

import (
	"cmp"
	"maps"
	"slices"
)

const unmatched = -1

// A matching works out which of a slice's old elements each of its present ones is.
// A commit carries values and not the steps that made them, so the values are all there is to go by.
type matching struct {
	*Tree
	old, now []Node
	from     []int  // for each of now
	taken    []bool // for each of old
}

// match returns, for each element of now, its index in old or unmatched.
func (t *Tree) match(old, now []Node) []int {
	m := matching{t, old, now, slices.Repeat([]int{unmatched}, len(now)), make([]bool, len(old))}
	m.pairEqual()
	m.pairAlike()
	m.pairByPlace()
	return m.from
}

// pair makes now[i] the same element as old[from], if both are free.
func (m *matching) pair(i, from int) {
	if m.from[i] == unmatched && !m.taken[from] {
		m.from[i], m.taken[from] = from, true
	}
}

// pairEqual pairs the elements that have not changed. Equal ones keep their places, or else their order.
func (m *matching) pairEqual() {
	free := map[Node][]int{}
	for i, e := range m.old {
		if len(m.old) == len(m.now) && m.now[i] == e {
			m.pair(i, i)
		} else {
			free[e] = append(free[e], i)
		}
	}
	for i, e := range m.now {
		if equal := free[e]; len(equal) > 0 && m.from[i] == unmatched {
			m.pair(i, equal[0])
			free[e] = equal[1:]
		}
	}
}

// pairAlike pairs the structs that have changed by what tells them apart: a value, such as
// an ID, that no other element has in that field. A field counts for more, the more elements it tells apart.
func (m *matching) pairAlike() {
	type pairing struct{ now, old int }
	byField, owners := map[string][]pairing{}, m.owners(m.old)
	for field, i := range m.owners(m.now) {
		if from, ok := owners[field]; ok && i != unmatched && from != unmatched {
			byField[field.Name] = append(byField[field.Name], pairing{i, from})
		}
	}
	votes := map[pairing]int{}
	for _, pairings := range byField {
		for _, p := range pairings {
			votes[p] += len(pairings)
		}
	}
	distance := func(p pairing) int { return max(p.now-p.old, p.old-p.now) }
	for _, p := range slices.SortedFunc(maps.Keys(votes), func(a, b pairing) int {
		return cmp.Or(votes[b]-votes[a], distance(a)-distance(b), a.now-b.now, a.old-b.old)
	}) {
		if !m.strangers(m.old[p.old], m.now[p.now]) {
			m.pair(p.now, p.old)
		}
	}
}

// owners returns which element has each value of each field, or unmatched if several have.
func (m *matching) owners(elems []Node) map[Field]int {
	owners := map[Field]int{}
	for i, e := range elems {
		for r := m.record(e); r.value != ""; r.advance() {
			field := Field{r.name.key, r.value}
			if _, shared := owners[field]; shared {
				owners[field] = unmatched
			} else if len(owners) < maxMatched {
				owners[field] = i
			}
		}
	}
	return owners
}

// strangers reports whether two structs share no more than chance would give: a sword and a
// shield may both have a Count of 1. They then differ in text, and in at least half of their fields.
func (m *matching) strangers(a, b Node) bool {
	agreement, text := 0, false
	for r, other := m.record(a), m.record(b); r.value != ""; r.advance() {
		switch same := other.take(r.name.key) == r.value; {
		case same && r.value.Kind() == String:
			return false
		case same:
			agreement++
		default:
			agreement, text = agreement-1, text || r.value.Kind() == String
		}
	}
	return text && agreement <= 0
}

// pairByPlace takes each element that is left for one that stood between the same two neighbours.
func (m *matching) pairByPlace() {
	first, oldFirst := 0, 0 // just after the last element that was paired
	for i := range len(m.now) + 1 {
		from := len(m.old)
		if i < len(m.now) {
			from = m.from[i]
		}
		if from == unmatched {
			continue
		}
		if first < i && oldFirst < from && !slices.Contains(m.taken[oldFirst:from], true) {
			for j := range min(i-first, from-oldFirst) {
				m.pair(first+j, oldFirst+j)
			}
		}
		first, oldFirst = i+1, from+1
	}
}
