package schema

import (
	"math"
	"strconv"
	"strings"
)

// float returns n's value, if it is a finite number.
func (n Number) float() (float64, bool) {
	top, bottom, fraction := strings.Cut(string(n), "/")
	v, err := strconv.ParseFloat(top, 64)
	if err == nil && fraction {
		var divisor float64
		divisor, err = strconv.ParseFloat(bottom, 64)
		v /= divisor
	}
	if v == 0 {
		v = 0 // never negative zero
	}
	return v, err == nil && !math.IsNaN(v) && !math.IsInf(v, 0)
}

// or returns the value of a canonical number, or fallback if there is none.
func (n Number) or(fallback float64) float64 {
	if n == "" {
		return fallback
	}
	v, _ := n.float()
	return v
}

// A whole is any int64 or uint64. Package big would add 50 kB to a browser's download.
type whole struct {
	raw      uint64 // in two's complement
	negative bool
}

func wholeOf(v int64) whole { return whole{uint64(v), v < 0} }

func (w whole) less(other whole) bool {
	if w.negative != other.negative {
		return w.negative
	}
	return w.raw < other.raw
}

func (w whole) number() Number { return wholeNumber(w.raw, w.negative) }

// whole returns n's value, if it is a whole number.
func (n Number) whole() (whole, bool) {
	if v, err := strconv.ParseInt(string(n), 10, 64); err == nil {
		return wholeOf(v), true
	}
	if v, err := strconv.ParseUint(string(n), 10, 64); err == nil {
		return whole{raw: v}, true
	}
	v, ok := n.float() // such as 1e6
	if !ok || v != math.Trunc(v) || math.Abs(v) >= 1<<53 {
		return whole{}, false
	}
	return wholeOf(int64(v)), true
}

// Plain respells a valid number so that any language reads it: as a decimal, or as 1 over a whole number if that is shorter.
func (n Number) Plain() Number {
	if w, ok := n.whole(); ok {
		return w.number()
	}
	v, ok := n.float()
	if !ok {
		return n
	}
	decimal, bottom := floatNumber(v), math.Round(1/v)
	if fraction := "1/" + floatNumber(bottom); v > 0 && 1/bottom == v && len(fraction) < len(decimal) {
		return fraction
	}
	return decimal
}

// raw returns a canonical whole number in two's complement.
func (n Number) raw() uint64 {
	if strings.HasPrefix(string(n), "-") {
		v, _ := strconv.ParseInt(string(n), 10, 64)
		return uint64(v)
	}
	v, _ := strconv.ParseUint(string(n), 10, 64)
	return v
}

// floatNumber returns the shortest text that reads back as v.
func floatNumber(v float64) Number {
	format := byte('f')
	if size := math.Abs(v); size != 0 && (size < 1e-6 || size >= 1e15) {
		format = 'g'
	}
	return Number(strconv.FormatFloat(v, format, -1, 64))
}

// wholeNumber undoes raw.
func wholeNumber(raw uint64, signed bool) Number {
	if signed {
		return Number(strconv.FormatInt(int64(raw), 10))
	}
	return Number(strconv.FormatUint(raw, 10))
}

// ratio writes a step as a quotient of whole numbers where it can. Dividing
// last then makes 7 steps of 0.01 the float nearest 0.07, which 7 * 0.01 is not.
func ratio(step float64) (top, bottom float64) {
	if d := math.Round(1 / step); 1/d == step {
		return 1, d
	}
	for d := 1.0; d <= 1e15; d *= 10 {
		if n := math.Round(step * d); n/d == step {
			return n, d
		}
	}
	return step, 1
}
