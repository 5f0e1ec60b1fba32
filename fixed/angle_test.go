package fixed

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

// sweep is how many angles are compared with package math, whose own error is a millionth of a step.
const sweep = 1 << 20

func TestSinAndCosAreWithinTwoSteps(t *testing.T) {
	r, worst := NewRand(1), 0.0
	for range sweep {
		a := r.Between(-2*Pi, 2*Pi+1)
		worst = max(worst, stepsOff(Sin(a), math.Sin(a.Float())), stepsOff(Cos(a), math.Cos(a.Float())))
	}
	if t.Logf("worst error: %.3f steps", worst); worst > 2 {
		t.Fail()
	}
}

func TestAtan2IsWithinTwoSteps(t *testing.T) {
	r, worst := NewRand(2), 0.0
	check := func(y, x Num) { worst = max(worst, stepsOff(Atan2(y, x), math.Atan2(y.Float(), x.Float()))) }
	for _, y := range edges {
		for _, x := range edges {
			check(y, x)
		}
	}
	for range sweep / 2 {
		check(anySize(&r), anySize(&r))
		shift := r.IntN(64) // sides of a like size, which the line above seldom gives
		check(Num(r.Uint64())>>shift, Num(r.Uint64())>>shift)
	}
	if t.Logf("worst error: %.3f steps", worst); worst > 2 {
		t.Fail()
	}
}

func TestTheCompassPointsAreExact(t *testing.T) {
	for i, v := range []Vec2{{-One, -One}, {0, -One}, {One, -One}, {One, 0}, {One, One}, {0, One}, {-One, One}, {-One, 0}} {
		angle := Num(i-3) * Pi / 4
		if v.Angle() != angle || v.Scale(Max).Angle() != angle {
			t.Errorf("%v is at %v, want %v", v, v.Angle(), angle)
		}
		if onAxis := v.X == 0 || v.Y == 0; onAxis && Polar(One, angle) != v {
			t.Errorf("%v points to %v, want %v", angle, Polar(One, angle), v)
		}
	}
	if got := Atan2(0, 0); got != 0 {
		t.Errorf("the origin is at %v, want 0", got)
	}
}

func TestAnglesRepeatAndMirrorExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := nums.Draw(t, "angle")
		w := WrapAngle(a)
		if w <= -Pi || w > Pi || (max(a, Min)%(2*Pi)-w)%(2*Pi) != 0 {
			t.Fatalf("%v wraps to %v", a, w)
		}
		if Sin(a) != Sin(w) || Cos(a) != Cos(w) || Sin(-w) != -Sin(w) || Cos(-w) != Cos(w) {
			t.Fatalf("%v, %v and %v disagree", a, w, -w)
		}
		if Sin(a).Abs() > One || Cos(a).Abs() > One {
			t.Fatalf("Sin and Cos of %v are %v and %v", a, Sin(a), Cos(a))
		}
	})
}
