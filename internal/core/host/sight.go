package host

import (
	"cmp"
	"slices"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A viewer's link leaves out the entities that it may not see. This file keeps all else from telling of them.

// veiled returns an entity of the zone, living or just ended, if some viewers may be kept from it.
func (z *zone) veiled(id wire.EntityID) *entity {
	if e := cmp.Or(z.all.entities[id], z.all.ending[id]); e != nil && e.zone == z && e.Veiled() {
		return e
	}
	return nil
}

// forgotten reports whether only a tombstone is left of a spawned entity of a trusted room. Who could see it is then not known.
func (z *zone) forgotten(id wire.EntityID) bool {
	_, spawned := id.Block()
	return spawned && z.all.trusted() && z.all.entities[id] == nil && z.all.ending[id] == nil && z.owners.Title(id) != nil && z.owners.Title(id).State == ownership.Gone
}

// Shows is for ownership.Zone. In a mesh only an entity's owner knows who has it, so there anyone may hear of its title.
func (z *zone) Shows(to wire.MemberID, id wire.EntityID) bool {
	e, v := z.veiled(id), z.all.viewerOf(to)
	return e == nil && (!z.forgotten(id) || to == z.all.master(z.id)) || e != nil && v != nil && (v.sees(e) || !z.all.shape.knowsViews && (e.Admits(to) || e.Gone))
}

// sees reports whether a viewer may have a veiled entity's values.
func (v *viewer) sees(e *entity) bool {
	r := v.seat.room
	switch {
	case e.Owner == v.id || e.title != nil && e.title.Owner == v.id || r.master(e.Zone) == v.id || e.Driver() == v.id:
		return true
	case !e.Kind.Local:
		return e.Audience.Has(v.id)
	}
	return v.zone == e.zone && r.shape.knowsViews && v.peer.Has(e.Entity)
}

// tell queues a ruling, or as much of it as a viewer may know. The entity is nil unless it is veiled.
func (v *viewer) tell(m ownership.Message, e *entity) {
	_, void := m.(ownership.Void)
	if e == nil || void || v.sees(e) {
		v.rule(m)
	} else if !v.seat.room.shape.knowsViews {
		if t, ended := m.(ownership.Tombstone); ended {
			t.Estate = nil
			m = t
		}
		v.rule(m)
	}
}

// hideStored is for a restored entity whose owner brings a narrower audience. The viewers
// that it leaves out have been told that it still has its title, and would keep it for good.
func (z *zone) hideStored(e *entity, next world.Audience) {
	if next == nil || e.title == nil || e.Kind.Local || !z.all.shape.forwardsEntities {
		return
	}
	for _, v := range z.viewers {
		if e.Audience.Has(v.id) && !next.Has(v.id) && v.id != e.Owner && v.id != e.Driver() && v.id != z.all.master(z.id) {
			v.peer.Hide(e.Entity)
		}
	}
}

// hideEnded comes before a despawn. In a mesh an entity's last owner may never have sent it to one who has it from an
// earlier owner, and who would otherwise be told of its end with its last values.
func (z *zone) hideEnded(e *entity) {
	if e.title == nil || e.Handovers == 0 || !e.Veiled() || z.all.shape.forwardsEntities {
		return
	}
	for _, v := range z.viewers {
		if !v.sees(e) {
			v.peer.Hide(e.Entity)
		}
	}
}

// watchFollowing follows a change to an entity's state.
func (z *zone) watchFollowing(e *entity) {
	if e.Kind.Local && e.Following != nil && !e.carried {
		e.carried, z.carried = true, append(z.carried, e)
	}
}

// placeFollowers puts each Local entity that follows where its leader is, so that the two come into sight together.
// It takes no leader that the follower's owner may not see, or its coming into a view would give that one away.
func (z *zone) placeFollowers() {
	z.carried = slices.DeleteFunc(z.carried, func(e *entity) bool {
		at := z.all.pointOf(e, maxLeaders, func(follower, leader *entity) bool { return z.Shows(follower.Owner, leader.ID) })
		z.Put(e.Entity, at[0], at[1])
		e.carried = !e.Gone && e.Following != nil
		return !e.carried
	})
}
