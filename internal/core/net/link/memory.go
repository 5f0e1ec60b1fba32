package link

import (
	"errors"

	"github.com/warren/warren/internal/core/proto/prefetch"
)

const (
	// A stream may always hold modest bytes that have come, so small messages never wait for memory.
	modest = 16 << 10
	// frugalWindow is the segments in flight on each stream of a link that must save memory.
	frugalWindow = 16
	// maxBulk is the most of the bulk stream that may be unread.
	maxBulk = 2 << 20
	// packetMemory is about the bytes of a sentPacket, with what its queue has to spare.
	packetMemory = 64
)

// ErrNoMemory reports a packet with more than the Account would let the link hold. It is sent again.
var ErrNoMemory = errors.New("no memory for a packet")

// An Account counts a link's memory. It must not change the link.
type Account interface {
	// Hold is told of each message that is queued, and Release when the link has let go of it.
	Hold(msg []byte)
	Release(msg []byte)
	// Spare reports whether the link may take in n more bytes.
	Spare(n int) bool
	// Declines reports whether a message that begins with kind, and for which nothing
	// can be spared, is to be cut short rather than wait. See [Link.Declined].
	Declines(s Stream, kind byte) bool
}

// noAccount is the Account of a link that has only its fixed limits.
type noAccount struct{}

func (noAccount) Hold([]byte)                {}
func (noAccount) Release([]byte)             {}
func (noAccount) Spare(int) bool             { return true }
func (noAccount) Declines(Stream, byte) bool { return false }

// Inbox is the bytes of what has come and not been read. A message counts whole from its first byte.
func (l *Link) Inbox() int {
	n := l.looseIn.cost
	for s := range l.in {
		n += l.in[s].held()
	}
	return n
}

// InFlight is about the bytes that the link holds for sending, beyond the messages that its Account is told of.
func (l *Link) InFlight() int {
	n := l.looseOut.cost + cap(l.briefs.chunks) + l.flight.packets.Len()*packetMemory
	for s := range l.out {
		n += l.out[s].segments.Len() * maxSegment
	}
	return n
}

// SetFrugal makes the link keep little in flight, or lets it go at full speed again.
func (l *Link) SetFrugal(frugal bool) { l.frugal = frugal }

func (l *Link) window() int {
	if l.frugal {
		return frugalWindow
	}
	return segmentWindow
}

// spare reports whether a queue that holds so many bytes may take n more.
func (l *Link) spare(held, n int) bool { return held+n <= modest || l.options.Account.Spare(n) }

// Close lets go of the messages that are waiting. The link must not be used again.
func (l *Link) Close() {
	for s := range l.out {
		for waiting := &l.out[s].waiting; waiting.Len() > 0; {
			l.options.Account.Release(waiting.Pop())
		}
	}
}

// Footprint lists the memory that sending a packet uses, or else receiving one.
func (l *Link) Footprint(list *prefetch.List, sending bool) {
	prefetch.Add(list, l)
	if l.flight.packets.Footprint(list); sending {
		prefetch.AddSlice(list, l.w.Data())
		prefetch.AddSlice(list, l.load.Data())
	}
}
