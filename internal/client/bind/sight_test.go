package bind

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
)

// The host's update is the judge here. Either member's call may be refused, as the wolves change hands.
func TestNoChangeToAnEntityGoesUnshown(t *testing.T) {
	h, bo := meet(t)
	random, seen := rand.New(rand.NewPCG(1, 2)), map[tag]int{}
	for frame := range 4000 {
		all := slices.Collect(wolves.All(bo))
		if len(all) < 4 {
			h.call(opPlace, 0, wolfValue(1, 2), int64(frame))
			_, _ = wolves.Spawn(bo, wolf{})
		} else {
			theirs, leader, x := all[random.IntN(len(all))], all[0].ID(), float64(frame%200)/8
			var ours uint32
			for handle, e := range h.session.rooms[h.room].entities {
				if warren.EntityID(e.ID) == theirs.ID() {
					ours = max(ours, handle)
				}
			}
			_ = theirs.Set(wolf{Pos: warren.Vec2{X: x}, HP: int32(frame / 50)})
			h.call(opSet, ours, false, wolfValue(1, x))
			deeds := []func(){
				func() { _ = theirs.Hold(nil) }, theirs.Release, theirs.Release,
				func() { h.call(opHold, ours, frame) }, func() { h.call(opRelease, uint64(theirs.ID())) },
				func() { _ = theirs.Follow(warren.Following{Leader: leader, Lag: time.Duration(frame%2) * time.Second}) },
				func() { h.call(opFollow, ours, uint64(leader), 1.0, 0.0, 0.0, 0.0) }, func() { _ = theirs.Follow(warren.Following{}) },
				func() { _ = theirs.Despawn(); h.call(opDespawn, ours) },
			}
			if i := random.IntN(10 * len(deeds)); i < len(deeds) {
				deeds[i]()
			}
		}
		if frame%500 == 450 || frame%500 == 499 {
			h.call(opEnter, 1-frame%2) // to another zone, and back
		}
		for _, r := range h.play(1).records {
			seen[r.tag]++
		}
	}
	for _, wanted := range []tag{tagOwner, tagChange, tagShow, tagDespawn, tagEnter, tagNewest, tagDrawn, tagDrawnValue, tagForget} {
		if seen[wanted] < 10 {
			t.Errorf("only %d records had tag %d", seen[wanted], wanted)
		}
	}
}
