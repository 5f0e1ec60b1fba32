package host

import (
	"slices"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// infest fills zone 0 with the most entities that a room may have, in rows of a thousand.
func infest(t testing.TB) *hub {
	h := newHub(t)
	var err error
	if h.Schema, err = schema.Compile(schema.Game{Name: "caves", Kinds: []schema.KindDef{
		{Name: "rat", Fields: []schema.Field{{Name: "Pos", Type: schema.Vec2, Role: schema.Position}}},
	}}); err != nil {
		t.Fatal(err)
	}
	rat := h.Schema.Kinds[0]
	v := rat.New()
	for i := range wire.MaxEntities {
		rat.Round([]float64{float64(i % 1000), float64(i / 1000)}, v.Motion.Codes)
		h.zones.spawn(h.zones.zone(0), &write{Identity: world.Identity{ID: wire.SpawnedID(0, uint32(i)), Kind: rat, Owner: 1}, state: world.State{State: v.State}, motion: v.Motion})
	}
	return h
}

var everywhere = wire.Rect{MaxX: 1000, MaxY: 100}

func TestASketchOfAFullZoneIsAnEvenSampleUntilItIsNarrowed(t *testing.T) {
	h := infest(t)
	all := h.Sketch(0, everywhere, 4000, false)
	var tenths [10]int
	for _, d := range all.Dots {
		tenths[int(d.Y/10)]++
	}
	if all.Within != wire.MaxEntities || len(all.Dots) > 4000 || slices.Min(tenths[:]) < 250 {
		t.Errorf("%d dots of %d, with %v in each tenth", len(all.Dots), all.Within, tenths)
	}
	corner := h.Sketch(0, wire.Rect{MaxX: 49.5, MaxY: 49.5}, 4000, false)
	if len(corner.Dots) != 2500 || corner.Within != 2500 || corner.Kinds[0] != wire.MaxEntities {
		t.Errorf("a corner of 2,500 has %d dots of %d, in a zone of %v", len(corner.Dots), corner.Within, corner.Kinds)
	}
}

func BenchmarkSketch(b *testing.B) {
	h := infest(b)
	for b.Loop() {
		h.Sketch(0, everywhere, 4000, false)
	}
}

func TestBytesAreMeasuredOnlyWhileTheRoomIsWatched(t *testing.T) {
	h := newHub(t)
	ada := h.admit()
	h.run(3)
	shout := func() {
		ada.peer.SendEvent(h.now, 1, (&wire.Event{From: 1}).Marshal(), false)
		h.run(2)
	}
	shouts := func() uint64 { return h.Watch(h.now, h.now+time.Second).In.Events[h.Schema.Events[0]].Records }

	shout()
	before := shouts()
	shout()
	h.Lapse(h.now)
	during := shouts()
	h.run(10)
	h.Lapse(h.now)
	shout()
	if after := shouts(); before != 0 || during != 1 || after != 0 {
		t.Errorf("%d shouts were counted before watching, %d during it and %d after; want 0, 1 and 0", before, during, after)
	}
}
