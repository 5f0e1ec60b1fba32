package schema

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/proto/bits"
)

func laneOf(t failer, f Field) *Lane {
	f.Name = "A"
	return &compile(t, eventOf(f)).Events[0].Layout.Lanes[0]
}

// travel writes and reads a code, and returns the bits it took.
func travel(t failer, l *Lane, code uint64) int {
	var w bits.Writer
	var r bits.Reader
	l.Write(&w, code)
	r.Reset(w.Data())
	if got := l.Read(&r); got != code || r.Err() != nil || !l.Valid(code) || w.Len() > int(l.Bits)+1 {
		t.Fatal("code ", code, " took ", w.Len(), " bits and read back as ", got, " with error ", r.Err())
	}
	return w.Len()
}

func TestIntegersAreExactInRangeAndClampedOutside(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lo, v := rapid.Int64().Draw(t, "lo"), rapid.Int64().Draw(t, "v")
		hi := rapid.Int64Min(lo).Draw(t, "hi")
		l := laneOf(t, Field{Type: Int64, Min: Number(fmt.Sprint(lo)), Max: Number(fmt.Sprint(hi))})
		code, ok := l.FromInt(v)
		if want := min(max(v, lo), hi); int64(l.Int(code)) != want || ok != (want == v) {
			t.Fatalf("%d became %d, in range: %v", v, int64(l.Int(code)), ok)
		}
		travel(t, l, code)
	})
	rapid.Check(t, func(t *rapid.T) {
		lo, v := rapid.Uint64().Draw(t, "lo"), rapid.Uint64().Draw(t, "v")
		l := laneOf(t, Field{Type: Uint64, Min: Number(fmt.Sprint(lo))})
		code, ok := l.FromUint(v)
		if l.Int(code) != max(v, lo) || ok != (v >= lo) {
			t.Fatalf("%d became %d, in range: %v", v, l.Int(code), ok)
		}
		travel(t, l, code)
	})
}

func TestSteppedFloatsBecomeTheNearestMultiple(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := Field{Type: Float64, Step: rapid.SampledFrom([]Number{"1/64", "0.01", "0.3", "2/3", "5"}).Draw(t, "step")}
		v, step := rapid.Float64Range(-1e6, 1e6).Draw(t, "v"), f.Step.or(0)
		if rapid.Bool().Draw(t, "min") {
			f.Min = floatNumber(rapid.Float64Range(-1e6, v).Draw(t, "lo"))
		}
		if rapid.Bool().Draw(t, "max") {
			f.Max = floatNumber(rapid.Float64Range(v, 1e6).Draw(t, "hi"))
		}
		l := laneOf(t, f)
		code := l.FromFloat(v)
		if got := l.Float(code); math.Abs(got-v) > step/2+1e-9 || math.Abs(math.Remainder(got, step)) > 1e-9 {
			t.Fatalf("%v became %v", v, got)
		}
		for _, code := range []uint64{0, code, l.Max} {
			if travel(t, l, code); l.FromFloat(l.Float(code)) != code {
				t.Fatalf("code %d changes when it is rounded again", code)
			}
		}
	})
}

func TestDecimalStepsGiveTheDecimalsFloat(t *testing.T) {
	for _, hundredths := range []int{1, 5, 30, 250} {
		l := laneOf(t, Field{Type: Float64, Step: Number(fmt.Sprint(hundredths, "e-2"))})
		for n := -1000; n < 1000; n++ {
			want, _ := strconv.ParseFloat(fmt.Sprint(n*hundredths, "e-2"), 64)
			if got := l.Float(l.FromFloat(want + 0.001)); got != want {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	}
}

func TestSmallValuesAreCheapWithoutARange(t *testing.T) {
	stepped, whole := laneOf(t, Field{Type: Float64, Step: "1/64"}), laneOf(t, Field{Type: Int64})
	for _, v := range []int64{-5, 0, 5} {
		code, _ := whole.FromInt(v)
		if a, b := travel(t, stepped, stepped.FromFloat(float64(v))), travel(t, whole, code); a > 12 || b > 6 {
			t.Errorf("%d takes %d bits in steps and %d as an integer", v, a, b)
		}
	}
}

func TestExactFloatsKeepTheirValueAndOrder(t *testing.T) {
	for _, typ := range []Type{Float32, Float64} {
		l := laneOf(t, Field{Type: typ})
		if !math.IsInf(l.Float(0), -1) || !math.IsInf(l.Float(l.Max), 1) || l.Valid(l.Max+1) {
			t.Errorf("the codes of a %s do not stop at the infinities", typ)
		}
		rapid.Check(t, func(t *rapid.T) {
			a, b := rapid.Float64().Draw(t, "a"), rapid.Float64().Draw(t, "b")
			if typ == Float32 {
				a, b = float64(float32(a)), float64(float32(b))
			}
			if math.Float64bits(l.Float(l.FromFloat(a))) != math.Float64bits(a) || a < b && l.FromFloat(a) >= l.FromFloat(b) {
				t.Fatalf("%v came back as %v, or out of order with %v", a, l.Float(l.FromFloat(a)), b)
			}
			travel(t, l, l.FromFloat(a))
		})
	}
}

func TestVectorsStayInsideTheirRange(t *testing.T) {
	l := laneOf(t, Field{Type: Vec2, Min: "-0.1", Max: "0.1"})
	if lo, hi := l.Float(l.FromFloat(-0.1)), l.Float(l.FromFloat(0.1)); lo < -0.1 || hi > 0.1 || hi-lo < 0.2-1e-7 {
		t.Fatalf("-0.1..0.1 became %v..%v", lo, hi)
	}
}

func TestAnglesWrap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := laneOf(t, Field{Type: Float64, Angle: true, Bits: rapid.IntRange(1, maxAngleBits).Draw(t, "bits")})
		v := rapid.Float64Range(-100, 100).Draw(t, "v")
		code := l.FromFloat(v)
		got := l.Float(code)
		if math.Abs(wrap(got-v)) > math.Pi/float64(l.Max+1)+1e-12 || got <= -math.Pi || got > math.Pi || l.FromFloat(got) != code {
			t.Fatalf("%v became %v", v, got)
		}
		travel(t, l, code)
	})
}

func TestRotationsAreWithinAThirdOfADegree(t *testing.T) {
	for _, q := range [][4]float64{{}, {3: 1}} {
		if got := UnpackRotation(PackRotation(q)); got != q {
			t.Errorf("%v became %v", q, got)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		q := [4]float64(rapid.SliceOfN(rapid.Float64Range(-2, 2), 4, 4).Draw(t, "q"))
		code := PackRotation(q)
		off := 2 * math.Acos(min(math.Abs(dot(unit(q), UnpackRotation(code))), 1)) * 180 / math.Pi
		if code > math.MaxUint32 || q != [4]float64{} && off > 0.28 {
			t.Fatalf("%v became code %x, %v° away", q, code, off)
		}
		if foreign := UnpackRotation(rapid.Uint64Range(1, math.MaxUint32).Draw(t, "code")); !near(dot(foreign, foreign), 1) {
			t.Fatalf("a code gave %v", foreign)
		}
	})
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

func TestBlend(t *testing.T) {
	goblin, bat := caves(t).Kind("goblin"), caves(t).Kind("bat")
	turned := func(angle float64) []float64 {
		return []float64{0, 0, 0, 0, 0, math.Sin(angle / 2), math.Cos(angle / 2)}
	}
	for name, c := range map[string]struct {
		k          *Kind
		a, b, want []float64
		t          float64
	}{
		"an angle goes the short way": {goblin, []float64{3, 0, 8}, []float64{-3, 4, 0}, []float64{3 + (turn-6)/4, 1, 6}, 0.25},
		"a range stops going on":      {goblin, []float64{0, 250, 9}, []float64{1, 255, 1}, []float64{2, 256, 0}, 2},
		"a rotation turns evenly":     {bat, turned(0), turned(2), turned(0.5), 0.25},
		"a rotation goes on":          {bat, turned(0), turned(1), turned(1.5), 1.5},
		"q and -q are one rotation":   {bat, turned(0), turned(turn + 1), turned(0.5), 0.5},
	} {
		got := slices.Clone(c.a)
		if c.k.Blend(got, got, c.b, c.t); !slices.EqualFunc(got, c.want, near) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
		for at, want := range [][]float64{c.a, c.b} {
			if c.k.Blend(got, c.a, c.b, float64(at)); !slices.Equal(got, want) {
				t.Errorf("%s: at %d got %v, want %v", name, at, got, want)
			}
		}
		if c.k.Blend(got, c.b, c.b, c.t); !slices.Equal(got, c.b) {
			t.Errorf("%s: at rest got %v, want %v", name, got, c.b)
		}
	}
}

func TestRoundLeavesOtherMotionAndLocateUsesThePlane(t *testing.T) {
	bat := caves(t).Kind("bat")
	v := bat.New()
	if err := bat.Set(&v, "wing", 7); err != nil {
		t.Fatal(err)
	}
	pose := []float64{1, 2, 3, 0, 1, 0, 0}
	bat.Round(pose, v.Motion.Codes)
	bat.Expand(v.Motion.Codes, v.Pose)
	if x, y, ok := bat.Locate(v.Motion.Codes); x != 1 || y != 3 || !ok || !slices.Equal(v.Pose, pose) || bat.Get(&v, "Wing") != int64(7) {
		t.Errorf("the bat is at %v, %v with pose %v and wing %v", x, y, v.Pose, bat.Get(&v, "Wing"))
	}
	if _, _, ok := compile(t, kindOf()).Kinds[0].Locate(nil); ok {
		t.Error("a kind with no position was located")
	}
}
