package wire

import (
	"encoding/binary"

	"github.com/warren/warren/internal/core/proto/bits"
)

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
	Watch                      // as the owner of a hub's level, it needs the others' views
	Admit                      // the knock with Number,
	Refuse                     // or not, and Text for why
	Listed                     // its spawns so far are all that it owns, in the zone that it entered in epoch Number
	Counted                    // on a fresh link: it has made Number lasting requests before those that follow
	Leaving                    // it is about to yield all that it owns, and runs no more commands; a trusted master has failed, unless Number is 1
	SetOpen                    // to newcomers, unless Number is 0
	Move                       // as their master: the members in Text, to the zone with Number
	Ban                        // as Kick, for Number milliseconds
	// Only a trusted master may say these.
	Confine // Member sees nothing beyond the view in Text
	Tended  // the game has dealt with the ledger up to epoch Number
	Worked  // its longest frame has lately taken Number microseconds
)

// Lasting reports whether a request must not be lost with the server. Both ends
// count these, and the member repeats those that are not Done after a restart.
func (v Verb) Lasting() bool { return v <= Kick || v >= SetOpen && v <= Ban }

// What a member is told.
const (
	Invited  Verb = 32 + iota // by Member
	Held                      // the answers to the Hold with Number: it is yours,
	HeldBy                    // Member holds it,
	HoldGone                  // or it is gone
	Violated                  // Member broke a rule, with Entity; Text says which
	Looking                   // the answer to Watch: Text is Member's view
	Here                      // from another member: it has the zone that it entered in epoch Number
	Done                      // the outcomes of its first Number lasting requests are stored
	Limited                   // it has passed a limit of the server's; Text says which
	Ready                     // it has the titles of the zone that it entered in epoch Number, and has all of it once Entity spawns have come
	Full                      // it is to spawn no more of the kind with index Number, for the reason in Text; with no Text, it may again
	Ran                       // from another member: it has run the command with Number, which is not to be repeated
	Subject                   // to a trusted master, before it hears of Member: Text is that member's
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
	w := Begin(MsgNote)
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

// MaxMoved members fit the Text of a Move.
const MaxMoved = MaxReason / binary.MaxVarintLen32

// MembersText lists members for a Note.
func MembersText(ids []MemberID) string {
	var text []byte
	for _, id := range ids {
		text = binary.AppendUvarint(text, uint64(id))
	}
	return string(text)
}

// Members returns those that Text lists, as far as it can be read.
func (n Note) Members() (ids []MemberID) {
	for text := []byte(n.Text); len(text) > 0; {
		id, size := binary.Uvarint(text)
		if size <= 0 {
			break
		}
		ids, text = append(ids, MemberID(id)), text[size:]
	}
	return ids
}

// A Knock asks the moderator about a joiner.
type Knock struct {
	Number uint64
	Name   string
	Token  []byte
}

// Marshal returns the message.
func (k Knock) Marshal() []byte {
	w := Begin(MsgKnock)
	w.Uint(k.Number, 64)
	w.String(k.Name)
	w.Bytes(k.Token)
	return w.Data()
}

// ParseKnock reads a MsgKnock.
func ParseKnock(msg []byte) (Knock, error) {
	r := Open(msg, MsgKnock)
	k := Knock{r.Uint(64), r.String(MaxName), r.Bytes(MaxJoinToken)}
	return k, r.Err()
}
