package orders

import (
	"slices"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/turn"
	"github.com/warren/warren/internal/core/room/turn/recording"
)

// A Match is one member's part in a zone's match.
type Match struct {
	seat     *seat
	rules    *schema.Rules
	follower *turn.Follower
	onDesync []*func(Desync)
	flat     schema.Part // scratch space for Issue

	sim         Simulation
	run         func(number uint64, t *turn.Turn) error
	definitions func() (*schema.Schema, error)
	settled     bool // sim holds a whole turn of the match

	recorder
}

// A Desync says that some members' simulations differed from the majority's.
// Where two hashes have as many members each, the longest-standing player's is right.
type Desync struct {
	// Turn is the first after which hashes were found to differ. They agreed about a second before.
	Turn uint64
	// Members are those at fault.
	Members []warren.MemberID
	// Good and Bad are snapshots of that turn, for [bitpack.Unmarshal]: the
	// majority's, and that of a member at fault, which in such a member is its own.
	// Bad is nil if none of them supplied one in time.
	Good, Bad []byte
}

// Start begins the zone's match from sim, or reads the running one into it. It
// does not block: sim is read in a later Update, before any turn runs, and from
// then on only orders and Step may change it. Orders may be issued at once.
//
// Of members who start together one simulation wins, and all read it. If the
// zone's match has other rules, [Match.Err] becomes ErrRefused. A member plays one
// match at a time, until it is ended or the member leaves the zone.
func (r *Rules[S]) Start(room *warren.Room, sim S) (*Match, error) {
	core := client.Of(room)
	switch {
	case r.schema != core.Schema:
		return nil, wire.Errorf(wire.ErrSchema, "%q was defined on another Game than the one that room %q was joined with, or after that game's first Join", r.name, core.Name)
	case core.Err() != nil:
		return nil, core.Err()
	}
	s := seatIn(core)
	if err := s.turns.CanStart(r.compiled); err != nil {
		return nil, err
	}
	snapshot, err := save(r.name, sim)
	if err != nil {
		return nil, err
	}
	m := &Match{seat: s, rules: r.compiled, sim: sim, definitions: r.definitions}
	m.run = func(number uint64, t *turn.Turn) error {
		_, err := r.run(sim, number, t, func() { core.Drop(wire.DropUnreadable) })
		return err
	}
	m.follower = s.turns.Follow(core.StayEpoch(), r.compiled, (*driven)(m), snapshot)
	s.play(m)
	return m, nil
}

// Turn is the last turn that the simulation holds or is running, and 0 before
// the first. It goes back when the simulation is repaired.
func (m *Match) Turn() uint64 { return m.follower.Turn() }

// Fraction is how far the last Update was on the way to the next turn, from 0 to
// just below 1. Draw that far from where things were before the last turn to where they are.
//
// Turns run behind a buffer that grows with the jitter, up to 800 ms or 3 turns, and Fraction waits if the next is late.
// A member that is further behind runs up to 8 turns an Update, and one that is far behind reads a snapshot, so Turn.Number may skip.
func (m *Match) Fraction() float64 { return m.follower.Fraction() }

// SetPaused stops the match for all, on the same turn, or lets it go on. Any player may do either.
func (m *Match) SetPaused(paused bool) error { return m.follower.SetPaused(paused) }

// Paused reports whether the server has stopped closing turns at a player's wish.
func (m *Match) Paused() bool { return m.follower.Paused() }

// End ends the match for all. Any player may. The orders that have reached the server by then run,
// this member's among them, unless the match is paused. Every player stops after the same
// turn, however far behind it is, and Err is then ErrClosed.
//
// The next Start in the zone begins a new match. This member may Start at once, and then skips its last turns.
func (m *Match) End() error { return m.follower.Finish() }

// Err is nil until the match is over for this member, and then says why: ErrClosed after End, ErrGone
// after a change of zone, ErrRefused if the zone's match has other rules, the
// room's own error, or that of a simulation that cannot be written or read.
func (m *Match) Err() error { return m.follower.Err() }

// OnDesync calls f, in every member, when some are found to have gone wrong. In
// those it runs before they are restored. The others hear of one member at most every 10 s.
func (m *Match) OnDesync(f func(Desync)) (remove func()) {
	m.onDesync = append(m.onDesync, &f)
	return func() {
		m.onDesync = slices.DeleteFunc(m.onDesync, func(other *func(Desync)) bool { return other == &f })
	}
}

// driven is a Match as its follower sees it.
type driven Match

func (m *driven) Load(number uint64, snapshot []byte, repair bool) error {
	m.settled = false
	if err := restore(m.rules.Name, m.sim, number, snapshot); err != nil {
		return err
	}
	m.settled = true
	m.recordState(number, snapshot, repair)
	return nil
}

func (m *driven) Run(number uint64, t *turn.Turn) error {
	m.settled = false
	if err := m.run(number, t); err != nil {
		return err
	}
	m.settled = true
	m.record(recording.Frame{Kind: recording.Turn, Data: t.Message()})
	(*Match)(m).beginRecording()
	return nil
}

func (m *driven) Check() (snapshot []byte, hash uint64, err error) {
	if snapshot, err = save(m.rules.Name, m.sim); err != nil {
		return nil, 0, err
	}
	hash = turn.Hash(snapshot)
	m.record(recording.Frame{Kind: recording.Hash, Number: hash})
	return snapshot, hash, nil
}

func (m *driven) Desync(d turn.Desync) {
	for _, f := range slices.Clone(m.onDesync) {
		if slices.Contains(m.onDesync, f) {
			(*f)(Desync{d.Turn, members(d.Members), slices.Clone(d.Good), slices.Clone(d.Bad)})
		}
	}
}
