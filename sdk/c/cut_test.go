package main

import (
	"reflect"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/orders"
	"github.com/warren/warren/server"
)

// A talk is a simulation with no state.
type talk struct{}

func (*talk) WriteBits(*bitpack.Writer) {}
func (*talk) ReadBits(*bitpack.Reader)  {}
func (*talk) Step(orders.Turn)          {}

func TestWhatCCannotHoldIsNeitherLostNorRun(t *testing.T) {
	type mule struct {
		Name  string
		Marks []byte
		HP    int32
	}
	type word struct{ Text string }
	needC(t)
	game := warren.NewGame("cut")
	mules := warren.DefineKind[mule](game, "mule", warren.KindOptions{Control: warren.ZoneMaster})
	rules := orders.Define[*talk](game, "talk", orders.Options{Turn: 20 * time.Millisecond})
	says := orders.DefineOrder(rules, "say", func(*talk, warren.MemberID, word) {})

	program, url := compile(t, "cut.c", true), startServer(t, server.Config{})
	room, err := warren.Join(t.Context(), url, game, warren.JoinOptions{Room: "stable"})
	must(t, err)
	defer func() { _ = room.Leave() }()
	e, err := mules.Spawn(room, mule{"Bartholomew", []byte{1, 2, 3}, 10})
	must(t, err)
	match, err := rules.Start(room, new(talk))
	must(t, err)

	want, said := mule{"Bartholomew", []byte{2}, 13}, false
	playBeside(t, command(t, program, url), room, func() {
		if !said && e.Value().HP == want.HP && len(e.Value().Marks) == 1 {
			must(t, says.Issue(match, word{"history"}))
			must(t, says.Issue(match, word{"hi"}))
			said = true
		}
	})
	if got := e.Value(); !reflect.DeepEqual(got, want) {
		t.Fatalf("C has left the mule as %+v, want %+v", got, want)
	}
}
