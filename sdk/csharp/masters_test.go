package csharp_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/server"
)

// These are the twins of those in tests/Bazaar.cs.

type purse struct{ Gold int32 }

type lamp struct {
	Pos warren.Vec2 `warren:"position,min=0,max=4096,step=1"`
}

type wish struct {
	Word   string
	Gold   int32
	Member warren.MemberID
}

type reply struct {
	Text string
	Gold int `warren:"min=0,max=1000"`
}

var (
	bazaar = warren.NewGame("bazaar")
	bribes = warren.DefineRequest[label, purse](bazaar, "bribe")
	wishes = warren.DefineRequest[wish, reply](bazaar, "wish")
	lamps  = warren.DefineKind[lamp](bazaar, "lamp", warren.KindOptions{Control: warren.ZoneMaster, Local: true})
	rogues = warren.DefineKind[purse](bazaar, "rogue", warren.KindOptions{})
	purses = warren.DefineObjects[purse](bazaar, "purse", warren.ObjectOptions{Reach: warren.PerPlayer, MasterOnly: true})
	tills  = warren.DefineObjects[purse](bazaar, "till", warren.ObjectOptions{})
)

var trusting = server.Config{Trusted: []string{"bazaar"}, MasterKey: strings.Repeat("k", 32)}

func TestPlayers(t *testing.T) { tellUnder(t, runtimes[:2], "Players") }

func TestMasters(t *testing.T) {
	underEach(t, runtimes[:2], func(t *testing.T, runtime string) {
		tell(t, runtime, startServer(t, trusting), "Masters", trusting.MasterKey)
	})
}

// It passes under mono-boehm too, but that may then take a minute to exit, as it waits for a worker of its thread pool.
func TestAMasterServesGoAndCSharp(t *testing.T) {
	underEach(t, runtimes[:2], func(t *testing.T, runtime string) {
		url := startServer(t, trusting)
		cmd := story(t, runtime, url, "ServingGo", trusting.MasterKey)
		stdin := must(t, cmd.StdinPipe)
		tb := &table{T: t, other: start(cmd, nil), frame: func() {}}
		for tries := time.Tick(50 * time.Millisecond); tb.room == nil; {
			select {
			case err := <-tb.other:
				t.Fatalf("C# has ended before Go could join its room: %v", err)
			case <-tries:
				tb.room, _ = warren.Join(t.Context(), url, bazaar, warren.JoinOptions{Room: "square", Existing: true, Guest: "a secret of the gopher's"})
			}
		}
		tb.shop()
		check(t, errors.Join(tb.room.Leave(), stdin.Close(), <-tb.other))
	})
}

func ask[Q, A any](tb *table, request *warren.Request[Q, A], to warren.Target, question Q) (answer A, err error) {
	tb.Helper()
	done := false
	check(tb, request.Ask(tb.room, to, question, func(a A, e error) { answer, err, done = a, e, true }))
	tb.until(func() bool { return done })
	return answer, err
}

// shop is the other half of ServingGo in tests/Masters.cs.
func (tb *table) shop() {
	room, sharp := tb.room, warren.MemberID(0)
	grant := func(w wish) reply {
		tb.Helper()
		r, err := ask(tb, wishes, warren.ToMaster(), w)
		check(tb, err)
		return r
	}
	lamps.OnSpawn(room, func(e *warren.Entity[lamp]) {
		if e.Value().Pos.X != 10 {
			tb.Errorf("Go is sent the lamp at %v, far outside the view that the master has set", e.Value().Pos)
		}
	})

	tb.until(func() bool { return len(room.Members()) == 2 })
	for _, m := range room.Members() {
		if m.ID != room.Me() {
			sharp = m.ID
		}
	}

	if r := grant(wish{Word: "earn", Gold: 30}); r.Gold != 30 || r.Text == "" {
		tb.Errorf("the master has answered %+v, want 30 gold and a subject", r)
	}
	if _, err := ask(tb, wishes, warren.ToMaster(), wish{"give", 31, sharp}); !errors.Is(err, warren.ErrRefused) || !strings.Contains(err.Error(), "too poor") {
		tb.Errorf("giving more than it has: %v, want the master's refusal", err)
	}
	grant(wish{"give", 10, sharp})
	if mine, till := purses.Get(room, 0).Gold, tills.Get(room, 0).Gold; mine != 20 || till != 1 {
		tb.Errorf("after giving 10 of 30, Go has %d and the till %d, want 20 and 1", mine, till)
	}
	grant(wish{Word: "whisper", Gold: 1})
	tb.until(func() bool {
		return len(slices.Collect(rogues.All(room))) == 1 && len(slices.Collect(lamps.All(room))) == 1
	})
	tb.until(func() bool { // the C# player hears of the commit in its own time
		theirs, err := ask(tb, bribes, warren.To(sharp), label{bold: true})
		check(tb, err)
		return theirs.Gold == 9
	})

	grant(wish{Word: "ban", Member: sharp})
	tb.until(func() bool { return len(room.Members()) == 1 })
	grant(wish{Word: "delve"})
	tb.until(func() bool { return room.Zone().IsEncounter() })
	if r := grant(wish{Word: "earn", Gold: 1}); r.Gold != 21 {
		tb.Errorf("the encounter's master finds %d gold, want 21", r.Gold)
	}
}
