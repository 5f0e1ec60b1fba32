package stories_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// The game of the stories about zones, control and commands.
type (
	marshMob struct {
		Pos  warren.Vec2 `warren:"position,min=0,max=1024,step=1/64"`
		HP   int         `warren:"min=0,max=65535"`
		Name string      `warren:"max=16"`
		Plan int         `warren:"handover"`
	}
	marshCall struct{ N int }
)

var (
	marsh        = warren.NewGame("marsh")
	marshHeroes  = warren.DefineKind[marshMob](marsh, "hero", warren.KindOptions{})
	marshToads   = warren.DefineKind[marshMob](marsh, "toad", warren.KindOptions{Control: warren.Nearest})
	marshWisps   = warren.DefineKind[marshMob](marsh, "wisp", warren.KindOptions{Control: warren.ZoneMaster})
	marshCalls   = warren.DefineEvent[marshCall](marsh, "call", warren.EventOptions{})
	marshDecrees = warren.DefineEvent[marshCall](marsh, "decree", warren.EventOptions{MasterOnly: true})

	marshWest, marshEast = at(100, 100), at(300, 100)
)

// inMarsh tells a story of the marsh in every shape of room, on a good network and a bad one.
func inMarsh(t *testing.T, story func(*testing.T, *scene)) {
	t.Run("wired", func(t *testing.T) { inMarshOn(t, wired, story) })
	t.Run("rough", func(t *testing.T) { inMarshOn(t, rough, story) })
}

func inMarshOn(t *testing.T, c virtual.Conditions, story func(*testing.T, *scene)) {
	inEveryShape(t, c, func(t *testing.T, s *scene) {
		s.game = marsh
		story(t, s)
	})
}

// forMarshLosses tells a story for each way in which a member can be lost.
func forMarshLosses(t *testing.T, story func(t *testing.T, s *scene, lose func(*warren.Room) (mend func()))) {
	for _, how := range []string{"unplugged", "frozen", "loading"} {
		t.Run(how, func(t *testing.T) {
			inMarshOn(t, wired, func(t *testing.T, s *scene) {
				story(t, s, func(r *warren.Room) func() {
					switch how {
					case "unplugged":
						return s.unplug(r)
					case "frozen":
						return s.Freeze(r)
					}
					s.lab.Member(r).Loading = true
					return func() { s.lab.Member(r).Loading = false }
				})
			})
		})
	}
}

// marshJoin joins in a zone. Any report of cheating fails the story.
func (s *scene) marshJoin(name string, z warren.ZoneID) *warren.Room {
	s.t.Helper()
	o := s.options(name)
	o.Zone = z
	r := s.Join(s.game, o)
	r.OnViolation(func(v warren.Violation) { s.t.Errorf("%s is told of cheating: %+v", name, v) })
	return r
}

// marshTrio is three members in the zones given, who have got to know each other.
func (s *scene) marshTrio(a, b, c warren.ZoneID) (ada, bo, cy *warren.Room) {
	s.t.Helper()
	ada, bo, cy = s.marshJoin("ada", a), s.marshJoin("bo", b), s.marshJoin("cy", c)
	s.Settle()
	return ada, bo, cy
}

// marshEnter moves a member, and waits until all is quiet.
func (s *scene) marshEnter(r *warren.Room, z warren.ZoneID) {
	s.t.Helper()
	must(s.t, r.Enter(z))
	s.Settle()
	want(s.t, "the zone after Enter", r.Zone(), z)
}

func marshDiary(t *testing.T, r *warren.Room) *diary {
	d := &diary{t: t}
	r.OnEnter(func(z warren.ZoneID) {
		want(t, "Zone in OnEnter", r.Zone(), z)
		d.note(r, "enters %d", z)
	})
	for _, k := range []*warren.Kind[marshMob]{marshHeroes, marshToads, marshWisps} {
		k.OnSpawn(r, func(e *warren.Entity[marshMob]) { d.note(r, "%s appears with %d", e.Value().Name, e.Value().HP) })
		k.OnChange(r, func(e *warren.Entity[marshMob], old marshMob) {
			d.note(r, "%s goes from %d to %d", e.Value().Name, old.HP, e.Value().HP)
		})
		k.OnDespawn(r, func(e *warren.Entity[marshMob]) { d.note(r, "%s vanishes", e.Value().Name) })
	}
	marshCalls.On(r, func(m warren.Message[marshCall]) { d.lines = append(d.lines, fmt.Sprint("call ", m.Value.N)) })
	return d
}

func marshHear(ev *warren.Event[marshCall], r *warren.Room) *[]int {
	heard := new([]int)
	ev.On(r, func(m warren.Message[marshCall]) { *heard = append(*heard, m.Value.N) })
	return heard
}

// marshOwnedBy checks that the members agree on an entity's owner, and that only it may write.
func marshOwnedBy(t *testing.T, k *warren.Kind[marshMob], e *warren.Entity[marshMob], owner *warren.Room, others ...*warren.Room) {
	t.Helper()
	for _, r := range append(others, owner) {
		twin := seen(t, k, r, e)
		want(t, fmt.Sprintf("the owner, to member %d", r.Me()), twin.Owner(), owner.Me())
		want(t, fmt.Sprintf("Mine, to member %d", r.Me()), twin.Mine(), r == owner)
	}
}

func TestEnteringAZoneIsAnnouncedInOrder(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 2)
		spawn(t, marshHeroes, ada, marshMob{Name: "ada", HP: 1})
		spawn(t, marshHeroes, bo, marshMob{Name: "bo", HP: 2})
		native := spawn(t, marshHeroes, cy, marshMob{Name: "cy", HP: 3})
		s.Settle()
		adaNews, boNews, cyNews := marshDiary(t, ada), marshDiary(t, bo), marshDiary(t, cy)
		var moves []string
		ada.OnMember(func(m warren.Member, p warren.Presence) {
			moves = append(moves, fmt.Sprint(m.Name, " ", p, " ", m.Zone))
		})
		ada.OnEnter(func(warren.ZoneID) {
			wantList(t, "the news of members before OnEnter", moves, "ada Moved 2")
			want(t, "cy's hero, read in OnEnter", seen(t, marshHeroes, ada, native).Value().HP, 3)
			want(t, "the master, read in OnEnter", ada.Master(), cy.Me())
		})

		must(t, ada.Enter(2))
		want(t, "the zone before OnEnter", ada.Zone(), 1)
		s.Settle()
		adaNews.reads("~bo vanishes", "~enters 2", "~cy appears with 3")
		boNews.reads("~ada vanishes")
		want(t, "lines in cy's diary", len(cyNews.lines), 1)
		want(t, "heroes with cy", count(marshHeroes.All(cy)), 2)
		want(t, "ada's zone, to bo", bo.Members()[0].Zone, 2)

		s.marshEnter(ada, 2)
		adaNews.reads()
		wantError(t, ada.Enter(1<<31), warren.ErrRefused, "2^31")
	})
}

func TestFirstUpdateEntersTheZoneOfJoining(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		const last = 1<<31 - 1
		ada := s.marshJoin("ada", last)
		spawn(t, marshToads, ada, marshMob{Name: "toad", HP: 9})
		s.Settle()
		bo := s.marshJoin("bo", last)
		news := marshDiary(t, bo)
		var masters []warren.MemberID
		bo.OnMaster(func(m warren.MemberID) { masters = append(masters, m) })
		s.Settle()
		news.reads("~enters 2147483647", "~toad appears with 9")
		wantList(t, "masters", masters, ada.Me())
	})
}

func TestHeroIsFirstSeenAsOnEnterLeftIt(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 2)
		hero := spawn(t, marshHeroes, ada, marshMob{Pos: marshWest, HP: 1})
		torch := spawn(t, marshHeroes, ada, marshMob{Name: "torch"})
		s.Settle()
		door := marshMob{Pos: marshEast, HP: 2}
		ada.OnEnter(func(warren.ZoneID) {
			must(t, hero.Set(door))
			must(t, torch.Despawn())
		})
		appeared, behind := 0, seen(t, marshHeroes, bo, hero)
		marshHeroes.OnSpawn(cy, func(*warren.Entity[marshMob]) { appeared++ })
		s.OnFrame(func() {
			for e := range marshHeroes.All(cy) {
				want(t, "the hero as drawn in the new zone", e.Smooth(), door)
			}
			want(t, "the hero in the old zone", behind.Value(), marshMob{Pos: marshWest, HP: 1})
		})
		s.marshEnter(ada, 2)
		want(t, "heroes that appeared", appeared, 1)
		want(t, "ada's hero is the same pointer", seen(t, marshHeroes, ada, hero), hero)
		want(t, "heroes left with bo", count(marshHeroes.All(bo)), 0)
		marshOwnedBy(t, marshHeroes, hero, ada, cy)
	})
}

func TestNothingOfAZoneReachesAMemberElsewhere(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		for _, k := range []*warren.Kind[marshMob]{marshHeroes, marshToads, marshWisps} {
			for range 30 {
				spawn(t, k, ada, marshMob{Pos: marshWest})
			}
		}
		s.Settle()
		s.marshEnter(cy, 2)
		news, machine := marshDiary(t, cy), s.lab.Member(cy)
		received := func() int {
			return machine.Down.Bytes() + s.lab.Member(ada).To(machine).Bytes() + s.lab.Member(bo).To(machine).Bytes()
		}
		cost := func(step func(time.Duration)) int {
			before := received()
			s.during(10*time.Second, step)
			return received() - before
		}
		s.Run(5 * time.Second)
		quiet := cost(func(time.Duration) {})
		busy := cost(func(since time.Duration) {
			near, far := ada, bo
			if since/time.Second%2 == 0 {
				near, far = bo, ada
			}
			near.SetView(viewAround(marshWest))
			far.SetView(viewAround(marshEast))
			must(t, marshCalls.Send(ada, warren.ToZone(), marshCall{}))
			for _, k := range []*warren.Kind[marshMob]{marshHeroes, marshToads, marshWisps} {
				for e := range k.Owned(ada) {
					change(t, e, func(m *marshMob) { m.HP, m.Pos = m.HP+1, circling(marshWest)(since.Seconds()) })
				}
			}
		})
		news.reads()
		if busy > quiet+quiet/10+100 {
			t.Errorf("cy received %d bytes beside a busy zone, and %d beside a quiet one", busy, quiet)
		}
	})
}

func TestThereAndBackAtOnce(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 2)
		hero := spawn(t, marshHeroes, ada, marshMob{})
		stayer := spawn(t, marshHeroes, bo, marshMob{})
		spawn(t, marshHeroes, cy, marshMob{})
		toad := spawn(t, marshToads, ada, marshMob{HP: 7})
		shown := map[*warren.Room]int{}
		for _, r := range []*warren.Room{ada, bo, cy} {
			marshHeroes.OnSpawn(r, func(*warren.Entity[marshMob]) { shown[r]++ })
			marshHeroes.OnDespawn(r, func(*warren.Entity[marshMob]) { shown[r]-- })
		}
		s.Settle()

		for frames := range 24 {
			must(t, ada.Enter(2))
			s.Run(time.Duration(frames) * frame)
			must(t, ada.Enter(1))
			change(t, hero, func(m *marshMob) { m.HP++ })
			change(t, stayer, func(m *marshMob) { m.HP++ })
			s.Settle()
			after := fmt.Sprintf(" on turning back after %d frames", frames)
			want(t, "ada's zone"+after, ada.Zone(), 1)
			want(t, "heroes shown"+after, [3]int{shown[ada], shown[bo], shown[cy]}, [3]int{2, 2, 1})
			want(t, "ada's hero"+after, seen(t, marshHeroes, bo, hero).Value(), hero.Value())
			want(t, "bo's hero"+after, seen(t, marshHeroes, ada, stayer).Value(), stayer.Value())
			here, there := seen(t, marshToads, ada, toad), seen(t, marshToads, bo, toad)
			want(t, "the toad has one owner"+after, here.Mine(), !there.Mine())
			want(t, "the toad"+after, here.Value().HP, 7)
		}
	})
}

func TestToZoneAroundAMove(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 2)
		boHeard, cyHeard := marshHear(marshDecrees, bo), marshHear(marshDecrees, cy)
		sent, n := map[warren.ZoneID][]int{}, 0
		heard := map[*warren.Room][]int{}
		for _, r := range []*warren.Room{ada, bo, cy} {
			marshCalls.On(r, func(m warren.Message[marshCall]) {
				if m.From == ada.Me() {
					heard[r] = append(heard[r], m.Value.N)
				} else {
					want(t, "the zone in which a call is heard", r.Zone(), warren.ZoneID(m.Value.N))
				}
			})
		}
		call := func() {
			must(t, marshCalls.Send(ada, warren.ToZone(), marshCall{n}))
			sent[ada.Zone()], n = append(sent[ada.Zone()], n), n+1
		}
		step := func(time.Duration) {
			call()
			must(t, marshCalls.Send(bo, warren.ToZone(), marshCall{1}))
			must(t, marshCalls.Send(cy, warren.ToZone(), marshCall{2}))
		}
		ada.OnEnter(func(warren.ZoneID) { call() })

		s.during(time.Second/2, step)
		must(t, marshDecrees.Send(ada, warren.ToZone(), marshCall{7})) // a master's last word
		must(t, ada.Enter(2))
		s.during(2*time.Second, step)
		s.Settle()
		want(t, "ada called in both zones", len(sent), 2)
		wantList(t, "calls in the old zone", heard[bo], sent[1]...)
		wantList(t, "calls in the new zone", heard[cy], sent[2]...)
		wantList(t, "ada's own calls", heard[ada], upTo(n)...)
		wantList(t, "decrees in the old zone", *boHeard, 7)
		wantList(t, "decrees in the new zone", *cyHeard)
	})
}

func TestEnterWaitsForTheServer(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, _, cy := s.marshTrio(1, 1, 2)
		hero := spawn(t, marshHeroes, ada, marshMob{})
		s.Settle()
		heal := s.Cut(ada, nil)
		must(t, ada.Enter(2))
		s.during(5*time.Second, func(time.Duration) { change(t, hero, func(m *marshMob) { m.HP++ }) })
		want(t, "the zone while cut off", ada.Zone(), 1)
		heal()
		s.Settle()
		want(t, "the zone afterwards", ada.Zone(), 2)
		want(t, "the hero", seen(t, marshHeroes, cy, hero).Value(), hero.Value())
	})
}

func TestMasterWhoGoesIsReplacedByTheLongestThere(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 2, 1)
		want(t, "the master of bo's zone", bo.Master(), bo.Me())
		var masters []warren.MemberID
		bo.OnMaster(func(m warren.MemberID) {
			want(t, "Master in OnMaster", bo.Master(), m)
			masters = append(masters, m)
		})
		s.marshEnter(bo, 1)
		s.marshEnter(ada, 3)
		want(t, "the master of ada's new zone", ada.Master(), ada.Me())
		s.marshEnter(ada, 1)
		want(t, "the master on ada's return", ada.Master(), cy.Me())
		must(t, cy.Leave())
		s.Settle()
		wantList(t, "masters", masters, ada.Me(), cy.Me(), bo.Me())
		want(t, "the last master, to ada", ada.Master(), bo.Me())
	})
}

func TestLostMasterIsReplacedAndStaysSo(t *testing.T) {
	forMarshLosses(t, func(t *testing.T, s *scene, lose func(*warren.Room) func()) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		told := map[*warren.Room][]warren.MemberID{}
		for _, r := range []*warren.Room{ada, bo, cy} {
			r.OnMaster(func(m warren.MemberID) { told[r] = append(told[r], m) })
		}
		mend := lose(ada)
		s.Run(time.Second / 2)
		mend()
		s.Run(3 * time.Second)
		want(t, "members told of a new master after a hiccup", len(told), 0)

		mend = lose(ada)
		s.within(3*time.Second, "bo is master", func() bool { return bo.Master() == bo.Me() && cy.Master() == bo.Me() })
		mend()
		s.Settle()
		for _, r := range []*warren.Room{ada, bo, cy} {
			wantList(t, fmt.Sprintf("masters, to member %d", r.Me()), told[r], bo.Me())
		}
	})
}

func TestToMasterAndMasterOnlyFollowTheMaster(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		adaHeard, boHeard, decreed := marshHear(marshCalls, ada), marshHear(marshCalls, bo), marshHear(marshDecrees, cy)
		must(t, marshCalls.Send(cy, warren.ToMaster(), marshCall{1}))
		must(t, marshDecrees.Send(ada, warren.ToZone(), marshCall{1}))
		wantError(t, marshDecrees.Send(bo, warren.ToZone(), marshCall{2}), warren.ErrRefused, "decree", "master")
		s.Settle()

		bo.OnMaster(func(warren.MemberID) { must(t, marshDecrees.Send(bo, warren.ToZone(), marshCall{3})) })
		s.marshEnter(ada, 2)
		must(t, marshCalls.Send(cy, warren.ToMaster(), marshCall{2}))
		must(t, marshCalls.Send(ada, warren.ToMaster(), marshCall{3}))
		must(t, marshDecrees.Send(ada, warren.ToAll(), marshCall{4})) // as master of its new zone
		s.Settle()
		wantList(t, "calls to ada", *adaHeard, 1, 3)
		wantList(t, "calls to bo", *boHeard, 2)
		wantList(t, "decrees", *decreed, 1, 3, 4)
	})
}
