package orders_test

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"flag"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/internal/lab/virtual"
	"github.com/warren/warren/orders"
	"github.com/warren/warren/orders/internal/skirmish"
	"github.com/warren/warren/warrentest"
)

var storySeed = flag.Uint64("seed", 1, "the seed of the stories' networks")

const ms = time.Millisecond

var (
	wired = warrentest.Options{Lag: 20 * ms}
	rough = warrentest.Options{Lag: 40 * ms, Jitter: 30 * ms, Loss: 0.1, Duplicate: 0.05}
)

// A scene is a room in which a skirmish is played. It fails the test as soon as
// two players who should be right differ after a turn.
type scene struct {
	*warrentest.Network
	t       *testing.T
	options warren.JoinOptions
	dice    *rand.Rand
	players []*player
	hashes  map[uint64][sha256.Size]byte // by turn
}

func newScene(t *testing.T, mode warren.Mode, o warrentest.Options) *scene {
	o.Seed = cmp.Or(o.Seed, *storySeed)
	// On a rough network the store is slow too, so that a server may be killed with a turn half stored.
	lab := virtual.New(t, virtual.Options{Seed: o.Seed, StoreLag: o.Jitter, Conditions: virtual.Conditions{
		Lag: o.Lag, Jitter: o.Jitter, Loss: o.Loss, Duplicate: o.Duplicate,
	}})
	s := &scene{
		Network: (*warrentest.Network)(lab), t: t, dice: rand.New(rand.NewPCG(o.Seed, 0)), hashes: map[uint64][sha256.Size]byte{},
		options: warren.JoinOptions{Room: "field", Settings: warren.Settings{Mode: mode}},
	}
	s.OnFrame(func() {
		for _, p := range s.players {
			if p.playing && s.dice.IntN(10) == 0 {
				p.act()
			}
		}
	})
	return s
}

func inBothShapes(t *testing.T, o warrentest.Options, story func(*testing.T, *scene)) {
	t.Run("mesh", func(t *testing.T) { story(t, newScene(t, warren.Mesh, o)) })
	t.Run("hub", func(t *testing.T) { story(t, newScene(t, warren.Hub, o)) })
}

type player struct {
	*orders.Match
	scene   *scene
	room    *warren.Room
	field   *skirmish.Field
	playing bool // it issues orders at random
	shouted int

	wrongAt uint64 // the turn in which its simulation goes wrong, once
	wrong   bool   // from then until it is told
	turns   []ranTurn
	desyncs []orders.Desync
}

type ranTurn struct {
	orders.Turn
	at         time.Duration
	catchingUp bool
}

func (s *scene) join() *player { return s.start(s.Join(skirmish.Game, s.options)) }

func (s *scene) start(room *warren.Room) *player {
	s.t.Helper()
	p := &player{scene: s, room: room, playing: true}
	p.field = &skirmish.Field{AfterStep: p.afterStep}
	var err error
	p.Match, err = skirmish.Rules.Start(room, p.field)
	must(s.t, err)
	p.OnDesync(func(d orders.Desync) { p.desyncs, p.wrong = append(p.desyncs, d), false })
	s.players = append(s.players, p)
	return p
}

func (p *player) afterStep(t orders.Turn) {
	p.turns = append(p.turns, ranTurn{t, p.room.Now(), p.room.CatchingUp()})
	if t.Number == p.wrongAt {
		p.field.Units[0].Pos.X++
		p.field.Luck.Uint64()
		p.wrongAt, p.wrong = 0, true
	}
	if p.wrong {
		return
	}
	s, got := p.scene, hash(p.scene.t, p.field)
	if want, known := s.hashes[t.Number]; known && got != want {
		s.t.Fatalf("member %d differs from the others after turn %d", p.room.Me(), t.Number)
	}
	s.hashes[t.Number] = got
}

func hash(t testing.TB, sim bitpack.Token) [sha256.Size]byte {
	snapshot, err := bitpack.Marshal(sim)
	must(t, err)
	return sha256.Sum256(snapshot)
}

func (p *player) act() {
	dice := p.scene.dice
	march := skirmish.March{X: dice.IntN(256), Y: dice.IntN(256)}
	for _, u := range p.field.Units {
		if dice.IntN(3) == 0 {
			march.Units = append(march.Units, u.ID)
		}
	}
	must(p.scene.t, skirmish.Marches.Issue(p.Match, march))
	p.shout()
}

func (p *player) shout() {
	must(p.scene.t, skirmish.Shouts.Issue(p.Match, skirmish.Shout{N: p.shouted}))
	p.shouted++
}

// finish stops play, and fails unless these are the players, they are on the
// newest turn, and each of their orders has run once and in order.
func (s *scene) finish(players ...*player) {
	s.t.Helper()
	for _, p := range s.players {
		p.playing = false
	}
	s.Settle()
	must(s.t, players[0].SetPaused(true))
	s.Settle()
	for _, p := range players {
		if p.Err() != nil || !p.Paused() || p.Turn() != uint64(len(s.hashes)) || p.wrong || len(p.field.Players) != len(players) {
			s.t.Fatalf("member %d is at turn %d of %d with players %v; paused: %v, wrong: %v, error: %v",
				p.room.Me(), p.Turn(), len(s.hashes), p.field.Players, p.Paused(), p.wrong, p.Err())
		}
		if got := players[0].field.Player(p.room.Me()); got.Shouts != p.shouted || got.Strays != 0 {
			s.t.Fatalf("of %d shouts, these ran: %+v", p.shouted, got)
		}
	}
}

func wantNoDesync(t *testing.T, players ...*player) {
	t.Helper()
	for _, p := range players {
		if len(p.desyncs) > 0 {
			t.Fatalf("member %d was told that %v went wrong by turn %d", p.room.Me(), p.desyncs[0].Members, p.desyncs[0].Turn)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError takes a nil kind for any error.
func wantError(t testing.TB, err, kind error, words string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got error %v, want %v with %q", err, kind, words)
	}
}
