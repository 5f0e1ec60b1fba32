package workload

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/warren/warren"
)

// A traveller is a player who goes from zone to zone.
type traveller struct {
	player
	land    *land
	where   atomic.Pointer[whereabouts]
	member  atomic.Uint32 // a warren.MemberID, once it has joined
	company               // zero outside a party

	random   *rand.Rand
	leaveAt  time.Duration
	underWay bool  // between Enter and OnEnter
	failure  error // of a handler
	measured bool  // its last frame was
	changes  int   // of zone, while it was measured
}

// whereabouts are a traveller's zone, and the one that it left to come there.
type whereabouts struct {
	zone, from warren.ZoneID
	since      time.Duration
}

// newTraveller adds a player to the land. Those with one route walk one path.
func (l *land) newTraveller(players, mobs kind, start warren.ZoneID, route uint64, seeds *rand.Rand) *traveller {
	t := &traveller{player: player{scene: &l.scene}, land: l, random: branch(seeds)}
	t.avatar = l.cast(&t.player, players, false, playerGait, rand.New(rand.NewPCG(route, 0)))
	t.herder = newHerder(&t.player, mobs, seeds)
	t.where.Store(&whereabouts{zone: start, from: start})
	t.leaveAt = time.Duration(t.random.Int64N(int64(l.stay)))
	l.travellers = append(l.travellers, t)
	return t
}

func (t *traveller) enter(r *warren.Room, now time.Duration) error {
	// Every path starts with the run, so that a party keeps its spacing whenever each joins.
	t.avatar.walker.step(now.Seconds())
	if err := t.player.enter(r, now); err != nil {
		return err
	}
	t.member.Store(uint32(r.Me()))
	r.OnInvite(func(i warren.Invitation) { t.fail(i.Accept()) })
	r.OnEnter(func(z warren.ZoneID) { t.fail(t.arrive(r, z)) })
	return t.arrive(r, r.Zone())
}

func (t *traveller) fail(err error) {
	if t.failure == nil {
		t.failure = err
	}
}

func (t *traveller) arrive(r *warren.Room, z warren.ZoneID) error {
	t.where.Store(&whereabouts{zone: z, from: t.where.Load().zone, since: t.lastFrame})
	t.underWay = false
	if t.measured {
		t.changes++
	}
	alone := t.land.zones[z].settled.Add(1) == 1
	for i, a := range t.land.zones[z].mobs {
		if alone {
			a.custody.mayBeForgotten()
		}
		e, err := a.kind.place(r, i, a.custody.first)
		if err != nil {
			return err
		}
		t.scene.identify(a, e.ID())
		t.herder.adopt(e)
	}
	return nil
}

func (t *traveller) depart(r *warren.Room, to warren.ZoneID) error {
	if t.underWay || to == r.Zone() {
		return nil
	}
	t.underWay = true
	t.land.zones[r.Zone()].settled.Add(-1)
	return r.Enter(to)
}

func (t *traveller) play(r *warren.Room, now time.Duration, measured bool) error {
	if t.measured = measured; t.failure != nil {
		return t.failure
	}
	if err := t.player.play(r, now, measured); err != nil {
		return err
	}
	if t.leader != nil {
		return t.keepUp(r)
	}
	if err := t.invite(r); err != nil {
		return err
	}
	zones := len(t.land.zones)
	if now < t.leaveAt || zones == 1 {
		return nil
	}
	t.leaveAt = now + t.land.stay/2 + time.Duration(t.random.Int64N(int64(t.land.stay)))
	return t.depart(r, warren.ZoneID((int(r.Zone())+1+t.random.IntN(zones-1))%zones))
}

func (t *traveller) sample(r *warren.Room, now time.Duration, c *Check) {
	t.herder.testify(c)
	here, since := r.Zone(), now-freshFor
	for z := range t.land.zones {
		for _, a := range t.land.zones[z].mobs {
			b, ok := a.kind.value(r, a.entity())
			switch {
			case warren.ZoneID(z) != here:
				if ok {
					c.State.count(false)
				}
			case !a.runBy(&t.player):
				t.judge(c, a, ok && a.heldState(b, since), ok && a.heldMotion(b, since))
			}
		}
	}
	for _, other := range t.land.travellers {
		a, where := other.avatar, other.where.Load()
		b, ok := a.kind.value(r, a.entity())
		lately := where.since >= since
		switch {
		case other == t && !t.follows, !ok && (where.zone != here || lately):
		case where.zone != here:
			c.State.count(lately && where.from == here)
		case other.follows:
			t.judge(c, a, ok && a.heldState(b, since), ok && other.onTrail(b))
		default:
			t.judge(c, a, ok && a.heldState(b, since), ok && a.heldMotion(b, since))
		}
	}
}

func (t *traveller) judge(c *Check, a *actor, state, motion bool) {
	c.State.count(state)
	if t.sees(a) {
		c.View.count(motion)
	}
}

func (t *traveller) difference(r *warren.Room) error {
	if t.measured = false; t.leader != nil {
		t.fail(t.keepUp(r)) // a party ends together
	}
	switch {
	case t.failure != nil:
		return fmt.Errorf("failed: %w", t.failure)
	case t.underWay:
		return fmt.Errorf("is still waiting to leave zone %d", r.Zone())
	case t.leader != nil && t.leader.where.Load().zone != r.Zone():
		return fmt.Errorf("is in zone %d without its party's leader", r.Zone())
	}
	var here []*actor
	for _, a := range t.land.zones[r.Zone()].mobs {
		if err := t.compare(r, a); err != nil {
			return err
		}
		here = append(here, a)
	}
	for _, other := range t.land.travellers {
		if other.where.Load().zone != r.Zone() {
			continue
		}
		compare := t.compare
		if other.follows {
			compare = other.compareWithLeader
		}
		if err := compare(r, other.avatar); err != nil {
			return err
		}
		here = append(here, other.avatar)
	}
	return surplus(r, here)
}
