package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/warren/warren/internal/bits"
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
)

// MaxFrame is the size of a relayed packet, the largest frame after the first each way.
const MaxFrame = 1 + binary.MaxVarintLen32 + MaxPacket

// maxText bounds an error's text and a redirect's URL.
const maxText = 2048

// MaxAnswer is the size of the largest frame that a server sends.
const MaxAnswer = maxText + 64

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

// A Secret proves that a new connection belongs to a seat's holder.
type Secret [16]byte

// A Hello asks for a seat.
type Hello struct {
	Room      string
	Schema    []byte
	Existing  bool
	Settings  Settings
	Zone      ZoneID
	Name      string
	Token     []byte
	RelayOnly bool

	Ticket, Passphrase string

	// A member that has lost its connection names itself, and sends no Schema.
	Member MemberID
	Secret Secret
}

// Check says what is wrong with a request, if anything.
func (h *Hello) Check() error {
	switch {
	case h.Room == "":
		return Errorf(ErrNoRoom, "JoinOptions.Room is empty; name the room to join or create")
	case len(h.Room) > MaxName:
		return Errorf(ErrTooLarge, "the room's name has %d bytes; the limit is %d", len(h.Room), MaxName)
	case len(h.Name) > MaxName:
		return Errorf(ErrTooLarge, "the member's name has %d bytes; the limit is %d", len(h.Name), MaxName)
	case len(h.Token) > MaxJoinToken:
		return Errorf(ErrTooLarge, "the join token has %d bytes; the limit is 4 KiB", len(h.Token))
	case len(h.Passphrase) > MaxPassphrase:
		return Errorf(ErrTooLarge, "the passphrase has %d bytes; the limit is %d", len(h.Passphrase), MaxPassphrase)
	case len(h.Ticket) > MaxTicket:
		return Errorf(ErrRefused, "JoinOptions.Ticket is not a ticket: it has %d bytes", len(h.Ticket))
	case h.Zone >= FirstEncounter:
		return Errorf(ErrRange, "zone %d is not below 2^31", h.Zone)
	}
	_, err := h.Settings.Complete()
	return err
}

// Marshal returns the frame.
func (h *Hello) Marshal() []byte {
	w := Begin(FrameHello)
	w.Uint(Version, 8)
	w.String(h.Room)
	w.Bytes(h.Schema)
	w.Bool(h.Existing)
	h.Settings.Write(w)
	w.Golomb(uint64(h.Zone), 0)
	w.String(h.Name)
	w.Bytes(h.Token)
	w.Bool(h.RelayOnly)
	w.String(h.Ticket)
	w.String(h.Passphrase)
	w.Golomb(uint64(h.Member), 0)
	if h.Member != 0 {
		w.Raw(h.Secret[:])
	}
	return w.Data()
}

// ParseHello reads and checks a Hello. Its errors are fit to be sent back.
func ParseHello(frame []byte) (Hello, error) {
	var h Hello
	r := Open(frame, FrameHello)
	if v := r.Uint(8); r.Err() == nil && v != Version {
		return h, Errorf(ErrRefused, "the client speaks protocol %d and the server %d; upgrade the older one", v, Version)
	}
	h.Room = r.String(len(frame))
	h.Schema = r.Bytes(len(frame))
	h.Existing = r.Bool()
	h.Settings.Read(r)
	h.Zone = ZoneID(Read32(r, 0))
	h.Name = r.String(len(frame))
	h.Token = r.Bytes(len(frame))
	h.RelayOnly = r.Bool()
	h.Ticket, h.Passphrase = r.String(len(frame)), r.String(len(frame))
	if h.Member = MemberID(Read32(r, 0)); h.Member != 0 {
		r.Raw(h.Secret[:0], len(h.Secret))
	}
	if r.Err() != nil {
		return h, Errorf(ErrRefused, "the first frame is no request to join: %v", r.Err())
	}
	return h, h.Check()
}

// A Welcome grants a seat. The ledger and the entities follow on the link.
type Welcome struct {
	Member   MemberID
	Secret   Secret
	Settings Settings
	Keys     Keys
	Ticket   string
	// Run is the epoch since which the server has hosted the room. With a new one, the link starts afresh.
	Run Epoch
}

// Marshal returns the frame.
func (m *Welcome) Marshal() []byte {
	w := Begin(FrameWelcome)
	w.Uint(Version, 8)
	w.Raw(m.Secret[:])
	w.Uint(m.Keys.Conn, 64)
	w.Raw(m.Keys.Up[:])
	w.Raw(m.Keys.Down[:])
	w.Golomb(uint64(m.Member), 0)
	m.Settings.Write(w)
	w.Golomb(uint64(m.Run), 0)
	w.String(m.Ticket)
	return w.Data()
}

// ParseWelcome reads a Welcome.
func ParseWelcome(frame []byte) (Welcome, error) {
	var m Welcome
	r := Open(frame, FrameWelcome)
	version := r.Uint(8)
	r.Raw(m.Secret[:0], len(m.Secret))
	m.Keys.Conn = r.Uint(64)
	r.Raw(m.Keys.Up[:0], len(m.Keys.Up))
	r.Raw(m.Keys.Down[:0], len(m.Keys.Down))
	m.Member = MemberID(Read32(r, 0))
	m.Settings.Read(r)
	m.Run, m.Ticket = Epoch(r.Golomb(0)), r.String(MaxTicket)
	if whole, err := m.Settings.Complete(); err != nil || whole != m.Settings || m.Member == 0 || version != Version {
		r.Fail(ErrMalformed)
	}
	return m, r.Err()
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

// MarshalRedirect returns the frame that sends a member to the server at url.
func MarshalRedirect(url string) []byte { return append([]byte{FrameRedirect}, url...) }

// ParseRedirect returns the URL of a Redirect frame.
func ParseRedirect(frame []byte) string { return string(body(frame)) }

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
