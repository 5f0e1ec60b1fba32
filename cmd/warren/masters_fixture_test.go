//go:build unix

package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/server/edge/edgetest"
)

// The game "fair" is served by real processes: this test binary, started with servesVariable.
const servesVariable = "FAIR_SERVER"

type (
	// A wallet counts from startingGold, so that a new player needs no gift.
	wallet struct{ Gained int }
	offer  struct {
		Number, Gold int
		To           warren.MemberID
	}
	// A deal is a room's record of a trade, between players by their numbers.
	deal  struct{ From, To, Gold, Times int }
	pulse struct{ Process, Frames int }
)

const (
	startingGold = 100_000
	toll         = 1 // of each trade, for the room's till
)

var (
	fair    = warren.NewGame("fair")
	wallets = warren.DefineObjects[wallet](fair, "wallet", warren.ObjectOptions{Reach: warren.PerPlayer, MasterOnly: true})
	tills   = warren.DefineObjects[wallet](fair, "till", warren.ObjectOptions{MasterOnly: true})
	deals   = warren.DefineObjects[deal](fair, "deal", warren.ObjectOptions{MasterOnly: true})
	pulses  = warren.DefineKind[pulse](fair, "pulse", warren.KindOptions{Control: warren.ZoneMaster})
	offers  = warren.DefineRequest[offer, tally](fair, "offer")
	insults = warren.DefineEvent[shout](fair, "insult", warren.EventOptions{})
)

func serveFair(url string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	return warren.Serve(ctx, url, fair, warren.ServeOptions{Key: hushedText, Settings: warren.Settings{Seats: 32, Rate: 30}}, keepFair)
}

func gain(gold int) func(*wallet) error {
	return func(w *wallet) error {
		if w.Gained += gold; w.Gained < -startingGold {
			return errors.New("too poor")
		}
		return nil
	}
}

// keepFair makes each trade one commit to two players' saves and two of the room's objects, and shows that it is alive.
func keepFair(r *warren.Room) func(time.Duration) error {
	numberOf := func(id warren.MemberID) (number int) {
		for _, m := range r.Members() {
			if m.ID == id {
				number, _ = strconv.Atoi(m.Name)
			}
		}
		return number
	}
	offers.On(r, func(m warren.Message[offer], answer func(tally, error)) {
		o, from, to := m.Value, numberOf(m.From), numberOf(m.Value.To)
		done := func(err error) {
			if !errors.Is(err, warren.ErrClosed) { // which leaves the outcome unknown
				answer(tally{}, err)
			}
		}
		err := r.Commit(done, wallets.Of(m.From).Change(0, gain(-o.Gold-toll)), wallets.Of(o.To).Change(0, gain(o.Gold)), tills.Change(0, gain(toll)),
			deals.Change(o.Number, func(d *deal) error { *d = deal{from, to, o.Gold, d.Times + 1}; return nil }))
		if err != nil {
			done(err)
		}
	})
	var failure error
	insults.On(r, func(m warren.Message[shout]) { failure = r.Ban(m.From, time.Hour, m.Value.Text) })
	_, failure = pulses.Place(r, 0, pulse{})
	return func(time.Duration) error {
		for e := range pulses.Owned(r) {
			failure = errors.Join(failure, e.Set(pulse{os.Getpid(), e.Value().Frames + 1}))
		}
		return failure
	}
}

// fairFlags are those of a server that trusts the game.
func fairFlags(t *testing.T) []string {
	return []string{"--trusted=fair", "--master-key-file", edgetest.Write(t, filepath.Join(t.TempDir(), "key"), []byte(hushedText+"\n"))}
}

// startServing starts a process that serves the fair until it is signalled, or the test ends.
func startServing(t *testing.T, url string) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Env, cmd.Stderr = append(cmd.Environ(), servesVariable+"="+url), t.Output()
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return cmd
}

func kill(t *testing.T, cmd *exec.Cmd) {
	must(t, cmd.Process.Kill())
	_ = cmd.Wait() // which reports the signal
}

func asPlayer(number int, room string) warren.JoinOptions {
	name := strconv.Itoa(number)
	return warren.JoinOptions{Room: room, Name: name, Guest: "the secret of player " + name}
}

// visitFair tries until it is let in, as a game would while its servers and masters start.
func visitFair(t *testing.T, url string, o warren.JoinOptions) (r *warren.Room) {
	t.Helper()
	playUntil(t, "player "+o.Name+" is in room "+o.Room, func() bool {
		var err error
		if r, err = warren.Join(patient(t), url, fair, o); err != nil {
			t.Log(err)
		}
		return err == nil
	})
	t.Cleanup(client.Of(r).Abort)
	return r
}
