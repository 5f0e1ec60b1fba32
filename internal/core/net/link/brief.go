package link

import (
	"encoding/binary"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// A brief is an unreliable message that waits for nothing. It is copied in, is read
// the moment that it arrives, and costs no allocation at either end.
const (
	// maxBrief is the longest.
	maxBrief = MaxLoose
	// maxBriefs bytes may wait to be sent, and for no longer than briefLife. By then the next has been written.
	maxBriefs = 256 << 10
	briefLife = 250 * time.Millisecond
)

// briefs are those that have yet to leave, as chunks.
type briefs struct {
	chunks []byte
	since  time.Duration
	by     time.Duration // when they leave without a packet to ride on
}

// SendBrief queues a brief, which leaves with the next packet and no later than a time. It reports whether there was room.
func (l *Link) SendBrief(now time.Duration, msg []byte, by time.Duration) bool {
	b, limit := &l.briefs, maxBriefs
	if l.frugal {
		limit = modest
	}
	if len(b.chunks) == 0 || now-b.since > briefLife {
		*b = briefs{chunks: b.chunks[:0], since: now, by: by}
	}
	if len(msg) == 0 || len(msg) > maxBrief || len(b.chunks)+len(msg) > limit {
		return false
	}
	b.chunks, b.by = append(appendChunkHeader(b.chunks, chunkBrief, 0, len(msg)), msg...), min(b.by, by)
	return true
}

func (b *briefs) dueAt() time.Duration {
	if len(b.chunks) == 0 {
		return wire.Forever
	}
	return b.by
}

// appendTo moves as many as fit a packet that may grow to end.
func (b *briefs) appendTo(now time.Duration, buf []byte, end int) []byte {
	n := 0
	for n < len(b.chunks) {
		size := chunkHeader + int(binary.BigEndian.Uint16(b.chunks[n:])&maxChunk)
		if len(buf)+n+size > end {
			break
		}
		n += size
	}
	if n > 0 {
		buf = append(buf, b.chunks[:n]...)
		b.chunks, b.by = b.chunks[:copy(b.chunks, b.chunks[n:])], min(b.by, now)
	}
	return buf
}
