package main

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/server"
)

// These are the twins of those in testdata/bazaar.h.

type purse struct{ Gold int32 }

type lamp struct {
	Pos warren.Vec2 `warren:"position,min=0,max=4096,step=1"`
}

type wish struct {
	Word string `warren:"max=7"`
	Gold int32
}

type reply struct {
	Text string
	Gold int32
}

var (
	bazaar = warren.NewGame("bazaar")
	bribes = warren.DefineRequest[purse, purse](bazaar, "bribe")
	wishes = warren.DefineRequest[wish, reply](bazaar, "wish")
	lamps  = warren.DefineKind[lamp](bazaar, "lamp", warren.KindOptions{Control: warren.ZoneMaster, Local: true})
	purses = warren.DefineObjects[purse](bazaar, "purse", warren.ObjectOptions{Reach: warren.PerPlayer, MasterOnly: true})
)

// keepBazaar is a master. It lights two lamps far apart, lets each member see only the first, and grants wishes.
func keepBazaar(r *warren.Room) func(time.Duration) error {
	_, near := lamps.Spawn(r, lamp{warren.Vec2{X: 10}})
	_, far := lamps.Spawn(r, lamp{warren.Vec2{X: 4000}})
	wishes.On(r, func(m warren.Message[wish], answer func(reply, error)) {
		theirs := purses.Of(m.From)
		done := func(err error) { answer(reply{Gold: theirs.Get(r, 0).Gold}, err) }
		earn := theirs.Change(0, func(p *purse) error {
			if p.Gold += m.Value.Gold; p.Gold < 0 {
				return errors.New("too poor")
			}
			return nil
		})
		switch m.Value.Word {
		case "boast":
			answer(reply{Text: "greater than C can hold"}, nil)
		case "earn":
			if err := r.Commit(done, earn); err != nil {
				done(err)
			}
		}
	})
	return func(time.Duration) error {
		for _, m := range r.Members() {
			_ = r.SetViewOf(m.ID, warren.Rect{Max: warren.Vec2{X: 50, Y: 50}}) // C fails if it is sent the far lamp
		}
		return errors.Join(near, far)
	}
}

func TestCPlaysUnderAGoMaster(t *testing.T) {
	needC(t)
	program, url := compile(t, "bazaar.c", true), startServer(t, server.Config{Trusted: []string{"bazaar"}})
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- warren.Serve(ctx, url, bazaar, warren.ServeOptions{}, keepBazaar) }()
	defer func() {
		stop()
		must(t, <-served)
	}()

	room, err := warren.Join(ctx, url, bazaar, warren.JoinOptions{Room: "square", Guest: "a secret of the gopher's"})
	must(t, err)
	defer func() { _ = room.Leave() }()
	var doubled purse
	room.OnMember(func(m warren.Member, p warren.Presence) {
		if p == warren.Joined && m.ID != room.Me() {
			must(t, bribes.Ask(room, warren.To(m.ID), purse{21}, func(answer purse, err error) {
				must(t, err)
				doubled = answer
			}))
		}
	})
	playBeside(t, command(t, program, url), room, func() {})
	if doubled.Gold != 42 {
		t.Errorf("C has answered a bribe of 21 with %d, want 42", doubled.Gold)
	}
}

func TestMastersInCServe(t *testing.T) {
	needC(t)
	key := strings.Repeat("k", 32)
	_, err := finish(command(t, compile(t, "masters.c", true), startServer(t, server.Config{Trusted: []string{"bazaar"}, MasterKey: key}), key))
	must(t, err)
}
