package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/warren/warren"
)

// A Realm is many zones, each with one player who does nothing, and one process that is the trusted master of all.
type Realm struct {
	Zones    int  // in all
	Rooms    int  // that share them
	Monsters int  // in each zone
	Awake    bool // the monsters walk
}

// Masters is 1,000 idle zones, ten to a room.
func Masters() Realm { return Realm{Zones: 1000, Rooms: 100, Monsters: 10} }

// A Process is one that runs Realm.Serve or Arena.Serve, and nothing else.
type Process interface {
	// Usage is as for a Server.
	Usage() (cpu time.Duration, memory uint64, err error)
	// Held returns the live bytes of its heap, and its resident bytes or 0 if those are unknown.
	Held() (heap, resident uint64, err error)
}

// MasterCost is what a serving process used. Bytes are for each master, beyond what the process had with none.
type MasterCost struct {
	Zones    int     `json:"zones"`
	CPU      float64 `json:"cpu"`      // of the whole process, in seconds per second
	Heap     float64 `json:"heap"`     // live
	Resident float64 `json:"resident"` // at its peak
}

// Validate says what is wrong with m, if anything.
func (m Realm) Validate() error {
	switch {
	case m.Zones < 1 || m.Zones > MaxMembers:
		return fmt.Errorf("%d zones is outside 1..%d", m.Zones, MaxMembers)
	case m.Rooms < 1 || m.Rooms > m.Zones || m.seats() > maxHubSeats:
		return fmt.Errorf("%d zones in %d rooms: each room must have 1 to %d", m.Zones, m.Rooms, maxHubSeats)
	case m.Monsters < 1 || m.Monsters > maxEntities/m.seats():
		return fmt.Errorf("%d monsters in a zone is outside 1..%d", m.Monsters, maxEntities/m.seats())
	}
	return nil
}

func (m Realm) seats() int { return (m.Zones + m.Rooms - 1) / m.Rooms }

func (m Realm) define() (g *warren.Game, monsters kind) {
	g = warren.NewGame(TrustedGame)
	return g, defineKind(g, "monster", usualWorld, warren.KindOptions{Control: warren.ZoneMaster})
}

// Serve is the masters' side, until ctx ends. Each player is sent to the zone that has its seat's number.
func (m Realm) Serve(ctx context.Context, url string) error {
	g, monsters := m.define()
	o := warren.ServeOptions{Settings: warren.Settings{Seats: m.seats(), Rate: rate}}
	return warren.Serve(ctx, url, g, o, func(r *warren.Room) func(time.Duration) error {
		var failure error
		r.OnMember(func(p warren.Member, presence warren.Presence) {
			if presence == warren.Joined && r.Zone() == 0 && p.Zone == 0 && p.Seat != 0 {
				failure = cmp.Or(failure, r.Move(warren.ZoneID(p.Seat), p.ID))
			}
		})
		ai := newWalker(monsterGait, usualWorld, rand.New(rand.NewPCG(uint64(r.Zone()), 0)))
		for range m.Monsters - monsters.count(r) {
			_, err := monsters.spawn(r, newWalker(monsterGait, usualWorld, ai.route).mob())
			failure = cmp.Or(failure, err)
		}
		return func(dt time.Duration) error {
			if m.Awake {
				for _, e := range monsters.owned(r) {
					failure = cmp.Or(failure, e.set(ai.carryOn(e.value(), dt.Seconds())))
				}
			}
			return failure
		}
	})
}

// Run plays the players' side on s, which masters serves.
func (m Realm) Run(ctx context.Context, s Server, masters Process, o Options) (*Result, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	heap, resident, err := masters.Held()
	if err != nil {
		return nil, err
	}
	g, monsters := m.define()
	o.Sparing, o.FPS = true, cmp.Or(o.FPS, rate)
	r := &run{Options: o, name: "masters", game: g}
	seeds := rand.New(rand.NewPCG(o.Seed, 0))
	for i := range m.Zones {
		join := warren.JoinOptions{Room: fmt.Sprint("masters-", i%m.Rooms+1), Settings: warren.Settings{Mode: warren.Hub, Seats: m.seats()}}
		r.bots = append(r.bots, &bot{role: &idler{kind: monsters, monsters: m.Monsters}, join: join, counted: true, random: branch(seeds)})
	}
	both := &served{Server: s, masters: masters}
	result, err := r.play(ctx, both)
	if result != nil {
		each := func(now, before uint64) float64 { return max(float64(now)-float64(before), 0) / float64(m.Zones) }
		result.Masters = &MasterCost{Zones: m.Zones, CPU: both.cpu.Seconds() / result.Seconds, Heap: each(both.heap, heap)}
		if resident != 0 {
			result.Masters.Resident = each(both.peak, resident)
		}
	}
	return result, err
}

// served is a Server whose serving process is measured whenever it is.
type served struct {
	Server
	masters Process

	begun      bool
	cpu        time.Duration // between the two calls of Usage
	peak, heap uint64
}

func (s *served) Usage() (cpu time.Duration, memory uint64, err error) {
	cpu, memory, err = s.Server.Usage()
	theirs, peak, failure := s.masters.Usage()
	if s.begun && failure == nil {
		s.heap, _, failure = s.masters.Held()
	}
	s.begun, s.cpu, s.peak = true, theirs-s.cpu, peak
	return cpu, memory, errors.Join(err, failure)
}

// An idler stands in its zone, and checks that one master has all its monsters there throughout.
type idler struct {
	kind     kind
	monsters int
	zone     warren.ZoneID
	master   warren.MemberID // the first that it had there
}

func (i *idler) enter(r *warren.Room, _ time.Duration) error {
	for _, m := range r.Members() {
		if m.ID == r.Me() {
			i.zone = warren.ZoneID(m.Seat)
		}
	}
	return nil
}

func (i *idler) play(r *warren.Room, _ time.Duration, _ bool) error {
	if i.master == 0 && r.Zone() == i.zone {
		i.master = r.Master()
	}
	return nil
}

func (i *idler) sample(r *warren.Room, _ time.Duration, c *Check) {
	c.State.count(r.Zone() == i.zone && i.kind.count(r) == i.monsters)
}

func (i *idler) difference(r *warren.Room) error {
	switch n := i.kind.count(r); {
	case r.Zone() != i.zone || n != i.monsters:
		return fmt.Errorf("is in zone %d with %d monsters, and not in zone %d with %d", r.Zone(), n, i.zone, i.monsters)
	case r.Master() != i.master && i.master != 0:
		return fmt.Errorf("has master %d, and began with %d", r.Master(), i.master)
	}
	return nil
}
