package stories_test

import (
	"testing"
	"time"

	"github.com/warren/warren"
)

func TestAFollowerThatStopsOutOfViewLeavesNoGhost(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		s.settings.FarEvery = warren.Never
		ada, bo := s.pair()
		bo.SetView(viewAround(at(900, 900)))
		leader, follower := spawn(t, wolves, ada, Wolf{Pos: at(100, 100)}), spawn(t, wolves, ada, Wolf{Pos: at(500, 500)})
		s.Settle()

		// Bo goes on having the leader where it was, and so puts the follower there.
		change(t, leader, func(w *Wolf) { w.Pos = at(300, 100) })
		f := warren.Following{Leader: leader.ID(), Offset: warren.Vec3{Y: 100}}
		must(t, follower.Follow(f))
		s.Settle()
		bo.SetView(viewAround(at(100, 200)))
		s.Settle()
		s.followerAt(follower, at(100, 200), f, bo)

		must(t, follower.Follow(warren.Following{}))
		s.Run(time.Second)
		s.followerAt(follower, at(300, 200), warren.Following{}, ada, bo)
	})
}
