package wire

import "github.com/warren/warren/internal/bits"

// A Verb says what a Note is. A receiver skips those that it does not know.
type Verb uint32

// What a member asks of the server, with the fields that each uses.
const (
	Enter          Verb = iota // Number is the zone
	Invite                     // Member
	Accept                     // Member's invitation
	Decline                    // the same
	LeaveParty                 //
	StartEncounter             //
	EndEncounter               //
	Kick                       // Member, and Text for why
	Hold                       // Entity, and Number for the answer
	Release                    // Entity
	Idle                       // the game has stopped calling Update,
	Active                     // or started again
	PlacedNearest              // it has placed an entity of Nearest control in its zone
	Abdicated                  // as master it has stopped writing in zone Number, which it has left; passed on with Member
)

// What a member is told.
const (
	Invited  Verb = 32 + iota // by Member
	Held                      // the answers to the Hold with Number: it is yours,
	HeldBy                    // Member holds it,
	HoldGone                  // or it is gone
	Violated                  // Member broke a rule, with Entity; Text says which
	Looking                   // for a hub's master: Text is Member's view
	Here                      // from another member: it has the zone that it entered in epoch Number
)

// MaxReason bounds a Note's text.
const MaxReason = 1024

// A Note is a short message on the control stream.
type Note struct {
	Verb   Verb
	Member MemberID
	Entity EntityID
	Number uint64
	Text   string
}

// Marshal returns the message.
func (n Note) Marshal() []byte {
	w := begin(MsgNote)
	for _, v := range [...]uint64{uint64(n.Verb), uint64(n.Member), uint64(n.Entity), n.Number} {
		w.Golomb(v, 2)
	}
	w.String(n.Text)
	return w.Data()
}

// ParseNote reads a MsgNote.
func ParseNote(msg []byte) (Note, error) {
	var r bits.Reader
	r.Reset(msg)
	if r.Uint(8) != MsgNote {
		r.Fail(ErrMalformed)
	}
	n := Note{Verb(Read32(&r, 2)), MemberID(Read32(&r, 2)), EntityID(r.Golomb(2)), r.Golomb(2), r.String(MaxReason)}
	return n, r.Err()
}
