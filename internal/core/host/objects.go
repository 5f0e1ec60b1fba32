package host

import (
	"cmp"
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

type reservation struct {
	seat  *seat
	keys  map[scopedKey]bool
	until time.Duration
}

type scopedKey struct {
	object.Scope
	object.Key
}

// commit applies a MsgCommit, or tells its sender why not, or says that it must wait.
func (h *Host) commit(now time.Duration, s *seat, msg []byte) (wait bool, err error) {
	var tooLarge error
	c, err := object.ParseCommit(msg, h.Schema, func(bytes int) error {
		tooLarge = h.borrow(s.tab, int64(bytes))
		return tooLarge
	})
	h.lent = 0
	if tooLarge != nil {
		c.Reads, c.Edits, err = nil, nil, nil
	}
	if err != nil || c.Round != s.round || c.Number != s.commits+1 {
		return false, err
	}
	from, refusal := h.standpoint(now, s, &c)
	switch refusal = cmp.Or(tooLarge, refusal); {
	case refusal != nil:
	case h.isReserved(now, s, from, c.Edits):
		return true, nil
	case !h.objects.Holds(from, c.Reads):
		h.lose(now, s, from, c.Reads)
		h.rewind(s, nil)
		return false, nil
	default:
		refusal = h.applyWithinLimits(s.tab, from, c.Edits)
	}
	if h.unreserve(s); refusal != nil {
		h.rewind(s, refusal)
		return false, nil
	}
	s.commits, s.waiting = c.Number, true
	h.saveTally(s)
	if len(c.Edits) > 0 {
		h.save(editsEntry(from, c.Edits))
	}
	h.tellEdits(s, from, &c)
	return false, nil
}

// standpoint returns whose objects, in which zone, a commit is about, unless it is not allowed.
func (h *Host) standpoint(now time.Duration, s *seat, c *object.Commit) (object.Standpoint, error) {
	state, from := &h.ledger.Announced, object.Standpoint{Member: s.id, Zone: s.member.Zone}
	zoned, masters := false, false
	note := func(t *schema.Object) { zoned, masters = zoned || t.Reach == schema.PerZone, masters || t.MasterOnly }
	for _, e := range c.Edits {
		note(e.Type)
	}
	for _, r := range c.Reads {
		zoned = zoned || r.Type.Reach == schema.PerZone
	}
	// A member plays on in a zone for a moment after the ledger has moved it.
	current := c.Stay == s.member.Epoch
	if was := s.stay(c.Stay); was != nil {
		from.Zone = was.Zone
		current = from.Zone < wire.FirstEncounter || h.zones[from.Zone] != nil
	}
	if zoned && !current {
		return from, object.ErrLeftZone
	}
	if z, _ := state.Zone(from.Zone); masters && z.Master != s.id {
		if h.Drops[wire.DropForbidden]++; c.Reign == 0 || current && h.reigns.Judge(now, state, from.Zone, s.id, c.Reign) == ledger.Forged {
			h.denounce(now, s, 0, guard.NotMaster)
		}
		return from, object.ErrNotMaster
	}
	return from, nil
}

func (h *Host) rewind(s *seat, refusal error) {
	s.round, s.waiting = s.round+1, true
	h.post(s, s.tab, object.Rewind{Round: s.round, Applied: s.commits, Refusal: refusal}.Marshal())
}

// tellEdits sends each member those of a commit's edits that it may see.
func (h *Host) tellEdits(by *seat, from object.Standpoint, c *object.Commit) {
	own := c.Edits
	if by.member.Zone != from.Zone {
		own = without(own, schema.PerZone)
	}
	h.post(by, by.tab, object.MarshalEdits(c.Number, own))

	shared := without(c.Edits, schema.Private)
	if len(shared) == 0 {
		return
	}
	there := object.MarshalEdits(0, shared)
	elsewhere, audience := there, h.order
	switch roomWide, z := without(shared, schema.PerZone), h.zones[from.Zone]; {
	case len(roomWide) == 0 && z == nil:
		return
	case len(roomWide) == 0:
		audience = z.seats
	case len(roomWide) < len(shared):
		elsewhere = object.MarshalEdits(0, roomWide)
	}
	for _, s := range audience {
		switch {
		case s == by:
		case s.member.Zone == from.Zone:
			h.post(s, by.tab, there)
		default:
			h.post(s, by.tab, elsewhere)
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

func (h *Host) lose(now time.Duration, s *seat, from object.Standpoint, reads []object.Read) {
	if s.losses++; s.losses < reserveAfter {
		return
	}
	i := slices.IndexFunc(h.reserved, func(r *reservation) bool { return r.seat == s })
	if i >= 0 {
		return
	}
	r := &reservation{s, map[scopedKey]bool{}, now + reserveFor}
	for _, read := range reads {
		r.keys[scopedKey{from.Scope(read.Type.Reach), read.Key}] = true
	}
	h.reserved = append(h.reserved, r)
}

// isReserved reports whether a member who reserved before this one is owed one of the edited objects.
func (h *Host) isReserved(now time.Duration, s *seat, from object.Standpoint, edits []object.Edit) (blocked bool) {
	for _, r := range h.reserved {
		if r.seat == s {
			if blocked {
				r.until = now + reserveFor // its own time starts with its turn
			}
			break
		}
		blocked = blocked || slices.ContainsFunc(edits, func(e object.Edit) bool { return r.keys[scopedKey{from.Scope(e.Type.Reach), e.Key}] })
	}
	return blocked
}

func (h *Host) unreserve(s *seat) {
	s.losses = 0
	h.reserved = slices.DeleteFunc(h.reserved, func(r *reservation) bool { return r.seat == s })
}

func (h *Host) expireReservations(now time.Duration) {
	h.reserved = slices.DeleteFunc(h.reserved, func(r *reservation) bool { return now >= r.until })
}

// sendAllObjects starts a member off: with every object that it may see, and where its commits stand.
func (h *Host) sendAllObjects(s *seat) {
	h.sendObjects(s, schema.RoomWide, schema.Private, schema.PerZone)
	h.rewind(s, nil)
}

func (h *Host) sendZoneObjects(s *seat) {
	if object.Zoned(h.Schema) {
		h.sendObjects(s, schema.PerZone)
		s.waiting = true
		h.feed(s)
	}
}

func (h *Host) sendObjects(s *seat, reaches ...schema.Reach) {
	var msgs [][]byte
	for _, reach := range reaches {
		msgs = h.objects.AppendPages(msgs, object.Standpoint{Member: s.id, Zone: s.member.Zone}.Scope(reach))
	}
	h.postDownload(s, append(msgs, wire.Numbered(wire.MsgLoaded, uint64(s.member.Epoch))))
}

// dropEncounterObjects ends the objects of a zone that has emptied, if nobody can ever come back to it.
func (h *Host) dropEncounterObjects(id wire.ZoneID) {
	if id >= wire.FirstEncounter {
		h.objects.Drop(object.Standpoint{Zone: id}.Scope(schema.PerZone))
	}
}
