package stories_test

import (
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

func (s *scene) tryTicket(name, ticket string) (*warren.Room, error) {
	o := s.options(name)
	o.Ticket = ticket
	return s.TryJoin(s.game, o)
}

// rejoin starts a new process with a ticket.
func (s *scene) rejoin(name, ticket string) *warren.Room {
	s.t.Helper()
	r, err := s.tryTicket(name, ticket)
	must(s.t, err)
	return r
}

func TestATicketTakesBackAKeptSeat(t *testing.T) {
	inCrypt(t, rough, func(t *testing.T, s *scene) {
		s.settings.Seats = 3
		ada, old, cy := s.marshTrio(3, 3, 0)
		s.partyOf(old, cy)
		rex := spawn(t, hounds, old, Wolf{Name: "rex", HP: 40, Pos: at(5, 6)})
		s.apply(old, purses.Put(0, Purse{Coins: 12}))
		ticket, news := old.Ticket(), cryptDiary(t, ada)
		s.Crash(old)
		s.Run(time.Minute)
		wantList(t, "members", roster(ada), "ada in 0", "bo in 1, away", "cy in 2")

		bo := s.rejoin("bo", ticket)
		want(t, "bo's ID", bo.Me(), old.Me())
		want(t, "bo's zone", bo.Zone(), 3)
		holds(t, purses, map[int]Purse{0: {Coins: 12}}, bo)
		again, boNews := seen(t, hounds, bo, rex), cryptDiary(t, bo)
		want(t, "rex", again.Value(), rex.Value())
		want(t, "rex is bo's", again.Mine(), true)
		s.Settle()
		boNews.reads("~purse 0: 0 to 12", "enters 3", "~rex appears with 40")
		s.partyIs(bo, cy)
		wantList(t, "members", roster(ada), "ada in 0", "bo in 1", "cy in 2")

		change(t, again, func(w *Wolf) { w.HP = 30 })
		want(t, "a new hound has rex's ID", spawn(t, hounds, bo, Wolf{Name: "pup"}).ID() == rex.ID(), false)
		s.apply(bo, add(tallies, 0, 1))
		news.readsInAnyOrder("rex goes from 40 to 30", "pup appears with 0", "tally 0: 0 to 1")
	})
}

func TestATicketEndsTheSeatsOlderHolder(t *testing.T) {
	inCrypt(t, rough, func(t *testing.T, s *scene) {
		ada, old := s.pair()
		rex, heard := spawn(t, hounds, old, Wolf{HP: 40}), new([]int)
		moans.On(ada, func(m warren.Message[Howl]) { *heard = append(*heard, m.Value.N) })
		must(t, moans.Send(old, warren.ToOthers(), Howl{N: 1}))
		s.Settle()

		bo := s.rejoin("bo", old.Ticket())
		s.Settle()
		wantError(t, old.Update(), warren.ErrClosed, "ticket")
		_ = old.Leave() // it has no seat to give up
		must(t, moans.Send(bo, warren.ToOthers(), Howl{N: 2}))
		s.Settle()
		wantList(t, "members", roster(ada), "ada in 0", "bo in 1")
		wantList(t, "moans", *heard, 1, 2)
		want(t, "rex is bo's", seen(t, hounds, bo, rex).Mine(), true)
	})
}

func TestAnOlderHolderThatThawsChangesNothing(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		ada, old := s.pair()
		rex := spawn(t, hounds, old, Wolf{HP: 40})
		s.Settle()
		thaw := s.Freeze(old)
		bo := s.rejoin("bo", old.Ticket())
		s.apply(bo, add(tallies, 0, 1))

		change(t, rex, func(w *Wolf) { w.HP = 1 })
		stale := commit(t, old, tallies.Put(0, Tally{99}))
		thaw()
		s.Settle()
		wantError(t, stale.outcome(), warren.ErrClosed)
		must(t, bo.Update())
		holds(t, tallies, map[int]Tally{0: {1}}, ada, bo)
		want(t, "rex", seen(t, hounds, ada, rex).Value().HP, 40)
	})
}

func TestATicketOutlivesItsSeat(t *testing.T) {
	inCryptWith(t, virtual.Options{Conditions: wired, SeatTime: 10 * time.Second}, func(t *testing.T, s *scene) {
		s.settings.Seats = 2
		ada, old := s.pair()
		s.partyOf(ada, old)
		spawn(t, hounds, old, Wolf{})
		s.apply(old, purses.Put(0, Purse{Coins: 12}))
		s.Crash(old)
		s.Run(15 * time.Second)

		cy := s.join("cy")
		_, err := s.tryTicket("bo", old.Ticket())
		wantError(t, err, warren.ErrRoomFull)
		must(t, cy.Leave())

		bo := s.rejoin("bo", old.Ticket())
		s.Settle()
		want(t, "bo's ID", bo.Me(), old.Me())
		holds(t, purses, map[int]Purse{0: {Coins: 12}}, bo)
		want(t, "hounds", count(hounds.All(bo)), 0)
		s.partyless(ada, bo)

		pup := spawn(t, hounds, bo, Wolf{HP: 3})
		s.apply(bo, add(tallies, 0, 1))
		want(t, "the new hound", seen(t, hounds, ada, pup).Value().HP, 3)
		must(t, bo.Leave())
		want(t, "the ID of one who had no private objects", s.rejoin("cy", cy.Ticket()).Me(), cy.Me())
	})
}

func TestATicketCannotBeAltered(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	ada, bo := s.pair()
	ticket := ada.Ticket()
	want(t, "two members share a ticket", ticket == bo.Ticket(), false)
	bad := []string{"nonsense", ticket[:len(ticket)/2], ticket[1:], ticket + "AAAA", "\x00\xff\n", strings.Repeat("A", len(ticket))}
	for i := range ticket {
		other := "A"
		if strings.EqualFold(ticket[i:i+1], other) {
			other = "7"
		}
		bad = append(bad, ticket[:i]+other+ticket[i+1:])
	}
	for _, altered := range bad {
		_, err := s.tryTicket("eve", altered)
		wantError(t, err, warren.ErrRefused, "ticket")
	}
	s.Settle()
	must(t, ada.Update())
	wantList(t, "members", roster(bo), "ada in 0", "bo in 1")
}

func TestATicketIsForOneRoom(t *testing.T) {
	inCryptWith(t, virtual.Options{Conditions: wired, Keep: time.Minute}, func(t *testing.T, s *scene) {
		ada, elsewhere := s.join("ada"), s.options("bo")
		elsewhere.Room = "saturday"
		s.Join(crypt, elsewhere)
		elsewhere.Ticket = ada.Ticket()
		_, err := s.TryJoin(crypt, elsewhere)
		wantError(t, err, warren.ErrRefused, "ticket", "another room")

		must(t, ada.Leave())
		s.Run(3 * time.Minute)
		_, err = s.tryTicket("ada", ada.Ticket())
		wantError(t, err, warren.ErrNoRoom, "friday")

		cy := s.join("cy") // a new room with the old name, in which cy has ada's ID
		_, err = s.tryTicket("ada", ada.Ticket())
		wantError(t, err, warren.ErrRefused, "ticket")
		s.Settle()
		must(t, cy.Update())
	})
}

func TestPassersByLeaveNothingBehind(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	ada := s.join("ada")
	s.apply(ada, add(tallies, 0, 1))
	before := s.storedOnceEmpty(ada)

	ada = s.rejoin("ada", ada.Ticket())
	for range 300 {
		passer := s.join("a passer-by")
		spawn(t, hounds, passer, Wolf{})
		commit(t, passer, purses.Put(0, Purse{Coins: 1}))
		s.within(time.Second, "the purse is spent", commit(t, passer, purses.Put(0, Purse{}), add(tallies, 0, 1)).answered)
		must(t, passer.Leave())
	}
	wantAbout(t, "bytes stored after 300 have passed", s.storedOnceEmpty(ada), before, 32)
}

func TestAllSeeWhatATicketBringsBackFromALostDespawn(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		ada, old := s.pair()
		rex, ticket := spawn(t, hounds, old, Wolf{HP: 40}), old.Ticket()
		s.Run(3 * time.Second)
		must(t, rex.Despawn())
		s.within(time.Second, "ada has seen it go", func() bool { return count(hounds.All(ada)) == 0 })
		restart := s.StopServer()
		s.Crash(old)
		restart()
		s.Settle()

		bo := s.rejoin("bo", ticket)
		s.Settle()
		want(t, "hounds at ada", count(hounds.All(ada)), count(hounds.All(bo)))
	})
}

func TestATicketNeverBringsBackAStateFromAfterATeleportAtThePlaceBefore(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		s.settings.FarEvery = 1000
		ada := s.join("ada")
		wolf := spawn(t, wolves, ada, Wolf{Pos: at(10, 10)})
		s.Run(time.Second)
		must(t, wolf.Teleport(Wolf{Pos: at(900, 900), HP: 100}))
		s.Run(3 * tick)
		o := s.options("ada")
		o.Ticket = ada.Ticket()
		s.Crash(ada)
		again := s.Join(forest, o)
		s.Run(time.Second)
		want(t, "the wolf", seen(t, wolves, again, wolf).Value(), Wolf{Pos: at(900, 900), HP: 100})
	})
}
