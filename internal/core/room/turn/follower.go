package turn

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// keptBytes bounds the snapshots that a member holds. It has room for 8 of the largest.
	keptBytes = 32 << 20

	// maxUnsent is how many messages may wait for a full link before hashes are left out.
	maxUnsent = 64
)

// A Room is a member's way to the server.
type Room interface {
	// SendTurns queues a message on a reliable stream, or refuses it for now.
	SendTurns(msg []byte) error
	SetCatchingUp(bool)
}

// A Sim is the simulation that a Follower drives. An error from it ends the Follower.
type Sim interface {
	// Load replaces the simulation with its state after a turn. A repair says that it had gone wrong.
	Load(turn uint64, snapshot []byte, repair bool) error
	// Run applies a turn's orders and steps.
	Run(number uint64, t *Turn) error
	// Check returns the state after a turn that asks for it, in new memory, and its Hash.
	Check() (snapshot []byte, hash uint64, err error)
	Desync(d Desync)
}

// A Seat is what one process's matches in a room have in common, so that a
// message about one is never taken for another's.
type Seat struct {
	Room     Room
	Me       wire.MemberID
	requests uint64
	orders   uint64
	last     *Follower
}

// A Follower is a member's half of one match. It is not safe for concurrent use.
type Follower struct {
	seat  *Seat
	rules *schema.Rules
	sim   Sim
	err   error

	// What goes to the server.
	asking  follow // its snapshot is nil once the server has answered
	unsent  ring.Queue[[]byte]
	outbox  outbox
	wish    bool // to be paused, if wishing
	wishing bool // and the server has not been sent that
	pauses  int  // the wishes that it has been sent and has not answered
	ending  bool // the game has asked to end the match
	endSent bool // on the present stream

	// What comes from it.
	served   bool   // asking has been answered
	loads    uint64 // the snapshots since then
	head     uint64 // turns up to this one had closed by the last serve
	received uint64 // the last turn that has come
	joined   bool   // orders under this member's ID are this match's, not those of an earlier visit
	paused   bool
	endedBy  wire.MemberID // the last turn has come, unless this is 0
	load     *serve        // whose snapshot comes before waiting
	waiting  ring.Queue[arrival]
	good     []byte // for the next desync
	desyncs  []Desync
	wrong    bool // a desync has named this member, so no turn runs until the serve that comes next

	turn  uint64 // the last that sim has begun
	rerun uint64 // so many of the next turns to come have run already
	pace  pace
	kept  []checked // the oldest first
}

type arrival struct {
	Turn
	at time.Duration
}

// notYet is the time of an arrival that no Run has seen.
const notYet = -1

type checked struct {
	state
	hash uint64
}

// Follow joins the match of the zone that the member has been in since stay.
// If there is none, it begins with snapshot, which must not be nil. It needs CanStart.
func (s *Seat) Follow(stay wire.Epoch, rules *schema.Rules, sim Sim, snapshot []byte) *Follower {
	f := &Follower{
		seat: s, rules: rules, sim: sim, pace: pace{length: rules.Turn},
		asking: follow{stay: stay, rules: uint64(rules.Index), match: s.last.giveWay(), snapshot: snapshot},
		outbox: outbox{next: s.orders, taken: s.orders},
	}
	s.last = f
	f.Restart()
	f.flush()
	return f
}

// Restart asks for the match again, because messages either way may have been lost.
func (f *Follower) Restart() {
	if f.err != nil || f.endedBy != 0 {
		return
	}
	f.seat.requests++
	f.asking.request, f.asking.first, f.asking.have = f.seat.requests, f.outbox.taken, f.received
	f.served, f.loads, f.outbox.sent, f.outbox.asked, f.endSent = false, 0, 0, 0, false
	f.wishing, f.pauses = f.wishing || f.pauses > 0, 0
	f.unsent = ring.Queue[[]byte]{}
	f.unsent.Push(f.asking.marshal())
	if len(f.kept) > 0 && f.load == nil {
		f.report(f.kept[len(f.kept)-1]) // a match that waits for a snapshot must learn who has one
	}
}

// Issue queues an order whose value has passed Check.
func (f *Follower) Issue(order *schema.Event, v schema.Part) error {
	if f.err != nil {
		return f.err
	}
	err := f.outbox.add(f.rules, order, v)
	f.seat.orders = f.outbox.next
	return err
}

// SetPaused asks the server to stop closing turns, or to go on.
func (f *Follower) SetPaused(paused bool) error {
	f.wish, f.wishing = paused, true
	return f.err
}

// Keep asks the server to store the orders so far, so that they run even if the member changes
// zone. It returns a function that reports when there is no more to wait for, or nil if that is so already.
func (f *Follower) Keep() (kept func() bool) {
	end := f.outbox.next
	kept = func() bool { return f.err != nil || f.endedBy != 0 || f.outbox.safe(end) && !f.owesEnd() }
	if kept() {
		return nil
	}
	f.outbox.awaited = end
	return kept
}

// Flush sends what is queued, as the member leaves the room.
func (f *Follower) Flush() {
	f.outbox.awaited = f.outbox.next
	f.flush()
}

// flush hands the room what is queued, as far as it will take it.
func (f *Follower) flush() {
	send := f.seat.Room.SendTurns
	for f.unsent.Len() > 0 && send(*f.unsent.At(0)) == nil {
		f.unsent.Pop()
	}
	if f.err != nil || f.endedBy != 0 || f.unsent.Len() > 0 || !f.outbox.flush(send) {
		return
	}
	if f.wishing && send(flagged(msgPause, f.wish)) == nil {
		f.wishing = false
		f.pauses++
	}
	// Until it has been served it cannot name its match, and an end that was sent again might meet the next.
	if f.ending && !f.endSent && !f.wishing && f.asking.snapshot == nil {
		f.endSent = send(flagged(msgEnd)) == nil
	}
}

// End stops the follower for the given reason, unless it has stopped already.
func (f *Follower) End(err error) {
	if f.err == nil {
		*f = Follower{seat: f.seat, err: err, turn: f.turn, pace: f.pace, paused: f.paused}
	}
}

// fail ends the follower for a reason of its own, and tells the server.
func (f *Follower) fail(err error) {
	if err != nil && f.err == nil {
		f.End(err)
		f.unsent.Push(flagged(msgStop))
	}
}

// Err is why the follower has stopped, or nil.
func (f *Follower) Err() error { return f.err }

// Turn is the last turn that the simulation has begun.
func (f *Follower) Turn() uint64 { return f.turn }

// Fraction is how far it is from that turn to the next, from 0 to just below 1.
func (f *Follower) Fraction() float64 { return f.pace.fraction() }

// Paused is the server's last word on that.
func (f *Follower) Paused() bool { return f.paused }

// Busy reports whether anything is under way but turns in which nothing happens.
func (f *Follower) Busy() bool {
	if f.err != nil {
		return false
	}
	for i := range f.waiting.Len() {
		if f.paused || !f.waiting.At(i).idle() {
			return true
		}
	}
	return !f.served || f.wrong || f.load != nil || f.behind() || len(f.desyncs) > 0 || f.ending || f.endedBy != 0 ||
		f.wishing || f.pauses > 0 || f.outbox.batches.Len() > 0 && !f.paused
}

// Run gives the simulation whatever is due, and then flushes.
func (f *Follower) Run(now time.Duration) {
	defer f.flush()
	defer f.seat.Room.SetCatchingUp(false)
	f.seat.Room.SetCatchingUp(false)
	for len(f.desyncs) > 0 {
		d := f.desyncs[0]
		f.desyncs = slices.Delete(f.desyncs, 0, 1)
		f.sim.Desync(d)
	}
	if f.err != nil || f.asking.snapshot != nil {
		return
	}
	f.pace.pass(now)
	for i := f.waiting.Len() - 1; i >= 0 && f.waiting.At(i).at == notYet; i-- {
		f.waiting.At(i).at = now
	}
	if load := f.load; load != nil && !load.repair && f.turn > load.after {
		f.load, f.rerun = nil, f.turn-load.after // it has caught up by itself since the server took it to be far behind
	} else if load != nil {
		f.load, f.turn, f.rerun, f.kept = nil, load.after, 0, nil
		f.pace.restart()
		f.seat.Room.SetCatchingUp(true)
		f.fail(f.sim.Load(load.after, load.snapshot, load.repair))
	}
	for ; f.rerun > 0 && f.waiting.Len() > 0; f.rerun-- {
		f.waiting.Pop()
	}
	if f.err == nil && !f.wrong {
		f.runDue()
	}
	if f.endedBy != 0 && f.waiting.Len() == 0 {
		f.fail(f.errEnded(f.endedBy))
	}
}

// behind reports whether the next turn is to run at once: it had closed when the member was served, or too many are waiting.
func (f *Follower) behind() bool { return f.turn < f.head || f.pace.overfull(f.waiting.Len()) }

func (f *Follower) runDue() {
	for n := f.pace.burst(); n > 0 && f.waiting.Len() > 0 && (f.behind() || f.pace.due()); n-- {
		behind, next := f.behind(), f.waiting.Pop()
		if behind {
			f.pace.restart()
		} else {
			f.pace.ran(next.at)
		}
		f.turn++
		f.seat.Room.SetCatchingUp(behind)
		if f.fail(f.sim.Run(f.turn, &next.Turn)); next.Check && f.err == nil {
			f.check()
		}
	}
	if f.waiting.Len() == 0 {
		f.pace.starve()
	}
}

// check reports the simulation's hash, and keeps its snapshot in case the server asks.
func (f *Follower) check() {
	snapshot, hash, err := f.sim.Check()
	if f.fail(err); f.err != nil {
		return
	}
	c := checked{state{f.turn, snapshot}, hash}
	f.kept = append(f.kept, c)
	size := 0
	for i, k := range slices.Backward(f.kept) {
		if size += len(k.snapshot); size > keptBytes || len(f.kept)-i > keptChecks {
			f.kept = slices.Delete(f.kept, 0, i+1)
			break
		}
	}
	f.report(c)
}

func (f *Follower) report(c checked) {
	if f.unsent.Len() < maxUnsent {
		f.unsent.Push(report{f.loads, c.turn, c.hash}.marshal())
	}
}

// held is the member's own state after a turn, if it still has that.
func (f *Follower) held(turn uint64) state {
	if i := slices.IndexFunc(f.kept, func(c checked) bool { return c.turn == turn }); i >= 0 {
		return f.kept[i].state
	}
	return state{turn: turn}
}
