package replica

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
)

func measured(sc *scene) (sent, read *Meter) {
	sent, read = new(Meter), new(Meter)
	sc.owner.Measure(nil, sent)
	sc.viewer.Measure(read, nil)
	return sent, read
}

// The spawns overflow packets, so records are taken back; the scroll's take the bulk stream.
func TestBothEndsMeasureTheSameAndNearlyAllOfThePackets(t *testing.T) {
	sc, tick := crowded(t)
	sent, read := measured(sc)
	for range 60 {
		tick()
	}
	scroll, v := sc.spawn("scroll", 100, 100)
	for i := range 4 {
		sc.set(scroll.Kind, v, "Text", strings.Repeat("x", 10+700*i))
		sc.set(scroll.Kind, v, "Glyph", strings.Repeat("y", 10+700*i))
		sc.zone.SetState(scroll, world.State{State: v.State})
		sc.move(scroll, v, 101+float64(i), 100)
		sc.run(5)
	}
	sc.zone.Despawn(scroll, 0)
	sc.run(30)

	var total uint64
	for _, k := range sc.schema.Kinds {
		if !reflect.DeepEqual(sent.Kinds[k], read.Kinds[k]) || slices.Contains(sent.Kinds[k].Fields, 0) {
			t.Errorf("%s: sent %+v and read %+v; want the same, with bits in every field", k.Name, sent.Kinds[k], read.Kinds[k])
		}
		total += sent.Kinds[k].Bits / 8
	}
	if packets := sc.owner.Link.Stats().BytesOut; total > packets || total < packets*8/10 {
		t.Errorf("%d bytes were measured, of %d in packets", total, packets)
	}
}

func TestOnlyTheFieldThatChangesIsCharged(t *testing.T) {
	sc := newScene(t, testSchema(t), 25)
	goblin, v := sc.spawn("goblin", 10, 20)
	sc.run(5)
	sent, _ := measured(sc)
	for hp := range 7 {
		sc.set(goblin.Kind, v, "HP", hp+1)
		sc.zone.SetState(goblin, world.State{State: v.State})
		sc.run(3)
	}
	if c := sent.Kinds[goblin.Kind]; c.Records != 7 || !slices.Equal(c.Fields, []uint64{0, 0, 0, 7 * 10}) {
		t.Errorf("seven changes of ten bits of HP cost %+v", c)
	}
}

func TestMeasuringAllocatesNothing(t *testing.T) {
	sc, tick := crowded(t)
	measured(sc)
	for range 600 {
		tick()
	}
	if allocs := testing.AllocsPerRun(50, tick); allocs != 0 {
		t.Errorf("%v allocations in a tick", allocs)
	}
}

func TestAnEventIsChargedToItsFieldsForEachCopy(t *testing.T) {
	s, err := schema.Compile(schema.Game{Name: "caves", Events: []schema.EventDef{{Name: "shout", Fields: []schema.Field{
		{Name: "Loud", Type: schema.Bool}, {Name: "Text", Type: schema.String},
	}}}})
	if err != nil {
		t.Fatal(err)
	}
	shout := s.Events[0]
	var w bits.Writer
	shout.Layout.Write(&w, schema.Part{Codes: []uint64{1}, Blobs: []string{"hello"}})
	var m Meter
	for _, payload := range [][]byte{w.Data(), w.Data(), slices.Clone(w.Data()[:2]), nil} {
		m.Event(shout, make([]byte, 10), payload)
	}
	if want := (&Cost{Records: 4, Bits: 4 * 80, Fields: []uint64{2, 2 * (4 + 40)}}); !reflect.DeepEqual(m.Events[shout], want) {
		t.Errorf("two shouts and two that cannot be read cost %+v, want %+v", m.Events[shout], want)
	}
}
