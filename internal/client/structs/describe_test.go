package structs

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

type (
	Vec2 struct{ X, Y float64 }
	Vec3 struct{ X, Y, Z float64 }
	Quat struct{ X, Y, Z, W float64 }
	Rect struct{ Min, Max Vec2 }
)

var shapes = Shapes{reflect.TypeFor[Vec2](), reflect.TypeFor[Vec3](), reflect.TypeFor[Quat](), reflect.TypeFor[Rect]()}

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %v with %q", err, kind, text)
	}
}

// tagged returns a struct whose one field, A, has v's type and the given tag.
func tagged(v any, tag string) reflect.Type {
	return reflect.StructOf([]reflect.StructField{{Name: "A", Type: reflect.TypeOf(v), Tag: reflect.StructTag(`warren:"` + tag + `"`)}})
}

type (
	tree    struct{ Kids []tree }
	halfway struct{}
	moving  struct {
		X float64 `warren:"motion"`
	}
)

func (halfway) WriteBits(*bitpack.Writer) {}

func TestBadFieldsAreRefusedByName(t *testing.T) {
	for _, c := range []struct {
		v         any
		tag, want string
	}{
		{0, "mni=0", `unknown tag "mni"`},
		{0, "min=0,", `unknown tag ""`},
		{0, "min=0,min=1", "given twice"},
		{0, "min", "needs a value"},
		{0, "motion=yes", "takes no value"},
		{0, "-,min=0", "goes with no other"},
		{0, "min=5,max=4", "min=5 is above max=4"},
		{0, "max=1.5", "not a whole number"},
		{uint8(0), "max=256", "type uint8 can hold"},
		{uint(0), "min=-1", "type uint64 can hold"},
		{0, "step=2", "step is for floats"},
		{0, "angle", "angle is for floats"},
		{0, "motion,handover", "handover contradicts motion"},
		{0.0, "min=1,max=0.5", "min=1 is above max=0.5"},
		{0.0, "min=low", "not a finite number"},
		{0.0, "max=NaN", "not a finite number"},
		{0.0, "step=1/0", "not a finite number"},
		{0.0, "step=0", "step=0 is outside"},
		{0.0, "step=-1", "step=-1 is outside"},
		{0.0, "max=1e9,step=1e-9", "too fine"},
		{float32(0), "max=1e40", "does not fit a float32"},
		{0.0, "bits=8", "bits is for angles"},
		{0.0, "angle,bits=0", "above zero"},
		{0.0, "angle,bits=33", "outside 1..32"},
		{0.0, "angle,max=3", "an angle wraps"},
		{0.0, "position", "one Vec2 or Vec3"},
		{[2]Vec2{}, "position", "one Vec2 or Vec3"},
		{Vec2{}, "position,plane=xy", "plane is for a position that is a Vec3"},
		{Vec3{}, "position,plane=yz", "not xz or xy"},
		{Vec2{}, "motion,speed=3", "speed is for the position"},
		{Vec2{}, "position,speed=0", "not above zero"},
		{Quat{}, "step=0.1", "step is for floats"},
		{true, "max=1", "min and max are for numbers"},
		{deck{}, "max=1", "min and max are for numbers"},
		{"", "min=1", "only max"},
		{"", "max=-1", "above zero"},
		{[]int{}, "min=1", "only max"},
		{0, "each,min=1", "each is for arrays and slices"},
		{[]int{}, "each,each", "each is for arrays and slices"},
		{[]int{}, "each,motion", "goes before each"},
		{[]float64{}, "step=1,each,min=0", "go after it"},
		{[]int{}, "each,min=0,max=255", "[]byte"},
		{[0]int{}, "", "a length of 0"},
		{moving{}, "handover", "motion contradicts the handover"},
		{[]moving{}, "", "not for those of a slice's elements"},
		{map[int]int{}, "", "map[int]int cannot be sent"},
		{new(int), "", "*int cannot be sent"},
		{[]any{}, "", "cannot be sent"},
		{1i, "", "cannot be sent"},
		{tree{}, "", "is recursive"},
		{halfway{}, "", "needs both WriteBits and ReadBits"},
		{struct{ hp int }{}, "", "A.hp: the field is not exported"},
		{struct{ HP, Hp int }{}, "", `"Hp" is already taken by "HP"`},
		{[][][][][][][][]int{}, "", "limit of 8"},
		{struct {
			B, C Vec2 `warren:"position"`
		}{}, "", "only one position"},
	} {
		_, err := Describe("orc", tagged(c.v, c.tag), shapes)
		wantError(t, err, wire.ErrSchema, "warren: orc.A")
		wantError(t, err, wire.ErrSchema, c.want)
	}
	_, err := Describe("orc", reflect.TypeFor[int](), shapes)
	wantError(t, err, wire.ErrSchema, "orc: type int is not a struct")
	_, err = Describe("orc", reflect.StructOf([]reflect.StructField{{Name: "A", Type: shapes.Vec2, Tag: "warren:position"}}), shapes)
	wantError(t, err, wire.ErrSchema, "orc.A: the tag")
}

func TestTagsBecomeDefinitions(t *testing.T) {
	for _, c := range []struct {
		v    any
		tag  string
		want schema.Field
	}{
		{Vec3{}, "position, motion, plane=xy, speed=4, name=at", schema.Field{Name: "at", Type: schema.Vec3, Role: schema.Position, Plane: schema.XY, Speed: "4"}},
		{float32(0), "handover,angle,bits=9", schema.Field{Name: "A", Type: schema.Float32, Role: schema.Handover, Angle: true, Bits: 9}},
		{[]Vec2{}, "max=3,step=1/8", schema.Field{Name: "A", Type: schema.Slice, Len: 3, Elem: &schema.Field{Type: schema.Vec2, Step: "1/8"}}},
		{[2]int{}, "min=1,max=6", schema.Field{Name: "A", Type: schema.Array, Len: 2, Elem: &schema.Field{Type: schema.Int64, Min: "1", Max: "6"}}},
		{[]int{}, "max=3,each,min=1,max=6", schema.Field{Name: "A", Type: schema.Slice, Len: 3, Elem: &schema.Field{Type: schema.Int64, Min: "1", Max: "6"}}},
	} {
		got, err := Describe("orc", tagged(c.v, c.tag), shapes)
		for i := range got {
			for f := &got[i]; f != nil; f = f.Elem {
				f.Source = nil
			}
		}
		if err != nil || !reflect.DeepEqual(got, []schema.Field{c.want}) {
			t.Errorf("%q gave %+v with error %v, want %+v", c.tag, got, err, c.want)
		}
	}
}
