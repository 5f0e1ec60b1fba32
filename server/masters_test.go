package server

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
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
