package workload

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/warren/warren"
)

const (
	// A guest who was refused waits this long, on average, and twice that the next time, up to the most.
	firstRetry, longestRetry = time.Second, 16 * time.Second
	// maxMeshSeats and maxHubSeats are Warren's limits.
	maxMeshSeats, maxHubSeats = 16, 2000
)

// A Load is a World played on any server, to see how that server holds up.
type Load struct {
	World
	// Ramp is the time over which the members arrive. Options.Duration follows it.
	Ramp time.Duration
	// Stay is how long a member stays, on average, before a newcomer takes its place. With 0, all stay.
	Stay time.Duration
	// ProbeEvery is the mean time between probes in a room: an event, an update and a commit, each timed.
	ProbeEvery time.Duration
	// Auth, if set, returns the JWT that lets a subject into a room of LoadGame. It is called concurrently.
	Auth func(subject, room string) (string, error)
}

// Run plays on the server at url, in rooms whose names are new. If the first
// member cannot join, that is the error and there is no report. Later errors
// are counted. When ctx ends the members leave, and it reports what it has.
func (l Load) Run(ctx context.Context, url string, o Options) (*Report, error) {
	if err := errors.Join(l.validate(), o.Validate()); err != nil {
		return nil, err
	}
	if url == warren.Offline {
		return nil, fmt.Errorf("%q is no server; give a URL that begins with ws:// or wss://", url)
	}
	v := newVenue(l.Name, url, o, o.frame(l.Rooms*l.Players), l.ProbeEvery*time.Duration(l.Players))
	players, monsters := l.define(v.game)
	seeds := rand.New(rand.NewPCG(o.Seed, 0))
	var places []*place
	for i := range l.Rooms {
		members := l.populate(players, monsters, seeds)
		join := l.room(i, l.seats(len(members)))
		join.Room = fmt.Sprint(v.prefix, i+1)
		for _, p := range members {
			places = append(places, &place{guest: guest{v, p, branch(seeds)}, load: &l, options: join, number: len(places) + 1})
		}
	}

	first, err := places[0].fill(ctx)
	if err != nil {
		return nil, fmt.Errorf("the first member could not join: %w", err)
	}
	guests := []func(context.Context){func(ctx context.Context) { places[0].keep(ctx, first) }}
	for i, p := range places[1:] {
		guests = append(guests, func(ctx context.Context) {
			if pause(ctx, l.Ramp/time.Duration(len(places)-1)*time.Duration(i+1)) {
				p.keep(ctx, nil)
			}
		})
	}
	return v.host(ctx, l.Ramp+o.Duration, guests)
}

// seats leaves some spare, so that a goodbye that is late does not turn a newcomer away.
func (l Load) seats(members int) int {
	most := maxHubSeats
	if l.Mode == warren.Mesh {
		most = maxMeshSeats
	}
	return max(members, min(2*members, most))
}

func (l Load) validate() error {
	switch {
	case l.Nearest:
		return errors.New("in a load, monsters cannot change hands")
	case l.Trusted:
		return errors.New("a load has no trusted master")
	case l.Ramp < 0:
		return fmt.Errorf("a ramp of %v is negative", l.Ramp)
	case l.Stay != 0 && l.Stay < tick:
		return fmt.Errorf("a stay of %v is shorter than a tick, %v", l.Stay, tick)
	case l.ProbeEvery < time.Millisecond || l.ProbeEvery > time.Hour:
		return fmt.Errorf("probes every %v is outside 1ms..1h", l.ProbeEvery)
	}
	return l.World.validate()
}

// A place is one member's share of a load, which one subject after another fills.
type place struct {
	guest
	load          *Load
	options       warren.JoinOptions
	number, stays int
}

func (p *place) fill(ctx context.Context) (s *stay, err error) {
	o := p.options
	if p.stays++; p.load.Auth != nil {
		if o.Auth, err = p.load.Auth(fmt.Sprintf("%s%d-%d", p.prefix, p.number, p.stays), o.Room); err != nil {
			return nil, err
		}
	}
	return p.join(ctx, p.url, o)
}

// keep has the place filled until ctx ends, beginning with s if that is not nil.
func (p *place) keep(ctx context.Context, s *stay) {
	for retry := firstRetry; s != nil || ctx.Err() == nil; s = nil {
		if s == nil {
			var err error
			if s, err = p.fill(ctx); ctx.Err() == nil {
				p.log.fail("joining", err)
			}
		}
		if s != nil && p.serve(ctx, s) {
			retry = firstRetry
			continue
		}
		pause(ctx, about(p.random, retry))
		retry = min(2*retry, longestRetry)
	}
}

// serve plays a stay out, and reports whether its room lasted.
func (p *place) serve(ctx context.Context, s *stay) bool {
	defer func() { p.log.fail("leaving", s.room.Leave()) }()
	if p.load.Stay == 0 {
		return s.play(ctx, math.MaxInt64)
	}
	return s.play(ctx, about(p.random, p.load.Stay))
}
