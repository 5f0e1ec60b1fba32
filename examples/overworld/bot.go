package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/warren/warren"
)

const (
	heroSpeed = 6
	// marchingGap is between one member of a party and the next.
	marchingGap = 400 * time.Millisecond
)

// A bot is one player. It knows of the others only through its room.
type bot struct {
	*cast
	name string
	room *warren.Room
	hero *warren.Entity[Hero]
	dice *rand.Rand

	onMap    warren.ZoneID   // the last zone that was no encounter
	moving   bool            // it has asked for another zone, and waits for OnEnter
	caughtBy warren.EntityID // on this map; one fight on each is enough
	turn     int             // of a fight: the next that it has not dealt with
	turnAt   time.Duration
}

func newBot(c *cast, room *warren.Room, name string) (b *bot, err error) {
	b = &bot{cast: c, name: name, room: room, dice: rand.New(rand.NewPCG(uint64(room.Me()), 0))}
	room.OnEnter(b.entered)
	room.OnMember(func(m warren.Member, p warren.Presence) {
		if p == warren.Joined && name == regulars[0] && slices.Contains(regulars[1:], m.Name) {
			b.check(room.Invite(m.ID))
		}
	})
	room.OnInvite(func(i warren.Invitation) { b.check(i.Accept()) })
	wolves.OnOwner(room, func(e *warren.Entity[Wolf]) {
		if e.Mine() && !room.CatchingUp() {
			b.say("%s takes over a wolf in %s", name, zoneName(room.Zone()))
		}
	})
	strikes.On(room, b.struck)
	b.hero, err = heroes.Spawn(room, Hero{Pos: warren.Vec2{Y: height / 2}, Name: name})
	return b, err
}

func (b *bot) entered(z warren.ZoneID) {
	b.say("%s enters %s", b.name, zoneName(z))
	b.moving, b.turn, b.turnAt = false, 0, b.now+turnTime
	b.check(b.hero.Follow(warren.Following{}))
	if z.IsEncounter() {
		b.startFight()
		return
	}
	if z != b.onMap {
		b.onMap, b.caughtBy = z, 0
		b.check(b.hero.Set(Hero{Pos: warren.Vec2{Y: height / 2}, Name: b.name}))
	}
	b.placeWolves()
}

func (b *bot) frame(seconds float64) {
	if b.room.Zone().IsEncounter() {
		b.fight()
		return
	}
	p := b.hero.Value().Pos
	b.room.SetView(warren.Rect{Min: warren.Vec2{X: p.X - width/2}, Max: warren.Vec2{X: p.X + width/2, Y: height}})
	b.runWolves(seconds)
	switch party := b.room.Party(); {
	case b.moving:
	case party == nil:
		b.walk(seconds)
	case party[0] != b.room.Me():
		b.follow(party)
	case !b.ambushed():
		b.walk(seconds)
	}
}

// walk winds eastward, and goes on to the next map.
func (b *bot) walk(seconds float64) {
	h := b.hero.Value()
	ahead := warren.Vec2{X: h.Pos.X + 2, Y: height/2 + 2*math.Sin(h.Pos.X/5+float64(b.room.Me()))}
	h.Pos = toward(h.Pos, ahead, heroSpeed*seconds)
	if b.check(b.hero.Set(h)); h.Pos.X >= width {
		b.moving = true
		b.check(b.room.Enter((b.room.Zone() + 1) % warren.ZoneID(len(maps))))
	}
}

// follow goes to the map of the party's leader, and there walks its trail.
func (b *bot) follow(party []warren.MemberID) {
	for _, m := range b.room.Members() {
		if m.ID == party[0] && m.Zone != b.room.Zone() && !m.Zone.IsEncounter() {
			b.moving = true
			b.check(b.room.Enter(m.Zone))
			return
		}
	}
	for leader := range heroes.All(b.room) {
		if leader.Owner() == party[0] && b.hero.Following().Leader != leader.ID() {
			place := slices.Index(party, b.room.Me())
			b.check(b.hero.Follow(warren.Following{Leader: leader.ID(), Lag: time.Duration(place) * marchingGap}))
			b.say("%s falls in behind %q", b.name, leader.Value().Name)
		}
	}
}
