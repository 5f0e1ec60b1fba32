package main

import (
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/alecthomas/kong"
)

// A flag that is a pointer is nil unless given, so that a variable which is empty by mistake can be refused.
type serveCommand struct {
	Network   networkFlags   `embed:"" group:"Network"`
	Admission admissionFlags `embed:"" group:"Admission"`
	Masters   masterFlags    `embed:"" group:"Trusted masters"`
	Rooms     roomFlags      `embed:"" group:"Rooms"`
	Limits    limitFlags     `embed:"" group:"Limits"`
	Worse     worseFlags     `embed:"" group:"A bad network, for every member and each way"`
	Operating operatingFlags `embed:"" group:"Operating"`
}

type networkFlags struct {
	Listen         string   `placeholder:"HOST:PORT" help:"Address for both WebSocket and UDP (default: 127.0.0.1:7450, or :443 with --acme). Port 0 picks a free one."`
	Domain         *string  `placeholder:"NAME" help:"The name by which players reach the server."`
	ACME           *string  `name:"acme" placeholder:"AUTHORITY" help:"Get and renew the certificate of --domain here, and accept this authority's terms: letsencrypt, letsencrypt-staging, or the URL of an ACME directory."`
	TLSCert        *string  `name:"tls-cert" placeholder:"FILE" help:"Serve wss:// with this certificate chain in PEM, which is read again when it changes."`
	TLSKey         *string  `name:"tls-key" placeholder:"FILE" help:"The certificate's key, if it is in a file of its own."`
	Plaintext      bool     `help:"Take JWTs and the master key from other machines without TLS, on a network that you trust."`
	TrustedProxies []string `name:"trusted-proxy" sep:" " placeholder:"IP[/BITS]" help:"Believe X-Forwarded-For from this address or network. May be repeated."`
	PublicUDP      string   `name:"public-udp" placeholder:"[HOST]:PORT" help:"Where members reach the UDP port, if not at the host and port of their URL."`
	STUNPort       int      `name:"stun-port" placeholder:"PORT" help:"A second UDP port that answers STUN, so that the doctor command can test a NAT."`
	ICEServers     []string `name:"ice-server" sep:" " placeholder:"URL" help:"A further server for direct connections: stun:HOST:PORT or turn:USER:PASSWORD@HOST:PORT. May be repeated."`
}

type admissionFlags struct {
	Open     bool        `help:"Let other machines in without a key, directly or by a proxy, so that anyone who can reach the server may join."`
	Shared   secretFlags `embed:""`
	Keys     []string    `name:"jwt-key" sep:"none" placeholder:"FILE" help:"Public keys in PEM that check JWTs: RSA, ECDSA or Ed25519. The file is read again when it changes. May be repeated."`
	JWKS     *string     `name:"jwt-jwks" placeholder:"URL" help:"A login service's public keys, which are fetched again as they rotate. It needs --jwt-issuer and --jwt-audience."`
	Issuer   *string     `name:"jwt-issuer" placeholder:"NAME" help:"Admit only JWTs from this issuer. Without it, public keys admit only JWTs that name none."`
	Audience *string     `name:"jwt-audience" placeholder:"NAME" help:"Admit only JWTs that are meant for this audience. Without it, only those that name none."`
	Origins  []string    `name:"origin" sep:" " placeholder:"ORIGIN" help:"Let pages from here connect, besides those from loopback and from the server's own names and addresses: https://HOST, https://*.DOMAIN or *. May be repeated."`
}

type masterFlags struct {
	Trusted []string `sep:"," placeholder:"GAME" help:"Let only your own processes be the masters of this game's zones, and never a player. May be repeated, or name several with commas."`
	Key     *secret  `name:"master-key" xor:"master" placeholder:"TEXT" help:"What those processes must bring, of at least 32 bytes. A server that admits only this machine needs none. Other users of this machine can read a flag, so prefer the variable or a file."`
	KeyFile *string  `name:"master-key-file" xor:"master" placeholder:"FILE" help:"A file whose one line is the master key."`
}

type roomFlags struct {
	Data          *string       `placeholder:"DIR" help:"Where rooms are stored (default: warren in the user's data directory)."`
	Memory        bool          `help:"Store no rooms, so that they end with the server."`
	Database      *secret       `placeholder:"URL" help:"Be a node of a cluster whose rooms are in this PostgreSQL: postgres://USER:PASSWORD@HOST/NAME. Other users of this machine can read a flag, so prefer the variable."`
	AllowUnsynced bool          `help:"Accept a --database that acknowledges commits before they are on disk, so that its crash may lose some."`
	NATS          *secret       `name:"nats" hidden:"" help:"Refused, with the command that moves its rooms to a --database."`
	Advertise     string        `placeholder:"URL" help:"The URL by which members reach this node and no other."`
	Keep          period        `placeholder:"30d" help:"Delete any room, saves and all, so long after its last member has left (default: rooms with objects stay, and others go after a week)."`
	SeatTime      time.Duration `default:"2m" help:"How long a member who is out of reach keeps its seat."`
}

// limitFlags leave most defaults to package server, where some differ from the same value set.
type limitFlags struct {
	MaxConnections    amount        `placeholder:"N" help:"Connections from one address at once (default: 2000, and no limit for loopback)."`
	MaxJoins          amount        `placeholder:"N" help:"Joins and lists from one address in a minute (default: 3000, and no limit for loopback)."`
	AdmissionTime     time.Duration `default:"10s" help:"How long a connection may take to open, and then to say what it wants."`
	MaxAdmissionBytes size          `placeholder:"SIZE" help:"A request to join, with its game's definitions (default: 4120KiB, which fits any game)."`
	MaxMemberBytes    size          `placeholder:"SIZE" help:"From one member in a second (default: 4MiB)."`
	MaxMemberMessages amount        `placeholder:"N" help:"From one member in a second (default: 20000)."`
	MaxRelayBytes     size          `placeholder:"SIZE" help:"Relayed for one member of a mesh in a second (default: 4MiB)."`
	MaxRooms          amount        `placeholder:"N" help:"Rooms hosted at once (default: 20000)."`
	MaxMemory         size          `placeholder:"SIZE" help:"The memory that the server keeps within (default: three quarters of the machine's or the container's)."`
	MaxStorage        size          `placeholder:"SIZE" help:"Stored bytes beyond which no room is created and no objects grow (default: 8GiB)."`
	MaxHourlyStorage  size          `placeholder:"SIZE" help:"What one address or one JWT's subject may add to the store in an hour (default: 256MiB, and no limit for loopback)."`
}

type worseFlags struct {
	Lag    time.Duration `placeholder:"80ms" help:"Delay each packet by so much."`
	Jitter time.Duration `placeholder:"20ms" help:"Vary that delay by up to so much."`
	Loss   share         `placeholder:"5%" help:"Lose this share of packets."`
}

type operatingFlags struct {
	Console    *string    `placeholder:"HOST:PORT" help:"The loopback address of the console, metrics and profiles, or off (default: 127.0.0.1:7451, or a free port if that is taken)."`
	ConsoleKey *secret    `placeholder:"TEXT" help:"The console's password, of at least 16 bytes (default: console.key in --secrets, which is made if need be; none if the server admits only this machine). Other users of this machine can read a flag, so prefer the variable."`
	Secrets    *string    `placeholder:"DIR" help:"Where the console's key and what --acme gets are kept (default: secrets in --data, or in its default)."`
	LogFormat  string     `enum:"text,json" default:"text" help:"The form of the log on standard error: text or json."`
	LogLevel   slog.Level `default:"info" help:"The least that is logged: debug, info, warn or error."`
	// The default ends before a container runtime's usual 10 s of grace do.
	StopTime time.Duration `default:"8s" help:"How long stopping may take. A node of a cluster spends it on moving its rooms a few at a time."`
}

// Validate is called by kong. In a server.Config, what is zero or empty would mean the default.
func (c *serveCommand) Validate(ctx *kong.Context) error {
	var stores []string
	for _, flag := range ctx.Selected().Flags {
		both := fmt.Sprintf("--%s ($%s)", flag.Name, flag.Envs[0])
		switch value := flag.Target.Interface().(type) {
		case *string, *secret:
			if !flag.Target.IsNil() && flag.Target.Elem().IsZero() {
				return fmt.Errorf("--%s is empty; give it a value, or leave out both it and $%s", flag.Name, flag.Envs[0])
			}
		case time.Duration:
			if flag.HasDefault && value <= 0 {
				return fmt.Errorf("%s is %v, and must be above zero", both, value)
			}
		}
		if (flag.Name == "data" || flag.Name == "memory" || flag.Name == "database") && !flag.Target.IsZero() {
			stores = append(stores, both)
		}
	}
	if len(stores) > 1 {
		return fmt.Errorf("%s can't be used together", strings.Join(stores, " and "))
	}
	return nil
}
