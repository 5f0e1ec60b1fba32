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
	players  *players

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

func scoped(from object.Standpoint, k object.Key) scopedKey {
	return scopedKey{from.ScopeOf(k), object.Key{Type: k.Type, Index: k.Index}}
}

func privateScope(id wire.MemberID) object.Scope {
	return object.Standpoint{Member: id}.Scope(schema.Private)
}

// usageOf is what a member's own objects take.
func (o *objects) usageOf(id wire.MemberID) object.Usage {
	return o.table.UsageOf(privateScope(id)).Plus(o.table.UsageOf(playerScope(id)), 1)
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
	personal := personalScopes(from, c.Edits)
	switch refusal = cmp.Or(tooLarge, refusal, o.checkOwners(now, s, &c)); {
	case refusal != nil:
	case o.isReserved(now, s, from, c.Edits), slices.Contains(personal, playerScope(s.id)) && !o.players.mayWriteNow(now, s.id):
		return true, nil
	case !o.table.Holds(from, c.Reads):
		if o.tap.on {
			o.tap.commit(now, from, c.Edits, Delayed, "an object that it read has changed, so its sender is to make it again")
		}
		o.lose(now, s, from, c.Reads)
		o.rewind(s, nil)
		return false, nil
	case !s.allowPatches(now, object.Patched(c.Edits)):
		return true, nil
	default:
		if err := o.table.Resolve(from, c.Edits); err != nil {
			return false, err
		}
		refusal = o.apply(s.account, from, c.Edits, personal)
	}
	o.unreserve(s)
	if refusal != nil {
		o.refuse(now, s, from, c.Edits, refusal)
		return false, nil
	}
	if o.tap.on {
		o.tap.commit(now, from, c.Edits, Taken, "")
	}
	s.tally.commits, s.viewer.outbox.awaited = c.Number, true
	o.saver.saveTally(s)
	if stored := without(c.Edits, schema.PerPlayer); len(stored) > 0 {
		o.saver.save(editsEntry(from, stored))
	}
	for _, scope := range personal {
		if scope.Reach == schema.PerPlayer {
			o.players.edited(wire.MemberID(scope.ID))
		}
	}
	o.postEdits(s, from, &c, personal)
	return false, nil
}

// decline answers a commit of which there was memory for only the start.
func (o *objects) decline(now time.Duration, s *seat, start []byte) {
	c, _ := object.ParseCommit(start, o.Schema, func(int) error { return nil }) // it fails after the numbers
	if s.tally.isNext(&c) {
		o.unreserve(s)
		o.refuse(now, s, s.viewer.standpoint(), nil, o.accounts.refuse(nil, wire.LimitRoomMemory))
	}
}

func (o *objects) refuse(now time.Duration, s *seat, from object.Standpoint, edits []object.Edit, why error) {
	if o.tap.on {
		o.tap.commit(now, from, edits, Dropped, wire.Text(why))
	}
	o.rewind(s, why)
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

// checkOwners refuses a commit that reads or edits a member's own objects without the right.
func (o *objects) checkOwners(now time.Duration, s *seat, c *object.Commit) error {
	check := func(k object.Key, edits bool) error {
		switch owner := o.seats[k.Of]; {
		case !k.Type.Reach.Personal():
			return nil
		case s.member.Trusted() != (k.Of != 0):
			o.Drops[wire.DropForbidden]++
			s.report(now, 0, guard.NotMaster)
			return wire.Errorf(wire.ErrRefused, "only a trusted master may name another member's objects, and it has none of its own")
		case k.Of != 0 && (owner == nil || owner == s || owner.member.Zone != s.member.Zone):
			return object.NotInZone(k.Of)
		case k.Type.Reach == schema.PerPlayer:
			err := o.players.mayUse(cmp.Or(k.Of, s.id), edits)
			if err != nil && k.Of != 0 {
				return object.Saveless{Member: k.Of, Cause: err}
			}
			return err
		}
		return nil
	}
	var err error
	for i := 0; i < len(c.Edits) && err == nil; i++ {
		err = check(c.Edits[i].Key, true)
	}
	for i := 0; i < len(c.Reads) && err == nil; i++ {
		err = check(c.Reads[i].Key, false)
	}
	return err
}

// personalScopes lists, once each, the members' own scopes that some edits are to.
func personalScopes(from object.Standpoint, edits []object.Edit) (scopes []object.Scope) {
	for _, e := range edits {
		if scope := from.ScopeOf(e.Key); scope.Reach.Personal() && (len(scopes) == 0 || scopes[len(scopes)-1] != scope) {
			scopes = append(scopes, scope)
		}
	}
	slices.SortFunc(scopes, func(a, b object.Scope) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Reach, b.Reach)) })
	return slices.Compact(scopes)
}

// apply applies a commit's edits, unless they would add more than a member, the room or the store may hold.
func (o *objects) apply(by *account, from object.Standpoint, edits []object.Edit, personal []object.Scope) error {
	had, hadOwn := make([]object.Usage, len(personal)), o.usageOf(from.Member)
	for i, scope := range personal {
		had[i] = o.table.UsageOf(scope)
	}
	// The table has the edits when it calls this, and takes them back after an error.
	return o.table.Apply(from, edits, func(added object.Usage) error {
		addedShared, cost := added, added.Stored()
		for i, scope := range personal {
			has := o.table.UsageOf(scope)
			if err := has.CheckPrivate(has.Plus(had[i], -1)); err != nil {
				return err
			}
			addedShared, cost = addedShared.Plus(has, -1).Plus(had[i], 1), cost+costOfSave(had[i], has)
		}
		all, own, before := o.table.Usage(), o.usageOf(from.Member), by.objects
		mine := before.Plus(addedShared, 1).Plus(own, 1).Plus(hadOwn, -1).Within(all)
		private := o.private.Plus(added, 1).Plus(addedShared, -1)
		shared := all.Plus(private, -1)
		if err := shared.Check(addedShared, mine.Plus(own, -1).Modest(o.Settings.Seats)); err != nil {
			return err
		}
		by.objects = mine
		if err := o.afford(by, added, addedShared, shared, cost); err != nil {
			by.objects = before
			return err
		}
		o.private = private
		return nil
	})
}

// afford asks the server for what a commit has added, and pays for that.
func (o *objects) afford(by *account, added, addedShared, shared object.Usage, cost int64) error {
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
	if addedShared.Memory() > 0 && !a.leavesSeats(shared, by.objects) {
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

// lose counts a race that a member has lost, and reserves what it read if that was one too many.
func (o *objects) lose(now time.Duration, s *seat, from object.Standpoint, reads []object.Read) {
	s.tally.losses++
	if s.tally.losses < reserveAfter || slices.ContainsFunc(o.reserved, func(r *reservation) bool { return r.seat == s }) {
		return
	}
	r := &reservation{s, map[scopedKey]bool{}, now + reserveFor}
	for _, read := range reads {
		r.keys[scoped(from, read.Key)] = true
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
		blocked = blocked || slices.ContainsFunc(edits, func(e object.Edit) bool { return r.keys[scoped(from, e.Key)] })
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
		return s.Reach != schema.PerPlayer && s.Reach != schema.PerZone || s.Reach == schema.PerZone && wire.ZoneID(s.ID) < wire.FirstEncounter
	})
}

// appendScope appends the journal's entries for all of a scope.
func (o *objects) appendScope(entries [][]byte, scope object.Scope) [][]byte {
	return o.table.AppendStored(append(entries, scopeEntry(scope)), scope)
}
