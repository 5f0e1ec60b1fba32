package link

import (
	"encoding/binary"

	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Stream carries messages once and in order. No stream holds up another.
type Stream uint8

// The streams.
const (
	Control Stream = iota // the ledger, and requests
	Events
	Bulk   // replication's batches that are too large for a packet
	Stored // objects and turns
	streams
)

const (
	// MaxQueued is how much of a stream may be sent and not yet read at the
	// other end, so one limit bounds the memory of both.
	MaxQueued = 16 << 20
	// messageCost is added to each message's length, for the memory that holds it.
	messageCost = 24
	// framing lets payloads of exactly MaxQueued fit with their headers, and
	// covers reads too small to have been reported, which creditStep bounds.
	framing    = 2 << 10
	creditStep = 1 << 10
	// reserve is kept for Insist.
	reserve = 64 << 10

	// maxSegment fits a packet after the largest header.
	maxSegment = 1040
	// minSegment is the smallest piece worth cutting from a longer message.
	minSegment = 128
	// segmentWindow bounds the segments in flight, and those waiting for an earlier one.
	segmentWindow = 2048
)

// Fits reports whether Send would take a message of n bytes.
func (l *Link) Fits(s Stream, n int) bool { return l.Queued(s)+n+messageCost <= MaxQueued+framing }

// FitsModest is Fits for a message that may also use half of what is kept for Insist.
func (l *Link) FitsModest(s Stream, n int) bool { return l.Fits(s, n-reserve/2) }

// Queued is the size of what has been sent on s and is not known to have been read.
func (l *Link) Queued(s Stream) int { return int(l.out[s].queued - l.out[s].read) }

// Send queues a message unless the stream is full. The message must not be
// empty, and must not change afterwards; many links may share it.
func (l *Link) Send(s Stream, msg []byte) bool { return l.Fits(s, len(msg)) && l.Insist(s, msg) }

// Insist is Send for a short message that must get past a full queue.
func (l *Link) Insist(s Stream, msg []byte) bool {
	if l.Queued(s)+len(msg)+messageCost > MaxQueued+reserve {
		return false
	}
	out := &l.out[s]
	l.options.Account.Hold(msg)
	out.waiting.Push(msg)
	out.queued += uint64(len(msg) + messageCost)
	out.sent++
	return true
}

// Sent counts the messages queued on s so far.
func (l *Link) Sent(s Stream) uint64 { return l.out[s].sent }

// Delivered counts the messages on s that the other end is known to hold.
func (l *Link) Delivered(s Stream) uint64 { return l.out[s].delivered }

// Acknowledged counts the bytes of all streams that the other end is known to hold.
func (l *Link) Acknowledged() (n uint64) {
	for s := range l.out {
		n += l.out[s].acked
	}
	return n
}

// Received counts the messages that have arrived on s, read or not.
func (l *Link) Received(s Stream) uint64 { return l.in[s].received }

// Drained reports whether everything queued has been delivered, or sent if it is unreliable.
func (l *Link) Drained() bool { return l.DrainedBefore(streams) }

// DrainedBefore is Drained, but for the streams from end on.
func (l *Link) DrainedBefore(end Stream) bool {
	for s := range end {
		if l.out[s].delivered < l.out[s].sent {
			return false
		}
	}
	return l.looseOut.Len() == 0
}

// Departed reports whether all that is queued on s has been sent once.
func (l *Link) Departed(s Stream) bool { return l.out[s].waiting.Len() == 0 }

// Unsent returns the messages on s of which nothing has left yet.
func (l *Link) Unsent(s Stream) (msgs [][]byte) {
	out := &l.out[s]
	for i := range out.waiting.Len() {
		if i > 0 || !out.begun {
			msgs = append(msgs, *out.waiting.At(i))
		}
	}
	return msgs
}

// Peek returns the next message on s, which the caller may keep, or nil.
func (l *Link) Peek(s Stream) []byte {
	if l.in[s].wanting {
		l.joinEarly(s)
	}
	if l.in[s].messages.Len() == 0 {
		return nil
	}
	return *l.in[s].messages.At(0)
}

// Declined reports whether what Peek returned is only the start of a message that the Account declined.
func (l *Link) Declined(s Stream) bool { return l.in[s].stub }

// Pop discards the message that Peek returned, which frees its place in the sender's queue.
func (l *Link) Pop(s Stream) {
	in := &l.in[s]
	in.stub = false
	in.read += uint64(len(in.messages.Pop()) + messageCost)
	if in.read-in.credited > MaxQueued/64 {
		l.ackAt = min(l.ackAt, l.heard)
	}
}

// outStream cuts messages, each after its length, into numbered segments.
type outStream struct {
	waiting ring.Queue[[]byte]
	begun   bool // the first waiting message's length has been cut,
	offset  int  // and so much of it

	segments ring.Queue[segment]
	first    uint64 // the number of the oldest segment
	resend   ring.Queue[uint64]

	sent, delivered uint64 // messages
	queued, read    uint64 // their cost
	acked           uint64 // bytes of segments
}

type segment struct {
	data   []byte // nil once delivered
	ends   uint64 // how many messages end in it or before it
	queued bool   // in resend
}

func (o *outStream) ready(window int) bool {
	return o.resend.Len() > 0 || o.waiting.Len() > 0 && o.segments.Len() < window
}

// nextSegment returns the next segment to send on a stream, if one fits in room.
func (l *Link) nextSegment(s Stream, room int) (number uint64, data []byte) {
	o := &l.out[s]
	for o.resend.Len() > 0 {
		number = *o.resend.At(0)
		seg := o.segment(number)
		if seg != nil && len(seg.data) > room {
			return 0, nil
		}
		if o.resend.Pop(); seg != nil {
			seg.queued = false
			return number, seg.data
		}
	}
	if !o.ready(l.window()) || room < min(minSegment, binary.MaxVarintLen32+len(*o.waiting.At(0))) {
		return 0, nil
	}
	if l.buffers.Len() > 0 {
		data = l.buffers.Pop()[:0]
	}
	data = o.cut(data, min(room, maxSegment), l.options.Account)
	o.segments.Push(segment{data: data, ends: o.sent - uint64(o.waiting.Len())})
	return o.first + uint64(o.segments.Len()-1), data
}

// cut moves up to size bytes from the waiting messages. A length is never split.
func (o *outStream) cut(data []byte, size int, account Account) []byte {
	for o.waiting.Len() > 0 && len(data) < size {
		msg := *o.waiting.At(0)
		if !o.begun {
			if size-len(data) <= binary.MaxVarintLen32 {
				break
			}
			data, o.begun = binary.AppendUvarint(data, uint64(len(msg))), true
		}
		n := min(len(msg)-o.offset, size-len(data))
		data = append(data, msg[o.offset:][:n]...)
		if o.offset += n; o.offset == len(msg) {
			account.Release(o.waiting.Pop())
			o.begun, o.offset = false, 0
		}
	}
	return data
}

// segment returns the segment with a number, or nil if it has been delivered.
func (o *outStream) segment(number uint64) *segment {
	if i := number - o.first; i < uint64(o.segments.Len()) && o.segments.At(int(i)).data != nil {
		return o.segments.At(int(i))
	}
	return nil
}

func (o *outStream) settle(low uint16, arrived bool, spare *ring.Queue[[]byte]) {
	// maxSpare buffers serve a steady trickle of messages without allocating.
	const maxSpare = 8
	number := wire.Expand(uint64(low), 16, o.first)
	seg := o.segment(number)
	switch {
	case seg == nil:
	case arrived:
		if spare.Len() < maxSpare {
			spare.Push(seg.data)
		}
		o.acked += uint64(len(seg.data))
		seg.data = nil
		for o.segments.Len() > 0 && o.segments.At(0).data == nil {
			o.delivered = o.segments.Pop().ends
			o.first++
		}
	case !seg.queued:
		seg.queued = true
		o.resend.Push(number)
	}
}
