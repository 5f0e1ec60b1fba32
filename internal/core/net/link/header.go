package link

import (
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// seqBits are many, since a packet that is held up on one path for thousands on another must not pass for a new one.
	seqBits       = 16
	stampOrder    = 24 // 25 bits for the first half hour
	lengthOrder   = 5
	maxLengthBits = 1 + 17 // whether chunks follow the cargo, and their length
)

// A header starts a packet. The usual one, of a tick on a good path, takes 30 bits.
type header struct {
	seq             uint64
	prompt, stamped bool
	stamp           uint64
	ack             ack
	short           bool // the ack's form
	cargo           bool
}

func (h *header) write(w *bits.Writer) {
	w.Bool(false) // tells a packet from the other frames
	w.Uint(h.seq, seqBits)
	plain := h.ack.plain(h.short)
	usual := h.short && plain && !h.prompt && !h.stamped
	if w.Bool(usual); !usual {
		for _, flag := range [...]bool{h.short, plain, h.prompt, h.stamped} {
			w.Bool(flag)
		}
	}
	if h.ack.write(w, h.short); !plain {
		h.ack.writeRuns(w)
	}
	if h.stamped {
		w.Golomb(h.stamp, stampOrder)
	}
	w.Bool(h.cargo)
}

func (h *header) read(r *bits.Reader, l *Link) {
	other := r.Bool()
	// Packets run ahead by at most maxUnacked, so the rest of the numbers are old ones.
	h.seq = wire.Expand(r.Uint(seqBits), seqBits, max(l.arrivals.top+maxUnacked+1, 1<<(seqBits-1))-1<<(seqBits-1))
	plain := true
	if h.short = true; !r.Bool() {
		h.short, plain, h.prompt, h.stamped = r.Bool(), r.Bool(), r.Bool(), r.Bool()
	}
	if h.ack.read(r, h.short, &l.flight); !plain {
		h.ack.readRuns(r)
	}
	if h.stamped {
		h.stamp = r.Golomb(stampOrder)
	}
	if h.cargo = r.Bool(); other || h.stamp > 1<<42 {
		r.Fail(wire.ErrMalformed)
	}
}
