package stories_test

import (
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/lab/virtual"
)

// storedOnceEmpty has the last members leave, and returns the bytes that the room takes once it is unloaded.
func (s *scene) storedOnceEmpty(last ...*warren.Room) int {
	s.t.Helper()
	for _, r := range last {
		must(s.t, r.Leave())
	}
	s.Settle()
	s.Run(30 * time.Second)
	return int(s.lab.Server().Store.Size())
}

func TestTheServerIsRestartedForADeployUnderARunningGame(t *testing.T) {
	inCrypt(t, rough, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 2)
		s.partyOf(cy, ada)
		rex, ghoul := spawn(t, hounds, ada, Wolf{Name: "rex", HP: 40}), spawn(t, ghouls, ada, Wolf{HP: 7})
		s.apply(bo, tallies.Put(0, Tally{1}), urns.Put(0, Tally{2}), purses.Put(0, Purse{Coins: 3}))
		news := cryptDiary(t, bo)
		bo.OnMember(func(m warren.Member, p warren.Presence) { news.note(bo, "%s: presence %v", m.Name, p) })
		clock, start := bo.Now(), s.lab.Now()

		restart := s.StopServer()
		s.Run(5 * time.Second)
		restart()
		s.Settle()
		news.reads()
		wantAbout(t, "ms on the room's clock", int((bo.Now() - clock).Milliseconds()), int((s.lab.Now() - start).Milliseconds()), 100)
		s.partyIs(cy, ada)
		want(t, "the master", bo.Master(), ada.Me())
		holds(t, purses, map[int]Purse{0: {Coins: 3}}, bo)

		change(t, rex, func(w *Wolf) { w.HP = 30 })
		change(t, ghoul, func(w *Wolf) { w.HP = 6 })
		s.apply(cy, add(tallies, 0, 1))
		news.readsInAnyOrder("rex goes from 40 to 30", "tally 0: 1 to 2")

		di := s.marshJoin("di", 1)
		wantList(t, "members", roster(di), "ada in 0", "bo in 1", "cy in 2", "di in 3")
		wantAbout(t, "ms between a newcomer's clock and bo's", int((di.Now() - bo.Now()).Milliseconds()), 0, 300)
		holds(t, urns, map[int]Tally{0: {2}}, ada, bo, di)
		want(t, "the ghoul", seen(t, ghouls, di, ghoul).Value().HP, 6)
	})
}

func TestCommitsWaitForTheServer(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		restart := s.StopServer()
		first, second := commit(t, ada, add(tallies, 0, 1)), commit(t, bo, add(tallies, 0, 10))
		s.Run(time.Minute)
		want(t, "answered without a server", first.answered() || second.answered(), false)
		holds(t, tallies, nil, ada, bo)
		restart()
		s.Settle()
		must(t, first.outcome())
		must(t, second.outcome())
		holds(t, tallies, map[int]Tally{0: {11}}, ada, bo)
	})
}

func TestEveryCommitAppliesOnceHoweverOftenTheServerIsKilled(t *testing.T) {
	inCryptWith(t, virtual.Options{Conditions: rough, StoreLag: 50 * ms}, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		tallies.OnChange(bo, func(_ int, old, now Tally) { want(t, "the counter went back", now.N < old.N, false) })
		var receipts []*receipt
		for kill := range 12 {
			s.within(30*time.Second, "both are back", func() bool { return ada.Online() && bo.Online() })
			s.during(200*ms+time.Duration(kill)*37*ms, func(time.Duration) {
				for _, r := range []*warren.Room{ada, bo} {
					receipts = append(receipts, commit(t, r, add(tallies, 0, 1), add(urns, int(r.Me()), 1)))
				}
			})
			restart := s.StopServer()
			s.Run(300 * ms)
			restart()
		}
		s.Settle()
		for _, c := range receipts {
			must(t, c.outcome())
		}
		cy, n := s.join("cy"), len(receipts)
		holds(t, tallies, map[int]Tally{0: {n}}, ada, bo, cy)
		holds(t, urns, map[int]Tally{int(ada.Me()): {n / 2}, int(bo.Me()): {n / 2}}, ada, bo, cy)
	})
}

func TestWhatWasAcknowledgedOutlivesEveryProcess(t *testing.T) {
	inCryptWith(t, virtual.Options{Conditions: wired, StoreLag: 500 * ms}, func(t *testing.T, s *scene) {
		ada := s.join("ada")
		for n := range 8 {
			c := commit(t, ada, add(tallies, 0, 1), purses.Put(0, Purse{Coins: n + 1}))
			s.within(5*time.Second, "the commit is done", c.answered)
			must(t, c.outcome())
			s.Crash(ada)
			s.StopServer()()
			ada = s.rejoin("ada", ada.Ticket())
			holds(t, tallies, map[int]Tally{0: {n + 1}}, ada)
			holds(t, purses, map[int]Purse{0: {Coins: n + 1}}, ada)
		}
	})
}

func TestEntitiesOutliveTheirOwnerAndTheServer(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		old := s.join("ada")
		rex, pup := spawn(t, hounds, old, Wolf{HP: 40}), spawn(t, hounds, old, Wolf{})
		ghoul := spawn(t, ghouls, old, Wolf{HP: 7})
		s.Settle()
		change(t, rex, func(w *Wolf) { w.Pos = at(8, 9) })
		s.Run(15 * time.Second)
		change(t, rex, func(w *Wolf) { w.HP = 30 })
		must(t, pup.Despawn())
		s.Run(2 * time.Second)
		s.Crash(old)
		s.StopServer()()

		ada := s.rejoin("ada", old.Ticket())
		s.Settle()
		want(t, "rex", seen(t, hounds, ada, rex).Value(), Wolf{HP: 30, Pos: at(8, 9)})
		want(t, "hounds", count(hounds.Owned(ada)), 1)
		want(t, "the ghoul is ada's", seen(t, ghouls, ada, ghoul).Mine(), true)
	})
}

func TestNothingRollsBackWhenTheServerReturns(t *testing.T) {
	inCrypt(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		rex, pup := spawn(t, hounds, ada, Wolf{HP: 1000}), spawn(t, hounds, ada, Wolf{})
		ghoul := spawn(t, ghouls, ada, Wolf{HP: 1000})
		s.Settle()
		s.Run(2 * time.Second)
		onlyDown := func(e *warren.Entity[Wolf], old Wolf) { want(t, "a wound healed", e.Value().HP > old.HP, false) }
		for _, r := range []*warren.Room{ada, bo} {
			hounds.OnChange(r, onlyDown)
			ghouls.OnChange(r, onlyDown)
			hounds.OnSpawn(r, func(e *warren.Entity[Wolf]) { t.Errorf("hound %d came back", e.ID()) })
		}
		wound := func(time.Duration) {
			change(t, rex, func(w *Wolf) { w.HP-- })
			change(t, ghoul, func(w *Wolf) { w.HP-- })
		}
		restart := s.StopServer()
		must(t, pup.Despawn())
		s.during(5*time.Second, wound)
		restart()
		s.during(10*time.Second, wound)
		s.Settle()
		for _, r := range []*warren.Room{bo, s.join("cy")} {
			want(t, "rex", seen(t, hounds, r, rex).Value(), rex.Value())
			want(t, "the ghoul", seen(t, ghouls, r, ghoul).Value(), ghoul.Value())
			want(t, "hounds", count(hounds.All(r)), 1)
		}
	})
}

func TestAHubsMembersAreToldOfTheGapAfterARestart(t *testing.T) {
	s := newScene(t, warren.Hub, virtual.Options{Seed: *storySeed, Conditions: wired})
	ada, bo := s.pair()
	news := s.diary(bo)
	s.StopServer()()
	s.Settle()
	must(t, howls.Send(ada, warren.ToOthers(), Howl{N: 1}))
	s.Settle()
	news.reads("gap", "howl 1")
}

func TestMembersHaveTenSecondsToComeBackAfterARestart(t *testing.T) {
	inCryptWith(t, virtual.Options{Conditions: wired, SeatTime: 20 * time.Second}, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		restart := s.StopServer()
		s.Crash(bo)
		s.Run(time.Minute)
		restart()
		s.Run(9 * time.Second)
		wantList(t, "members", roster(ada), "ada in 0", "bo in 1")
		s.Run(4 * time.Second)
		wantList(t, "members", roster(ada), "ada in 0", "bo in 1, away")
		s.Run(20 * time.Second)
		wantList(t, "members", roster(ada), "ada in 0")
	})
}

func TestAnEmptyRoomIsKeptSoThatFriendsCanContinueTomorrow(t *testing.T) {
	inCryptWith(t, virtual.Options{Conditions: wired, Keep: 10 * time.Minute}, func(t *testing.T, s *scene) {
		s.settings.Seats = 2
		ada, bo := s.pair()
		rex := spawn(t, hounds, ada, Wolf{})
		s.apply(ada, tallies.Put(0, Tally{1}), urns.Put(0, Tally{2}), purses.Put(0, Purse{Coins: 3}))
		s.storedOnceEmpty(ada, bo)
		s.StopServer()()
		s.Run(8 * time.Minute)

		s.settings.Seats = 8
		o := s.options("cy")
		o.Existing = true
		cy, again := s.Join(crypt, o), s.rejoin("ada", ada.Ticket())
		want(t, "a newcomer has an old ID", cy.Me() == ada.Me() || cy.Me() == bo.Me(), false)
		want(t, "a new hound has rex's ID", spawn(t, hounds, again, Wolf{}).ID() == rex.ID(), false)
		holds(t, tallies, map[int]Tally{0: {1}}, cy, again)
		holds(t, urns, map[int]Tally{0: {2}}, cy, again)
		holds(t, purses, map[int]Purse{0: {Coins: 3}}, again)
		_, err := s.TryJoin(crypt, o)
		wantError(t, err, warren.ErrRoomFull)

		s.storedOnceEmpty(cy, again)
		s.Run(11 * time.Minute)
		_, err = s.TryJoin(crypt, o)
		wantError(t, err, warren.ErrNoRoom)
		holds(t, tallies, nil, s.join("di"))
	})
}

func TestStorageFollowsARoomsStateAndNotItsAge(t *testing.T) {
	heavy(t)
	s := newCrypt(t, warren.Hub)
	ada := s.join("ada")
	s.walk(spawn(t, hounds, ada, Wolf{}), circling(at(50, 50)))
	written, most := 0, 0
	s.during(time.Minute, func(time.Duration) {
		size := 4000 + written%97
		must(t, ada.Commit(nil, murals.Put(written%10, Parcel{noise(size)})))
		written, most = written+size, max(most, int(s.lab.Server().Store.Size()))
	})
	if most > written/10 {
		t.Errorf("a room with 40 kB of state took %d bytes, after writes of %d", most, written)
	}
}

func TestRestartsDoNotMakeAJournalGrow(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	ada := s.join("ada")
	for range 10 {
		for i := range 15 {
			commit(t, ada, murals.Put(0, Parcel{noise(4000 + i)}))
		}
		s.Settle()
		s.StopServer()()
		s.Settle()
	}
	if got := int(s.lab.Server().Store.Size()); got > 100_000 {
		t.Errorf("4 kB of objects take %d bytes", got)
	}
}

func TestATicketFromAfterABackupIsNobodyElses(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	s.storedOnceEmpty(s.join("ada"))
	store := s.lab.Server().Store
	backup := journal.Batch{Entries: store.Entries("crypt/friday"), Snapshot: true, Vacant: true}
	bo := s.join("bo")
	s.storedOnceEmpty(bo)
	store.Append("crypt/friday", backup, func(error) {})

	cy := s.join("cy")
	want(t, "cy's ID", cy.Me(), bo.Me())
	s.apply(cy, purses.Put(0, Purse{Coins: 9}))
	s.storedOnceEmpty(cy)
	o := s.options("bo")
	o.Ticket = bo.Ticket()
	_, err := s.TryJoin(crypt, o)
	wantError(t, err, warren.ErrRefused, "backup")
}

func TestAnAnswerToAKnockOutlastsTheModeratorsAbsence(t *testing.T) {
	s := newScene(t, warren.Hub, virtual.Options{Conditions: wired, StoreLag: 5 * ms})
	s.game, s.settings.Moderated = crypt, true
	ada := s.join("ada")
	heal, healAt := func() {}, time.Duration(0)
	ada.OnKnock(func(k warren.Knock) {
		heal, healAt = s.Cut(ada, nil), s.lab.Now()+3*time.Second
		must(t, k.Admit())
	})
	s.OnFrame(func() {
		if s.lab.Now() > healAt {
			heal()
		}
	})
	_, err := s.TryJoin(crypt, s.options("bo"))
	must(t, err)
}
