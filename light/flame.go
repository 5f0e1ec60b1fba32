package light

import "time"

const (
	// A flame breathes slowly and trembles quickly. The periods share no small multiple, so no beat shows.
	breath  = 310 * time.Millisecond
	tremble = 83 * time.Millisecond

	// maxSway is how far the wildest flame strays along each axis, as a share of its radius: enough to
	// make shadows dance, and too little to part the glow from its torch.
	maxSway = 0.04
)

// flame returns a flame's brightness, from 1-flicker to 1, and its sway as a share of its radius.
func flame(seed uint64, flicker float64, now time.Duration) (brightness float64, sway Vec) {
	if flicker == 0 {
		return 1, Vec{}
	}
	key := mix(seed)
	wander := func(channel uint64) float64 {
		return 0.65*noise(mix(key+2*channel), now, breath) + 0.35*noise(mix(key+2*channel+1), now, tremble)
	}
	return 1 - flicker*wander(0), Vec{2*wander(1) - 1, 2*wander(2) - 1}.times(flicker * maxSway)
}

// noise eases from one hashed value between 0 and 1 to the next, each period. It divides the clock as an
// integer, so it is as smooth after a year as after a second.
func noise(key uint64, now, period time.Duration) float64 {
	// The first offset keeps a clock that passes zero from wrapping; the second staggers the flames.
	t, p := uint64(now)+1<<63+key>>32, uint64(period)
	knot := func(i uint64) float64 { return float64(mix(key+i)>>11) / (1 << 53) }
	from, to := knot(t/p), knot(t/p+1)
	return from + (to-from)*ease(float64(t%p)/float64(p))
}

// ease rises from 0 to 1 as t does, and is level at both ends and beyond.
func ease(t float64) float64 {
	t = min(max(t, 0), 1)
	return t * t * (3 - 2*t)
}

// mix is the SplitMix64 hash.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
