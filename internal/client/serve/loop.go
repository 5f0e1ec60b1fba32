package serve

import (
	"time"

	"github.com/warren/warren/internal/path"
)

// What an idle zone costs is its wake-ups, each of which finds the processor's caches cold.
// So a zone that has been quiet for dozeAfter wakes only every dozeFor, unless news comes.
const (
	dozeAfter = time.Second
	dozeFor   = 250 * time.Millisecond
	// Zones that doze wake together on a beat, since waking a thread costs more than their frames.
	dozeBeat = 25 * time.Millisecond
)

// A loop is a zone's frames, for a master that is written in Go.
type loop struct {
	*Zone
	update func() error
	frame  func(dt time.Duration) error // or nil
	timer  path.Timer

	ranAt, stirredAt time.Duration
}

// Run calls begin, and then update and the frame that begin has returned in turn, until the zone ends.
func (z *Zone) Run(update func() error, begin func() (frame func(dt time.Duration) error)) {
	l, clock := &loop{Zone: z, update: update}, z.process.env.Clock
	if err := contain(func() { l.frame = begin() }); err != nil {
		z.End(err, nil)
		return
	}
	l.ranAt, l.stirredAt = clock.Now(), clock.Now()
	l.timer = clock.NewTimer(l.wake)
	l.timer.Reset(0)
}

func (l *loop) wake() {
	clock := l.process.env.Clock
	now := clock.Now()
	var over, failure error
	if err := contain(func() { over, failure = l.play(now) }); err != nil {
		failure = err
	}
	dozed := l.dozing
	l.ranAt, l.dozing = now, now-l.stirredAt >= dozeAfter
	switch {
	case over != nil || failure != nil:
		l.End(failure, nil)
	case l.Worked(clock.Now() - now):
		l.End(nil, func() { _ = contain(func() { _ = l.update() }) }) // which tells the game that the room is over
	case l.dozing:
		l.Room.Doze(l.timer, dozeFor-clock.Now()%dozeBeat)
	case dozed: // viewers take what has just set off to have left one such frame ago
		l.timer.Reset(l.period())
	default:
		l.timer.Reset(l.NextFrame())
	}
}

// play is one Update and its frame. After a doze the frames that were missed follow, but only while nothing happens:
// one long frame, or more after the first that moves something, would have that jump.
func (l *loop) play(now time.Duration) (over, failure error) {
	quiet := l.Room.Quiet()
	if over = l.update(); over != nil {
		return over, nil
	}
	for left := now - l.ranAt; ; {
		dt := left
		if l.dozing {
			dt = min(left, l.period())
		}
		if l.frame != nil {
			failure = l.frame(dt)
		}
		if quiet = quiet && l.Room.Quiet(); !quiet {
			l.stirredAt = now
		}
		if left -= dt; left == 0 || !quiet || failure != nil || l.frame == nil {
			return nil, failure
		}
	}
}
