package workload

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/warren/warren"
)

// An Atlas is a workload of players who cross between zones of placed mobs, in a hub.
type Atlas struct {
	Players int
	Zones   int
	Mobs    int           // in each zone
	Stay    time.Duration // in a zone, on average
	Nearest bool          // the mobs' control; otherwise the zone's master runs them
	// Parties has the players walk in fours behind a leader. The workload is
	// then played twice: with Follow, and along the same paths with Set.
	Parties bool
}

// Maps is 20 players over four zones of 50 mobs.
func Maps() Atlas { return Atlas{Players: 20, Zones: 4, Mobs: 50, Stay: 20 * time.Second} }

// Run plays the workload on s.
func (m Atlas) Run(ctx context.Context, s Server, o Options) (*Result, error) {
	if m.Players < 2 || m.Zones < 1 || m.Mobs < 0 || m.Stay < tick {
		return nil, fmt.Errorf("%+v needs two players, a zone, no fewer than 0 mobs and a stay of a tick", m)
	}
	result, err := m.play(ctx, s, o, "maps", true)
	if result == nil || !m.Parties {
		return result, err
	}
	withSet, setErr := m.play(ctx, unmeasured{s}, o, "maps with Set", false)
	if result.Maps.WithSet = withSet; setErr != nil {
		err = errors.Join(err, fmt.Errorf("with Set: %w", setErr))
	}
	return result, err
}

// unmeasured is a server whose usage belongs to an earlier run.
type unmeasured struct{ Server }

func (unmeasured) Usage() (time.Duration, uint64, error) { return 0, 0, nil }

// A land is the truth about all the zones of an Atlas.
type land struct {
	scene
	stay       time.Duration
	zones      []zone // by warren.ZoneID
	travellers []*traveller
}

type zone struct {
	mobs []*actor
	// settled counts the members that are surely there: they have come, and not asked to leave.
	settled atomic.Int32
}

func (m Atlas) play(ctx context.Context, s Server, o Options, name string, follow bool) (*Result, error) {
	r := &run{Options: o, name: name, game: warren.NewGame("bench")}
	players := defineKind(r.game, "player", usualWorld, warren.KindOptions{})
	mobs := defineKind(r.game, "mob", usualWorld, warren.KindOptions{Control: nearestOr(warren.ZoneMaster, m.Nearest)})
	seeds := rand.New(rand.NewPCG(o.Seed, 0))

	l := &land{scene: scene{world: usualWorld, farMotion: true}, stay: m.Stay, zones: make([]zone, m.Zones)}
	for z := range l.zones {
		for range m.Mobs {
			l.zones[z].mobs = append(l.zones[z].mobs, l.castMob(mobs, seeds))
		}
	}
	size := 1
	if m.Parties {
		size = partySize
	}
	var (
		herders []*herder
		route   uint64
	)
	for i := range m.Players {
		rank, start := i%size, warren.ZoneID(i/size%m.Zones)
		if rank == 0 {
			route = seeds.Uint64()
		}
		t := l.newTraveller(players, mobs, start, route, seeds)
		if rank > 0 {
			t.fallIn(l.travellers[i-rank], rank, follow)
		}
		herders = append(herders, t.herder)
		r.bots = append(r.bots, &bot{role: t, counted: true, random: branch(seeds), join: warren.JoinOptions{
			Room: name, Zone: start, Settings: warren.Settings{Mode: warren.Hub, Seats: m.Players, Rate: rate},
		}})
	}

	result, err := r.play(ctx, s)
	if result != nil {
		result.Spread, result.Maps = spread(herders, result.Seconds), &Travel{}
		for _, t := range l.travellers {
			result.Maps.Changes += t.changes
		}
	}
	return result, err
}
