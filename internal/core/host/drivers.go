package host

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/drive"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// The host runs no steps. It passes inputs and reports through a hub, and takes a driven entity along when its driver changes zone.

const (
	// gatherFor is how long inputs wait to share a packet, so that an owner of many driven entities is not woken for each.
	gatherFor = 8 * time.Millisecond
	// A report rides with the next tick, unless it has a correction and that is over correctWithin away.
	correctWithin = 20 * time.Millisecond
	// spareInputs are taken for an entity in a tick, beyond two packets for each of its steps.
	spareInputs = 4
)

// driving is what the host knows of a driven entity.
type driving struct {
	inputs   int // packets of them, in the tick
	inputsIn wire.Tick
}

// pass sends a driver's inputs on to its entity's owner, or that one's report back. A report that is not a brief is among the events.
func (es *events) pass(now time.Duration, from *seat, msg []byte, brief bool) {
	m, err := drive.Open(msg)
	if err != nil || !es.shape.forwardsEvents || !brief && m.Type != wire.MsgReport {
		from.malformed(now)
		return
	}
	e := es.zones.entities[m.Entity]
	if e == nil || e.Kind.Input == nil {
		from.dropped(now, wire.DropGone, m.Entity, "sent inputs or a correction for an entity that is gone")
		return
	}
	_, owner, _ := es.zones.ownerOf(e.ID)
	sender, receiver, by := e.Driver(), owner, now+gatherFor
	if m.Type == wire.MsgReport {
		sender, receiver, by = owner, m.Member, es.zones.ticker.next()
	}
	to := es.viewerOf(receiver)
	switch {
	case from.id != sender || m.Type == wire.MsgReport && receiver != e.Driver() || to == nil || to == from.viewer:
		from.dropped(now, wire.DropStale, e.ID, "sent inputs or a correction for an entity whose driver or owner has changed")
		return
	case m.Type == wire.MsgInputs && !es.allowInputs(e):
		from.dropped(now, wire.DropLimit, e.ID, "sent inputs faster than their rate")
		return
	case m.Type == wire.MsgReport && m.Corrects():
		by = min(by, now+correctWithin)
	}
	m.Member, m.RoundTrip = from.id, from.viewer.peer.Link.Stats().RTT
	if es.buf = m.Append(es.buf[:0]); brief {
		to.peer.Link.SendBrief(now, es.buf, by)
		to.schedule()
	} else {
		es.queueReport(now, from, to)
	}
}

func (es *events) allowInputs(e *entity) bool {
	if tick := es.zones.ticker.tick; e.inputsIn != tick {
		e.driving = driving{inputsIn: tick}
	}
	e.inputs++
	return e.inputs <= spareInputs+2*e.Kind.Input.Rate/es.Settings.Rate
}

// queueReport drops a report that there is no room for, since its owner goes on correcting until the driver agrees.
func (es *events) queueReport(now time.Duration, from *seat, to *viewer) {
	msg, payer := slices.Clone(es.buf), from.account
	if len(msg) > drive.MaxReport {
		es.buf = nil
	}
	if !to.inReach() || to.peer.Link.Queued(link.Events)+len(msg) > link.MaxQueued/2 || es.accounts.short(payer, payer.held[forMessages], int64(len(msg))) != "" {
		es.Drops[wire.DropBacklog]++
		return
	}
	es.accounts.hold(payer, msg)
	defer es.accounts.release(msg)
	to.peer.SendEvent(now, from.id, msg, false)
	to.push()
}

// travels reports whether an entity changes zone with its driver. A placed one is its zone's, and a Spawner one its owner's.
func travels(id wire.EntityID, kind *schema.Kind) bool {
	_, spawned := id.Block()
	return spawned && kind != nil && kind.Input != nil && kind.Control != schema.Spawner
}

// hasTravelled reports whether a write is from before its entity left the zone with its driver. It may have ended since.
func (zs *zones) hasTravelled(w *write) bool {
	if !travels(w.ID, w.Kind) {
		return false
	}
	for id, z := range zs.byID {
		if t := z.owners.Title(w.ID); id != w.Zone && t != nil && w.Before(t.Term) {
			return true
		}
	}
	return false
}

// bringDriven takes the entities that a member drives from the zone that it has just left to its new one.
// They go as the host has them, which is with all that their owner had done before it moved the member.
func (zs *zones) bringDriven(now time.Duration, s *seat) {
	from := s.viewer.zone
	for _, in := range from.Slots() {
		if in == nil || !travels(in.ID, in.Kind) || in.Driver() != s.id || zs.entities[in.ID].title == nil {
			continue
		}
		e := zs.entities[in.ID]
		g := ownership.Grant{ID: e.ID, Estate: e.asEstate(nil)}
		g.Term, g.Estate.Following = from.owners.Export(now, e.ID), nil
		e.Withdrawn = true
		zs.despawn(now, e)
		to := zs.zone(s.member.Zone)
		zs.adopt(to, g).title = to.owners.Import(now, g)
	}
}

// bringDriven does the same for a journal that ends between a move and its effects.
func (p *replay) bringDriven(r ledger.Record) {
	was := p.ledger.Announced.Member(r.Member.ID)
	if r.Op != ledger.Moved || was == nil || !p.driven {
		return
	}
	for id, t := range p.titles {
		if !t.gone && t.zone == was.Zone && t.Estate != nil && travels(id, t.Estate.Kind) && t.Estate.Kind.Driver(t.Estate.Value.State) == was.ID && !p.ended(t) {
			t.Owner, t.Term, t.zone, t.at = 0, wire.Term{Epoch: r.Epoch, Handovers: t.Handovers + 1}, r.Member.Zone, r.Epoch
			t.Estate.Ran, t.Estate.LostAt, t.Estate.Following = nil, 0, nil
			p.titles[id] = t
		}
	}
}
