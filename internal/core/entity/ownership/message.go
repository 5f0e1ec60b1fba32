package ownership

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Message is something that one end tells the other about one title.
type Message interface{ record() record }

// About returns the entity that a message is about.
func About(m Message) wire.EntityID { return m.record().id }

// These are the host's rulings.
type (
	// A Grant says who owns an entity in a term. Only the heir's has the estate.
	Grant struct {
		ID    wire.EntityID
		Owner wire.MemberID
		wire.Term
		Estate *Estate
		// LostAt is for the level, which has no estate to show when an owner of it was last lost. It is the room's time, or 0.
		LostAt time.Duration
	}
	// A Tombstone says that an entity was despawned in a term. It has the last values if it may overtake them.
	Tombstone struct {
		ID    wire.EntityID
		Owner wire.MemberID
		wire.Term
		Estate *Estate
	}
	// An Ask tells an owner to end its term, in favour of an heir.
	Ask struct {
		ID   wire.EntityID
		Heir wire.MemberID
		wire.Term
	}
	// A Void says that the host has no such term, and that what was written in it does not count.
	Void struct {
		ID wire.EntityID
		wire.Term
	}
)

// These are a member's claims. In a mesh it may also query a peer, whose answer is its LastWord.
type (
	// A Yield ends its sender's term. With no heir it leaves the choice to the host. The level's has no estate.
	Yield struct {
		ID   wire.EntityID
		Heir wire.MemberID
		wire.Term
		Estate *Estate
	}
	// A Despawn repeats one that a restarted host may have lost, with the last values.
	Despawn struct {
		ID wire.EntityID
		wire.Term
		Estate *Estate
	}
	// A Query asks whether a term is real. The answer is a Grant, a Tombstone or a Void.
	Query struct {
		ID    wire.EntityID
		Owner wire.MemberID
		wire.Term
	}
)

// A record is any message as it is written.
type record struct {
	sort   uint8
	id     wire.EntityID
	member wire.MemberID
	term   wire.Term
	estate *Estate
	lostAt time.Duration
}

// Two bits of a sort are written, and the third follows from the direction.
// Journals hold grants and tombstones, so those keep their numbers.
const (
	sortGrant = iota
	sortTombstone
	sortAsk
	sortVoid
	sortYield
	sortDespawn
	sortQuery

	firstClaim = sortYield
)

func (m Grant) record() record {
	return record{sortGrant, m.ID, m.Owner, m.Term, m.Estate, m.LostAt}
}
func (m Tombstone) record() record {
	return record{sortTombstone, m.ID, m.Owner, m.Term, m.Estate, 0}
}
func (m Ask) record() record     { return record{sortAsk, m.ID, m.Heir, m.Term, nil, 0} }
func (m Void) record() record    { return record{sortVoid, m.ID, 0, m.Term, nil, 0} }
func (m Yield) record() record   { return record{sortYield, m.ID, m.Heir, m.Term, m.Estate, 0} }
func (m Despawn) record() record { return record{sortDespawn, m.ID, 0, m.Term, m.Estate, 0} }
func (m Query) record() record   { return record{sortQuery, m.ID, m.Owner, m.Term, nil, 0} }

// message returns nil for a record that no message makes.
func (r record) message() Message {
	switch r.sort {
	case sortGrant:
		return Grant{r.id, r.member, r.term, r.estate, r.lostAt}
	case sortTombstone:
		return Tombstone{r.id, r.member, r.term, r.estate}
	case sortAsk:
		return Ask{r.id, r.member, r.term}
	case sortVoid:
		return Void{r.id, r.term}
	case sortYield:
		return Yield{r.id, r.member, r.term, r.estate}
	case sortDespawn:
		return Despawn{r.id, r.term, r.estate}
	case sortQuery:
		return Query{r.id, r.member, r.term}
	}
	return nil
}

// Sort puts messages in order of ID, since neighbours are cheap to name. The level's come last,
// so that a member knows which entities have left the level before it hears who has the rest.
func Sort(messages []Message) {
	slices.SortStableFunc(messages, func(a, b Message) int { return cmp.Compare(a.record().id-1, b.record().id-1) })
}

// maxBatch is about where a batch is cut, far below what a stream holds.
const maxBatch = 256 << 10

// Marshal returns a batch with the first of some messages about a zone, and those
// that are left. They must be all rulings or all claims.
func Marshal(zone wire.ZoneID, messages []Message) (batch []byte, rest []Message) {
	w := wire.Begin(wire.MsgRulings)
	if messages[0].record().sort >= firstClaim {
		w = wire.Begin(wire.MsgClaims)
	}
	w.Golomb(uint64(zone), 0)
	var last record
	for ; len(messages) > 0 && w.Len() < 8*maxBatch && messages[0].record().id != Level; messages = messages[1:] {
		r := messages[0].record()
		w.Bool(true)
		r.id.Write(w, last.id, zone)
		r.write(w, last)
		last = r
	}
	w.Bool(false)
	if len(messages) > 0 && messages[0].record().id == Level {
		w.Bool(true)
		messages[0].record().write(w, last)
		messages = messages[1:]
	}
	return w.Data(), messages
}

func (r record) write(w *bits.Writer, last record) {
	w.Golomb(uint64(r.member), 2)
	w.Signed(int64(r.term.Epoch-last.term.Epoch), 0)
	w.Golomb(uint64(r.term.Handovers), 2)
	w.Uint(uint64(r.sort%firstClaim), 2)
	if r.id == Level {
		if w.Bool(r.lostAt != 0); r.lostAt != 0 {
			w.Golomb(uint64(r.lostAt.Milliseconds()), 16)
		}
		return
	}
	w.Bool(r.estate != nil)
	if r.estate != nil {
		r.estate.write(w)
	}
}

// Parse reads what Marshal returned.
func Parse(batch []byte, s *schema.Schema) (zone wire.ZoneID, messages []Message, err error) {
	var r bits.Reader
	r.Reset(batch)
	var first uint8
	if r.Uint(8) == wire.MsgClaims {
		first = firstClaim
	}
	zone = wire.ZoneID(wire.Read32(&r, 0))
	var last record
	read := func(id wire.EntityID) {
		last = record{id: id, member: wire.MemberID(wire.Read32(&r, 2)), term: last.term}
		last.term.Epoch += wire.Epoch(r.Signed(0))
		last.term.Handovers = wire.Read32(&r, 2)
		last.sort = first + uint8(r.Uint(2))
		switch more := r.Bool(); {
		case more && id == Level:
			last.lostAt = time.Duration(r.Golomb(16)) * time.Millisecond
		case more:
			last.estate = readEstate(&r, s)
		}
		messages = append(messages, last.message())
		if messages[len(messages)-1] == nil {
			r.Fail(wire.ErrMalformed)
		}
	}
	for r.Bool() {
		if r.Left() < 8*(len(batch)-maxBatch-1) {
			r.Fail(wire.ErrMalformed)
		}
		read(wire.ReadEntityID(&r, last.id, zone))
	}
	if r.Left() > 0 && r.Bool() {
		read(Level)
	}
	if r.Err() != nil {
		return zone, nil, r.Err()
	}
	return zone, messages, nil
}
