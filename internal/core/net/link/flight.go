package link

import (
	"cmp"
	"time"

	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/wire"
)

type packetState uint8

const (
	inFlight packetState = iota
	delivered
	lost
)

type segmentRef struct {
	stream Stream
	number uint16
}

// A sentPacket is what must be known to deal with a packet's arrival or loss.
type sentPacket struct {
	at       time.Duration
	told     uint64 // the newest that its ack reported
	segments [4]segmentRef
	count    uint8
	state    packetState
	cargo    bool
	credit   bool
	prompt   bool
	opensRun bool // it was given up on, and its neighbours had not been
	repeated bool // so its ack tells nothing of the round trip
	outrun   bool // a hurry has sent its control segments again, so its loss calls for no more
	size     uint16
}

// matters reports whether losing the packet calls for sending something.
func (p *sentPacket) matters() bool { return p.cargo || p.count > 0 || p.credit }

// flight holds the packets sent since the oldest whose fate is open. One that
// has timed out stays until a later one is acknowledged, since a late ack is
// the only news of a longer round trip.
type flight struct {
	packets ring.Queue[sentPacket]
	next    uint64        // the next packet's number, from 1
	acked   uint64        // the highest acknowledged
	ackedAt time.Duration // when that one was sent
	told    uint64        // and the newest that it reported
	waiting time.Duration // since when packets have been sent with no new ack
	expiry  time.Duration // when the next one times out
	movedAt uint64        // the first packet on a new path, until that has been timed
	rtt     roundTrip
	loss    float64
	runs    float64 // like loss, but a run of losses counts as one
}

func newFlight() flight {
	return flight{next: 1, waiting: wire.Forever, expiry: wire.Forever}
}

func (f *flight) first() uint64 { return f.next - uint64(f.packets.Len()) }

func (f *flight) add(p sentPacket, peerAckDelay time.Duration) {
	f.packets.Push(p)
	f.next++
	f.waiting = min(f.waiting, p.at)
	if p.matters() {
		f.expiry = min(f.expiry, f.timeout(&p, peerAckDelay))
	}
}

// besideLoss reports whether the nearest packet whose fate is known, before seq or after it, was lost.
// Both sides count, since a bare ack is given up on later than the packets that follow it.
func (f *flight) besideLoss(seq uint64) bool {
	for _, step := range [...]int{-1, 1} {
		i := int(seq-f.first()) + step
		for i >= 0 && i < f.packets.Len() && f.packets.At(i).state == inFlight {
			i += step
		}
		if i >= 0 && i < f.packets.Len() && f.packets.At(i).state == lost {
			return true
		}
	}
	return false
}

// count adds a packet's fate to the averages, before its state says so.
func (f *flight) count(seq uint64, p *sentPacket, arrived bool) {
	// gain averages over the last hundred packets or so.
	const gain = 1.0 / 64
	if p.state == inFlight {
		f.loss, f.runs = f.loss*(1-gain), f.runs*(1-gain)
	}
	change := gain
	switch {
	case !arrived:
		p.opensRun = !f.besideLoss(seq)
	case p.state == lost:
		change = -gain
	default:
		return
	}
	if f.loss = max(f.loss+change, 0); p.opensRun {
		f.runs = max(f.runs+change, 0)
	}
}

func (f *flight) timeout(p *sentPacket, peerAckDelay time.Duration) time.Duration {
	if p.prompt {
		peerAckDelay = promptAck
	}
	return p.at + f.rtt.patience() + peerAckDelay
}

// acknowledge applies the other end's report.
func (l *Link) acknowledge(now time.Duration, a *ack) {
	f := &l.flight
	first := f.first()
	if a.top > f.acked && a.top >= first {
		sent := f.packets.At(int(a.top - first))
		if a.held != heldUnknown && !sent.repeated {
			sample := max(now-sent.at-time.Duration(a.held)*heldUnit-heldUnit/2, 0)
			if f.movedAt != 0 && a.top >= f.movedAt {
				f.movedAt, f.rtt.lows, l.pace.leastRTT = 0, [2]time.Duration{sample, sample}, wire.Forever
			}
			f.rtt.add(now, sample)
			f.rtt.weigh(sample, int(sent.size))
			l.pace.observe(sample, int(sent.size), &f.rtt)
		}
		f.acked, f.ackedAt, f.told, f.waiting = a.top, sent.at, sent.told, wire.Forever
	}
	// Oldest first, so that the cargo hears of packets in the order it wrote them.
	seq := int64(a.top) + 1
	for _, run := range a.runs[:a.n] {
		seq -= int64(run)
	}
	for i := a.n - 1; i >= 0; i-- {
		end := seq + int64(a.runs[i])
		for s := max(seq, int64(first)); s < end && i%2 == 0; s++ {
			l.settle(now, uint64(s), f.packets.At(int(uint64(s)-first)), true)
		}
		seq = end
	}
	l.sweep(now)
	l.pace.review(now, &f.rtt)
}

func (l *Link) expire(now time.Duration) {
	if now >= l.flight.expiry {
		l.sweep(now)
	}
}

// Moved says that packets take another path from now on. If that is a longer
// one, its round trip must not be taken for a queue; if a wider one, the rate should find that out quickly.
func (l *Link) Moved() { l.flight.movedAt, l.pace.cautious = l.flight.next, false }

// Abandon gives up on the packets in flight, as when their path has died, so
// that what they carried is sent again without waiting for them to time out.
func (l *Link) Abandon(now time.Duration) {
	f := &l.flight
	for i := range f.packets.Len() {
		if p := f.packets.At(i); p.state == inFlight && p.matters() {
			l.settle(now, f.first()+uint64(i), p, false)
		}
	}
	f.expiry = wire.Forever
}

// sweep gives up on packets that were overtaken by more than jitter explains,
// or have timed out, and forgets those that are done with.
func (l *Link) sweep(now time.Duration) {
	f := &l.flight
	f.expiry = wire.Forever
	first := f.first()
	for i := range f.packets.Len() {
		p, seq := f.packets.At(i), first+uint64(i)
		if p.state != inFlight {
			continue
		}
		timeout := f.timeout(p, l.options.PeerAckDelay)
		switch {
		case seq < f.acked && f.ackedAt-p.at > f.rtt.reordering(), p.matters() && now >= timeout:
			l.settle(now, seq, p, false)
		case p.matters():
			f.expiry = min(f.expiry, timeout)
		}
	}
	for f.packets.Len() > 0 && f.first() <= f.acked {
		// One given up on is kept a while, in case that turns out to be a mistake.
		p := f.packets.At(0)
		if p.state == inFlight || p.state == lost && now-p.at < 3*f.rtt.smooth && f.acked-f.first() < window {
			break
		}
		f.packets.Pop()
	}
}

// settle deals with a packet's fate. One given up on may yet turn out delivered.
func (l *Link) settle(now time.Duration, seq uint64, p *sentPacket, arrived bool) {
	if p.state == delivered {
		return
	}
	f := &l.flight
	l.pace.settle(p, arrived)
	f.count(seq, p, arrived)
	if p.state == inFlight && p.cargo {
		l.cargo.Settle(seq, arrived)
	}
	if arrived {
		if p.state == lost {
			f.rtt.misjudged(now - p.at)
		}
		p.state = delivered
	} else {
		p.state = lost
	}
	for _, ref := range p.segments[:p.count] {
		if arrived || !p.outrun || ref.stream != Control {
			l.out[ref.stream].settle(ref.number, arrived, &l.buffers)
		}
	}
	if !arrived && p.count > 0 {
		l.Push()
	}
	// An end that seldom speaks would be as slow to tell of a second loss.
	l.prompt = l.prompt || !arrived && p.cargo && l.options.PeerAckDelay >= Keepalive
	if !arrived && p.credit {
		for s := range l.in {
			l.in[s].credited = 0
		}
	}
}

// roundTrip estimates the round-trip time as TCP does, and keeps its recent minimum.
type roundTrip struct {
	known             bool
	smooth, deviation time.Duration
	lows              [2]time.Duration // of this period and the one before
	byteLows          [2]time.Duration // likewise, of the time that each byte of a long packet adds; zero if unknown
	periodAt          time.Duration
	straggle          time.Duration // how far past smooth a packet has lately been acknowledged
}

// lowPeriod is how long a minimum is trusted: routes change.
const lowPeriod = 15 * time.Second

func (r *roundTrip) add(now, sample time.Duration) {
	if !r.known {
		*r = roundTrip{known: true, smooth: sample, deviation: sample / 2, lows: [2]time.Duration{sample, sample}, periodAt: now}
		return
	}
	r.deviation += ((sample - r.smooth).Abs() - r.deviation) / 4
	r.smooth += (sample - r.smooth) / 8
	r.straggle = min(r.straggle-r.straggle/128, r.mostStraggle())
	if now-r.periodAt >= lowPeriod {
		r.lows, r.periodAt = [2]time.Duration{sample, r.lows[0]}, now
		r.byteLows = [2]time.Duration{0, r.byteLows[0]}
	}
	r.lows[0] = min(r.lows[0], sample)
}

// weigh learns from the round trip of a long packet how thin the path is.
func (r *roundTrip) weigh(sample time.Duration, size int) {
	if size >= wire.MaxPacket/2 {
		each := (sample-r.least())/time.Duration(size) + 1
		r.byteLows[0] = min(cmp.Or(r.byteLows[0], each), each)
	}
}

// perByte is the least that a byte has lately added to a round trip.
func (r *roundTrip) perByte() time.Duration {
	a, b := r.byteLows[0], r.byteLows[1]
	return min(cmp.Or(a, b), cmp.Or(b, a))
}

// misjudged learns from a packet that was given up too soon. Samples alone hide
// such packets, since each is taken from one that overtook the rest.
func (r *roundTrip) misjudged(took time.Duration) {
	r.straggle = max(r.straggle, min(took-r.smooth, r.mostStraggle()))
}

// mostStraggle goes by the least round trip, since an end that was frozen leaves samples of seconds.
func (r *roundTrip) mostStraggle() time.Duration { return 2*r.least() + 20*time.Millisecond }

func (r *roundTrip) least() time.Duration { return min(r.lows[0], r.lows[1]) }

// patience is the longest that a round trip should take.
func (r *roundTrip) patience() time.Duration {
	if !r.known {
		return 300 * time.Millisecond
	}
	return r.smooth + max(4*r.deviation, r.straggle, 20*time.Millisecond)
}

// reordering is the most by which a packet should be overtaken.
func (r *roundTrip) reordering() time.Duration {
	return max(4*r.deviation, r.straggle, r.smooth/4, 2*time.Millisecond)
}
