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

// admitSpawn returns the entity of a spawn that has the authority, or nil if it is past a limit.
func (zs *zones) admitSpawn(now time.Duration, s *seat, z *zone, r *replica.Replica) *entity {
	sample, motion := r.Newest()
	weight := weigh(r.Kind, r.State, motion, 1)
	limit := zs.spawnLimit(s, &r.Identity, weight)
	if limit == "" {
		return zs.spawn(z, r.Identity, r.State, sample, motion)
	}
	zs.Drops[wire.DropLimit]++
	gone := ownership.Deed{ID: r.ID, Term: r.Term, Gone: true}
	switch _, placed := r.ID.Placed(); {
	case placed && r.Gone && !r.Withdrawn:
		zs.bury(z, r.ID, r.Term)
	case placed:
		zs.settleFirstChange(z, r, nil)
	case !zs.shape.forwardsEntities:
		z.tell(gone)
	default:
		s.viewer.tell(z, gone)
	}
	why := func() string {
		if limit == wire.LimitEntities {
			return "the server has reached its limit of 200,000 entities in one room (" + limit + ")"
		}
		return zs.accounts.shortage(s.account, limit)
	}
	s.warn(now, limit, func() string { return why() + ", so this member's newest entities have been taken back" })
	if !slices.ContainsFunc(s.full, func(f fullKind) bool { return f.Kind == r.Kind }) {
		s.full = append(s.full, fullKind{r.Identity, weight})
		s.viewer.note(wire.Note{Verb: wire.Full, Number: uint64(r.Kind.Index), Text: why()})
	}
	s.viewer.peer.Discard(r)
	return nil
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
		zs.Drops[wire.DropLimit]++
		zs.accounts.warn(now, s, limit, "so entities that went on growing have been despawned")
		e.zone.SetState(e.Entity, schema.Part{Codes: e.State.Codes, Blobs: had})
		zs.accounts.chargeWrite(s.account, e)
		zs.despawn(e)
		e.zone.tell(ownership.Deed{ID: e.ID, Term: e.Term, Gone: true})
	}
	return limit == ""
}

// admitEstate returns an estate that a member has yielded, or nil if it is past that member's limit.
func (zs *zones) admitEstate(now time.Duration, s *seat, estate *ownership.Estate) *ownership.Estate {
	limit := zs.accounts.growthLimit(s.account, weighEstate(estate))
	if limit == "" || len(estate.Ran) == 0 && estate.Value.Handover.Memory() <= estate.Kind.Handover.New().Memory() {
		return estate // which may weigh no more than a blank one
	}
	zs.Drops[wire.DropLimit]++
	zs.accounts.warn(now, s, limit, "so entities have been handed on without their handover fields")
	return nil
}

// ignore deals with a replica that is no entity's. Its owner will withdraw it, if it is honest.
func (zs *zones) ignore(s *seat, r *replica.Replica) {
	if zs.accounts.weighLink(s.viewer); zs.accounts.short(s.account, s.account.held[forLink], 0) != "" {
		s.viewer.peer.Discard(r)
	}
}
