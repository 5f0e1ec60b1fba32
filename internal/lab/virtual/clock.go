package virtual

import (
	"time"

	"github.com/warren/warren/internal/core/proto/due"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
)

// An agenda holds everything that is yet to happen, soonest first, and in the
// order of asking within an instant.
type agenda struct {
	now    time.Duration
	alarms due.Heap[*alarm]
	asked  uint64
}

// An alarm is one entry of an agenda. It can be set again and again.
type alarm struct {
	ring func()
	due  due.Entry[*alarm]
}

func (g *agenda) set(a *alarm, at time.Duration) {
	g.asked++
	a.due.Value, a.due.Rank = a, g.asked
	g.alarms.Set(&a.due, max(at, g.now))
}

func (g *agenda) cancel(a *alarm) { g.alarms.Remove(&a.due) }

// step rings the next alarm, or moves the time to end if none is due by then.
func (g *agenda) step(end time.Duration) (rang bool) {
	first := g.alarms.First()
	if first == nil || first.At > end {
		g.now = max(g.now, end)
		return false
	}
	g.alarms.Remove(first)
	g.now = first.At
	first.Value.ring()
	return true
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
		if !a.due.Waiting() {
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
