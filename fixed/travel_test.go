package fixed

import (
	"errors"
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/internal/client/structs"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
)

type raid struct {
	Goal  Vec2
	Speed Num
	Luck  Rand
}

func drawRaid(t *rapid.T) raid {
	return raid{vecs.Draw(t, "goal"), nums.Draw(t, "speed"), NewRand(rapid.Uint64().Draw(t, "seed"))}
}

// A savedRaid is a token, as a simulation is.
type savedRaid raid

func (s *savedRaid) WriteBits(w *bitpack.Writer) {
	s.Goal.Pack(w)
	s.Speed.Pack(w)
	s.Luck.WriteBits(w)
}

func (s *savedRaid) ReadBits(r *bitpack.Reader) {
	s.Goal.Unpack(r)
	s.Speed.Unpack(r)
	s.Luck.ReadBits(r)
}

func TestASnapshotKeepsEveryBit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var got savedRaid
		want := savedRaid(drawRaid(t))
		data, err := bitpack.Marshal(&want)
		if err := errors.Join(err, bitpack.Unmarshal(data, &got)); err != nil || got != want || len(data) != 32 {
			t.Fatalf("%v came back from %d bytes as %v (%v)", want, len(data), got, err)
		}
		if bitpack.Unmarshal(data[:rapid.IntRange(0, 31).Draw(t, "cut")], &got) == nil {
			t.Fatal("a truncated snapshot was accepted")
		}
	})
}

func TestFieldsOfAnEventKeepEveryBit(t *testing.T) {
	fields, err := structs.Describe("raid", reflect.TypeFor[raid](), structs.Shapes{})
	game, err2 := schema.Compile(schema.Game{Name: "war", Events: []schema.EventDef{{Name: "raid", Fields: fields}}})
	if err := errors.Join(err, err2); err != nil {
		t.Fatal(err)
	}
	event := game.Events[0]
	codec := structs.BindEvent[raid](event, structs.Shapes{})
	check := func(t rapid.TB, want raid) {
		var (
			sent, received schema.Part
			w              bits.Writer
			r              bits.Reader
			got            raid
		)
		if err := codec.Lower(&want, &sent); err != nil {
			t.Fatal(err)
		}
		event.Layout.Write(&w, sent)
		r.Reset(w.Data())
		event.Layout.Read(&r, &received)
		if err := errors.Join(r.Err(), codec.Raise(received, &got)); err != nil || got != want {
			t.Fatalf("%v arrived as %v (%v)", want, got, err)
		}
	}
	check(t, raid{Goal: Vec2{Max, math.MinInt64}, Speed: Min})
	rapid.Check(t, func(t *rapid.T) { check(t, drawRaid(t)) })
}
