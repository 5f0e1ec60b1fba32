package console

import (
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// maxDots bounds a map's reply, to about 200 kB, and what a page draws.
const maxDots = 4000

type kindRow struct {
	Name    string `json:"name"`
	Control string `json:"control"`
	// Plane names the position's two axes that the map shows, and is empty if there is no position.
	Plane string `json:"plane"`
	// Range is the least and greatest value on each, if the definition has both.
	Range []float64 `json:"range,omitempty"`
}

func (c *Console) kinds(q *query) ([]kindRow, error) {
	var s *schema.Schema
	if err := c.inspect(q, func(_ time.Duration, h *host.Host) { s = h.Schema }); err != nil {
		return nil, err
	}
	return convert(s.Game().Kinds, func(k schema.KindDef) kindRow {
		row := kindRow{Name: k.Name, Control: [...]string{"Spawner", "Nearest", "ZoneMaster"}[k.Control]}
		if pos := position(k.Fields); pos != nil {
			if row.Plane = "XY"; pos.Plane == schema.XZ {
				row.Plane = "XZ"
			}
			row.Range = rangeOf(pos)
		}
		return row
	}), nil
}

func position(fields []schema.Field) *schema.Field {
	for _, f := range fields {
		for f.Type == schema.Array {
			f = *f.Elem
		}
		if f.Role == schema.Position && f.Type != schema.Struct {
			return &f
		}
		if inner := position(f.Fields); inner != nil {
			return inner
		}
	}
	return nil
}

func rangeOf(f *schema.Field) []float64 {
	lo, loErr := strconv.ParseFloat(string(f.Min), 64)
	hi, hiErr := strconv.ParseFloat(string(f.Max), 64)
	if loErr != nil || hiErr != nil || !schema.Finite(lo, hi) {
		return nil
	}
	return []float64{lo, hi}
}

type mapReply struct {
	Dots   [][5]float64 `json:"dots"`   // ID, kind, owner, x and y
	Within int          `json:"within"` // the entities of which those are a sample
	Kinds  []int        `json:"kinds"`  // how many of each the zone has
	Hidden int          `json:"hidden"` // how many of them are private
	Views  [][5]float64 `json:"views"`  // member, and the least and greatest x and y
}

func (c *Console) sketch(q *query) (mapReply, error) {
	zone, far := wire.ZoneID(q.whole("zone", 32)), math.Inf(1)
	area := wire.Rect{MinX: q.float("x0", -far), MinY: q.float("y0", -far), MaxX: q.float("x1", far), MaxY: q.float("y1", far)}
	var sk host.Sketch
	err := c.inspect(q, func(_ time.Duration, h *host.Host) { sk = h.Sketch(zone, area, maxDots, c.passes.admit(q, h)) })
	return mapReply{
		Within: sk.Within, Kinds: sk.Kinds, Hidden: sk.Hidden,
		Dots: convert(sk.Dots, func(d host.Dot) [5]float64 {
			return [5]float64{float64(d.ID), float64(d.Kind.Index), float64(d.Owner), d.X, d.Y}
		}),
		Views: convert(sk.Views, func(o host.Outlook) [5]float64 {
			return [5]float64{float64(o.Member), o.View.MinX, o.View.MinY, o.View.MaxX, o.View.MaxY}
		}),
	}, err
}

type entityReply struct {
	Kind      int             `json:"kind"`
	Owner     wire.MemberID   `json:"owner"`
	Zone      wire.ZoneID     `json:"zone"`
	Audience  []wire.MemberID `json:"audience"` // null for everyone, or if it is hidden
	Hidden    bool            `json:"hidden"`   // some or all of its fields are private
	Handovers uint32          `json:"handovers"`
	Leader    wire.EntityID   `json:"leader"`
	Fields    []fieldValue    `json:"fields"`
	Omitted   int             `json:"omitted"` // further fields
}

func (c *Console) entity(q *query) (entityReply, error) {
	id := wire.EntityID(q.whole("id", 53))
	var p host.Portrait
	var found, private bool
	if err := c.inspect(q, func(_ time.Duration, h *host.Host) {
		p, found = h.Portrait(id)
		private = c.passes.admit(q, h)
	}); err != nil {
		return entityReply{}, err
	}
	if !found {
		return entityReply{}, refuse(http.StatusNotFound, "the room has no entity %d", id)
	}
	reply := entityReply{Kind: p.Kind.Index, Owner: p.Owner, Zone: p.Zone, Handovers: p.Handovers, Fields: []fieldValue{}}
	if p.Audience != nil && !private {
		reply.Hidden = true
		return reply, nil
	}
	add := func(l *schema.Layout, part schema.Part) {
		values, omitted := valuesOf(l, part, maxValues-len(reply.Fields))
		reply.Fields, reply.Omitted = append(reply.Fields, values...), reply.Omitted+omitted
	}
	reply.Leader, reply.Audience = p.Leader, p.Audience
	add(&p.Kind.Motion, p.Motion)
	add(&p.Kind.State, p.State)
	if own := &p.Kind.Private; len(own.Declared())+len(own.Blobs) > 0 {
		if reply.Hidden = !private; private {
			add(own, p.Private)
		}
	}
	return reply, nil
}
