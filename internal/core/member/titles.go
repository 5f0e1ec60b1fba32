package member

import (
	"cmp"
	"maps"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/proto/wire"
)

// This file makes a zone an ownership.Game: it does to the entities what has been decided about their titles.

func (z *zone) Retitle(now time.Duration, id wire.EntityID) {
	retitle := func(e *Entity) {
		z.followTitle(e)
		z.news.touch(now, e, z.links.server.behind)
	}
	if e := z.here.entities[id]; e != nil {
		retitle(e)
	} else if id == ownership.Level {
		for _, e := range z.here.where(func(e *Entity) bool { return z.titles.Unchanged(e.ID) }) {
			e.recalled = nil
			retitle(e)
		}
	}
}

// followTitle gives a shared entity its title's owner. This member keeps its own values for as long as it is named.
func (z *zone) followTitle(e *Entity) {
	e.owner = z.titles.Title(e.ID).Owner
	switch mine := z.titles.Mine(e.ID); {
	case e.owner != z.seat.id:
		z.disown(e)
		z.expectSending(e)
	case e.own != nil:
		e.own.Yielded = !mine
		if e.asPlaced() {
			e.own.Ran = nil
		}
	case mine && e.asPlaced():
		e.own = &Owned{entity: e}
		e.own.Value.CopyFrom(&e.placed.Value)
	}
}

func (z *zone) Inherit(now time.Duration, g ownership.Grant) {
	e := z.here.entities[g.ID]
	if e != nil && e.Kind != g.Estate.Kind {
		z.end(now, e, true)
		e = nil
	}
	if e == nil {
		e = &Entity{ID: g.ID, Kind: g.Estate.Kind, owner: z.seat.id}
		z.here.add(e)
	}
	own := e.own
	z.disown(e)
	if hadItLast := own != nil && !e.asPlaced() && e.term.Handovers+1 == g.Handovers; !hadItLast {
		own = z.inherited(now, e, g)
	}
	own.Yielded = false
	e.own, e.owner, e.replica, e.recalled = own, z.seat.id, nil, nil
	z.publishOwn(now, e, g.Term, false)
	z.news.touch(now, e, z.links.server.behind)
	z.links.unpushed = true
}

// inherited returns the values that an heir goes on from. Those of a yield are exact. A lost
// owner's motion may have reached the heir and not the server, and so may its state if the server has restarted.
func (z *zone) inherited(now time.Duration, e *Entity, g ownership.Grant) *Owned {
	estate := g.Estate
	o := &Owned{entity: e, Value: estate.Value, Following: estate.Following, Audience: estate.Audience, Ran: estate.Ran}
	o.jumps, o.sampled = estate.Mark.Jumps, estate.Mark.Tick
	if r := e.replica; r != nil {
		sample, motion := r.Newest()
		believed := !sample.Refused && !guard.IsAhead(z.clock.at(now), z.seat.settings, sample.Tick)
		// A running server's own samples are no newer than its estate, though those of a tow have later ticks.
		newer := believed && sample.Tick > o.sampled && (estate.Stored || e.source.isPeer())
		// A stored estate may be terms behind this member's copy, or terms ahead of it.
		current := r.Handovers+1 == g.Handovers || estate.Stored && (r.Handovers >= g.Handovers || newer)
		if o.Ran != nil { // unless its owner has moved it since, having taken it back for want of the server
			current = current && estate.Stored && newer && z.streams(e)
		}
		// A hidden entity's state goes only with the audience that it was written for, which no viewer is told.
		if current && estate.Stored && r.Audience == nil && estate.Audience == nil {
			if !o.Value.State.Equal(r.State) {
				o.Value.Handover = e.Kind.Handover.New() // they went with the older state
			}
			o.Value.State.CopyFrom(r.State)
			o.Following = r.Following
		}
		if current && newer && r.Following.Walking() == o.Following.Walking() { // the motion of one that walks on its leader is an offset
			o.Value.Motion.CopyFrom(motion)
			o.sampled, o.jumps = sample.Tick, sample.Jumps
		}
	}
	if o.Ran == nil {
		o.Ran = ownership.Ran{ownership.Begun: {cmp.Or(uint64(estate.LostAt.Milliseconds()), z.clock.millis(now))}}
	}
	o.Value.Pose = make([]float64, e.Kind.PoseSize)
	e.Kind.Expand(o.Value.Motion.Codes, o.Value.Pose)
	return o
}

func (z *zone) End(now time.Duration, t ownership.Tombstone) {
	switch e := z.here.entities[t.ID]; {
	case e == nil:
	case t.Estate != nil && t.Estate.Kind == e.Kind:
		z.here.lastWords = append(z.here.lastWords, lastWord{e, t.Owner, now, &t.Estate.Value.State})
		e.hasLastWord = true
		if e.own != nil && e.shared() {
			z.Retitle(now, e.ID)
		}
	case !e.shared() && (z.streams(e) || z.hasLastWord(e)): // its owner will end it itself, with its last state
	case e.shared(): // its last state may be among this frame's changes, or on its way to a restarted server
		z.disown(e)
		z.sweepDue = true
		z.news.touch(now, e, true)
	default:
		z.end(now, e, true)
	}
}

func (z *zone) Undo(now time.Duration, id wire.EntityID) {
	e := z.here.entities[id]
	if p := z.here.despawned[id]; e == nil && p != nil {
		e = &Entity{ID: id, Kind: p.kind}
		z.here.add(e)
	}
	switch {
	case e == nil:
	case e.placed == nil && z.hasLastWord(e): // the server has forgotten it, and its despawn is waiting here
	case e.placed == nil:
		z.end(now, e, true)
	default:
		z.disown(e)
		e.term, e.replica, e.recalled = wire.Term{}, nil, nil
		z.followTitle(e)
		z.news.touch(now, e, true)
	}
}

func (z *zone) Stop(now time.Duration, id wire.EntityID) *ownership.Estate {
	e := z.here.entities[id]
	if e == nil || e.own == nil {
		return nil
	}
	o := e.own
	z.change(now, o)
	z.sampler.rest(now, o)
	if o.Ran == nil {
		o.Ran = z.firstRecord(o)
	}
	maps.DeleteFunc(o.Ran, func(id wire.MemberID, _ []uint64) bool {
		return id != ownership.Begun && z.ledger.Member(id) == nil
	})
	return o.estate()
}

func (z *zone) Streams(t *ownership.Title) bool {
	e := z.here.entities[t.ID]
	return e != nil && e.term == t.Term && z.streams(e) && z.links.present(e.source)
}

// Claim asks for no prompt ack: the rulings that answer will carry it.
func (z *zone) Claim(zone wire.ZoneID, claims []ownership.Message) {
	for len(claims) > 0 {
		var batch []byte
		batch, claims = ownership.Marshal(zone, claims)
		z.links.server.SendControl(z.seat.id, batch)
	}
	z.links.release()
}

// firstRecord begins an entity's record of commands. A lost owner of the level may have run some on one that it placed.
func (z *zone) firstRecord(o *Owned) ownership.Ran {
	if lostAt := z.titles.Title(ownership.Level).LostAt; o.entity.ID.IsPlaced() && lostAt != 0 {
		return ownership.Ran{ownership.Begun: {uint64(lostAt.Milliseconds())}}
	}
	return ownership.Ran{}
}

// disown ends this member's ownership, if it has any.
func (z *zone) disown(e *Entity) {
	if e.own != nil {
		z.sampler.withdraw(e.own)
		e.own, e.speed = nil, nil
	}
}

// end takes an entity out of the zone.
func (z *zone) end(now time.Duration, e *Entity, catchingUp bool) {
	z.disown(e)
	z.here.remove(e)
	e.ended = true
	z.news.touch(now, e, catchingUp)
}
