package workload

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/warren/warren"
)

func TestJoiningALevelMeetsItsTarget(t *testing.T) {
	result, err := Join(t.Context(), serve(t), Options{Seed: 1, Duration: tick})
	if err != nil {
		t.Fatal(err)
	}
	// The values alone take 9 bits each.
	if c := result.Join; c.Level.Objects != 1590 || c.Level.Beyond < 1500*9/8 || c.Level.Beyond > 4000 || c.Serial == 0 || c.Pipelined == 0 {
		t.Fatalf("got %+v, want 1,590 objects in at most 4,000 bytes, and commits", c)
	}
}

func TestAJoinerWithWrongObjectsIsCaught(t *testing.T) {
	d, l := newDungeon(), newLevel(rand.New(rand.NewPCG(1, 0)), 1)
	r := &joinRun{dungeon: d, url: warren.Offline}
	err := r.visit(t.Context(), "level", func(room *warren.Room) error {
		if err := commitAll(t.Context(), room, d.edits(l)); err != nil {
			return err
		}
		right := d.compare(room, l)
		l.doors[levelDoors] = door{Open: true}
		missing := d.compare(room, l)
		l.props = nil
		if extra := d.compare(room, l); right != "" || !strings.Contains(missing, "door 200") || !strings.Contains(extra, "1500 of") {
			t.Errorf("the right level gave %q, a missing door %q, and extra props %q", right, missing, extra)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
