package stories_test

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// The game of the stories about trusted masters, requests, players' saves and who sees what.
type (
	Gift struct {
		To    warren.MemberID
		Coins int
	}
	Balance struct{ Coins int }
)

var (
	realm     = warren.NewGame("realm")
	heroes    = warren.DefineKind[Wolf](realm, "hero", warren.KindOptions{})
	keepers   = warren.DefineKind[Wolf](realm, "keeper", warren.KindOptions{Control: warren.ZoneMaster})
	voles     = warren.DefineKind[Wolf](realm, "vole", warren.KindOptions{Control: warren.ZoneMaster, Local: true})
	pets      = warren.DefineKind[Wolf](realm, "pet", warren.KindOptions{Local: true})
	strays    = warren.DefineKind[Wolf](realm, "stray", warren.KindOptions{Control: warren.Nearest})
	cries     = warren.DefineEvent[Howl](realm, "cry", warren.EventOptions{})
	gifts     = warren.DefineRequest[Gift, Balance](realm, "gift")
	hoards    = warren.DefineObjects[Tally](realm, "hoard", warren.ObjectOptions{Reach: warren.PerPlayer, MasterOnly: true})
	keepsakes = warren.DefineObjects[Tally](realm, "keepsake", warren.ObjectOptions{Reach: warren.PerPlayer})
	quests    = warren.DefineObjects[Tally](realm, "quest", warren.ObjectOptions{Reach: warren.Private, MasterOnly: true})
	taxes     = warren.DefineObjects[Tally](realm, "tax", warren.ObjectOptions{MasterOnly: true})
)

// A court is a scene of the realm, and the masters that have begun in it.
type court struct {
	*scene
	begun []*warren.Room
	// play, if set, is the story's part of each master.
	play warren.MasterFunc
	log  strings.Builder
}

func newCourt(t *testing.T, c virtual.Conditions) *court {
	s := newScene(t, warren.Mesh, virtual.Options{Seed: *storySeed, Conditions: c})
	s.game = realm
	return &court{scene: s}
}

func inEveryRealm(t *testing.T, c virtual.Conditions, story func(*testing.T, *scene)) {
	inEveryShape(t, c, func(t *testing.T, s *scene) {
		s.game = realm
		story(t, s)
	})
}

var errPoor = errors.New("too poor")

// serve starts a process whose masters pass gifts on. One to nobody is from the room's taxes, which may go into debt.
func (c *court) serve(o warren.ServeOptions) *virtual.Serving {
	c.t.Helper()
	o.Logger = slog.New(slog.NewTextHandler(&c.log, nil))
	p, err := c.lab.Serve(c.game, o, func(r *warren.Room) func(time.Duration) error {
		c.begun = append(c.begun, r)
		gifts.On(r, func(m warren.Message[Gift], answer func(Balance, error)) {
			edits := []warren.Edit{add(taxes, 0, -m.Value.Coins), add(hoards.Of(m.From), 0, m.Value.Coins)}
			if m.Value.To != 0 {
				edits = []warren.Edit{hoards.Of(m.From).Change(0, pay(m.Value.Coins)), add(hoards.Of(m.Value.To), 0, m.Value.Coins)}
			}
			done := func(err error) { answer(Balance{hoards.Of(m.From).Get(r, 0).N}, err) }
			if err := r.Commit(done, edits...); err != nil {
				done(err)
			}
		})
		if c.play != nil {
			return c.play(r)
		}
		return nil
	})
	must(c.t, err)
	c.Run(tick)
	return p
}

func pay(coins int) func(*Tally) error {
	return func(v *Tally) error {
		if v.N -= coins; v.N < 0 {
			return errPoor
		}
		return nil
	}
}

// guest is the options of a player who has a save.
func (s *scene) guest(name, room string) warren.JoinOptions {
	o := s.options(name)
	o.Room, o.Guest = room, fmt.Sprintf("%16s", name)
	return o
}

func (s *scene) arrive(name string) *warren.Room {
	s.t.Helper()
	return s.Join(s.game, s.guest(name, "friday"))
}

// masterOf is the room of the master that a player has.
func (c *court) masterOf(player *warren.Room) *warren.Room {
	c.t.Helper()
	for _, r := range c.begun {
		if r.Name() == player.Name() && r.Me() == player.Master() {
			return r
		}
	}
	c.t.Fatalf("member %d has master %d, which has not begun", player.Me(), player.Master())
	return nil
}

// A reply is what a request's done function has been told.
type reply struct {
	receipt
	Balance
}

func ask(t *testing.T, r *warren.Room, to warren.Target, g Gift) *reply {
	t.Helper()
	a := &reply{receipt: receipt{t: t}}
	must(t, gifts.Ask(r, to, g, func(b Balance, err error) { a.Balance, a.answers = b, append(a.answers, err) }))
	return a
}

// give asks the master, and waits for the answer.
func (s *scene) give(r *warren.Room, g Gift) (coins int, err error) {
	s.t.Helper()
	a := ask(s.t, r, warren.ToMaster(), g)
	s.within(15*time.Second, "the master answers", a.answered)
	return a.Coins, a.outcome()
}

func (s *scene) earn(r *warren.Room, coins int) {
	s.t.Helper()
	_, err := s.give(r, Gift{Coins: coins})
	must(s.t, err)
}
