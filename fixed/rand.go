package fixed

import "github.com/warren/warren/bitpack"

// A Rand is a seeded random source, SplitMix64. Keep it in the simulation and
// write it with the rest: its pointer is a [bitpack.Token]. A copy goes on to
// give the same numbers, and the zero Rand is NewRand(0).
//
// Each draw advances it once, whatever the arguments. Its numbers can be
// predicted by anyone who has the state. It is not safe for concurrent use.
type Rand struct{ state uint64 }

// NewRand returns the source for a seed. Any seed will do.
func NewRand(seed uint64) Rand { return Rand{seed} }

// Uint64 returns 64 random bits. They repeat after 2^64 draws.
func (r *Rand) Uint64() uint64 {
	r.state += 0x9e3779b97f4a7c15 // these constants and shifts define SplitMix64
	z := r.state
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// IntN returns an integer from 0 and below n, or 0 if there is none.
func (r *Rand) IntN(n int) int { return int(r.Between(0, Num(n))) }

// Between returns a number from lo and below hi, or lo if there is none. The
// chance of each is within 2^-64 of a fair one.
func (r *Rand) Between(lo, hi Num) Num {
	return lo + Num(product(r.Uint64(), uint64(max(lo, hi)-lo)).hi)
}

// Chance reports true with probability p: never for 0, and always for One.
func (r *Rand) Chance(p Num) bool { return r.Between(0, One) < p }

// WriteBits writes the state, in 64 bits.
func (r *Rand) WriteBits(w *bitpack.Writer) { w.Uint(r.state, 64) }

// ReadBits reads what WriteBits wrote.
func (r *Rand) ReadBits(from *bitpack.Reader) { r.state = from.Uint(64) }
