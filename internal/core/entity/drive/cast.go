package drive

import (
	"cmp"
	"hash/crc32"
	"slices"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Body is one entity of a cast.
type Body struct {
	ID   wire.EntityID
	Kind *schema.Kind
	// Number is that of its last step. If its kind has none, it is the index of the step that spawned it, and Value does not count.
	Number    uint64
	Teleports uint8
	Value     schema.Value

	// These are a Predictor's alone. Before is the pose before the last step, and Unseen says that no caller has been given the body yet.
	Before []float64
	Unseen bool
	bornIn uint64 // the index of the step that has spawned it here
}

// A Cast is a driven entity and what its steps have spawned, after one step.
type Cast struct {
	Presses schema.Presses // that have been run
	Bodies  []Body         // the driven one, and then the rest in order of ID
}

// insert adds a spawn in its place, which it returns.
func (c *Cast) insert(b Body) int {
	i, _ := slices.BinarySearchFunc(c.Bodies[1:], b.ID, func(b Body, id wire.EntityID) int { return cmp.Compare(b.ID, id) })
	c.Bodies = slices.Insert(c.Bodies, 1+i, b)
	return 1 + i
}

// Find returns the body with an ID, or nil.
func (c *Cast) Find(id wire.EntityID) *Body {
	if i := slices.IndexFunc(c.Bodies, func(b Body) bool { return b.ID == id }); i >= 0 {
		return &c.Bodies[i]
	}
	return nil
}

// write writes all that the two ends must agree on. Equal casts give equal bytes.
func (c *Cast) write(w *bits.Writer) {
	w.Reset()
	for i := range c.Bodies[0].Kind.Input.Presses {
		w.Golomb(uint64(c.Presses[i]), 4)
	}
	var last wire.EntityID
	for i := range c.Bodies {
		b := &c.Bodies[i]
		if i > 0 {
			w.Bool(true)
			b.ID.Write(w, last, 0)
			w.Golomb(uint64(b.Kind.Index), 1)
			last = b.ID
		}
		if w.Golomb(b.Number, 6); b.Kind.Steps() {
			w.Uint(uint64(b.Teleports), teleportBits)
			b.parts(func(l *schema.Layout, p *schema.Part) { writeDeclared(w, l, *p) })
		}
	}
	w.Bool(false)
}

const teleportBits = 3 // of world.Teleports

// parts calls f for each part of a body that its driver has.
func (b *Body) parts(f func(*schema.Layout, *schema.Part)) {
	f(&b.Kind.Motion, &b.Value.Motion)
	f(&b.Kind.State, &b.Value.State)
	f(&b.Kind.Private, &b.Value.Private)
}

func writeDeclared(w *bits.Writer, l *schema.Layout, p schema.Part) {
	for i := range l.Declared() {
		l.Lanes[i].Write(w, p.Codes[i])
	}
	for i := range l.Blobs {
		l.Blobs[i].Write(w, p.Blobs[i])
	}
}

func readDeclared(r *bits.Reader, l *schema.Layout, p *schema.Part) {
	for i := range l.Declared() {
		p.Codes[i] = l.Lanes[i].Read(r)
	}
	for i := range l.Blobs {
		p.Blobs[i] = l.Blobs[i].Read(r)
	}
}

// parseCast reads what write wrote for a driven entity, of which b has the ID and the kind.
func parseCast(data []byte, s *schema.Schema, b Body, driver wire.MemberID) (c Cast, err error) {
	var r bits.Reader
	r.Reset(data)
	for i := range b.Kind.Input.Presses {
		c.Presses[i] = uint16(r.Golomb(4))
	}
	var last wire.EntityID
	for {
		if b.Number, b.Value = r.Golomb(6), b.Kind.New(); b.Kind.Steps() {
			b.Teleports = uint8(r.Uint(teleportBits)) & world.Teleports
			b.parts(func(l *schema.Layout, p *schema.Part) { readDeclared(&r, l, p) })
			b.Kind.SetCourse(&b.Value, &schema.Course{Driver: driver})
			b.Kind.Expand(b.Value.Motion.Codes, b.Value.Pose)
		}
		b.Before = slices.Clone(b.Value.Pose)
		if c.Bodies = append(c.Bodies, b); !r.Bool() {
			return c, cmp.Or(r.Err(), b.Kind.Check(&b.Value))
		}
		id, kind := wire.ReadEntityID(&r, last, 0), r.Golomb(1)
		if id <= last || kind >= uint64(len(s.Kinds)) || s.Kinds[kind].Input != nil || len(c.Bodies) == MaxCast || b.Kind.Check(&b.Value) != nil {
			return c, wire.ErrMalformed
		}
		b, last = Body{ID: id, Kind: s.Kinds[kind]}, id
	}
}

// checksum is of a written cast, and of the run of IDs that its driver has been given.
func checksum(cast []byte, idsEnd wire.EntityID) uint32 {
	return crc32.Update(uint32(idsEnd)^uint32(idsEnd>>32), crc32.IEEETable, cast)
}

// A Miss is one field in which a prediction was wrong.
type Miss struct {
	Entity wire.EntityID
	Number uint64 // of the driven entity's step
	// Field is a path, and the values are as schema.Layout.Get has them. For a spawn that
	// only one end has, it is the kind's name, and the values say whether each has it.
	Field             string
	Predicted, Actual any
}

// compare appends the differences between two casts.
func compare(misses []Miss, predicted, actual *Cast) []Miss {
	add := func(b *Body, field string, predicted, is any) {
		misses = append(misses, Miss{b.ID, actual.Bodies[0].Number, field, predicted, is})
	}
	for i := range predicted.Bodies {
		was := &predicted.Bodies[i]
		is := actual.Find(was.ID)
		if is == nil || is.Kind != was.Kind {
			add(was, was.Kind.Name, true, false)
			continue
		}
		is.Kind.Differences(&was.Value, &is.Value, func(field string, a, b any) { add(is, field, a, b) })
	}
	for i := range actual.Bodies {
		if is := &actual.Bodies[i]; predicted.Find(is.ID) == nil {
			add(is, is.Kind.Name, false, true)
		}
	}
	return misses
}

// A claim is an ID that a driver has given to what it spawned in a step.
type claim struct {
	id    wire.EntityID
	kind  *schema.Kind
	index uint64
	used  bool
}

// claims are in order of ID, and so of step.
type claims []claim

// use returns the ID for a step's next spawn of a kind, or 0: one that was given in that step, or else lately and has had no spawn.
func (cs claims) use(kind *schema.Kind, index, life uint64) wire.EntityID {
	var best *claim
	for i := range cs {
		if c := &cs[i]; !c.used && c.kind == kind && c.index <= index && c.index+life >= index && (best == nil || c.index > best.index) {
			best = c
		}
	}
	if best == nil {
		return 0
	}
	best.used = true
	return best.id
}

// from returns those that a step or a later one may use.
func (cs claims) from(index, life uint64) claims {
	return slices.DeleteFunc(cs, func(c claim) bool { return c.index+life < index })
}
