package replica

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

func hpOf(k *schema.Kind, state schema.Part) int64 { return k.State.Get(state, "HP").(int64) }

// change sets a field of an entity's state, at a moment or with 0 at none.
func (sc *scene) change(e *world.Entity, at time.Duration, field string, to any) {
	v := e.Kind.New()
	v.State.CopyFrom(e.State)
	sc.set(e.Kind, &v, field, to)
	sc.zone.SetState(e, world.State{At: at, State: v.State, Following: e.Following})
}

// A look tells an entity's states apart, since hit points only rise and a text is one letter repeated.
type look struct {
	hp   int64
	text int
}

func lookOf(k *schema.Kind, state schema.Part) look {
	return look{hpOf(k, state), len(strings.Join(state.Blobs, ""))}
}

// A brawl is a scene in which two members spawn, hurt, move and despawn entities, in ticks and between them.
// Its backlog stays under maxBatch.
type brawl struct {
	*scene
	living, all []*world.Entity
	// did follows everything that an entity's owner does.
	did func(e *world.Entity)
}

func newBrawl(t *rapid.T, s *schema.Schema) *brawl {
	b := &brawl{scene: newScene(t, s, rapid.SampledFrom([]int{1, 25}).Draw(t, "farEvery"))}
	b.drawWeather(t)
	if rapid.Bool().Draw(t, "scoped") {
		b.viewer.SetView(lookAt(30, 20))
	}
	return b
}

func (b *brawl) act() {
	const crowd = 16
	if len(b.living) < crowd {
		k := b.schema.Kinds[b.random.IntN(2)]
		b.spawned++
		id := world.Identity{ID: wire.SpawnedID(0, b.spawned), Kind: k, Owner: wire.MemberID(1 + b.random.IntN(2)), Term: wire.Term{Epoch: 1}}
		e := b.zone.Spawn(id, world.State{State: k.New().State}, world.Mark{Tick: b.tick, Rest: true}, k.New().Motion)
		b.living, b.all = append(b.living, e), append(b.all, e)
		b.did(e)
		return
	}
	i := b.random.IntN(crowd)
	switch e, roll := b.living[i], b.random.IntN(30); {
	case roll == 0:
		b.zone.Despawn(e, 0)
		b.living = slices.Delete(b.living, i, i+1)
		b.did(e)
	case roll < 3 && e.Kind.Name == "scroll":
		b.change(e, 0, "Text", strings.Repeat("x", b.random.IntN(6000)))
		b.did(e)
	case roll < 12:
		b.change(e, 0, "HP", hpOf(e.Kind, e.State)+1)
		b.did(e)
	default:
		v := e.Kind.New()
		b.move(e, &v, 100*b.random.Float64(), 20)
		b.did(e)
	}
}

func (b *brawl) play() {
	for range 80 {
		for range b.random.IntN(16) {
			if b.act(); b.random.IntN(10) == 0 {
				b.owner.Release()
				b.flush(b.owner, b.viewer)
			}
		}
		b.step()
	}
	b.heal()
}

func TestTheViewerAlwaysHoldsTheZoneAsItWasAtOneMoment(t *testing.T) {
	s := testSchema(t)
	rapid.Check(t, func(t *rapid.T) {
		b := newBrawl(t, s)
		moments := []map[wire.EntityID]look{{}} // from the viewer's on
		b.did = func(*world.Entity) {
			zone := map[wire.EntityID]look{}
			for _, e := range b.living {
				zone[e.ID] = lookOf(e.Kind, e.State)
			}
			if !maps.Equal(zone, moments[len(moments)-1]) {
				moments = append(moments, zone)
			}
		}
		held := map[wire.EntityID]look{}
		b.received = func() {
			clear(held)
			for _, r := range b.viewer.Replicas() {
				held[r.ID] = lookOf(r.Kind, r.State)
			}
			i := slices.IndexFunc(moments, func(zone map[wire.EntityID]look) bool { return maps.Equal(zone, held) })
			if i < 0 {
				t.Fatalf("at %v the viewer holds %v, which the zone has not been since %v", b.now, held, moments[0])
			}
			moments = moments[i:]
		}
		b.play()
		if last := moments[len(moments)-1]; !maps.Equal(held, last) {
			t.Fatalf("the viewer ends with %v, want %v", held, last)
		}
	})
}

func TestAMessageIsNeverReadBeforeItsSendersEarlierChanges(t *testing.T) {
	s := testSchema(t)
	rapid.Check(t, func(t *rapid.T) {
		b := newBrawl(t, s)
		type deed struct {
			e    *world.Entity
			hp   int64
			gone bool
		}
		var before [][]deed // each message
		unread := map[uint64]bool{}
		b.did = func(last *world.Entity) {
			if b.random.IntN(8) != 0 {
				return
			}
			var deeds []deed
			for _, e := range b.all {
				if e.Owner == last.Owner {
					deeds = append(deeds, deed{e, hpOf(e.Kind, e.State), e.Gone})
				}
			}
			n := uint64(len(before))
			before = append(before, deeds)
			switch msg := wire.Numbered(wire.MsgEvent, n); b.random.IntN(3) {
			case 0:
				b.owner.SendEvent(b.now, last.Owner, msg, true)
			case 1:
				unread[n] = b.owner.SendEvent(b.now, last.Owner, msg, false)
			default:
				unread[n] = b.owner.SendControl(last.Owner, msg)
			}
		}
		take := func(msg []byte) bool {
			n := wire.Number(msg)
			for _, d := range before[n] {
				r := b.seen[d.e.ID]
				// One that came and went while the path was blocked is never sent.
				if r == nil && !d.e.Gone || r != nil && (hpOf(r.Kind, r.State) < d.hp || d.gone && !r.Gone) {
					t.Fatalf("message %d followed entity %d at %d HP, gone: %v, and finds %+v", n, d.e.ID, d.hp, d.gone, r)
				}
			}
			delete(unread, n)
			return true
		}
		b.received = func() {
			b.viewer.ReadControl(take)
			b.viewer.ReadEvents(take)
		}
		if b.play(); len(unread) > 0 {
			t.Fatalf("messages %v never came", unread)
		}
	})
}

func TestASampleNeverComesBeforeTheChangeThatPrecededIt(t *testing.T) {
	s := testSchema(t)
	rapid.Check(t, func(t *rapid.T) {
		b := newBrawl(t, s)
		type sample struct {
			id   wire.EntityID
			tick wire.Tick
		}
		hpAt := map[sample]int64{}
		b.did = func(e *world.Entity) {
			newest := sample{e.ID, e.Mark(e.Newest).Tick}
			if _, known := hpAt[newest]; !known {
				hpAt[newest] = hpOf(e.Kind, e.State)
			}
		}
		b.hear = func(_ time.Duration, r *Replica, _ News) {
			newest, _ := r.Newest()
			if want, known := hpAt[sample{r.ID, newest.Tick}]; !known || hpOf(r.Kind, r.State) < want {
				t.Fatalf("entity %d has its sample of tick %d with %d HP, want at least %d", r.ID, newest.Tick, hpOf(r.Kind, r.State), want)
			}
		}
		b.play()
		for _, e := range b.living {
			if !b.current(e) {
				t.Fatalf("entity %d did not converge", e.ID)
			}
		}
	})
}

// facts are what is known of entities' moments, as sentences.
type facts map[string]bool

func (f facts) add(id wire.EntityID, at time.Duration, what ...any) {
	if at != 0 {
		f[fmt.Sprintln(id, at, what)] = true
	}
}

func (f facts) state(id wire.EntityID, s world.State) {
	f.add(id, s.At, "has", s.State.Codes, fmt.Sprint(s.Following))
}

func (f facts) key(id wire.EntityID, k world.Key) {
	f.add(id, k.At, "is at", k.Tick, k.Jumps, k.Motion.Codes)
}

func (f facts) hear(_ time.Duration, r *Replica, _ News) {
	f.state(r.ID, world.State{At: r.StateAt, State: r.State, Following: r.Following})
	recent := r.TakeRecent()
	if recent == nil {
		return
	}
	f.add(r.ID, recent.Born, "is born")
	f.add(r.ID, recent.Ended, "ends")
	for _, k := range recent.Keys {
		f.key(r.ID, k)
	}
	for _, s := range recent.States {
		f.state(r.ID, s)
	}
}

func TestKeysEarlierStatesAndMomentsArriveAsWritten(t *testing.T) {
	s := testSchema(t)
	k := s.Kind("goblin")
	rapid.Check(t, func(t *rapid.T) {
		sc := newScene(t, s, 1)
		sc.drawWeather(t)
		written, origins, heard := facts{}, facts{}, facts{}
		sc.hear = heard.hear

		var at time.Duration
		next := func() time.Duration {
			at += time.Duration(1+sc.random.IntN(15)) * time.Millisecond
			return at
		}
		state := func() world.State {
			sc.spawned++
			return world.State{
				At: next(), State: schema.Part{Codes: []uint64{uint64(sc.spawned)}},
				Following: []*world.Following{nil, nil, {Leader: 9, Walks: true}}[sc.random.IntN(3)],
			}
		}
		// A goblin may spawn, jump, change and end, all in one tick.
		var goblins [3]*world.Entity
		live := func(e *world.Entity) *world.Entity {
			if at = sc.now; e == nil || e.Gone {
				first := state()
				id := world.Identity{ID: wire.SpawnedID(0, sc.spawned), Kind: k, Owner: 1, Term: wire.Term{Epoch: 1}}
				e = sc.zone.Spawn(id, first, world.Mark{Tick: sc.tick, Rest: true}, k.New().Motion)
				written.add(e.ID, first.At, "is born")
				written.state(e.ID, first)
			} else if sc.random.IntN(2) == 0 {
				v := k.New()
				sc.move(e, &v, 1, 1)
				return e
			}
			if e.Newest > 1 && sc.random.IntN(2) == 0 {
				key := world.Key{At: next(), Tick: sc.tick, Jumps: uint8(sc.random.IntN(64)), Motion: k.New().Motion}
				key.Motion.Codes[1] = sc.random.Uint64N(1000)
				sc.zone.Key(e, key)
				written.key(e.ID, key)
			}
			if sc.random.IntN(2) == 0 {
				later := state()
				sc.zone.SetState(e, later)
				written.state(e.ID, later)
			}
			if sc.random.IntN(6) == 0 {
				sc.zone.Despawn(e, next())
				written.add(e.ID, at, "ends")
			}
			return e
		}
		// A batch that is written late leaves out what is too old to draw.
		late := false
		for range 40 {
			for i, e := range goblins {
				goblins[i] = live(e)
				// The spawn's place is kept as a key, for a viewer that has yet to have it.
				if r := goblins[i].Recent; r != nil && len(r.Keys) > 0 && r.Keys[0].At == r.Born {
					origins.key(goblins[i].ID, r.Keys[0])
				}
			}
			sc.step()
			late = late || sc.owner.out.written < sc.owner.out.noted || sc.lag > interval || sc.loss > 0.1
		}
		sc.heal()
		for fact := range heard {
			if !written[fact] && !origins[fact] {
				t.Fatalf("this was heard and never written: %s", fact)
			}
		}
		for fact := range written {
			if !late && !heard[fact] {
				t.Fatalf("this was written and never heard: %s", fact)
			}
		}
	})
}

func TestASlowSinkFindsEachStateThatItMissed(t *testing.T) {
	sc := newScene(t, testSchema(t), 25)
	goblin, _ := sc.spawn("goblin", 1, 1)
	sc.run(2)
	r := sc.seen[goblin.ID]
	for hp := 1; hp <= maxUntaken+5; hp++ {
		sc.change(goblin, sc.now, "HP", hp)
		sc.step()
	}
	states := r.TakeRecent().States
	if len(states) != maxUntaken || r.TakeRecent() != nil {
		t.Fatalf("%d earlier states wait, want %d and only once", len(states), maxUntaken)
	}
	for i, s := range states {
		if back := maxUntaken - i; hpOf(r.Kind, s.State) != hpOf(r.Kind, r.State)-int64(back) || s.At != r.StateAt-time.Duration(back)*interval {
			t.Errorf("the state %d ticks back has %d HP at %v", back, hpOf(r.Kind, s.State), s.At)
		}
	}
}

func TestAMomentOutOfRangeDoesNotShiftTheNext(t *testing.T) {
	sc := newScene(t, testSchema(t), 25)
	goblin, v := sc.spawn("goblin", 1, 1)
	sc.zone.Key(goblin, world.Key{At: -time.Second, Motion: v.Motion})
	sc.run(3)
	at := sc.now
	sc.change(goblin, at, "HP", 40)
	if sc.run(2); sc.seen[goblin.ID].StateAt != at {
		t.Errorf("a change at %v came as one at %v", at, sc.seen[goblin.ID].StateAt)
	}
}
