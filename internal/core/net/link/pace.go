package link

import (
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// Rates are bytes a second, counting packetOverhead for IP, UDP and the seal.
const (
	packetOverhead = 42

	startRate = 128 << 10 // what nearly any connection carries
	maxRate   = 32 << 20
	minRate   = 1 << 10
	// lossyRate is as far as loss alone lowers the rate: radio loses packets however few are sent.
	lossyRate = 32 << 10
	// maxBurst fits in an operating system's default socket buffer.
	maxBurst = 64 << 10
	// longestDebt is when a debt is forgiven. Ticks and acks alone can use up a low
	// rate, and messages must still get a packet now and then.
	longestDebt = 1250 * time.Millisecond
	// backOff is the share of what the path carried that is sent while its queue drains.
	backOff = 0.85
	// headroom is how far past what the path has carried a cautious rate may grow. On a thin path a queue builds faster than acks can tell of it.
	headroom, thinHeadroom = 1.2, 1.08

	// tolerableQueue is the delay, beyond jitter, that shows a queue building on the path.
	tolerableQueue = 50 * time.Millisecond
	// tolerableLoss is the share of bytes that may be lost, beyond the path's
	// ambient loss, before that counts as congestion.
	tolerableLoss = 0.12
	// maxAmbient is the most loss that is put down to the path rather than the rate.
	maxAmbient = 0.4
	// leastRound and leastEvidence keep a verdict from resting on a few packets.
	leastRound    = 100 * time.Millisecond
	leastEvidence = 24 * wire.MaxPacket
	// longestTrial gathers that evidence at lossyRate.
	longestTrial = time.Second
	// stubbornRounds of backing off that leave the delay as it was show a longer path, not a queue.
	stubbornRounds = 6

	// minWindow is TCP's classic first flight: half a second on the thinnest path worth playing on.
	minWindow = 4 * wire.MaxPacket
	// thinFlight is how long minWindow may take to cross a path before the window is halved, for motion's sake.
	thinFlight = 400 * time.Millisecond
	// windowGain lets the rate double in a round trip, even when some packets are lost.
	windowGain = 2.5
	// windowQueue is what the window adds for the path's queue: just enough for that to be noticed.
	windowQueue = tolerableQueue + 2*promptAck
)

// pace is a token bucket whose rate is reviewed once a round trip, and a window
// that keeps a large message from filling the path's queue between reviews.
type pace struct {
	rate      float64
	tokens    float64
	filledAt  time.Duration
	solventAt time.Duration // when it last had tokens
	cutTo     float64       // the rate after the last cut
	cautious  bool          // congestion has been seen, so the rate no longer doubles

	window   int     // the most bytes of messages in flight
	inFlight int     // bytes of packets that hold segments
	capacity float64 // the most that a round has carried since the rate was last cut

	// What happened in this round.
	roundAt  time.Duration
	limited  bool // the rate held something back,
	full     bool // or the window did
	broken   bool // by an outage
	carried  int
	leastRTT time.Duration
	samples  int // of the round trip

	// The fate of the bytes sent since the last cut, and settled since loss was last judged.
	cutAt           time.Duration
	delivered, lost int
	onTrial         bool    // loss caused that cut, and has not been judged since
	ambient         float64 // the loss that cutting the rate does not cure

	lastRTT  time.Duration
	stubborn int
}

func newPace(now time.Duration) pace {
	return pace{rate: startRate, tokens: minWindow, window: minWindow, filledAt: now, roundAt: now, cutAt: now, leastRTT: wire.Forever}
}

// readyAt is when the bucket will allow a packet.
func (p *pace) readyAt() time.Duration {
	if p.tokens > 0 {
		return p.filledAt
	}
	return min(p.filledAt+time.Millisecond+time.Duration(-p.tokens/p.rate*float64(time.Second)), p.solventAt+longestDebt)
}

// open reports whether the window has room for more segments.
func (p *pace) open() bool { return p.inFlight < p.window }

func (p *pace) refill(now time.Duration) {
	burst := min(max(p.rate/50, wire.MaxPacket), maxBurst)
	p.tokens = min(p.tokens+p.rate*(now-p.filledAt).Seconds(), burst)
	if p.tokens > 0 || now-p.solventAt >= longestDebt {
		p.tokens, p.solventAt = max(p.tokens, 1), now
	}
	p.filledAt = now
}

// observe takes a round trip, less what the packet's own length added to it: on
// a thin path a full packet is slower than a bare ack with no queue at all.
// Until the first cut that counts too, since it shows that startRate is too much.
func (p *pace) observe(sample time.Duration, size int, rtt *roundTrip) {
	if p.cautious {
		sample = max(sample-rtt.perByte()*time.Duration(size), 0)
	}
	p.leastRTT = min(p.leastRTT, sample)
	p.samples++
}

// settle counts a packet's fate, before its state says so.
func (p *pace) settle(sent *sentPacket, arrived bool) {
	size := int(sent.size) + packetOverhead
	if sent.state == inFlight && sent.count > 0 {
		p.inFlight -= int(sent.size)
	}
	if arrived {
		p.carried += size
	}
	switch {
	case sent.at < p.cutAt: // it says nothing of the new rate
	case !arrived:
		p.lost += size
	case sent.state == lost:
		p.lost, p.delivered = max(p.lost-size, 0), p.delivered+size
	default:
		p.delivered += size
	}
}

// review ends a round if it is time. It follows an ack, so that a round holds whole acks.
func (p *pace) review(now time.Duration, rtt *roundTrip) {
	if now-p.roundAt < max(rtt.smooth, leastRound) || p.leastRTT == wire.Forever {
		return
	}
	// Among a few packets, even the fastest may be late by jitter alone: by much, on a path that reorders them.
	const fewSamples = 5
	thin := rtt.perByte()*minWindow > thinFlight
	if excess := p.leastRTT - rtt.least() - tolerableQueue; excess > rtt.deviation && excess < min(4*rtt.deviation, 2*tolerableQueue+rtt.straggle) && p.samples < fewSamples && !thin {
		return
	}
	carried := float64(p.carried) / (now - p.roundAt).Seconds()
	p.capacity = max(p.capacity, carried)
	p.broken = now-p.roundAt > stallAfter+2*rtt.smooth
	// With one packet in a round trip, none waits behind another: any delay is then the path's own.
	trickle := max(wire.MaxPacket/max(rtt.smooth, leastRound).Seconds(), minRate)
	switch queued, lossy := p.queued(rtt, p.rate < 2*trickle), p.lossy(); {
	case queued && p.stubborn > stubbornRounds/2:
		p.cut(now, min(carried, p.rate/2), trickle)
	case queued: // the longer it is, the more is left for it to drain by. A rate that already leaves that much stays.
		drains := carried * (1 - min((p.leastRTT-rtt.least()-tolerableQueue).Seconds(), 1.0/3))
		p.cut(now, drains, max(trickle, min(p.rate, backOff*drains)))
	case lossy:
		p.cut(now, carried/(1-p.ambient), min(p.rate, lossyRate))
		p.onTrial = true
	case p.onTrial && now-p.cutAt < longestTrial: // hold the rate, to see whether the loss goes
	case p.limited && (!p.cautious || p.rate < trickle && p.cutTo < trickle/2): // no cut leaves it so low, unless the round trip has since halved
		p.rate, p.cautious = min(2*p.rate, maxRate), false
	case p.limited && p.rate < p.capacity/2: // it was cut by an outage, and the path has since carried far more
		p.rate = max(1.15*p.rate, min(2*p.rate, p.capacity/2))
	case p.limited:
		p.rate = min(1.15*p.rate, max(p.rate, p.ceiling()), maxRate)
	case p.rate < startRate:
		p.rate *= 1.05
	}
	p.window = max(minWindow, int(p.capacity*(windowGain*(rtt.least()+rtt.deviation).Seconds()+windowQueue.Seconds())))
	if thin {
		p.window /= 2
	}
	p.roundAt, p.limited, p.full, p.carried = now, false, false, 0
	p.lastRTT, p.leastRTT, p.samples = p.leastRTT, wire.Forever, 0
}

// ceiling is how far a cautious rate may grow. It allows for loss before that has been judged, which takes a slow link long.
func (p *pace) ceiling() float64 {
	loss := min(float64(p.lost)/float64(max(p.delivered+p.lost, 1)), tolerableLoss)
	room := headroom
	if p.capacity < minWindow/thinFlight.Seconds() {
		room = thinHeadroom
	}
	return room * p.capacity / (1 - max(p.ambient, loss))
}

// cut lowers the rate to below what the path carried. A link that had little to
// send, or no path for a while, has not measured the path, and loses at most half.
func (p *pace) cut(now time.Duration, carried, floor float64) {
	if !p.limited && !p.full || p.broken {
		floor = max(floor, p.rate/2)
	}
	p.rate, p.cautious = max(backOff*min(p.rate, carried), floor), true
	p.capacity, p.cutTo = min(p.capacity, carried), p.rate
	p.cutAt, p.delivered, p.lost = now, 0, 0
}

// queued reports whether even the round's fastest packet waited on the way.
func (p *pace) queued(rtt *roundTrip, trickling bool) bool {
	queued := p.leastRTT-rtt.least() > tolerableQueue+rtt.deviation
	if !queued || p.leastRTT < p.lastRTT-tolerableQueue/5 {
		p.stubborn = 0
	} else if p.stubborn++; p.stubborn >= stubbornRounds && trickling {
		rtt.lows, p.stubborn = [2]time.Duration{p.leastRTT, p.leastRTT}, 0
	}
	return queued
}

// lossy reports whether more was lost than the path loses anyway.
func (p *pace) lossy() bool {
	total := p.delivered + p.lost
	if total < leastEvidence {
		return false
	}
	loss := float64(p.lost) / float64(total)
	lossy := loss > p.ambient+tolerableLoss
	switch {
	case p.onTrial:
		p.ambient += (min(loss, maxAmbient) - p.ambient) / 2
	case loss < p.ambient:
		p.ambient += (loss - p.ambient) / 8
	}
	p.onTrial, p.delivered, p.lost = false, 0, 0
	return lossy
}
