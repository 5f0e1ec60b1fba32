package link

import (
	"encoding/binary"
	"slices"

	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// earlyCost is added to the length of a segment that waits, for the memory that holds it.
	earlyCost = 64
	// stubSize is what is kept of a message that is declined: enough to tell which one it was.
	stubSize = 64
)

// inStream puts segments in order and joins them into messages.
//
// A message is begun only if there is memory for all of it. One that has begun
// can therefore always finish, and two half messages never wait for each other.
type inStream struct {
	next       uint64
	early      map[uint64][]byte
	earlyBytes int
	wanting    bool // early[next] begins a message for which there was no memory

	partial  []byte
	missing  int  // bytes of the partial message
	skipping int  // bytes to pass over after those
	stub     bool // the next message to be read was declined
	messages ring.Queue[[]byte]
	received uint64
	broken   bool // the sender has broken the stream's rules

	taken, read, credited uint64 // the cost of the messages begun, read, and reported as read
}

func (in *inStream) creditDue() bool { return in.read-in.credited >= creditStep }

func (in *inStream) held() int { return int(in.taken-in.read) + in.earlyBytes }

func (in *inStream) keep(number uint64, data []byte) {
	if in.early == nil {
		in.early = map[uint64][]byte{}
	}
	in.early[number] = slices.Clone(data)
	in.earlyBytes += len(data) + earlyCost
}

func (l *Link) receiveSegment(s Stream, low uint16, data []byte) error {
	in := &l.in[s]
	switch number := wire.Expand(uint64(low), 16, in.next); {
	case in.broken || number >= in.next+segmentWindow:
		return wire.ErrMalformed
	case number < in.next || in.early[number] != nil:
	case number == in.next:
		l.join(s, data)
		l.joinEarly(s)
	// What piled up behind a message that waits for memory would take the memory that it waits for.
	case in.earlyBytes+len(data) <= modest || !in.wanting && l.options.Account.Spare(len(data)):
		in.keep(number, data)
	default:
		return ErrNoMemory
	}
	if in.broken {
		return wire.ErrMalformed
	}
	return nil
}

// joinEarly joins the segments whose turn has come.
func (l *Link) joinEarly(s Stream) {
	in := &l.in[s]
	for data := in.early[in.next]; data != nil && !in.broken; data = in.early[in.next] {
		delete(in.early, in.next)
		in.earlyBytes -= len(data) + earlyCost
		if l.join(s, data); in.wanting {
			return
		}
	}
	if len(in.early) == 0 {
		in.early = nil
	}
}

// join takes the next segment, as far as there is memory for the messages that it begins.
func (l *Link) join(s Stream, data []byte) {
	in := &l.in[s]
	for in.wanting = false; len(data) > 0; {
		if in.missing == 0 && in.skipping > 0 {
			n := min(in.skipping, len(data))
			in.skipping, data = in.skipping-n, data[n:]
			continue
		}
		if in.missing == 0 {
			size, n := binary.Uvarint(data)
			switch {
			case n <= 0 || size == 0 || size > MaxQueued+reserve || s == Bulk && in.taken-in.read+size > maxBulk,
				in.taken-in.read+size+messageCost > MaxQueued+reserve:
				in.broken = true
				return
			// A bulk message may hold the despawns that would free memory, so it cannot wait.
			case s == Bulk || l.spare(int(in.taken-in.read), int(size)):
			case in.taken == in.read && len(data) > n && l.options.Account.Declines(s, data[n]):
				in.stub, in.skipping = true, int(size)-stubSize
				in.read += size - stubSize
			default:
				in.wanting = true
				in.keep(in.next, data)
				return
			}
			in.taken += size + messageCost
			in.missing, data = int(size)-in.skipping, data[n:]
		}
		n := min(in.missing, len(data))
		if len(in.partial)+n > cap(in.partial) {
			// Memory follows the bytes that came, not the length that was claimed.
			grown := make([]byte, 0, min(4*(len(in.partial)+n), len(in.partial)+in.missing))
			in.partial = append(grown, in.partial...)
		}
		in.partial, data = append(in.partial, data[:n]...), data[n:]
		if in.missing -= n; in.missing == 0 {
			in.messages.Push(in.partial)
			in.partial = nil
			in.received++
		}
	}
	in.next++
}
