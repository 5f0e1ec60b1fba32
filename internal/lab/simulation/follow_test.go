package simulation

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/warren/warren"
)

// A follower is a mob or a beast.
type follower interface {
	ID() warren.EntityID
	Follow(warren.Following) error
	Following() warren.Following
}

func isFollowing(e follower) bool { return e.Following() != warren.Following{} }

// playFollowing is one frame of starting and stopping. A leader has the lower ID, so no cycle forms.
func (p *player) playFollowing(e follower, leaders func() warren.EntityID) {
	var f warren.Following
	switch {
	case isFollowing(e) && p.every(8*time.Second):
	case p.every(40 * time.Second):
		f = warren.Following{Leader: leaders(), Offset: warren.Vec3{X: oneOf(p.run, 0, -2, 0.5)}, Lag: oneOf(p.run, 0, time.Second/2)}
		if f.Leader == 0 || f.Leader >= e.ID() {
			return
		}
	default:
		return
	}
	p.note(e.ID(), "has it follow %+v", f)
	if err := e.Follow(f); !errors.Is(err, warren.ErrGone) {
		p.accepted("Follow", err)
	}
}

// anyBeast returns one that the player has, or zero.
func (p *player) anyBeast() warren.EntityID {
	if len(p.herd) == 0 {
		return 0
	}
	return oneOf(p.run, p.herd...).id
}

func (p *player) anyEntity() warren.EntityID {
	if ids := sortedIDs(p.shown); len(ids) > 0 && p.chance(0.7) {
		return oneOf(p.run, ids...)
	}
	return p.anyBeast()
}

// position is where the player has a mob or a beast.
func (p *player) position(id warren.EntityID) (pos warren.Vec2, ok bool) {
	for _, kind := range p.game.kinds {
		if e, ok := kind.Get(p.room, id); ok {
			return e.Value().Pos, true
		}
	}
	for _, kind := range p.game.breeds {
		if e, ok := kind.Get(p.room, id); ok {
			return e.Value().Pos, true
		}
	}
	return pos, false
}

// checkFollower demands, of a network at rest, that the player has an entity follow what its
// owner has it follow, and has it at that leader's side. It reports whether the entity follows.
func (p *player) checkFollower(h *history, e, own follower, pos warren.Vec2) bool {
	f := own.Following()
	if e.Following() != f {
		h.blame(following, "member %d has it follow %+v, and its owner %+v", p.id, e.Following(), f)
	}
	if !isFollowing(own) {
		return false
	}
	leader, ok := p.position(f.Leader)
	why := newsWaits.when(!ok && p.outages+p.cut+h.owner().cut > 0)
	if m := p.mobs[f.Leader]; m != nil {
		why = cmp.Or(why, newsWaits.when(!ok && p.mesh() && !p.reaches(m.owner())), m.undoableArrival(m.last()), m.undoableEnd(0)) // a lost owner's spawn or despawn may have reached only some
	}
	if b := p.life.beast(f.Leader); !ok && b != nil && b.owner() != nil {
		why = cmp.Or(why, newsWaits.when(p.mesh() && !p.reaches(b.owner())), b.undoableArrival(0))
	}
	if !p.judges(following, why) {
		return true
	}
	if f.Lag > 0 { // it walks its leader's drawn trail, which may end at a guess
		leader, _ = p.drawnPosition(f.Leader)
	}
	if want := (warren.Vec2{X: leader.X + f.Offset.X, Y: leader.Y}); !ok || !near(pos, want) && !near(pos, step(want, warren.Vec2{})) {
		h.blame(following, "member %d has it at %v, following %+v, which it has: %v, at %v", p.id, pos, f, ok, leader)
	}
	return true
}

// checkStillFollows demands that a beast goes on following through a handover, unless its leader may be gone.
func (p *player) checkStillFollows(s *sighting) {
	is := s.entity.Following()
	if s.follows == (warren.Following{}) && is == s.follows {
		return
	}
	why := ownerLost.when(s.orphaned.on())
	if leader := s.life.beast(s.follows.Leader); leader != nil {
		why = cmp.Or(why, entityGone.when(leader.end > 0), leader.undoableArrival(0))
	}
	if p.judges(following, why) && is != s.follows {
		s.blame(following, "member %d has it follow %+v, but it was left following %+v", p.id, is, s.follows)
	}
}

// near allows for the rounding of a follower that has stopped between two steps.
func near(a, b warren.Vec2) bool { return max(math.Abs(a.X-b.X), math.Abs(a.Y-b.Y)) <= 1.0/32 }
