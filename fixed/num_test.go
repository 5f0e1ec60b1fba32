package fixed

import (
	"math"
	"math/big"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func checkArithmetic(t rapid.TB, a, b Num) {
	t.Helper()
	if got, want := a.Mul(b), rounded(quo(times(a, b), exact(One))); got != want {
		t.Fatalf("%v × %v = %v, want %v", a, b, got, want)
	}
	if b != 0 {
		if got, want := a.Div(b), rounded(quo(times(a, One), exact(b))); got != want {
			t.Fatalf("%v / %v = %v, want %v", a, b, got, want)
		}
	}
	if got, want := a.Sqrt(), rounded(root(times(max(a, 0), One))); got != want {
		t.Fatalf("√%v = %v, want %v", a, got, want)
	}
}

func TestArithmeticGivesTheNearestStep(t *testing.T) {
	for _, a := range edges {
		for _, b := range edges {
			checkArithmetic(t, a, b)
		}
	}
	rapid.Check(t, func(t *rapid.T) { checkArithmetic(t, nums.Draw(t, "a"), nums.Draw(t, "b")) })
}

func TestEveryInputHasAnAnswer(t *testing.T) {
	for name, c := range map[string]struct{ got, want Num }{
		"1/0":             {One.Div(0), Max},
		"-1/0":            {(-One).Div(0), Min},
		"0/0":             {Ratio(0, 0), 0},
		"√-1":             {(-One).Sqrt(), 0},
		"a huge product":  {Int(50000).Mul(Int(-50000)), Min},
		"a huge integer":  {Int(math.MinInt), Min},
		"the top integer": {Int(math.MaxInt32), Max - One + 1},
		"|below Min|":     {Num(math.MinInt64).Abs(), Max},
		"NaN":             {FromFloat(math.NaN()), 0},
		"+Inf":            {FromFloat(math.Inf(1)), Max},
		"-Inf":            {FromFloat(math.Inf(-1)), Min},
		"2^31":            {FromFloat(1 << 31), Max},
		"-2^31":           {FromFloat(-1 << 31), Min},
		"half a step":     {FromFloat(-0x1p-33), -1},
		"a tenth":         {Ratio(1, 10), FromFloat(0.1)},
	} {
		if c.got != c.want {
			t.Errorf("%s = %v, want %v", name, c.got, c.want)
		}
	}
}

func TestRoundingToIntegers(t *testing.T) {
	for n, want := range map[Num][3]int{
		0:            {0, 0, 0},
		1:            {0, 0, 1},
		-1:           {-1, 0, 0},
		One/2 - 1:    {0, 0, 1},
		-One/2 + 1:   {-1, 0, 0},
		5 * One / 2:  {2, 3, 3},
		-5 * One / 2: {-3, -3, -2},
		-7 * One:     {-7, -7, -7},
		Max:          {math.MaxInt32, math.MaxInt32, math.MaxInt32},
		Min:          {math.MinInt32, math.MinInt32, math.MinInt32 + 1},
	} {
		if got := [3]int{n.Floor(), n.Round(), n.Ceil()}; got != want {
			t.Errorf("Floor, Round and Ceil of %v = %v, want %v", n, got, want)
		}
	}
}

func TestFloatsHoldSmallNumbersExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if n := nums.Draw(t, "n") % (One << 21); FromFloat(n.Float()) != n {
			t.Fatalf("%v came back as %v", n, FromFloat(n.Float()))
		}
	})
}

func TestStringIsShortAndLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := max(nums.Draw(t, "n"), Min)
		read, _, err := big.ParseFloat(n.String(), 10, 400, big.ToNearestEven)
		if err != nil || rounded(read.SetMantExp(read, 32)) != n {
			t.Fatalf("%d steps are written %q (%v)", n, n.String(), err)
		}
		millionths := rapid.IntRange(-1e9, 1e9).Draw(t, "millionths")
		want := strconv.FormatFloat(float64(millionths)/1e6, 'f', -1, 64)
		if got := Ratio(millionths, 1e6).String(); got != want {
			t.Fatalf("%s is written %q", want, got)
		}
	})
	if got := Num(math.MinInt64).String(); got != "-2147483648" {
		t.Errorf("the number below Min is written %q", got)
	}
}
