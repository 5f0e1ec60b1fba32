package stories_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// A build is one version of a game, whose objects are packs.
type build[T any] struct {
	game  *warren.Game
	packs *warren.Objects[T]
}

func release[T any](o warren.ObjectOptions) (*warren.Game, *warren.Objects[T]) {
	g := warren.NewGame("saga")
	return g, warren.DefineObjects[T](g, "pack", o)
}

func newBuild[T any](reach warren.Reach) (b build[T]) {
	b.game, b.packs = release[T](warren.ObjectOptions{Reach: reach})
	return b
}

// A saga is a room to which one player keeps coming back, with one build or another.
type saga struct {
	*scene
	reach  warren.Reach
	player *warren.Room
}

func newSaga(t *testing.T, reach warren.Reach) *saga {
	return &saga{scene: newScene(t, warren.Hub, virtual.Options{Seed: *storySeed, Conditions: wired}), reach: reach}
}

func inEveryReach(t *testing.T, story func(*testing.T, *saga)) {
	for reach, name := range []string{"room", "zone", "private"} {
		t.Run(name, func(t *testing.T) { story(t, newSaga(t, warren.Reach(reach))) })
	}
}

// play has the player leave, and come back with a game.
func (s *saga) play(g *warren.Game) {
	s.t.Helper()
	o := s.options("ada")
	if s.player != nil {
		o.Ticket = s.player.Ticket()
		must(s.t, s.player.Leave())
		s.Settle()
	}
	s.player = s.Join(g, o)
}

// do commits edits, and then has the server restart, so that it must work them out again from its journal.
func (s *saga) do(edits ...warren.Edit) {
	s.t.Helper()
	s.apply(s.player, edits...)
	s.StopServer()()
	s.Settle()
}

// reopen has the player come back with a build whose packs are Ts, and checks its first pack.
func reopen[T any](s *saga, wanted T) *warren.Objects[T] {
	s.t.Helper()
	b := newBuild[T](s.reach)
	s.play(b.game)
	wantDeeply(s.t, "the pack", b.packs.Get(s.player, 0), wanted)
	return b.packs
}

func alter[T any](o *warren.Objects[T], f func(*T)) warren.Edit {
	return o.Change(0, func(v *T) error { f(v); return nil })
}

type (
	smallPack struct {
		Gold int    `warren:"min=0,max=1023"`
		Name string `warren:"max=4"`
		Keys []int  `warren:"max=2"`
	}
	largePack struct {
		Gold int    `warren:"min=0,max=99999"`
		Name string `warren:"max=16"`
		Keys []int  `warren:"max=8"`
	}
	goldPack   struct{ Gold int }
	quiverPack struct{ Gold, Arrows int }
)

// The releases of a game whose packs gain fields.
type (
	firstPack struct {
		Gold  int
		Items []struct{ Kind uint8 }
	}
	secondPack struct {
		Arrows int
		Gold   int
		Items  []secondItem
	}
	secondItem struct {
		Charge int `warren:"min=1,max=9"`
		Kind   uint8
	}
)

func TestAnAddedFieldStartsAtTheValueNearestZero(t *testing.T) {
	inEveryReach(t, func(_ *testing.T, s *saga) {
		s.do(reopen(s, firstPack{}).Put(0, firstPack{Gold: 50, Items: []struct{ Kind uint8 }{{7}, {8}}}))
		reopen(s, secondPack{Gold: 50, Items: []secondItem{{1, 7}, {1, 8}}})
	})
}

func TestAPatchMayWidenRangesAndLengthsAndBeRolledBack(t *testing.T) {
	inEveryReach(t, func(_ *testing.T, s *saga) {
		s.do(reopen(s, smallPack{}).Put(0, smallPack{1000, "Ada", []int{1}}))
		s.do(reopen(s, largePack{1000, "Ada", []int{1}}).Put(0, largePack{5000, "Adalberta", []int{1, 2, 3}}))

		small := reopen(s, smallPack{1023, "Adal", []int{1, 2}})
		s.do(alter(small, func(p *smallPack) { p.Name = "Bo" }))
		reopen(s, largePack{5000, "Bo", []int{1, 2, 3}})

		small = reopen(s, smallPack{1023, "Bo", []int{1, 2}})
		s.do(alter(small, func(p *smallPack) { p.Gold--; p.Keys[0] = 7 }), alter(small, func(p *smallPack) { p.Gold++ }))
		reopen(s, largePack{1023, "Bo", []int{7, 2}})
	})
}

func TestAFieldOutlastsARollbackThatChangesItsObject(t *testing.T) {
	inEveryReach(t, func(_ *testing.T, s *saga) {
		s.do(reopen(s, goldPack{}).Put(0, goldPack{50}))
		s.do(reopen(s, quiverPack{50, 0}).Put(0, quiverPack{50, 20}))
		s.do(reopen(s, goldPack{50}).Put(0, goldPack{60}))
		reopen(s, quiverPack{60, 20})
	})
}

func TestZeroingAnObjectLeavesWhatTheBuildDoesNotDefine(t *testing.T) {
	inEveryReach(t, func(t *testing.T, s *saga) {
		quivers := reopen(s, quiverPack{})
		s.do(quivers.Put(0, quiverPack{1, 2}), quivers.Put(1, quiverPack{3, 4}), quivers.Put(2, quiverPack{5, 0}))
		packs := reopen(s, goldPack{1})
		s.do(packs.Put(0, goldPack{}))
		holds(t, packs, map[int]goldPack{1: {3}, 2: {5}}, s.player)
		s.do(packs.Clear())
		holds(t, packs, nil, s.player)
		quivers = reopen(s, quiverPack{0, 2})
		holds(t, quivers, map[int]quiverPack{0: {0, 2}, 1: {0, 4}}, s.player)
	})
}

func TestAFieldOfAnotherTypeShowsAsZeroUntilItIsChanged(t *testing.T) {
	type wordyPack struct {
		Gold   string
		Arrows int
	}
	s := newSaga(t, warren.RoomWide)
	s.do(reopen(s, goldPack{}).Put(0, goldPack{50}))
	s.do(reopen(s, wordyPack{}).Put(0, wordyPack{Arrows: 3}))
	reopen(s, quiverPack{50, 3})
	s.do(reopen(s, wordyPack{Arrows: 3}).Put(0, wordyPack{"lots", 3}))
	reopen(s, quiverPack{0, 3})
	reopen(s, wordyPack{"lots", 3})
}

func TestCharmsStayWithTheirItemsWhenAnOlderBuildSortsThem(t *testing.T) {
	type (
		item        struct{ Kind, Count int }
		charmedItem struct {
			Kind, Count int
			Charm       string
		}
		pack        struct{ Items []item }
		charmedPack struct{ Items []charmedItem }
	)
	inEveryReach(t, func(_ *testing.T, s *saga) {
		s.do(reopen(s, charmedPack{}).Put(0, charmedPack{[]charmedItem{{11, 1, "fire"}, {12, 1, "ice"}, {13, 5, "luck"}}}))
		s.do(alter(reopen(s, pack{[]item{{11, 1}, {12, 1}, {13, 5}}}), func(p *pack) {
			p.Items = append(p.Items[1:], item{14, 1})
			p.Items[1].Count--
			slices.Reverse(p.Items)
		}))
		reopen(s, charmedPack{[]charmedItem{{14, 1, ""}, {13, 4, "luck"}, {12, 1, "ice"}}})
	})
}

func TestAPatchMayChangeKindsAndEvents(t *testing.T) {
	type (
		slow struct {
			Pos warren.Vec2 `warren:"position,speed=5"`
		}
		fast struct {
			Pos warren.Vec2 `warren:"position,speed=9"`
		}
	)
	s, before, after := newSaga(t, warren.RoomWide), newBuild[goldPack](warren.RoomWide), newBuild[goldPack](warren.RoomWide)
	horses := warren.DefineKind[slow](before.game, "horse", warren.KindOptions{Control: warren.ZoneMaster})
	warren.DefineEvent[Howl](before.game, "neigh", warren.EventOptions{})
	warren.DefineKind[fast](after.game, "horse", warren.KindOptions{})
	s.play(before.game)
	spawn(t, horses, s.player, slow{})
	s.do(before.packs.Put(0, goldPack{50}))
	s.play(after.game)
	holds(t, after.packs, map[int]goldPack{0: {50}}, s.player)
}

func TestAModdedBuildLocksNobodyOut(t *testing.T) {
	for _, first := range []bool{false, true} {
		t.Run(fmt.Sprint("first ", first), func(t *testing.T) {
			s, gold := newSaga(t, warren.RoomWide), goldPack{}
			if !first {
				gold.Gold = 50
				s.do(reopen(s, goldPack{}).Put(0, gold))
			}
			mod := newBuild[quiverPack](warren.Private)
			dragons := warren.DefineObjects[Tally](mod.game, "dragon", warren.ObjectOptions{})
			s.play(mod.game)
			holds(t, mod.packs, nil, s.player)
			s.do(mod.packs.Clear(), mod.packs.Put(0, quiverPack{999, 999}), dragons.Put(7, Tally{3}))

			s.do(reopen(s, gold).Put(1, goldPack{1}))
			s.play(mod.game)
			holds(t, mod.packs, map[int]quiverPack{0: {999, 999}}, s.player)
			holds(t, dragons, map[int]Tally{7: {3}}, s.player)
		})
	}
}

func TestAnObjectThatHasOutgrownItsLimitShowsWhatFits(t *testing.T) {
	type padded struct {
		Data []byte
		Pad  [4<<20 - 100]byte
	}
	heavy(t)
	s, wide := newSaga(t, warren.RoomWide), newBuild[padded](warren.RoomWide)
	s.do(reopen(s, Parcel{}).Put(0, Parcel{noise(200)}))
	s.play(wide.game)
	wantDeeply(t, "the data", wide.packs.Get(s.player, 0).Data, noise(200)[:100])
	reopen(s, Parcel{noise(200)})
}

func TestTheLeastValueOfARangeIsNotMistakenForZero(t *testing.T) {
	type (
		die struct {
			Pips int `warren:"min=1,max=6"`
		}
		loadedDie struct {
			Pips   int `warren:"min=1,max=6"`
			Loaded bool
		}
	)
	s := newSaga(t, warren.RoomWide)
	dice := reopen(s, die{})
	s.do(dice.Put(0, die{1}), dice.Put(1, die{6}), dice.Put(1, die{}))
	holds(t, dice, map[int]die{0: {1}}, s.player)
	want(t, "a die that is zero", dice.Get(s.player, 1), die{})
	loaded := reopen(s, loadedDie{Pips: 1})
	holds(t, loaded, map[int]loadedDie{0: {Pips: 1}}, s.player)

	s.do(loaded.Put(0, loadedDie{3, true}))
	s.do(reopen(s, die{3}).Put(0, die{}))
	reopen(s, loadedDie{1, true})
	reopen(s, die{})
}

func TestBuildsThatPlayTogetherAreToldEachDifference(t *testing.T) {
	s := newSaga(t, warren.RoomWide)
	reopen(s, smallPack{})
	_, err := s.TryJoin(newBuild[largePack](warren.RoomWide).game, s.options("bo"))
	wantError(t, err, warren.ErrSchema, "pack.Gold has max 1023 there and 99999 here", "pack.Keys has max 2 there", "pack.Name has max 4 there")
}

func TestABuildWithoutThePassphraseChangesNothing(t *testing.T) {
	s, b := newSaga(t, warren.RoomWide), newBuild[goldPack](warren.RoomWide)
	o := s.options("ada")
	o.Passphrase = "mellon"
	stored := s.storedOnceEmpty(s.Join(b.game, o))
	_, err := s.TryJoin(newBuild[quiverPack](warren.RoomWide).game, s.options("eve"))
	wantError(t, err, warren.ErrRefused, "passphrase")
	want(t, "the bytes stored", s.storedOnceEmpty(), stored)
}
