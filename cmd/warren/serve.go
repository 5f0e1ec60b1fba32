package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/warren/warren/internal/server/keyfile"
	"github.com/warren/warren/server"
)

const defaultConsole = "127.0.0.1:7451"

// Run serves until ctx ends. The URL is all that goes to standard output.
func (c *serveCommand) Run(ctx context.Context) error {
	config, err := c.config()
	if err != nil {
		return err
	}
	collectSooner(config.MaxMemory)
	logger := c.Operating.logger()
	config.Logger = logger
	s, err := server.Start(config)
	if c.Operating.Console == nil && failedAt(err, defaultConsole) {
		config.Console = "127.0.0.1:0"
		if s, err = server.Start(config); err == nil {
			logger.Warn("the console's usual port is taken, so it has another", "usual", defaultConsole, "url", s.ConsoleURL())
		}
	}
	if err != nil {
		return err
	}
	fmt.Println(s.URL())

	<-ctx.Done()
	logger.Info("stopping", "cause", context.Cause(ctx))
	ctx, cancel := context.WithTimeout(context.Background(), c.Operating.StopTime)
	defer cancel()
	return s.Shutdown(ctx)
}

func failedAt(err error, address string) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Addr != nil && failure.Addr.String() == address
}

func (c *serveCommand) config() (server.Config, error) {
	n, a, r, l := &c.Network, &c.Admission, &c.Rooms, &c.Limits
	secret, err := a.Shared.text()
	if err != nil {
		return server.Config{}, err
	}
	masterKey, err := c.Masters.key()
	if err != nil {
		return server.Config{}, err
	}
	data, err := r.data()
	return server.Config{
		Listen: n.Listen, Domain: given(n.Domain), ACME: given(n.ACME), TLSCert: given(n.TLSCert), TLSKey: given(n.TLSKey), Plaintext: n.Plaintext,
		TrustedProxies: n.TrustedProxies, PublicUDP: n.PublicUDP, STUNPort: n.STUNPort, ICEServers: n.ICEServers,
		Open: a.Open, JWTSecret: secret, JWTKeys: a.Keys, JWTJWKS: given(a.JWKS),
		JWTAudience: given(a.Audience), JWTIssuer: given(a.Issuer), Origins: a.Origins,
		Trusted: c.Masters.Trusted, MasterKey: masterKey,
		Data: data, Database: given(r.Database), AllowUnsynced: r.AllowUnsynced, NATS: given(r.NATS),
		Advertise: r.Advertise, Keep: time.Duration(r.Keep), SeatTime: r.SeatTime,
		MaxConnections: int(l.MaxConnections), MaxJoins: int(l.MaxJoins),
		AdmissionTime: l.AdmissionTime, MaxAdmissionBytes: l.MaxAdmissionBytes.int(),
		MaxMemberBytes: l.MaxMemberBytes.int(), MaxMemberMessages: int(l.MaxMemberMessages), MaxRelayBytes: l.MaxRelayBytes.int(),
		MaxRooms: int(l.MaxRooms), MaxMemory: int64(l.MaxMemory), MaxStorage: int64(l.MaxStorage), MaxHourlyStorage: int64(l.MaxHourlyStorage),
		Lag: c.Worse.Lag, Jitter: c.Worse.Jitter, Loss: float64(c.Worse.Loss),
		Console: c.Operating.console(), ConsoleKey: given(c.Operating.ConsoleKey), Secrets: c.Operating.secrets(data),
	}, err
}

func given[T ~string](flag *T) string {
	if flag == nil {
		return ""
	}
	return string(*flag)
}

func (f *masterFlags) key() (string, error) {
	if f.KeyFile == nil {
		return given(f.Key), nil
	}
	key, err := keyfile.ReadLine(*f.KeyFile)
	if err != nil {
		return "", fmt.Errorf("the master key's file %q: %w", *f.KeyFile, err)
	}
	return key, nil
}

func (f *roomFlags) data() (string, error) {
	if f.Memory || f.Database != nil {
		return "", nil
	}
	return dataDir(f.Data)
}

func (f *operatingFlags) console() string {
	switch {
	case f.Console == nil:
		return defaultConsole
	case *f.Console == "off":
		return ""
	}
	return *f.Console
}

// secrets must outlive even a server that has no data directory: an authority
// gives out few certificates a week, and the operator has to find the console's key.
func (f *operatingFlags) secrets(data string) string {
	if f.Secrets != nil || data != "" {
		return given(f.Secrets)
	}
	usual, err := dataDir(nil)
	if err != nil {
		return "" // a server that needs them says so
	}
	return filepath.Join(usual, "secrets")
}

func (f *operatingFlags) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: f.LogLevel}
	if f.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
