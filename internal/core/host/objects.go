package host

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/core/room/object"
)

// A member far from the server could lose every race for a busy object. After
// reserveAfter losses in a row, others' commits to what it read wait for its next
// try, for reserveFor at most.
const (
	reserveAfter = 3
	reserveFor   = 1500 * time.Millisecond
)

// objects owns the table of objects. It decides on commits, and posts each viewer what that may see.
type objects struct {
	*room
	accounts *accounts
	saver    *saver
	mail     *mail
	viewers  *viewers
	zones    *zones

	table    object.Table
	private  object.Usage   // of all members, in the table
	reserved []*reservation // oldest first
}

type reservation struct {
	seat  *seat
	keys  map[scopedKey]bool
	until time.Duration
}

type scopedKey struct {
	object.Scope
	object.Key
}

func privateScope(id wire.MemberID) object.Scope {
	return object.Standpoint{Member: id}.Scope(schema.Private)
}

// countPrivate counts a member's objects as they come into the table, or with -1, before they leave it.
func (o *objects) countPrivate(scope object.Scope, sign int) {
	o.private = o.private.Plus(o.table.UsageOf(scope), sign)
}

// isNext is false for a commit that was sent before its member heard of a rewind, or is counted already.
func (t *tally) isNext(c *object.Commit) bool { return c.Round == t.round && c.Number == t.commits+1 }

// commit applies a MsgCommit, or tells its sender why not, or says that it must wait.
func (o *objects) commit(now time.Duration, s *seat, msg []byte) (wait bool, err error) {
	var tooLarge error
	c, err := object.ParseCommit(msg, o.Schema, func(bytes int) error {
		tooLarge = o.accounts.borrow(s.account, int64(bytes))
		return tooLarge
	})
	o.accounts.lent = 0
	if tooLarge != nil {
		c.Reads, c.Edits, err = nil, nil, nil
	}
	if err != nil || !s.tally.isNext(&c) {
		return false, err
	}
	from, refusal := o.standpoint(now, s, &c)
	switch refusal = cmp.Or(tooLarge, refusal); {
	case refusal != nil:
	case o.isReserved(now, s, from, c.Edits):
		return true, nil
	case !o.table.Holds(from, c.Reads):
		o.lose(now, s, from, c.Reads)
		o.rewind(s, nil)
		return false, nil
	default:
		refusal = o.apply(s.account, from, c.Edits)
	}
	o.unreserve(s)
	if refusal != nil {
		o.rewind(s, refusal)
		return false, nil
	}
	s.tally.commits, s.viewer.outbox.awaited = c.Number, true
	o.saver.saveTally(s)
	if len(c.Edits) > 0 {
		o.saver.save(editsEntry(from, c.Edits))
	}
	o.postEdits(s, from, &c)
	return false, nil
}

// decline answers a commit of which there was memory for only the start.
func (o *objects) decline(s *seat, start []byte) {
	c, _ := object.ParseCommit(start, o.Schema, func(int) error { return nil }) // it fails after the numbers
	if s.tally.isNext(&c) {
		o.unreserve(s)
		o.rewind(s, o.accounts.refuse(nil, wire.LimitRoomMemory))
	}
}

// standpoint returns whose objects, in which zone, a commit is about, unless it is not allowed.
func (o *objects) standpoint(now time.Duration, s *seat, c *object.Commit) (object.Standpoint, error) {
	zoned, masterOnly := false, false
	for _, e := range c.Edits {
		zoned, masterOnly = zoned || e.Type.Reach == schema.PerZone, masterOnly || e.Type.MasterOnly
	}
	for _, r := range c.Reads {
		zoned = zoned || r.Type.Reach == schema.PerZone
	}
	// A member plays on in a zone for a moment after the ledger has moved it.
	from, current := s.viewer.standpoint(), c.Stay == s.member.Epoch
	if was := s.stay(c.Stay); was != nil {
		from.Zone = was.Zone
		current = from.Zone < wire.FirstEncounter || o.zones.byID[from.Zone] != nil
	}
	switch {
	case zoned && !current:
		return from, object.ErrLeftZone
	case masterOnly && o.master(from.Zone) != s.id:
		o.Drops[wire.DropForbidden]++
		if c.Reign == 0 || current && o.reigns.Judge(now, &o.ledger.Announced, from.Zone, s.id, c.Reign) == ledger.Forged {
			s.denounce(now, 0, guard.NotMaster)
		}
		return from, object.ErrNotMaster
	}
	return from, nil
}

// apply applies a commit's edits, unless they would add more than the member, the room or the store may hold.
func (o *objects) apply(by *account, from object.Standpoint, edits []object.Edit) error {
	own := privateScope(from.Member)
	had := o.table.UsageOf(own)
	// The table has the edits when it calls this, and takes them back after an error.
	return o.table.Apply(from, edits, func(added object.Usage) error {
		all, has, before := o.table.Usage(), o.table.UsageOf(own), by.objects
		mine, addedOwn := before.Plus(added, 1).Within(all), has.Plus(had, -1)
		private := o.private.Plus(addedOwn, 1)
		shared, isModest := all.Plus(private, -1), mine.Plus(has, -1).Modest(o.Settings.Seats)
		if err := cmp.Or(has.CheckPrivate(addedOwn), shared.Check(added.Plus(addedOwn, -1), isModest)); err != nil {
			return err
		}
		by.objects = mine
		if err := o.afford(by, added, addedOwn, shared, costOfEdits(added, had, has)); err != nil {
			by.objects = before
			return err
		}
		o.private = private
		return nil
	})
}

// afford asks the server for what a commit has added, and pays for that.
func (o *objects) afford(by *account, added, addedOwn, shared object.Usage, cost int64) error {
	a := o.accounts
	if added.Grows() {
		if err := o.saver.full(); err != nil {
			o.refused(wire.LimitStorage)
			return err
		}
	}
	if added.Memory() > 0 {
		if limit := a.short(by, by.objects.Memory(), 0); limit != "" {
			return a.refuse(by, limit)
		}
	}
	if added.Memory() > addedOwn.Memory() && !a.leavesSeats(shared, by.objects) {
		return a.refuse(nil, wire.LimitRoomMemory)
	}
	err := by.payer.pay(cost)
	if errors.Is(err, ErrHourly) {
		o.refused(wire.LimitHourlyStorage)
	}
	return err
}

// rewind has a member make its commits again, from the first that has not been applied.
func (o *objects) rewind(s *seat, refusal error) {
	s.tally.round++
	s.viewer.outbox.awaited = true
	o.mail.post(s.viewer, s.account, object.Rewind{Round: s.tally.round, Applied: s.tally.commits, Refusal: refusal}.Marshal())
}

// postEdits sends each viewer those of a commit's edits that it may see.
func (o *objects) postEdits(by *seat, from object.Standpoint, c *object.Commit) {
	own := c.Edits
	if by.member.Zone != from.Zone {
		own = without(own, schema.PerZone)
	}
	o.mail.post(by.viewer, by.account, object.MarshalEdits(c.Number, own))

	shared := without(c.Edits, schema.Private)
	if len(shared) == 0 {
		return
	}
	there := object.MarshalEdits(0, shared)
	elsewhere, audience := there, o.viewers.all
	switch roomWide := without(shared, schema.PerZone); {
	case len(roomWide) == 0:
		audience = o.zones.viewersOf(from.Zone)
	case len(roomWide) < len(shared):
		elsewhere = object.MarshalEdits(0, roomWide)
	}
	for _, v := range audience {
		switch {
		case v == by.viewer:
		case v.standpoint().Zone == from.Zone:
			o.mail.post(v, by.account, there)
		default:
			o.mail.post(v, by.account, elsewhere)
		}
	}
}

// without returns the edits that are not of a reach, in new memory if any is.
func without(edits []object.Edit, reach schema.Reach) []object.Edit {
	hidden := func(e object.Edit) bool { return e.Type.Reach == reach }
	if !slices.ContainsFunc(edits, hidden) {
		return edits
	}
	return slices.DeleteFunc(slices.Clone(edits), hidden)
}

// lose counts a race that a member has lost, and reserves what it read if that was one too many.
func (o *objects) lose(now time.Duration, s *seat, from object.Standpoint, reads []object.Read) {
	s.tally.losses++
	if s.tally.losses < reserveAfter || slices.ContainsFunc(o.reserved, func(r *reservation) bool { return r.seat == s }) {
		return
	}
	r := &reservation{s, map[scopedKey]bool{}, now + reserveFor}
	for _, read := range reads {
		r.keys[scopedKey{from.Scope(read.Type.Reach), read.Key}] = true
	}
	o.reserved = append(o.reserved, r)
}

// isReserved reports whether a member who reserved before this one is owed one of the edited objects.
func (o *objects) isReserved(now time.Duration, s *seat, from object.Standpoint, edits []object.Edit) (blocked bool) {
	for _, r := range o.reserved {
		if r.seat == s {
			if blocked {
				r.until = now + reserveFor // its own time starts when the wait ends
			}
			break
		}
		blocked = blocked || slices.ContainsFunc(edits, func(e object.Edit) bool { return r.keys[scopedKey{from.Scope(e.Type.Reach), e.Key}] })
	}
	return blocked
}

func (o *objects) unreserve(s *seat) {
	s.tally.losses = 0
	o.reserved = slices.DeleteFunc(o.reserved, func(r *reservation) bool { return r.seat == s })
}

func (o *objects) expireReservations(now time.Duration) {
	o.reserved = slices.DeleteFunc(o.reserved, func(r *reservation) bool { return now >= r.until })
}

// sendAll starts a viewer off: with every object that it may see, and where its member's commits stand.
func (o *objects) sendAll(v *viewer) {
	o.send(v, schema.RoomWide, schema.Private, schema.PerZone)
	o.rewind(v.seat, nil)
}

func (o *objects) sendZone(v *viewer) {
	if object.Zoned(o.Schema) {
		o.send(v, schema.PerZone)
		v.outbox.awaited = true
		o.mail.feed(v)
	}
}

func (o *objects) send(v *viewer, reaches ...schema.Reach) {
	var msgs [][]byte
	for _, reach := range reaches {
		msgs = o.table.AppendPages(msgs, v.standpoint().Scope(reach))
	}
	o.mail.postDownload(v, append(msgs, wire.Numbered(wire.MsgLoaded, uint64(v.seat.member.Epoch))))
}

// dropEncounter ends the objects of a zone that has emptied, if nobody can ever come back to it.
func (o *objects) dropEncounter(id wire.ZoneID) {
	if id >= wire.FirstEncounter {
		o.table.Drop(object.Standpoint{Zone: id}.Scope(schema.PerZone))
	}
}

// anyLast reports whether there are objects to keep. Those of encounters end with a vacant room's last records.
func (o *objects) anyLast(vacant bool) bool {
	if !vacant {
		return o.table.Size() > 0
	}
	return slices.ContainsFunc(o.table.Scopes(), func(s object.Scope) bool {
		return s.Reach != schema.PerZone || wire.ZoneID(s.ID) < wire.FirstEncounter
	})
}

// appendScope appends the journal's entries for all of a scope.
func (o *objects) appendScope(entries [][]byte, scope object.Scope) [][]byte {
	return o.table.AppendStored(append(entries, scopeEntry(scope)), scope)
}
