package wire

import (
	"time"
	"unicode/utf8"
)

// A Secret proves that a new connection belongs to a seat's holder.
type Secret [16]byte

// A Hello asks for a seat.
type Hello struct {
	Game      string
	Room      string // empty asks the lobby for one
	Schema    []byte
	Existing  bool
	Settings  Settings
	Keep      time.Duration // how long the room is to outlast its members; 0 does not say
	Labels    Labels
	Group     Group
	Zone      ZoneID
	Name      string
	Token     []byte
	RelayOnly bool
	Direct    bool // even among the strangers of a listed room

	Ticket, Passphrase, Auth, Guest string

	// Redirected says that a server sent the member here, and Picked that the lobby named the room.
	// Avoid is the last room that it named in vain.
	Redirected, Picked bool
	Avoid              string
	// Fetching says that it was sent here only to have its save given up by the room that has it.
	Fetching bool

	// Post is the zone that a trusted master has been offered. It counts only in a serving process's tunnel.
	Post ZoneID

	// A member that has lost its connection names itself, and sends no Schema.
	Member MemberID
	Secret Secret
}

// Check says what is wrong with a request, if anything.
func (h *Hello) Check() error {
	switch {
	case h.Room == "" && h.Member != 0:
		return Errorf(ErrNoRoom, "a member who comes back must name its room")
	case len(h.Room) > MaxName:
		return Errorf(ErrTooLarge, "the room's name has %d bytes; the limit is %d", len(h.Room), MaxName)
	case len(h.Name) > MaxName:
		return Errorf(ErrTooLarge, "the member's name has %d bytes; the limit is %d", len(h.Name), MaxName)
	case len(h.Token) > MaxJoinToken:
		return Errorf(ErrTooLarge, "the join token has %d bytes; the limit is 4 KiB", len(h.Token))
	case len(h.Passphrase) > maxPassphrase:
		return Errorf(ErrTooLarge, "the passphrase has %d bytes; the limit is %d", len(h.Passphrase), maxPassphrase)
	case len(h.Ticket) > maxTicket:
		return Errorf(ErrRefused, "JoinOptions.Ticket is not a ticket: it has %d bytes", len(h.Ticket))
	case h.Guest != "" && (len(h.Guest) < minGuest || len(h.Guest) > maxGuest):
		return Errorf(ErrRange, "JoinOptions.Guest has %d bytes; it must be a random secret of %d to %d", len(h.Guest), minGuest, maxGuest)
	case h.Group != Group{} && !h.Group.valid():
		return Errorf(ErrRange, "JoinOptions.Group must be a random secret of %d to %d bytes, and GroupSize 1 to %d, not %d and %d", minGuest, maxGuest, maxGroup, len(h.Group.Secret), h.Group.Size)
	case h.Keep < 0:
		return Errorf(ErrRange, "Settings.Keep = %v is negative", h.Keep)
	case h.Zone >= FirstEncounter:
		return Errorf(ErrRange, "zone %d is not below 2^31", h.Zone)
	}
	if _, err := h.Settings.Complete(); err != nil {
		return err
	}
	return checkAsking(h.Auth, h.Labels)
}

// checkAsking checks what a Hello and a Query have in common.
func checkAsking(auth string, labels Labels) error {
	if len(auth) > maxAuth {
		return Errorf(ErrTooLarge, "Auth has %d bytes; the limit is 8 KiB", len(auth))
	}
	return labels.Check()
}

// Marshal returns the frame.
func (h *Hello) Marshal() []byte {
	w := beginRequest(FrameHello)
	w.String(h.Game)
	w.String(h.Room)
	w.Bytes(h.Schema)
	w.Bool(h.Existing)
	h.Settings.Write(w)
	w.Uint(uint64(h.Keep), 64)
	h.Labels.Write(w)
	w.Golomb(uint64(h.Zone), 0)
	w.String(h.Name)
	w.Bytes(h.Token)
	w.Bool(h.RelayOnly)
	w.Bool(h.Direct)
	w.String(h.Ticket)
	w.String(h.Passphrase)
	w.String(h.Auth)
	w.Bool(h.Redirected)
	w.Bool(h.Picked)
	w.String(h.Avoid)
	w.String(h.Guest)
	w.Bool(h.Fetching)
	w.Golomb(uint64(h.Post), 0)
	w.String(h.Group.Secret)
	w.Golomb(uint64(h.Group.Size), 0)
	w.Golomb(uint64(h.Member), 0)
	if h.Member != 0 {
		w.Raw(h.Secret[:])
	}
	return w.Data()
}

// ParseHello reads and checks a Hello. Its errors are fit to be sent back.
func ParseHello(frame []byte) (Hello, error) {
	var h Hello
	r, err := openRequest(frame, FrameHello)
	if err != nil {
		return h, err
	}
	h.Game, h.Room = r.String(MaxGame), r.String(len(frame))
	h.Schema = r.Bytes(len(frame))
	h.Existing = r.Bool()
	h.Settings.Read(r)
	h.Keep = time.Duration(r.Uint(64))
	h.Labels.Read(r)
	h.Zone = ZoneID(Read32(r, 0))
	h.Name = r.String(len(frame))
	h.Token = r.Bytes(len(frame))
	h.RelayOnly, h.Direct = r.Bool(), r.Bool()
	h.Ticket, h.Passphrase, h.Auth = r.String(len(frame)), r.String(len(frame)), r.String(len(frame))
	h.Redirected, h.Picked, h.Avoid = r.Bool(), r.Bool(), r.String(MaxName)
	h.Guest, h.Fetching, h.Post = r.String(len(frame)), r.Bool(), ZoneID(Read32(r, 0))
	h.Group = Group{r.String(len(frame)), int(Read32(r, 0))}
	if h.Member = MemberID(Read32(r, 0)); h.Member != 0 {
		r.Raw(h.Secret[:0], len(h.Secret))
	}
	if !utf8.ValidString(h.Game) {
		r.Fail(ErrMalformed)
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
	Run  Epoch
	Room string
	// Simulate is for the member to apply, since the server never sees a mesh's direct links.
	Simulate Conditions
	// Returning says that the member has had an earlier holder, whose commands entities may remember.
	Returning bool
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
	w.String(m.Room)
	w.Golomb(uint64(m.Simulate.Lag/time.Microsecond), 0)
	w.Golomb(uint64(m.Simulate.Jitter/time.Microsecond), 0)
	w.Golomb(uint64(m.Simulate.Loss*million+0.5), 0)
	w.Bool(m.Returning)
	return w.Data()
}

const million = 1e6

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
	m.Run, m.Ticket, m.Room = Epoch(r.Golomb(0)), r.String(maxTicket), r.String(MaxName)
	m.Simulate.Lag = time.Duration(Read32(r, 0)) * time.Microsecond
	m.Simulate.Jitter = time.Duration(Read32(r, 0)) * time.Microsecond
	m.Simulate.Loss = float64(Read32(r, 0)) / million
	m.Returning = r.Bool()
	whole, err := m.Settings.Complete()
	if err != nil || whole != m.Settings || m.Member == 0 || version != Version || m.Simulate.Check() != nil {
		r.Fail(ErrMalformed)
	}
	return m, r.Err()
}
