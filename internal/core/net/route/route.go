// Package route chooses the path that a connection's frames take.
//
// A connection starts on its stream, which always works, and moves to sealed
// datagrams once a full-sized one has made the round trip. When datagrams stop
// coming and the stream does not, frames take both paths until one answers. They
// may be doubled or reordered by a move; package link sorts that out.
//
// A server that stalls goes quiet for all its members at once. The stream costs
// it several times what datagrams do, so if they all turned to that, it might
// never catch up. Neither end takes such a silence for a failed path.
package route

import (
	"crypto/hmac"
	"crypto/sha256"
	"net/netip"
	"time"

	"github.com/warren/warren/internal/core/proto/prefetch"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// quietAfter is a link's keepalive and some jitter.
	quietAfter = 750 * time.Millisecond
	// stalledAfter so long without sending, a server was not running: a link's keepalive is well overdue.
	stalledAfter = 650 * time.Millisecond
	// deadAfter so long without a datagram, only the stream is used.
	deadAfter = 3 * time.Second
	// complainEvery is how often a quiet end says so, and doubleFor how long that is heeded.
	complainEvery = 250 * time.Millisecond
	doubleFor     = 600 * time.Millisecond
	// Probes back off from firstProbe to lastProbe: each is a full packet, and
	// some networks will never pass one.
	firstProbe = 200 * time.Millisecond
	lastProbe  = 5 * time.Second
	// idleAfter is below the 30 to 60 s after which proxies close a silent stream.
	idleAfter = 25 * time.Second

	proofSize = 16
)

// The bytes that carry a frame, down to the IPv4 header. The stream's are those
// of TCP with timestamps and a WebSocket frame's header, without TLS or bare acks.
const (
	datagramOverhead = 20 + 8
	streamOverhead   = 20 + 32 + 6
)

// Paths are where a Route's output goes. They must copy what they keep, and not call back.
type Paths interface {
	Stream(frame []byte)
	// Datagram's address is zero at the member's end, which knows only the server.
	Datagram(to netip.AddrPort, datagram []byte)
}

// Stats count everything on both paths, with headers.
type Stats struct {
	BytesIn, BytesOut     uint64
	PacketsIn, PacketsOut uint64
}

// Add adds other's counts to s.
func (s *Stats) Add(other Stats) {
	s.BytesIn += other.BytesIn
	s.BytesOut += other.BytesOut
	s.PacketsIn += other.PacketsIn
	s.PacketsOut += other.PacketsOut
}

// Streamed counts a frame that has been sent on the stream.
func (s *Stats) Streamed(frame []byte) {
	s.PacketsOut++
	s.BytesOut += uint64(len(frame) + streamOverhead)
}

// A Route is one end of a connection. It is not safe for concurrent use.
type Route struct {
	paths  Paths
	seal   *wire.Seal
	server bool
	secret wire.Secret    // the server's, for proofs of an address
	addr   netip.AddrPort // the member's, once proved

	open        bool          // datagrams have been shown to work
	heard       time.Duration // when the last one came
	streamWorks bool          // a frame has come on the stream since
	sentAt      time.Duration
	wokeAt      time.Duration // when the server's last stall ended
	doubleUntil time.Duration
	complained  time.Duration
	streamedAt  time.Duration
	probeAt     time.Duration
	probeGap    time.Duration

	stats *Stats
	buf   []byte
}

// NewMember returns the member's end. It adds to stats.
func NewMember(now time.Duration, paths Paths, keys wire.Keys, stats *Stats) *Route {
	return &Route{paths: paths, seal: wire.NewSeal(keys, false), stats: stats, streamedAt: now, probeAt: now, probeGap: firstProbe}
}

// NewServer returns the server's end. The member must never learn the secret.
func NewServer(now time.Duration, paths Paths, keys wire.Keys, secret wire.Secret) *Route {
	return &Route{paths: paths, seal: wire.NewSeal(keys, true), stats: new(Stats), streamedAt: now, sentAt: now, wokeAt: now - quietAfter, server: true, secret: secret}
}

// OnDatagrams reports whether frames travel as datagrams.
func (r *Route) OnDatagrams() bool { return r.open }

// StreamedAt is when it last gave its stream a frame, or was made.
func (r *Route) StreamedAt() time.Duration { return r.streamedAt }

// Stats returns the counts.
func (r *Route) Stats() Stats { return *r.stats }

// Addr is the address that the member has proved to be its own, if any.
func (r *Route) Addr() netip.AddrPort { return r.addr }

// Send sends a frame by whichever paths are called for.
func (r *Route) Send(now time.Duration, frame []byte) {
	r.noticeStall(now)
	if r.sentAt = now; r.open {
		r.datagram(r.addr, frame, false)
	}
	if !r.open || r.streamWorks && now >= r.quietAt() || now < r.doubleUntil {
		r.stream(now, frame)
	}
}

func (r *Route) noticeStall(now time.Duration) {
	if r.server && now-r.sentAt >= stalledAfter {
		r.sentAt, r.wokeAt = now, now
	}
}

// quietAt is when datagrams will have stopped coming. After a stall, those that are waiting get time to be read.
func (r *Route) quietAt() time.Duration { return max(r.heard, r.wokeAt) + quietAfter }

// FromStream takes a frame from the stream, and returns it unless it was the route's own.
func (r *Route) FromStream(now time.Duration, frame []byte) []byte {
	r.stats.PacketsIn++
	r.stats.BytesIn += uint64(len(frame) + streamOverhead)
	r.noticeStall(now)
	r.streamWorks = true
	switch {
	case len(frame) == 0 || frame[0] == wire.FrameIdle:
		return nil
	case frame[0] == wire.FrameQuiet:
		if !r.server || now-r.wokeAt >= quietAfter {
			r.doubleUntil = now + doubleFor
		}
		return nil
	}
	return frame
}

// FromDatagram opens a datagram in place, and returns its frame unless that was the route's own.
func (r *Route) FromDatagram(now time.Duration, from netip.AddrPort, datagram []byte) ([]byte, error) {
	frame, err := r.seal.Open(datagram)
	if err != nil {
		return nil, err
	}
	r.stats.PacketsIn++
	r.stats.BytesIn += uint64(len(datagram) + datagramOverhead)
	switch {
	case len(frame) == 0:
		return nil, wire.ErrMalformed
	case frame[0] >= wire.FrameProbe && frame[0] <= wire.FrameConfirm:
		r.shake(now, from, frame)
		return nil, nil
	case !r.server || from == r.addr:
		r.heard, r.streamWorks = now, false
	}
	return frame, nil
}

// shake takes one step of opening the path. Until an address has echoed its
// proof it is sent nothing larger than what came from it.
func (r *Route) shake(now time.Duration, from netip.AddrPort, frame []byte) {
	switch {
	case r.server && frame[0] == wire.FrameProbe && len(frame) == wire.MaxFrame:
		frame[0] = wire.FrameChallenge
		copy(frame[1:], r.proof(from))
		r.datagram(from, frame, true)
	case !r.server && frame[0] == wire.FrameChallenge && len(frame) > proofSize:
		frame[0] = wire.FrameResponse
		r.datagram(from, frame[:1+proofSize], true)
	case r.server && frame[0] == wire.FrameResponse && hmac.Equal(frame[1:], r.proof(from)):
		r.addr, r.open, r.heard = from, true, now
		r.datagram(from, []byte{wire.FrameConfirm}, true)
	case !r.server && frame[0] == wire.FrameConfirm:
		r.open, r.heard, r.probeGap = true, now, firstProbe
	}
}

func (r *Route) proof(addr netip.AddrPort) []byte {
	mac := hmac.New(sha256.New, r.secret[:])
	mac.Write(addr.AppendTo(nil))
	return mac.Sum(nil)[:proofSize]
}

// Advance sends the route's own frames that are due.
func (r *Route) Advance(now time.Duration) {
	r.noticeStall(now)
	if r.open && now-r.heard >= deadAfter {
		r.open = false
	}
	if now >= r.complainAt() {
		r.complained = now
		r.stream(now, []byte{wire.FrameQuiet})
	}
	if now >= r.nextProbe() {
		r.datagram(r.addr, probeFrame[:], true)
		longer := r.probeGap / 2
		if r.heard != 0 { // a path that has worked is likely to again
			longer = r.probeGap / 8
		}
		r.probeAt, r.probeGap = now+r.probeGap, min(r.probeGap+longer, lastProbe)
	}
	if now-r.streamedAt >= idleAfter {
		r.stream(now, []byte{wire.FrameIdle})
	}
}

var probeFrame = [wire.MaxFrame]byte{wire.FrameProbe}

// Deadline is when Advance next has something to do.
func (r *Route) Deadline() time.Duration {
	return min(r.complainAt(), r.nextProbe(), r.streamedAt+idleAfter)
}

func (r *Route) complainAt() time.Duration {
	if !r.open {
		return wire.Forever
	}
	return max(r.quietAt(), r.complained+complainEvery)
}

// nextProbe also covers a path that has gone quiet, since the member's address
// may have changed. One lost keepalive is not yet worth a probe.
func (r *Route) nextProbe() time.Duration {
	switch {
	case r.server:
		return wire.Forever
	case r.open:
		return max(r.probeAt, r.heard+quietAfter+complainEvery*2)
	}
	return r.probeAt
}

func (r *Route) stream(now time.Duration, frame []byte) {
	r.streamedAt = now
	r.stats.Streamed(frame)
	r.paths.Stream(frame)
}

func (r *Route) datagram(to netip.AddrPort, frame []byte, long bool) {
	r.buf = r.seal.Seal(r.buf, frame, long)
	r.stats.PacketsOut++
	r.stats.BytesOut += uint64(len(r.buf) + datagramOverhead)
	if r.paths.Datagram(to, r.buf); long {
		r.buf = nil // a probe is as large as a datagram gets, and ten times most
	}
}

// Footprint lists the memory that sending a datagram uses, or else receiving one.
func (r *Route) Footprint(l *prefetch.List, sending bool) {
	prefetch.Add(l, r)
	prefetch.Add(l, r.stats)
	if r.seal.Footprint(l, sending); sending {
		prefetch.AddSlice(l, r.buf)
		prefetch.AddOpaque(l, r.paths)
	}
}
