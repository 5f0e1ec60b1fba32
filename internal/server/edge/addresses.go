package edge

import (
	"cmp"
	"container/list"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// spareWaiting more connections than may be admitted can wait, to be told why they are not.
	spareWaiting = 64
	// maxWaitingBytes is what an address's unfinished requests may hold together: 16 of the largest.
	maxWaitingBytes = 64 << 20
	// maxIdle addresses with no connection are remembered, at some 250 bytes each. Forgetting one only forgives its joins.
	maxIdle = 1 << 16
)

// addresses count what each IPv4 address and each IPv6 /64 is using. They are safe for concurrent use.
type addresses struct {
	connections, joins int // 0 for the default
	now                func() time.Duration

	mu   sync.Mutex
	all  map[netip.Addr]*address
	idle list.List // of *address, the longest idle first
	unanswered
}

type address struct {
	key          netip.Addr
	admitted     int
	waiting      list.List // of *place, the oldest first
	waitingBytes int
	// Returns have their own pace, so that newcomers cannot keep members from their seats.
	joins, returns pace

	idle      *list.Element
	idleSince time.Duration
}

// A place is a connection's share of its address.
type place struct {
	evict   func(limit string) // ends the connection
	proxied atomic.Bool        // its request shows that it came by a proxy

	address *address      // nil if it does not count
	waiting *list.Element // nil once admitted
	queued  *list.Element // likewise, among those of all addresses
	memory  int64         // that it holds until its request has been answered
	bytes   int
	left    bool
}

// A pace allows so many a minute, and as many at once. It is the time by which all so far are paid off.
type pace time.Duration

func (p *pace) allow(now time.Duration, perMinute int) bool {
	due := max(time.Duration(*p), now) + time.Minute/time.Duration(perMinute)
	if due > now+time.Minute {
		return false
	}
	*p = pace(due)
	return true
}

func newAddresses(connections, joins int, now func() time.Duration) *addresses {
	return &addresses{connections: connections, joins: joins, now: now, all: map[netip.Addr]*address{}}
}

// limit returns what holds for a place that counts, or 0 if nothing does.
func (p *place) limit(set, usual int) int {
	if !p.remote(p.address.key) {
		return set
	}
	return cmp.Or(set, usual)
}

// remote reports whether the defaults apply. They spare this machine's own programs, but not the world behind a proxy on it.
func (p *place) remote(from netip.Addr) bool { return !from.IsLoopback() || p.proxied.Load() }

// keyOf makes one of a /64, which is what a single home or phone is given.
func keyOf(ip netip.Addr) netip.Addr {
	if ip.Is4() || ip.IsLoopback() {
		return ip
	}
	return netip.PrefixFrom(ip, 64).Masked().Addr()
}

// arrive counts a connection as waiting.
func (as *addresses) arrive(p *place, from netip.Addr) {
	as.mu.Lock()
	if p.left {
		as.mu.Unlock()
		return
	}
	key := keyOf(from)
	a := as.all[key]
	if a == nil {
		a = &address{key: key}
		as.all[key] = a
	} else if a.idle != nil {
		as.idle.Remove(a.idle)
		a.idle = nil
	}
	p.address, p.waiting = a, a.waiting.PushBack(p)
	p.queued = as.queue.PushBack(p)
	as.hold(p, connMemory)
	as.thinAndUnlock(p)
}

// charge counts the bytes that a waiting connection has sent.
func (as *addresses) charge(p *place, bytes int) {
	as.mu.Lock()
	if p.waiting == nil {
		as.mu.Unlock()
		return
	}
	p.bytes += bytes
	p.address.waitingBytes += bytes
	as.hold(p, copies*bytes)
	as.thinAndUnlock(p)
}

// thinAndUnlock ends the connections that have waited longest, while there are too many.
// Ending the newest would let one silent machine shut out all who share its NAT.
func (as *addresses) thinAndUnlock(newest *place) {
	var evicted, crowdedOut []*place
	a, limit := newest.address, newest.limit(as.connections, DefaultConnections)
	for limit > 0 && (a.waiting.Len()-spareWaiting > limit || a.waitingBytes > maxWaitingBytes) {
		oldest := a.waiting.Front().Value.(*place)
		as.release(oldest)
		evicted = append(evicted, oldest)
	}
	for p := as.surplus(a); p != nil; p = as.surplus(a) {
		as.release(p)
		crowdedOut = append(crowdedOut, p)
	}
	as.mu.Unlock()
	for _, p := range evicted {
		p.evict(limitWaiting)
	}
	for _, p := range crowdedOut {
		p.evict(wire.LimitMemory)
	}
}

// admit counts a waiting connection as admitted, or else returns the limit that it has met.
func (as *addresses) admit(p *place, returning bool) (limit string) {
	as.mu.Lock()
	defer as.mu.Unlock()
	a := p.address
	if a == nil { // it has been closed
		return limitWaiting
	}
	connections, joins := p.limit(as.connections, DefaultConnections), p.limit(as.joins, DefaultJoins)
	held, pace := a.admitted, &a.joins
	if returning { // each member's last connection may still be counted
		held, pace = held/2, &a.returns
	}
	switch {
	case connections > 0 && held >= connections:
		return limitConnections
	case joins > 0 && !pace.allow(as.now(), joins):
		return limitJoins
	}
	as.stopWaiting(a, p)
	a.admitted++
	return ""
}

func (as *addresses) stopWaiting(a *address, p *place) {
	as.queue.Remove(p.queued)
	a.waiting.Remove(p.waiting)
	a.waitingBytes -= p.bytes
	p.waiting = nil
}

// leave gives up a place. It may be called twice.
func (as *addresses) leave(p *place) {
	as.mu.Lock()
	defer as.mu.Unlock()
	as.release(p)
}

func (as *addresses) release(p *place) {
	a := p.address
	p.address, p.left = nil, true
	as.hold(p, -int(p.memory))
	switch {
	case a == nil:
		return
	case p.waiting != nil:
		as.stopWaiting(a, p)
	default:
		a.admitted--
	}
	now := as.now()
	if a.admitted == 0 && a.waiting.Len() == 0 {
		a.idle, a.idleSince = as.idle.PushBack(a), now
	}
	for as.idle.Len() > 0 {
		oldest := as.idle.Front().Value.(*address)
		if as.idle.Len() <= maxIdle && now-oldest.idleSince < time.Minute {
			break
		}
		as.idle.Remove(oldest.idle)
		delete(as.all, oldest.key)
	}
}
