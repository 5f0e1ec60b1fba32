package wire

import "time"

const maxLag = time.Minute

// Conditions make a member's network worse, each way.
type Conditions struct {
	Lag, Jitter time.Duration
	Loss        float64
}

// Check says what is out of range, if anything.
func (c Conditions) Check() error {
	switch {
	case c.Lag < 0 || c.Lag > maxLag || c.Jitter < 0 || c.Jitter > maxLag:
		return Errorf(ErrRange, "Simulate.Lag = %v and Jitter = %v must each be within 0s..%v", c.Lag, c.Jitter, maxLag)
	case !(c.Loss >= 0 && c.Loss <= 1):
		return Errorf(ErrRange, "Simulate.Loss = %v is outside 0..1", c.Loss)
	}
	return nil
}

// Then returns the conditions of passing through c and then other.
func (c Conditions) Then(other Conditions) Conditions {
	return Conditions{c.Lag + other.Lag, c.Jitter + other.Jitter, c.Loss + other.Loss - c.Loss*other.Loss}
}
