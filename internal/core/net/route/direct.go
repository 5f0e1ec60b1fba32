package route

import (
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// troubledAfter is how long a direct path may be quiet and still be called the
// link's path. It is longer than quietAfter, so that one lost keepalive goes unremarked.
const troubledAfter = time.Second

// maxProbes are sent on a path: one as it opens, and the rest in answer to
// complaints. If all are lost, so is the attempt.
const maxProbes = 8

// Direct chooses between the relay and a direct path to another member. As with
// datagrams, an end that hears nothing sends on both and asks the other to do
// the same. The zero Direct has only the relay.
type Direct struct {
	open        bool
	proved      bool // a full-sized packet has come
	probes      int
	heard       time.Duration
	complained  time.Duration
	doubleUntil time.Duration
	complaints  int // from the other end, without a break
}

// Open says that the path has been made. It is trusted once a full-sized packet
// has come on it: keepalives would hide that it drops the large ones.
func (d *Direct) Open(now time.Duration) {
	*d = Direct{open: true, heard: now - troubledAfter, complained: now}
}

// IsOpen reports whether there is a direct path, working or not.
func (d *Direct) IsOpen() bool { return d.open }

// Heard notes a packet of a size on the direct path.
func (d *Direct) Heard(now time.Duration, size int) {
	if d.proved = d.proved || size >= wire.MaxPacket; d.proved {
		d.heard = now
	}
}

// Probe reports whether to send a full-sized packet, which the other end may be waiting for.
func (d *Direct) Probe() bool {
	if !d.open || d.probes == maxProbes {
		return false
	}
	d.probes++
	return true
}

// Complaint notes the other end's word that it hears nothing on the direct path.
func (d *Direct) Complaint(now time.Duration) {
	if now >= d.doubleUntil {
		d.complaints = 0
	}
	d.complaints++
	d.doubleUntil = now + doubleFor
}

// Paths says where the next packet goes.
func (d *Direct) Paths(now time.Duration) (direct, relay bool) {
	return d.open, !d.open || now-d.heard >= quietAfter || now < d.doubleUntil
}

// Works reports whether the direct path carries packets both ways.
func (d *Direct) Works(now time.Duration) bool {
	return d.open && now-d.heard < troubledAfter && (now >= d.doubleUntil || d.complaints < 2)
}

// QuietSince is when the last packet came on the direct path.
func (d *Direct) QuietSince() time.Duration { return d.heard }

// ComplainAt is when this end should next say, by the relay, that it hears nothing.
func (d *Direct) ComplainAt() time.Duration {
	if !d.open {
		return wire.Forever
	}
	return max(d.heard+quietAfter, d.complained+complainEvery)
}

// Complained notes that it has.
func (d *Direct) Complained(now time.Duration) { d.complained = now }
