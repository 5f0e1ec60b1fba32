package js_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren"
)

// These are the twins of those in test/town.ts.

type (
	rat struct {
		Pos warren.Vec2 `warren:"position,min=0,max=4096,step=1/64"`
	}
	purse struct{ Gold, Swords int }
	offer struct {
		Price int `warren:"min=0,max=1000"`
	}
	receipt struct {
		Gold    int
		Subject string
	}
)

var (
	town   = warren.NewGame("town")
	rats   = warren.DefineKind[rat](town, "rat", warren.KindOptions{Control: warren.ZoneMaster, Local: true})
	purses = warren.DefineObjects[purse](town, "purse", warren.ObjectOptions{Reach: warren.PerPlayer, MasterOnly: true})
	buy    = warren.DefineRequest[offer, receipt](town, "buy")
	delve  = warren.DefineRequest[struct{}, struct{}](town, "delve")
)

func TestAMasterInNodeServesGoAndJavaScript(t *testing.T) {
	needPackage(t)
	url := startServer(t)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	node := exec.CommandContext(ctx, "node", "test/keeper.ts", url, masterKey)
	node.Stderr = os.Stderr
	in, inErr := node.StdinPipe()
	out, outErr := node.StdoutPipe()
	tb := table{T: t}
	tb.must(errors.Join(inErr, outErr, node.Start()))
	var gold int
	if _, err := fmt.Fscanln(out, &gold); err != nil || gold != 99 {
		t.Fatalf("the player in Node has %d gold, %v", gold, err)
	}

	// The server lets in only a build whose definitions a serving process has.
	var err error
	tb.room, err = warren.Join(ctx, url, town, warren.JoinOptions{Room: "square", Guest: "a secret of bo's, long enough"})
	tb.must(err)
	defer func() { _ = tb.room.Leave() }()
	if members := tb.room.Members(); len(members) != 2 || members[0].Name != "ada" {
		t.Errorf("the members are %+v", members)
	}
	pay := func(price int) (got receipt, err error) {
		answered := false
		tb.must(buy.Ask(tb.room, warren.ToMaster(), offer{price}, func(r receipt, e error) { got, err, answered = r, e, true }))
		tb.until("an answer", func() bool { return answered })
		return got, err
	}
	if got, err := pay(70); err != nil || got.Gold != 30 || got.Subject == "" || purses.Get(tb.room, 0) != (purse{30, 1}) {
		t.Errorf("the receipt is %+v, %v, and the purse %+v", got, err, purses.Get(tb.room, 0))
	}
	if _, err := pay(70); !errors.Is(err, warren.ErrRefused) || !strings.Contains(err.Error(), "you cannot afford it") {
		t.Errorf("a second sword: %v", err)
	}
	tb.until("the near rat alone, on the move", func() bool {
		seen := slices.Collect(rats.All(tb.room))
		return len(seen) == 1 && seen[0].Value().Pos.X == 1 && seen[0].Value().Pos.Y > 1.2
	})
	tb.must(delve.Ask(tb.room, warren.ToMaster(), struct{}{}, nil))
	tb.until("the dungeon", func() bool { return tb.room.Zone().IsEncounter() })
	if got, err := pay(30); err != nil || got.Gold != 0 {
		t.Errorf("in the dungeon the receipt is %+v, %v", got, err)
	}

	if err := errors.Join(in.Close(), node.Wait()); err != nil {
		t.Errorf("Node did not exit by itself once its signal had aborted: %v", err)
	}
}
