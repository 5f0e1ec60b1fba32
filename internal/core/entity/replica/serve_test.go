package replica

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/wire"
)

// listen reads the viewer's streams, and returns the epoch of the last MsgServed, or 0.
func (sc *scene) listen() (served wire.Epoch) {
	sc.viewer.ReadControl(func([]byte) bool { return true })
	sc.viewer.ReadEvents(func(msg []byte) bool {
		if msg[0] == wire.MsgServed {
			served = wire.Epoch(wire.Number(msg))
		}
		return true
	})
	return served
}

func TestServedFindsTheViewerWithAllOfTheNewZoneAndNothingOfTheOld(t *testing.T) {
	s := testSchema(t)
	rapid.Check(t, func(t *rapid.T) {
		sc := newScene(t, s, 1)
		sc.random = rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		sc.loss = rapid.SampledFrom([]float64{0, 0.3}).Draw(t, "loss")
		sc.lag = rapid.SampledFrom([]time.Duration{0, 300 * time.Millisecond}).Draw(t, "lag")
		sc.jitter = rapid.SampledFrom([]time.Duration{0, 500 * time.Millisecond}).Draw(t, "jitter")

		var goblins []*world.Entity
		var want []wire.EntityID
		play := func() wire.Epoch {
			for _, e := range goblins {
				v := e.Kind.New()
				sc.move(e, &v, float64(sc.tick%256), 1)
			}
			sc.step()
			return sc.listen()
		}
		// The zones before the last are left at any moment, with packets in the air.
		const last = 4
		for epoch := wire.Epoch(2); epoch <= last; epoch++ {
			for range rapid.IntRange(0, 12).Draw(t, "ticks") {
				play()
			}
			sc.zone, goblins, want = world.Zone{}, nil, nil
			for range rapid.SampledFrom([]int{0, 3, 200}).Draw(t, "goblins") {
				e, _ := sc.spawn("goblin", 1, 1)
				goblins, want = append(goblins, e), append(want, e.ID)
			}
			sc.owner.Serve(sc.now, &sc.zone, sc.tick, epoch)
			sc.owner.Served(epoch)
		}
		for play() != last {
			if sc.tick > 1000 {
				t.Fatalf("the last zone was never served")
			}
		}
		check := func(when string) {
			var got []wire.EntityID
			for _, r := range sc.viewer.Replicas() {
				got = append(got, r.ID)
			}
			if !slices.Equal(got, want) || sc.viewer.Serving() != last {
				t.Fatalf("%s the viewer holds %v of epoch %d, want %v", when, got, sc.viewer.Serving(), want)
			}
		}
		check("when served")

		sc.loss = 0
		for i := 0; i < 10 || !sc.owner.Current(); i++ {
			if sc.step(); i == 1000 {
				t.Fatalf("the owner never finished")
			}
		}
		check("in the end")
		for _, e := range goblins {
			if !sc.current(e) {
				t.Fatalf("entity %d did not converge", e.ID)
			}
		}
		for id, r := range sc.seen {
			if old := !slices.Contains(want, id); r.Gone != old || r.Withdrawn != old {
				t.Fatalf("entity %d is of an old zone: %v, gone: %v, withdrawn: %v", id, old, r.Gone, r.Withdrawn)
			}
		}
	})
}

func TestAPausedPeerHoldsBackEntitiesAndServed(t *testing.T) {
	sc := newScene(t, testSchema(t), 25)
	sc.owner.Pause(true)
	goblin, _ := sc.spawn("goblin", 1, 1)
	sc.owner.Served(1)
	if sc.run(5); sc.listen() != 0 || len(sc.seen) > 0 {
		t.Fatalf("a paused peer sent Served, or %d entities", len(sc.seen))
	}
	sc.owner.Pause(false)
	if sc.run(5); sc.listen() != 1 || !sc.current(goblin) {
		t.Fatal("the zone was not served after the pause")
	}
}

func TestFollowingAndWithdrawalReachTheViewer(t *testing.T) {
	sc := newScene(t, testSchema(t), 25)
	sc.loss = 0.3
	goblin, _ := sc.spawn("goblin", 1, 1)
	for _, f := range []*world.Following{{Leader: 9}, {Leader: 9, Offset: [3]float64{1: 2}, Lag: time.Second}, {Leader: 9, Walks: true}, nil} {
		sc.zone.SetState(goblin, world.State{State: goblin.State, Following: f})
		if sc.run(30); !sc.seen[goblin.ID].Following.Equal(f) {
			t.Fatalf("the goblin follows %+v, want %+v", sc.seen[goblin.ID].Following, f)
		}
	}
	sc.zone.Withdraw(goblin)
	if sc.run(30); !sc.seen[goblin.ID].Gone || !sc.seen[goblin.ID].Withdrawn {
		t.Errorf("the goblin is %+v, want it withdrawn", sc.seen[goblin.ID])
	}
}

func TestAViewerHearsOfAnEntityOnlyWhileAnotherOwnsIt(t *testing.T) {
	const viewer = 2
	sc := newScene(t, testSchema(t), 1)
	sc.owner.out.options.Viewer = viewer
	k := sc.schema.Kind("goblin")
	v := k.New()
	id := world.Identity{ID: wire.PlacedID(0, 0), Kind: k, Owner: viewer, Term: wire.Term{Epoch: 1}}
	goblin := sc.zone.Spawn(id, world.State{State: v.State}, world.Mark{}, v.Motion)
	sc.run(5)

	var heard News
	sc.hear = func(_ time.Duration, _ *Replica, news News) { heard |= news }
	sc.set(k, &v, "HP", 40)
	sc.zone.SetState(goblin, world.State{State: v.State})
	sc.move(goblin, &v, 5, 5)
	if sc.run(5); heard != 0 {
		t.Fatalf("the viewer heard %05b of its own writes", heard)
	}

	sc.zone.HandOn(goblin, 3, wire.Term{Epoch: 1, Handovers: 1})
	sc.loss = 1
	sc.run(3)
	sc.loss = 0
	if sc.run(30); heard&HandedOn == 0 || sc.seen[id.ID].Identity != goblin.Identity || !sc.current(goblin) {
		t.Errorf("after the handover the viewer heard %05b and has %+v", heard, sc.seen[id.ID])
	}
}

func FuzzView(f *testing.F) {
	f.Add([]byte{})
	f.Add(lookAt(20, 20).Marshal())
	f.Fuzz(func(t *testing.T, data []byte) {
		v := ParseView(data)
		if again := ParseView(v.Marshal()); again != v {
			t.Fatalf("%+v reads back as %+v", v, again)
		}
	})
}
