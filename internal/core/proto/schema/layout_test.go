package schema

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/wire"
)

// roundTrip checks that p reads back the same, and returns its encoding.
func roundTrip(t failer, l *Layout, p Part) []byte {
	var w bits.Writer
	var r bits.Reader
	var got Part
	var s size
	l.Write(&w, p)
	r.Reset(w.Data())
	if l.Read(&r, &got); r.Err() != nil || r.Left() > 7 || !got.Equal(p) {
		t.Fatal("a part read back wrong, with error ", r.Err())
	}
	if l.measure(p, &s); s.encoded < int64(w.Len()) {
		t.Fatal("a part of ", w.Len(), " bits was measured as ", s.encoded)
	}
	return w.Data()
}

func drawPart(t *rapid.T, l *Layout) Part {
	p := l.New()
	for i, lane := range l.Lanes {
		p.Codes[i] = rapid.OneOf(rapid.Uint64Max(lane.Max), rapid.Just(lane.Zero())).Draw(t, lane.Name())
	}
	for i, b := range l.Blobs {
		if b.Form == Bytes {
			p.Blobs[i] = rapid.StringN(0, 8, 8).Draw(t, b.Name)
			continue
		}
		n := b.Len
		if b.Form == List {
			n = rapid.IntRange(0, 4).Draw(t, b.Name)
		}
		elems := make([]Part, n)
		held, err := b.Pack("", n, func(i int, elem *Part) error {
			elems[i] = drawPart(t, b.Elem)
			elem.CopyFrom(elems[i])
			return nil
		})
		for i, elem := range b.Elems(held) {
			if n--; !elem.Equal(elems[i]) {
				t.Fatalf("%s[%d] came back as %v, want %v", b.Name, i, elem, elems[i])
			}
		}
		if p.Blobs[i] = held; err != nil || n != 0 || b.Count(held) != len(elems) {
			t.Fatalf("%s lost %d of %d elements, with error %v", b.Name, n, len(elems), err)
		}
	}
	return p
}

func TestPartsReadBack(t *testing.T) {
	s := caves(t)
	for _, l := range []*Layout{&s.Event("loot").Layout, &s.Kind("bat").Motion, &s.Kind("bat").Handover} {
		roundTrip(t, l, l.New())
		rapid.Check(t, func(t *rapid.T) { roundTrip(t, l, drawPart(t, l)) })
	}
}

func TestReadRefusesWhatTheDefinitionRulesOut(t *testing.T) {
	digit := Field{Type: Uint8, Max: "9"}
	for name, c := range map[string]struct {
		field Field
		write func(w *bits.Writer)
	}{
		"a number out of range":   {digit, func(w *bits.Writer) { w.Uint(10, 4) }},
		"NaN":                     {Field{Type: Float32}, func(w *bits.Writer) { w.Uint(math.MaxUint32, 32) }},
		"zero in the long form":   {Field{Type: Uint32}, func(w *bits.Writer) { w.Uint(0, 33) }},
		"a long string":           {Field{Type: String, Len: 3}, func(w *bits.Writer) { w.String("wolf") }},
		"a long slice":            {Field{Type: Slice, Len: 1, Elem: &digit}, func(w *bits.Writer) { w.String("\x00\x00") }},
		"an element out of range": {Field{Type: Slice, Elem: &digit}, func(w *bits.Writer) { w.String("\x1a\x00") }},
		"elements that are not there": {
			Field{Type: Slice, Elem: &Field{Type: Struct}}, func(w *bits.Writer) { w.Golomb(1<<20, lengthOrder) },
		},
	} {
		c.field.Name = "A"
		var w bits.Writer
		var r bits.Reader
		c.write(&w)
		r.Reset(w.Data())
		if compile(t, eventOf(c.field)).Events[0].Layout.Read(&r, new(Part)); r.Err() == nil {
			t.Errorf("%s was read", name)
		}
	}
}

func TestLimitsOnValues(t *testing.T) {
	fields := []Field{{Name: "A", Type: String}}
	s := compile(t, Game{
		Name:   "g",
		Kinds:  []KindDef{{Name: "k", Fields: []Field{fields[0], {Name: "B", Type: Uint8, Role: Motion}}}},
		Events: []EventDef{{Name: "e", Fields: fields}, {Name: "u", Unreliable: true, Fields: fields}},
	})
	text := func(n int) Part { return Part{Blobs: []string{strings.Repeat("x", n)}} }
	for limit, check := range map[int]func(n int) error{
		MaxEvent:      func(n int) error { return s.Event("e").Check(text(n)) },
		MaxUnreliable: func(n int) error { return s.Event("u").Check(text(n)) },
		MaxEntity:     func(n int) error { return s.Kinds[0].Check(&Value{State: text(n - 1)}) },
	} {
		if err := check(limit); err != nil {
			t.Errorf("at the limit of %d: %v", limit, err)
		}
		wantError(t, check(limit+1), wire.ErrTooLarge, fmt.Sprint("limit of ", limit))
	}
	if l := &s.Event("e").Layout; l.Size(text(MaxEvent)) != MaxEvent || len(roundTrip(t, l, text(MaxEvent))) > MaxEvent+8 {
		t.Error("the largest event has the wrong size")
	}
}

func TestLengthsCannotPushAnUnreliableEventOutOfItsPacket(t *testing.T) {
	g := eventOf(many(250, Field{Type: String})...)
	g.Events[0].Unreliable = true
	e := compile(t, g).Events[0]
	p := e.Layout.New()
	for i := range p.Blobs {
		p.Blobs[i] = "wolf"
	}
	wantError(t, e.Check(p), wire.ErrTooLarge, "with the lengths")
}

func TestSetAndGetByName(t *testing.T) {
	l := &caves(t).Event("loot").Layout
	p := l.New()
	if got := l.Get(p, "Dice[0]"); got != int64(1) {
		t.Errorf("a die starts at %v, want zero clamped to 1", got)
	}
	for path, v := range map[string]any{
		"gold": int64(-7), "ID": uint64(math.MaxUint64), "Rare": true, "Note": "hi", "Area.Max.Y": 2.5, "Dice[1]": int64(6),
	} {
		if err := l.Set(&p, path, v); err != nil || l.Get(p, path) != v {
			t.Errorf("%s = %v came back as %v, with error %v", path, v, l.Get(p, path), err)
		}
	}
	wantError(t, l.Set(&p, "Dice[1]", 7), wire.ErrRange, "loot.Dice[1] = 7 is outside 1..6")
	wantError(t, l.Set(&p, "Luck", math.NaN()), wire.ErrRange, "loot.Luck")
	wantError(t, l.Set(&p, "Note", "ninebytes"), wire.ErrRange, "loot.Note has length 9")
	wantError(t, l.Set(&p, "Rare", 1), wire.ErrSchema, "loot.Rare cannot hold")
	wantError(t, l.Set(&p, "Silver", 1), wire.ErrSchema, `no field "Silver"`)
}

func TestIDsAreFoundInEveryIntegerWideEnoughForOne(t *testing.T) {
	id := Field{Type: Uint64}
	l := &compile(t, eventOf(
		named("Boss", id), Field{Name: "Count", Type: Uint32}, Field{Name: "Foe", Type: Int64}, Field{Name: "Luck", Type: Float64},
		named("Pair", arrayOf(2, id)), Field{Name: "Runes", Type: Slice, Elem: &Field{Type: Uint16}},
		Field{Name: "Squads", Type: Slice, Elem: &Field{Type: Slice, Elem: &id}},
	)).Events[0].Layout
	p := l.New()
	if err := errors.Join(l.Set(&p, "Boss", 1<<49), l.Set(&p, "Count", 2), l.Set(&p, "Foe", 3), l.Set(&p, "Luck", 4.0), l.Set(&p, "Pair[1]", 5)); err != nil {
		t.Fatal(err)
	}
	// The lists are read from the wire: one rune, and one squad of two.
	var w bits.Writer
	for i := range l.Lanes {
		l.Lanes[i].Write(&w, p.Codes[i])
	}
	w.Golomb(1, lengthOrder)
	w.Uint(6, 16)
	w.Golomb(1, lengthOrder)
	w.Golomb(2, lengthOrder)
	for _, code := range []uint64{7, 8} {
		l.Blobs[1].Elem.Blobs[0].Elem.Lanes[0].Write(&w, code)
	}
	var r bits.Reader
	r.Reset(w.Data())
	l.Read(&r, &p)

	var got []uint64
	l.IDs(p, func(id uint64) { got = append(got, id) })
	if want := []uint64{1 << 49, 3, 0, 5, 7, 8}; r.Err() != nil || !slices.Equal(got, want) {
		t.Errorf("found %v, with %v; want %v", got, r.Err(), want)
	}
}

func TestTheDocumentedBytes(t *testing.T) {
	g := parseGame(t, cavesJSON)
	g.Kinds, g.Events = g.Kinds[:1], []EventDef{{Name: "say", Fields: []Field{{Name: "Text", Type: String}, {Name: "To", Type: Uint32}}}}
	more := compile(t, Game{Name: g.Name, Objects: g.Objects, Rules: g.Rules})
	g.Objects, g.Rules = nil, nil
	s := compile(t, g)
	goblin, say := s.Kinds[0], &s.Events[0].Layout
	v, p := goblin.New(), say.New()
	doc, err := os.ReadFile("../../../../docs/internals/schema.md")
	if err := errors.Join(err,
		goblin.Set(&v, "Pos.X", 1.5), goblin.Set(&v, "Pos.Y", 256), goblin.Set(&v, "Facing", math.Pi/2), goblin.Set(&v, "HP", 100),
		say.Set(&p, "Text", "hi"), say.Set(&p, "To", 3),
	); err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{
		"definitions": s.Marshal(),
		"more":        more.Marshal(),
		"drawn":       compile(t, drawn).Marshal(),
		"motion":      roundTrip(t, &goblin.Motion, v.Motion),
		"state":       roundTrip(t, &goblin.State, v.State),
		"say":         roundTrip(t, say, p),
	} {
		if line := fmt.Sprintf("%-12s%x", name, data); !strings.Contains(strings.ReplaceAll(string(doc), "\r", ""), "\n"+line+"\n") {
			t.Errorf("docs/internals/schema.md lacks the line\n%s", line)
		}
	}
}

func FuzzLayoutRead(f *testing.F) {
	l := &caves(f).Event("loot").Layout
	f.Add(roundTrip(f, l, l.New()))
	for seed := range 4 {
		f.Add(roundTrip(f, l, rapid.Custom(func(t *rapid.T) Part { return drawPart(t, l) }).Example(seed)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var r bits.Reader
		var p Part
		r.Reset(data)
		if l.Read(&r, &p); r.Err() != nil {
			return
		}
		if again := roundTrip(t, l, p); !strings.HasPrefix(string(data), string(again[:len(again)-1])) {
			t.Fatalf("read %x and wrote %x", data, again)
		}
	})
}
