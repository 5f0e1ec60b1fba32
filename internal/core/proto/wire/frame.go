package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/warren/warren/internal/core/proto/bits"
)

// A frame is one WebSocket message, or the content of one sealed datagram. Its
// first byte is its type; below 0x80 it is a packet of the link to the server.
const (
	FrameRelay     = 0x80 + iota // another Holder, then a packet of the link to that member
	FrameHello                   // the first frame from a member
	FrameWelcome                 // the answers to it: a seat,
	FrameEnd                     // an error (which may also come later, and from a member means that it leaves),
	FrameRedirect                // or another server to ask
	FrameIdle                    // keeps proxies from closing an unused stream
	FrameQuiet                   // "your datagrams do not reach me"
	FrameProbe                   // the four steps that open a UDP path
	FrameChallenge               //
	FrameResponse                //
	FrameConfirm                 //
	FrameKnocking                // "the moderator has yet to answer your Hello"
	FrameChannel                 // asks for a browser's data channel, and answers; it never reaches a core
	FrameAddress                 // where the server takes datagrams; nor does this
	FrameNodes                   // the servers to try when this one fails
	FrameLater                   // an answer to a Hello: try again
	FrameQuery                   // in place of a Hello: asks for a page of the lobby
	FrameListing                 // one room of that page,
	FrameListed                  // and its end
	FrameServe                   // in place of a Hello: a process offers to be the master of a game's zones
	FrameLoad                    // from that process: how many it has, and how many more it takes
	FrameOffer                   // to that process: a zone that needs a master
	FrameTunnel                  // either way: a frame of the connection of one of its masters
)

// MaxFrame is the size of a relayed packet, the largest frame after the first each way.
const MaxFrame = 1 + binary.MaxVarintLen32 + MaxPacket

// maxText bounds an error's text and a list of nodes.
const maxText = 2048

// MaxAnswer is the size of the largest frame that a server sends, in a tunnel or not.
const MaxAnswer = maxText + 64

// MaxTunnel is MaxFrame in a tunnel.
const MaxTunnel = 1 + binary.MaxVarintLen64 + MaxFrame

// IsPacket reports whether a frame is a packet of the link to the server.
func IsPacket(frame []byte) bool { return len(frame) > 0 && frame[0] < FrameRelay }

// DirectProbe returns what shows that a direct path carries the largest packet.
func DirectProbe() []byte {
	probe := make([]byte, MaxPacket)
	probe[0] = FrameProbe
	return probe
}

// AppendRelay begins a relay frame. On the way to the server it names the
// receiver, and on the way from the server the sender.
func AppendRelay(buf []byte, other Holder) []byte {
	return binary.AppendUvarint(append(buf, FrameRelay), uint64(other))
}

// ParseRelay takes a relay frame apart.
func ParseRelay(frame []byte) (other Holder, packet []byte, err error) {
	id, n := binary.Uvarint(body(frame))
	if n <= 0 || id > math.MaxUint32 || len(frame)-1-n > MaxPacket {
		return 0, nil, ErrMalformed
	}
	return Holder(id), frame[1+n:], nil
}

// endKinds gives each kind of error its number on the wire. Add only at the end.
var endKinds = [...]error{ErrRefused, ErrClosed, ErrNoRoom, ErrRoomFull, ErrSchema, ErrRange, ErrTooLarge, ErrKicked, ErrGone}

// MarshalEnd returns the frame that refuses a member, or ends its stay, with err.
func MarshalEnd(err error) []byte {
	code, text := 0, Text(err)
	for i, kind := range endKinds {
		if errors.Is(err, kind) {
			code = i
		}
	}
	return append([]byte{FrameEnd, byte(code)}, text[:min(len(text), maxText)]...)
}

// ParseEnd returns the error that an End frame carries. An unknown kind is ErrRefused.
func ParseEnd(frame []byte) error {
	if len(frame) < 2 {
		return Errorf(ErrRefused, "the server refused, and gave no reason")
	}
	kind := ErrRefused
	if int(frame[1]) < len(endKinds) {
		kind = endKinds[frame[1]]
	}
	return &Error{Kind: kind, Text: string(frame[2:])}
}

// Read32 reads an Exp-Golomb number of order k that must fit in 32 bits.
func Read32(r *bits.Reader, k int) uint32 {
	v := r.Golomb(k)
	if v > math.MaxUint32 {
		r.Fail(ErrMalformed)
		return 0
	}
	return uint32(v)
}

// body is what follows the type of a frame or a message.
func body(data []byte) []byte { return data[min(1, len(data)):] }

// Begin starts a frame or a message.
func Begin(kind byte) *bits.Writer {
	w := new(bits.Writer)
	w.Uint(uint64(kind), 8)
	return w
}

// Open starts reading a frame or a message, which must be of a type.
func Open(data []byte, kind byte) *bits.Reader {
	r := new(bits.Reader)
	r.Reset(data)
	if got := r.Uint(8); got != uint64(kind) {
		r.Fail(fmt.Errorf("%w: type %#x in place of %#x", ErrMalformed, got, kind))
	}
	return r
}

// beginRequest starts a connection's first frame, which names the protocol's version.
func beginRequest(kind byte) *bits.Writer {
	w := Begin(kind)
	w.Uint(Version, 8)
	return w
}

func openRequest(frame []byte, kind byte) (*bits.Reader, error) {
	r := Open(frame, kind)
	switch v := r.Uint(8); {
	case r.Err() != nil: // the caller finds that out
	case v < Version:
		return nil, Errorf(ErrRefused, "this game is too old for the server: update the game (it speaks version %d of Warren's protocol, and the server %d)", v, Version)
	case v > Version:
		return nil, Errorf(ErrRefused, "the server is too old for this game: upgrade the server (it speaks version %d of Warren's protocol, and the game %d)", Version, v)
	}
	return r, nil
}
