package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/workload"
	"github.com/warren/warren/internal/lab/workload/trace"
)

// benchDefaults makes the standard workloads the flags' defaults.
func benchDefaults() kong.Vars {
	return kong.Vars{
		"coop_players":  fmt.Sprint(workload.Coop().Players),
		"hub_players":   fmt.Sprint(workload.Hub().Players),
		"rooms_players": fmt.Sprint(workload.Rooms().Players),
		"monsters":      fmt.Sprint(workload.Coop().Monsters),
		"units":         fmt.Sprint(workload.RTS().Units),
		"rooms":         fmt.Sprint(workload.Rooms().Rooms),
		"zones":         fmt.Sprint(workload.Masters().Zones),
		"zone_rooms":    fmt.Sprint(workload.Masters().Rooms),
		"zone_monsters": fmt.Sprint(workload.Masters().Monsters),
		"fighters":      fmt.Sprint(workload.Duel().Players),
		"joiners":       fmt.Sprint(workload.Storm().Joiners),
		"residents":     fmt.Sprint(workload.Storm().Players),
		"world":         fmt.Sprint(workload.Coop().Size),
	}
}

type timeFlags struct {
	Warmup   time.Duration `default:"10s" aliases:"warm-up" help:"How long to play before measuring."`
	Duration time.Duration `default:"60s" help:"How long to measure."`
}

func (f timeFlags) options() workload.Options {
	return workload.Options{Warmup: f.Warmup, Duration: f.Duration}
}

// farEvery is warren.Settings.FarEvery as a flag.
type farEvery int

// UnmarshalText takes a number of ticks, or "never".
func (f *farEvery) UnmarshalText(text []byte) error {
	if strings.EqualFold(string(text), "never") {
		*f = farEvery(warren.Never)
		return nil
	}
	ticks, err := strconv.Atoi(string(text))
	if err != nil || ticks < 1 {
		return fmt.Errorf("%q is neither a number of ticks from 1 up nor \"never\"", text)
	}
	*f = farEvery(ticks)
	return nil
}

type worldFlags struct {
	Players  int       `default:"${players}" help:"Players in a room."`
	World    float64   `default:"${world}" help:"Side of the square world, in units."`
	FarEvery farEvery  `placeholder:"TICKS" help:"Send motion that is out of view every so many ticks, or \"never\" (default: 25)."`
	Local    bool      `help:"Have what is scoped exist for a member only near its view."`
	Time     timeFlags `embed:""`
}

func (f worldFlags) measure(ctx context.Context, bench *benchCommand, w workload.World) error {
	w.Players, w.Size, w.FarEvery, w.Local = f.Players, f.World, int(f.FarEvery), f.Local
	return bench.measure(ctx, w.Run, f.Time.options())
}

type coopCommand struct {
	Flags      worldFlags `embed:""`
	Monsters   int        `default:"${monsters}" help:"Monsters in the world."`
	Mode       string     `default:"hub" enum:"hub,mesh" help:"Shape of the room: hub or mesh."`
	SixthOwner bool       `xor:"owner" help:"Give all monsters to one more member, who is left out of the average."`
	Nearest    bool       `xor:"owner" help:"Have each monster run by the nearest player."`
	Trusted    bool       `xor:"owner" help:"Give all monsters to a trusted master."`
}

func (c *coopCommand) Run(ctx context.Context, bench *benchCommand) error {
	w := workload.Coop()
	w.Monsters, w.ExtraOwner, w.Nearest, w.Trusted = c.Monsters, c.SixthOwner, c.Nearest, c.Trusted
	if c.Mode == "mesh" {
		w.Mode = warren.Mesh
	}
	return c.Flags.measure(ctx, bench, w)
}

type hubCommand struct {
	Flags worldFlags `embed:""`
}

func (c *hubCommand) Run(ctx context.Context, bench *benchCommand) error {
	return c.Flags.measure(ctx, bench, workload.Hub())
}

type roomsCommand struct {
	Flags worldFlags `embed:""`
	Rooms int        `default:"${rooms}" help:"Rooms on the server."`
}

func (c *roomsCommand) Run(ctx context.Context, bench *benchCommand) error {
	w := workload.Rooms()
	w.Rooms = c.Rooms
	return c.Flags.measure(ctx, bench, w)
}

type mapsCommand struct {
	OneZone bool      `help:"Put all the players and all the mobs in one zone."`
	Nearest bool      `help:"Have each mob run by the nearest player, rather than the zone's master."`
	Parties bool      `help:"Walk in parties of 4 behind a leader. It plays twice: with Follow, and with Set."`
	Time    timeFlags `embed:""`
}

func (c *mapsCommand) Run(ctx context.Context, bench *benchCommand) error {
	m := workload.Maps()
	m.Nearest, m.Parties = c.Nearest, c.Parties
	if c.OneZone {
		m.Zones, m.Mobs = 1, m.Zones*m.Mobs
	}
	return bench.measure(ctx, m.Run, c.Time.options())
}

// realmFlags are a workload.Realm.
type realmFlags struct {
	Zones    int  `default:"${zones}" help:"Zones in all, each with one player."`
	Rooms    int  `default:"${zone_rooms}" help:"Rooms that share them."`
	Monsters int  `default:"${zone_monsters}" help:"Monsters in a zone."`
	Awake    bool `help:"Have the monsters walk."`
}

type mastersCommand struct {
	Realm          realmFlags `embed:""`
	ProfileMasters bool       `help:"Take the profiles of the masters' process, rather than the server."`
	Time           timeFlags  `embed:""`
}

func (c *mastersCommand) Run(ctx context.Context, bench *benchCommand) error {
	realm := workload.Realm(c.Realm)
	if err := realm.Validate(); err != nil {
		return err
	}
	return bench.measureServed(ctx, realm.Run, c.Time.options(), c.ProfileMasters, fmt.Sprint("--zones=", realm.Zones),
		fmt.Sprint("--rooms=", realm.Rooms), fmt.Sprint("--monsters=", realm.Monsters), fmt.Sprint("--awake=", realm.Awake))
}

type arenaCommand struct {
	Players        int        `default:"${fighters}" help:"Players in the zone."`
	Worse          worseFlags `embed:"" group:"Each player's network, each way"`
	ProfileMasters bool       `help:"Take the profiles of the master's process, rather than the server."`
	Time           timeFlags  `embed:""`
}

func (c *arenaCommand) Run(ctx context.Context, bench *benchCommand) error {
	arena, o := workload.Arena{Players: c.Players}, c.Time.options()
	o.Network = warren.Conditions{Lag: c.Worse.Lag, Jitter: c.Worse.Jitter, Loss: float64(c.Worse.Loss)}
	if err := arena.Validate(o.Network); err != nil {
		return err
	}
	return bench.measureServed(ctx, arena.Run, o, c.ProfileMasters, fmt.Sprint("--fighters=", arena.Players), fmt.Sprint("--seed=", bench.Bots.Seed))
}

type rtsCommand struct {
	Units int       `default:"${units}" help:"Units of all players together."`
	Time  timeFlags `embed:""`
}

func (c *rtsCommand) Run(ctx context.Context, bench *benchCommand) error {
	b := workload.RTS()
	b.Units = c.Units
	return bench.measure(ctx, b.Run, c.Time.options())
}

type smoothCommand struct {
	Time timeFlags `embed:""`
}

func (c *smoothCommand) Run(ctx context.Context, bench *benchCommand) error {
	o := c.Time.options()
	o.Network = workload.RoughNetwork
	return bench.measure(ctx, workload.Smooth, o)
}

type bodiesCommand struct {
	Time timeFlags `embed:""`
}

func (c *bodiesCommand) Run(ctx context.Context, bench *benchCommand) error {
	o := c.Time.options()
	o.Network = workload.BodiesNetwork
	return bench.measure(ctx, workload.Bodies, o)
}

type gridCommand struct {
	Time timeFlags `embed:""`
}

func (c *gridCommand) Run(ctx context.Context, bench *benchCommand) error {
	return bench.measure(ctx, workload.Grid, c.Time.options())
}

type traceCommand struct {
	Columns []string      `placeholder:"tick,id,x,y" help:"Name the columns of a file that has no header, with _ for any that is not to be read."`
	File    string        `arg:"" help:"A table with the columns tick, id, x and y, gzipped or not. It is replayed at 10 ticks a second."`
	Warmup  time.Duration `default:"2s" aliases:"warm-up" help:"How long the members idle first, while their paths settle."`
}

func (c *traceCommand) Run(ctx context.Context, bench *benchCommand) error {
	recording, err := trace.ReadFile(c.File, c.Columns...)
	if err != nil {
		return err
	}
	return bench.measure(ctx, func(ctx context.Context, s workload.Server, o workload.Options) (*workload.Result, error) {
		return workload.Replay(ctx, s, recording, o)
	}, workload.Options{Warmup: c.Warmup})
}
