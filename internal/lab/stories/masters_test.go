package stories_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

func TestATrustedMasterTakesNoSeatAndHearsItsZone(t *testing.T) {
	c := newCourt(t, wired)
	var heard []string
	c.play = func(r *warren.Room) func(time.Duration) error {
		r.OnMember(func(m warren.Member, p warren.Presence) { heard = append(heard, fmt.Sprint(m.Name, " ", p)) })
		cries.On(r, func(m warren.Message[Howl]) { heard = append(heard, fmt.Sprint("cry ", m.Value.N)) })
		heroes.OnSpawn(r, func(*warren.Entity[Wolf]) { heard = append(heard, "hero") })
		return nil
	}
	c.serve(warren.ServeOptions{Settings: warren.Settings{Seats: 2}})
	ada, bo := c.arrive("ada"), c.arrive("bo")
	spawn(t, heroes, ada, Wolf{})
	for n, to := range []warren.Target{warren.ToAll(), warren.ToOthers(), warren.ToZone(), warren.ToMaster(), warren.To(bo.Me())} {
		must(t, cries.Send(ada, to, Howl{N: n}))
	}
	c.Settle()
	wantList(t, "what the master heard", heard, "ada Joined", "bo Joined", "hero", "cry 0", "cry 1", "cry 2", "cry 3")

	master := c.masterOf(ada)
	want(t, "masters begun", len(c.begun), 1)
	want(t, "the moderator", ada.Moderator(), 0)
	for _, r := range []*warren.Room{ada, master} {
		want(t, "members", len(r.Members()), 2)
		want(t, "whether bo's subject is known", r.Members()[1].Subject != "", r == master)
	}
	want(t, "whether the room is a mesh, as its creator asked", ada.Members()[1].Direct, false)
	_, err := c.TryJoin(realm, c.options("cy"))
	wantError(t, err, warren.ErrRoomFull)
}

func TestAPlayerHasNoneOfAMastersRights(t *testing.T) {
	c := newCourt(t, wired)
	c.serve(warren.ServeOptions{})
	start := c.guest("ada", "friday")
	start.Zone = 7
	ada, bo := c.Join(realm, start), c.arrive("bo")
	c.Settle()
	want(t, "ada's zone", ada.Zone(), 0)
	keeper := spawn(t, keepers, c.masterOf(ada), Wolf{HP: 9})
	c.Settle()

	_, spawning := keepers.Spawn(ada, Wolf{})
	var holding error
	if err := seen(t, keepers, ada, keeper).Hold(func(err error) { holding = err }); err != nil {
		holding = err
	}
	c.Settle()
	for what, err := range map[string]error{
		"spawn": spawning, "hold": holding, "enter": ada.Enter(3), "encounter": ada.StartEncounter(), "move": ada.Move(3, bo.Me()),
		"kick": ada.Kick(bo.Me(), ""), "ban": ada.Ban(bo.Me(), time.Hour, ""), "close": ada.SetOpen(false), "view": ada.SetViewOf(bo.Me(), viewAround(at(0, 0))),
		"own gold": c.attempt(ada, add(hoards, 0, 1)), "taxes": c.attempt(ada, add(taxes, 0, 1)), "bo's things": c.attempt(ada, add(keepsakes.Of(bo.Me()), 0, 1)),
	} {
		if !errors.Is(err, warren.ErrRefused) && !errors.Is(err, warren.ErrNotOwner) {
			t.Errorf("%s: %v", what, err)
		}
	}
	c.apply(ada, add(keepsakes, 0, 1))
	want(t, "whether the keeper is still the master's", keeper.Mine(), true)
}

func TestZonesSpreadOverTheProcessesAndEndWhenTheyEmpty(t *testing.T) {
	c := newCourt(t, wired)
	c.serve(warren.ServeOptions{})
	c.serve(warren.ServeOptions{})
	loads := func() (zones []int) {
		for _, p := range c.lab.Server().Rooms().Serving() {
			zones = append(zones, p.Zones)
		}
		return zones
	}
	ada, bo, cy, di := c.arrive("ada"), c.arrive("bo"), c.arrive("cy"), c.arrive("di")
	c.Settle()
	town := c.masterOf(ada)
	must(t, town.Move(5, bo.Me()))
	must(t, town.Move(6, cy.Me()))
	must(t, town.Move(warren.NewEncounter, di.Me()))
	c.Settle()
	want(t, "whether di is in an encounter", di.Zone().IsEncounter(), true)
	for _, r := range []*warren.Room{ada, bo, cy, di} {
		want(t, "its master's zone", c.masterOf(r).Zone(), r.Zone())
	}
	wantList(t, "zones", loads(), 2, 2)
	wantError(t, town.Move(0, bo.Me()), warren.ErrGone)

	for _, r := range []*warren.Room{bo, cy, di} {
		must(t, c.masterOf(r).Move(0, r.Me()))
	}
	c.Settle()
	c.Run(time.Second)
	want(t, "zones that are left", loads()[0]+loads()[1], 1)
	want(t, "di's master", di.Master(), town.Me())
}

func TestAMasterMovesAPartyAndNobodyElse(t *testing.T) {
	c := newCourt(t, wired)
	c.serve(warren.ServeOptions{})
	ada, bo, cy := c.arrive("ada"), c.arrive("bo"), c.arrive("cy")
	c.partyOf(bo, ada)
	town := c.masterOf(ada)
	wantList(t, "ada's party", town.PartyOf(ada.Me()), bo.Me(), ada.Me())
	wantList(t, "cy's party", town.PartyOf(cy.Me()))
	must(t, town.Move(warren.NewEncounter, town.PartyOf(ada.Me())...))
	c.Settle()
	wantList(t, "who is in an encounter", []bool{ada.Zone().IsEncounter(), bo.Zone() == ada.Zone(), cy.Zone().IsEncounter()}, true, true, false)
}

func TestAZoneGoesOnElsewhereWithinThreeSeconds(t *testing.T) {
	for name, fault := range map[string]func(*virtual.Serving){
		"dies":     (*virtual.Serving).Crash,
		"hangs":    func(p *virtual.Serving) { p.Freeze() },
		"is cut":   func(p *virtual.Serving) { p.Cut() },
		"deployed": func(p *virtual.Serving) { p.Stop() },
	} {
		t.Run(name, func(t *testing.T) {
			c := newCourt(t, wired)
			first := c.serve(warren.ServeOptions{})
			ada := c.arrive("ada")
			c.serve(warren.ServeOptions{})
			c.earn(ada, 5)
			old := c.masterOf(ada)
			keeper := spawn(t, keepers, old, Wolf{Pos: at(3, 4), HP: 9})
			c.Settle()
			ada.OnMaster(func(m warren.MemberID) { want(t, "whether ada is the master", m == ada.Me(), false) })
			keepers.OnOwner(ada, func(e *warren.Entity[Wolf]) { want(t, "whether the keeper is ada's", e.Mine(), false) })

			fault(first)
			c.within(3*time.Second, "the next master runs the keeper", func() bool {
				return len(c.begun) == 2 && count(keepers.Owned(c.begun[1])) == 1 && ada.Master() == c.begun[1].Me()
			})
			want(t, "the keeper", seen(t, keepers, c.begun[1], keeper).Value(), Wolf{Pos: at(3, 4), HP: 9})
			coins, err := c.give(ada, Gift{Coins: 2})
			must(t, err)
			want(t, "ada's coins", coins, 7)
		})
	}
}

func TestAMasterThatWakesFromAHangWritesNothing(t *testing.T) {
	c := newCourt(t, wired)
	first := c.serve(warren.ServeOptions{})
	ada := c.arrive("ada")
	c.serve(warren.ServeOptions{})
	c.Settle()
	thaw := first.Freeze()
	late := commit(t, c.masterOf(ada), add(taxes, 0, 100))
	c.Run(4 * time.Second)
	thaw()
	c.Settle()
	want(t, "taxes", taxes.Get(ada, 0).N, 0)
	wantError(t, late.outcome(), warren.ErrClosed)
	want(t, "masters begun", len(c.begun), 2)
}

func TestAFailingMasterEndsAloneAndIsStartedAgainWithABackOff(t *testing.T) {
	for name, fail := range map[string]func() error{"panic": func() error { panic("the cellar floods") }, "error": func() error { return errors.New("the cellar floods") }} {
		t.Run(name, func(t *testing.T) {
			c := newCourt(t, wired)
			var starts []time.Duration
			flooding := true
			c.play = func(r *warren.Room) func(time.Duration) error {
				if r.Zone() == 0 || !flooding {
					return nil
				}
				starts = append(starts, c.lab.Now())
				return func(time.Duration) error { return fail() }
			}
			c.serve(warren.ServeOptions{})
			ada, bo := c.arrive("ada"), c.arrive("bo")
			c.Settle()
			town := c.masterOf(ada)
			must(t, town.Move(1, bo.Me()))
			c.Run(30 * time.Second)
			if n := len(starts); n < 6 || n > 10 || starts[n-1]-starts[n-2] < 6*time.Second {
				t.Errorf("the cellar's masters began at %v", starts)
			}
			want(t, "the town's master", ada.Master(), town.Me())
			want(t, "whether the log has the cause", strings.Contains(c.log.String(), "the cellar floods"), true)

			flooding = false
			c.Run(10 * time.Second)
			c.earn(bo, 1)
		})
	}
}

func TestWithoutAMasterRequestsWaitAWhileAndJoinsAreToldWhy(t *testing.T) {
	c := newCourt(t, wired)
	p := c.serve(warren.ServeOptions{})
	ada := c.arrive("ada")
	c.Settle()
	p.Crash()
	c.Run(4 * time.Second)
	want(t, "the master", ada.Master(), 0)
	_, err := c.give(ada, Gift{Coins: 1})
	wantError(t, err, warren.ErrRefused, "no master")
	_, err = c.TryJoin(realm, c.options("bo"))
	wantError(t, err, warren.ErrRefused, "no process is serving")

	waiting := ask(t, ada, warren.ToMaster(), Gift{Coins: 3})
	c.Run(5 * time.Second)
	c.serve(warren.ServeOptions{MaxZones: 1})
	c.Settle()
	must(t, waiting.outcome())
	want(t, "ada's coins", waiting.Coins, 3)

	_, err = c.TryJoin(realm, c.guest("bo", "saturday"))
	wantError(t, err, warren.ErrRefused, "MaxZones")
}

func TestOnlyTheBuildsThatAreServedArePlayed(t *testing.T) {
	s := newScene(t, warren.Hub, virtual.Options{Seed: *storySeed, Conditions: wired})
	var builds []*warren.Game
	for _, event := range []string{"old", "new", "forged"} {
		g := warren.NewGame("realm")
		warren.DefineEvent[Howl](g, event, warren.EventOptions{})
		builds = append(builds, g)
	}
	begun := map[string]int{}
	for i, g := range builds[:2] {
		s.Serve(g, func(r *warren.Room) func(time.Duration) error {
			begun[r.Name()] = i
			return nil
		})
	}
	s.Run(tick)
	s.Join(builds[0], s.guest("ada", "old"))
	s.Join(builds[1], s.guest("bo", "new"))
	want(t, "the rooms' builds", fmt.Sprint(begun), "map[new:1 old:0]")
	_, err := s.TryJoin(builds[2], s.guest("cy", "forged"))
	wantError(t, err, warren.ErrSchema, "forged")
}

func TestMastersAnswerKnocksKickAndClose(t *testing.T) {
	c := newCourt(t, wired)
	c.play = func(r *warren.Room) func(time.Duration) error {
		r.OnKnock(func(k warren.Knock) {
			if k.Name == "eve" {
				must(t, k.Refuse("not you"))
			} else {
				must(t, k.Admit())
			}
		})
		return nil
	}
	c.serve(warren.ServeOptions{Settings: warren.Settings{Moderated: true}})
	_, err := c.TryJoin(realm, c.options("eve")) // even the first to come
	wantError(t, err, warren.ErrRefused, "not you")
	ada, bo := c.arrive("ada"), c.arrive("bo")
	c.Settle()
	must(t, c.masterOf(ada).Kick(bo.Me(), "rude"))
	must(t, c.masterOf(ada).SetOpen(false))
	c.Settle()
	wantError(t, bo.Update(), warren.ErrClosed, "rude")
	_, err = c.TryJoin(realm, c.options("cy"))
	wantError(t, err, warren.ErrRefused, "closed")
}

func TestATrustedRoomOutlastsARestartOfTheServer(t *testing.T) {
	c := newCourt(t, wired)
	c.serve(warren.ServeOptions{})
	ada := c.arrive("ada")
	c.earn(ada, 5)
	keeper := spawn(t, keepers, c.masterOf(ada), Wolf{HP: 9})
	c.Settle()
	ada.OnMaster(func(m warren.MemberID) { want(t, "whether ada is the master", m == ada.Me(), false) })
	for _, outage := range []time.Duration{0, time.Second, 20 * time.Second} {
		restart := c.StopServer()
		c.Run(outage)
		restart()
		c.Settle()
		c.earn(ada, 1)
		want(t, "whether the keeper is the master's", seen(t, keepers, c.masterOf(ada), keeper).Mine(), true)
	}
	want(t, "ada's coins", hoards.Get(ada, 0).N, 8)
}

func TestWhatMastersWroteStaysTheirsWithoutTheFlag(t *testing.T) {
	c := newCourt(t, wired)
	p := c.serve(warren.ServeOptions{})
	ada := c.arrive("ada")
	c.earn(ada, 5)
	p.Crash()
	c.configure(func(s *virtual.Server) { s.Trusted = nil })
	c.Run(10 * time.Second)
	want(t, "the master", ada.Master(), 0)
	wantError(t, c.attempt(ada, add(taxes, 0, 1)), warren.ErrRefused)
	must(t, ada.Leave())
	c.Run(time.Minute)
	_, err := c.TryJoin(realm, c.guest("ada", "friday"))
	wantError(t, err, warren.ErrRefused, "--trusted")

	ada = c.Join(realm, c.guest("ada", "a room of her own"))
	c.Settle()
	want(t, "the master of her own room", ada.Master(), ada.Me())
	want(t, "ada's coins", hoards.Get(ada, 0).N, 5)
	wantError(t, c.attempt(ada, add(hoards, 0, 1000)), warren.ErrRefused, "trusted masters")
}

func TestAMasterRunsInThePlayersOwnProcessOffline(t *testing.T) {
	r, err := warren.Join(context.Background(), warren.Offline, realm, warren.JoinOptions{
		Guest: strings.Repeat("a", 16),
		Master: func(r *warren.Room) func(time.Duration) error {
			gifts.On(r, func(m warren.Message[Gift], answer func(Balance, error)) {
				done := func(err error) { answer(Balance{int(r.Zone())}, errors.Join(err, r.Move(4, m.From))) }
				if err := r.Commit(done, add(hoards.Of(m.From), 0, m.Value.Coins)); err != nil {
					done(err)
				}
			})
			return nil
		},
	})
	must(t, err)
	for zone := range []int{0, 4} {
		a := ask(t, r, warren.ToMaster(), Gift{Coins: 3})
		for deadline := time.Now().Add(time.Minute); !a.answered() || r.Zone() != 4; {
			must(t, r.Update())
			want(t, "whether there is still time", time.Now().Before(deadline), true)
		}
		must(t, a.outcome())
		want(t, "the zone whose master answered", a.Coins, 4*zone)
	}
	want(t, "coins", hoards.Get(r, 0).N, 6)
	must(t, r.Leave())
}
