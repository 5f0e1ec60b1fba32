package turn

import (
	"math"
	"time"
)

const (
	// maxBuffer covers a turn that is lost twice on a slow path. A member with more
	// than this waiting, and more than minBuffered turns, catches up instead.
	maxBuffer   = 800 * time.Millisecond
	minBuffered = 3

	// One Update runs at most burstTurns, or for short turns burstTime of the match.
	// At 60 frames a second that makes up 48 s of 100 ms turns in a second.
	burstTurns = 8
	burstTime  = 200 * time.Millisecond

	// calm is how long every turn must have come early before the buffer shrinks.
	calm = 5 * time.Second

	// hurry is the part of the time by which turns are shortened while it does.
	hurry = 8
)

// A pace spreads turns evenly although they come unevenly. A turn that is late
// delays those after it, which makes the buffer; delay that no turn has needed
// for a while is shed.
type pace struct {
	length time.Duration
	now    time.Duration
	into   time.Duration // since the last turn was due

	shed      time.Duration // the delay that is yet to go
	least     time.Duration // that any turn of this window came early by
	windowEnd time.Duration
	draining  bool
}

func (p *pace) burst() int { return max(burstTurns, int(burstTime/p.length)) }

// overfull reports whether so many turns are too many. Once they have been, they are until half the buffer is left.
func (p *pace) overfull(waiting int) bool {
	buffer := max(minBuffered, int(maxBuffer/p.length))
	p.draining = waiting > buffer || p.draining && waiting > buffer/2
	return p.draining
}

// pass moves on to now.
func (p *pace) pass(now time.Duration) {
	elapsed := max(now-p.now, 0)
	extra := min(p.shed, elapsed/hurry)
	p.now, p.into, p.shed = now, p.into+elapsed+extra, p.shed-extra
}

func (p *pace) due() bool { return p.into >= p.length }

// ran notes that a turn was run when due, and when it had come.
func (p *pace) ran(came time.Duration) {
	p.into -= p.length
	if p.least = min(p.least, p.now-p.into-came-p.shed); p.now >= p.windowEnd {
		p.shed = max(p.shed+p.least, 0)
		p.least, p.windowEnd = math.MaxInt64, p.now+calm
	}
}

// starve holds at the end of a turn when the next has not come.
func (p *pace) starve() {
	if p.due() {
		p.into, p.shed, p.least = p.length, 0, 0
	}
}

// restart begins a turn now.
func (p *pace) restart() { p.into, p.shed, p.least = 0, 0, 0 }

func (p *pace) fraction() float64 {
	return min(float64(p.into)/float64(p.length), math.Nextafter(1, 0))
}
