package schema

import "testing"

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
