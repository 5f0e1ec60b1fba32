package path

import (
	"container/heap"
	"sync"
	"sync/atomic"
	"time"
)

// shareFor is the most work that one goroutine takes from a beat, going by what each timer took last time.
// So a busy server uses all its processors, and a large room keeps no small one waiting.
const shareFor = 2 * time.Millisecond

// NewSharedAlarm is NewAlarm for work that sends datagrams. With a server's clock, alarms that ring
// together are given one batch to add to, or to make if it is nil, which leaves after the last. Otherwise out is nil.
func NewSharedAlarm(c Clock, f func(out *Batch)) Alarm {
	if ch, ok := c.(*chorus); ok {
		return newAlarm(&voice{chorus: ch, f: f, index: -1})
	}
	return NewAlarm(c, func() { f(nil) })
}

// ServerClock is SystemClock, but its shared alarms ring on the beat.
func ServerClock() Clock {
	c := &chorus{Clock: SystemClock()}
	c.timer = c.NewTimer(c.ring)
	return c
}

// A chorus rings all that is due on a beat from one of the runtime's timers.
type chorus struct {
	Clock
	mu      sync.Mutex
	waiting voices
	timer   Timer
	at      time.Duration // what that is set for, or 0
}

// A voice is one timer of a chorus.
type voice struct {
	*chorus
	f     func(out *Batch)
	due   time.Duration // since the first beat
	index int           // among those that are waiting, or -1
	took  atomic.Int64
}

func (v *voice) Reset(after time.Duration) bool {
	now := time.Since(firstBeat)
	if after > 0 {
		after = beats.lengthen(now, min(after, 1<<62))
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	waited := v.index >= 0
	if v.due = now + after; waited {
		heap.Fix(&v.waiting, v.index)
	} else {
		heap.Push(&v.waiting, v)
	}
	v.wind(now)
	return waited
}

func (v *voice) Stop() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	waited := v.index >= 0
	if waited {
		heap.Remove(&v.waiting, v.index)
		v.wind(time.Since(firstBeat))
	}
	return waited
}

// wind sets the runtime's timer for the first voice.
func (c *chorus) wind(now time.Duration) {
	switch {
	case len(c.waiting) == 0:
		c.at = 0
		c.timer.Stop()
	case c.waiting[0].due != c.at:
		c.at = c.waiting[0].due
		c.timer.Reset(c.at - now)
	}
}

// ring takes one goroutine's share of what is due. If there is more, the timer rings again at once.
func (c *chorus) ring() {
	share, work := make([]*voice, 0, 32), time.Duration(0)
	c.mu.Lock()
	now := time.Since(firstBeat)
	for len(c.waiting) > 0 && c.waiting[0].due <= now && len(share) < cap(share) {
		if work += time.Duration(c.waiting[0].took.Load()); work > shareFor && len(share) > 0 {
			break
		}
		share = append(share, heap.Pop(&c.waiting).(*voice))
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

// voices are a heap, the one that is due first on top.
type voices []*voice

func (h voices) Len() int           { return len(h) }
func (h voices) Less(i, j int) bool { return h[i].due < h[j].due }

func (h voices) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *voices) Push(x any) {
	v := x.(*voice)
	v.index, *h = len(*h), append(*h, v)
}

func (h *voices) Pop() any {
	last := len(*h) - 1
	v := (*h)[last]
	v.index, (*h)[last], *h = -1, nil, (*h)[:last]
	return v
}
