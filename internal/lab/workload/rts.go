package workload

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/orders"
)

const (
	// orderEvery is the mean time between one soldier's orders.
	orderEvery = 5 * time.Second
	// hashEvery so many turns the bots compare simulations, apart from the library's own checks.
	hashEvery = 10
)

// A Battle is a lockstep workload in a hub: armies that are ordered about one unit at a time, and shoot.
type Battle struct {
	Players int
	Units   int // in all
}

// RTS is 4 players with 1,000 units.
func RTS() Battle { return Battle{Players: 4, Units: 1000} }

// Fighting is what is particular to a Battle.
type Fighting struct {
	Units  int     `json:"units"`
	Orders float64 `json:"orders"` // a second, in all
	Hits   uint64  `json:"hits"`
	// Hashes counts the turns on which every player's simulation was compared.
	Hashes int `json:"hashes"`
	// The delay from Issue until the issuer runs the order.
	MedianDelay float64 `json:"median_delay_ms"`
	P99Delay    float64 `json:"p99_delay_ms"`
}

// Run plays the workload on s.
func (b Battle) Run(ctx context.Context, s Server, o Options) (*Result, error) {
	if b.Players < 2 || b.Units < b.Players || b.Units > maxSoldiers {
		return nil, fmt.Errorf("%d players with %d units: it needs 2 or more players, a unit each, and at most %d units", b.Players, b.Units, maxSoldiers)
	}
	r := &run{Options: o, name: "rts", game: warren.NewGame("bench")}
	w := &war{Battle: b, run: r, rules: orders.Define[*armies](r.game, "battle", orders.Options{Turn: tick}), hashes: map[uint64]*agreement{}}
	w.moves = orders.DefineOrder(w.rules, "move", (*armies).move)
	seeds := rand.New(rand.NewPCG(o.Seed, 0))
	generals := make([]*general, b.Players)
	for i := range generals {
		generals[i] = &general{war: w, armies: newArmies(b.Players, b.Units, o.Seed), random: branch(seeds)}
		r.bots = append(r.bots, &bot{role: generals[i], counted: true, random: branch(seeds), join: warren.JoinOptions{
			Room: "rts", Settings: warren.Settings{Mode: warren.Hub, Seats: b.Players, Rate: rate},
		}})
	}
	result, err := r.play(ctx, s)
	if result == nil {
		return nil, err
	}
	var delays []time.Duration
	for _, g := range generals {
		delays = append(delays, g.delays...)
	}
	result.Battle = &Fighting{Units: b.Units, Orders: float64(len(delays)) / result.Seconds, Hits: generals[0].armies.hits, Hashes: w.agreed}
	if slices.Sort(delays); len(delays) > 0 {
		result.Battle.MedianDelay = 1000 * delays[len(delays)/2].Seconds()
		result.Battle.P99Delay = 1000 * delays[len(delays)*99/100].Seconds()
	}
	if result.Check.Diverged = cmp.Or(w.fault, result.Check.Diverged); w.fault != "" {
		err = result.Check.Err()
	}
	return result, err
}

// A war is what the players of a Battle share outside the room.
type war struct {
	Battle
	run   *run
	rules *orders.Rules[*armies]
	moves *orders.Order[move]

	mu         sync.Mutex
	newest     uint64 // the last turn that anyone has run
	lastOrder  uint64 // a turn by which the orders of those who have finished had run
	finished   int    // the players whose orders have all run, after they stopped
	hashes     map[uint64]*agreement
	agreed     int    // the turns for which all players have given a hash
	lastAgreed uint64 // the last of those
	fault      string
}

type agreement struct {
	hash    [sha256.Size]byte
	players int
}

func (w *war) fail(format string, values ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fault = cmp.Or(w.fault, fmt.Sprintf(format, values...))
}

// compare takes one player's hash for a turn, and reports whether the others' so far are the same.
func (w *war) compare(turn uint64, hash [sha256.Size]byte) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	a := cmp.Or(w.hashes[turn], &agreement{hash: hash})
	w.hashes[turn] = a
	if a.players++; a.players == w.Players {
		w.agreed, w.lastAgreed = w.agreed+1, turn
		delete(w.hashes, turn)
	}
	return a.hash == hash
}

// A general is one player of a Battle.
type general struct {
	war    *war
	armies *armies
	match  *orders.Match
	random *rand.Rand

	next    []time.Duration // when each of its soldiers gets an order
	pending []issue         // its orders that have not run, the oldest first
	delays  []time.Duration
	done    bool // it counts as finished
}

type issue struct {
	at       time.Duration
	measured bool
}

func (g *general) enter(r *warren.Room, _ time.Duration) (err error) {
	g.armies.stepped = g.stepped
	g.armies.ordered = func(from warren.MemberID) {
		if from == r.Me() {
			g.ordered()
		}
	}
	if g.match, err = g.war.rules.Start(r, g.armies); err == nil {
		g.match.OnDesync(func(d orders.Desync) {
			g.war.fail("the simulations of members %v were wrong at turn %d", d.Members, d.Turn)
		})
	}
	return err
}

func (g *general) ordered() {
	if len(g.pending) == 0 {
		g.war.fail("an order ran twice, in turn %d", g.match.Turn())
		return
	}
	if first := g.pending[0]; first.measured {
		g.delays = append(g.delays, g.war.run.now()-first.at)
	}
	g.pending = g.pending[1:]
}

func (g *general) stepped(turn uint64) {
	w := g.war
	w.mu.Lock()
	w.newest = max(w.newest, turn)
	w.mu.Unlock()
	if turn%hashEvery != 0 {
		return
	}
	if snapshot, err := bitpack.Marshal(g.armies); err != nil || !w.compare(turn, sha256.Sum256(snapshot)) {
		w.fail("the hashes of turn %d differed", turn)
	}
}

func (g *general) play(r *warren.Room, now time.Duration, measured bool) error {
	side := slices.Index(g.armies.players, r.Me())
	if side < 0 {
		return g.match.Err()
	}
	for i, n := side, 0; i < g.war.Units; i, n = i+g.war.Players, n+1 {
		if n == len(g.next) {
			g.next = append(g.next, now+time.Duration(g.random.Int64N(int64(orderEvery))))
		}
		if now < g.next[n] {
			continue
		}
		g.next[n] += orderEvery/2 + time.Duration(g.random.Int64N(int64(orderEvery)))
		m := move{orders.Units{orders.UnitID(i + 1)}, g.random.IntN(fieldSide * goalSteps), g.random.IntN(fieldSide * goalSteps)}
		if err := g.war.moves.Issue(g.match, m); err != nil {
			return err
		}
		g.pending = append(g.pending, issue{g.war.run.now(), measured})
	}
	return nil
}

// sample counts the simulation as fresh if it is within three turns of the most advanced.
func (g *general) sample(_ *warren.Room, _ time.Duration, c *Check) {
	g.war.mu.Lock()
	defer g.war.mu.Unlock()
	c.State.count(g.match.Turn()+uint64(freshFor/tick) >= g.war.newest)
}

// difference waits for all players to have compared a turn that holds every order.
func (g *general) difference(*warren.Room) error {
	if len(g.pending) > 0 {
		return fmt.Errorf("has %d orders that never ran", len(g.pending))
	}
	w := g.war
	w.mu.Lock()
	defer w.mu.Unlock()
	if !g.done {
		g.done, w.finished, w.lastOrder = true, w.finished+1, max(w.lastOrder, g.match.Turn())
	}
	if w.finished < w.Players || w.lastAgreed < w.lastOrder {
		return errors.New("compared no turn with all the others after the last order")
	}
	return nil
}
