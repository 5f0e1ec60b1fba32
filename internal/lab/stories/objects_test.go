package stories_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// The game of the stories about objects, commits, tickets and stored rooms.
type (
	Tally struct{ N int }
	Purse struct {
		Coins int    `warren:"min=0,max=1023"`
		Note  string `warren:"max=8"`
	}
)

var (
	crypt   = warren.NewGame("crypt")
	tallies = warren.DefineObjects[Tally](crypt, "tally", warren.ObjectOptions{})
	murals  = warren.DefineObjects[Parcel](crypt, "mural", warren.ObjectOptions{})
	urns    = warren.DefineObjects[Tally](crypt, "urn", warren.ObjectOptions{Reach: warren.PerZone})
	altars  = warren.DefineObjects[Tally](crypt, "altar", warren.ObjectOptions{Reach: warren.PerZone, MasterOnly: true})
	purses  = warren.DefineObjects[Purse](crypt, "purse", warren.ObjectOptions{Reach: warren.Private})
	secrets = warren.DefineObjects[Parcel](crypt, "secret", warren.ObjectOptions{Reach: warren.Private})
	hounds  = warren.DefineKind[Wolf](crypt, "hound", warren.KindOptions{})
	ghouls  = warren.DefineKind[Wolf](crypt, "ghoul", warren.KindOptions{Control: warren.ZoneMaster})
	moans   = warren.DefineEvent[Howl](crypt, "moan", warren.EventOptions{})
)

// inCrypt tells a story of the crypt in every shape of room.
func inCrypt(t *testing.T, c virtual.Conditions, story func(*testing.T, *scene)) {
	inCryptWith(t, virtual.Options{Conditions: c}, story)
}

func inCryptWith(t *testing.T, o virtual.Options, story func(*testing.T, *scene)) {
	inEveryShapeWith(t, o, func(t *testing.T, s *scene) {
		s.game = crypt
		story(t, s)
	})
}

// newCrypt is the scene of a story that is too long to tell in every shape.
func newCrypt(t *testing.T, mode warren.Mode) *scene {
	s := newScene(t, mode, virtual.Options{Seed: *storySeed, Conditions: wired})
	s.game = crypt
	return s
}

// A receipt is what a commit's done function has been told.
type receipt struct {
	t       *testing.T
	answers []error
}

func commit(t *testing.T, r *warren.Room, edits ...warren.Edit) *receipt {
	t.Helper()
	c := &receipt{t: t}
	must(t, r.Commit(func(err error) { c.answers = append(c.answers, err) }, edits...))
	return c
}

func (c *receipt) answered() bool { return len(c.answers) > 0 }

// outcome checks that done has run once, and returns what it was told.
func (c *receipt) outcome() error {
	c.t.Helper()
	want(c.t, "calls of done", len(c.answers), 1)
	return c.answers[0]
}

// attempt makes a commit, waits until all is quiet, and returns the error of Commit or of done.
func (s *scene) attempt(r *warren.Room, edits ...warren.Edit) error {
	s.t.Helper()
	c := &receipt{t: s.t}
	err := r.Commit(func(err error) { c.answers = append(c.answers, err) }, edits...)
	if s.Settle(); err != nil {
		want(s.t, "calls of done for a commit that was refused at once", len(c.answers), 0)
		return err
	}
	return c.outcome()
}

// apply is an attempt that must succeed.
func (s *scene) apply(r *warren.Room, edits ...warren.Edit) {
	s.t.Helper()
	must(s.t, s.attempt(r, edits...))
}

func add(o *warren.Objects[Tally], index, n int) warren.Edit {
	return o.Change(index, func(v *Tally) error { v.N += n; return nil })
}

// holds checks all the objects of a type that are not zero, for each of the members.
func holds[T comparable](t *testing.T, o *warren.Objects[T], wanted map[int]T, rooms ...*warren.Room) {
	t.Helper()
	for _, r := range rooms {
		if got := maps.Collect(o.All(r)); !maps.Equal(got, wanted) {
			t.Fatalf("member %d has %+v, want %+v", r.Me(), got, wanted)
		}
		for index, v := range wanted {
			want(t, "what Get returns", o.Get(r, index), v)
		}
	}
}

// cryptDiary is what a member is told of objects, zones and hounds.
func cryptDiary(t *testing.T, r *warren.Room) *diary {
	d := &diary{t: t}
	tallies.OnChange(r, func(i int, old, now Tally) { d.note(r, "tally %d: %d to %d", i, old.N, now.N) })
	urns.OnChange(r, func(i int, old, now Tally) { d.note(r, "urn %d: %d to %d", i, old.N, now.N) })
	purses.OnChange(r, func(i int, old, now Purse) { d.note(r, "purse %d: %d to %d", i, old.Coins, now.Coins) })
	r.OnEnter(func(z warren.ZoneID) { d.lines = append(d.lines, fmt.Sprint("enters ", z)) })
	hounds.OnSpawn(r, func(e *warren.Entity[Wolf]) { d.note(r, "%s appears with %d", e.Value().Name, e.Value().HP) })
	hounds.OnChange(r, func(e *warren.Entity[Wolf], old Wolf) {
		d.note(r, "%s goes from %d to %d", e.Value().Name, old.HP, e.Value().HP)
	})
	hounds.OnDespawn(r, func(e *warren.Entity[Wolf]) { d.note(r, "%s vanishes", e.Value().Name) })
	return d
}

func TestTheLifeOfAnObject(t *testing.T) {
	inCrypt(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		news := cryptDiary(t, bo)
		want(t, "an object that was never written", tallies.Get(ada, 7), Tally{})

		put := commit(t, ada, tallies.Put(7, Tally{3}))
		want(t, "a value that is not yet confirmed", tallies.Get(ada, 7), Tally{})
		s.Settle()
		must(t, put.outcome())
		s.apply(bo, add(tallies, 7, 2))
		s.apply(bo, tallies.Put(7, Tally{5}))
		news.reads("tally 7: 0 to 3", "tally 7: 3 to 5")

		s.apply(ada, tallies.Put(0, Tally{1}), tallies.Put(1<<31-1, Tally{2}), tallies.Put(7, Tally{}))
		news.readsInAnyOrder("tally 0: 0 to 1", "tally 2147483647: 0 to 2", "tally 7: 5 to 0")
		holds(t, tallies, map[int]Tally{0: {1}, 1<<31 - 1: {2}}, ada, bo)

		s.apply(ada, tallies.Clear())
		news.readsInAnyOrder("tally 0: 1 to 0", "tally 2147483647: 2 to 0")
		holds(t, tallies, nil, ada, bo, s.join("cy"))
	})
}

func TestObjectsChangeOnlyInUpdateAndAreCopied(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		s.lab.Member(bo).Loading = true
		data := []byte("bison")
		commit(t, ada, murals.Put(0, Parcel{data}))
		data[0] = 'X'
		s.Settle()
		want(t, "the mural before bo's Update", len(murals.Get(bo, 0).Data), 0)

		murals.OnChange(bo, func(_ int, _, now Parcel) { now.Data[1] = 'X' })
		must(t, bo.Update())
		murals.Get(bo, 0).Data[2] = 'X'
		for _, mural := range murals.All(bo) {
			mural.Data[3] = 'X'
		}
		wantError(t, s.attempt(ada, murals.Change(0, func(p *Parcel) error { p.Data[4] = 'X'; return errTooLate })), errTooLate)
		wantList(t, "murals", []string{string(murals.Get(ada, 0).Data), string(murals.Get(bo, 0).Data)}, "bison", "bison")
	})
}

func TestAnObjectMayBeAToken(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		s.game = warren.NewGame("runes")
		runes := warren.DefineObjects[Rune](s.game, "rune", warren.ObjectOptions{})
		ada, bo := s.pair()
		s.apply(ada, runes.Change(1, func(r *Rune) error { r.Power, r.Text = r.Power+2, []byte("fire"); return nil }))
		wantDeeply(t, "runes", maps.Collect(runes.All(bo)), map[int]Rune{1: {2, []byte("fire")}})
		s.apply(bo, runes.Put(1, Rune{}))
		wantDeeply(t, "runes once it is zero", maps.Collect(runes.All(ada)), map[int]Rune{})
	})
}

func TestAnObjectThatRoundsToZeroIsZero(t *testing.T) {
	type lever struct {
		Tilt float64 `warren:"step=0.25"`
		Turn warren.Quat
	}
	s := newCrypt(t, warren.Hub)
	s.game = warren.NewGame("levers")
	levers, upright := warren.DefineObjects[lever](s.game, "lever", warren.ObjectOptions{}), warren.Quat{W: 1}
	ada, bo := s.pair()
	s.apply(ada, levers.Put(0, lever{Tilt: 0.1}), levers.Put(1, lever{Tilt: 0.2}), levers.Put(2, lever{Turn: upright}))
	holds(t, levers, map[int]lever{1: {Tilt: 0.25}, 2: {Turn: upright}}, ada, bo)
}

func TestTheFirstUpdateAnnouncesObjectsInOrder(t *testing.T) {
	inCrypt(t, rough, func(t *testing.T, s *scene) {
		ada := s.marshJoin("ada", 4)
		spawn(t, hounds, ada, Wolf{Name: "rex", HP: 9})
		s.apply(ada, urns.Put(2, Tally{6}), tallies.Put(1, Tally{4}))
		s.apply(ada, add(tallies, 1, 1))

		bo := s.marshJoin("bo", 4)
		holds(t, tallies, map[int]Tally{1: {5}}, bo)
		holds(t, urns, map[int]Tally{2: {6}}, bo)
		news := cryptDiary(t, bo)
		bo.OnMember(func(m warren.Member, _ warren.Presence) {
			if m.ID != bo.Me() {
				news.note(bo, "%s joins", m.Name)
			}
		})
		moans.On(bo, func(warren.Message[Howl]) { news.lines = append(news.lines, "moan") })
		s.lab.Member(bo).Loading = true
		must(t, moans.Send(ada, warren.ToOthers(), Howl{}))
		s.Settle()
		must(t, bo.Update())
		news.reads("~ada joins", "~tally 1: 0 to 5", "enters 4", "~urn 2: 0 to 6", "~rex appears with 9", "moan")
	})
}

func TestAReconnectAnnouncesOnlyTheDifferences(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		s.apply(ada, tallies.Put(1, Tally{1}), tallies.Put(2, Tally{2}), urns.Put(0, Tally{7}))
		news, heal := cryptDiary(t, bo), s.unplug(bo)
		s.Run(3 * time.Second)
		s.apply(ada, add(tallies, 1, 10))
		s.apply(ada, urns.Clear())

		heal()
		s.Settle()
		news.reads("~tally 1: 1 to 11", "~urn 0: 7 to 0")
		s.apply(ada, add(tallies, 2, 1))
		news.reads("tally 2: 2 to 3")
	})
}

func TestAZonesObjectsStayUntilTheyAreCleared(t *testing.T) {
	inCrypt(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.marshJoin("ada", 1), s.marshJoin("bo", 2)
		s.apply(ada, urns.Put(0, Tally{1}), tallies.Put(0, Tally{9}))
		s.apply(bo, urns.Put(0, Tally{2}))
		holds(t, urns, map[int]Tally{0: {1}}, ada)
		holds(t, tallies, map[int]Tally{0: {9}}, bo)

		news := cryptDiary(t, ada)
		ada.OnEnter(func(z warren.ZoneID) { holds(t, urns, map[int]Tally{0: {int(z)}}, ada) })
		s.marshEnter(ada, 2)
		news.reads("~urn 0: 1 to 0", "enters 2", "~urn 0: 0 to 2")

		s.Run(10 * time.Second)
		s.apply(bo, urns.Clear())
		news.reads("urn 0: 2 to 0")
		s.marshEnter(ada, 1)
		news.reads("enters 1", "~urn 0: 0 to 1")
		holds(t, urns, nil, bo)
	})
}

func TestAnEncountersObjectsEndWithIt(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		ada := s.join("ada")
		s.apply(ada, urns.Put(0, Tally{1}))
		for range 2 {
			must(t, ada.StartEncounter())
			s.Settle()
			holds(t, urns, nil, ada)
			s.apply(ada, urns.Put(5, Tally{5}))
			must(t, ada.EndEncounter())
			s.Settle()
			holds(t, urns, map[int]Tally{0: {1}}, ada)
		}
	})
}

func TestEachMemberHasItsOwnPrivateObjects(t *testing.T) {
	inCrypt(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		news := cryptDiary(t, bo)
		s.apply(ada, purses.Put(0, Purse{Coins: 5}))
		s.apply(bo, purses.Put(0, Purse{Coins: 7}))
		s.marshEnter(ada, 3)
		holds(t, purses, map[int]Purse{0: {Coins: 5}}, ada)
		s.apply(ada, purses.Clear())
		holds(t, purses, map[int]Purse{0: {Coins: 7}}, bo)
		news.reads("purse 0: 0 to 7")

		must(t, bo.Leave())
		s.Settle()
		holds(t, purses, nil, ada, s.join("bo"))
	})
}

// Packets are sealed, so the proof is that too few bytes reach anyone to hold the secret.
func TestHiddenObjectsBytesNeverReachAnotherMember(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		const size = 256 << 10
		ada, bo := s.pair()
		s.apply(ada, secrets.Put(0, Parcel{noise(size)}), add(tallies, 0, 1))
		cy := s.join("cy")
		s.StopServer()()
		s.Settle()
		want(t, "ada has her secret", bytes.Equal(secrets.Get(ada, 0).Data, noise(size)), true)
		for _, r := range []*warren.Room{bo, cy} {
			m := s.lab.Member(r)
			if got := m.Down.Bytes() + s.lab.Member(ada).To(m).Bytes(); got > size/8 {
				t.Errorf("member %d was sent %d bytes", r.Me(), got)
			}
			holds(t, tallies, map[int]Tally{0: {1}}, r)
			want(t, "another's secret", len(secrets.Get(r, 0).Data), 0)
		}
	})
}

func TestObjectsAtRestCostNothing(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		traffic := func() int {
			before := s.lab.Member(bo).Down.Bytes()
			s.Run(20 * time.Second)
			return s.lab.Member(bo).Down.Bytes() - before
		}
		idle := traffic()
		s.apply(ada, numbered(tallies, 5000)...)
		wantAbout(t, "bytes with 5,000 objects", traffic(), idle, idle/5)
	})
}

// numbered sets the first n objects to 1, 2, 3 and so on.
func numbered(o *warren.Objects[Tally], n int) (edits []warren.Edit) {
	for i := range n {
		edits = append(edits, o.Put(i, Tally{i + 1}))
	}
	return edits
}

func TestJoinersOfABusyRoomNeverSeeHalfACommit(t *testing.T) {
	inCrypt(t, rough, func(t *testing.T, s *scene) {
		const accounts = 200
		ada := s.join("ada")
		s.apply(ada, murals.Put(0, Parcel{noise(100 << 10)})) // so that joining spans many commits
		turn := 0
		transfer := func() {
			turn++
			must(t, ada.Commit(nil, add(tallies, turn%accounts, turn), add(urns, turn*7%accounts, -turn)))
		}
		var joiners []*warren.Room
		balanced := func(r *warren.Room) {
			sum := 0
			for i := range accounts {
				sum += tallies.Get(r, i).N + urns.Get(r, i).N
			}
			want(t, "the sum of the accounts", sum, 0)
		}
		for range 3 {
			for range 100 {
				transfer()
			}
			s.Run(frame)
			joiners = append(joiners, s.join("joiner"))
			balanced(joiners[len(joiners)-1])
			s.during(time.Second, func(time.Duration) {
				transfer()
				for _, r := range joiners {
					balanced(r)
				}
			})
			s.lab.Member(joiners[0]).BreakStream()
		}
		s.Settle()
		holds(t, tallies, maps.Collect(tallies.All(ada)), joiners...)
		holds(t, urns, maps.Collect(urns.All(ada)), joiners...)
	})
}

func TestADownloadNeverHoldsUpMotion(t *testing.T) {
	inCrypt(t, virtual.Conditions{Lag: 20 * ms, BytesPerSecond: 100_000}, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		rex := spawn(t, hounds, ada, Wolf{})
		s.walk(rex, eastward(at(0, 0), 5))
		s.Run(time.Second)
		twin := seen(t, hounds, bo, rex)
		keepsUp := func() {
			if behind := rex.Value().Pos.X - twin.Value().Pos.X; behind > 4 {
				t.Fatalf("the hound has fallen %.1f units behind", behind)
			}
		}
		s.OnFrame(keepsUp)
		commit(t, ada, murals.Put(0, Parcel{noise(1 << 20)}))
		s.within(time.Minute, "bo has the mural", func() bool { return len(murals.Get(bo, 0).Data) > 0 })

		start := s.lab.Now()
		cy, err := s.lab.NewMember().JoinDuringPlay(crypt, s.options("cy"))
		must(t, err)
		want(t, "the download took seconds", s.lab.Now()-start > 5*time.Second, true)
		want(t, "cy has the mural", bytes.Equal(murals.Get(cy, 0).Data, noise(1<<20)), true)
	})
}

func TestAMemberAWholeQueueBehindCatchesUpOnObjects(t *testing.T) {
	heavy(t)
	s := newCrypt(t, warren.Hub)
	ada, bo := s.pair()
	s.apply(bo, tallies.Put(0, Tally{1}), tallies.Put(1, Tally{1}))
	news, thaw := cryptDiary(t, bo), s.Freeze(bo)
	for i := range 20 {
		s.apply(ada, murals.Put(0, Parcel{noise(1<<20 + i)}), tallies.Put(0, Tally{}))
	}
	late := commit(t, bo, add(tallies, 2, 1))
	thaw()
	s.Settle()
	must(t, late.outcome())
	want(t, "bo was told what he missed", slices.Contains(news.lines, "~tally 0: 1 to 0"), true)
	want(t, "bo has the last mural", bytes.Equal(murals.Get(bo, 0).Data, noise(1<<20+19)), true)
	holds(t, tallies, map[int]Tally{1: {1}, 2: {1}}, ada, bo)
}

func TestObjectsWorkOffline(t *testing.T) {
	room, err := warren.Join(context.Background(), warren.Offline, crypt, warren.JoinOptions{})
	must(t, err)
	c := commit(t, room, add(tallies, 0, 2), urns.Put(1, Tally{3}), purses.Put(0, Purse{Coins: 4}))
	for end := time.Now().Add(time.Minute); !c.answered() && time.Now().Before(end); {
		must(t, room.Update())
	}
	must(t, c.outcome())
	wantList(t, "the objects", []int{tallies.Get(room, 0).N, urns.Get(room, 1).N, purses.Get(room, 0).Coins}, 2, 3, 4)
	must(t, room.Leave())
}

func TestABadObjectIsNamed(t *testing.T) {
	moving, far := warren.NewGame("g"), warren.NewGame("g")
	warren.DefineObjects[Wolf](moving, "statue", warren.ObjectOptions{})
	wantError(t, moving.Err(), warren.ErrSchema, "statue.", "object")
	warren.DefineObjects[Tally](far, "star", warren.ObjectOptions{Reach: 256})
	wantError(t, far.Err(), warren.ErrSchema, "star", "Private")
}
