package simulation

import (
	"flag"
	"fmt"
	"hash"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/lab/virtual"
)

var (
	seedCount = flag.Int("seeds", 0, "how many seeds to play (default 64 when CI=true, and otherwise 32)")
	oneSeed   = flag.Uint64("seed", 0, "play only this seed, and log what happens")
	firstSeed = flag.Uint64("from", 1, "the first seed to play")
	playPast  = flag.String("past", "", "play on past the failures that match this regular expression, to see what a known fault hides")
	alsoTell  = flag.String("tell", "", "with -seed, also tell the stories of these entities, separated by commas")
	slowBuild bool
)

const (
	// half is the play before a lull, and after it.
	half     = 30 * time.Second
	roomName = "simulation"
	// No more than seats players ever join, besides onlookers. A cheat may leave spareSeats taken.
	seats, spareSeats = 16, 12
	// Over fewSeeds the shares of cases judged vary by a few points, with the luck of the faults. Over manySeeds they hardly do.
	fewSeeds, manySeeds = 32, 200
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(400) // a seed keeps little, and makes much garbage
	m.Run()
}

func TestPromisesHoldUnderRandomFaults(t *testing.T) {
	playSeeds(t, newRun, fewSeeds, func(total *tally, played int) {
		if played >= manySeeds {
			total.demandReach(t, 0, firstOfTrust, 0)
		} else if played >= fewSeeds {
			total.demandReach(t, 0, firstOfTrust, 5)
		}
	})
}

// These seeds are numbered apart. They play all that the others do, and also trusted masters, a cheat, requests, hidden entities and drivers.
func TestTrustHoldsUnderRandomFaults(t *testing.T) {
	const few, many = 12, 60
	playSeeds(t, newSecretRun, few, func(total *tally, played int) {
		if played >= many {
			total.demandReach(t, oneOwner, wholeHandover, 10)
			total.demandReach(t, firstOfTrust, checks, 0)
		} else if played >= few {
			total.demandReach(t, firstOfTrust, checks, 15)
		}
	})
}

func playSeeds(t *testing.T, begin func(*testing.T, uint64) *run, few int, demand func(total *tally, played int)) {
	first, count := *firstSeed, few
	switch {
	case *oneSeed != 0:
		first, count = *oneSeed, 1
	case *seedCount > 0:
		count = *seedCount
	case testing.Short() || slowBuild:
		count = 4
	case os.Getenv("CI") == "true":
		count = 2 * few
	}
	var mu sync.Mutex
	var total tally
	var played int
	t.Cleanup(func() {
		t.Logf("over %d seeds:%v", played, &total)
		demand(&total, played)
	})
	for seed := first; seed < first+uint64(count); seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			r := begin(t, seed)
			defer func() {
				mu.Lock()
				defer mu.Unlock()
				total.add(&r.tally)
				played++
			}()
			r.play()
		})
	}
}

func TestASeedAlwaysPlaysOutAlike(t *testing.T) {
	alike := func(begin func(*testing.T, uint64) *run, seed uint64) {
		if first, second := begin(t, seed).play(), begin(t, seed).play(); first != second {
			t.Errorf("seed %d played out as %x and then as %x", seed, first, second)
		}
	}
	if alike(newRun, 2); !testing.Short() && !slowBuild {
		alike(newRun, 3)
		alike(newSecretRun, 4)
	}
}

// A run is the playing of one seed.
type run struct {
	t    *testing.T
	seed uint64
	game *game
	net  *virtual.Network
	dice *rand.Rand
	tally

	settings  warren.Settings
	weather   virtual.Conditions // of every lane that has no fault
	seatTime  time.Duration
	zones     int
	crowd     int           // how many members play in earnest
	onlookers int           // how many more are there to fill a hub
	hostile   bool          // garbage is among the faults
	roaming   bool          // members change zone
	subjects  bool          // members have JWTs, and may come back by them
	calm      time.Duration // spaces out the faults

	playing  bool
	framedAt time.Duration
	players  []*player // every process that ever joined
	joining  *player
	faults   []fault

	down       spells
	outages    int             // of the server, that are on
	kills      []time.Duration // when its process ended
	recovering spells          // from an outage until every member is back or Away

	ledger    *ledger.State        // the server's
	lives     []*life              // of the zones that are occupied
	lifeOf    map[wire.Epoch]*life // by the epoch in which a member came to it
	mobs      map[warren.EntityID]*mobHistory
	beasts    []*beastHistory
	written   int        // counts the writes to all entities
	commands  []*command // that have yet to run
	uncrowned int        // commits to a MasterOnly object that have not applied
	leaps     []leap
	seals     map[int]uint64    // of the chronicle, by its count
	turns     map[turnOf]uint64 // the seal after each; nil where no match is played

	studio
	cheat  *cheat // or nil
	gifts  []*gift
	shades map[warren.EntityID]*shadeHistory
	living []*shadeHistory
	carts  map[warren.EntityID]*cartHistory

	digest  hash.Hash64
	scratch [64]byte
	story   []line
	suspect warren.EntityID
}

func newRun(t *testing.T, seed uint64) *run {
	r := setUp(t, seed)
	r.describe()
	return r
}

// newSecretRun plays, of every six seeds, a mesh, a plain hub and four trusted rooms, two of which have a cheat.
func newSecretRun(t *testing.T, seed uint64) *run {
	r := setUp(t, seed+1<<32)
	r.seed, r.game, r.shades, r.turns = seed, newSecretGame(), map[warren.EntityID]*shadeHistory{}, nil
	r.carts = map[warren.EntityID]*cartHistory{}
	r.defineCarts()
	sort := seed % 6
	if sort < 4 && r.chance(0.3) {
		r.turns = map[turnOf]uint64{}
	}
	if sort >= 2 {
		r.settings.Mode, r.settings.Moderated = warren.Hub, r.chance(0.3)
		r.settings.Seats += spareSeats
		r.openStudio()
	}
	if sort >= 4 {
		r.admitCheat()
	}
	r.describe()
	return r
}

func (r *run) describe() {
	r.log("%d members, %d zones, roaming: %v, calm %d, seats kept %v, %+v, %+v", r.crowd+r.onlookers, r.zones, r.roaming, r.calm, r.seatTime, r.settings, r.weather)
}

func setUp(t *testing.T, seed uint64) *run {
	r := &run{
		t: t, seed: seed, game: openGame, dice: rand.New(rand.NewPCG(seed, 1)), digest: fnv.New64a(),
		mobs: map[warren.EntityID]*mobHistory{}, seals: map[int]uint64{}, lifeOf: map[wire.Epoch]*life{},
	}
	r.settings = warren.Settings{
		Mode:     []warren.Mode{warren.Mesh, warren.Hub}[seed%2],
		Seats:    seats,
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
	if seed%64 == 31 {
		r.onlookers = 36 - r.crowd // past 32 members, a hub saves its news for the tick
		r.settings.Seats += r.onlookers
	}
	if seed%3 == 0 {
		r.turns = map[turnOf]uint64{}
	}
	r.seatTime = oneOf(r, 2*time.Minute, 2*time.Minute, 8*time.Second)
	r.net = virtual.New(t, virtual.Options{Seed: seed, Conditions: r.weather, SeatTime: r.seatTime, StoreLag: oneOf(r, 0, 5*time.Millisecond, 40*time.Millisecond)})
	if r.subjects = r.chance(0.5); r.subjects {
		r.askForJWTs()
	}
	r.net.Server().OnLedger = r.readLedger
	r.net.OnFrame(r.frame)
	return r
}

// play plays the seed, and returns a digest of all that its members saw and sent.
func (r *run) play() uint64 {
	defer func() {
		if p := recover(); p != nil {
			r.t.Errorf("promise 8: panic: %v\n%s", p, debug.Stack())
		}
		r.countWrites()
		if r.showStory(); r.t.Failed() {
			test := "Promises"
			if r.game.hasSecrets() {
				test = "Trust"
			}
			r.t.Logf("seed %d failed; replay it with: go test ./internal/lab/simulation -run %s -seed %d -v", r.seed, test, r.seed)
		}
	}()
	for i := range r.crowd + r.onlookers {
		r.join(r.newPlayer(i >= r.crowd), "")
	}
	r.playFor(half)
	if r.mesh() && r.chance(0.5) {
		r.kill(20 * time.Second)
		r.playFor(5 * time.Second)
	}
	r.checkConvergence() // among those whom the faults of the moment leave in reach
	r.playFor(half)
	r.heal()
	r.checkHealed()

	for _, p := range r.players {
		p.record(p.machine.Up.Bytes(), p.machine.Down.Bytes())
	}
	return r.digest.Sum64()
}

// playFor stirs between frames, so that play goes on while a Join or a Leave blocks.
func (r *run) playFor(d time.Duration) {
	r.playing = true
	for end := r.now() + d; r.now() < end; {
		r.net.Run(virtual.Frame)
		r.stirFaults()
		r.stirPlayers()
		if r.trusted {
			r.stirProcesses()
		}
	}
	r.playing = false
}

// frame follows the members' Updates.
func (r *run) frame() {
	r.noteTrouble()
	r.noteReturns()
	r.checkMoves()
	r.checkOwners()
	r.checkTakeovers()
	r.checkCommands()
	r.checkBonds()
	r.noteLandings()
	r.checkDrawing()
	r.checkMasters()
	r.noteShades()
	r.answerOwed()
	if !r.playing {
		return
	}
	for _, p := range r.players {
		if p.running() && !p.serves {
			p.act()
		}
	}
	if r.cheat != nil {
		r.cheat.act()
	}
	r.endFaults(r.now())
}

func (r *run) now() time.Duration { return r.net.Now() }

func (r *run) mesh() bool { return r.settings.Mode == warren.Mesh }

func (r *run) tick() time.Duration { return time.Second / time.Duration(r.settings.Rate) }

func (r *run) chance(p float64) bool { return r.dice.Float64() < p }

// every is true, when asked once a frame, about once in d.
func (r *run) every(d time.Duration) bool { return r.chance(float64(virtual.Frame) / float64(d)) }

func (r *run) upTo(d time.Duration) time.Duration { return time.Duration(r.dice.Int64N(int64(d))) }

func oneOf[T any](r *run, choices ...T) T { return choices[r.dice.IntN(len(choices))] }

func (r *run) somewhere() warren.Vec2 {
	return warren.Vec2{X: float64(r.dice.IntN(256)), Y: float64(r.dice.IntN(256))}
}

func (r *run) text(size int) string {
	text := make([]byte, size)
	for i := range text {
		text[i] = 'a' + byte(r.dice.IntN(26))
	}
	return string(text)
}
