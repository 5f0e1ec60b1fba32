package simulation

import (
	"cmp"
	"math"
	"slices"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// checkHerds demands, of a healed network, that all in a zone agree on its beasts, and that each has the right owner.
func (r *run) checkHerds() {
	for end := r.now() + returnWithin; len(r.where((*player).inDoubt)) > 0; r.net.Run(virtual.Frame) {
		if r.now() > end {
			r.failed(rightOwner, "member %d still counts as lost", r.where((*player).inDoubt)[0].id)
			break
		}
	}
	for _, p := range r.inReach() {
		if p.asking || p.moves.on() {
			r.broken(3, "member %d still waits for a Hold: %v, or to enter a zone: %v", p.id, p.asking, p.moves.on())
		}
	}
	for _, l := range r.lives {
		present := slices.DeleteFunc(r.inReach(), func(p *player) bool { return p.life != l })
		for _, b := range l.beasts {
			if len(present) > 0 && b.checkFinalValue(present) {
				b.checkOwner(present)
			}
		}
	}
}

// checkFinalValue demands that a beast is as its last write left it, and reports whether it is alive.
func (b *beastHistory) checkFinalValue(present []*player) bool {
	e, alive := b.kind.Get(present[0].room, b.id)
	for _, p := range present {
		if _, ok := b.kind.Get(p.room, b.id); ok != alive {
			b.blame(finalValue, "member %d has it: %v, and member %d: %v", p.id, ok, present[0].id, alive)
		}
	}
	if !b.despawned() && !b.orphaned.on() { // a rightful owner has settled what was undone
		if b.run.judges(finalValue, none); !alive || e.Value().Write != b.left.Write {
			b.blame(finalValue, "member %d has it: %v, but not as write %d left it", present[0].id, alive, b.left.Write)
		}
		return alive
	}
	// It may also be as any later write left it that builds on the last firm one.
	firm, why, mayBeGone := b.firm(), none, false
	for i := max(firm, 0); i <= b.last(); i++ {
		if b.builds(i, firm) {
			why, mayBeGone = cmp.Or(why, b.undoable(i)), mayBeGone || b.writes[i].despawn
		}
	}
	b.run.judges(finalValue, why)
	if alive && !b.builds(e.Value().Write, firm) || !alive && !mayBeGone && firm >= 0 {
		b.blame(finalValue, "member %d has it: %v, but not as write %d left it", present[0].id, alive, firm)
	}
	return alive
}

func (b *beastHistory) checkOwner(present []*player) {
	owner := b.owner()
	if !slices.Contains(present, owner) || !b.inHand() {
		b.blame(rightOwner, "nobody has it as its own")
		return
	}
	own, _ := b.kind.Get(owner.room, b.id)
	want := own.Value()
	for _, p := range present {
		e, _ := b.kind.Get(p.room, b.id)
		v := e.Value()
		placed := p.checkFollower(&b.history, e, own, v.Pos) || near(v.Pos, want.Pos) || !p.sees(want.Pos, v.Pos)
		if v.Write != want.Write || !placed || e.Owner() != owner.id {
			b.blame(finalValue, "member %d has %+v as member %d's, where its owner, member %d, has %+v", p.id, v, e.Owner(), owner.id, want)
		}
		switch {
		case !p.judges(rightOwner, follows.when(b.kind == b.run.game.nearest && isFollowing(own))):
		case b.kind != b.run.game.nearest && owner.id != p.room.Master():
			b.blame(rightOwner, "member %d owns it, though the master is member %d", owner.id, p.room.Master())
		case b.kind == b.run.game.nearest && p.looked && (!owner.looked || p.distance(want.Pos) < owner.distance(want.Pos)-owner.margin()):
			b.blame(rightOwner, "at %v it is member %d's, viewing %v, and not member %d's, viewing %v", want.Pos, owner.id, owner.view, p.id, p.view)
		}
	}
}

// distance is from the centre of the player's view.
func (p *player) distance(to warren.Vec2) float64 {
	return math.Hypot((p.view.Min.X+p.view.Max.X)/2-to.X, (p.view.Min.Y+p.view.Max.Y)/2-to.Y)
}

// margin is how much nearer another must be to take this player's beast: a fifth
// of its view, and an eighth for the coarseness with which views are told.
func (p *player) margin() float64 { return (p.view.Max.X - p.view.Min.X) * (1.0/5 + 1.0/8) }
