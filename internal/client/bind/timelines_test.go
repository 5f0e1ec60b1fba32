package bind

import (
	"math"
	"slices"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

func check(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

// only returns the tags of the records that have one of those wanted, in order.
func (r reply) only(wanted ...tag) (tags []tag) {
	for _, rec := range r.records {
		if slices.Contains(wanted, rec.tag) {
			tags = append(tags, rec.tag)
		}
	}
	return tags
}

// heldWolf returns a wolf that the Go member keeps, and that has long been at rest. Its walk there has taught the host how late samples come.
func heldWolf(t *testing.T, h *host, bo *warren.Room) *warren.Entity[wolf] {
	e, err := wolves.Spawn(bo, wolf{HP: 9})
	check(t, err)
	check(t, e.Hold(nil))
	for x := 120.0; x >= 0; x-- {
		h.play(1)
		check(t, e.Set(wolf{Pos: warren.Vec2{X: x}, HP: 9}))
	}
	h.play(180)
	return e
}

func TestStateIsDrawnAfterItIsKnown(t *testing.T) {
	h, bo := meet(t)
	check(t, heldWolf(t, h, bo).Set(wolf{HP: 4}))
	got := h.play(60)
	if tags, want := got.only(tagValue, tagDrawnValue, tagChange, tagShow), []tag{tagValue, tagDrawnValue, tagChange, tagDrawnValue, tagShow}; !slices.Equal(tags, want) {
		t.Fatalf("the records have tags %v, want %v", tags, want)
	}
	old := string(wolfValue(9, 0))
	if drawn := got.all(tagDrawnValue); drawn[0].blobs[0] != old || drawn[1].blobs[0] != "" || got.all(tagShow)[0].blobs[0] != old {
		t.Errorf("it is drawn as %+v, and shown by %+v", drawn, got.all(tagShow))
	}
}

func TestAnOwnChangeIsShownAtOnce(t *testing.T) {
	h, _ := meet(t)
	handle := h.must(h.call(opSpawn, 0, wolfValue(9, 0))).handle()
	h.play(1)
	h.must(h.call(opSet, handle, false, wolfValue(4, 0)))
	if tags := h.play(1).only(tagShow, tagChange, tagDrawnValue); !slices.Equal(tags, []tag{tagChange, tagShow}) {
		t.Errorf("the records have tags %v, want a change and then a show", tags)
	}
}

func TestMotionWithNoPoseIsDrawnInTurnAndThenCostsNothing(t *testing.T) {
	h, bo := meet(t)
	e, err := lamps.Spawn(bo, lamp{})
	check(t, err)
	h.play(180)
	var newest, lagging string
	var drawn []float64
	for frame := range 240 {
		check(t, e.Set(lamp{int32(min(frame/12, 3))}))
		for _, rec := range h.play(1).records {
			switch rec.tag {
			case tagValue:
				newest = rec.blobs[0]
			case tagDrawnValue:
				lagging = rec.blobs[0]
			}
		}
		if lagging != "" {
			drawn = append(drawn, (&reader{data: []byte(lagging)}).f64())
		}
	}
	if drawn = slices.Compact(drawn); !slices.Equal(drawn, []float64{0, 1, 2}) || lagging != "" || newest != string(pack(3.0)) {
		t.Errorf("the flame lags as %v, and ends as %x drawn as %x", drawn, newest, lagging)
	}
	if moving := h.session.rooms[h.room].moving; len(moving) > 0 {
		t.Errorf("at rest, %d entities are still looked at in every frame", len(moving))
	}
}

func TestAnEntityGoesAfterTheTimedEventOfItsLastMoment(t *testing.T) {
	h, bo := meet(t)
	e := heldWolf(t, h, bo)
	check(t, howls.Send(bo, warren.ToOthers(), crate{}))
	check(t, e.Despawn())
	if tags := h.play(60).only(tagEvent, tagEntity, tagDespawn); !slices.Equal(tags, []tag{tagEvent, tagEntity, tagDespawn}) {
		t.Errorf("the records have tags %v, want the event, the entity's going and its despawn", tags)
	}
}

func TestAnEntityIsRememberedForASecondAfterItHasGone(t *testing.T) {
	h, bo := meet(t)
	e := heldWolf(t, h, bo)
	id := uint64(e.ID())
	drawnAt := math.Float64frombits(h.must(h.call(opDrawnAt, id)).all(tagMoment)[0].numbers[0])
	past := func(kind int) record { return h.must(h.call(opAt, kind, id, drawnAt)).all(tagPast)[0] }
	check(t, e.Despawn())
	if !h.play(30).has(tagForget) {
		t.Fatal("its handle has not been freed")
	}
	if got := past(0); got.numbers[0] != 1 || got.blobs[0] != string(wolfValue(9, 0)) || past(1).numbers[0] != 0 {
		t.Errorf("as a wolf it was %+v, and as a lamp %+v", got, past(1))
	}
	if h.play(70); past(0).numbers[0] != 0 || len(h.session.rooms[h.room].departed) > 0 {
		t.Error("it is remembered for over a second")
	}
}

func TestAWalkingRiderMakesNoGarbage(t *testing.T) {
	h := newHost(t, virtual.New(t, virtual.Options{}))
	h.play(1)
	deck := h.must(h.call(opSpawn, 0, wolfValue(1, 50))).all(tagEntity)[0].numbers[2]
	rider := h.must(h.call(opSpawn, 0, wolfValue(1, 0))).handle()
	h.play(30)
	walks := [][]byte{pack(opFollow, h.room, rider, deck, 1.0, 0.0, 0.0, 0.0), pack(opFollow, h.room, rider, deck, 2.0, 0.0, 0.0, 0.0)}
	update, step := pack(opUpdate, h.room), pack(opFixedStep, h.room, 16.0)
	for i := range 120 {
		h.must(h.raw(walks[i%2]))
		h.play(1)
	}
	garbage := testing.AllocsPerRun(20, func() {
		for _, walk := range walks {
			h.session.Call(update)
			h.session.Call(step)
			h.session.Call(walk)
		}
	})
	if pose := h.must(h.raw(walks[0])).all(tagDrawn); garbage > 0 || len(pose) != 1 || pose[0].blobs[0] != string(pack(51.0, 0.0, 0.0)) {
		t.Errorf("two frames allocate %v times, and then it is drawn at %+v", garbage, pose)
	}
}
