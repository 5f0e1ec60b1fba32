package serve

import (
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
)

const (
	// longestFrame is well within what is taken for one movement. A slower room has several frames in a tick.
	longestFrame = 50 * time.Millisecond
	// finishWithin is how long a master that is to stop plays on for its commits, so that it can answer those who asked for them.
	finishWithin = time.Second
	// leaveEvery is how often a master that is leaving is looked at.
	leaveEvery = 10 * time.Millisecond
	// reportEvery is how often the server is told of the longest frame.
	reportEvery = 2 * time.Second
	// A room that no server in reach has had for lostAfter is not just moving between nodes. Nobody is left to tell its master so.
	lostAfter = 15 * time.Second
)

// A Zone is one that the process is the master of. Like its Room, it belongs to one goroutine at a time.
type Zone struct {
	Room *client.Room

	process   *Process
	offer     wire.Offer
	offeredBy *connection
	seed      uint64
	// These two are guarded by the process's lock.
	trunk   *trunk
	dialled bool

	joining atomic.Pointer[client.Room]
	stopAt  time.Duration
	// foundAt is when it last had its room, or no server to ask.
	foundAt time.Duration

	longest, told, reportAt time.Duration
	dozing                  bool
}

func (z *Zone) join() {
	p := z.process
	decided := p.env.Clock.NewTimer(z.joined)
	env := client.Env{Clock: p.env.Clock, Dial: z.dial, Seed: z.seed, Wait: p.env.Wait}
	room, err := client.BeginJoin(env, client.Options{
		URL: p.options.URL, Schema: p.options.Schema, Hello: wire.Hello{Room: z.offer.Room, Post: z.offer.Zone},
		Logger: p.options.Logger, Tunnelled: true, Decided: func() { decided.Reset(0) },
	})
	if z.joining.Store(room); err != nil {
		z.offeredBy.joinNext(z.offer)
		z.release()
	}
}

func (z *Zone) joined() {
	room := z.joining.Load()
	if room == nil { // join has yet to store it
		z.process.env.Clock.NewTimer(z.joined).Reset(time.Millisecond)
		return
	}
	z.offeredBy.joinNext(z.offer)
	if room.Joined(nil) != nil { // the server offers the zone again, if it still needs a master
		z.release()
		return
	}
	z.Room, z.foundAt = room, z.process.env.Clock.Now()
	z.process.options.Begin(z)
}

func (z *Zone) abort() {
	if room := z.joining.Load(); room != nil {
		room.Abort()
	}
}

func (z *Zone) release() {
	p := z.process
	p.do(func(time.Duration) {
		delete(p.zones, z)
		for _, t := range p.trunks {
			if t.conn != nil {
				t.report()
			}
		}
		if p.stopAt != 0 && len(p.zones) == 0 {
			p.beat.Reset(0)
		}
	})
}

// NextFrame is the time until the next frame is due. Frames fall just after the room's ticks, so that what they move leaves at once.
func (z *Zone) NextFrame() time.Duration {
	period := z.period()
	return period - z.Room.Now()%z.Room.Settings.Interval()%period + time.Millisecond/2
}

// period is the time between two frames.
func (z *Zone) period() time.Duration {
	tick := z.Room.Settings.Interval()
	return tick / ((tick + longestFrame - 1) / longestFrame)
}

// Worked follows each frame, with how long that and its Update took. It reports whether the master is to End, as its process is stopping or its room is lost.
func (z *Zone) Worked(d time.Duration) (stop bool) {
	now := z.process.env.Clock.Now()
	if z.longest = max(z.longest, d); now >= z.reportAt {
		// What nobody would notice is not worth a packet, and nothing is worth the end of a doze.
		if change := (z.longest - z.told).Abs(); change > max(z.told/8, 100*time.Microsecond) && !z.dozing || z.told == 0 {
			z.told = max(z.longest, time.Microsecond)
			_ = z.Room.Request(wire.Note{Verb: wire.Worked, Number: uint64(z.told.Microseconds())}) // it is only for the console
		}
		z.longest, z.reportAt = 0, now+reportEvery
		if z.Room.Online() || !z.process.reachesAny() {
			z.foundAt = now
		}
	}
	if z.stopAt == 0 && (z.process.stopping() || now-z.foundAt > lostAfter) {
		z.stopAt = now + finishWithin
	}
	return z.stopAt != 0 && (!z.Room.Committing() || now >= z.stopAt)
}

// End gives the zone up, and is the caller's last use of the Room until over is called, if that is not nil.
// With an error it is logged, and the zone's next master starts after a back-off.
func (z *Zone) End(failure error, over func()) {
	if failure != nil {
		z.process.options.Logger.Warn("warren: a zone's master has failed, and will be started again", "room", z.Room.Name, "zone", z.Room.Zone, "error", failure)
	}
	var poll path.Timer
	poll = z.process.env.Clock.NewTimer(func() {
		if z.Room.Err() == nil {
			_ = contain(z.Room.SeeThrough) // a commit whose function panics is dropped
			poll.Reset(leaveEvery)
			return
		}
		if over != nil {
			over()
		}
		z.release()
	})
	for contain(func() { _ = z.Room.BeginLeave(failure == nil) }) != nil { // likewise
	}
	poll.Reset(0)
}

// contain returns a panic in the game's code as an error.
func contain(work func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	work()
	return nil
}
