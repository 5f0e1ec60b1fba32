package entropy

import mathbits "math/bits"

// Odds are what has been learnt of one decision. The zero Odds are even, and know nothing.
//
// The top 12 bits are the chance of yes, in 4096ths above a half. The rest count the outcomes so far, up to 15.
type Odds int16

const (
	oddsBits  = 12
	countBits = 4
	settled   = 1<<countBits - 1
)

// rates are the 256ths of the way towards an outcome that the chance moves. They make it the mean
// of the first outcomes, and then of about the last 64. It so stays 31 steps clear of a certainty.
var rates = [settled + 1]int32{128, 85, 64, 51, 43, 37, 32, 28, 26, 23, 21, 20, 18, 17, 16, 4}

func (o Odds) ofYes() uint64 { return uint64(o>>countBits + 1<<(oddsBits-1)) }

func (o *Odds) learn(yes bool) {
	count, chance := *o&settled, int32(o.ofYes())
	step := -((chance*rates[count] + 128) >> 8)
	if yes {
		step = ((1<<oddsBits-chance)*rates[count] + 128) >> 8
	}
	if *o += Odds(step << countBits); count < settled {
		*o++
	}
}

// Numbers are what has been learnt of one sort of number: how its length in bits lies to the length expected.
type Numbers struct {
	reaches Odds
	longer  [4]Odds
	shorter [3]Odds
	second  [2]Odds // the bit below the highest, in a number that is no longer than expected, and in one that is
}

// Number codes v, which is expected to have a length of 0 to 64 bits: its length by steps from there, and then its bits.
func (c *Coder) Number(m *Numbers, v uint64, expected int) uint64 {
	size, n := mathbits.Len64(v), expected
	if n == 0 || c.Bit(&m.reaches, size >= n) {
		for n < 64 && c.Bit(&m.longer[min(n-expected, len(m.longer)-1)], size > n) {
			n++
		}
	} else {
		for n--; n > 0 && c.Bit(&m.shorter[min(expected-n, len(m.shorter))-1], size < n); {
			n--
		}
	}
	if n < 2 {
		return uint64(n)
	}
	top := uint64(2)
	if c.Bit(&m.second[min(max(n-expected, 0), 1)], v>>(n-2)&1 != 0) {
		top++
	}
	return top<<(n-2) | c.Uint(v, n-2)
}
