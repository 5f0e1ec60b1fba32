package server

import (
	"log/slog"
	"time"

	"github.com/warren/warren/internal/hosting"
)

// Config mirrors the flags of "warren serve". The zero Config serves this machine alone.
type Config struct {
	// Listen is the host and port for both WebSocket and UDP; the default is
	// 127.0.0.1:7450. Port 0 picks one that is free for both.
	Listen string
	// Open allows an address other than loopback. Anyone who can reach the server
	// may then create and join rooms.
	Open bool
	// Origins are the web pages that may connect, besides those from loopback and from
	// the server's own host: "https://game.example.com", "https://*.example.com" for
	// its subdomains, or "*" for all.
	Origins []string
	// Data is the directory where rooms outlive the server. It is created if need be, and
	// serves one server at a time. If it is empty, nothing is written anywhere: rooms are
	// kept in memory, and end with the server.
	Data string
	// Keep is how long a room is kept once its last member has left; the default is 7 days.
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

	// NATS makes this server a node of a cluster, whose rooms are kept in the NATS
	// JetStream cluster at these URLs, separated by commas. Data must then be empty.
	NATS string
	// Advertise is the URL by which members reach this node and no other. The default is [Server.URL].
	Advertise string

	// MaxRooms are hosted at once; the default is 20,000.
	MaxRooms int
	// MaxStorage is the stored bytes beyond which no room is created and no objects grow; the default is 8 GiB.
	MaxStorage int64
	// Each member is slowed to so much a second. The defaults are 4 MiB, 20,000 messages, and 4 MiB relayed in a mesh.
	MaxMemberBytes, MaxMemberMessages, MaxRelayBytes int
	// AdmissionTime is how long a connection may take to say what it wants; the default is 10 s.
	AdmissionTime time.Duration

	// Lag, Jitter and Loss, from 0 to 1, make every member's network worse, each way.
	Lag, Jitter time.Duration
	Loss        float64

	// Logger is told what the server does. If it is nil, nothing is logged.
	Logger *slog.Logger
}

func (c *Config) roomLimits() hosting.Limits {
	return hosting.Limits{
		Rooms: c.MaxRooms, Storage: c.MaxStorage, HelloTime: c.AdmissionTime,
		MemberBytes: c.MaxMemberBytes, MemberMessages: c.MaxMemberMessages, RelayBytes: c.MaxRelayBytes,
	}
}
