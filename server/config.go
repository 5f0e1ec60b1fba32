package server

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"path/filepath"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path/iceserver"
	"github.com/warren/warren/internal/server/edge"
	"github.com/warren/warren/internal/server/hosting"
)

// Config mirrors the flags of "warren serve". The zero Config serves this machine alone.
type Config struct {
	// Listen is the host and port for both WebSocket and UDP; the default is
	// 127.0.0.1:7450, or :443 with ACME. Port 0 picks one that is free for both.
	Listen string
	// Domain is the name by which players reach the server. Its certificate comes by ACME or from TLSCert, or is a proxy's.
	Domain string
	// ACME gets and renews the certificate of Domain, whose TCP port 443 must lead here. It is "letsencrypt",
	// "letsencrypt-staging" or the URL of an authority's directory. To name an authority is to accept its terms.
	ACME string
	// TLSCert is a PEM file with a certificate chain, which makes the server speak wss://. TLSKey
	// is its key's file, if that is another. Both are read again when they change.
	TLSCert, TLSKey string
	// Plaintext lets a server take JWTs and the MasterKey from other machines without TLS.
	Plaintext bool
	// TrustedProxies are the addresses and networks, such as "127.0.0.1" and
	// "10.0.0.0/8", whose X-Forwarded-For says who is connecting.
	TrustedProxies []string
	// PublicUDP is where members reach the UDP port, as "host:port" or ":port", if
	// that is not the host and port of their URL. A name is looked up once, by Start.
	PublicUDP string

	// JWTSecret, of at least 32 bytes, checks JWTs that are signed with HS256, HS384 or HS512. JWTKeys are
	// PEM files of RSA, ECDSA and Ed25519 public keys, and JWTJWKS is the URL of a login service's.
	// Files and URL are read again as the keys rotate. With any of the three, every player needs a JWT.
	JWTSecret string
	JWTKeys   []string
	JWTJWKS   string
	// JWTAudience must be in a JWT's aud, and JWTIssuer must be its iss; JWTJWKS needs both. Without
	// the first, a JWT that has an aud is refused. Without the second, so is one that has an iss,
	// unless JWTSecret signed it.
	JWTAudience, JWTIssuer string
	// Open lets other machines in without a key for JWTs, directly or by a proxy. Anyone who
	// can reach the server may then create and join rooms. With a key it admits nobody more.
	Open bool
	// Origins are the web pages that may connect, besides those from loopback and from the server's
	// own names and addresses: "https://game.example.com", "https://*.example.com" for
	// its subdomains, or "*" for all.
	Origins []string

	// Trusted names the games whose zones' masters are processes that call warren.Serve, and never players.
	Trusted []string
	// MasterKey, of at least 32 bytes, is what those processes must bring, and travels only where a JWT may.
	// It may be empty if the server admits only this machine, and has no Origins.
	MasterKey string

	// Data is the directory where rooms outlive the server. It is created if need be, and
	// serves one server at a time. If it is empty, nothing is written anywhere: rooms are
	// kept in memory, and end with the server.
	Data string
	// Secrets is the directory for the console's key and what ACME gets. The default is "secrets" in Data.
	Secrets string
	// Keep is how long any room is kept once its last member has left. By default one with objects
	// is kept until its game's Settings.Keep says otherwise, and any other for a week of the server's running time.
	Keep time.Duration
	// SeatTime is how long a member who is out of reach keeps its seat; the default is 2 minutes.
	SeatTime time.Duration
	// STUNPort, if not 0, is a second UDP port that answers only STUN. Play does not
	// use it; with it, "warren doctor" can tell whether a NAT keeps its mapping.
	STUNPort int
	// ICEServers are further STUN and TURN servers for the members of a mesh, such as
	// "stun:host:3478" and "turn:user:password@host:3478", in at most 1,500 bytes
	// together. Every member is given them, passwords included.
	ICEServers []string
	// Console is the loopback address of the operator's pages, metrics and profiles. If it is empty there are none.
	Console string
	// ConsoleKey, of at least 16 bytes, is the console's password. If it is empty, a server that admits
	// other machines makes one, and keeps it in Secrets as console.key. See [Server.ConsoleKey].
	ConsoleKey string

	// Database makes this server a node of a cluster, whose rooms are kept in
	// the PostgreSQL at this postgres:// URL. Data must then be empty.
	Database string
	// AllowUnsynced accepts a Database that acknowledges commits before they are on disk, so that its crash may lose some.
	AllowUnsynced bool
	// NATS must be empty. If it is not, Start fails, and says how to move that cluster's rooms to a Database.
	NATS string
	// Advertise is the URL by which members reach this node and no other. The default is [Server.URL].
	Advertise string

	// MaxRooms are hosted at once; the default is 20,000.
	MaxRooms int
	// MaxMemory is the bytes that the server keeps within, by refusing or slowing whoever takes
	// most. It is at least 128 MiB; the default is three quarters of the machine's or the container's.
	MaxMemory int64
	// MaxStorage is the stored bytes beyond which no room is created and no objects grow; the default is 8 GiB.
	MaxStorage int64
	// MaxHourlyStorage is the bytes that one address, or one JWT's subject, may add to the store in an hour.
	// The default, 256 MiB, does not apply to this machine's own programs; a value that is set does.
	MaxHourlyStorage int64
	// Each member is slowed to so much a second. The defaults are 4 MiB, 20,000 messages, and 4 MiB relayed in a mesh.
	MaxMemberBytes, MaxMemberMessages, MaxRelayBytes int
	// Each IPv4 address and IPv6 /64 may have MaxConnections at once, and MaxJoins a minute. The
	// defaults, 2,000 and 3,000, do not apply to this machine's own programs; a value that is set does.
	MaxConnections, MaxJoins int
	// AdmissionTime is how long a connection may take to open, and then to say what it wants; the default is 10 s.
	AdmissionTime time.Duration
	// MaxAdmissionBytes limits a request to join, with its game's definitions.
	// It is at least 1 KiB, and at most the default of 4,120 KiB, which fits any game.
	MaxAdmissionBytes int

	// Lag, Jitter and Loss, from 0 to 1, make every member's network worse, each way.
	Lag, Jitter time.Duration
	Loss        float64

	// Logger is told what the server does. If it is nil, nothing is logged.
	Logger *slog.Logger
}

// check says what is wrong with a Config, as far as that shows without reading a file or looking up a name.
func (c *Config) check() error {
	err := cmp.Or(
		notNegative("the seat time", c.SeatTime), notNegative("the time that rooms are kept for", c.Keep),
		notNegative("AdmissionTime", c.AdmissionTime), notNegative("MaxStorage", c.MaxStorage),
		within("--max-hourly-storage", c.MaxHourlyStorage, 1, math.MaxInt64),
		within("--max-memory", c.MaxMemory, minMemory, math.MaxInt64),
		within("--max-connections", c.MaxConnections, 1, math.MaxInt32), within("--max-joins", c.MaxJoins, 1, math.MaxInt32),
		within("--max-admission-bytes", c.MaxAdmissionBytes, edge.MinHello, hosting.MaxHello),
		within("--max-member-bytes", c.MaxMemberBytes, wire.MaxFrame, math.MaxInt32),
		within("--max-relay-bytes", c.MaxRelayBytes, wire.MaxFrame, math.MaxInt32),
		within("--max-member-messages", c.MaxMemberMessages, 1, math.MaxInt32), within("--max-rooms", c.MaxRooms, 1, math.MaxInt32),
		c.checkTrusted(),
	)
	switch {
	case err != nil:
		return err
	case c.conditions().Check() != nil:
		return fmt.Errorf("--lag (%v) and --jitter (%v) must each be from 0s to a minute, and --loss (%v) from 0 to 1", c.Lag, c.Jitter, c.Loss)
	case c.TLSKey != "" && c.TLSCert == "":
		return errors.New("--tls-key needs --tls-cert")
	case c.ConsoleKey != "" && len(c.ConsoleKey) < minConsoleKey:
		return fmt.Errorf("--console-key (Config.ConsoleKey) has %d bytes, and needs at least %d; make one with: openssl rand -hex 16", len(c.ConsoleKey), minConsoleKey)
	case c.NATS != "":
		return errors.New(`a cluster now keeps its rooms in PostgreSQL; stop every node, run "warren data migrate --nats URL --database URL", ` +
			"and give --database (Config.Database) in place of --nats (Config.NATS)")
	case c.Database == "" && c.AllowUnsynced:
		return errors.New("--allow-unsynced is about a cluster's PostgreSQL, and so needs --database")
	case c.Database == "" && c.Advertise != "":
		return errors.New("--advertise names a node of a cluster, and so needs --database")
	}
	_, err = iceserver.Parse(c.ICEServers)
	return err
}

func notNegative[T ~int64](what string, value T) error {
	if value < 0 {
		return fmt.Errorf("%s is %v, and cannot be negative", what, value)
	}
	return nil
}

// within checks a limit, for which 0 is the default.
func within[T int | int64](flag string, value, least, most T) error {
	if value != 0 && (value < least || value > most) {
		return fmt.Errorf("%s is %d, and must be from %d to %d", flag, value, least, most)
	}
	return nil
}

func (c *Config) listen() string {
	if c.ACME != "" {
		return cmp.Or(c.Listen, acmeListen)
	}
	return cmp.Or(c.Listen, defaultListen)
}

// secrets is "" for a server that writes no file.
func (c *Config) secrets() string {
	if c.Secrets == "" && c.Data != "" {
		return filepath.Join(c.Data, "secrets")
	}
	return c.Secrets
}

func (c *Config) conditions() wire.Conditions {
	return wire.Conditions{Lag: c.Lag, Jitter: c.Jitter, Loss: c.Loss}
}

func (c *Config) roomLimits() hosting.Limits {
	memory := c.divideMemory()
	return hosting.Limits{
		Rooms: c.MaxRooms, Memory: memory.rooms, Storage: memory.storage, HourlyStorage: c.MaxHourlyStorage, HelloTime: c.AdmissionTime,
		MemberBytes: c.MaxMemberBytes, MemberMessages: c.MaxMemberMessages, RelayBytes: c.MaxRelayBytes,
	}
}
