// Package ownership decides who may write a shared entity, and moves that right
// from one member to the next.
//
// Each shared entity has a Title: an owner, a term and a State. The host and every
// member keep the titles of a zone in the same kind of book, move them by the same
// table of transitions, and judge every write against them with the same function.
// A spawn begins an entity's first term. Only the host begins the later ones, and it
// stores each before anyone hears of it, so a restart gives no term a second owner.
//
// A handover goes like this:
//
//	owner                     host                        heir and viewers
//	Owned                     Owned                       Owned
//	       <----- Ask ------  Asked    Crowd.Choose has found a better owner
//	Asked    runs its last commands, and stops writing at the end of the frame
//	Yielded  ---- Yield --->  Yielded  with the Estate: its last values
//	                          Storing  the next term goes to the journal
//	Granted  <--- Grant ----  Granted  ---- Grant --->    Granted; the heir gets the Estate
//	Owned                     Owned    <--- a write ----  Owned
//
// An owner yields unasked when it leaves the zone, and when it sees a nearer member
// that the host cannot see. If it is lost, the host yields for it, and its own copy
// stands in for the estate. An owner who has lost the host takes back a yield that has
// no answer. Those two may write on, until they hear that their term is over.
//
// A member has a title only for its stay: one visit to the zone. After it has moved
// out, or the host has restarted, it is awaited until it has listed, which is to say
// that it has written or yielded all that it owns. The caller bounds that wait.
//
// A title is Doubted while one end needs the other's word for it: at a restarted host
// until the owner has written, and at a member who has only a peer's word for it.
//
// The placed entities that have never changed are the zone's level. They share one
// title, which changes hands like any other and belongs with the master. The first
// change to one of them gives it a title of its own, in the level's term.
//
// An entity that stays with the member who spawned it has no title: the ledger says whose it is.
//
// Host and Member are the two ends. They know nothing of values, links or
// storage, read no clock, and are not safe for concurrent use.
package ownership

import (
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// Level is the ID of the title that a zone's unchanged placed entities share. No entity has it.
const Level wire.EntityID = 0

// A State is how far a title is through a handover.
type State uint8

// The states.
const (
	Owned   State = iota + 1 // its owner is writing it
	Asked                    // its owner has been asked to yield
	Yielded                  // its owner has stopped, and there is no heir yet
	Storing                  // at the host: it has an heir, and nobody may hear so until that is stored
	Granted                  // its heir has yet to write it
	Doubted                  // its owner may no longer have it, and the other end is to say
	Gone                     // it has been despawned
)

// An event is what moves a title from one state to another.
type event uint8

const (
	ask     event = iota // the host asks the owner to yield
	yield                // the owner stops
	resume               // and, with no host to hand it on, starts again
	decide               // the host begins the next term
	grant                // which is made known
	write                // the owner shows that it has the entity
	doubt                // a member finds that nobody is sending it
	despawn              // the owner ends it
	events
)

// transitions has every move that a title can make once it is in a book. An event that a row lacks does nothing there.
var transitions = [...][events]State{
	Owned:   {ask: Asked, yield: Yielded, decide: Storing, grant: Granted, doubt: Doubted, despawn: Gone},
	Asked:   {ask: Asked, yield: Yielded, decide: Storing, grant: Granted, despawn: Gone},
	Yielded: {yield: Yielded, resume: Owned, decide: Storing, grant: Granted, despawn: Gone},
	Storing: {grant: Granted, despawn: Gone},
	Granted: {write: Owned, ask: Asked, yield: Yielded, decide: Storing, grant: Granted, doubt: Doubted, despawn: Gone},
	Doubted: {write: Owned, yield: Yielded, decide: Storing, grant: Granted, despawn: Gone},
	Gone:    {},
}

// A Title says who owns an entity. It is changed only by its Host or Member.
type Title struct {
	ID    wire.EntityID
	Owner wire.MemberID
	wire.Term
	State State
	// Estate, at the host, is what the heir is to get. It is kept until the heir has written.
	// At a member it is the last values of an entity that it has lately despawned.
	Estate *Estate
	// TakenOver, at the host, says that the last term ended without a yield.
	TakenOver bool
	// LostAt is the room's time at which a term of the level last ended so, or 0.
	LostAt time.Duration

	since time.Duration // when it last moved
	// public is set once the host has told the whole zone of this term. Until then there is
	// only its owner's word for it, which in a mesh may have reached a member and not the host.
	public    bool
	repeated  bool          // at its owner: its yield has had to be made again
	handedIn  bool          // at its owner: the present host has been sent its yield, and may not have read it
	takenBack bool          // at its owner: it has resumed, and the host may yet turn out to have handed it on
	holder    wire.MemberID // at the host: who holds the entity, or is about to
}

// on moves the title by an event, and reports whether its state allows that.
func (t *Title) on(now time.Duration, e event) bool {
	next := transitions[t.State][e]
	if next != 0 {
		t.State, t.since = next, now
	}
	return next != 0
}

// Open reports whether the owner's writes count.
func (t *Title) Open() bool { return t.State != Yielded && t.State != Storing && t.State != Gone }

// Ruling is the title as the host would tell it, without the estate.
func (t *Title) Ruling() Message {
	if t.State == Gone {
		return Tombstone{ID: t.ID, Owner: t.Owner, Term: t.Term}
	}
	g := t.Grant()
	g.Estate = nil
	return g
}

// Grant is the title as its heir is told it.
func (t *Title) Grant() Grant {
	return Grant{t.ID, t.Owner, t.Term, t.Estate, t.LostAt}
}
