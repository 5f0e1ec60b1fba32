package host

import (
	"slices"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// maxLeaders are followed to find where an entity is, which also ends a circle of them.
const maxLeaders = 8

// A Population is how much a zone holds.
type Population struct {
	Zone              wire.ZoneID
	Members, Entities int
}

// Populations returns those of all the zones, in order.
func (h *Host) Populations() (all []Population) {
	for _, z := range h.zones.sorted() {
		players := len(z.viewers)
		if h.trustedMaster(z.id) != nil {
			players--
		}
		all = append(all, Population{z.id, players, z.Len()})
	}
	return all
}

// A Sketch is a part of a zone as the host has it now.
type Sketch struct {
	Dots   []Dot
	Within int   // the entities of which Dots are a sample
	Kinds  []int // how many of each the whole zone has
	Hidden int   // of those, how many are left out as not for everyone
	Views  []Outlook
}

// A Dot is an entity on its plane. X and Y are 0 if its kind has no position.
type Dot struct {
	ID    wire.EntityID
	Kind  *schema.Kind
	Owner wire.MemberID
	X, Y  float64
}

// An Outlook is a member's view. Only a hub is told of them.
type Outlook struct {
	Member wire.MemberID
	View   wire.Rect
}

// Sketch returns a zone's views, and its entities that are in an area or have no position. Of
// more than limit it returns a half, a quarter and so on, and the same ones from call to call.
// It has those that are shown only to some members if private is set.
func (h *Host) Sketch(id wire.ZoneID, area wire.Rect, limit int, private bool) Sketch {
	sk := Sketch{Kinds: make([]int, len(h.Schema.Kinds))}
	z := h.zones.byID[id]
	if z == nil {
		return sk
	}
	halvings := 0
	skipped := func(d Dot) bool {
		const golden = 0x9e3779b97f4a7c15 // spreads neighbouring IDs evenly
		return uint64(d.ID)*golden>>(64-halvings) != 0
	}
	for _, e := range z.Slots() {
		if e == nil {
			continue
		}
		sk.Kinds[e.Kind.Index]++
		if forSome(e) && !private {
			sk.Hidden++
			continue
		}
		d := h.zones.dot(e, private)
		if e.Kind.Positioned && !area.Holds(d.X, d.Y) {
			continue
		}
		sk.Within++
		if !skipped(d) {
			sk.Dots = append(sk.Dots, d)
		}
		for len(sk.Dots) > limit {
			halvings++
			sk.Dots = slices.DeleteFunc(sk.Dots, skipped)
		}
	}
	for _, v := range z.viewers {
		if view, ok := v.peer.View().Rect(); ok {
			sk.Views = append(sk.Views, Outlook{v.id, view})
		}
	}
	return sk
}

// forSome reports whether an entity's owner has said who may see it.
func forSome(e *world.Entity) bool { return e.Audience != nil && e.Veiled() }

func (zs *zones) dot(e *world.Entity, private bool) Dot {
	d := Dot{ID: e.ID, Kind: e.Kind, Owner: e.Owner, X: e.X, Y: e.Y}
	if e.Kind.Positioned && (!e.Scoped() || e.Following != nil) {
		p := zs.pointOf(zs.entities[e.ID], maxLeaders, func(_, leader *entity) bool { return private || !forSome(leader.Entity) })
		d.X, d.Y = p[0], p[1]
	}
	return d
}

// pointOf puts a follower where it will be if its leader stands still, since the host keeps no trails.
func (zs *zones) pointOf(e *entity, leaders int, follows func(follower, leader *entity) bool) schema.Point {
	if f := e.Following; f != nil && leaders > 0 {
		if leader := zs.entities[f.Leader]; leader != nil && leader.Zone == e.Zone && leader.Kind.Positioned && follows(e, leader) {
			var small [8]float64
			pose := slices.Grow(small[:0], e.Kind.PoseSize)[:e.Kind.PoseSize]
			e.Kind.SetPoint(pose, zs.pointOf(leader, leaders-1, follows), f.Offset)
			return e.Kind.Point(pose)
		}
	}
	return e.Kind.PointOf(e.Codes(e.Newest))
}

// A Portrait is a copy of an entity.
type Portrait struct {
	world.Identity
	Motion, State, Private schema.Part
	Leader                 wire.EntityID  // or 0
	Audience               world.Audience // nil unless it is shown only to some
}

// Portrait returns an entity, if the host has it.
func (h *Host) Portrait(id wire.EntityID) (p Portrait, ok bool) {
	e := h.zones.entities[id]
	if e == nil {
		return p, false
	}
	p.Identity = e.Identity
	p.Motion.CopyFrom(schema.Part{Codes: e.Codes(e.Newest), Blobs: e.Blobs})
	p.State.CopyFrom(e.State)
	p.Private.CopyFrom(e.Private)
	if forSome(e.Entity) {
		p.Audience = e.Audience
	}
	if e.Following != nil {
		p.Leader = e.Following.Leader
	}
	return p, true
}
