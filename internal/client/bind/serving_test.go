package bind

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/lab/virtual"
)

var (
	town   = warren.NewGame("town")
	purses = warren.DefineObjects[crate](town, "purse", warren.ObjectOptions{Reach: warren.PerPlayer, MasterOnly: true})
	beg    = warren.DefineRequest[crate, crate](town, "beg")
)

// A servingHost is a host that serves the town, and gives each zone a session of its own.
type servingHost struct {
	*host
	process uint32
	log     []string
}

func (k *servingHost) newSession() *host {
	h := &host{TB: k.TB, net: k.net, woken: make(chan struct{}, 1), handle: func(reply) []byte { return nil }}
	h.session = New(func(o *client.Options) client.Env {
		o.URL = k.net.Server().URL()
		return k.net.NewMember().Env()
	}, func(room uint32) {
		if room != 0 {
			h.woken <- struct{}{}
		}
	})
	k.Cleanup(h.session.Close)
	return h
}

// newServingHost returns one that has room for a single zone, that zone, and a player in Go.
func newServingHost(t *testing.T) (k *servingHost, zone *host, ada *warren.Room) {
	k = &servingHost{host: &host{TB: t, net: virtual.New(t, virtual.Options{})}}
	k.net.Server().Trusted = []string{"town"}
	k.host = k.newSession()
	coins := fields(schema.Field{Name: "coins", Type: schema.Int32, Min: "0", Max: "100"})
	game := k.must(k.call(opDefine, "town", 0, 0, 1, "purse", int(schema.PerPlayer), true, coins, 0, 1, "beg", coins, coins, 0, 0)).handle()
	k.process = k.must(k.raw(pack(opServe, game, "", "", int64(1), false, int64(0), int64(0), int64(0), 0.0))).handle()
	t.Cleanup(func() {
		k.session.Close()
		k.net.Run(4 * time.Second)
	})
	k.net.Run(time.Second)
	player := k.net.NewMember()
	player.Meanwhile = func() { // a join waits for its master's first frames
		zone = k.nextZone()
		zone.play(30)
	}
	ada, err := player.Join(town, warren.JoinOptions{Room: "square", Guest: "a secret of ada's, long enough"})
	if err != nil {
		t.Fatal(err)
	}
	return k, zone, ada
}

func (k *servingHost) nextZone() *host {
	h := k.newSession()
	for range 200 {
		got := h.must(h.call(opNextZone, k.process))
		for _, warning := range got.all(tagWarning) {
			k.log = append(k.log, warning.blobs[0])
		}
		if got.has(tagHandle) {
			h.room = got.handle()
			<-h.woken
			h.must(h.call(opPoll))
			return h
		}
		k.net.Run(virtual.Frame)
	}
	k.Fatal("no zone has begun")
	return nil
}

func TestAMasterAnswersAfterItsCommitToAPlayersSave(t *testing.T) {
	_, zone, ada := newServingHost(t)
	alms, refusal := crate{}, error(nil)
	for _, done := range []func(crate, error){func(c crate, _ error) { alms = c }, func(_ crate, err error) { refusal = err }} {
		if err := beg.Ask(ada, warren.ToMaster(), crate{7}, done); err != nil {
			t.Fatal(err)
		}
	}
	for i, q := range zone.play(30).all(tagQuestion) {
		from, asked := uint32(q.numbers[2]), q.numbers[4]
		zone.must(zone.call(opCommit, i, 0, from, editPut, int64(0), q.blobs[0]))
		zone.must(zone.call(opAnswer, 0, from, asked, pack(7.0+100*float64(i))))
	}
	if zone.play(30); alms.Coins != 7 || purses.Get(ada, 0).Coins != 7 || !errors.Is(refusal, warren.ErrRefused) {
		t.Errorf("ada was told of %v and has %v, and an answer out of range came as %v", alms, purses.Get(ada, 0), refusal)
	}
}

func TestAZoneThatFailsOrIsClosedBeginsAgain(t *testing.T) {
	k, zone, ada := newServingHost(t)
	zone.play(10)
	zone.handle = func(reply) []byte { return pack(9.0) }
	zone.must(zone.call(opCommit, 1, 0, uint32(ada.Me()), editChange, int64(0), ""))
	zone.must(zone.finish(zone.call(opEndZone, "the cellar has flooded")))
	if got := zone.call(opWorked, 1.0); got.code != codeMisuse {
		t.Errorf("a frame after the end has code %d", got.code)
	}

	zone = k.nextZone()
	if zone.play(10); purses.Get(ada, 0).Coins != 9 || len(k.log) != 1 || !strings.Contains(k.log[0], "flooded") {
		t.Errorf("ada has %v, and the log is %q", purses.Get(ada, 0), k.log)
	}
	zone.must(zone.call(opClose))
	k.net.Run(3 * time.Second)

	zone = k.nextZone()
	stops := func() bool { return zone.must(zone.call(opWorked, 1.0)).all(tagFrame)[0].numbers[1] != 0 }
	if stops() || k.call(opStopServing, k.process).code != codeOK || !stops() {
		t.Fatal("a master must be told to stop when its process is, and not before")
	}
	zone.must(zone.finish(zone.call(opEndZone, "")))
	k.net.Run(time.Second)
	if got := k.must(k.call(opNextZone, k.process)); len(got.records) > 0 {
		t.Errorf("a process that has ended replies with %+v", got.records)
	}
}
