package stories_test

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

var errTooLate = errors.New("too late")

// grab takes a tally that nobody has taken, for a coin.
func grab(r *warren.Room, index int) []warren.Edit {
	return []warren.Edit{
		purses.Change(0, func(p *Purse) error { p.Coins++; return nil }),
		tallies.Change(index, func(v *Tally) error {
			if v.N != 0 {
				return errTooLate
			}
			v.N = int(r.Me())
			return nil
		}),
	}
}

func TestOfTwoWhoGrabOneMushroomExactlyOneGetsIt(t *testing.T) {
	inCrypt(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		won := map[*warren.Room]int{}
		for i := range 10 {
			winner, first, second := ada, commit(t, ada, grab(ada, i)...), commit(t, bo, grab(bo, i)...)
			s.Settle()
			if first.outcome() != nil {
				winner, first, second = bo, second, first
			}
			must(t, first.outcome())
			wantError(t, second.outcome(), errTooLate)
			won[winner]++
			for _, r := range []*warren.Room{ada, bo} {
				want(t, "who has the mushroom", tallies.Get(r, i).N, int(winner.Me()))
				want(t, "coins", purses.Get(r, 0).Coins, won[r])
			}
		}
	})
}

func TestTwoCoinsGrabbedInOneFrameAreBothKept(t *testing.T) {
	inCrypt(t, rough, func(t *testing.T, s *scene) {
		ada := s.join("ada")
		first, second, again := commit(t, ada, grab(ada, 1)...), commit(t, ada, grab(ada, 2)...), commit(t, ada, grab(ada, 1)...)
		s.Settle()
		must(t, errors.Join(first.outcome(), second.outcome()))
		wantError(t, again.outcome(), errTooLate)
		want(t, "coins", purses.Get(ada, 0).Coins, 2)
	})
}

func TestACommitAfterOneThatLosesDoesNotBuildOnIt(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		heal := s.Cut(bo, nil)
		lost, kept := commit(t, bo, grab(bo, 1)...), commit(t, bo, grab(bo, 2)...)
		s.apply(ada, grab(ada, 1)...)
		heal()
		s.Settle()
		wantError(t, lost.outcome(), errTooLate)
		must(t, kept.outcome())
		want(t, "bo's coins", purses.Get(bo, 0).Coins, 1)
	})
}

func TestARefusalNeverRestsOnAnEarlierCommitThatLoses(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		heal := s.Cut(bo, nil)
		both, one := commit(t, bo, append(grab(bo, 1), grab(bo, 2)...)...), commit(t, bo, grab(bo, 2)...)
		s.apply(ada, grab(ada, 1)...)
		heal()
		s.Settle()
		wantError(t, both.outcome(), errTooLate)
		must(t, one.outcome())
	})
}

func TestEditsRunInOrderOnEachOthersResults(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		s.apply(ada, numbered(tallies, 3)...)
		s.apply(ada, add(tallies, 5, 9), tallies.Clear(), add(tallies, 0, 4), tallies.Put(1, Tally{10}), add(tallies, 1, 1), add(tallies, 1, 1))
		holds(t, tallies, map[int]Tally{0: {4}, 1: {12}}, ada, bo)
	})
}

func TestAChangeRunsAgainOnWhatAnotherChangeRead(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		s.apply(ada, tallies.Put(0, Tally{5}))
		for i, meanwhile := range []warren.Edit{tallies.Put(0, Tally{8}), tallies.Clear()} {
			heal, price := s.Cut(bo, nil), 0
			c := commit(t, bo,
				tallies.Change(0, func(v *Tally) error { price = v.N; return nil }),
				purses.Change(0, func(p *Purse) error { p.Coins = 100 - price; return nil }))
			s.apply(ada, meanwhile)
			heal()
			s.Settle()
			must(t, c.outcome())
			want(t, "coins", purses.Get(bo, 0).Coins, []int{92, 100}[i])
		}
	})
}

func TestCommitsApplyOnceAndInOneOrderForEveryone(t *testing.T) {
	inCrypt(t, rough, func(t *testing.T, s *scene) {
		const each = 40
		rooms := s.crowd(3)
		done := make([][]int, len(rooms))
		for n := range each {
			for i, r := range rooms {
				must(t, r.Commit(func(err error) { must(t, err); done[i] = append(done[i], n) },
					murals.Change(0, func(p *Parcel) error { p.Data = append(p.Data, byte(i), byte(n)); return nil })))
			}
			if s.Run(3 * frame); n%10 == 5 {
				s.lab.Member(rooms[n%3]).BreakStream()
			}
		}
		s.Settle()
		history, applied := murals.Get(rooms[0], 0).Data, make([][]int, len(rooms))
		for at := 0; at < len(history); at += 2 {
			applied[history[at]] = append(applied[history[at]], int(history[at+1]))
		}
		for i, r := range rooms {
			wantList(t, "the history", murals.Get(r, 0).Data, history...)
			wantList(t, "a member's commits as applied", applied[i], upTo(each)...)
			wantList(t, "a member's commits as done", done[i], upTo(each)...)
		}
	})
}

func TestAFarMembersCommitLandsOnAHotCounter(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		far := s.lab.Member(cy)
		far.Up.Lag, far.Down.Lag = 200*ms, 200*ms
		added := 0
		hammer := func(time.Duration) {
			must(t, errors.Join(ada.Commit(nil, add(tallies, 0, 1)), bo.Commit(nil, add(tallies, 0, 1))))
			added += 2
		}
		s.during(time.Second, hammer)
		c := commit(t, cy, add(tallies, 0, 1_000_000))
		s.within(5*time.Second, "the far member's commit has landed", func() bool { hammer(0); return c.answered() })
		must(t, c.outcome())
		s.Settle()
		holds(t, tallies, map[int]Tally{0: {1_000_000 + added}}, ada, bo, cy)
	})
}

func TestAMemberWhoCrashesInMidContestHoldsNobodyUp(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		ada := s.join("ada")
		for runs := range 2 {
			bo, left := s.join("bo"), runs+1
			s.lab.Member(bo).Up.Lag = 200 * ms
			commit(t, bo, tallies.Change(0, func(v *Tally) error { left--; v.N++; return nil }))
			s.within(5*time.Second, "bo's change has run", func() bool { commit(t, ada, add(tallies, 0, 1)); return left <= 0 })
			s.Crash(bo)
			s.Run(500 * ms)
			s.within(3*time.Second, "ada's commit has landed", commit(t, ada, add(tallies, 0, 1)).answered)
		}
	})
}

func TestABurstOfCommitsDoesNotTakeARoundTripEach(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		var last *receipt
		for range 5000 {
			last = commit(t, ada, add(tallies, 0, 1))
		}
		s.within(5*time.Second, "the last is done", last.answered)
		s.Settle()
		holds(t, tallies, map[int]Tally{0: {5000}}, ada, bo)
	})
}

func TestDoneRunsAfterOnChangeAndMayCommit(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		ada, _ := s.pair()
		news := cryptDiary(t, ada)
		must(t, ada.Commit(func(err error) {
			news.note(ada, "done: %v, with %d", err, tallies.Get(ada, 0).N)
			commit(t, ada, add(tallies, 0, 1))
		}, add(tallies, 0, 1)))
		failed := commit(t, ada, tallies.Change(1, func(*Tally) error { return errTooLate }))
		want(t, "done ran outside Update", failed.answered(), false)
		s.Settle()
		news.reads("tally 0: 0 to 1", "done: <nil>, with 1", "tally 0: 1 to 2")
		wantError(t, failed.outcome(), errTooLate)
	})
}

func TestAnEditMayBeUsedAgainInAnyRoom(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		edits := []warren.Edit{add(tallies, 0, 1), tallies.Put(1, Tally{7})}
		s.apply(ada, edits...)
		c := commit(t, bo, edits...)
		edits[0] = tallies.Clear()
		s.Settle()
		must(t, c.outcome())
		holds(t, tallies, map[int]Tally{0: {2}, 1: {7}}, ada, bo)
	})
}

func TestABadCommitChangesNothing(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		strangers := warren.DefineObjects[Tally](warren.NewGame("elsewhere"), "stranger", warren.ObjectOptions{})
		ada, bo := s.pair()
		for _, c := range []struct {
			edit    warren.Edit
			kind    error
			mention string
		}{
			{purses.Put(0, Purse{Coins: 2000}), warren.ErrRange, "purse.Coins = 2000"},
			{purses.Put(0, Purse{Note: "far too long"}), warren.ErrRange, "purse.Note"},
			{purses.Change(0, func(p *Purse) error { p.Coins--; return nil }), warren.ErrRange, "purse.Coins = -1"},
			{tallies.Put(-1, Tally{1}), warren.ErrRange, "-1"},
			{add(tallies, -1, 1), warren.ErrRange, "-1"},
			{murals.Put(0, Parcel{make([]byte, 4<<20+1)}), warren.ErrTooLarge, "4 MiB"},
			{strangers.Put(0, Tally{1}), warren.ErrSchema, "stranger"},
		} {
			wantError(t, s.attempt(ada, add(tallies, 0, 1), c.edit), c.kind, c.mention)
		}
		want(t, "a zero Edit is refused", s.attempt(ada, warren.Edit{}) != nil, true)
		want(t, "a nil function is refused", s.attempt(ada, tallies.Change(0, nil)) != nil, true)
		want(t, "an index that cannot exist", tallies.Get(ada, -1), Tally{})
		s.apply(ada)
		s.apply(ada, add(tallies, 1, 1))
		holds(t, tallies, map[int]Tally{1: {1}}, ada, bo)
	})
}

func TestOnlyTheMasterWritesAMasterOnlyObject(t *testing.T) {
	inCrypt(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		s.apply(ada, altars.Put(0, Tally{1}))
		for _, edit := range []warren.Edit{altars.Put(0, Tally{2}), add(altars, 0, 1), altars.Clear()} {
			wantError(t, s.attempt(bo, add(tallies, 0, 1), edit), warren.ErrRefused, "altar", "master")
		}
		holds(t, tallies, nil, ada, bo)

		heal := s.unplug(ada)
		stale := commit(t, ada, altars.Put(0, Tally{99}))
		s.Settle()
		s.apply(bo, add(altars, 0, 1))
		heal()
		s.Settle()
		wantError(t, stale.outcome(), warren.ErrRefused, "master")
		holds(t, altars, map[int]Tally{0: {2}}, ada, bo)
	})
}

func TestACommitBelongsToTheZoneWhereItWasMade(t *testing.T) {
	inCrypt(t, rough, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 2)
		heal := s.Cut(ada, nil)
		c := commit(t, ada, add(urns, 0, 1))
		must(t, ada.Enter(2))
		s.apply(bo, add(urns, 0, 10))
		remove := ada.OnEnter(func(warren.ZoneID) { commit(t, ada, add(urns, 0, 5)) })
		heal()
		s.Settle()
		remove()
		must(t, c.outcome())
		holds(t, urns, map[int]Tally{0: {11}}, bo)
		holds(t, urns, map[int]Tally{0: {5}}, ada, cy)
	})
}

func TestACommitIsGoneIfThePartyMovesBeforeItCanRunAgain(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		s.partyOf(ada, bo)
		s.lab.Member(bo).Up.Lag = time.Second
		c := commit(t, bo, add(urns, 0, 1), add(tallies, 0, 1))
		commit(t, cy, add(urns, 0, 10))
		s.Run(300 * ms)
		must(t, ada.StartEncounter())
		s.Run(5 * time.Second)
		wantError(t, c.outcome(), warren.ErrGone)
		holds(t, urns, nil, ada, bo)
		holds(t, urns, map[int]Tally{0: {10}}, cy)
		holds(t, tallies, nil, ada, bo, cy)
	})
}

func TestLeaveDeliversCommits(t *testing.T) {
	inCrypt(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		commit(t, ada, tallies.Put(0, Tally{1}))
		commit(t, ada, add(tallies, 0, 1))
		must(t, ada.Leave())
		wantError(t, ada.Commit(nil, add(tallies, 0, 1)), warren.ErrClosed)
		s.Settle()
		holds(t, tallies, map[int]Tally{0: {2}}, bo)
	})
}

func TestACommitWhoseMemberLosesItsSeatEndsWithErrClosed(t *testing.T) {
	inCryptWith(t, virtual.Options{Conditions: wired, SeatTime: 10 * time.Second}, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		heal := s.unplug(bo)
		c := commit(t, bo, add(tallies, 0, 1))
		s.Run(15 * time.Second)
		want(t, "answered without the server", c.answered(), false)
		heal()
		s.Settle()
		wantError(t, bo.Update(), warren.ErrClosed)
		wantError(t, c.outcome(), warren.ErrClosed)
		holds(t, tallies, nil, ada)
	})
}

func TestTheLargestCommit(t *testing.T) {
	heavy(t)
	s := newCrypt(t, warren.Mesh)
	ada, bo := s.pair()
	half := Parcel{noise(2<<20 + 1)}
	wantError(t, s.attempt(ada, murals.Put(0, half), murals.Put(1, half)), warren.ErrTooLarge, "4 MiB")
	s.apply(ada, murals.Put(0, Parcel{noise(4 << 20)}))
	for _, r := range []*warren.Room{bo, s.join("cy")} {
		want(t, "the mural is whole", bytes.Equal(murals.Get(r, 0).Data, noise(4<<20)), true)
	}
}

func TestAFullQueueOfCommitsRefusesAtTheCall(t *testing.T) {
	heavy(t)
	s := newCrypt(t, warren.Hub)
	ada, bo := s.pair()
	heal, taken := s.Cut(ada, nil), 0
	var err error
	for ; err == nil && taken < 100; s.Run(frame) {
		if err = ada.Commit(nil, murals.Put(0, Parcel{noise(1 << 20)}), add(tallies, 0, 1)); err == nil {
			taken++
		}
	}
	wantError(t, err, warren.ErrBacklog)
	heal()
	s.Settle()
	s.apply(ada, add(tallies, 0, 1))
	holds(t, tallies, map[int]Tally{0: {taken + 1}}, ada, bo)
}

func TestTheMostObjects(t *testing.T) {
	heavy(t)
	const most, batch = 1_000_000, 100_000
	s := newCrypt(t, warren.Hub)
	ada, edits := s.join("ada"), make([]warren.Edit, batch)
	for first := 0; first < most; first += batch {
		for i := range edits {
			edits[i] = tallies.Put(first+i, Tally{1})
		}
		s.apply(ada, edits...)
	}
	wantError(t, s.attempt(ada, add(tallies, 0, 1), urns.Put(0, Tally{1})), warren.ErrTooLarge, "limit")
	s.apply(ada, purses.Put(0, Purse{Coins: 1})) // private objects have a limit of their own
	s.apply(ada, tallies.Put(most, Tally{1}), tallies.Put(1, Tally{}))

	sum := 0
	for _, v := range tallies.All(s.join("bo")) {
		sum += v.N
	}
	want(t, "the sum of a joiner's objects", sum, most)
}

func TestTheMostBytesOfObjects(t *testing.T) {
	heavy(t)
	s := newCrypt(t, warren.Hub)
	ada, large := s.join("ada"), Parcel{noise(4<<20 - 100)}
	for i := range 16 {
		s.apply(ada, murals.Put(i, large))
	}
	wantError(t, s.attempt(ada, murals.Put(16, Parcel{noise(2000)})), warren.ErrTooLarge, "64 MiB")
	s.apply(ada, murals.Put(16, Parcel{noise(2000)}), murals.Put(0, Parcel{}))
	want(t, "a joiner has the last of them", bytes.Equal(murals.Get(s.join("bo"), 15).Data, large.Data), true)
}

func TestAChangeFailsOnlyOnAValueThatStillHolds(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	ada, bo := s.pair()
	heal := s.Cut(bo, nil)
	s.apply(ada, tallies.Put(0, Tally{5}))
	spend := commit(t, bo, tallies.Change(0, func(v *Tally) error {
		if v.N--; v.N < 0 {
			return errTooLate
		}
		return nil
	}))
	s.Run(time.Second)
	want(t, "bo was answered while cut off", spend.answered(), false)
	heal()
	s.Settle()
	must(t, spend.outcome())
	want(t, "the stock", tallies.Get(ada, 0).N, 4)
}

func TestWhoeverLosesRaceAfterRaceHoldsUpNobody(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	ada, bo := s.pair()
	s.lab.Member(bo).Up.Lag = 60 * ms
	score := func(r *warren.Room, index int) *receipt {
		return commit(t, r, append(grab(r, index), add(tallies, 0, 1))...)
	}
	for index := 1; index <= 5; index++ {
		score(ada, index)
		s.within(time.Second, "bo has lost", score(bo, index).answered)
		s.within(300*ms, "ada has scored again", score(ada, 100+index).answered)
	}
}

func TestAChangeThatPanicsEndsItsCommitAlone(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	ada := s.join("ada")
	bad := commit(t, ada, murals.Change(0, func(p *Parcel) error { p.Data[3]++; return nil }))
	good := commit(t, ada, add(tallies, 0, 1))
	func() {
		defer func() { want(t, "Update panicked", recover() != nil, true) }()
		_ = ada.Update()
	}()
	s.Settle()
	wantError(t, bad.outcome(), warren.ErrRefused, "panicked")
	must(t, good.outcome())
}

func TestALostMastersCommitsAreAllRefusedAtOnce(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	ada, _ := s.pair()
	heal := s.unplug(ada)
	for index := range 500 {
		commit(t, ada, altars.Put(index, Tally{1}))
	}
	s.Run(3 * time.Second)
	heal()
	s.within(5*time.Second, "her next commit has applied", commit(t, ada, add(tallies, 0, 1)).answered)
}
