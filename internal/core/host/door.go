package host

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/net/route"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/admit"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/ledger"
)

// The door decides who gets a seat. It owns the connections that have none yet, and
// all that the room remembers of who people are: their marks, subjects, kicks and saves.
type door struct {
	*room
	accounts *accounts
	saver    *saver
	objects  *objects
	matches  *matches
	zones    *zones

	arriving map[wire.Holder]*Conn // their seats are being stored
	knocks   []*knock
	expected identity // of the visitor whose save is being read
	closed   bool     // to newcomers

	// marks holds a random number for each member with a seat, and until it is parked. Its ticket
	// and secrets depend on that, so they are no use to whoever gets its ID after a backup is restored.
	marks    map[wire.MemberID]uint64
	subjects admit.Subjects
	kicked   kicked

	departed []wire.MemberID        // who may have a mark and no seat
	outdated map[wire.MemberID]bool // who has both a mark and a save
	parking  []journal.Save         // in the batch under way
}

// anyMark stands for that of a member who had no objects, and was given some while it was absent. Any ticket to its ID fits.
const anyMark = 0

// A joiner is a connection that asks for a seat.
type joiner struct {
	conn    *Conn
	member  ledger.Member // with an ID if it has been here before
	mark    uint64
	subject admit.Subject // zero if it has none
	save    *save         // nil if none was found
	picked  bool          // any other room would do
}

// A Visitor is a Hello that the server has checked. Its passphrase is right.
type Visitor struct {
	wire.Hello
	Definitions *schema.Schema // nil for a member who is coming back
	Subject     string         // whom the server knows it to be, if anyone
	Saves       []journal.Save // see Expect
	Payer       Payer
}

// Admit answers a visitor. The welcome is sent once the seat is stored. An error is for the caller to pass on.
func (h *Host) Admit(now time.Duration, v *Visitor, paths Paths, e Entropy) (*Conn, error) {
	c := &Conn{paths: paths, route: route.NewServer(now, paths, e.Keys, e.Proof), keys: e.Keys, payer: v.Payer, spent: &h.meter.spent}
	if v.Member != 0 {
		return c, h.door.resume(now, c, &v.Hello)
	}
	return c, h.door.admit(now, c, v)
}

// Occupancy is what the lobby needs to know of a room, beyond its charter.
type Occupancy struct {
	Members, Knocking int
	Open              bool
	Deserted          bool // it has members, and all are Away
}

// Occupancy counts seats as soon as they are proposed, so that two joiners are not sent to one.
func (h *Host) Occupancy() Occupancy {
	members := h.ledger.Proposed.Members()
	present := slices.ContainsFunc(members, func(m *ledger.Member) bool { return !m.Away })
	return Occupancy{len(members), len(h.door.knocks), !h.door.closed, len(members) > 0 && !present}
}

func (d *door) empty() bool { return len(d.seats)+len(d.ledger.Proposed.Members())+len(d.knocks) == 0 }

func (d *door) setOpen(open bool) {
	d.closed = !open
	d.saver.save(openEntry(open))
}

// admit seats a joiner, has it knock, or says why not.
func (d *door) admit(now time.Duration, c *Conn, v *Visitor) error {
	// Anyone may find a room that has labels, so there an address is shown only by choice.
	relayed := v.RelayOnly || len(d.Labels) > 0 && !v.Direct
	j := joiner{conn: c, member: ledger.Member{Zone: v.Zone, Name: v.Name, Token: v.Token, RelayOnly: relayed}, mark: c.keys.Conn, picked: v.Picked}
	if err := d.identify(&j, v); err != nil {
		return err
	}
	if err := d.recognise(now, &j); err != nil {
		return err
	}
	id := j.member.ID
	if err := d.agree(v, id); err != nil {
		return err
	}
	if err := d.accounts.affordSeat(id); err != nil {
		return err
	}
	// The moderator is not asked about a member who has a seat, nor about one for whom there is none.
	if Serves && d.Settings.Moderated && !d.empty() && d.ledger.Proposed.Member(id) == nil && d.ledger.HasSeat(id, d.Settings.Seats) {
		return d.knock(now, j)
	}
	return d.seat(j)
}

func (d *door) subjectOf(v *Visitor) admit.Subject {
	if v.Subject == "" {
		return admit.Subject{}
	}
	return d.Key.Subject(v.Subject)
}

// identify gives a joiner its subject, its save, and the ID and mark of its ticket, as far as it has those.
func (d *door) identify(j *joiner, v *Visitor) (err error) {
	j.subject = d.subjectOf(v)
	if v.Ticket != "" {
		if j.member.ID, j.mark, err = d.Key.Redeem(d.Name, v.Ticket); err != nil {
			return err
		}
	}
	if Serves && len(v.Saves) > 0 { // its subject's comes before its ticket's
		bySubject := slices.IndexFunc(v.Saves, func(s journal.Save) bool { return s.Subject == j.subject.Short() })
		j.save, err = d.parseSave(v.Saves[max(bySubject, 0)])
	}
	return err
}

// whois returns what the room, or else a joiner's save, has of a member: its mark and its subject.
func (d *door) whois(j *joiner, id wire.MemberID) (mark uint64, subject admit.Subject) {
	if s := j.save; s != nil && s.member == id && !d.marked(id) {
		return s.mark, s.subject
	}
	return d.marks[id], d.subjects.Of(id)
}

// recognise makes a joiner the member that its subject has been, and keeps out those who are not welcome.
func (d *door) recognise(now time.Duration, j *joiner) error {
	id := j.member.ID
	mark, owner := d.whois(j, id)
	if id != 0 && (mark != anyMark && mark != j.mark || !d.ledger.Proposed.Knows(id)) {
		return wire.Errorf(wire.ErrRefused, "the ticket is newer than room %q, which must have been restored from a backup; join without it", d.Name)
	}
	if none := (admit.Subject{}); j.subject != none {
		claim, known := d.subjects.Claim(j.subject)
		if s := j.save; !known && s != nil && s.subject == j.subject {
			claim, known = admit.Claim{Member: s.member, Mark: s.mark}, true
		}
		switch {
		case known && (id == 0 || id == claim.Member):
			j.member.ID, j.mark = claim.Member, claim.Mark
		case known || owner != none:
			return wire.Errorf(wire.ErrRefused, "the ticket and the subject of JoinOptions.Auth are of different members of room %q; join without the ticket", d.Name)
		}
	}
	if d.closed && j.member.ID == 0 {
		return wire.Errorf(wire.ErrRefused, "room %q is closed to newcomers", d.Name)
	}
	return d.checkKicked(now, j.member.ID)
}

// resume gives a new connection to the process that holds a seat.
func (d *door) resume(now time.Duration, c *Conn, hello *wire.Hello) error {
	m := d.ledger.Proposed.Member(hello.Member)
	switch s := d.seats[hello.Member]; {
	case m == nil || !d.Key.Resumes(m.Holder(), d.marks[m.ID], hello.Secret):
		return NoSeat(d.Name)
	case s != nil && s.member.Block == m.Block:
		d.welcome(now, s, c)
	default:
		d.await(m.Holder(), c)
	}
	return nil
}

// seat proposes a seat for a connection, or the taking over of one.
func (d *door) seat(j joiner) error {
	m := j.member
	if !d.ledger.HasSeat(m.ID, d.Settings.Seats) {
		return wire.Errorf(wire.ErrRoomFull, "room %q is full: all of its %d seats are taken", d.Name, d.Settings.Seats)
	}
	if err := d.unpark(&j); err != nil {
		return err
	}
	if old := d.ledger.Proposed.Member(m.ID); Serves && old != nil {
		m.Former = d.oust(old)
	}
	seated := d.ledger.Seat(m, d.Settings.Seats)
	d.marks[seated.ID] = j.mark
	d.saver.save(numbersEntry(entryMark, seated.ID, j.mark))
	if d.kicked[seated.ID] != 0 {
		d.setKicked(seated.ID, 0)
	}
	d.bindSubject(j.subject, admit.Claim{Member: seated.ID, Mark: j.mark})
	d.await(seated.Holder(), j.conn)
	return nil
}

// bindSubject remembers a member's subject, unless that is zero or it has one.
func (d *door) bindSubject(subject admit.Subject, claim admit.Claim) {
	if none := (admit.Subject{}); subject == none || d.subjects.Of(claim.Member) != none {
		return
	}
	d.subjects.Prune(func(id wire.MemberID) bool { return d.marked(id) || d.kicked[id] != 0 })
	d.subjects.Bind(subject, claim)
	d.saver.save(subjectEntry(subject, claim))
}

func (d *door) await(holder wire.Holder, c *Conn) {
	if old := d.arriving[holder]; old != nil {
		old.close()
	}
	d.arriving[holder] = c
}

// oust ends the holder of a seat that a ticket is taking, and returns the blocks that the next one will have entities from.
func (d *door) oust(old *ledger.Member) (blocks []uint32) {
	why := wire.Errorf(wire.ErrClosed, "this member's seat in room %q has been taken with its ticket", d.Name)
	if c := d.arriving[old.Holder()]; c != nil {
		c.end(why)
		delete(d.arriving, old.Holder())
	}
	s := d.seats[old.ID]
	if s == nil {
		return append(slices.Clone(old.Former), old.Block) // the room is still being restored
	}
	s.replaced = true
	if c := s.viewer.conn; c != nil {
		c.end(why)
	}
	return d.zones.blocksOf(s)
}

// seated welcomes the connection that has been waiting for a seat to be stored.
func (d *door) seated(now time.Duration, s *seat) {
	c := d.arriving[s.member.Holder()]
	delete(d.arriving, s.member.Holder())
	if c != nil && !c.ended {
		d.welcome(now, s, c)
	}
}

func (d *door) welcome(now time.Duration, s *seat, c *Conn) {
	v := s.viewer
	if v.conn != nil {
		v.conn.close()
	}
	v.conn, c.viewer = c, v
	if s.account.payer == nil { // the first is the one that knows its subject, and is owed any refund
		s.account.payer = c.payer
	}
	w := wire.Welcome{
		Member: s.id, Secret: d.Key.Secret(s.member.Holder(), d.marks[s.id]), Settings: d.Settings, Keys: c.keys,
		Ticket: d.Key.Ticket(d.Name, s.id, d.marks[s.id]), Run: d.run, Room: d.Name, Simulate: d.Simulate,
	}
	c.paths.Stream(w.Marshal())
	v.peer.Link.Hail(now)
	v.schedule()
}

// memory counts what is remembered of people, and the saves that wait with their knocks.
func (d *door) memory() int64 {
	bytes := (len(d.marks) + len(d.kicked) + 2*d.subjects.Len()) * itemMemory
	for _, k := range d.knocks {
		if k.save != nil {
			bytes += len(k.save.objects)
		}
	}
	return int64(bytes)
}

func (d *door) appendSnapshot(entries [][]byte) [][]byte {
	for _, id := range slices.Sorted(maps.Keys(d.marks)) {
		entries = append(entries, numbersEntry(entryMark, id, d.marks[id]))
		if d.outdated[id] {
			entries = append(entries, outdatedEntry(id))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(d.kicked)) {
		entries = append(entries, numbersEntry(entryKicked, id, uint64(d.kicked[id])))
	}
	for subject, claim := range d.subjects.All() {
		entries = append(entries, subjectEntry(subject, claim))
	}
	if d.closed {
		entries = append(entries, openEntry(false))
	}
	return entries
}
