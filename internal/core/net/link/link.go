// Package link turns packets that may be lost, doubled and reordered into
// acknowledged packets, reliable streams and a send rate.
//
// A link outlives the paths beneath it and knows nothing of them. What changes
// every tick rides along as Cargo: the link tells it which packets arrived, and
// never sends it again.
package link

import (
	"errors"
	"time"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// Keepalive is the longest that a link stays silent, and so the longest that an ack waits.
	Keepalive = 500 * time.Millisecond
	// quietAfter is a keepalive and some jitter. Past it the link asks for an answer
	// every askEvery, so that only a dead path, not a lossy one, stays quiet for long.
	quietAfter = 700 * time.Millisecond
	askEvery   = 100 * time.Millisecond
	// stallAfter is how long packets may go unacknowledged, beyond a round trip,
	// before the link sends only one every stalledEvery.
	stallAfter   = time.Second
	stalledEvery = 200 * time.Millisecond
	// promptAck lets one ack cover a burst whose sender is waiting for it.
	promptAck = 10 * time.Millisecond
	// A link in a hurry repeats itself every hurryEvery, for hurryFor at most. At one loss
	// in ten, the chance that a message is half a second late is then one in 10^10.
	hurryEvery = 50 * time.Millisecond
	hurryFor   = time.Second
	// ackEvery packets are acknowledged at once, to keep a fast sender informed.
	ackEvery = 16
	// stampEvery keeps a clock within a millisecond for under 3 bytes a second.
	// The first earlyStamps packets all carry the time, to set it quickly.
	stampEvery  = 2 * time.Second
	earlyStamps = 32
	// maxUnacked is well inside what 16 bits of sequence number can tell apart.
	maxUnacked = 8192
)

// ErrDuplicate reports a packet that had arrived already, or is too old to tell.
var ErrDuplicate = errors.New("duplicate packet")

// Cargo is what a link carries without resending it.
type Cargo interface {
	// Pending reports whether Pack has something to write.
	Pending() bool
	// Pack writes into packet seq, leaving w no longer than limit bits.
	Pack(w *bits.Writer, seq uint64, limit int)
	// Unpack reads what Pack wrote, within whose last byte r ends. After an error the packet counts as lost.
	Unpack(r *bits.Reader, seq uint64) error
	// Settle is called once for every packet that Pack wrote into.
	Settle(seq uint64, delivered bool)
}

// Options are agreed by both ends.
type Options struct {
	// AckDelay is how long an ack may wait for a packet to ride on; PeerAckDelay is the other end's.
	AckDelay, PeerAckDelay time.Duration
	// Stamps makes this end tell the other its time.
	Stamps bool
	// Account, which is this end's own, may be nil.
	Account Account
	// Brief, likewise, is given each brief that comes, which it must not keep.
	Brief func(now time.Duration, msg []byte)
}

// A Link is one end of a connection. It is not safe for concurrent use.
type Link struct {
	options Options
	cargo   Cargo

	arrivals arrivals
	reported uint64 // the newest packet whose ack has been read
	heard    time.Duration
	ackAt    time.Duration // when an ack must leave
	unacked  int           // packets received since one did
	stamp    Stamp
	stamped  bool

	flight    flight
	pace      pace
	spoke     time.Duration
	stampedAt time.Duration
	pause     time.Duration // between the last packet and more cargo
	lossy     bool
	frugal    bool
	pushed    bool // queued messages do not wait for a packet to ride on
	prompt    bool // and their acks are wanted at once
	hurried   hurry

	out      [streams]outStream
	in       [streams]inStream
	looseOut looseQueue
	looseIn  looseQueue
	briefs   briefs
	buffers  ring.Queue[[]byte] // of segments, to use again

	w, load bits.Writer // a packet, and its cargo
	chunks  []byte
	r       bits.Reader
	stats   Stats
}

// Stats are a link's counts so far. Bytes are those of its packets alone.
type Stats struct {
	RTT                   time.Duration
	Loss                  float64
	BytesIn, BytesOut     uint64
	PacketsIn, PacketsOut uint64
}

// A Stamp is the other end's time when it sent a packet, and ours when that came.
type Stamp struct{ Theirs, Ours time.Duration }

// New returns a link whose first packet is due at once.
func New(now time.Duration, cargo Cargo, o Options) *Link {
	if o.Account == nil {
		o.Account = noAccount{}
	}
	return &Link{
		options: o, cargo: cargo,
		heard: now, ackAt: now, spoke: now,
		flight: newFlight(), pace: newPace(now),
	}
}

// Stats returns the counts.
func (l *Link) Stats() Stats {
	s := l.stats
	s.RTT, s.Loss = l.flight.rtt.smooth, l.flight.loss
	return s
}

// Heard is when the newest packet came, or the link was made.
func (l *Link) Heard() time.Duration { return l.heard }

// Newest is the highest sequence number received, or zero before the first packet.
func (l *Link) Newest() uint64 { return l.arrivals.top }

// LeastRTT is the shortest recent round trip, once one has been measured.
func (l *Link) LeastRTT() (rtt time.Duration, ok bool) {
	return l.flight.rtt.least(), l.flight.rtt.known
}

// TakeStamp returns the last stamp received, once.
func (l *Link) TakeStamp() (s Stamp, ok bool) {
	ok, l.stamped = l.stamped, false
	return l.stamp, ok
}

// Push makes what is queued leave now, with its acks wanted at once.
func (l *Link) Push() { l.pushed, l.prompt = true, true }

// Release makes what is queued leave now, with its acks left to wait as usual.
func (l *Link) Release() { l.pushed = true }

// A hurry lasts until so many control messages have been delivered, or until a time.
type hurry struct {
	messages     uint64
	next, giveUp time.Duration
}

// Hurry is Push for control messages that have a deadline. Rather than wait
// to hear that they were lost, the link repeats them until they are acknowledged.
func (l *Link) Hurry(now time.Duration) {
	l.hurried = hurry{l.Sent(Control), now + hurryEvery, now + hurryFor}
	l.Push()
}

// repeatAt is when the control messages in flight are next sent again.
func (l *Link) repeatAt() time.Duration {
	if h := l.hurried; l.Delivered(Control) < h.messages && h.next < h.giveUp {
		return h.next
	}
	return wire.Forever
}

// repeat leaves a long backlog to the usual timeouts, since doubling that would only slow it.
func (l *Link) repeat(now time.Duration) {
	const maxSegments = 8
	l.hurried.next = now + hurryEvery
	if out := &l.out[Control]; out.segments.Len() <= maxSegments {
		for i := range out.segments.Len() {
			out.settle(uint16(out.first+uint64(i)), false, nil)
		}
		for i := range l.flight.packets.Len() {
			l.flight.packets.At(i).outrun = true
		}
		l.Push()
	}
}

// Hail makes a packet leave now, as when a new path has opened.
func (l *Link) Hail(now time.Duration) {
	l.ackAt, l.prompt = now, true
	l.flight.waiting = wire.Forever
}

// Allowance is how many bytes the cargo may send in the next interval. While
// messages wait, a quarter of the rate is left to them.
func (l *Link) Allowance(now, interval time.Duration) int {
	if l.stalled(now) {
		return wire.MaxPacket / 2
	}
	n := min(l.pace.rate*interval.Seconds(), maxBurst)
	if l.backlog() {
		n *= 0.75
	}
	return int(n)
}

// WantMore tells the link that the cargo had more than its allowance.
func (l *Link) WantMore() { l.pace.limited = true }

// Pause makes further cargo wait so long after the packet that Pack is writing.
func (l *Link) Pause(d time.Duration) { l.pause = d }

// Lossy reports whether the path has been losing several packets in a hundred, here and there.
// An outage does not count: it says nothing of the packets that follow it.
func (l *Link) Lossy() bool {
	// Two losses close together turn it on, and about a hundred packets without one turn it off.
	const on, off = 0.025, 0.005
	l.lossy = l.flight.runs > on || l.lossy && l.flight.runs > off
	return l.lossy
}

// Flawed reports whether the path has lost any of its last few hundred packets.
func (l *Link) Flawed() bool { return l.flight.runs > 1e-4 }

// Deadline is when Next will have something without further input.
func (l *Link) Deadline() time.Duration {
	return min(l.sendAt(), l.flight.expiry, l.repeatAt())
}

// sendAt is when the next packet is due.
func (l *Link) sendAt() time.Duration {
	if l.stalled(l.spoke) {
		return min(l.spoke+stalledEvery, l.ackAt)
	}
	at := min(l.ackAt, l.spoke+Keepalive, max(l.heard+quietAfter, l.spoke+askEvery))
	if l.cargo.Pending() {
		at = min(at, l.spoke+l.pause)
	}
	if l.pushed && l.sendable() {
		at = min(at, l.pace.readyAt())
	}
	if by := l.briefs.dueAt(); by < at {
		at = min(at, max(by, l.pace.readyAt()))
	}
	return at
}

func (l *Link) stalled(now time.Duration) bool {
	return now-stallAfter-l.flight.rtt.smooth > l.flight.waiting || l.flight.next-l.flight.acked > maxUnacked
}

// backlog reports whether a message, or part of one, is waiting to be sent.
func (l *Link) backlog() bool {
	for s := range l.out {
		if l.out[s].resend.Len() > 0 || l.out[s].waiting.Len() > 0 {
			return true
		}
	}
	return l.looseOut.Len() > 0
}

// sendable reports whether some of the backlog need not wait for an ack.
func (l *Link) sendable() bool {
	for s := range l.out {
		if l.out[s].ready(l.window()) && l.pace.open() {
			return true
		}
	}
	return l.looseOut.Len() > 0
}
