package virtual

import (
	"container/heap"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
)

// An agenda holds everything that is yet to happen, soonest first, and in the
// order of asking within an instant.
type agenda struct {
	now    time.Duration
	alarms []*alarm
	asked  uint64
}

// An alarm is one entry of an agenda. It can be set again and again.
type alarm struct {
	ring  func()
	at    time.Duration
	order uint64
	place int // in the heap, from 1; zero while it is not set
}

func (g *agenda) set(a *alarm, at time.Duration) {
	g.asked++
	a.at, a.order = max(at, g.now), g.asked
	if a.place == 0 {
		heap.Push(g, a)
	} else {
		heap.Fix(g, a.place-1)
	}
}

func (g *agenda) cancel(a *alarm) {
	if a.place != 0 {
		heap.Remove(g, a.place-1)
	}
}

// step rings the next alarm, or moves the time to end if none is due by then.
func (g *agenda) step(end time.Duration) (rang bool) {
	if len(g.alarms) == 0 || g.alarms[0].at > end {
		g.now = max(g.now, end)
		return false
	}
	a := heap.Pop(g).(*alarm)
	g.now = a.at
	a.ring()
	return true
}

func (g *agenda) Len() int { return len(g.alarms) }

func (g *agenda) Less(i, j int) bool {
	a, b := g.alarms[i], g.alarms[j]
	return a.at < b.at || a.at == b.at && a.order < b.order
}

func (g *agenda) Swap(i, j int) {
	g.alarms[i], g.alarms[j] = g.alarms[j], g.alarms[i]
	g.alarms[i].place, g.alarms[j].place = i+1, j+1
}

func (g *agenda) Push(x any) {
	a := x.(*alarm)
	g.alarms = append(g.alarms, a)
	a.place = len(g.alarms)
}

func (g *agenda) Pop() any {
	last := len(g.alarms) - 1
	a := g.alarms[last]
	g.alarms, a.place = g.alarms[:last], 0
	return a
}

// A process is the path.Clock of a member or a server. While it is suspended
// its time goes on, and what falls due waits.
type process struct {
	agenda    *agenda
	origin    time.Duration // no two machines' clocks agree
	suspended int
	overdue   []*alarm
}

func (p *process) Now() time.Duration { return p.origin + p.agenda.now }

func (p *process) NewTimer(f func()) path.Timer {
	t := &timer{process: p}
	t.ring = func() {
		if t.armed && !p.postpones(&t.alarm) {
			t.armed = false
			f()
		}
	}
	return t
}

// postpones reports whether the process is suspended, and if so keeps the alarm for later.
func (p *process) postpones(a *alarm) bool {
	if p.suspended > 0 {
		p.overdue = append(p.overdue, a)
	}
	return p.suspended > 0
}

func (p *process) resume() {
	if p.suspended--; p.suspended > 0 {
		return
	}
	for _, a := range p.overdue {
		if a.place == 0 {
			p.agenda.set(a, p.agenda.now)
		}
	}
	p.overdue = nil
}

type timer struct {
	alarm
	process *process
	armed   bool
}

func (t *timer) Reset(after time.Duration) bool {
	was, g := t.armed, t.process.agenda
	t.armed = true
	g.set(&t.alarm, g.now+min(after, wire.Forever-g.now))
	return was
}

func (t *timer) Stop() bool {
	was := t.armed
	t.armed = false
	t.process.agenda.cancel(&t.alarm)
	return was
}
