package member

import (
	"net/netip"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/proto/wire"
)

// This file passes what comes from the network to the part that it is for.

// FromStream takes a frame from the connection's stream.
func (m *Member) FromStream(now time.Duration, frame []byte) {
	frame = m.session.fromStream(now, frame)
	switch {
	case frame == nil:
	case m.session.route == nil:
		m.welcomed(now, frame)
	default:
		m.fromServer(now, frame)
	}
}

// FromDatagram takes a datagram from the server.
func (m *Member) FromDatagram(now time.Duration, datagram []byte) {
	if m.session.route == nil {
		return
	}
	if frame, err := m.session.route.FromDatagram(now, netip.AddrPort{}, datagram); err != nil {
		m.seat.drops[wire.DropUnsealed]++
	} else if frame != nil {
		m.fromServer(now, frame)
	}
}

// fromServer takes one of the server's own packets, or a peer's that it has relayed.
func (m *Member) fromServer(now time.Duration, frame []byte) {
	m.noticeSilence(now)
	if !wire.IsPacket(frame) {
		if from, packet := m.links.unwrap(now, frame); from != nil {
			m.receive(now, from, packet)
		}
		return
	}
	server := m.links.server
	m.receive(now, server, frame)
	m.Letters.read()
	if rtt, ok := server.Link.LeastRTT(); ok {
		if stamp, ok := server.Link.TakeStamp(); ok {
			m.clock.Observe(stamp.Theirs, stamp.Ours, rtt)
		}
	}
	if m.session.offline && server.Link.Heard() == now {
		m.session.offline, m.session.failures = false, 0
	}
	if !m.seat.joined {
		m.finishJoining(now)
	}
}

// FromDirect takes a packet from a direct connection.
func (m *Member) FromDirect(now time.Duration, from wire.MemberID, packet []byte) {
	r := m.links.peer(from)
	if r == nil || m.session.err != nil {
		return
	}
	m.directs.heard(now, r, len(packet))
	m.noticeSilence(now)
	if isProbe := len(packet) == wire.MaxPacket && packet[0] == wire.FrameProbe; !isProbe {
		m.receive(now, r, packet)
	}
}

// DirectSignal takes what a direct connection has to say to its other end.
func (m *Member) DirectSignal(to wire.MemberID, msg []byte) {
	if r := m.links.peer(to); r != nil && len(msg) > 0 {
		r.signal(r.attempt, msg)
	}
}

// DirectOpened takes the news that a direct connection has been made.
func (m *Member) DirectOpened(now time.Duration, to wire.MemberID) {
	if r := m.links.peer(to); r != nil {
		m.directs.opened(now, r)
	}
}

// DirectBroken takes the news that a direct connection has failed.
func (m *Member) DirectBroken(now time.Duration, to wire.MemberID) {
	if r := m.links.peer(to); r != nil {
		m.directs.broken(now, r)
	}
}

// receive takes a packet from any path, and acts on its control messages at once.
func (m *Member) receive(now time.Duration, from *remote, packet []byte) {
	m.links.receive(now, from, packet)
	from.ReadControl(func(msg []byte) bool {
		if err := m.readControl(now, from, msg); err != nil {
			m.session.giveUp(wire.Errorf(wire.ErrClosed, "the server's ledger cannot be followed: %v", err))
		}
		return true
	})
}

func (m *Member) readControl(now time.Duration, from *remote, msg []byte) error {
	switch kind := msg[0]; {
	case m.session.err != nil:
	case kind == wire.MsgSync:
		from.Sync(now, wire.Number(msg))
	case kind == wire.MsgNote:
		m.readNote(now, from, msg)
	case kind == wire.MsgSignal && from.isPeer():
		m.directs.readSignal(now, from, msg)
	case (kind == wire.MsgClaims || kind == wire.MsgRulings) && from.isPeer():
		m.zone.readFromPeer(from, msg)
	case from.isPeer(): // only the server may say the rest
	case kind == wire.MsgICEServer && m.ledger.self == nil:
		m.directs.iceServers = append(m.directs.iceServers, string(msg[1:]))
	case kind == wire.MsgLedger:
		return m.readLedger(now, msg)
	case kind == wire.MsgRecord:
		return m.readRecord(now, msg)
	case kind == wire.MsgReigns:
		return m.ledger.reigns.Parse(now, msg)
	case kind == wire.MsgKnock:
		return m.news.readKnock(msg)
	case kind == wire.MsgRulings:
		return m.zone.readRulings(msg)
	}
	return nil
}

func (m *Member) readNote(now time.Duration, from *remote, msg []byte) {
	switch n, err := wire.ParseNote(msg); {
	case err != nil:
		m.news.violated(now, from, wire.DropMalformed, 0, guard.BadValue)
	case from.isPeer() && n.Verb == wire.Here:
		from.here = wire.Epoch(n.Number)
		m.zone.pace(from)
		from.Push()
	case from.isPeer() && n.Verb == wire.Ran:
		m.commands.ran(from.id, n.Number)
	case n.Verb == wire.Violated && n.Text == guard.TooFast:
		m.news.hearTooFast(n)
	case !from.isPeer() && n.Verb == wire.Subject:
		m.ledger.expect(n.Member, n.Text)
	case from.isPeer() || m.ledger.self == nil:
	case n.Verb == wire.Done:
		m.requests.confirm(n.Number)
	case !m.zone.readNote(n):
		m.news.note(n)
	}
}
