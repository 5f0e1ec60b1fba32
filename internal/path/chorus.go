package path

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/warren/warren/internal/core/proto/due"
)

// shareFor is the most work that one goroutine takes from a beat, going by what each timer took last time.
// So a busy server uses all its processors, and a large room keeps no small one waiting.
const shareFor = 2 * time.Millisecond

// leadFor is how long after a beat the runtime's timer leaves for a call of lead, which saves waking a thread.
const leadFor = time.Millisecond

// NewSharedAlarm is NewAlarm for work that sends datagrams. With a server's clock, alarms that ring
// together are given one batch to add to, or to make if it is nil, which leaves after the last. Otherwise out is nil.
func NewSharedAlarm(c Clock, f func(out *Batch)) Alarm {
	if ch, ok := c.(*chorus); ok {
		v := &voice{chorus: ch, f: f}
		v.due.Value = v
		return newAlarm(v)
	}
	return NewAlarm(c, func() { f(nil) })
}

// ServerClock is SystemClock, but its shared alarms ring on the beat. A goroutine that
// is awake on a beat may call lead to ring them itself, as far as they are quick.
func ServerClock() (_ Clock, lead func()) {
	c := &chorus{Clock: SystemClock()}
	c.timer = c.NewTimer(func() { c.ring(1) })
	return c, func() { c.ring(0) }
}

// A chorus rings all that is due on a beat from one of the runtime's timers.
type chorus struct {
	Clock
	mu      sync.Mutex
	waiting due.Heap[*voice]
	timer   Timer
	at      time.Duration // what that is set for, or 0
}

// A voice is one timer of a chorus.
type voice struct {
	*chorus
	f    func(out *Batch)
	due  due.Entry[*voice] // its time counts from the first beat
	took atomic.Int64
}

func (v *voice) Reset(after time.Duration) bool {
	now := time.Since(firstBeat)
	if after > 0 {
		after = beats.lengthen(now, min(after, 1<<62))
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	waited := v.due.Waiting()
	v.waiting.Set(&v.due, now+after)
	v.wind(now)
	return waited
}

func (v *voice) Stop() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	waited := v.due.Waiting()
	if waited {
		v.waiting.Remove(&v.due)
		v.wind(time.Since(firstBeat))
	}
	return waited
}

// wind sets the runtime's timer for the first voice.
func (c *chorus) wind(now time.Duration) {
	switch first := c.waiting.First(); {
	case first == nil:
		c.at = 0
		c.timer.Stop()
	case first.At == c.at:
	case first.At <= now:
		c.at = first.At
		c.timer.Reset(0)
	default:
		c.at = first.At
		c.timer.Reset(c.at - now + leadFor)
	}
}

// ring takes one goroutine's share of what is due, and at least so many voices. If there is more, the timer rings at once.
func (c *chorus) ring(least int) {
	share, work := make([]*voice, 0, 32), time.Duration(0)
	c.mu.Lock()
	now := time.Since(firstBeat)
	for e := c.waiting.First(); e != nil && e.At <= now && len(share) < cap(share); e = c.waiting.First() {
		work += time.Duration(e.Value.took.Load())
		if work > shareFor && len(share) >= least {
			break
		}
		c.waiting.Remove(e)
		share = append(share, e.Value)
	}
	c.at = 0
	c.wind(now)
	c.mu.Unlock()

	out := sharedBatches.Get().(*Batch)
	for _, v := range share {
		began := now
		beats.ring(now)
		v.f(out)
		now = time.Since(firstBeat)
		v.took.Store(int64(now - began))
	}
	SendShared(out)
	sharedBatches.Put(out)
}

var sharedBatches = sync.Pool{New: func() any { return new(Batch) }}

// SendShared sends a batch that many have added to, if any has, and leaves nil in its place.
func SendShared(out *Batch) {
	if *out != nil {
		(*out).Send()
		*out = nil
	}
}
