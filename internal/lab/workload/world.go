package workload

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/warren/warren"
)

const (
	// MaxMembers keeps a run within the file descriptors and ports of one machine.
	MaxMembers = 10_000
	// maxEntities is as many as a room holds.
	maxEntities = 100_000
)

// A World is a workload of players and monsters who walk about a square.
// Coop, Hub and Rooms return the standard ones.
type World struct {
	Name     string
	Rooms    int
	Players  int     // in each room
	Monsters int     // in each room
	Size     float64 // of a side, in units
	Mode     warren.Mode
	FarEvery int  // as in warren.Settings
	Unscoped bool // the players are
	// ExtraOwner gives all monsters to one more member, who is left out of
	// the traffic per player. Otherwise the players share them.
	ExtraOwner bool
	// Nearest has each monster run by the nearest player, whoever spawned it.
	Nearest bool
	// Trusted gives all monsters to a trusted master, in the bots' process. The server must trust TrustedGame.
	Trusted bool
	// Local has the monsters, and the players unless they are Unscoped, exist for a member only near its view.
	Local bool
}

// Coop is five players among 500 monsters.
func Coop() World {
	return World{Name: "coop", Rooms: 1, Players: 5, Monsters: 500, Size: usualWorld, Mode: warren.Hub, Unscoped: true}
}

// Hub is 200 players in one hub, each of whom sees about seven.
func Hub() World {
	return World{Name: "hub", Rooms: 1, Players: 200, Size: usualWorld, Mode: warren.Hub}
}

// Rooms is 100 hubs of five players.
func Rooms() World {
	return World{Name: "rooms", Rooms: 100, Players: 5, Size: usualWorld, Mode: warren.Hub, Unscoped: true}
}

// Run plays the workload on s.
func (w World) Run(ctx context.Context, s Server, o Options) (*Result, error) {
	if err := w.validate(); err != nil {
		return nil, err
	}
	r := &run{Options: o, name: w.Name, game: warren.NewGame("bench"), farEvery: w.FarEvery, entities: w.Players + w.Monsters, mesh: w.Mode == warren.Mesh}
	if w.Trusted {
		r.game = warren.NewGame(TrustedGame)
	}
	players, monsters := w.define(r.game)
	seeds := rand.New(rand.NewPCG(o.Seed, 0))
	var herders []*herder
	for i := range w.Rooms {
		members := w.populate(players, monsters, seeds)
		join := w.room(i, len(members))
		for _, p := range members {
			r.bots = append(r.bots, &bot{role: p, join: join, counted: p.avatar != nil, master: w.Trusted && p.avatar == nil, random: branch(seeds)})
			if p.herder != nil {
				herders = append(herders, p.herder)
			}
		}
	}
	result, err := r.play(ctx, s)
	if result != nil && w.Nearest {
		result.Spread = spread(herders, result.Seconds)
	}
	return result, err
}

func (w World) define(g *warren.Game) (players, monsters kind) {
	control := nearestOr(warren.Spawner, w.Nearest)
	if w.Trusted {
		control = warren.ZoneMaster
	}
	return defineKind(g, "player", w.Size, warren.KindOptions{Unscoped: w.Unscoped, Local: w.Local && !w.Unscoped}),
		defineKind(g, "monster", w.Size, warren.KindOptions{Control: control, Local: w.Local})
}

func nearestOr(usual warren.Control, nearest bool) warren.Control {
	if nearest {
		return warren.Nearest
	}
	return usual
}

func (w World) room(index, seats int) warren.JoinOptions {
	return warren.JoinOptions{
		Room:     fmt.Sprintf("%s-%d", w.Name, index+1),
		Settings: warren.Settings{Mode: w.Mode, Seats: seats, Rate: rate, FarEvery: w.FarEvery},
	}
}

// populate makes one room's scene and returns its members.
func (w World) populate(players, monsters kind, seeds *rand.Rand) (members []*player) {
	s := &scene{world: w.Size, farMotion: w.FarEvery != warren.Never, local: w.Local}
	for range w.Players {
		p := &player{scene: s}
		p.avatar = s.cast(p, players, w.Unscoped, playerGait, seeds)
		members = append(members, p)
	}
	if w.Nearest {
		for _, p := range members {
			p.herder = newHerder(p, monsters, seeds)
		}
		for i := range w.Monsters {
			h := members[i%len(members)].herder
			h.brood = append(h.brood, s.castMob(monsters, seeds))
		}
		return members
	}
	owners := members
	if w.ExtraOwner || w.Trusted {
		owners = []*player{{scene: s}}
		members = append(members, owners...)
	}
	for i := range w.Monsters {
		s.cast(owners[i%len(owners)], monsters, false, monsterGait, seeds)
	}
	return members
}

func (w World) validate() error {
	switch {
	case w.Rooms < 1 || w.Players < 1 || w.Rooms > MaxMembers/w.Players:
		return fmt.Errorf("%d rooms of %d players: there must be 1 to %d players in all", w.Rooms, w.Players, MaxMembers)
	case w.Players == 1 && !w.ExtraOwner && !w.Trusted:
		return fmt.Errorf("%d player has nobody to see: a room needs two members", w.Players)
	case w.Nearest && w.ExtraOwner:
		return errors.New("the monsters cannot belong both to the nearest player and to an extra owner")
	case w.Trusted && (w.Nearest || w.ExtraOwner || w.Rooms > 1 || w.Mode != warren.Hub):
		return errors.New("a trusted master has all the monsters of one room, which is a hub")
	case w.Monsters < 0 || w.Monsters > maxEntities-w.Players:
		return fmt.Errorf("%d monsters is outside 0..%d", w.Monsters, maxEntities-w.Players)
	case !(w.Size >= 1 && w.Size <= maxWorld):
		return fmt.Errorf("a world of %v units is outside 1..%d", w.Size, maxWorld)
	}
	return nil
}
