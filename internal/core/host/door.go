package host

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/net/route"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/admit"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/core/room/object"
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
	masters  *masters
	players  *players

	arriving map[wire.Holder]*Conn // their seats are being stored
	entering []entrant
	knocks   []*knock
	porterAt time.Duration // when there last was someone to answer them
	expected identity      // of the visitor whose save is being read
	closed   bool          // to newcomers

	marks    map[wire.MemberID]uint64 // see identity.go
	subjects admit.Subjects
	kicked   kicked
	bannedIn uint64 // the batch with the last ban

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
	name    string        // that subject, as player.Shorten has it
	// record is its PerPlayer save, if it has taken that with a lease.
	record journal.Record
	lease  uint64
	save   *save // nil if none was found
	picked bool  // any other room would do
	group  wire.Group
}

// A Visitor is a Hello that the server has checked. Its passphrase is right.
type Visitor struct {
	wire.Hello
	Definitions *schema.Schema // nil for a member who is coming back
	Subject     string         // whom the server knows it to be, if anyone
	Saves       []journal.Save // see Expect
	Payer       Payer
	// Trusted says that its game is. Its Settings, which are complete, and its Keep are then those of a serving process.
	Trusted bool
	// Process is set for one that comes to be the master of Zone.
	Process Process
	// These are what Admit has asked for with a Needs. Lease is 0 until Save has been taken.
	Bans  []journal.Record
	Save  journal.Record
	Lease uint64

	askedAfter uint64 // the last batch that was safe when Bans were asked for
}

// Admit answers a visitor. The welcome is sent once the seat is stored. An error is for the caller to pass on.
func (h *Host) Admit(now time.Duration, v *Visitor, paths Paths, e Entropy) (*Conn, error) {
	c := &Conn{paths: paths, route: route.NewServer(now, paths, e.Keys, e.Proof), keys: e.Keys, payer: v.Payer, process: v.Process, spent: &h.meter.spent}
	switch {
	case v.Member != 0:
		return c, h.door.resume(now, c, &v.Hello)
	case v.Process != 0:
		return c, h.masters.appoint(now, c, v.Post)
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
	o, present := Occupancy{Knocking: len(h.door.knocks), Open: !h.door.closed}, false
	for _, m := range h.ledger.Proposed.Members() {
		if !m.Trusted() {
			o.Members, present = o.Members+1, present || !m.Away
		}
	}
	o.Deserted = o.Members > 0 && !present
	return o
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
	j := joiner{conn: c, member: ledger.Member{Zone: v.Zone, Name: v.Name, Token: v.Token, RelayOnly: relayed}, mark: c.keys.Conn, picked: v.Picked, group: v.Group}
	if v.Trusted {
		j.member.Zone = 0 // and its master says where it goes from there
	}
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
	if err := d.entrust(now, v); err != nil {
		return err
	}
	if err := cmp.Or(d.checkBans(now, &j, v), d.checkSeat(id)); err != nil {
		return err
	}
	if key := d.players.wants(&j); key != "" && v.Lease == 0 {
		return &Needs{Save: key}
	}
	j.record, j.lease = v.Save, v.Lease
	if Serves && j.group.Size > 1 || d.ledger.Proposed.Member(id) == nil && d.mustKnock() {
		return d.knock(now, j)
	}
	return d.seat(now, j)
}

func (d *door) checkSeat(id wire.MemberID) error {
	if d.ledger.HasSeat(id, d.Settings.Seats) {
		return nil
	}
	return d.errFull()
}

func (d *door) errFull() error {
	return wire.Errorf(wire.ErrRoomFull, "room %q is full: all of its %d seats are taken", d.Name, d.Settings.Seats)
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
func (d *door) seat(now time.Duration, j joiner) error {
	m := j.member
	j.conn.returning = m.ID != 0
	if err := d.checkSeat(m.ID); err != nil {
		return err
	}
	id, old := cmp.Or(m.ID, d.ledger.Proposed.NextID()), d.ledger.Proposed.Member(m.ID)
	if j.lease != 0 {
		if err := d.players.load(id, j.record, j.lease, d.affordSave); err != nil {
			return err
		}
		d.players.changed = append(d.players.changed, id) // so that it is let go of, should no seat follow
	}
	if err := d.unpark(&j); err != nil {
		return err
	}
	if Serves && old != nil {
		m.Former = d.oust(old)
	}
	seated := d.ledger.Seat(m, d.Settings.Seats)
	d.mark(id, j.mark)
	if j.name != "" || old == nil { // a ticket alone keeps a kept seat's subject
		d.players.note(id, j.name)
	}
	if d.kicked[seated.ID] != 0 {
		d.setKicked(seated.ID, 0)
	}
	d.bindSubject(j.subject, admit.Claim{Member: seated.ID, Mark: j.mark})
	d.await(seated.Holder(), j.conn)
	d.entering = append(d.entering, entrant{j.conn, now})
	return nil
}

func (d *door) mark(id wire.MemberID, mark uint64) {
	d.marks[id] = mark
	d.saver.save(numbersEntry(entryMark, id, mark))
}

func (d *door) affordSave(u object.Usage) error { return d.needMemory(d.accounts.welcomes(u.Memory())) }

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
	v.conn, c.viewer, s.process = c, v, c.process
	if s.account.payer == nil { // the first is the one that knows its subject, and is owed any refund
		s.account.payer = c.payer
	}
	w := wire.Welcome{
		Member: s.id, Secret: d.Key.Secret(s.member.Holder(), d.marks[s.id]), Settings: d.Settings, Keys: c.keys,
		Ticket: d.Key.Ticket(d.Name, s.id, d.marks[s.id]), Run: d.run, Room: d.Name, Simulate: d.Simulate, Returning: c.returning,
	}
	if s.member.Trusted() {
		w.Ticket = ""
	}
	c.paths.Stream(w.Marshal())
	v.peer.Link.Hail(now)
	v.schedule()
}
