package stories_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/warren/warren"
	records "github.com/warren/warren/internal/core/room/player"
	"github.com/warren/warren/internal/lab/virtual"
)

func TestASaveFollowsItsPlayerFromRoomToRoom(t *testing.T) {
	inEveryRealm(t, wired, func(t *testing.T, s *scene) {
		first := s.Join(realm, s.guest("ada", "first"))
		s.apply(first, add(keepsakes, 0, 3))
		second := s.Join(realm, s.guest("ada", "second"))
		s.apply(second, add(keepsakes, 0, 1))
		wantError(t, s.attempt(first, add(keepsakes, 0, 10)), warren.ErrGone, "another room")

		s.Crash(second)
		s.StopServer()()
		third, bo := s.Join(realm, s.guest("ada", "third")), s.Join(realm, s.guest("bo", "third"))
		nobody := s.join("nobody")
		s.Settle()
		holds(t, keepsakes, map[int]Tally{0: {4}}, third)
		holds(t, keepsakes, map[int]Tally{}, bo)
		wantError(t, s.attempt(nobody, add(keepsakes, 0, 1)), warren.ErrRefused, "Guest")

		again := s.Join(realm, s.guest("ada", "first"))
		s.apply(again, add(keepsakes, 0, 1))
		holds(t, keepsakes, map[int]Tally{0: {5}}, again)
	})
}

func TestAJWTsSubjectHasASaveAndAGuestsSecretCannotNameIt(t *testing.T) {
	s := newCourt(t, wired)
	s.configure(byName)
	o := s.as("a subject of 16.")
	s.apply(s.Join(realm, o), add(keepsakes, 0, 3))
	o.Room, o.Guest = "saturday", "ignored beside a JWT"
	again := s.Join(realm, o)
	s.Settle()
	holds(t, keepsakes, map[int]Tally{0: {3}}, again)

	s.configure(func(s *virtual.Server) { s.Authorize = nil })
	guest := s.Join(realm, s.guest("a subject of 16.", "sunday"))
	s.Settle()
	holds(t, keepsakes, map[int]Tally{}, guest)
	_, err := s.TryJoin(realm, warren.JoinOptions{Guest: "short"})
	wantError(t, err, warren.ErrRange, "16")
}

func TestATradeIsAllOrNothing(t *testing.T) {
	c := newCourt(t, rough)
	c.serve(warren.ServeOptions{})
	ada, bo := c.arrive("ada"), c.arrive("bo")
	c.earn(ada, 10)
	want(t, "ada's coins when she has the answer", hoards.Get(ada, 0).N, 10)
	_, err := c.give(ada, Gift{To: bo.Me(), Coins: 11})
	wantError(t, err, warren.ErrRefused, "too poor")
	_, err = c.give(ada, Gift{To: bo.Me(), Coins: 4})
	must(t, err)

	c.Join(realm, c.guest("bo", "saturday"))
	_, err = c.give(ada, Gift{To: bo.Me(), Coins: 1})
	wantError(t, err, warren.ErrRefused, "another room")
	c.Settle()
	holds(t, hoards, map[int]Tally{0: {6}}, ada)
	holds(t, hoards, map[int]Tally{0: {4}}, bo)
	holds(t, taxes, map[int]Tally{0: {-10}}, ada, bo)
}

func TestAPlayerWhoseSaveIsElsewhereHoldsUpNobody(t *testing.T) {
	c := newCourt(t, wired)
	c.serve(warren.ServeOptions{})
	ada, eve := c.arrive("ada"), c.arrive("eve")
	c.Join(realm, c.guest("eve", "saturday"))
	c.Settle()
	var refused *reply
	for range 60 {
		refused = ask(t, eve, warren.ToMaster(), Gift{Coins: 1})
	}
	c.Run(tick)
	honest := ask(t, ada, warren.ToMaster(), Gift{Coins: 1})
	c.within(3*tick, "ada has her answer", honest.answered)
	must(t, honest.outcome())
	wantError(t, refused.outcome(), warren.ErrRefused, "another room")
	c.earn(c.arrive("eve"), 1)
}

func TestAMasterHasTheObjectsOfItsZonesMembersAlone(t *testing.T) {
	c := newCourt(t, wired)
	var arrivals []string
	c.play = func(r *warren.Room) func(time.Duration) error {
		r.OnMember(func(m warren.Member, _ warren.Presence) {
			if m.Zone == r.Zone() {
				arrivals = append(arrivals, fmt.Sprint(r.Zone(), hoards.Of(m.ID).Get(r, 0), quests.Of(m.ID).Get(r, 0)))
			}
		})
		return nil
	}
	c.serve(warren.ServeOptions{})
	ada, bo := c.arrive("ada"), c.arrive("bo")
	c.Settle()
	town := c.masterOf(bo)
	last := commit(t, town, add(hoards.Of(ada.Me()), 0, 5), add(quests.Of(ada.Me()), 0, 2))
	must(t, town.Move(1, ada.Me()))
	c.Settle()
	must(t, last.outcome())
	wantList(t, "arrivals", arrivals, "0 {0} {0}", "0 {0} {0}", "1 {5} {2}")
	want(t, "ada's coins at her last master", hoards.Of(ada.Me()).Get(town, 0).N, 0)
	wantError(t, c.attempt(town, add(hoards.Of(ada.Me()), 0, 1)), warren.ErrGone)
	holds(t, quests, map[int]Tally{0: {2}}, ada)
	holds(t, quests, map[int]Tally{}, bo)
}

func TestGoldIsNeverDoubledOrLost(t *testing.T) {
	t.Parallel()
	for seed := range uint64(12) {
		c := &court{scene: newScene(t, warren.Hub, virtual.Options{Seed: *storySeed + seed, Conditions: wired})}
		c.game = realm
		dice, serving := rand.New(rand.NewPCG(*storySeed, seed)), c.serve(warren.ServeOptions{})
		names := []string{"ada", "bo", "cy", "di"}
		var seats []*warren.Room
		for _, name := range names {
			seats = append(seats, c.arrive(name))
			c.earn(seats[len(seats)-1], 100)
		}
		given := 0
		for range 500 {
			r := seats[max(len(seats)-1-dice.IntN(6), 0)]
			switch roll := dice.IntN(100); {
			case roll < 2:
				c.StopServer()()
			case roll < 4:
				serving.Crash()
				serving = c.serve(warren.ServeOptions{})
			case roll < 7 && r.Update() == nil:
				c.Crash(r)
			case roll < 25:
				if r, err := c.TryJoin(realm, c.guest(names[dice.IntN(4)], fmt.Sprint("room", dice.IntN(2)))); err == nil {
					seats = append(seats, r)
				}
			case r.Update() == nil:
				gift := Gift{To: r.Members()[dice.IntN(len(r.Members()))].ID, Coins: dice.IntN(30)}
				must(t, gifts.Ask(r, warren.ToMaster(), gift, func(_ Balance, err error) {
					if err == nil {
						given++
					}
				}))
			}
			c.Run(time.Duration(dice.IntN(8)) * frame)
		}
		c.Run(5 * time.Second)
		sum := 0
		for _, name := range names {
			r := c.Join(realm, c.guest(name, "the count"))
			c.Run(tick)
			sum += hoards.Get(r, 0).N
		}
		if sum != 400 || given < 30 {
			t.Errorf("seed %d: after %d gifts there are %d coins of 400", seed, given, sum)
		}
	}
}

func TestAModeratorsBanKeepsOutOfTheRoomAndAMastersOutOfTheGame(t *testing.T) {
	for _, trusted := range []bool{false, true} {
		c := newCourt(t, wired)
		c.settings.Moderated = !trusted
		if trusted {
			c.serve(warren.ServeOptions{})
		}
		ada, bo := c.arrive("ada"), c.arrive("bo")
		c.apply(ada, add(keepsakes, 0, 1))
		judge := ada
		if trusted {
			judge = c.masterOf(ada)
		}
		wantError(t, bo.Ban(ada.Me(), time.Hour, "no reason"), warren.ErrRefused)
		must(t, judge.Ban(bo.Me(), time.Hour, "cheating"))
		c.Settle()
		wantError(t, bo.Update(), warren.ErrClosed, "cheating")
		c.StopServer()()
		c.Run(15 * time.Minute)
		_, err := c.TryJoin(realm, c.guest("bo", "friday"))
		wantError(t, err, warren.ErrRefused, "cheating")
		_, err = c.TryJoin(realm, c.guest("bo", "saturday"))
		want(t, "whether bo is kept out of other rooms", errors.Is(err, warren.ErrRefused), trusted)

		bans, err := records.Bans(c.lab.Server().Store, c.lab.Server().Store.Now())
		must(t, err)
		want(t, "bans", len(bans), 1)
		must(t, records.Lift(c.lab.Server().Store, bans[0].Key()))
		c.arrive("bo")
	}
}
