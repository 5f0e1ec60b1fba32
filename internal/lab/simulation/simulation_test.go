package simulation

import (
	"flag"
	"fmt"
	"hash"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/lab/virtual"
)

var (
	seedCount = flag.Int("seeds", 0, "how many seeds to play (default 200 when CI=true, and otherwise 24)")
	oneSeed   = flag.Uint64("seed", 0, "play only this seed, and log what happens")
	firstSeed = flag.Uint64("from", 1, "the first seed to play")
	slowBuild bool
)

// half is the play before a lull, and after it.
const half = 30 * time.Second

func TestPromisesHoldUnderRandomFaults(t *testing.T) {
	first, count := *firstSeed, 24
	switch {
	case *oneSeed != 0:
		first, count = *oneSeed, 1
	case *seedCount > 0:
		count = *seedCount
	case testing.Short() || slowBuild:
		count = 4
	case os.Getenv("CI") == "true":
		count = 200
	}
	for seed := first; seed < first+uint64(count); seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			play(t, seed)
		})
	}
}

func TestASeedAlwaysPlaysOutAlike(t *testing.T) {
	seeds := []uint64{1, 2, 3, 4}
	if testing.Short() || slowBuild {
		seeds = seeds[:1]
	}
	for _, seed := range seeds {
		if first, second := play(t, seed), play(t, seed); first != second {
			t.Errorf("seed %d played out as %x and then as %x", seed, first, second)
		}
	}
}

// A run is the playing of one seed.
type run struct {
	t    *testing.T
	net  *virtual.Network
	dice *rand.Rand

	settings warren.Settings
	weather  virtual.Conditions // of every lane that has no fault
	zones    int
	crowd    int  // how many members the room tends to have
	hostile  bool // garbage is among the faults
	roaming  bool // members change zone
	// calm spaces out the faults. A lost owner excuses much, so promise 3 is held most strictly where they are rare.
	calm time.Duration

	playing bool
	players []*player // everyone who ever joined
	mobs    map[warren.EntityID]*truth
	faults  []fault
	doubts  []doubt
	outage  disturbance     // of the server
	kills   []time.Duration // when its process ended
	digest  hash.Hash64

	story   []line
	suspect warren.EntityID // the last that was checked

	framedAt time.Duration
	ledger   ledger.State // the server's
	lives    []*life
	lifeOf   map[wire.Epoch]*life // by the epoch in which a member came to it
	seals    map[int]uint64       // of the chronicle, by its count
	turns    map[turnOf]uint64    // the seal after each; nil where no match is played
	commands []*command           // that have yet to run
}

// play plays a seed, and returns a digest of all that its members saw and sent.
func play(t *testing.T, seed uint64) uint64 {
	defer func() {
		if p := recover(); p != nil {
			t.Errorf("promise 8: panic: %v\n%s", p, debug.Stack())
		}
		if t.Failed() {
			t.Logf("seed %d failed; replay it with: go test ./internal/lab/simulation -run Promises -seed %d -v", seed, seed)
		}
	}()
	r := newRun(t, seed)
	defer r.showStory()
	for range r.crowd {
		r.join("")
	}
	r.framedAt = r.net.Now()
	r.net.OnFrame(r.frame)
	r.playFor(half)
	if r.settings.Mode == warren.Mesh && r.chance(0.5) {
		r.kill(20 * time.Second)
		r.playFor(5 * time.Second)
	}
	r.checkConvergence() // among those whom the faults of the moment leave in reach
	r.playFor(half)

	r.heal()
	r.checkConvergence()
	if r.settings.FarEvery == warren.Never {
		for _, p := range r.inReach() {
			p.look(wholeWorld)
		}
		r.checkConvergence()
	}
	r.join("") // a latecomer shows what the server holds
	r.checkConvergence()
	r.checkObjects()
	r.checkHerds()
	r.checkCommands(true)
	r.checkDoubts(true)
	r.checkRosters()
	r.checkPaths()
	if r.checkMatches(); r.turns == nil {
		r.checkRest()
	}
	r.checkDrops()

	for _, p := range r.players {
		r.record(p.machine.Up.Bytes(), p.machine.Down.Bytes())
	}
	return r.digest.Sum64()
}

func newRun(t *testing.T, seed uint64) *run {
	r := &run{t: t, dice: rand.New(rand.NewPCG(seed, 1)), mobs: map[warren.EntityID]*truth{}, digest: fnv.New64a(), seals: map[int]uint64{}, lifeOf: map[wire.Epoch]*life{}}
	r.settings = warren.Settings{
		Mode:     []warren.Mode{warren.Mesh, warren.Hub}[seed%2],
		Seats:    16,
		Rate:     oneOf(r, 10, 10, 10, 20, 60, 1+r.dice.IntN(30)),
		FarEvery: oneOf(r, 0, 3, warren.Never),
	}
	r.weather = virtual.Conditions{
		Lag: r.upTo(100 * time.Millisecond), Jitter: r.upTo(50 * time.Millisecond),
		Loss: oneOf(r, 0, 0.02, 0.1), Duplicate: oneOf(r, 0, 0.1),
	}
	r.crowd, r.zones, r.hostile = 2+r.dice.IntN(7), oneOf(r, 1, 1, 2), r.chance(0.3)
	r.calm = oneOf[time.Duration](r, 1, 1, 1, 8, 1000)
	if r.roaming = r.chance(0.6); r.roaming {
		r.zones++
	}
	seatTime := oneOf(r, 0, 0, 8*time.Second)
	r.net = virtual.New(t, virtual.Options{Seed: seed, Conditions: r.weather, SeatTime: seatTime, StoreLag: oneOf(r, 0, 5*time.Millisecond, 40*time.Millisecond)})
	if seed%3 == 0 {
		r.turns = map[turnOf]uint64{}
	}
	r.net.Server().OnLedger = r.readLedger
	r.log("%d members, %d zones, roaming: %v, calm %d, seats kept %v, %+v, %+v", r.crowd, r.zones, r.roaming, r.calm, seatTime, r.settings, r.weather)
	return r
}

func (r *run) playFor(d time.Duration) {
	r.playing = true
	r.net.Run(d)
	r.playing = false
}

func (r *run) frame() {
	for _, p := range r.players {
		p.checkStillSeated()
	}
	r.noteLosses()
	r.checkOwners()
	r.checkCommands(false)
	r.checkDoubts(false)
	r.checkBonds()
	if !r.playing {
		return
	}
	for _, p := range r.players {
		if p.active() {
			p.act()
			p.tend()
			p.trade()
			p.march()
			p.roam()
			if r.every(time.Second / 4) {
				p.checkScene()
			}
		}
	}
	r.stirFaults()
	r.stirTickets()
}

func (r *run) chance(p float64) bool { return r.dice.Float64() < p }

// every is true, when asked once a frame, about once in d.
func (r *run) every(d time.Duration) bool { return r.chance(float64(virtual.Frame) / float64(d)) }

func (r *run) upTo(d time.Duration) time.Duration { return time.Duration(r.dice.Int64N(int64(d))) }

func oneOf[T any](r *run, choices ...T) T { return choices[r.dice.IntN(len(choices))] }

func (r *run) record(values ...any) { _, _ = fmt.Fprintln(r.digest, r.net.Now(), values) }

// A line is one in the story of a seed.
type line struct {
	about warren.EntityID // zero for a fault, or a member's doings
	text  string
}

func (r *run) log(format string, args ...any) { r.tell(0, format, args...) }

// note adds to an entity's history, which is shown if it is at fault.
func (p *player) note(id warren.EntityID, format string, args ...any) {
	if *oneSeed != 0 {
		p.tell(id, "    member %d %s", p.id, fmt.Sprintf(format, args...))
	}
}

func (r *run) tell(about warren.EntityID, format string, args ...any) {
	if *oneSeed != 0 {
		r.story = append(r.story, line{about, fmt.Sprintf("%8.3fs  %s", r.net.Now().Seconds(), fmt.Sprintf(format, args...))})
	}
}

// showStory logs the faults and the moves, and among them the history of the entity at fault.
func (r *run) showStory() {
	for _, l := range r.story {
		if l.about == 0 || l.about == r.suspect && r.t.Failed() {
			_, _ = fmt.Fprintln(r.t.Output(), l.text)
		}
	}
}

func (r *run) broken(promise int, format string, args ...any) {
	r.t.Helper()
	r.t.Fatalf("promise %d, at %.3fs: %s", promise, r.net.Now().Seconds(), fmt.Sprintf(format, args...))
}
