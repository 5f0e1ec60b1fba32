package workload

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/warren/warren"
)

const (
	// rewindReach is further than a fighter runs in the longest rewind.
	rewindReach = 4
	// overAfter is how long nothing must have moved for the fight to be over.
	overAfter = 500 * time.Millisecond
)

// Serve is the master's side, until ctx ends.
func (a Arena) Serve(ctx context.Context, url string, seed uint64) error {
	g := newArenaGame()
	o := warren.ServeOptions{Settings: warren.Settings{Seats: a.Players, Rate: arenaRate}}
	return warren.Serve(ctx, url, g.Game, o, func(r *warren.Room) func(time.Duration) error {
		ref := &referee{game: g, room: r, seed: seed, byDriver: map[warren.MemberID]*entrant{}}
		g.witnesses.Store(r, ref)
		r.OnMember(ref.admit)
		g.cards.On(r, func(m warren.Message[struct{}], answer func(card, error)) { answer(ref.card(m.From)) })
		return func(time.Duration) error { return ref.failure }
	})
}

// A referee is the arena's master. It gives each member a fighter, judges shots and missiles, and keeps the score.
type referee struct {
	game *arenaGame
	room *warren.Room
	seed uint64

	entrants   []*entrant
	byDriver   map[warren.MemberID]*entrant
	moved      bool // since the last card
	stillSince time.Duration
	failure    error
}

type entrant struct {
	*warren.Entity[body]
	driver warren.MemberID
	pos    warren.Vec2 // kept beside the entity, for every missile to scan in every step
	score  Score
}

func (r *referee) admit(m warren.Member, presence warren.Presence) {
	if presence != warren.Joined || r.byDriver[m.ID] != nil {
		return
	}
	start := newWalker(playerGait, usualWorld, rand.New(rand.NewPCG(r.seed, uint64(m.Seat)))).body
	start.Anim = resting
	e, err := r.game.fighters.Spawn(r.room, start)
	if err == nil {
		r.byDriver[m.ID] = &entrant{Entity: e, driver: m.ID, pos: start.Pos}
		r.entrants = append(r.entrants, r.byDriver[m.ID])
		err = e.SetDriver(m.ID)
	}
	r.failure = cmp.Or(r.failure, err)
}

func (r *referee) stepped(f body, from warren.Vec2, in pad, s *warren.Step) {
	e := r.byDriver[s.Driver]
	if e.pos = f.Pos; f.Anim == walking {
		e.score.Steps++
		r.moved = true
	}
	if in.Launch {
		e.score.Missiles++
	}
	if in.Shoot {
		sin, cos := math.Sincos(in.Aim)
		r.judge(e, ray{from, sin, cos}, r.byDriver[warren.MemberID(in.Target)], s.SeenAt)
	}
}

// judge wounds the nearest fighter in the line of fire, as the shooter saw them. The target may be nil.
func (r *referee) judge(shooter *entrant, shot ray, target *entrant, seenAt time.Duration) {
	score := &shooter.score
	if score.Shots++; target != nil {
		score.Aimed++
		score.Rewound += r.room.Now() - seenAt
		if _, hit := shot.crosses(target.pos); hit {
			score.Unrewound++
		}
	}
	var victim *entrant
	nearest := math.Inf(1)
	for _, e := range r.entrants {
		if e == shooter || !within(e.pos, shot.from, shotRange+rewindReach) {
			continue
		}
		seen, there := e.At(seenAt)
		along, hit := shot.crosses(seen.Pos)
		if !there || !hit {
			continue
		}
		if e == target {
			score.Hits++
		}
		if along < nearest {
			victim, nearest = e, along
		}
	}
	if victim != nil {
		r.wound(victim, shotDamage)
	}
}

func (r *referee) flew(m missile, s *warren.Step) bool {
	r.moved = true
	for _, e := range r.entrants {
		if within(e.pos, m.Pos, radius) && e.driver != s.Driver {
			r.byDriver[s.Driver].score.Struck++
			r.wound(e, missileDamage)
			return true
		}
	}
	return false
}

func (r *referee) wound(e *entrant, damage int) {
	f := e.Value()
	f.HP = damaged(f.HP, damage)
	e.score.Wounds++
	r.failure = cmp.Or(r.failure, e.Set(f))
}

func (r *referee) card(driver warren.MemberID) (card, error) {
	e := r.byDriver[driver]
	if e == nil {
		return card{}, fmt.Errorf("member %d has no fighter", driver)
	}
	now := r.room.Now()
	if r.moved {
		r.moved, r.stillSince = false, now
	}
	return card{Score: e.score, Fighter: plainBody(e.Value()), Over: now-r.stillSince > overAfter}, nil
}
