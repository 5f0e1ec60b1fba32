// Package objecttest draws builds of a game, and values for them, for the tests of stored objects.
package objecttest

import (
	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/proto/schema"
)

var leaves = []schema.Field{
	{Type: schema.Bool}, {Type: schema.Uint8}, {Type: schema.Int64}, {Type: schema.Uint64},
	{Type: schema.Int8, Min: "3", Max: "9"}, {Type: schema.Int8, Min: "-5", Max: "5"},
	{Type: schema.Float32}, {Type: schema.Float64}, {Type: schema.Float32, Min: "0.1", Max: "0.7"},
	{Type: schema.Float64, Min: "0.26", Max: "9", Step: "0.1"}, {Type: schema.Float64, Angle: true, Bits: 8},
	{Type: schema.Vec2, Step: "1/64"}, {Type: schema.Vec2}, {Type: schema.Vec3}, {Type: schema.Rect}, {Type: schema.Quat},
	{Type: schema.String}, {Type: schema.String, Len: 3}, {Type: schema.Token},
	{Type: schema.Slice, Elem: &schema.Field{Type: schema.Uint8}},
}

// Build draws a game with the types of object "bag" and "crate". Its fields take their
// names from a short list, so that two builds have some in common, of the same type or not.
func Build(t *rapid.T) *schema.Schema {
	g := schema.Game{Name: "caves"}
	for _, name := range []string{"bag", "crate"} {
		reach := rapid.SampledFrom([]schema.Reach{schema.RoomWide, schema.RoomWide, schema.RoomWide, schema.Private}).Draw(t, "reach")
		g.Objects = append(g.Objects, schema.ObjectDef{Name: name, Reach: reach, Fields: fields(t, 3, 300)})
	}
	s, err := schema.Compile(g)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// fields draws a struct's, which hold about room values each at most.
func fields(t *rapid.T, depth, room int) (drawn []schema.Field) {
	for _, name := range []string{"A", "B", "C"} {
		if rapid.IntRange(0, 3).Draw(t, "omitted") < 3 {
			f := field(t, depth, room)
			f.Name = name
			drawn = append(drawn, f)
		}
	}
	return drawn
}

func field(t *rapid.T, depth, room int) schema.Field {
	kind := rapid.SampledFrom([]schema.Type{schema.Bool, schema.Slice, schema.Struct, schema.Array}).Draw(t, "kind")
	switch {
	case depth == 0 || kind == schema.Bool:
		return rapid.SampledFrom(leaves).Draw(t, "leaf")
	case kind == schema.Struct:
		return schema.Field{Type: kind, Fields: fields(t, depth-1, room)}
	case kind == schema.Slice:
		return schema.Field{Type: kind, Len: rapid.IntRange(0, 2).Draw(t, "max"), Elem: new(field(t, depth-1, room/3))}
	}
	// An array of more than 256 values is one blob, and a shorter one is spread over lanes.
	n := max(1, min(room, rapid.SampledFrom([]int{2, 3, 3, 130, 257}).Draw(t, "length")))
	return schema.Field{Type: kind, Len: n, Elem: new(field(t, depth-1, room/n))}
}

// Part draws a value.
func Part(t *rapid.T, l *schema.Layout) schema.Part {
	p := l.New()
	for i, lane := range l.Lanes {
		p.Codes[i] = rapid.OneOf(rapid.Uint64Max(lane.Max), rapid.Just(lane.Zero()), rapid.Just(lane.Max)).Draw(t, "code")
	}
	for i, b := range l.Blobs {
		n := b.Len
		if b.Form != schema.Packed {
			n = rapid.IntRange(0, 4).Filter(func(n int) bool { return b.CheckLen(n) == nil }).Draw(t, "length")
		}
		if b.Form == schema.Bytes {
			p.Blobs[i] = string(rapid.SliceOfN(rapid.Byte(), n, n).Draw(t, "bytes"))
			continue
		}
		p.Blobs[i], _ = b.Pack("", n, func(_ int, elem *schema.Part) error {
			elem.CopyFrom(Part(t, b.Elem))
			return nil
		})
	}
	return p
}
