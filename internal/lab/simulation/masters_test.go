package simulation

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/lab/virtual"
)

// A trusted master is a player that serves. It comes when the ledger appoints it, acts in its own frames, and is held to the same checks.

const (
	// masterWithin is how soon an occupied zone has a master again.
	masterWithin = 3 * time.Second
	// reportsWithin is how long a process takes to reach a server again, and say that it is well.
	reportsWithin = time.Second + wire.LoadEvery
	// maxPanics of one zone's masters keep its back-off under a second.
	maxPanics = 4
	// maxMasters are far more than a seed appoints.
	maxMasters = 150
	// onPurpose is what a master panics with.
	onPurpose = "the simulation has this master fail"
)

// A process serves the game.
type process struct {
	*virtual.Serving
	number             int
	over               bool // it has crashed, or been told to stop
	cut, frozen, upset int
	upsetAt            time.Duration
}

// A studio is the part of a run that has trusted masters.
type studio struct {
	trusted   bool
	processes []*process
	wanted    int                         // so many are kept going
	masters   map[warren.MemberID]*player // every one that has been appointed
	nowhere   *virtual.Member             // the machine of one that has yet to begin

	unserved spells // no process is well
	shaken   spells // each is the instant of a process's fault or a master's panic
	panics   map[warren.ZoneID]int
	doomed   map[warren.ZoneID]int // so many of its masters are yet to panic

	whereabouts map[wire.MemberID]*ledger.Member
	orders      []order
	dissolved   map[wire.ZoneID]bool // the encounters that their masters have ended
}

// An order is a master's word that a member is to go to a zone.
type order struct {
	member warren.MemberID
	to     warren.ZoneID
}

func (r *run) openStudio() {
	r.studio = studio{
		trusted: true, wanted: 2 + r.dice.IntN(2), nowhere: r.net.NewMember(), masters: map[warren.MemberID]*player{},
		panics: map[warren.ZoneID]int{}, doomed: map[warren.ZoneID]int{},
		whereabouts: map[wire.MemberID]*ledger.Member{}, dissolved: map[wire.ZoneID]bool{},
	}
	for range r.wanted {
		r.startProcess()
	}
}

func (r *run) startProcess() {
	s := &process{number: len(r.processes) + 1, upsetAt: r.now()}
	var err error
	s.Serving, err = r.net.Serve(r.game.Game, warren.ServeOptions{Settings: r.settings, Logger: slog.New(failures{r})},
		func(room *warren.Room) func(time.Duration) error { return r.beginMaster(s, room) })
	if err != nil {
		r.broken(8, "a process could not serve: %v", err)
	}
	s.Up.Lag = oneOf(r, 0, time.Millisecond, 20*time.Millisecond)
	s.Down.Lag = s.Up.Lag
	r.processes = append(r.processes, s)
	r.log("process %d starts, with a lag of %v", s.number, s.Up.Lag)
}

// failures is a process's log. A master's panic is contained, so only this shows one that was not meant.
type failures struct{ *run }

func (failures) Enabled(context.Context, slog.Level) bool { return true }
func (f failures) WithAttrs([]slog.Attr) slog.Handler     { return f }
func (f failures) WithGroup(string) slog.Handler          { return f }

func (f failures) Handle(_ context.Context, entry slog.Record) error {
	for a := range entry.Attrs {
		if text := a.Value.String(); strings.Contains(text, "panic:") && !strings.Contains(text, onPurpose) {
			f.broken(8, "%s: %s", entry.Message, text)
		}
	}
	return nil
}

func (r *run) appoint(m *ledger.Member) {
	p := &player{run: r, index: len(r.players), serves: true, machine: r.nowhere, view: wholeWorld, seen: map[*history]int{}}
	p.takeSeat(m)
	p.stay, r.masters[p.id], r.players = m.Epoch, p, append(r.players, p)
	r.log("ledger: member %d is the trusted master of zone %d", m.ID, m.Zone)
}

func (r *run) beginMaster(s *process, room *warren.Room) func(time.Duration) error {
	room.OnKnock(func(k warren.Knock) { _ = k.Admit() }) // the next master is asked again
	if room.Name() != roomName {
		return nil
	}
	p, zone := r.masters[room.Me()], room.Zone()
	p.log("member %d begins in process %d", p.id, s.number)
	p.process, p.machine = s, s.Member
	if p.failIfDoomed(zone); s.over {
		p.retire()
	}
	p.room = room
	p.watch()
	room.OnMember(func(m warren.Member, presence warren.Presence) {
		if presence != warren.Left && m.Zone == zone && r.limitOf(m.ID) != wholeWorld {
			p.acceptedOrGone("SetViewOf", room.SetViewOf(m.ID, r.limitOf(m.ID)))
		}
	})
	return func(time.Duration) error {
		if p.failIfDoomed(zone); r.playing && p.running() {
			p.act()
		}
		return nil
	}
}

func (p *player) failIfDoomed(zone warren.ZoneID) {
	if p.doomed[zone] > 0 && !p.gone {
		p.doomed[zone]--
		p.log("member %d panics", p.id)
		p.retire()
		p.shake()
		panic(onPurpose)
	}
}

// retire notes that a master is about to Leave.
func (p *player) retire() { p.gone, p.leftAt = true, p.now() }

func (r *run) shake() {
	r.shaken.set(r.now(), true)
	r.shaken.set(r.now(), false)
}

// acceptedOrGone is accepted for a call about a member who may just have left the zone.
func (p *player) acceptedOrGone(call string, err error) {
	if !errors.Is(err, warren.ErrGone) {
		p.accepted(call, err)
	}
}

// limitOf is what masters let a member see: a quarter of the world, for two in three.
func (r *run) limitOf(id warren.MemberID) warren.Rect {
	if !r.trusted || r.masters[id] != nil || id%3 == 0 && !r.cheat.is(id) {
		return wholeWorld
	}
	x, y := float64(id%2*128), float64(id/2%2*128)
	return warren.Rect{Min: warren.Vec2{X: x, Y: y}, Max: warren.Vec2{X: x + 128, Y: y + 128}}
}

// send has a master move a member, or end the encounter that it is in.
func (p *player) send(id warren.MemberID, to warren.ZoneID) {
	if p.zone.IsEncounter() && p.chance(0.7) {
		p.dissolved[wire.ZoneID(p.zone)] = true
		p.accepted("EndEncounter", p.room.EndEncounter())
		return
	}
	p.log("member %d sends member %d to zone %d", p.id, id, to)
	p.orders = append(p.orders, order{id, to})
	p.acceptedOrGone("Move", p.room.Move(to, id))
}

// stirProcesses is one frame of their faults, and of an operator's starting new ones.
func (r *run) stirProcesses() {
	live := slices.DeleteFunc(slices.Clone(r.processes), func(s *process) bool { return s.over })
	calm := min(r.calm, 3)
	switch {
	case len(live) < r.wanted && r.every(3*time.Second):
		r.startProcess()
	case len(live) > 0 && r.every(6*time.Second*calm):
		r.afflict(oneOf(r, live...))
	case len(r.lives) > 0 && r.every(15*time.Second*calm):
		zone := oneOf(r, r.lives...).zone
		times := min(oneOf(r, 1, 1, 3), maxPanics-r.panics[zone])
		r.panics[zone], r.doomed[zone] = r.panics[zone]+times, r.doomed[zone]+times
	}
}

func (r *run) afflict(s *process) {
	r.shake()
	r.log("process %d:", s.number)
	masters := r.where(func(p *player) bool { return p.process == s && !p.gone })
	switch r.dice.IntN(5) {
	case 0:
		r.log("  crashes")
		s.Crash()
		s.over = true
		for _, p := range masters {
			p.gone = true
		}
	case 1:
		if s.upset == 0 {
			r.log("  is stopped")
			s.Stop()
			s.over = true
			for _, p := range masters {
				p.retire()
			}
		}
	case 2:
		r.lasting(6*time.Second, "  hangs", s.Freeze(), &s.upset, &s.frozen)
	case 3:
		r.lasting(r.cutTime(), "  is cut from the server", s.Cut(), &s.upset, &s.cut)
	default:
		s.BreakStream()
		r.lasting(time.Millisecond, "  has its connection reset", func() {}, &s.upset)
	}
}

// noteProcesses lays their faults on their masters.
func (r *run) noteProcesses() {
	well := false
	for _, s := range r.processes {
		if s.upset+r.outages > 0 {
			s.upsetAt = r.now()
		}
		well = well || !s.over && r.now()-s.upsetAt > reportsWithin
	}
	r.unserved.set(r.now(), r.trusted && !well)
	for _, p := range r.players {
		if s := p.process; s != nil {
			p.cut, p.frozen, p.upset = s.cut, s.frozen, s.upset
		}
	}
}

// mayDismiss reports whether the server has a reason to take a master's place from it.
func (p *player) mayDismiss() bool {
	return p.room == nil || p.trouble.since(p.now()-lostAfter) || p.life == nil || p.life.needless.since(p.now()-time.Second/2)
}

// checkMasters is one frame of demanding that each zone with players has a trusted master, and that no player takes its place.
func (r *run) checkMasters() {
	if !r.trusted {
		return
	}
	for _, l := range r.lives {
		z, _ := r.ledger.Zone(wire.ZoneID(l.zone))
		master, since := r.masters[warren.MemberID(z.Master)], l.unmastered.began()
		l.unmastered.set(r.now(), z.Players > 0 && (master == nil || !master.running() || master.cut > 0))
		switch {
		case since == forever:
		case !l.unmastered.on():
			r.judges(mastered, none)
		case r.now() > clearFor(masterWithin, since, r.unserved, r.shaken):
			r.failed(mastered, "zone %d has had none since %.3fs", l.zone, since.Seconds())
		}
	}
	for _, p := range r.players {
		if !p.running() {
			continue
		}
		if r.judges(noUsurper, none); r.isPlayer(p.room.Master()) || p.room.Moderator() != 0 {
			r.failed(noUsurper, "member %d has member %d as master, and %d as moderator", p.id, p.room.Master(), p.room.Moderator())
		}
		for _, s := range p.herd {
			if s.kind != r.game.nearest && r.isPlayer(s.entity.Owner()) {
				s.blame(noUsurper, "member %d has it as member %d's", p.id, s.entity.Owner())
			}
		}
	}
}

// isPlayer reports whether a member of a trusted room is not one of its masters.
func (r *run) isPlayer(id warren.MemberID) bool { return r.trusted && id != 0 && r.masters[id] == nil }

// checkWhereabouts demands, of a record in a trusted room, that a player starts in zone 0 and goes only where it is sent.
func (r *run) checkWhereabouts() {
	for _, is := range r.ledger.Players() {
		id, was := warren.MemberID(is.ID), r.whereabouts[is.ID]
		r.whereabouts[is.ID] = is
		if z, _ := r.ledger.Zone(is.Zone); r.isPlayer(warren.MemberID(z.Master)) {
			r.failed(noUsurper, "by the ledger member %d is the master of zone %d", z.Master, is.Zone)
		}
		i := slices.IndexFunc(r.orders, func(o order) bool {
			return o.member == id && (o.to == warren.ZoneID(is.Zone) || o.to == warren.NewEncounter && is.Zone >= wire.FirstEncounter)
		})
		switch fresh := was == nil || was.Since != is.Since; {
		case fresh && is.Zone == 0, !fresh && is.Zone == was.Zone:
		case r.judges(sentThere, none) && !fresh && r.dissolved[was.Zone] && is.Zone == was.Home:
		case !fresh && i >= 0:
			r.orders = slices.Delete(r.orders, i, i+1)
		default:
			r.failed(sentThere, "member %d is in zone %d, where no master has sent it", id, is.Zone)
		}
	}
}

// checkSubject demands that a trusted master knows who a player is, and that nobody else does.
func (p *player) checkSubject(m warren.Member) {
	if (m.Subject != "") != p.serves && (!p.serves || !p.cheat.is(m.ID)) {
		p.broken(10, "member %d has the subject of member %d as %q", p.id, m.ID, m.Subject)
	}
}

// refused demands that a player of a trusted room is told that something is not its to do.
func (p *player) refused(call string, err error) {
	if p.judges(noUsurper, none); !errors.Is(err, warren.ErrRefused) && !p.ousted() {
		p.failed(noUsurper, "member %d: %s: %v", p.id, call, err)
	}
}

// secret is for a player of a room that asks for no JWT.
func (p *player) secret() string { return fmt.Sprintf("%16s", p.subject) }
