package link

import (
	"time"

	"github.com/warren/warren/internal/wire"
)

// Rates are bytes a second, counting packetOverhead for IP, UDP and the seal.
const (
	packetOverhead = 46

	startRate = 128 << 10 // what nearly any connection carries
	maxRate   = 32 << 20
	minRate   = 1 << 10
	// lossyRate is as far as loss alone lowers the rate: radio loses packets however few are sent.
	lossyRate = 32 << 10
	// maxBurst fits in an operating system's default socket buffer.
	maxBurst = 64 << 10

	// tolerableQueue is the delay, beyond jitter, that shows a queue building on the path.
	tolerableQueue = 50 * time.Millisecond
	// tolerableLoss is the share of bytes that may be lost before loss counts as congestion.
	tolerableLoss = 0.15
	// leastRound and leastEvidence keep a verdict from resting on a few packets.
	leastRound    = 100 * time.Millisecond
	leastEvidence = 16 * wire.MaxPacket
	// stubbornRounds of backing off that leave the delay as it was show a longer path, not a queue.
	stubbornRounds = 6
)

// pace is a token bucket whose rate is reviewed once a round trip.
type pace struct {
	rate     float64
	tokens   float64
	filledAt time.Duration
	cautious bool // congestion has been seen, so the rate no longer doubles

	// What happened in this round.
	roundAt  time.Duration
	limited  bool // more would have been sent
	leastRTT time.Duration

	// What happened since loss was last judged.
	countedAt       time.Duration
	delivered, lost int

	lastRTT  time.Duration
	stubborn int
}

func newPace(now time.Duration) pace {
	return pace{rate: startRate, tokens: 4 * wire.MaxPacket, filledAt: now, roundAt: now, countedAt: now, leastRTT: wire.Forever}
}

// readyAt is when the bucket will allow a packet.
func (p *pace) readyAt() time.Duration {
	if p.tokens > 0 {
		return p.filledAt
	}
	return p.filledAt + time.Millisecond + time.Duration(-p.tokens/p.rate*float64(time.Second))
}

func (p *pace) advance(now time.Duration, rtt *roundTrip) {
	burst := min(max(p.rate/50, wire.MaxPacket), maxBurst)
	p.tokens = min(p.tokens+p.rate*(now-p.filledAt).Seconds(), burst)
	p.tokens = max(p.tokens, -max(p.rate, 2*wire.MaxPacket)) // a debt is forgiven beyond a second's worth
	p.filledAt = now
	if now-p.roundAt >= max(rtt.smooth, leastRound) && p.leastRTT != wire.Forever {
		p.review(now, rtt)
		p.roundAt, p.limited, p.lastRTT, p.leastRTT = now, false, p.leastRTT, wire.Forever
	}
}

func (p *pace) review(now time.Duration, rtt *roundTrip) {
	carried := float64(p.delivered) / (now - p.countedAt).Seconds()
	total := p.delivered + p.lost
	lossy := total >= leastEvidence && float64(p.lost) > tolerableLoss*float64(total)
	if total >= leastEvidence || now-p.countedAt > time.Second {
		p.countedAt, p.delivered, p.lost = now, 0, 0
	}

	if p.leastRTT-rtt.least() > tolerableQueue+rtt.deviation {
		p.rate, p.cautious = max(p.rate/2, 0.85*min(p.rate, carried), minRate), true
		if p.leastRTT < p.lastRTT-tolerableQueue/5 {
			p.stubborn = 0
		} else if p.stubborn++; p.stubborn >= stubbornRounds && p.rate < 2*minRate {
			rtt.lows, p.stubborn = [2]time.Duration{p.leastRTT, p.leastRTT}, 0
		}
		return
	}
	p.stubborn = 0
	switch {
	case lossy:
		// A quarter above what arrived is no cut at all under loss that the rate did not cause.
		p.rate, p.cautious = max(min(p.rate, 1.25*carried), p.rate/2, min(p.rate, lossyRate)), true
	case p.limited && !p.cautious:
		p.rate = min(2*p.rate, maxRate)
	case p.limited:
		p.rate = min(1.15*p.rate, maxRate)
	case p.rate < startRate:
		p.rate *= 1.05
	}
}
