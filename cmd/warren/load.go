package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/workload"
)

// botTokenLife need only cover one join, but the server's clock may differ from this one.
const botTokenLife = 10 * time.Minute

var loadWorlds = map[string]func() workload.World{"rooms": workload.Rooms, "hub": workload.Hub, "coop": workload.Coop}

type loadCommand struct {
	URL string `arg:"" help:"A server that you run, or any node of your cluster: ws://HOST:PORT or wss://HOST."`

	Workload string `default:"rooms" enum:"rooms,hub,coop" help:"What the bots play: rooms, hub or coop."`
	Rooms    *int   `placeholder:"N" help:"Rooms (default: ${rooms} for rooms, otherwise 1)."`
	Players  *int   `placeholder:"N" help:"Members in each room (default: ${hub_players} for hub, otherwise ${rooms_players})."`
	Monsters *int   `placeholder:"N" help:"Monsters in each room (default: ${monsters} for coop, otherwise 0)."`
	Mode     string `default:"hub" enum:"hub,mesh" help:"Shape of the rooms: hub or mesh."`

	Ramp       time.Duration `default:"10s" help:"The time over which the members arrive."`
	Duration   time.Duration `default:"60s" help:"How long to play after that."`
	Stay       time.Duration `placeholder:"DURATION" help:"Have each member leave after about this long, and a newcomer take its place."`
	ProbeEvery time.Duration `default:"2s" help:"How often a room has an event, an update and a commit timed."`

	Bots botFlags  `embed:""`
	Sign signFlags `embed:""`
}

// Run prints a report, even of a run that was interrupted, and fails if the bots met any error.
func (c *loadCommand) Run(ctx context.Context) error {
	l := workload.Load{World: loadWorlds[c.Workload](), Ramp: c.Ramp, Stay: c.Stay, ProbeEvery: c.ProbeEvery}
	for field, flag := range map[*int]*int{&l.Rooms: c.Rooms, &l.Players: c.Players, &l.Monsters: c.Monsters} {
		if flag != nil {
			*field = *flag
		}
	}
	if c.Mode == "mesh" {
		l.Mode = warren.Mesh
	}
	sign, err := c.Sign.signer()
	if err != nil {
		return err
	}
	if sign != nil {
		l.Auth = func(subject, room string) (string, error) {
			return sign(subject, workload.LoadGame, room, botTokenLife)
		}
	}
	report, err := l.Run(ctx, c.URL, c.Bots.options(workload.Options{Duration: c.Duration}))
	if sign == nil && errors.Is(err, warren.ErrRefused) && strings.Contains(err.Error(), "JWT") {
		return fmt.Errorf("%w\nthe bots sign their own, given --jwt-secret-file, --jwt-secret or --jwt-private-key", err)
	}
	return errors.Join(err, show(report, c.Bots.JSON))
}
