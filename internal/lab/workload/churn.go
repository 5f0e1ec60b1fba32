package workload

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/warren/warren"
)

const (
	// A group has 2 to largestGroup members, and twice as many seats.
	largestGroup = 4
	// churnMonsters are enough to change hands as members go.
	churnMonsters = 8
	// churnFPS keeps a long run light.
	churnFPS = 20
	// One member in vanishOneIn goes without a word, and one in returnOneIn comes back with its ticket.
	vanishOneIn, returnOneIn = 3, 3
)

// A Churn is groups of members who find a room, play in it briefly and go, one group after
// another, in every way that there is. It is for a server on this machine.
type Churn struct {
	Groups int           // at once
	Stay   time.Duration // of a member, on average; one who returns is away for up to as long
}

// Comings counts what happened in a Churn.
type Comings struct {
	Named    int `json:"named_rooms"`
	Quick    int `json:"quick_join_rooms"`
	Coded    int `json:"coded_rooms"`
	Meshes   int `json:"meshes"` // of those rooms; the rest are hubs
	Left     int `json:"left"`
	Vanished int `json:"vanished"`
	Returned int `json:"returned"`
}

// A churnRun is one playing of a Churn.
type churnRun struct {
	*venue
	stay              time.Duration
	world             World
	players, monsters kind

	mu      sync.Mutex
	comings Comings
}

// Validate says what is wrong with c, if anything.
func (c Churn) Validate() error {
	switch {
	case c.Groups < 1 || c.Groups > MaxMembers/largestGroup:
		return fmt.Errorf("%d groups is outside 1..%d", c.Groups, MaxMembers/largestGroup)
	case c.Stay < tick || c.Stay > time.Hour:
		return fmt.Errorf("a stay of %v is outside %v..1h", c.Stay, tick)
	}
	return nil
}

// Run plays for o.Duration, or until ctx ends, and then has everyone leave.
func (c Churn) Run(ctx context.Context, url string, o Options) (*Report, Comings, error) {
	if err := errors.Join(c.Validate(), o.Validate()); err != nil {
		return nil, Comings{}, err
	}
	if o.FPS == 0 {
		o.FPS = churnFPS
	}
	r := &churnRun{venue: newVenue("churn", url, o, o.frame(0), c.Stay/2), stay: c.Stay}
	r.world = World{Monsters: churnMonsters, Size: usualWorld, Unscoped: true, Nearest: true}
	r.players, r.monsters = r.world.define(r.game)
	seeds := rand.New(rand.NewPCG(o.Seed, 0))
	var groups []func(context.Context)
	for i := range c.Groups {
		random := branch(seeds)
		groups = append(groups, func(ctx context.Context) {
			for number := i; ctx.Err() == nil; number += c.Groups {
				r.gather(ctx, number, random)
			}
		})
	}
	report, err := r.host(ctx, o.Duration, groups)
	return report, r.comings, err
}

func (r *churnRun) count(n *int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*n++
}

// gather plays one group's room, from its founder's joining until its last member has gone.
func (r *churnRun) gather(ctx context.Context, number int, random *rand.Rand) {
	w := r.world
	w.Players = 2 + random.IntN(largestGroup-1)
	members := w.populate(r.players, r.monsters, random)
	join := r.invitation(number)
	var group sync.WaitGroup
	defer group.Wait()
	for _, p := range members {
		g := &guest{r.venue, p, branch(random)}
		if len(join.Settings.Labels) > 0 {
			r.list(ctx, join.Settings.Labels)
		}
		v := r.arrive(ctx, g, join)
		if v == nil {
			pause(ctx, firstRetry)
			return
		}
		if join.Room == "" && len(join.Settings.Labels) == 0 { // the founder reads the code aloud
			join.Room, join.Existing = v.room.Name(), true
		}
		group.Go(func() { r.attend(ctx, v) })
		pause(ctx, upTo(random, r.stay/largestGroup))
	}
}

// invitation takes the ways to find a room, and the shapes of room, in turn.
func (r *churnRun) invitation(number int) warren.JoinOptions {
	const ways = 3
	join := warren.JoinOptions{Settings: warren.Settings{Mode: warren.Hub, Seats: 2 * largestGroup, Rate: rate}}
	if number/ways%2 == 1 {
		join.Settings.Mode = warren.Mesh
		r.count(&r.comings.Meshes)
	}
	switch name := fmt.Sprint(r.prefix, number); number % ways {
	case 0:
		join.Room = name
		r.count(&r.comings.Named)
	case 1:
		join.Settings.Labels = map[string]string{"group": name}
		r.count(&r.comings.Quick)
	default:
		r.count(&r.comings.Coded)
	}
	return join
}

func (r *churnRun) list(ctx context.Context, labels map[string]string) {
	if _, err := warren.List(ctx, r.url, r.game, warren.ListOptions{Labels: labels}); ctx.Err() == nil {
		r.log.fail("listing", err)
	}
}

// A visit is a stay that ends with a goodbye, or by a cable's being pulled.
type visit struct {
	*stay
	cable *cable // nil for a goodbye
}

// arrive returns nil if the guest could not join.
func (r *churnRun) arrive(ctx context.Context, g *guest, o warren.JoinOptions) *visit {
	v, url := &visit{}, r.url
	var err error
	if g.random.IntN(vanishOneIn) == 0 {
		if v.cable, err = newCable(url); err != nil {
			r.log.fail("laying a cable", err)
			return nil
		}
		url = v.cable.url
	}
	if v.stay, err = g.join(ctx, url, o); err == nil {
		return v
	}
	if ctx.Err() == nil {
		r.log.fail("joining", err)
	}
	if v.cable != nil {
		v.cable.close()
	}
	return nil
}

// attend plays a visit out, and any that its member comes back for.
func (r *churnRun) attend(ctx context.Context, v *visit) {
	for v != nil {
		v.play(ctx, about(v.random, r.stay))
		r.depart(ctx, v)
		if v.random.IntN(returnOneIn) != 0 || !pause(ctx, upTo(v.random, r.stay)) {
			return
		}
		if v = r.arrive(ctx, v.guest, warren.JoinOptions{Room: v.room.Name(), Ticket: v.room.Ticket()}); v != nil {
			r.count(&r.comings.Returned)
		}
	}
}

func (r *churnRun) depart(ctx context.Context, v *visit) {
	if v.cable != nil {
		v.cable.pull() // so the server hears nothing of Leave, which only frees the member
	}
	// An event from or to a member who has vanished is never acknowledged.
	if err := v.room.Leave(); !errors.Is(err, warren.ErrBacklog) {
		r.log.fail("leaving", err)
	}
	if v.cable == nil {
		r.count(&r.comings.Left)
		return
	}
	r.count(&r.comings.Vanished)
	// Sometimes the server finds the connection reset, and sometimes it has to give it up.
	pause(ctx, upTo(v.random, r.stay))
	v.cable.close()
}
