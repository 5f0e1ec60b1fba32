package console

import (
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/room/object"
)

const (
	objectsPerPage = 50
	// maxRead is the bytes of the largest object that is decoded, as a page of them is every second.
	maxRead = 128 << 10
)

var reachNames = [...]string{schema.RoomWide: "RoomWide", schema.PerZone: "PerZone", schema.Private: "Private", schema.PerPlayer: "PerPlayer"}

type objectsReply struct {
	Types   []objectType `json:"types"`
	Objects []objectRow  `json:"objects"`
	Matched int          `json:"matched"`
	Hidden  int          `json:"hidden"` // private ones of the wanted type
	PerPage int          `json:"perPage"`
}

type objectType struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// An objectRow is an object, or an edit to one. A Hidden one has neither Index nor Value, since either may be a secret.
type objectRow struct {
	Type   string `json:"type"`
	Reach  string `json:"reach"`
	Of     uint32 `json:"of"` // a zone or a member
	Index  int    `json:"index"`
	Value  string `json:"value"`
	Hidden bool   `json:"hidden"`
}

func (c *Console) objects(q *query) (objectsReply, error) {
	name, of := schema.Fold(q.Get("type")), q.optional("of", 32, -1)
	search := host.Search{Index: int(q.optional("index", 31, object.Every)), Skip: int(q.optional("skip", 31, 0)), Limit: objectsPerPage}
	var private bool
	var types []*schema.Object
	var found host.Inventory
	if err := c.inspect(q, func(_ time.Duration, h *host.Host) {
		private, types = c.passes.admit(q, h), h.Schema.Objects
		only := h.Schema.Object(name)
		search.Wants = func(t *schema.Object, scope object.Scope) bool {
			return (private || !t.Reach.Personal()) && (name == "" || t == only) && (of < 0 || t.Reach != schema.RoomWide && int64(scope.ID) == of)
		}
		found = h.Inventory(search)
	}); err != nil {
		return objectsReply{}, err
	}
	reply := objectsReply{Matched: found.Matched, PerPage: objectsPerPage}
	reply.Objects = convert(found.Objects, func(o host.Object) objectRow { return rowOfObject(o, private, maxValues) })
	reply.Types = convert(types, func(t *schema.Object) objectType { return objectType{t.Name, found.Counts[t.Index]} })
	for _, t := range types {
		if t.Reach.Personal() && !private && (name == "" || schema.Fold(t.Name) == name) {
			reply.Hidden += found.Counts[t.Index]
		}
	}
	return reply, nil
}

func rowOfObject(o host.Object, private bool, fields int) objectRow {
	row := objectRow{Type: o.Type.Name, Reach: reachNames[o.Type.Reach], Of: o.Scope.ID, Index: o.Index}
	switch {
	case o.Type.Reach.Personal() && !private:
		row.Index, row.Hidden = 0, true
	case o.Size == 0:
		row.Value = "(zero)"
	case o.Value == "" || o.Size > maxRead:
		row.Value = tooLong(o.Size)
	default:
		var p schema.Part
		o.Value.Decode(o.Type, &p)
		row.Value = partText(&o.Type.Layout, p, fields)
	}
	return row
}
