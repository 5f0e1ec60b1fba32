package workload

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/warren/warren"
)

const (
	partySize = 4
	// spacing is how long after one member of a party the next passes: 1.5 units at a player's speed.
	spacing = 300 * time.Millisecond
)

// A company is a traveller's place in its party.
type company struct {
	uninvited []*traveller // the leader's

	// These are a follower's, and never change.
	leader  *traveller
	lag     time.Duration
	follows bool // with Follow; otherwise it walks its leader's path with Set
}

// fallIn puts a traveller behind a leader who has the same route.
func (t *traveller) fallIn(leader *traveller, rank int, follow bool) {
	t.company = company{leader: leader, lag: time.Duration(rank) * spacing, follows: follow}
	leader.uninvited = append(leader.uninvited, t)
	// Follow moves only the position, so Set is not made to pay for a heading.
	t.avatar.walker.rest, t.avatar.walker.rigid = t.lag.Seconds(), true
}

func (t *traveller) invite(r *warren.Room) (err error) {
	t.uninvited = slices.DeleteFunc(t.uninvited, func(follower *traveller) bool {
		id := warren.MemberID(follower.member.Load())
		if !slices.ContainsFunc(r.Members(), func(m warren.Member) bool { return m.ID == id }) {
			return false
		}
		err = errors.Join(err, r.Invite(id))
		return true
	})
	return err
}

// keepUp goes to the zone of the party's leader, and there follows it.
func (t *traveller) keepUp(r *warren.Room) error {
	party := r.Party()
	for _, m := range r.Members() {
		if party != nil && m.ID == party[0] && m.Zone != r.Zone() {
			return t.depart(r, m.Zone)
		}
	}
	own := t.avatar.own
	if leader, ok := t.avatar.kind.get(r, t.leader.avatar.entity()); ok && t.follows && own.Following().Leader == 0 {
		return own.Follow(warren.Following{Leader: leader.ID(), Lag: t.lag})
	}
	return nil
}

// onTrail reports whether b is within three ticks' walk of where the follower's leader really was, its lag ago.
func (t *traveller) onTrail(b body) bool {
	want := t.avatar.latest().Pos
	return math.Hypot(b.Pos.X-want.X, b.Pos.Y-want.Y) <= playerGait.maxSpeed*freshFor.Seconds()
}

// compareWithLeader says how a follower has failed to catch up with a leader who has stopped.
func (t *traveller) compareWithLeader(r *warren.Room, a *actor) error {
	b, ok := a.kind.value(r, a.entity())
	want := t.leader.avatar.latest().Pos
	switch {
	case !ok:
		return fmt.Errorf("lacks entity %d", a.entity())
	case b.HP != a.latest().HP, max(math.Abs(b.Pos.X-want.X), math.Abs(b.Pos.Y-want.Y)) > positionStep/2+slack:
		return fmt.Errorf("has follower %d as %+v, but its leader is at %+v", a.entity(), b, want)
	}
	return nil
}
