package stories_test

import (
	"errors"
	"math"
	"reflect"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
)

// A Rune is a token. Only runes of an even power can be read.
type Rune struct {
	Power uint64
	Text  []byte
}

func (r *Rune) WriteBits(w *bitpack.Writer) {
	w.Uint(r.Power, 8)
	w.Bytes(r.Text)
}

func (r *Rune) ReadBits(in *bitpack.Reader) {
	if r.Power, r.Text = in.Uint(8), in.Bytes(); r.Power%2 == 1 {
		in.Fail(errors.New("an odd rune"))
	}
}

func wantDeeply(t *testing.T, what string, got, wanted any) {
	t.Helper()
	if !reflect.DeepEqual(got, wanted) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, wanted)
	}
}

func TestEveryFieldTypeTravels(t *testing.T) {
	type Pocket struct {
		Label string
		Coins []uint16
	}
	type Pack struct {
		On      bool
		Small   int8
		Least   int64
		Most    uint64
		Exact   float64
		Single  float32
		Price   float64 `warren:"min=-10,max=10,step=0.01"`
		Text    string
		Flat    warren.Vec2
		Deep    warren.Vec3
		Area    warren.Rect
		Friend  warren.MemberID
		Grid    [2][2]int
		Pockets []Pocket `warren:"max=4"`
		Charm   Rune
		Secret  int `warren:"-"`
	}
	game := warren.NewGame("packs")
	packs := warren.DefineKind[Pack](game, "pack", warren.KindOptions{})
	gifts := warren.DefineEvent[Pack](game, "gift", warren.EventOptions{})
	full := Pack{
		true, -128, math.MinInt64, math.MaxUint64, math.Pi, 0.1, -0.07, "żubr", at(1.5, -2), warren.Vec3{X: 1, Y: 2, Z: 3},
		viewAround(at(0, 0)), 7, [2][2]int{{1, 2}, {3, 4}}, []Pocket{{"left", []uint16{1, 65535}}}, Rune{2, []byte("ward")}, 42,
	}
	public := full
	public.Secret = 0

	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		s.game = game
		ada, bo := s.pair()
		var gift Pack
		gifts.On(bo, func(m warren.Message[Pack]) { gift = m.Value })
		must(t, gifts.Send(ada, warren.ToOthers(), full))
		spawned, filled := spawn(t, packs, ada, full), spawn(t, packs, ada, Pack{})
		s.Settle()
		must(t, filled.Set(full))
		s.Settle()
		wantDeeply(t, "the event", gift, public)
		wantDeeply(t, "the owner's value", filled.Value(), full)
		wantDeeply(t, "a spawn", seen(t, packs, bo, spawned).Value(), public)
		wantDeeply(t, "a change", seen(t, packs, bo, filled).Value(), public)
		wantDeeply(t, "for a latecomer", seen(t, packs, s.join("cy"), filled).Value(), public)

		dear := full
		dear.Price = 11
		wantError(t, gifts.Send(ada, warren.ToOthers(), dear), warren.ErrRange, "gift.Price")
	})
}

func TestAFlierIsScopedOnItsPlane(t *testing.T) {
	type Bird struct {
		Pos   warren.Vec3 `warren:"position"`
		Turn  warren.Quat `warren:"motion"`
		Notes int         `warren:"handover"`
	}
	game := warren.NewGame("sky")
	birds := warren.DefineKind[Bird](game, "bird", warren.KindOptions{})
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		s.game, s.settings.FarEvery = game, warren.Never
		ada, bo := s.pair()
		bo.SetView(viewAround(at(0, 0)))
		level, turned := warren.Quat{W: 1}, warren.Quat{Y: 0.6, W: 0.8}
		high := spawn(t, birds, ada, Bird{Pos: warren.Vec3{Y: 500}, Turn: level})
		far := spawn(t, birds, ada, Bird{Pos: warren.Vec3{Z: 500}, Turn: level})
		s.Settle()
		must(t, high.Set(Bird{warren.Vec3{Y: 600}, turned, 5}))
		must(t, far.Set(Bird{warren.Vec3{Z: 600}, turned, 5}))
		s.Settle()

		got := seen(t, birds, bo, high).Smooth()
		want(t, "the bird overhead", got.Pos, warren.Vec3{Y: 600})
		want(t, "its owner's notes", got.Notes, 0)
		want(t, "it has turned", math.Abs(got.Turn.Y*turned.Y+got.Turn.W*turned.W) > 0.9999, true)
		want(t, "the bird far off", seen(t, birds, bo, far).Value().Pos, warren.Vec3{Z: 500})
	})
}

func TestTokens(t *testing.T) {
	game := warren.NewGame("runes")
	stones := warren.DefineKind[Rune](game, "stone", warren.KindOptions{})
	spells := warren.DefineEvent[Rune](game, "spell", warren.EventOptions{})
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		s.game = game
		ward, o := Rune{2, []byte("ward")}, s.options("ada")
		o.Token = &ward
		ada, bo := s.Join(game, o), s.join("bo")
		var read Rune
		must(t, bo.Members()[0].ReadToken(&read))
		wantDeeply(t, "ada's join token", read, ward)

		var cast []Rune
		spells.On(bo, func(m warren.Message[Rune]) { cast = append(cast, m.Value) })
		must(t, spells.Send(ada, warren.ToOthers(), Rune{Power: 3}))
		must(t, spells.Send(ada, warren.ToOthers(), ward))
		stone := spawn(t, stones, ada, ward)
		s.Settle()
		wantDeeply(t, "spells", cast, []Rune{ward})
		want(t, "unreadable spells", bo.Stats().Dropped["unreadable"], 1)
		wantDeeply(t, "the stone", seen(t, stones, bo, stone).Value(), ward)
	})
}

func TestDefinitionsMustMeanTheSame(t *testing.T) {
	type Imp struct {
		Facing float64 `warren:"motion,angle,bits=8"`
		HP     int     `warren:"min=0,max=100"`
	}
	type Respelt struct {
		Health int16   `warren:"name=h_p,min=0,max=100"`
		Facing float64 `warren:"motion,angle,bits=8"`
	}
	type Finer struct {
		Facing float64 `warren:"motion,angle,bits=10"`
		HP     int     `warren:"min=0,max=100"`
	}
	first, same, newer := warren.NewGame("pit"), warren.NewGame("pit"), warren.NewGame("pit")
	imps := warren.DefineKind[Imp](first, "imp", warren.KindOptions{})
	warren.DefineKind[Chest](first, "chest", warren.KindOptions{})
	warren.DefineKind[Chest](same, "chest", warren.KindOptions{})
	respelt := warren.DefineKind[Respelt](same, "Imp", warren.KindOptions{})
	warren.DefineKind[Finer](newer, "imp", warren.KindOptions{})
	warren.DefineKind[Chest](newer, "chest", warren.KindOptions{})

	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.Join(first, s.options("ada")), s.Join(same, s.options("bo"))
		imp := spawn(t, imps, ada, Imp{HP: 66})
		s.Settle()
		twin, ok := respelt.Get(bo, imp.ID())
		want(t, "bo has the imp", ok, true)
		want(t, "its health", twin.Value().Health, 66)

		_, err := s.TryJoin(newer, s.options("cy"))
		wantError(t, err, warren.ErrSchema, `"friday"`, "imp.Facing has 8 bits there and 10 here")
		_, err = imps.Spawn(bo, Imp{})
		wantError(t, err, warren.ErrSchema)
		s.Settle()
		wantList(t, "members", roster(ada), "ada in 0", "bo in 1")
	})
}

func TestABadDefinitionIsNamed(t *testing.T) {
	type Bag struct{ Items map[string]int }
	game := warren.NewGame("bags")
	warren.DefineKind[Bag](game, "bag", warren.KindOptions{})
	wantError(t, game.Err(), warren.ErrSchema, "bag.Items")
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		_, err := s.TryJoin(game, s.options("ada"))
		wantError(t, err, warren.ErrSchema, "bag.Items")
	})
}
