// Package outbox holds the frames that a stream has accepted and not yet
// delivered, and decides which to drop when its reader falls behind.
package outbox

import (
	"encoding/binary"
	"iter"
	"sync"

	"github.com/warren/warren/internal/core/proto/wire"
)

// Limit is four of a link's largest bursts. More would only arrive stale.
const Limit = 256 << 10

// servingLimit is for a serving process's stream, which has many links in it. A list of nodes
// has it too: that is sent only when it changes, and a process that missed it would leave a new node unserved.
const servingLimit = 64 * Limit

const lengthSize = 4

// buffers are lent to boxes that hold something, so an idle stream keeps none.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// A Box is a queue of frames. The zero Box is empty. It is not safe for concurrent use.
type Box struct {
	frames *[]byte // each after its length
	begun  bool
}

// Put copies a frame in, unless the box is full. The two frames that no link
// would send again always fit: a stream's first, and an End.
func (b *Box) Put(frame []byte) {
	if b.frames == nil {
		b.frames = buffers.Get().(*[]byte)
	}
	if !b.begun || Fits(len(*b.frames), frame) {
		*b.frames = append(binary.BigEndian.AppendUint32(*b.frames, uint32(len(frame))), frame...)
	}
	b.begun = true
}

// Fits reports whether a frame other than a stream's first may wait behind so many bytes.
func Fits(queued int, frame []byte) bool {
	if len(frame) > 0 && (frame[0] == wire.FrameNodes || frame[0] >= wire.FrameLoad && frame[0] <= wire.FrameTunnel) {
		return queued+len(frame) <= servingLimit
	}
	return queued+len(frame) <= Limit || len(frame) > 0 && frame[0] == wire.FrameEnd
}

// Empty reports whether nothing has been put since the last Take.
func (b *Box) Empty() bool { return b.frames == nil }

// Memory is the bytes that are waiting.
func (b *Box) Memory() int {
	if b.frames == nil {
		return 0
	}
	return len(*b.frames)
}

// Take empties the box.
func (b *Box) Take() Frames {
	taken := Frames{b.frames}
	b.frames = nil
	return taken
}

// Frames are what was taken from a Box, and share nothing with it.
type Frames struct{ frames *[]byte }

// Drain lends out each frame in order. It may be ranged over once.
func (f Frames) Drain() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if f.frames == nil {
			return
		}
		for rest := *f.frames; len(rest) > 0; {
			end := lengthSize + int(binary.BigEndian.Uint32(rest))
			if !yield(rest[lengthSize:end:end]) {
				break
			}
			rest = rest[end:]
		}
		if cap(*f.frames) <= Limit {
			*f.frames = (*f.frames)[:0]
			buffers.Put(f.frames)
		}
	}
}
