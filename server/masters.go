package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
)

const (
	// minMasterKey is that of a JWT's secret, since strangers can guess at both.
	minMasterKey = 32
	// limitMasterKey is the name under which a wrong key is counted and logged.
	limitMasterKey = "master-key"
	makeMasterKey  = "make one with: openssl rand -hex 32"
)

// checkTrusted is the part of [Config.check] that is about trusted games.
func (c *Config) checkTrusted() error {
	for _, game := range c.Trusted {
		if game == "" || len(game) > wire.MaxGame {
			return fmt.Errorf("--trusted (Config.Trusted) is %.100q, and must be a game's name, of 1 to %d bytes", game, wire.MaxGame)
		}
	}
	switch n := len(c.MasterKey); {
	case n == 0:
	case len(c.Trusted) == 0:
		return errors.New("there is a master key, but no game for masters to serve, so players would run them all; name one with --trusted (Config.Trusted)")
	case n < minMasterKey || n > wire.MaxMasterKey:
		return fmt.Errorf("the master key (Config.MasterKey) has %d bytes, and needs from %d to %d; %s", n, minMasterKey, wire.MaxMasterKey, makeMasterKey)
	}
	return nil
}

// checkMasterKey spares a server the key only if nothing but this machine's own programs and pages can reach it.
func (e *entrance) checkMasterKey(c *Config) error {
	var sign string
	switch {
	case len(c.Trusted) == 0 || c.MasterKey != "":
		return nil
	case !e.local:
		sign = "this server admits other machines"
	case len(c.Origins) > 0:
		sign = "--origin lets other sites' pages connect"
	default:
		return nil
	}
	return fmt.Errorf("%s, so whoever serves a --trusted game needs a key; give it with --master-key-file (Config.MasterKey), and %s", sign, makeMasterKey)
}

// trusts is for hosting.Config.
func trusts(games []string) func(game string) bool {
	trusted := map[string]bool{}
	for _, game := range games {
		trusted[wire.Fold(game)] = true
	}
	return func(game string) bool { return len(trusted) > 0 && trusted[wire.Fold(game)] }
}

// authorizeMaster is for hosting.Config. Without a key, the edge has already turned away all but this machine.
func (s *Server) authorizeMaster(key string) func(string, path.Source) error {
	want := sha256.Sum256([]byte(key)) // so that the time taken does not tell its length either
	return func(given string, from path.Source) error {
		got := sha256.Sum256([]byte(given))
		if key == "" || subtle.ConstantTimeCompare(got[:], want[:]) == 1 {
			return nil
		}
		reason := "the master key is wrong"
		if given == "" {
			reason = "serving a game here needs the server's master key"
		}
		s.refused(limitMasterKey, "from", from.Addr, "reason", reason)
		return wire.Errorf(wire.ErrRefused, "%s", reason)
	}
}
