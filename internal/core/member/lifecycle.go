package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
)

// This file takes a Member's parts through joining, losing the server, a restart of the server, and leaving.

func (m *Member) welcomed(now time.Duration, frame []byte) {
	w, err := wire.ParseWelcome(frame)
	seated := m.seat.id != 0
	if err != nil || seated && w.Member != m.seat.id {
		m.session.broken(now, errForeign)
		return
	}
	restarted := seated && w.Run != m.seat.run
	if restarted && !m.seat.joined {
		m.joinAgain(now)
		return
	}
	m.session.welcomed(now, &w)
	if !seated {
		m.links.server = m.links.add(now, 0)
	} else if restarted {
		m.restarted(now)
	}
	m.links.reconnected(now)
}

// finishJoining waits for the ledger, the objects, the time, and the server's
// word that the zone's entities have all come.
func (m *Member) finishJoining(now time.Duration) {
	server, hello := m.links.server, &m.session.Hello
	if m.ledger.self == nil || !m.zone.hasAll(m.zone.latest()) || m.Letters.loaded == 0 || m.session.err != nil {
		return
	}
	if !m.clock.Set() {
		server.Link.Push() // the next packet asks for the ack that times a round trip
		return
	}
	server.ReadEvents(func(msg []byte) bool {
		first := !m.seat.joined && msg[0] == wire.MsgServed
		m.seat.joined = m.seat.joined || first
		return first
	})
	if !m.seat.joined {
		return
	}
	m.sampler.tick, m.requests.updatedAt = m.seat.settings.TickAt(m.clock.at(now)), now
	hello.Schema, hello.Token, hello.Passphrase, hello.Guest = nil, nil, "", ""
	if m.session.welcome.Returning {
		m.commands.lastNumber = uint64(m.ledger.self.Block) << 32 // entities remember the last holder's commands
	}
	server.Serve(now, &m.sampler.world, m.sampler.tick, 0)
	m.zone.titles.Take(now, &m.zone.here.rulings) // what a ticket has brought is part of the first list
	for _, other := range m.ledger.Members() {
		m.meet(now, other)
	}
	m.news.recountMembers()
}

// joinAgain starts over with the seat's ticket, if the server restarted before the game had anything.
func (m *Member) joinAgain(now time.Duration) {
	m.session.hangUp()
	old := m.session
	old.URL, old.Hello.Room, old.Hello.Ticket = old.servers.url, old.welcome.Room, old.welcome.Ticket
	m.start(now, old.Config)
	s := &m.session
	s.servers.entry, s.servers.nodes, s.failures, s.failingSince = old.servers.entry, old.servers.nodes, old.failures, old.failingSince
}

// restarted brings a restarted server up to date. It knows the ledger, but its
// entities are old and its link is new. The member tells it what it owns and what
// it has asked for, keeps showing what it has, and at the end drops what nobody
// has confirmed. Links to other members go on.
func (m *Member) restarted(now time.Duration) {
	server := m.links.server
	unsent := slices.DeleteFunc(server.Link.Unsent(link.Events), func(msg []byte) bool { return msg[0] != wire.MsgEvent })
	m.links.restartServer(now)
	server = m.links.server
	m.clock.Restart()
	m.Letters.miss()
	m.events.gap = m.events.gap || !m.seat.shape.hasPeers()
	if m.seat.leaving {
		server.Link.Insist(link.Control, m.seat.parting.Marshal())
	}
	m.zone.restarted(now, m.tending.repeat)
	m.requests.repeatStanding()
	m.requests.repeatLasting()
	m.commands.repeat(now, unsent)
	for _, msg := range unsent {
		m.links.sendEvent(now, server, msg, false)
	}
	server.Push()
}

func (m *Member) watchSession(now time.Duration) {
	if m.session.err != nil {
		return
	}
	m.noticeSilence(now)
	if m.seat.leaving {
		m.watchLeaving(now)
	}
	m.session.watch(now, m.links.serverHeard())
}

func (m *Member) noticeSilence(now time.Duration) {
	if now >= m.session.offlineAt(m.links.serverHeard()) {
		m.goOffline(now)
	}
}

func (m *Member) goOffline(now time.Duration) {
	m.links.cutOff(now)
	m.session.offline = true
}

// Broken takes the news that the connection has failed.
func (m *Member) Broken(now time.Duration, err error) { m.session.broken(now, err) }

// Abort ends the room for this member with err, and tells nobody.
func (m *Member) Abort(err error) { m.session.abort(err) }

// GiveUp is Abort, but frees the seat if the server can be told.
func (m *Member) GiveUp(err error) { m.session.giveUp(err) }

// Leave starts giving up the seat, once Joined. It is done when Err is set.
// A trusted master is taken to have failed, unless its process is stopping.
func (m *Member) Leave(now time.Duration, stopping bool) {
	if m.session.err != nil || m.seat.leaving {
		return
	}
	m.seat.leaving, m.session.leavingSince = true, now
	m.Scene.detach()
	if m.seat.parting.Verb = wire.Leaving; stopping {
		m.seat.parting.Number = 1
	}
	m.links.server.Link.Insist(link.Control, m.seat.parting.Marshal())
	m.zone.leave(now)
	for _, r := range m.links.all {
		r.Push()
		r.Link.Hail(now)
	}
}

func (m *Member) watchLeaving(now time.Duration) {
	// What is granted or sent to this member meanwhile goes on to others.
	if !m.zone.here.rulings.Empty() {
		m.zone.leave(now)
	}
	m.events.take(now, nil)
	drained := m.links.drain()
	// Peers repeat the commands that they sent a leaver, unless it is lost. One that may lack its word of having run them must take it to be.
	m.session.slipsAway = slices.ContainsFunc(m.links.peers(), func(r *remote) bool { return r.Link.Delivered(link.Control) < r.lastRan })
	m.session.watchLeaving(now, drained && !m.Letters.Awaited)
}

// Undelivered reports whether a reliable event had not reached everyone in reach when the member left.
func (m *Member) Undelivered() bool { return m.links.undelivered() }
