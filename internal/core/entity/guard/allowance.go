package guard

import "time"

// An Allowance paces something to so much a second, with a burst. The zero Allowance is unspent.
type Allowance struct {
	// paidAt is when all that has been spent will have been earned, on a clock that starts at zero.
	paidAt time.Duration
}

// Spend reports whether n may pass now, and if so counts it. Up to a burst's worth of time may be
// spent ahead, and whatever its size, one more once that is not so. A rate of 0 lets everything pass.
func (a *Allowance) Spend(now time.Duration, n, rate int, burst time.Duration) bool {
	if rate == 0 {
		return true
	}
	if a.paidAt-now > burst {
		return false
	}
	a.paidAt = max(a.paidAt, now) + time.Duration(n)*time.Second/time.Duration(rate)
	return true
}
