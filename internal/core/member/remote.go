package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/net/route"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

func (m *Member) addRemote(now time.Duration, id wire.MemberID) *remote {
	r := &remote{id: id}
	m.startLink(now, r)
	m.remotes = append(m.remotes, r)
	return r
}

// startLink gives a remote a fresh link, and forgets what was known of the last.
func (m *Member) startLink(now time.Duration, r *remote) {
	id := r.id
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
	*r = remote{id: id, onlySource: m.settings.Mode == wire.Hub, syncID: r.syncID, synced: r.synced}
	r.Peer = replica.NewPeer(now, m.Schema, func(now time.Duration, e *replica.Replica, _ replica.News) {
		m.see(now, r, e)
	}, o)
}

// meet starts the link to another member of a mesh.
func (m *Member) meet(now time.Duration, other *ledger.Member) {
	if !m.joined || m.settings.Mode != wire.Mesh || other.ID == m.id {
		return
	}
	m.part(now, other.ID) // its seat may have had another holder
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

func (m *Member) remoteOf(holder wire.Holder) *remote {
	for _, r := range m.remotes[1:] {
		if r.member.Holder() == holder {
			return r
		}
	}
	return nil
}

func (m *Member) receive(now time.Duration, frame []byte) {
	m.noticeSilence(now)
	from, packet := m.server, frame
	if !wire.IsPacket(frame) {
		holder, relayed, err := wire.ParseRelay(frame)
		if frame[0] != wire.FrameRelay || err != nil {
			m.Drops[wire.DropMalformed]++
			return
		}
		if from, packet = m.remoteOf(holder), relayed; from == nil {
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
	if m.readControl(now, from); from == m.server {
		m.readStored()
		m.noticeClaimed()
	}
}

// fallBehind makes whatever comes next from a remote count as catching up.
func (m *Member) fallBehind(r *remote) {
	if m.joined {
		r.behind, r.asked = true, false
		if r.syncID++; r == m.server {
			m.behindSince = r.syncID
		}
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
		case kind == wire.MsgLedger:
			err = m.readLedger(now, msg)
		case kind == wire.MsgRecord:
			err = m.readRecord(now, msg)
		case kind == wire.MsgKnock:
			err = m.readKnock(msg)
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

// finishJoining waits for the ledger, the time, and the server's word that the
// zone's entities have all come.
func (m *Member) finishJoining(now time.Duration) {
	if m.self == nil || m.loaded == 0 || m.err != nil {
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
	m.Hello.Schema, m.Hello.Token, m.Hello.Passphrase = nil, nil, ""
	if m.Hello.Ticket != "" {
		m.lastNumber = uint64(m.self.Block) << 32 // entities remember the last holder's commands
	}
	m.server.Serve(now, &m.zone, m.tick, 0)
	m.takeDeeds(now) // what a ticket has brought is part of the first list
	for _, other := range m.ledger.Members() {
		m.meet(now, other)
	}
	m.notices, m.recount = nil, true
}
