package fixed

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func checkProducts(t rapid.TB, v, u Vec2) {
	t.Helper()
	if got, want := v.Dot(u), rounded(quo(add(times(v.X, u.X), times(v.Y, u.Y)), exact(One))); got != want {
		t.Fatalf("%v · %v = %v, want %v", v, u, got, want)
	}
	if got, want := v.Cross(u), rounded(quo(sub(times(v.X, u.Y), times(v.Y, u.X)), exact(One))); got != want {
		t.Fatalf("%v × %v = %v, want %v", v, u, got, want)
	}
	if got, want := v.Len(), rounded(root(square(v))); got != want {
		t.Fatalf("|%v| = %v, want %v", v, got, want)
	}
}

func TestProductsAndLengthsGiveTheNearestStep(t *testing.T) {
	for _, a := range edges {
		for _, b := range edges {
			checkProducts(t, Vec2{a, b}, Vec2{a, b})
			checkProducts(t, Vec2{a, a}, Vec2{b, a})
		}
	}
	rapid.Check(t, func(t *rapid.T) { checkProducts(t, vecs.Draw(t, "v"), vecs.Draw(t, "u")) })
}

func TestDistancesHoldOnTheLargestMap(t *testing.T) {
	if got := (Vec2{-75e7 * One, -1e9 * One}).Dist(Vec2{0, 0}); got != 125e7*One {
		t.Errorf("the long side of a 3-4-5 triangle is %v, want 1250000000", got)
	}
	rapid.Check(t, func(t *rapid.T) {
		v, u := points.Draw(t, "v"), points.Draw(t, "u")
		d := v.Dist(u)
		for _, radius := range []Num{d - 1, d, d + 1, nums.Draw(t, "radius")} {
			want := radius >= 0 && square(u.Sub(v)).Cmp(times(radius, radius)) <= 0
			if v.Within(u, radius) != want {
				t.Fatalf("%v within %v of %v: want %v", u, radius, v, want)
			}
		}
	})
}

func TestWithLenIsWithinAStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v, length := vecs.Draw(t, "v"), nums.Draw(t, "length")%(1e9*One)
		got := v.WithLen(length)
		if v == (Vec2{}) {
			if got != v {
				t.Fatalf("the zero vector became %v", got)
			}
			return
		}
		for _, c := range [][2]Num{{v.X, got.X}, {v.Y, got.Y}} {
			if off, _ := sub(exact(c[1]), quo(times(c[0], length), root(square(v)))).Float64(); math.Abs(off) > 1 {
				t.Fatalf("%v at length %v is %v, %v steps off", v, length, got, off)
			}
		}
	})
}

func TestAMarchEndsExactlyOnItsGoal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at, goal := points.Draw(t, "start"), points.Draw(t, "goal")
		turns := rapid.IntRange(2, 50).Draw(t, "turns")
		speed := at.Dist(goal)/Num(turns) + 3 // a move may fall short by √2 steps
		for range 2 * turns {                 // Dist stops at Max, short of the map's diagonal
			next := at.Toward(goal, speed)
			if moved := at.Dist(next); moved > speed+2 || next != goal && moved < speed-2 {
				t.Fatalf("moved %v at a speed of %v", moved, speed)
			}
			at = next
		}
		if at != goal {
			t.Fatalf("stopped at %v, want %v", at, goal)
		}
	})
}

func TestAUnitCanCreepStandAndFlee(t *testing.T) {
	goal := Vec2{3 * One, 4 * One}
	for distance, want := range map[Num]Vec2{1: {1, 1}, 0: {}, -5 * One: {-3 * One, -4 * One}, Max: goal} {
		if got := (Vec2{}).Toward(goal, distance); got != want {
			t.Errorf("moving %v toward %v gave %v, want %v", distance, goal, got, want)
		}
		if got := goal.Toward(goal, distance); got != goal {
			t.Errorf("moving %v from the goal itself gave %v", distance, got)
		}
	}
}

func TestRotationIsWithinThreeStepsForEachUnitOfLength(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v, angle := points.Draw(t, "v"), nums.Draw(t, "angle")%(2*Pi)
		x, y := v.Float()
		sin, cos := math.Sincos(angle.Float())
		got, allowed := v.Rotate(angle), 0.5+3*math.Hypot(x, y)
		if stepsOff(got.X, x*cos-y*sin) > allowed || stepsOff(got.Y, x*sin+y*cos) > allowed {
			t.Fatalf("%v turned by %v is %v", v, angle, got)
		}
		if got, want := Polar(v.X, angle), (Vec2{X: v.X}).Rotate(angle); got != want {
			t.Fatalf("Polar(%v, %v) = %v, want %v", v.X, angle, got, want)
		}
		if got := v.Rotate(Pi / 2); got != (Vec2{-v.Y, v.X}) {
			t.Fatalf("%v after a quarter turn is %v", v, got)
		}
	})
}
