package host

import (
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

	marks    map[wire.MemberID]uint64 // see identity.go
	subjects admit.Subjects
	kicked   kicked

	departed []wire.MemberID        // who may have a mark and no seat
	outdated map[wire.MemberID]bool // who has both a mark and a save
	parking  []journal.Save         // in the batch under way
}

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
	takesFreeSeat := d.ledger.Proposed.Member(id) == nil && d.ledger.HasSeat(id, d.Settings.Seats)
	if Serves && d.Settings.Moderated && takesFreeSeat && !d.empty() {
		return d.knock(now, j)
	}
	return d.seat(j)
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
	j.conn.returning = m.ID != 0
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

// await keeps a connection, in place of any other, until its holder's seat is stored.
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
		Ticket: d.Key.Ticket(d.Name, s.id, d.marks[s.id]), Run: d.run, Room: d.Name, Simulate: d.Simulate, Returning: c.returning,
	}
	c.paths.Stream(w.Marshal())
	v.peer.Link.Hail(now)
	v.schedule()
}
