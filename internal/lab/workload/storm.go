package workload

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/warren/warren"
)

const (
	// joinTries lets a run finish, and count its failed joins.
	joinTries = 2
	// stormTime is for all those tries.
	stormTime = joinTries * joinTimeout
	// calm is measured after the last joiner has everyone, since the others may not yet.
	calm = 5 * tick
)

// A Rush is a hub like Hub's, and as dense in the end, that a crowd joins all at once.
type Rush struct {
	Players int // who are playing before
	Joiners int
}

// Storm is 1,000 players who join 100.
func Storm() Rush { return Rush{Players: 100, Joiners: 1000} }

// StormCost is what is particular to the storm workload.
type StormCost struct {
	Joiners    int     `json:"joiners"`
	Failed     int     `json:"failed"`      // calls of Join
	CPUSeconds float64 `json:"cpu_seconds"` // the server's, until every joiner had every player
}

// Run plays the workload on s. It measures for as long as the storm lasts, whatever o.Duration is.
func (rush Rush) Run(ctx context.Context, s Server, o Options) (*Result, error) {
	if rush.Players < 2 || rush.Joiners < 1 || rush.Joiners > MaxMembers-rush.Players {
		return nil, fmt.Errorf("%d players and %d joiners: there must be at least 2 and 1, and at most %d in all", rush.Players, rush.Joiners, MaxMembers)
	}
	w, usual := Hub(), Hub()
	w.Name, w.Players = "storm", rush.Players+rush.Joiners
	w.Size *= math.Sqrt(float64(w.Players) / float64(usual.Players))

	o.Duration = calm
	r := &run{Options: o, name: w.Name, game: warren.NewGame("bench"), entities: w.Players, late: rush.Joiners}
	players, monsters := w.define(r.game)
	seeds := rand.New(rand.NewPCG(o.Seed, 0))
	for i, p := range w.populate(players, monsters, seeds) {
		b := &bot{role: p, join: w.room(0, w.Players), counted: true, random: branch(seeds)}
		if i >= rush.Players {
			b.late = &latecomer{player: p}
			b.role, b.counted = b.late, false
			p.scene.late++
		}
		r.bots = append(r.bots, b)
	}
	result, err := r.play(ctx, s)
	if result != nil {
		result.Storm = &StormCost{Joiners: rush.Joiners, CPUSeconds: result.CPU * result.Seconds}
		for _, b := range r.bots[rush.Players:] {
			result.Storm.Failed += b.late.failed
		}
	}
	return result, err
}

// A latecomer is a player who joins in a storm. Only those who were there before are sampled.
type latecomer struct {
	*player
	failed int // joins
	met    int // it has had so many of the scene's actors
}

func (*latecomer) sample(*warren.Room, time.Duration, *Check) {}

func (l *latecomer) hasAll(r *warren.Room) bool {
	for _, a := range l.scene.actors[l.met:] {
		if _, ok := a.kind.value(r, a.entity()); !ok {
			return false
		}
		l.met++
	}
	return true
}

// arriveLate joins when the storm breaks, and passes over the phases before it.
func (s *session) arriveLate(ctx context.Context) (err error) {
	select {
	case <-s.run.storm:
	case <-ctx.Done():
		return ctx.Err()
	}
	for s.room == nil {
		if s.room, err = s.run.joinNow(ctx, s.join); err != nil {
			s.check.Refused = err.Error()
			if s.late.failed++; s.late.failed == joinTries {
				return err
			}
		}
	}
	s.phase = connecting
	if err := s.room.Update(); err != nil {
		return err
	}
	return s.role.enter(s.room, s.run.now())
}
