package virtual

import (
	"fmt"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// The bytes around a payload, down to the IPv4 header.
	datagramOverhead = 20 + 8
	streamOverhead   = 20 + 32 + 6

	// A capped lane queues queueTime of traffic, as a home router does, and
	// never less than leastQueue bytes.
	queueTime  = 250 * time.Millisecond
	leastQueue = 4 * wire.MaxDatagram
	// resendAfter is TCP's least timeout, and maxResends keeps a loss of 1 finite.
	resendAfter = 200 * time.Millisecond
	maxResends  = 8
)

// Conditions are what a lane does to traffic.
type Conditions struct {
	Lag, Jitter     time.Duration // a packet takes from Lag to Lag+Jitter
	Loss, Duplicate float64
	BytesPerSecond  int // with headers; zero is no cap
}

// Check says which condition is impossible, if any.
func (c Conditions) Check() error {
	switch {
	case c.Lag < 0 || c.Jitter < 0:
		return fmt.Errorf("neither Lag (%v) nor Jitter (%v) may be negative", c.Lag, c.Jitter)
	case !(c.Loss >= 0 && c.Loss <= 1):
		return fmt.Errorf("a Loss of %v is outside 0..1; 10%% is 0.1", c.Loss)
	case !(c.Duplicate >= 0 && c.Duplicate <= 1):
		return fmt.Errorf("a Duplicate of %v is outside 0..1; 10%% is 0.1", c.Duplicate)
	case c.BytesPerSecond < 0:
		return fmt.Errorf("a BytesPerSecond of %d is negative; 0 is no cap", c.BytesPerSecond)
	}
	return nil
}

// A Lane is one direction between two machines. Its exported fields
// may be changed at any time, and apply to what is sent from then on.
type Lane struct {
	Conditions
	NoDatagrams bool         // as behind a firewall that passes only the stream
	MTU         int          // larger datagrams vanish, counting headers; zero is no limit
	Tap         func([]byte) // borrows every datagram that is sent

	// What has been sent, whether or not it arrived, with headers.
	Datagrams, Stream Count

	net    *Network
	cuts   int           // of a lane between members
	freeAt time.Duration // when the cap has let the last packet through
}

// A Count is an amount of traffic.
type Count struct{ Packets, Bytes int }

// Bytes is all that has been sent on both paths.
func (l *Lane) Bytes() int { return l.Datagrams.Bytes + l.Stream.Bytes }

// admit decides how many copies of a datagram get through, and when they leave the cap's queue.
func (l *Lane) admit(datagram []byte) (copies int, leaves time.Duration) {
	size := len(datagram) + datagramOverhead
	l.Datagrams.Packets++
	l.Datagrams.Bytes += size
	if l.Tap != nil {
		l.Tap(datagram)
	}
	full := l.freeAt-l.net.agenda.now > max(queueTime, l.timeFor(leastQueue))
	if !l.lets(size) || full {
		return 0, 0
	}
	leaves = l.queue(size)
	switch {
	case l.net.chance(l.Loss):
		return 0, 0
	case l.net.chance(l.Duplicate):
		return 2, leaves
	}
	return 1, leaves
}

// lets reports whether the lane's firewall passes a datagram of a size.
func (l *Lane) lets(size int) bool { return !l.NoDatagrams && (l.MTU == 0 || size <= l.MTU) }

// carry returns when a piece of the stream arrives. Each loss costs it a timeout.
func (l *Lane) carry(n int) time.Duration {
	l.Stream.Packets++
	l.Stream.Bytes += n + streamOverhead
	at := l.queue(n+streamOverhead) + l.transit()
	for i := 0; i < maxResends && l.net.chance(l.Loss); i++ {
		at += resendAfter + 2*l.Lag
	}
	return at
}

func (l *Lane) queue(size int) time.Duration {
	if l.BytesPerSecond == 0 {
		l.freeAt = 0
	}
	l.freeAt = max(l.freeAt, l.net.agenda.now) + l.timeFor(size)
	return l.freeAt
}

func (l *Lane) timeFor(size int) time.Duration {
	if l.BytesPerSecond == 0 {
		return 0
	}
	return time.Duration(size) * time.Second / time.Duration(l.BytesPerSecond)
}

func (l *Lane) transit() time.Duration {
	if l.Jitter == 0 {
		return l.Lag
	}
	return l.Lag + time.Duration(l.net.random.Int64N(int64(l.Jitter)+1))
}
