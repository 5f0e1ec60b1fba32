package ownership

import (
	"maps"
	"slices"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Deed says who owns an entity in a term. In a MsgYield or a MsgAsk it has
// the term that is to end, and the heir that is wanted, or 0 to leave that to the server.
type Deed struct {
	ID    wire.EntityID
	Owner wire.MemberID
	wire.Term
	Held bool
	// Gone says instead that a placed entity has been despawned. With neither
	// that nor an owner, its first change in this term never counted.
	Gone bool
	// Estate is set in a yield, and in the heir's deed.
	Estate *Estate
}

// An Estate is what an heir needs to carry on.
type Estate struct {
	Kind      *schema.Kind
	Value     schema.Value // without its Pose
	Mark      world.Mark
	Following *world.Following
	Ran       Ran // nil if the last owner was lost
	// Old says that the values are from before the server restarted, so the heir's copy is better, unless it is from an earlier term.
	Old bool
}

// Ran records the number of each member's last command that an entity has run.
type Ran map[wire.MemberID]uint64

// maxBatch is about where a message of deeds is cut, far below what a stream holds.
const maxBatch = 256 << 10

// Marshal returns a message of a type with the first of some deeds in a zone, and those that are left.
func Marshal(kind byte, zone wire.ZoneID, deeds []Deed) (msg []byte, rest []Deed) {
	var w bits.Writer
	w.Uint(uint64(kind), 8)
	w.Golomb(uint64(zone), 0)
	var last Deed
	for ; len(deeds) > 0 && w.Len() < 8*maxBatch; deeds = deeds[1:] {
		d := deeds[0]
		w.Bool(true)
		d.ID.Write(&w, last.ID, zone)
		w.Golomb(uint64(d.Owner), 2)
		w.Signed(int64(d.Epoch-last.Epoch), 0)
		w.Golomb(uint64(d.Turn), 2)
		w.Bool(d.Held)
		w.Bool(d.Gone)
		if w.Bool(d.Estate != nil); d.Estate != nil {
			d.Estate.write(&w)
		}
		last = d
	}
	w.Bool(false)
	return w.Data(), deeds
}

// Parse reads what Marshal returned.
func Parse(msg []byte, s *schema.Schema) (zone wire.ZoneID, deeds []Deed, err error) {
	var r bits.Reader
	r.Reset(msg)
	r.Uint(8)
	zone = wire.ZoneID(wire.Read32(&r, 0))
	for d := (Deed{}); r.Bool(); deeds = append(deeds, d) {
		if r.Left() < 8*(len(msg)-maxBatch-1) {
			r.Fail(wire.ErrMalformed)
		}
		d = Deed{
			ID: wire.ReadEntityID(&r, d.ID, zone), Owner: wire.MemberID(wire.Read32(&r, 2)),
			Term: wire.Term{Epoch: d.Epoch + wire.Epoch(r.Signed(0)), Turn: wire.Read32(&r, 2)},
			Held: r.Bool(), Gone: r.Bool(),
		}
		if r.Bool() {
			d.Estate = readEstate(&r, s)
		}
	}
	if r.Err() != nil {
		return zone, nil, r.Err()
	}
	return zone, deeds, nil
}

func (e *Estate) write(w *bits.Writer) {
	w.Golomb(uint64(e.Kind.Index), 1)
	w.Golomb(uint64(e.Mark.Tick), 12)
	w.Uint(uint64(e.Mark.Jumps), world.JumpBits)
	e.Kind.Motion.Write(w, e.Value.Motion)
	e.Kind.State.Write(w, e.Value.State)
	e.Kind.Handover.Write(w, e.Value.Handover)
	e.Following.Write(w)
	w.Bool(e.Old)
	if w.Bool(e.Ran != nil); e.Ran != nil {
		w.Golomb(uint64(len(e.Ran)), 0)
		for _, id := range slices.Sorted(maps.Keys(e.Ran)) {
			w.Golomb(uint64(id), 2)
			w.Golomb(e.Ran[id], 4)
		}
	}
}

func readEstate(r *bits.Reader, s *schema.Schema) *Estate {
	index, tick := r.Golomb(1), r.Golomb(12)
	if index >= uint64(len(s.Kinds)) || tick > uint64(wire.MaxTick) {
		r.Fail(wire.ErrMalformed)
		return nil
	}
	e := &Estate{Kind: s.Kinds[index], Mark: world.Mark{Tick: wire.Tick(tick), Rest: true, Jumps: uint8(r.Uint(world.JumpBits))}}
	e.Kind.Motion.Read(r, &e.Value.Motion)
	e.Kind.State.Read(r, &e.Value.State)
	e.Kind.Handover.Read(r, &e.Value.Handover)
	e.Following, e.Old = world.ReadFollowing(r, e.Kind), r.Bool()
	if r.Bool() {
		e.Ran = Ran{}
		for n := r.Golomb(0); n > 0 && r.Err() == nil; n-- {
			if e.Ran[wire.MemberID(wire.Read32(r, 2))] = r.Golomb(4); len(e.Ran) > wire.MaxHubSeats {
				r.Fail(wire.ErrMalformed)
			}
		}
	}
	if r.Err() == nil && e.Kind.Check(&e.Value) != nil {
		r.Fail(wire.ErrMalformed)
	}
	return e
}
