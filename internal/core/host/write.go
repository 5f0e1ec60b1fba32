package host

import (
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

const lateWrite = "wrote an entity that had passed to another owner or ended"

// A write is what a member says of one of its entities, as a replica or in a claim.
type write struct {
	world.Identity
	news     replica.News // Restated, Moved and Despawned say which of these count
	state    world.State
	private  schema.Part // empty if it has not been told
	audience world.Audience
	motion   schema.Part
	mark     world.Mark
	recent   world.Recent
	tooMuch  bool // it has been refused for want of memory
}

func (w *write) despawns() bool { return w.news&replica.Despawned != 0 }

// latest returns the newest motion: the sample's, or that of a key since.
func (w *write) latest() (world.Mark, schema.Part) {
	if keys := w.recent.Keys; len(keys) > 0 && keys[len(keys)-1].Tick >= w.mark.Tick {
		return keys[len(keys)-1].Mark(), keys[len(keys)-1].Motion
	}
	return w.mark, w.motion
}

// writeOf returns an estate as a write of all its values.
func writeOf(id world.Identity, estate *ownership.Estate) write {
	id.Kind = estate.Kind
	state := world.State{State: estate.Value.State, Following: estate.Following}
	return write{Identity: id, news: replica.Restated | replica.Moved, state: state, private: estate.Value.Private, audience: estate.Audience, motion: estate.Value.Motion, mark: estate.Mark}
}

// apply takes the news of a replica into the world. Its first write is judged, and the rest count while that term lasts.
func (zs *zones) apply(now time.Duration, s *seat, r *replica.Replica, news replica.News) {
	if r.Hidden { // no member hides anything from the server
		s.malformed(now)
		return
	}
	w := write{Identity: r.Identity, news: news, private: r.Private, audience: r.Audience, state: world.State{At: r.StateAt, State: r.State, Following: r.Following}}
	w.mark, w.motion = r.Newest()
	if recent := r.TakeRecent(); recent != nil {
		w.recent = *recent
	}
	if news&replica.Spawned != 0 && w.recent.Born == 0 && !r.Shared() {
		w.mark.Woke = 0 // it may have set off from elsewhere than it was last known to rest
	}
	if r.Withdrawn {
		w.news &^= replica.Despawned
	}
	e := s.wrote
	if e == nil || e.ID != r.ID || e.Gone {
		e = zs.entities[r.ID]
		s.wrote = e
	}
	switch {
	case r.Withdrawn && !r.Shared():
		return
	case s.carried[r.ID] != nil && s.carried[r.ID].Identity == r.Identity:
		zs.writeCarried(s, s.carried[r.ID], &w)
		return
	case news&replica.Spawned != 0, r.ID.IsPlaced() && e == nil && w.despawns(): // a despawn may count where the first change did not
		e = zs.accept(now, s, &w)
	case e != nil && (e.Identity != r.Identity || e.Owner != s.id || e.title != nil && !e.title.Open()):
		if !r.Withdrawn {
			s.dropped(now, wire.DropStale, r.ID, lateWrite)
		}
		e = nil
	}
	switch {
	case w.tooMuch || e != nil && !zs.write(now, s, e, &w):
		s.viewer.peer.Discard(r)
	case e == nil:
		zs.ignore(s, r)
	case news == replica.Moved && !w.mark.Rest && zs.shape.forwardsEntities:
		zs.ticker.noteArrival(now, s, w.mark.Tick)
	}
}

// judge reports whether a member has the authority that it names, and deals with it if not.
func (zs *zones) judge(now time.Duration, s *seat, w *write) bool {
	z, e, verdict := zs.byID[w.Zone], zs.entities[w.ID], ledger.Stale
	switch {
	case w.Owner != s.id, z == nil && w.Epoch >= s.member.Epoch, w.Kind != nil && w.Kind.Control == schema.ZoneMaster && zs.trusted() && !s.member.Trusted():
		verdict = ledger.Forged
	case zs.hasTravelled(w):
		if z != nil && s.unlisted {
			z.Send(s.id, ownership.Void{ID: w.ID, Term: w.Term})
		}
	case z != nil:
		verdict = z.owners.Judge(&w.Identity)
	}
	switch {
	case verdict == ledger.Current && (e == nil || e.Identity == w.Identity):
		return true
	case verdict != ledger.Stale:
		s.violated(now, wire.DropForbidden, w.ID, guard.NotOwner)
		return false
	case z != nil:
		if z.refuse(now, s, w); s.unlisted { // it may have missed the ruling, and not have been let hear that repeated
			z.owners.Queried(s.id, ownership.Query{ID: w.ID, Owner: s.id, Term: w.Term})
		}
	}
	s.dropped(now, wire.DropStale, w.ID, lateWrite)
	return false
}

// accept returns the entity that a term's first write is to, spawning it if it is new, or nil if the write does not count.
func (zs *zones) accept(now time.Duration, s *seat, w *write) *entity {
	if !zs.judge(now, s, w) {
		return nil
	}
	z, e := zs.byID[w.Zone], zs.entities[w.ID]
	switch {
	case e == nil && !zs.admitSpawn(now, s, z, w):
		return nil
	case e == nil:
		e = zs.spawn(z, w)
	case e.restored:
		zs.refresh(s, e, w)
	}
	e.title = z.owners.Wrote(now, &w.Identity)
	e.Familiar = e.Familiar || s.unlisted
	return e
}

// write gives an entity new values, and reports whether it is still there.
func (zs *zones) write(now time.Duration, s *seat, e *entity, w *write) (kept bool) {
	had := make([]string, 0, 8) // on the stack
	if w.news&replica.Restated != 0 {
		had = append(had, e.State.Blobs...)
		zs.takeKeys(now, e, w.recent.Keys)
		zs.noteJump(e, w)
		for _, earlier := range w.recent.States {
			e.zone.SetState(e.Entity, earlier)
		}
		e.zone.SetState(e.Entity, w.state)
		e.zone.SetAudience(e.Entity, w.audience) // last, so that what came before it is kept from viewers
		e.zone.watchFollowing(e)
		e.keepPrivate(w.private)
		e.restored = false
		zs.markDirty(e)
	}
	if w.news&replica.Moved != 0 {
		zs.move(now, s, e, w.mark, w.motion)
	}
	if w.despawns() {
		zs.accounts.chargeWrite(s.account, e)
		zs.despawnAt(now, e, w.recent.Ended)
		e.zone.chargeTombstone(now, s.account, e.ID)
		return false
	}
	return zs.admitGrowth(now, s, e, had)
}

// keepPrivate notes no change, since no viewer is sent them.
func (e *entity) keepPrivate(private schema.Part) {
	if len(private.Codes)+len(private.Blobs) > 0 {
		e.Private.CopyFrom(private)
	} else if len(e.Private.Codes)+len(e.Private.Blobs) == 0 {
		e.Kind.Private.Clear(&e.Private)
	}
}

// takeClaims acts on a member's yields, repeated despawns and queries.
func (zs *zones) takeClaims(now time.Duration, s *seat, batch []byte) {
	zone, claims, err := ownership.Parse(batch, zs.Schema)
	if err != nil {
		s.malformed(now)
	}
	for _, claim := range claims {
		id := world.Identity{Owner: s.id, Zone: zone}
		// Each makes rulings. More than a few for each entity can only be made up.
		if len(s.viewer.rulings) > 4*len(zs.entities)+s.viewer.zone.owners.Len()+1024 {
			zs.Drops[wire.DropLimit]++
			continue
		}
		switch c := claim.(type) {
		case ownership.Yield:
			id.ID, id.Term = c.ID, c.Term
			zs.takeYield(now, s, id, c)
		case ownership.Despawn:
			id.ID, id.Term = c.ID, c.Term
			zs.takeDespawn(now, s, id, c.Estate)
		case ownership.Query:
			if z := s.viewer.zone; z.id == zone {
				z.owners.Queried(s.id, c)
			}
		}
	}
}

func (zs *zones) takeYield(now time.Duration, s *seat, id world.Identity, y ownership.Yield) {
	z := zs.byID[id.Zone]
	var e *entity
	switch {
	case y.ID == ownership.Level && y.Estate == nil:
		if !zs.judge(now, s, &write{Identity: id}) {
			return
		}
	case y.ID == ownership.Level || y.Estate == nil || !(&world.Identity{ID: y.ID, Kind: y.Estate.Kind}).Shared():
		s.violated(now, wire.DropForbidden, y.ID, guard.NotOwner)
		return
	default:
		w := writeOf(id, y.Estate)
		if e = zs.accept(now, s, &w); e == nil || !zs.write(now, s, e, &w) {
			return
		}
		y.Estate = e.asEstate(zs.admitEstate(now, s, y.Estate))
	}
	z.gather(false)
	z.owners.Yielded(now, y)
	if e != nil {
		zs.accounts.chargeWrite(s.account, e)
	}
}

func (zs *zones) takeDespawn(now time.Duration, s *seat, id world.Identity, last *ownership.Estate) {
	if !Serves || last == nil || id.ID == ownership.Level {
		s.malformed(now)
		return
	}
	w := writeOf(id, last)
	w.news |= replica.Despawned
	if z := zs.byID[id.Zone]; z != nil && s.unlisted {
		z.owners.Reopen(now, &w.Identity)
	}
	if e := zs.accept(now, s, &w); e != nil {
		zs.write(now, s, e, &w)
	}
}
