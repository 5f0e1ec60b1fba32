package host

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/core/room/object"
)

// This file posts each viewer the objects that it may see. A member's own go to it, and to the trusted master of its zone.

// postEdits sends each viewer its part of a commit, in one message.
func (o *objects) postEdits(by *seat, from object.Standpoint, c *object.Commit, personal []object.Scope) {
	o.mail.post(by.viewer, by.account, object.MarshalEdits(c.Number, o.partFor(by.viewer, from, c.Edits)))
	told := []*viewer{by.viewer}
	for _, scope := range personal {
		owner := o.seats[wire.MemberID(scope.ID)]
		for _, s := range [...]*seat{owner, o.trustedMaster(owner.member.Zone)} {
			if s != nil && !slices.Contains(told, s.viewer) {
				told, s.viewer.outbox.awaited = append(told, s.viewer), true
				o.mail.post(s.viewer, by.account, object.MarshalEdits(0, o.partFor(s.viewer, from, c.Edits)))
			}
		}
	}
	shared := without(without(c.Edits, schema.Private), schema.PerPlayer)
	if len(shared) == 0 {
		return
	}
	there := object.MarshalEdits(0, shared)
	elsewhere, audience := there, o.viewers.all
	switch roomWide := without(shared, schema.PerZone); {
	case len(roomWide) == 0:
		audience = o.zones.viewersOf(from.Zone)
	case len(roomWide) < len(shared):
		elsewhere = object.MarshalEdits(0, roomWide)
	}
	for _, v := range audience {
		switch {
		case slices.Contains(told, v):
		case v.standpoint().Zone == from.Zone:
			o.mail.post(v, by.account, there)
		default:
			o.mail.post(v, by.account, elsewhere)
		}
	}
}

// partFor returns the edits that a viewer may see, named as it knows them. It is the committer, or has some personal ones among them.
func (o *objects) partFor(v *viewer, from object.Standpoint, edits []object.Edit) []object.Edit {
	part := make([]object.Edit, 0, len(edits))
	for _, e := range edits {
		switch owner := cmp.Or(e.Of, from.Member); {
		case e.Type.Reach == schema.PerZone && v.seat.member.Zone != from.Zone:
			continue
		case !e.Type.Reach.Personal(), owner == v.id:
			e.Of = 0
		case v.seat.member.Trusted():
			e.Of = owner
		default:
			continue
		}
		part = append(part, e)
	}
	return part
}

// without returns the edits that are not of a reach, in new memory if any is.
func without(edits []object.Edit, reach schema.Reach) []object.Edit {
	hidden := func(e object.Edit) bool { return e.Type.Reach == reach }
	if !slices.ContainsFunc(edits, hidden) {
		return edits
	}
	return slices.DeleteFunc(slices.Clone(edits), hidden)
}

// sendAll starts a viewer off: with every object that it may see, and where its member's commits stand.
func (o *objects) sendAll(v *viewer) {
	if v.seat.member.Trusted() {
		for _, other := range v.zone.viewers {
			o.sendOwn(v, other.seat.member)
		}
	}
	o.send(v, v.standpoint(), loaded(v), schema.RoomWide, schema.Private, schema.PerPlayer, schema.PerZone)
	o.rewind(v.seat, nil)
}

func loaded(v *viewer) []byte { return wire.Numbered(wire.MsgLoaded, uint64(v.seat.member.Epoch)) }

func (o *objects) sendZone(v *viewer) {
	if object.Uses(o.Schema, schema.PerZone) {
		o.send(v, v.standpoint(), loaded(v), schema.PerZone)
		v.outbox.awaited = true
		o.mail.feed(v)
	}
}

// sendOwn sends a trusted master a player's own objects, and reports whether there can be any.
func (o *objects) sendOwn(master *viewer, m *ledger.Member) bool {
	if m.Trusted() || !object.Uses(o.Schema, schema.Private) && !object.Uses(o.Schema, schema.PerPlayer) {
		return false
	}
	end := binary.AppendUvarint(wire.Numbered(wire.MsgLoadedOf, uint64(m.ID)), uint64(m.Epoch))
	o.send(master, object.Standpoint{Member: m.ID}, end, schema.Private, schema.PerPlayer)
	return true
}

// introduce gives a trusted master the objects of a player who has come to its zone, before the record that says so.
func (o *objects) introduce(m *ledger.Member) {
	if s := o.trustedMaster(m.Zone); s != nil && o.sendOwn(s.viewer, m) {
		v := s.viewer
		l := v.peer.Link
		v.flush()
		l.Send(link.Control, wire.Numbered(wire.MsgAwaitStored, l.Sent(link.Stored)+uint64(v.outbox.letters.Len())))
		v.outbox.awaited = true
		o.mail.feed(v)
	}
}

func (o *objects) send(v *viewer, of object.Standpoint, end []byte, reaches ...schema.Reach) {
	var msgs [][]byte
	for _, reach := range reaches {
		msgs = o.table.AppendPages(msgs, of.Scope(reach))
	}
	o.mail.postDownload(v, of, append(msgs, end))
}
