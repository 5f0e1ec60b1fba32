package hosting

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/path"
)

const (
	// A process that has not reported for silentAfter is offered nothing.
	silentAfter = 4 * wire.LoadEvery
	// After goneAfter its connection is closed. If it lives, it has long since made another.
	goneAfter = 10 * time.Second
)

// processes are those that serve the trusted games. Its lock may be taken with a room's held.
type processes struct {
	mu  sync.Mutex
	all []*process // in order of coming
}

// A process is the connection of one that serves a game.
type process struct {
	conn        *conn
	id          host.Process
	definitions *definitions
	settings    wire.Settings
	keep        time.Duration
	tunnels     tunnels

	// These are guarded by processes.mu.
	load    wire.Load
	offers  uint64
	heardAt time.Duration
}

// serve makes a connection a serving process's.
func (c *conn) serve(frame []byte) error {
	rs := c.rooms
	s, err := wire.ParseServe(frame)
	if err != nil {
		rs.drop(wire.DropMalformed)
		return err
	}
	if err := rs.config.AuthorizeMaster(s.Key, path.SourceOf(c.stream)); err != nil {
		return err
	}
	if !rs.config.Trusted(s.Game) {
		return wire.Errorf(wire.ErrRefused, "game %q is not trusted on this server; start that with --trusted %s", s.Game, s.Game)
	}
	p := &process{conn: c, id: host.Process(max(s.Process, 1)), keep: s.Keep}
	if p.definitions, err = rs.library.take(s.Schema); err != nil {
		return err
	}
	if name := p.definitions.schema.Name; wire.Fold(name) != wire.Fold(s.Game) {
		rs.library.giveBack(p.definitions)
		return wire.Errorf(wire.ErrSchema, "the request names game %q, and brings the definitions of %q", s.Game, name)
	}
	p.settings, _ = s.Rules() // ParseServe has checked them
	rs.mu.Lock()
	c.serving = p
	rs.mu.Unlock()
	rs.processes.mu.Lock()
	rs.processes.all = append(rs.processes.all, p)
	rs.processes.mu.Unlock()
	c.timeout.Reset(goneAfter)
	rs.config.Logger.Info("a process is serving", "game", s.Game, "from", path.SourceOf(c.stream).Addr)
	c.tellNodes()
	return nil
}

// fromStream takes a frame after the first.
func (p *process) fromStream(frame []byte) {
	rs := p.conn.rooms
	if len(frame) > 0 && frame[0] == wire.FrameTunnel {
		p.fromTunnel(wire.ParseTunnel(frame))
		return
	}
	load, err := wire.ParseLoad(frame)
	if err != nil {
		rs.drop(wire.DropMalformed)
		return
	}
	rs.processes.mu.Lock()
	p.load, p.heardAt = load, rs.config.Clock.Now()
	rs.processes.mu.Unlock()
	p.conn.timeout.Reset(goneAfter)
	p.conn.stream.Send([]byte{wire.FrameIdle})
}

// end offers the process no more. Its masters have the usual time to come back through another connection.
func (p *process) end() {
	rs := p.conn.rooms
	rs.processes.mu.Lock()
	defer rs.processes.mu.Unlock()
	if i := slices.Index(rs.processes.all, p); i >= 0 {
		rs.processes.all = slices.Delete(rs.processes.all, i, i+1)
		rs.library.giveBack(p.definitions)
	}
}

func (p *process) serves(s *schema.Schema) bool {
	return p.definitions.schema.Fingerprint() == s.Fingerprint()
}

// unanswered counts the offers that its last report does not.
func (p *process) unanswered() int {
	return int(min(p.offers-min(p.load.Offers, p.offers), wire.MaxMembers))
}

// entrust holds a joiner of a trusted game to the definitions and the settings of the newest process that serves its build.
func (rs *Rooms) entrust(v *host.Visitor) error {
	if v.Trusted = rs.config.Trusted(v.Game); !v.Trusted {
		return nil
	}
	rs.processes.mu.Lock()
	defer rs.processes.mu.Unlock()
	var other *process
	for _, p := range slices.Backward(rs.processes.all) {
		if p.serves(v.Definitions) {
			// Only a fingerprint of 64 bits says that they are the same, so it is the process's that a room gets.
			v.Definitions, v.Settings, v.Keep = p.definitions.schema, p.settings, p.keep
			return nil
		}
		if other == nil && wire.Fold(p.definitions.schema.Name) == wire.Fold(v.Game) {
			other = p
		}
	}
	if other != nil {
		return wire.Errorf(wire.ErrSchema, "the masters of game %q run another version of it: %s", v.Game, schema.Diff(other.definitions.schema, v.Definitions))
	}
	return wire.Errorf(journal.ErrUnavailable, "game %q has no master: it is trusted, and no process is serving it", v.Game)
}

var (
	errUntrusted = errors.New("the server has not been started with --trusted")
	errUnserved  = errors.New("no process is serving this version of the game")
	errAllBusy   = errors.New("every serving process has reached its MaxZones, or is stopping")
)

// offer is a room's host.Offer. It goes to the process that has fewest zones.
func (r *room) offer(s *schema.Schema, zone wire.ZoneID, last host.Process) (host.Process, error) {
	if !r.rooms.config.Trusted(s.Name) {
		return 0, errUntrusted
	}
	ps, now := &r.rooms.processes, r.rooms.config.Clock.Now()
	ps.mu.Lock()
	defer ps.mu.Unlock()
	var best *process
	err := errUnserved
	for _, p := range ps.all {
		if !p.serves(s) || now-p.heardAt > silentAfter {
			continue
		}
		if err = errAllBusy; p.load.Free > p.unanswered() && (best == nil || p.compare(best, last) < 0) {
			best = p
		}
	}
	if best == nil {
		return 0, err
	}
	best.offers++
	best.conn.stream.Send(wire.Offer{Room: r.name, Zone: zone}.Marshal())
	return best.id, nil
}

func (p *process) compare(other *process, last host.Process) int {
	rank := func(p *process) int {
		if p.id == last {
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(rank(p), rank(other)), cmp.Compare(p.load.Zones+p.unanswered(), other.load.Zones+other.unanswered()))
}

// A Serving is what an operator may know of a process that serves a game.
type Serving struct {
	Process host.Process
	Game    string
	// Build is its definitions' fingerprint.
	Build uint64
	From  path.Source
	// Zones counts those on every node.
	Zones, Free int
	Silent      bool
}

// Serving returns the processes that are connected to this server, oldest first.
func (rs *Rooms) Serving() (all []Serving) {
	rs.processes.mu.Lock()
	defer rs.processes.mu.Unlock()
	for _, p := range rs.processes.all {
		s, silent := p.definitions.schema, rs.config.Clock.Now()-p.heardAt > silentAfter
		all = append(all, Serving{p.id, s.Name, s.Fingerprint(), path.SourceOf(p.conn.stream), p.load.Zones, p.load.Free, silent})
	}
	return all
}
