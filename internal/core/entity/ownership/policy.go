package ownership

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// Every so often, there is a round in which views are compared.
	Every = 500 * time.Millisecond
	// Patience is how long an owner goes without Update before it reports itself idle, and how long it waits for an answer to a yield.
	Patience = 2 * time.Second
	// marginShare of its owner's view is how much nearer another member must be to take an entity.
	marginShare = 1.0 / 5
)

// Due reports whether a round falls after one tick and by another.
func Due(s wire.Settings, after, by wire.Tick) bool {
	return s.TimeOf(after)/Every != s.TimeOf(by)/Every
}

// A Candidate is a member of a zone.
type Candidate struct {
	ID     wire.MemberID
	Stay   wire.Epoch // since when it has been there
	Active bool       // it is not lost
	// View counts only if it Looks.
	View  wire.Rect
	Looks bool
	// Reach is where it may see Local entities, in a trusted room.
	Reach wire.Rect
}

// A Subject is what the choice of an entity's owner depends on.
type Subject struct {
	Control schema.Control
	// X and Y count only if it is Located. A follower is not, nor is one that is shown to only some, so that it keeps its owner.
	X, Y    float64
	Located bool
	// Audience and Local say who may see it, besides the master. Nobody else is given it.
	Audience world.Audience
	Local    bool
}

// A Crowd is the members of a zone.
type Crowd struct {
	// Trusted says that what is the master's is never a player's, even while there is no master.
	Trusted bool

	master      wire.MemberID
	members     []Candidate // in order of arrival
	index       map[wire.MemberID]int
	anyoneThere bool // and active

	watchers []watcher // the active members that have a view; by x, once sorted
	sorted   bool
}

type watcher struct {
	id   wire.MemberID
	x, y float64
}

// Reset empties the crowd.
func (c *Crowd) Reset(master wire.MemberID) {
	if c.index == nil {
		c.index = map[wire.MemberID]int{}
	}
	clear(c.index)
	*c = Crowd{Trusted: c.Trusted, master: master, members: c.members[:0], index: c.index, watchers: c.watchers[:0]}
}

// Add adds the member who arrived next.
func (c *Crowd) Add(m Candidate) {
	c.index[m.ID], c.members = len(c.members), append(c.members, m)
	c.anyoneThere = c.anyoneThere || m.Active
	if x, y := m.View.Centre(); m.Active && m.Looks {
		c.watchers, c.sorted = append(c.watchers, watcher{m.ID, x, y}), false
	}
}

// member returns the zero Candidate for one who is not there.
func (c *Crowd) member(id wire.MemberID) Candidate {
	if i, ok := c.index[id]; ok {
		return c.members[i]
	}
	return Candidate{}
}

// Choose is the policy: it returns who should own an entity, or 0 if nobody is there who may.
// The owner is 0 if the entity needs a new one.
func (c *Crowd) Choose(s Subject, owner, holder wire.MemberID) wire.MemberID {
	if c.reserves(s) {
		if !c.member(c.master).Active {
			return 0
		}
		return c.master
	}
	var nearest, incumbent wire.MemberID
	if s.Control == schema.Nearest {
		if incumbent = owner; s.Located {
			nearest = c.nearest(s, owner)
		}
	}
	for _, id := range [...]wire.MemberID{holder, nearest, incumbent, c.master, owner} {
		if c.member(id).Active && (id == owner || c.admits(s, id)) {
			return id
		}
	}
	if i := slices.IndexFunc(c.members, func(m Candidate) bool { return m.Active && c.admits(s, m.ID) }); i >= 0 {
		return c.members[i].ID
	}
	// Whoever comes back to life first should find that it has the entity.
	if c.member(c.master).ID != 0 {
		return c.master
	}
	if len(c.members) > 0 && c.admits(s, c.members[0].ID) {
		return c.members[0].ID
	}
	return 0
}

// admits reports whether a member may see an entity, and so be given it.
func (c *Crowd) admits(s Subject, id wire.MemberID) bool {
	return id == c.master || s.Audience.Has(id) && (!s.Local || !c.Trusted || c.member(id).Reach.Holds(s.X, s.Y))
}

// reserves reports whether only a trusted master may own an entity.
func (c *Crowd) reserves(s Subject) bool { return c.Trusted && s.Control != schema.Nearest }

// nearest returns the member whose view is nearest to an entity. That is the owner unless another
// is clearly nearer, so that two side by side do not trade an entity back and forth.
func (c *Crowd) nearest(s Subject, owner wire.MemberID) wire.MemberID {
	x, y := s.X, s.Y
	if !c.sorted {
		slices.SortFunc(c.watchers, func(a, b watcher) int { return cmp.Or(cmp.Compare(a.x, b.x), cmp.Compare(a.id, b.id)) })
		c.sorted = true
	}
	best, reach := owner, math.Inf(1)
	if m := c.member(owner); m.Looks {
		ownerX, ownerY := m.View.Centre()
		reach = math.Hypot(ownerX-x, ownerY-y) - m.View.Size()*marginShare
	}
	try := func(w watcher) bool {
		if d := math.Hypot(w.x-x, w.y-y); d < reach && c.admits(s, w.id) {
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
