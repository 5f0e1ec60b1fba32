package client

import (
	"cmp"
	"slices"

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
}

// An outcome is what a commit's done is yet to be told.
type outcome struct {
	done func(error)
	err  error
}

type committer struct {
	queue  ring.Queue[*commit]
	worked int // so many of them have been worked out
	cost   int
	bound  int
	draft  object.Draft

	round, last uint64 // round is 0 until the server has said where things stand
	window      int
	working     bool

	ended    uint64
	outcomes ring.Queue[outcome]
}

// Commit queues edits, which leave with the next Update. Unless that fails at once, done is called in a later one.
func (r *Room) Commit(done func(error), edits []Edit) error {
	r.lock()
	defer r.mu.Unlock()
	if err := r.member.Err(); err != nil {
		return err
	}
	c := &commit{edits: edits, done: done, cost: commitCost}
	c.stay, c.reign = r.member.Stay()
	size, masters := 0, false
	for _, e := range edits {
		if e.Type.MasterOnly && r.Master != r.Self.ID {
			return wire.Errorf(wire.ErrRefused, "objects %s are MasterOnly, and the master of this zone is member %d", e.Type.Name, r.Master)
		}
		size, masters, c.zoned = size+e.Size, masters || e.Type.MasterOnly, c.zoned || e.Type.Reach == schema.PerZone
	}
	if c.bound, c.cost = c.zoned || masters, c.cost+size+editCost*len(edits); !masters {
		c.reign = 0
	}
	cs := &r.commits
	switch {
	case size > object.MaxCommit || len(edits) > object.MaxCount:
		return errLargeCommit
	case cs.queue.Len() > 0 && cs.cost+c.cost > link.MaxQueued:
		return wire.Errorf(wire.ErrBacklog, "cannot commit: the limit of 16 MiB of commits is waiting for the server already; try again after an Update")
	}
	cs.queue.Push(c)
	if cs.cost += c.cost; c.bound {
		cs.bound++
	}
	return nil
}

var errPanicked = wire.Errorf(wire.ErrRefused, "a function given to Change has panicked, so its commit did not apply")

var errLargeCommit = wire.Errorf(wire.ErrTooLarge, "the commit is over the limit of 4 MiB, or of 1,000,000 edits")

// sendCommits works out and sends what the window has room for. It runs the game's functions, so it must not hold the lock.
func (r *Room) sendCommits() {
	cs := &r.commits
	if cs.working || cs.queue.Len() == 0 && len(r.deferred) == 0 {
		return
	}
	cs.working = true
	defer func() { cs.working = false }()
	for cs.round != 0 && cs.worked < min(cs.queue.Len(), cs.window) && !r.left {
		c := *cs.queue.At(cs.worked)
		if !r.sendCommit(c) {
			break
		}
		cs.worked++
		cs.endFailed()
	}
	r.sendDeferred()
}

// sendCommit reports false if it cannot be sent yet. One whose function has failed is sent
// with no edits, since that failure counts only if the values that it read still hold.
func (r *Room) sendCommit(c *commit) bool {
	cs := &r.commits
	r.lock()
	missing := r.member.Missing()
	r.mu.Unlock()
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
	c.err = r.workOut(c, &out)
	if c.panicked = false; c.err != nil {
		if out.Edits = nil; len(out.Reads) == 0 {
			return true
		}
	}
	msg := out.Marshal()
	if len(msg) > object.MaxMessage {
		c.err = errLargeCommit
		return true
	}
	r.lock()
	defer r.mu.Unlock()
	if !r.member.SendStored(msg) {
		return false
	}
	cs.last++
	c.number, c.sent = cs.last, out.Edits
	for _, e := range c.sent {
		cs.draft.Add(e)
	}
	return true
}

func (r *Room) workOut(c *commit, out *object.Commit) error {
	if c.zoned && c.stay != r.stay {
		return object.ErrLeftZone
	}
	if c.reign != 0 && r.Master != r.Self.ID {
		return object.ErrNotMaster
	}
	var own object.Draft
	size := 0
	changes := slices.ContainsFunc(c.edits, func(e Edit) bool { return e.Change != nil })
	out.Edits = make([]object.Edit, len(c.edits))
	for i, e := range c.edits {
		if e.Change != nil {
			v, edited := own.Get(e.Key)
			if !edited {
				if v, edited = r.commits.draft.Get(e.Key); !edited {
					v = r.Object(e.Key)
				}
				out.Reads = append(out.Reads, object.Read{Key: e.Key, Digest: v.Digest()})
			}
			e.Value = v
			if err := e.Change(&e); err != nil {
				return err
			}
		}
		if size += e.Size; size > object.MaxCommit {
			return errLargeCommit
		}
		if out.Edits[i] = e.Edit; changes && i < len(c.edits)-1 {
			own.Add(e.Edit)
		}
	}
	return nil
}

func (cs *committer) end(err error) {
	c := cs.queue.Pop()
	if cs.cost, cs.worked, cs.ended = cs.cost-c.cost, max(cs.worked-1, 0), cs.ended+1; c.bound {
		cs.bound--
	}
	if c.done != nil {
		cs.outcomes.Push(outcome{c.done, err})
	}
}

// endFailed ends the commits that failed without being sent, once it is their turn.
func (cs *committer) endFailed() {
	for cs.worked > 0 && (*cs.queue.At(0)).number == 0 {
		cs.end((*cs.queue.At(0)).err)
	}
}

// applied ends the commits up to a number.
func (cs *committer) applied(number uint64) {
	for cs.worked > 0 && (*cs.queue.At(0)).number <= number {
		cs.draft.Confirm((*cs.queue.At(0)).sent)
		cs.end((*cs.queue.At(0)).err)
		cs.endFailed()
		cs.window = min(cs.window+1, maxWindow)
	}
}

func (cs *committer) rewind(x object.Rewind) {
	if cs.applied(x.Applied); x.Refusal != nil && cs.worked > 0 {
		cs.end(cmp.Or((*cs.queue.At(0)).err, x.Refusal))
	}
	if cs.worked > 0 {
		cs.window = max(cs.worked/2, 1)
	}
	cs.round, cs.last, cs.worked, cs.draft = x.Round, x.Applied, 0, object.Draft{}
}

// announceOutcomes calls each done, also one whose commit a done has just ended.
func (r *Room) announceOutcomes() {
	for r.catchingUp = false; r.commits.outcomes.Len() > 0; {
		o := r.commits.outcomes.Pop()
		o.done(o.err)
	}
}

// failCommits ends those that have no answer, once the room is over.
func (r *Room) failCommits(why error) {
	for r.commits.queue.Len() > 0 {
		r.commits.end(wire.Errorf(wire.ErrClosed, "the commit may or may not have applied, as the room is over for this member: %s", wire.Text(why)))
	}
	r.announceOutcomes()
}

// A deferral is a request that waits until so many commits have ended, and the orders before it are kept.
type deferral struct {
	note  wire.Note
	after uint64
	kept  func() bool // nil if it waits for no orders
}

func (d deferral) due(ended uint64) bool { return d.after <= ended && (d.kept == nil || d.kept()) }

// defers holds back a move until the commits before it that depend on this zone
// have ended, as they may have to be worked out again, and until the server has stored
// the orders before it, which it could overtake. Later requests keep their place.
func (r *Room) defers(n wire.Note) bool {
	moves := n.Verb == wire.Enter || n.Verb == wire.StartEncounter || n.Verb == wire.EndEncounter
	d := deferral{note: n, after: r.commits.ended + uint64(r.commits.queue.Len())}
	if moves && r.Lockstep != nil {
		d.kept = r.Lockstep.Keep()
	}
	waits := moves && r.commits.bound > 0 || d.kept != nil
	if !n.Verb.Lasting() || len(r.deferred) == 0 && !waits {
		return false
	}
	r.deferred = append(r.deferred, d)
	return true
}

func (r *Room) sendDeferred() {
	r.lock()
	defer r.mu.Unlock()
	for len(r.deferred) > 0 && r.deferred[0].due(r.commits.ended) && r.member.Request(r.deferred[0].note) == nil {
		r.deferred = r.deferred[1:]
	}
}
