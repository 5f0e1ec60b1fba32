package server

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/host"
)

const masterKey = "hunter2-0123456789abcdef0123456789"

// serveCastle runs a serving process until the test ends, or stop is called.
func serveCastle(t *testing.T, url string, o warren.ServeOptions, f warren.MasterFunc) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	o.Logger = slog.New(slog.DiscardHandler)
	go func() {
		defer close(done)
		if err := warren.Serve(ctx, url, castle, o, f); err != nil {
			t.Error(err)
		}
	}()
	stop = func() { cancel(); <-done }
	t.Cleanup(stop)
	return stop
}

func spawnRat(r *warren.Room) func(time.Duration) error {
	_, err := rats.Spawn(r, fixtureRat)
	return func(time.Duration) error { return err }
}

func TestAProcessWithTheKeyIsTheMaster(t *testing.T) {
	t.Parallel()
	s, _ := start(t, Config{Trusted: []string{"KE_ep"}, MasterKey: masterKey})
	for key, want := range map[string]string{"": "needs the server's master key", masterKey[:33]: "wrong", masterKey + "0": "wrong"} {
		err := warren.Serve(t.Context(), s.URL(), castle, warren.ServeOptions{Key: key}, spawnRat)
		if !errors.Is(err, warren.ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("with the key %q: %v, want %q", key, err, want)
		}
	}
	serveCastle(t, s.URL(), warren.ServeOptions{Key: masterKey}, spawnRat)
	ada := join(t, s, warren.JoinOptions{Room: "hall"})
	playUntil(t, "ada sees the master's rat, which is not hers", func() bool {
		for rat := range rats.All(ada) {
			return !rat.Mine()
		}
		return false
	}, ada)
}

func TestAServerThatOthersCanReachNeedsAGoodMasterKey(t *testing.T) {
	keep := []string{"keep"}
	for _, row := range []struct {
		config Config
		want   string
	}{
		{Config{Trusted: keep, Open: true}, "--master-key-file"},
		{Config{Trusted: keep, Open: true, TrustedProxies: []string{"127.0.0.1"}}, "--master-key-file"},
		{Config{Trusted: keep, JWTSecret: sharedSecret}, "--master-key-file"},
		{Config{Trusted: keep, Origins: []string{"https://a.test"}}, "--origin"},
		{Config{Trusted: keep, MasterKey: "hunter2"}, "has 7 bytes"},
		{Config{Trusted: keep, MasterKey: masterKey, Open: true, Listen: ":0"}, "the master key would cross the network in the clear"},
		{Config{Trusted: keep, MasterKey: masterKey, Open: true, Database: "postgres://127.0.0.1:1", Advertise: "ws://a.test"}, "in the clear"},
		{Config{MasterKey: masterKey}, "--trusted"},
		{Config{Trusted: []string{""}}, "a game's name"},
	} {
		if _, err := Start(row.config); err == nil || !strings.Contains(err.Error(), row.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: %v, want %q", row.config, err, row.want)
		}
	}
}

var trunkMasters = flag.Int("trunk-masters", 30, "how many masters one serving process has")

// The limit leaves room for the players, and for one more connection.
func TestOneConnectionCarriesManyMastersThroughARestart(t *testing.T) {
	t.Parallel()
	n := *trunkMasters
	c := Config{Listen: freeAddress(t), Data: t.TempDir(), Trusted: []string{"keep"}, MaxConnections: n + 1}
	s, _ := start(t, c)
	var begun atomic.Int64
	stop := serveCastle(t, s.URL(), warren.ServeOptions{}, func(r *warren.Room) func(time.Duration) error {
		begun.Add(1)
		return spawnRat(r)
	})
	var players []*warren.Room
	for i := range n {
		players = append(players, join(t, s, warren.JoinOptions{Room: fmt.Sprint("hall ", i)}))
		defer client.Of(players[i]).Abort()
	}
	served := func() bool {
		masters := 0
		s.rooms.Survey(func(_ string, _ time.Duration, h *host.Host) {
			for _, m := range h.Sitters() {
				if m.Process != 0 {
					masters++
				}
			}
		})
		return masters == n && !slices.ContainsFunc(players, func(r *warren.Room) bool { return len(slices.Collect(rats.All(r))) == 0 })
	}
	playUntil(t, "every player sees a master's rat", served, players...)

	must(t, s.Shutdown(t.Context()))
	s, _ = start(t, c)
	restarted := time.Now()
	playUntil(t, "every room has a master again", served, players...)
	t.Logf("%d masters are back after %v, and %d have begun in all", n, time.Since(restarted).Round(time.Millisecond), begun.Load())

	stop()
	playUntil(t, "the process has handed every zone back", func() bool {
		return len(s.rooms.Serving()) == 0 && !slices.ContainsFunc(players, func(r *warren.Room) bool { return r.Master() != 0 })
	}, players...)
}

func TestAMasterThatHangsStallsNoOtherZoneOfItsProcess(t *testing.T) {
	t.Parallel()
	s, _ := start(t, Config{Trusted: []string{"keep"}})
	var hung atomic.Bool
	var commits atomic.Int64
	released := make(chan struct{})
	defer close(released)
	serveCastle(t, s.URL(), warren.ServeOptions{}, func(r *warren.Room) func(time.Duration) error {
		return func(time.Duration) error {
			return r.Commit(func(err error) {
				if r.Name() == "quick" && err == nil && hung.Load() {
					commits.Add(1)
				}
			}, levels.Change(0, func(l *level) error {
				if l.Seed++; r.Name() == "slow" && l.Seed > 5 {
					hung.Store(true)
					<-released
				}
				return nil
			}))
		}
	})
	ada, bo := join(t, s, warren.JoinOptions{Room: "quick"}), join(t, s, warren.JoinOptions{Room: "slow"})
	playUntil(t, "the other zone commits", func() bool { return commits.Load() >= 10 }, ada, bo)
}

func TestTheMasterKeyIsInNoLog(t *testing.T) {
	t.Parallel()
	var log sharedLog
	s, _ := start(t, Config{Trusted: []string{"keep"}, MasterKey: masterKey, Logger: log.logger()})
	err := warren.Serve(t.Context(), s.URL(), castle, warren.ServeOptions{Key: masterKey + "\n", Logger: log.logger()}, spawnRat)
	serveCastle(t, s.URL(), warren.ServeOptions{Key: masterKey}, spawnRat)
	join(t, s, warren.JoinOptions{Room: "hall"})
	if all := log.String() + err.Error(); strings.Contains(all, "hunter2") || !strings.Contains(all, "limit=master-key") {
		t.Errorf("want the refusal, and not the key:\n%s", all)
	}
}

func TestAServerWithoutAKeyTakesNoProcessByWayOfAProxy(t *testing.T) {
	t.Parallel()
	s, host := start(t, Config{Trusted: []string{"keep"}})
	proxy := httptest.NewServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: host}))
	defer proxy.Close()
	err := warren.Serve(t.Context(), "ws://"+proxy.Listener.Addr().String(), castle, warren.ServeOptions{}, spawnRat)
	if !errors.Is(err, warren.ErrRefused) || !strings.Contains(err.Error(), "only its own machine") || len(s.rooms.Serving()) != 0 {
		t.Errorf("through a proxy: %v", err)
	}
}
