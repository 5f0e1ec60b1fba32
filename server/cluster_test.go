package server_test

import (
	"cmp"
	"net"
	"strings"
	"testing"

	"github.com/warren/warren/internal/server/store/pgtest"
	"github.com/warren/warren/server"
)

func TestANodesMistakesAreNamed(t *testing.T) {
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || closed.Close() != nil {
		t.Fatal(err)
	}
	down := "postgres://ada:sesame@" + closed.Addr().String() + "/warren"
	for want, c := range map[string]server.Config{
		"failed to connect":   {},
		"must be a URL":       {Database: "host=127.0.0.1 password=sesame"},
		"cannot be read":      {Database: "postgres://ada:sesame%@127.0.0.1:bad"},
		"warren data migrate": {NATS: "nats://ada:sesame@127.0.0.1"},
		"not both":            {Data: t.TempDir()},
		"needs --advertise":   {Listen: ":0", Open: true},
		"leads to this node":  {Advertise: "node1:7450"},
		"such as wss://":      {Advertise: "ws://0.0.0.0:7450", Open: true},
		"every member":        {Advertise: "wss://ada:sesame@node1", Open: true},
	} {
		c.Database, c.Listen = cmp.Or(c.Database, down), cmp.Or(c.Listen, "127.0.0.1:0")
		if _, err := server.Start(c); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("got %v, want %q and no password", err, want)
		}
	}
}

func TestANodeTakesADatabaseThatDoesNotSyncOnlyIfTold(t *testing.T) {
	t.Parallel()
	c := server.Config{Listen: "127.0.0.1:0", Database: pgtest.Start(t, "synchronous_commit=off").URL(t)}
	if _, err := server.Start(c); err == nil || !strings.Contains(err.Error(), "--allow-unsynced") {
		t.Fatalf("got %v, want a refusal that names the flag", err)
	}
	c.AllowUnsynced = true
	s, err := server.Start(c)
	if err == nil {
		err = s.Shutdown(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
}
