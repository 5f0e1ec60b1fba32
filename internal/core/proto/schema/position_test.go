package schema

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAPointIsOnThePlaneFirstAndThenAboveIt(t *testing.T) {
	for _, c := range []struct {
		vector      Type
		plane       Plane
		want, moved Point
	}{
		{Vec2, "", Point{1, 2}, Point{1, 10}},
		{Vec3, XY, Point{1, 2, 3}, Point{1, 10, 3.5}},
		{Vec3, XZ, Point{1, 3, 2}, Point{1, 3.5, 10}},
	} {
		s, err := Compile(Game{Name: "caves", Kinds: []KindDef{{Name: "bat", Fields: []Field{
			{Name: "Aim", Type: Quat, Role: Motion},
			{Name: "Pos", Type: c.vector, Role: Position, Plane: c.plane, Min: "0", Max: "10", Step: "1/4"},
		}}}})
		if err != nil {
			t.Fatal(err)
		}
		k := s.Kinds[0]
		v := k.New()
		for i, axis := range components[c.vector] {
			if err := k.Set(&v, "Pos"+axis, float64(i+1)); err != nil {
				t.Fatal(err)
			}
		}
		if pose, codes := k.Point(v.Pose), k.PointOf(v.Motion.Codes); pose != c.want || codes != c.want {
			t.Errorf("%s %s: the pose is at %v and the codes at %v, want %v", c.vector, c.plane, pose, codes, c.want)
		}
		if k.SetPoint(v.Pose, c.want, [3]float64{0, 100, 0.5}); k.Point(v.Pose) != c.moved {
			t.Errorf("%s %s: an offset put it at %v, want %v", c.vector, c.plane, k.Point(v.Pose), c.moved)
		}
	}
}

func TestAnOffsetTravelsInPlaceOfThePosition(t *testing.T) {
	for _, pos := range []Field{
		{Type: Vec2, Min: "0", Max: "256", Step: "1/64"},
		{Type: Vec3, Min: "1000", Max: "1200.25", Step: "1/4"},
		{Type: Vec3},
	} {
		pos.Name, pos.Role = "Pos", Position
		k := compile(t, kindOf(Field{Name: "Aim", Type: Quat, Role: Motion}, pos)).Kinds[0]
		rapid.Check(t, func(t *rapid.T) {
			v, want, got := k.New(), [3]float64{2: 77}, [3]float64{2: 77}
			for axis := range k.axes {
				want[axis] = float64(rapid.IntRange(-400, 400).Draw(t, "quarters")) / 4
			}
			fits := k.SetOffset(v.Pose, want)
			k.Round(v.Pose, v.Motion.Codes)
			for axis := range k.axes {
				v.Pose[k.at+axis] = k.Motion.Lanes[k.x+axis].Float(v.Motion.Codes[k.x+axis])
			}
			if k.Offset(v.Pose, &got); !fits || got != want {
				t.Fatalf("%v fits: %v, and comes back as %v", want, fits, got)
			}
		})
	}
}

func TestAnOffsetThatDoesNotFitLeavesThePoseAlone(t *testing.T) {
	k := compile(t, kindOf(Field{Name: "Pos", Type: Vec2, Role: Position, Min: "0", Max: "10", Step: "1/4"})).Kinds[0]
	for _, y := range []float64{5.25, -5.25, math.Inf(1), math.NaN()} {
		if pose := []float64{1, 2}; k.SetOffset(pose, [3]float64{3, y}) || !slices.Equal(pose, []float64{1, 2}) {
			t.Errorf("an offset of %v was taken, or left the pose at %v", y, pose)
		}
	}
}

func TestWithoutUndoesAnOffsetOnEachPlane(t *testing.T) {
	for _, plane := range []Plane{XY, XZ} {
		k := compile(t, kindOf(Field{Name: "Pos", Type: Vec3, Role: Position, Plane: plane})).Kinds[0]
		pose, p, offset := k.New().Pose, Point{1, 2, 3}, [3]float64{10, 20, 30}
		k.SetPoint(pose, p, offset)
		if got := k.Without(k.Point(pose), offset); got != p {
			t.Errorf("%s: %v came back as %v", plane, p, got)
		}
	}
}
