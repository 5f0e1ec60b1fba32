package replica

import (
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
)

func TestOnACleanLinkAnEventComesInThePacketOfTheChangeBeforeIt(t *testing.T) {
	sc := newScene(t, testSchema(t), 25)
	goblin, _ := sc.spawn("goblin", 1, 1)
	sc.run(5)
	sc.change(goblin, 0, "HP", 40)
	sc.owner.SendEvent(sc.now, 1, []byte{wire.MsgEvent}, false)
	sc.owner.Push()
	sc.deliver(flying{to: sc.viewer, packet: sc.owner.Link.Next(sc.now, nil)})
	events := 0
	sc.viewer.ReadEvents(func([]byte) bool {
		events++
		return true
	})
	if events != 1 || !sc.current(goblin) {
		t.Errorf("one packet brought %d events, and the change: %v", events, sc.current(goblin))
	}
}

func TestAnEventWaitsForAChangeWhoseDespawnIsInALaterBatch(t *testing.T) {
	sc := newScene(t, testSchema(t), 25)
	goblin, _ := sc.spawn("goblin", 1, 1)
	sc.run(5)
	sc.change(goblin, 0, "HP", 40)
	sc.owner.SendEvent(sc.now, 1, []byte{wire.MsgEvent}, false)
	for range 3 * maxBatch / 50_000 {
		scroll, _ := sc.spawn("scroll", 1, 1)
		sc.change(scroll, 0, "Text", strings.Repeat("x", 50_000))
	}
	sc.zone.Despawn(goblin, 0)

	events := 0
	sc.received = func() {
		sc.viewer.ReadEvents(func([]byte) bool {
			if events++; !sc.current(goblin) {
				t.Error("the event came before the goblin was hurt")
			}
			return true
		})
	}
	if sc.heal(); events != 1 || sc.viewer.in.changes != sc.owner.Changes() {
		t.Errorf("%d events came, and %d of %d changes", events, sc.viewer.in.changes, sc.owner.Changes())
	}
}

// The scrolls' hit points take far more bits than backlogCost guesses.
func TestEntitiesMoveThoughEveryBatchTakesTheBulkStream(t *testing.T) {
	sc := newScene(t, testSchema(t), 25)
	var scrolls []*world.Entity
	for range 150 {
		e, _ := sc.spawn("scroll", 1, 1)
		scrolls = append(scrolls, e)
	}
	sc.run(10)
	for tick := range 20 {
		for _, e := range scrolls {
			v := e.Kind.New()
			sc.change(e, 0, "HP", sc.random.Int64()|1<<62)
			sc.move(e, &v, float64(tick), 1)
		}
		if sc.step(); tick > 0 && !sc.current(scrolls[0]) {
			t.Fatalf("in tick %d the viewer is behind", tick)
		}
	}
	if n := sc.owner.Link.Sent(link.Bulk); n < 20 {
		t.Errorf("only %d batches took the bulk stream", n)
	}
}

func TestMotionDoesNotPileUpBehindABatchThatIsOverdue(t *testing.T) {
	sc := newScene(t, testSchema(t), 25)
	scroll, v := sc.spawn("scroll", 1, 1)
	sc.run(5)
	sc.change(scroll, 0, "Text", strings.Repeat("x", 950))
	sc.drop = func(packet []byte) bool { return len(packet) > 900 }
	for tick := range 100 {
		sc.move(scroll, v, float64(tick), 1)
		sc.step()
	}
	waiting := len(sc.viewer.in.motion)
	sc.drop = nil
	if sc.heal(); waiting == 0 || waiting > maxEarlyMotion/2 || !sc.current(scroll) {
		t.Errorf("%d packets of motion waited, and the viewer caught up: %v", waiting, sc.current(scroll))
	}
}

func TestMotionThatCannotBeReadIsNeverAcknowledged(t *testing.T) {
	sc := newScene(t, testSchema(t), 25)
	refused, v := sc.spawn("goblin", 1, 1)
	goblin, _ := sc.spawn("goblin", 1, 1)
	sc.run(5)
	sc.viewer.Discard(sc.seen[refused.ID])
	sc.run(10)

	// The change is lost, so the motion after it comes early.
	sc.change(goblin, 0, "HP", 40)
	sc.owner.Release()
	sc.owner.Link.Next(sc.now, nil)
	sc.move(refused, v, 2, 1)
	sc.move(goblin, v, 2, 1)
	sc.run(5)
	sc.zone.Despawn(refused, 0)
	if sc.heal(); !sc.current(goblin) || len(sc.viewer.in.stubs) != 0 {
		t.Errorf("the goblin is current: %v, and %d stubs are kept", sc.current(goblin), len(sc.viewer.in.stubs))
	}
}

func TestEntitiesThatHaveGoneTakeNoMemory(t *testing.T) {
	for _, how := range []string{"kept", "unseen", "discarded", "discarded while motion waits"} {
		t.Run(how, func(t *testing.T) {
			sc := newScene(t, testSchema(t), 25)
			if strings.HasPrefix(how, "discarded") {
				sc.hear = func(_ time.Duration, r *Replica, _ News) { sc.viewer.Discard(r) }
			}
			if strings.HasSuffix(how, "waits") {
				sc.viewer.in.motion = []early{{after: 1 << 40}}
			}
			for range 50 {
				goblin, v := sc.spawn("goblin", 1, 1)
				if how != "unseen" {
					sc.step()
				}
				sc.move(goblin, v, 2, 2)
				sc.zone.Despawn(goblin, 0)
				sc.step()
			}
			if in := &sc.viewer.in; len(sc.seen) != 50 || in.memory != 0 || len(in.discarded) != 0 || len(in.stubs) != 0 {
				t.Errorf("after %d goblins, %d bytes are counted, %d replicas kept and %d stubs", len(sc.seen), in.memory, len(in.discarded), len(in.stubs))
			}
		})
	}
}

func TestADespawnedEntityIsKeptUntilTheViewerHasItOrIsClosed(t *testing.T) {
	for name, end := range map[string]func(*scene){
		"healed": (*scene).heal,
		"closed": func(sc *scene) { sc.owner.Close() },
		"moved":  func(sc *scene) { sc.owner.Serve(sc.now, new(world.Zone), sc.tick, 2) },
	} {
		sc := newScene(t, testSchema(t), 25)
		goblin, _ := sc.spawn("goblin", 1, 1)
		sc.run(5)
		sc.loss = 1
		sc.zone.Despawn(goblin, 0)
		sc.run(5)
		before := goblin.Unburied
		if end(sc); before != 1 || goblin.Unburied != 0 {
			t.Errorf("%s: %d viewers kept it before, and %d after", name, before, goblin.Unburied)
		}
	}
}
