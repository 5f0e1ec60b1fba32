package client

import (
	"cmp"
	"errors"
	"slices"

	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
)

// Commits do not wait for one another. Each is worked out on the confirmed values
// and those that the ones before it should leave. If the server finds a value
// changed, it ignores that commit and the rest, and they are worked out again.
const (
	// The commits under way are at most a window, which each answer widens and each
	// rewind narrows, so that a busy object does not waste the work on thousands.
	firstWindow = 1024
	maxWindow   = 16 << 10

	// These are added to the bytes of a commit's values, for the memory that holds it.
	commitCost = 96
	editCost   = 8
)

// An Edit is one of a commit's. Change, if set, is given it with the object's last value, and sets the next.
type Edit struct {
	object.Edit
	Size   int // of the value, as limits count it
	Change func(*Edit) error
}

type commit struct {
	edits []Edit
	done  func(error)
	cost  int
	// stay and reign are as the game had them when it committed, and bound says that the commit depends on either.
	stay, reign  wire.Epoch
	zoned, bound bool

	// Once it has been worked out, it has a number if it was sent, and an error if it has failed.
	number   uint64
	sent     []object.Edit
	err      error
	panicked bool
	again    bool // it has been sent before
}

// An outcome is what a commit's done is yet to be told.
type outcome struct {
	done func(error)
	err  error
}

// commits holds the game's commits until they are answered, and the requests that must not overtake them.
type commits struct {
	pump    *pump
	agenda  *agenda
	objects *objects
	stay    *member.Stay
	me      wire.MemberID

	queue  ring.Queue[*commit]
	worked int // so many of them have been worked out
	cost   int
	bound  int // so many depend on the zone or its master
	draft  object.Draft

	round, last uint64 // round is 0 until the server has said where things stand
	window      int
	working     bool // send is under way, and may be in one of the game's functions

	ended    uint64
	outcomes ring.Queue[outcome]
	deferred []deferral
}

// Commit queues edits, which leave with the next Update. Unless that fails at once, done is called in a later one.
func (r *Room) Commit(done func(error), edits []Edit) error {
	if err := r.Err(); err != nil {
		return err
	}
	return r.commits.add(done, edits)
}

func (cs *commits) add(done func(error), edits []Edit) error {
	c := &commit{edits: edits, done: done, stay: cs.stay.Epoch}
	size := 0
	for _, e := range edits {
		if e.Type.MasterOnly && cs.stay.Master != cs.me {
			return wire.Errorf(wire.ErrRefused, "objects %s are MasterOnly, and the master of this zone is member %d", e.Type.Name, cs.stay.Master)
		}
		if e.Type.MasterOnly {
			c.reign, c.bound = cs.stay.Reign, true
		}
		if e.Type.Reach == schema.PerZone {
			c.zoned, c.bound = true, true
		}
		if e.Of != 0 && !cs.agenda.roster.isIn(e.Of, cs.stay.Zone) {
			return object.NotInZone(e.Of)
		}
		c.bound = c.bound || e.Of != 0
		size += e.Size
	}
	c.cost = commitCost + size + editCost*len(edits)
	switch {
	case size > object.MaxCommit || len(edits) > object.MaxCount:
		return errLargeCommit
	case cs.queue.Len() > 0 && cs.cost+c.cost > link.MaxQueued:
		return wire.Errorf(wire.ErrBacklog, "cannot commit: the limit of 16 MiB of commits is waiting for the server already; try again after an Update")
	}
	cs.queue.Push(c)
	cs.cost += c.cost
	if c.bound {
		cs.bound++
	}
	return nil
}

var (
	errPanicked    = wire.Errorf(wire.ErrRefused, "a function given to Change has panicked, so its commit did not apply")
	errLargeCommit = wire.Errorf(wire.ErrTooLarge, "the commit is over the limit of 4 MiB, or of 1,000,000 edits")
)

func (cs *commits) underWay() bool { return cs.queue.Len()+len(cs.deferred) > 0 }

// oldest is the commit whose answer comes next.
func (cs *commits) oldest() *commit { return *cs.queue.At(0) }

// send works out and sends what the window has room for. It runs the game's functions, so it must not hold the lock.
func (cs *commits) send() {
	if cs.working || !cs.underWay() {
		return
	}
	cs.working = true
	defer func() { cs.working = false }()
	for cs.round != 0 && cs.worked < min(cs.queue.Len(), cs.window) && !cs.agenda.left {
		c := *cs.queue.At(cs.worked)
		if !cs.sendCommit(c) {
			break
		}
		cs.worked++
		cs.endFailed()
	}
	cs.sendDeferred()
}

// sendCommit reports false if it cannot be sent yet. One whose function has failed is sent
// with no edits, since that failure counts only if the values that it read still hold.
func (cs *commits) sendCommit(c *commit) bool {
	cs.pump.lock()
	missing := cs.pump.member.Letters.Missed()
	cs.pump.unlock()
	if missing {
		return false
	}
	out := object.Commit{Round: cs.round, Number: cs.last + 1, Stay: c.stay, Reign: c.reign}
	c.number, c.sent = 0, nil
	if c.panicked {
		c.err = errPanicked
		return true
	}
	c.panicked = true
	c.err = cs.workOut(c, &out)
	c.panicked = false
	if c.err != nil {
		out.Edits = nil
		if len(out.Reads) == 0 {
			return true
		}
	}
	msg := out.Marshal()
	if len(msg) > object.MaxMessage {
		c.err = errLargeCommit
		return true
	}
	cs.pump.lock()
	defer cs.pump.unlock()
	if !cs.pump.member.Letters.Send(msg) {
		return false
	}
	cs.last++
	c.number, c.sent, c.again = cs.last, out.Edits, true
	for _, e := range c.sent {
		cs.draft.Add(e)
	}
	return true
}

func (cs *commits) workOut(c *commit, out *object.Commit) error {
	if c.zoned && c.stay != cs.stay.Epoch {
		return object.ErrLeftZone
	}
	if c.reign != 0 && cs.stay.Master != cs.me {
		return object.ErrNotMaster
	}
	var own object.Draft
	size := 0
	changes := slices.ContainsFunc(c.edits, func(e Edit) bool { return e.Change != nil || e.Value.Large() })
	out.Edits = make([]object.Edit, len(c.edits))
	for i, e := range c.edits {
		if err := cs.objects.refusal(e.Key); err != nil {
			out.Reads = nil
			return err
		}
		if err := cs.workOutEdit(c, &e, &own, out); err != nil {
			return err
		}
		size += e.Size
		if size > object.MaxCommit {
			return errLargeCommit
		}
		out.Edits[i] = e.Edit
		if changes && i < len(c.edits)-1 {
			own.Add(e.Edit)
		}
	}
	return nil
}

// workOutEdit gives an edit its value and perhaps a patch, and adds any read that those rest on. The commit's own edits so far count as made.
func (cs *commits) workOutEdit(c *commit, e *Edit, own *object.Draft, out *object.Commit) error {
	// A Put that has lost a race goes whole, and so cannot lose another.
	if e.Change == nil && (c.again || !e.Value.Large()) {
		return nil
	}
	old, isOwn := own.Get(e.Key)
	if !isOwn {
		var drafted bool
		if old, drafted = cs.draft.Get(e.Key); !drafted {
			old = cs.objects.get(e.Key)
		}
	}
	var err error
	if e.Change != nil {
		e.Value = old
		err = e.Change(e)
	}
	if !isOwn && (err == nil && e.PatchFrom(old) || e.Change != nil) {
		out.Reads = append(out.Reads, object.Read{Key: e.Key, Digest: old.Digest()})
	}
	return err
}

func (cs *commits) end(err error) {
	c := cs.queue.Pop()
	cs.cost, cs.worked, cs.ended = cs.cost-c.cost, max(cs.worked-1, 0), cs.ended+1
	if c.bound {
		cs.bound--
	}
	if c.done != nil {
		cs.outcomes.Push(outcome{c.done, err})
	}
}

// endFailed ends the commits that failed without being sent, once those before them have ended.
func (cs *commits) endFailed() {
	for cs.worked > 0 && cs.oldest().number == 0 {
		cs.end(cs.oldest().err)
	}
}

// applied ends the commits up to a number.
func (cs *commits) applied(number uint64) {
	for cs.worked > 0 && cs.oldest().number <= number {
		cs.draft.Confirm(cs.oldest().sent)
		cs.end(cs.oldest().err)
		cs.endFailed()
		cs.window = min(cs.window+1, maxWindow)
	}
}

func (cs *commits) rewind(x object.Rewind) {
	cs.applied(x.Applied)
	if s, ok := errors.AsType[object.Saveless](x.Refusal); ok && cs.objects.others[s.Member] != nil {
		cs.objects.others[s.Member].saveless = s.Cause
	}
	if x.Refusal != nil && cs.worked > 0 {
		cs.end(cmp.Or(cs.oldest().err, x.Refusal))
	}
	if cs.worked > 0 {
		cs.window = max(cs.worked/2, 1)
	}
	cs.round, cs.last, cs.worked, cs.draft = x.Round, x.Applied, 0, object.Draft{}
}

// announce calls each done, also one whose commit a done has just ended.
func (cs *commits) announce() {
	cs.agenda.catchingUp = false
	for cs.outcomes.Len() > 0 {
		o := cs.outcomes.Pop()
		o.done(o.err)
	}
}

// failAll ends those that have no answer, once the room is over.
func (cs *commits) failAll(why error) {
	for cs.queue.Len() > 0 {
		cs.end(wire.Errorf(wire.ErrClosed, "the commit may or may not have applied, as the room is over for this member: %s", wire.Text(why)))
	}
	cs.announce()
}
