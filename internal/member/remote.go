package member

import (
	"fmt"
	"slices"
	"time"

	"github.com/warren/warren/internal/guard"
	"github.com/warren/warren/internal/handover"
	"github.com/warren/warren/internal/ledger"
	"github.com/warren/warren/internal/link"
	"github.com/warren/warren/internal/replica"
	"github.com/warren/warren/internal/route"
	"github.com/warren/warren/internal/wire"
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
	r := &remote{id: id, onlySource: m.settings.Mode == wire.Hub}
	r.Peer = replica.NewPeer(now, m.Schema, func(now time.Duration, e *replica.Replica, _ replica.News) {
		m.see(now, r, e)
	}, o)
	m.remotes = append(m.remotes, r)
	return r
}

// meet starts the link to another member of a mesh.
func (m *Member) meet(now time.Duration, other *ledger.Member) {
	if !m.joined || m.settings.Mode != wire.Mesh || other.ID == m.id {
		return
	}
	r := m.addRemote(now, other.ID)
	r.member = other
	m.serve(now, r)
	m.sayHere(r)
}

// part ends the link to a member who has left a mesh. Its entities go with it.
func (m *Member) part(now time.Duration, id wire.MemberID) {
	if m.settings.Mode != wire.Mesh {
		return // a hub despawns them, with their last state
	}
	m.sweep = true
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
		if cause := replica.Cause(err); cause == wire.DropMalformed {
			m.violated(now, from, cause, 0, guard.BadValue)
		} else {
			m.Drops[cause]++
		}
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
	r.ReadControl(func(msg []byte) bool {
		var err error
		switch kind := msg[0]; {
		case m.err != nil:
		case kind == wire.MsgSync:
			r.Sync(now, wire.Number(msg))
		case kind == wire.MsgNote:
			m.readNote(now, r, msg)
		case kind == wire.MsgServing:
			r.serving = r.Serving(msg)
			m.seeAll(now, r)
		case kind == wire.MsgSignal && r != m.server:
			m.readSignal(now, r, msg)
		case r != m.server:
		case kind == wire.MsgICEServer && m.self == nil:
			m.iceServers = append(m.iceServers, string(msg[1:]))
		case kind == wire.MsgLedger || kind == wire.MsgRecord:
			err = m.readLedger(now, msg)
		case kind == wire.MsgDeeds || kind == wire.MsgAsk:
			err = m.readDeeds(msg)
		}
		if err != nil {
			m.GiveUp(wire.Errorf(wire.ErrClosed, "the server's ledger cannot be followed: %v", err))
		}
		return true
	})
}

// seeAll takes in what a link brought before it was known which stay that was for.
func (m *Member) seeAll(now time.Duration, r *remote) {
	for _, e := range r.Replicas() {
		m.see(now, r, e)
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
	if err == nil && m.self == nil {
		m.here = newStay(self)
		m.here.keeper, _ = m.ledger.Zone(self.Zone)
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
	// Forming or ending a party changes members other than the record's.
	var before []*ledger.Member
	if who := m.ledger.Member(record.Member.ID); record.Op == ledger.Partied || record.Op == ledger.Left && who != nil && who.Party != 0 {
		before = slices.Clone(m.ledger.Members())
	}
	defer func() {
		for _, old := range before {
			if now := m.ledger.Member(old.ID); now != nil && now != old && old.ID != record.Member.ID {
				m.notify(Notice{Member: now, Op: ledger.Partied, CatchingUp: m.server.behind})
			}
		}
	}()
	var member *ledger.Member
	m.reigns.Watch(now, &m.ledger, record, func() { member, err = m.ledger.Apply(record) })
	if err != nil {
		return err
	}
	r := m.remote(member.ID)
	if r != nil {
		r.member = member
	}
	switch {
	case record.Op == ledger.Joined:
		m.meet(now, member)
	case record.Op == ledger.Left:
		m.part(now, member.ID)
		if m.sent.Len() > 0 {
			m.leavers = append(m.leavers, member.ID)
		}
	case record.Op == ledger.Moved && member.ID == m.id:
		m.moved(now, member)
		return nil // the game is told when it has the new zone
	case record.Op == ledger.Moved && r != nil:
		m.sweep = true
		m.expectDeeds(r, now+handover.Patience+orphanAfter)
		m.serve(now, r)
	case record.Op == ledger.Back && r != nil:
		r.Link.Hail(now)
		m.seeAll(now, r)
	case record.Op == ledger.Away && r != nil:
		m.expectDeeds(r, now+orphanAfter)
	}
	m.notify(Notice{Member: member, Op: record.Op, CatchingUp: m.server.behind})
	return nil
}

func (m *Member) expectDeeds(r *remote, by time.Duration) {
	r.orphansAt, m.sweepAt, m.sweepKept = by, min(m.sweepAt, by), false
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
		first := !m.joined && msg[0] == wire.MsgServed
		m.joined = m.joined || first
		return first
	})
	if !m.joined {
		return
	}
	m.tick = m.settings.TickAt(m.RoomTime(now))
	m.framedAt = now
	m.server.Serve(now, &m.zone, m.tick, 0)
	for _, other := range m.ledger.Members() {
		m.meet(now, other)
	}
	m.notices, m.recount = nil, true
}
