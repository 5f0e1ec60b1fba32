package member

import (
	"fmt"
	"slices"
	"time"

	"github.com/warren/warren/internal/ledger"
	"github.com/warren/warren/internal/link"
	"github.com/warren/warren/internal/replica"
	"github.com/warren/warren/internal/route"
	"github.com/warren/warren/internal/wire"
	"github.com/warren/warren/internal/world"
)

func (m *Member) addRemote(now time.Duration, id wire.MemberID) *remote {
	interval := m.settings.Interval()
	o := replica.Options{
		Link:     link.Options{AckDelay: replica.AckDelay(interval), PeerAckDelay: replica.AckDelay(interval)},
		Interval: interval, FarEvery: m.settings.FarEvery, Viewer: id,
	}
	switch {
	case id == 0 && m.settings.Mode == wire.Mesh:
		o.Link.PeerAckDelay, o.Blind, o.FarEvery = link.Keepalive, true, wire.DefaultFarEvery
	case id == 0:
		o.FarEvery = wire.Never // a hub has everything in view
	}
	r := &remote{id: id}
	r.Peer = replica.NewPeer(now, m.Schema, func(now time.Duration, e *replica.Replica, news replica.News) {
		m.see(now, r, e, news)
	}, o)
	m.remotes = append(m.remotes, r)
	return r
}

// meet starts the link to another member of a mesh.
func (m *Member) meet(now time.Duration, other *ledger.Member) {
	if !m.joined || m.settings.Mode != wire.Mesh || other.ID == m.id {
		return
	}
	zone := &m.zone
	if other.Zone != m.self.Zone {
		zone = new(world.Zone)
	}
	r := m.addRemote(now, other.ID)
	r.member = other
	r.SetView(m.view)
	r.Serve(now, zone, m.tick)
}

// part ends the link to a member who has left a mesh. Its entities go with it.
func (m *Member) part(now time.Duration, id wire.MemberID) {
	if m.settings.Mode != wire.Mesh {
		return // a hub despawns them, with their last state
	}
	m.dropOwnedBy(now, id)
	r := m.remote(id)
	if r == nil {
		return
	}
	m.endDirect(now, r)
	m.remotes = slices.DeleteFunc(m.remotes, func(other *remote) bool { return other == r })
	switch {
	case !r.Unread():
	case len(m.parted) < wire.MaxMeshSeats:
		m.parted = append(m.parted, r)
	default:
		m.gap = true
	}
}

func (m *Member) remote(id wire.MemberID) *remote {
	for _, r := range m.remotes[1:] {
		if r.id == id {
			return r
		}
	}
	return nil
}

func (m *Member) receive(now time.Duration, frame []byte) {
	m.noticeSilence(now)
	from, packet := m.server, frame
	if !wire.IsPacket(frame) {
		id, relayed, err := wire.ParseRelay(frame)
		if frame[0] != wire.FrameRelay || err != nil {
			m.Drops[wire.DropMalformed]++
			return
		}
		if from, packet = m.remote(id), relayed; from == nil {
			m.Drops[wire.DropStranger]++
			return
		}
		if len(packet) == 1 && packet[0] == wire.FrameQuiet {
			from.path.Complaint(now)
			m.probe(from)
			return
		}
		from.spent.Add(route.Stats{BytesIn: uint64(len(packet)), PacketsIn: 1})
	}
	if m.receivePacket(now, from, packet); from != m.server {
		return
	}
	if rtt, ok := from.Link.LeastRTT(); ok {
		if stamp, ok := from.Link.TakeStamp(); ok {
			m.clock.Observe(stamp.Theirs, stamp.Ours, rtt)
		}
	}
	if m.offline && from.Link.Heard() == now {
		m.offline, m.failures = false, 0
	}
	if !m.joined {
		m.finishJoining(now)
	}
}

func (m *Member) receivePacket(now time.Duration, from *remote, packet []byte) {
	if m.offline && now-from.Link.Heard() >= wire.AwayAfter {
		m.fallBehind(from)
	}
	if err := from.Receive(now, packet); err != nil {
		m.Drops[replica.Cause(err)]++
	}
	if from.behind && !from.asked {
		from.asked = true
		from.Link.Insist(link.Control, wire.Numbered(wire.MsgSync, from.syncID))
		from.Link.Hail(now)
		from.Push()
	}
	m.readControl(now, from)
}

// fallBehind makes whatever comes next from a remote count as catching up.
func (m *Member) fallBehind(r *remote) {
	if m.joined {
		r.behind, r.asked = true, false
		r.syncID++
	}
}

func (m *Member) readControl(now time.Duration, r *remote) {
	l := r.Link
	for msg := l.Peek(link.Control); msg != nil && m.err == nil; msg = l.Peek(link.Control) {
		switch {
		case msg[0] == wire.MsgAwaitEvents && l.Received(link.Events) < wire.Number(msg):
			return
		case msg[0] == wire.MsgSync:
			r.Sync(now, wire.Number(msg))
		case msg[0] == wire.MsgSignal && r != m.server:
			m.readSignal(now, r, msg)
		case msg[0] == wire.MsgICEServer && r == m.server && m.self == nil:
			m.iceServers = append(m.iceServers, string(msg[1:]))
		case r == m.server && (msg[0] == wire.MsgLedger || msg[0] == wire.MsgRecord):
			if err := m.readLedger(now, msg); err != nil {
				m.GiveUp(wire.Errorf(wire.ErrClosed, "the server's ledger cannot be followed: %v", err))
			}
		}
		l.Pop(link.Control)
	}
}

func (m *Member) readLedger(now time.Duration, msg []byte) (err error) {
	if m.self == nil {
		m.ledger, err = ledger.ParseState(msg)
	} else {
		err = m.readRecord(now, msg)
	}
	self := m.ledger.Member(m.id)
	if err == nil && self == nil {
		return fmt.Errorf("it has no member %d", m.id)
	}
	if err == nil {
		m.self = self
	}
	return err
}

func (m *Member) readRecord(now time.Duration, msg []byte) error {
	record, err := ledger.ParseRecord(msg)
	if err != nil {
		return err
	}
	member, err := m.ledger.Apply(record)
	if err != nil {
		return err
	}
	switch record.Op {
	case ledger.Joined:
		m.meet(now, member)
	case ledger.Left:
		m.part(now, member.ID)
	default:
		if r := m.remote(member.ID); r != nil {
			if r.member = member; !member.Away {
				r.Link.Hail(now)
			}
		}
	}
	m.notify(Notice{Member: member, Op: record.Op, CatchingUp: m.server.behind})
	return nil
}

// finishJoining waits for the ledger, the time, and the server's word that the
// zone's entities have all come.
func (m *Member) finishJoining(now time.Duration) {
	if m.self == nil || m.err != nil {
		return
	}
	if !m.clock.Set() {
		m.server.Link.Push() // the next packet asks for the ack that times a round trip
		return
	}
	m.server.ReadEvents(func(msg []byte) bool {
		first := !m.joined && msg[0] == wire.MsgSynced
		m.joined = m.joined || first
		return first
	})
	if !m.joined {
		return
	}
	m.tick = m.settings.TickAt(m.RoomTime(now))
	m.server.Serve(now, &m.zone, m.tick)
	for _, other := range m.ledger.Members() {
		m.meet(now, other)
	}
	m.notices, m.recount = nil, true
}
