// Package ownership decides who should own an entity, and carries it there.
//
// An owner stops writing and yields the entity, with its last value, to the
// server. The server starts a new term, and sends a deed to everyone in the
// zone; the heir's has the value. When an owner is lost, the server's copy is used.
package ownership

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// Every so often, owners are compared and handovers go out in a batch.
	Every = 500 * time.Millisecond
	// Patience is how long an owner may leave its game without Update, and how
	// long a yield or a move may go unanswered, before the owner counts as lost.
	Patience = 2 * time.Second
	// marginShare of its owner's view is how much nearer another member must be to take an entity.
	marginShare = 1.0 / 5
)

// Due reports whether a batch falls after one tick and by another.
func Due(s wire.Settings, after, by wire.Tick) bool {
	return s.TimeOf(after)/Every != s.TimeOf(by)/Every
}

// A Crowd is the members of a zone who could own an entity, by where they are looking.
type Crowd struct {
	watchers []watcher // by x, once sorted
	byID     map[wire.MemberID]watcher
	sorted   bool
}

type watcher struct {
	id           wire.MemberID
	x, y, margin float64
}

// Reset empties the crowd.
func (c *Crowd) Reset() {
	c.watchers = c.watchers[:0]
	clear(c.byID)
}

// Add adds a member with a view. One without is the last choice, and is left out.
func (c *Crowd) Add(id wire.MemberID, view wire.Rect) {
	if c.byID == nil {
		c.byID = map[wire.MemberID]watcher{}
	}
	x, y := view.Centre()
	w := watcher{id, x, y, view.Size() * marginShare}
	c.watchers, c.byID[id], c.sorted = append(c.watchers, w), w, false
}

// Nearest returns who should own an entity at a point. That is its owner unless
// another member is clearly nearer, so that two side by side do not trade it back and forth.
func (c *Crowd) Nearest(x, y float64, owner wire.MemberID) wire.MemberID {
	if !c.sorted {
		slices.SortFunc(c.watchers, func(a, b watcher) int { return cmp.Or(cmp.Compare(a.x, b.x), cmp.Compare(a.id, b.id)) })
		c.sorted = true
	}
	best, reach := owner, math.Inf(1)
	if w, ok := c.byID[owner]; ok {
		reach = math.Hypot(w.x-x, w.y-y) - w.margin
	}
	try := func(w watcher) bool {
		if d := math.Hypot(w.x-x, w.y-y); d < reach {
			best, reach = w.id, d
		}
		return math.Abs(w.x-x) < reach
	}
	middle, _ := slices.BinarySearchFunc(c.watchers, x, func(w watcher, x float64) int { return cmp.Compare(w.x, x) })
	for i := middle; i < len(c.watchers) && try(c.watchers[i]); i++ {
	}
	for i := middle - 1; i >= 0 && try(c.watchers[i]); i-- {
	}
	return best
}
