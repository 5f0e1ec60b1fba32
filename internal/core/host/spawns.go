package host

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A member spawns without asking, so a spawn that is past a limit has to be taken back.
// The member is also told that the kind is full, and refuses further ones at the call until it is not.

// A fullKind is one of which a member has had a spawn taken back.
type fullKind struct {
	world.Identity
	weight int64
}

// freeEntities stops charging for the despawned entities that nothing holds any more.
func (zs *zones) freeEntities() {
	zs.despawned = slices.DeleteFunc(zs.despawned, func(e *entity) bool {
		free := e.Unburied == 0 && !e.packed
		if free {
			zs.accounts.chargeEntity(nil, e)
			e.owed = false
		}
		if free && e.kept && zs.entities[e.ID] == nil {
			zs.markDirty(e)
		}
		if free && zs.ending[e.ID] == e {
			delete(zs.ending, e.ID)
		}
		return free
	})
	if len(zs.despawned) == 0 {
		zs.despawned = nil
	}
}

// spawnLimit returns the name of the limit that keeps a member from adding an entity of some weight, or "".
func (zs *zones) spawnLimit(s *seat, id *world.Identity, weight int64) (limit string) {
	t := s.account
	has := t.held[forEntities] + zs.accounts.viewing(t.entities)
	if t.entities > 0 { // a seat's first is there for all to see, however large the room
		weight += zs.accounts.viewing(1)
	}
	switch carried := s.carried[id.ID]; {
	case !zs.quota.Allows(id, wire.EntityCeiling, zs.Settings.Seats):
		return wire.LimitEntities
	case carried != nil && weight <= carried.weight+zs.accounts.viewing(1):
		return ""
	}
	return zs.accounts.short(t, has, weight)
}

// admitSpawn reports whether there is room for a spawn that has the authority, and takes it back if not.
func (zs *zones) admitSpawn(now time.Duration, s *seat, z *zone, w *write) bool {
	weight := weigh(w.Kind, w.state.State, w.motion, 1) + int64(2*(w.audience.Memory()+w.private.Memory()))
	limit := zs.spawnLimit(s, &w.Identity, weight)
	if limit == "" {
		return true
	}
	s.dropped(now, wire.DropLimit, w.ID, "spawned an entity beyond the limit on entities or memory")
	w.tooMuch = true
	gone := ownership.Tombstone{ID: w.ID, Owner: w.Owner, Term: w.Term}
	switch {
	case w.ID.IsPlaced():
		z.refuse(now, s, w)
	case zs.shape.forwardsEntities:
		z.Send(s.id, gone)
	default:
		z.Announce(gone, 0)
	}
	why := func() string {
		if limit == wire.LimitEntities {
			return "the server has reached its limit of 200,000 entities in one room (" + limit + ")"
		}
		return zs.accounts.shortage(s.account, limit)
	}
	s.warn(now, limit, func() string { return why() + ", so this member's newest entities have been taken back" })
	if !slices.ContainsFunc(s.full, func(f fullKind) bool { return f.Kind == w.Kind }) {
		s.full = append(s.full, fullKind{w.Identity, weight})
		s.viewer.note(wire.Note{Verb: wire.Full, Number: uint64(w.Kind.Index), Text: why()})
	}
	return false
}

// reviewFull tells a member of the kinds that it may spawn again.
func (zs *zones) reviewFull(s *seat) {
	s.full = slices.DeleteFunc(s.full, func(f fullKind) bool {
		free := zs.spawnLimit(s, &f.Identity, f.weight) == ""
		if free {
			s.viewer.note(wire.Note{Verb: wire.Full, Number: uint64(f.Kind.Index)})
		}
		return free
	})
}

// admitGrowth charges for a write, and despawns the entity if it has grown past the writer's limit.
// It then goes back to the blobs of state that it had, since it stays in memory until every viewer has heard.
func (zs *zones) admitGrowth(now time.Duration, s *seat, e *entity, had []string) (kept bool) {
	if !zs.accounts.chargeWrite(s.account, e) || !Serves {
		return true
	}
	limit := zs.accounts.growthLimit(s.account, 0)
	if limit != "" {
		s.dropped(now, wire.DropLimit, e.ID, "grew an entity beyond the limit on memory, which despawned it")
		zs.accounts.warn(now, s, limit, "so entities that went on growing have been despawned")
		// The copy lets had stay on the stack of every other write.
		e.zone.SetState(e.Entity, world.State{State: schema.Part{Codes: e.State.Codes, Blobs: slices.Clone(had)}, Following: e.Following})
		clear(e.Private.Blobs)
		zs.accounts.chargeWrite(s.account, e)
		e.zone.Announce(ownership.Tombstone{ID: e.ID, Owner: e.Owner, Term: e.Term}, 0)
		zs.despawn(now, e)
	}
	return limit == ""
}

// admitEstate returns an estate that a member has yielded, or nil if it is past that member's limit.
func (zs *zones) admitEstate(now time.Duration, s *seat, estate *ownership.Estate) *ownership.Estate {
	limit := zs.accounts.growthLimit(s.account, weighEstate(estate))
	if limit == "" || len(estate.Ran) == 0 && estate.Value.Handover.Memory() <= estate.Kind.Handover.New().Memory() {
		return estate // which may weigh no more than a blank one
	}
	s.dropped(now, wire.DropLimit, 0, "handed on an entity whose handover fields there is no memory for")
	zs.accounts.warn(now, s, limit, "so entities have been handed on without their handover fields")
	return nil
}

// ignore deals with a replica that is no entity's. Its owner will withdraw it, if it is honest.
func (zs *zones) ignore(s *seat, r *replica.Replica) {
	zs.accounts.weighLink(s.viewer)
	if zs.accounts.short(s.account, s.account.held[forLink], 0) != "" {
		s.viewer.peer.Discard(r)
	}
}
