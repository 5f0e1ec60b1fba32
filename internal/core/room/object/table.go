package object

import (
	"cmp"
	"maps"
	"slices"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Shelves hold objects by the index of their type.
type Shelves map[int]*Shelf

// Get returns an object.
func (ss Shelves) Get(k Key) Value { return ss[k.Type.Index].Get(k.Index) }

// Set changes one object, and returns what it was.
func (ss Shelves) Set(e Edit) (old Value) {
	s := ss[e.Type.Index]
	if s == nil {
		s = &Shelf{definition: e.Type.Definition}
		ss[e.Type.Index] = s
	}
	if old = s.Set(e.Index, e.Value); s.count == 0 {
		delete(ss, e.Type.Index)
	}
	return old
}

// ReadPage takes in a MsgPage.
func (ss Shelves) ReadPage(msg []byte, s *schema.Schema) error {
	return readPage(msg, s, func(e Edit) { ss.Set(e) })
}

// Why a commit is refused, whichever end finds out first.
var (
	ErrLeftZone  = wire.Errorf(wire.ErrGone, "the commit is to the objects of a zone that this member has left")
	ErrNotMaster = wire.Errorf(wire.ErrRefused, "the commit is to MasterOnly objects, and this member is no longer the master of its zone")
)

// NotInZone is why a trusted master's commit to a member's own objects is refused.
func NotInZone(id wire.MemberID) error {
	return wire.Errorf(wire.ErrGone, "the commit is to the objects of member %d, who is not in this master's zone", id)
}

// Uses reports whether a game has objects of a reach.
func Uses(s *schema.Schema, reach schema.Reach) bool {
	return slices.ContainsFunc(s.Objects, func(t *schema.Object) bool { return t.Reach == reach })
}

// A Scope is whom objects are for: the room, a zone or a member.
type Scope struct {
	Reach schema.Reach
	ID    uint32 // 0 for the room
}

// A Standpoint is a member in a zone, which sees one scope of each reach.
type Standpoint struct {
	Member wire.MemberID
	Zone   wire.ZoneID
}

// Scope returns the one of a reach.
func (p Standpoint) Scope(reach schema.Reach) Scope {
	switch reach {
	case schema.PerZone:
		return Scope{reach, uint32(p.Zone)}
	case schema.Private, schema.PerPlayer:
		return Scope{reach, uint32(p.Member)}
	}
	return Scope{}
}

// ScopeOf returns an object's.
func (p Standpoint) ScopeOf(k Key) Scope {
	p.Member = cmp.Or(k.Of, p.Member)
	return p.Scope(k.Type.Reach)
}

// A Table is all of a room's objects, as its present definitions show them. An object
// that they cannot show whole also has a kept form. The zero Table is empty.
type Table struct {
	scopes map[Scope]Shelves // none is empty
	kept   map[Scope]keptShelves
	usage  Usage

	reading heading // of the kept pages that ReadStored is given next
}

// Usage is what all of the objects take.
func (t *Table) Usage() Usage { return t.usage }

// Size is about the bytes that a snapshot takes.
func (t *Table) Size() int {
	return t.usage.bytes + t.usage.count + t.usage.keptBytes + t.usage.kept + 16*(len(t.scopes)+len(t.kept))
}

// UsageOf is what the objects of one scope take.
func (t *Table) UsageOf(scope Scope) (u Usage) {
	for _, s := range t.scopes[scope] {
		u = u.Plus(s.usage(), 1)
	}
	for _, shelves := range t.kept[scope] {
		for _, s := range shelves {
			u = u.Plus(s.usage(), 1)
		}
	}
	return u
}

// Shelves returns what shows of a scope, to be read.
func (t *Table) Shelves(scope Scope) Shelves { return t.scopes[scope] }

// Has reports whether a scope has any objects, shown or not.
func (t *Table) Has(scope Scope) bool { return t.scopes[scope] != nil || t.kept[scope] != nil }

// Holds reports whether the values that a commit relied on are still there.
func (t *Table) Holds(p Standpoint, reads []Read) bool {
	return !slices.ContainsFunc(reads, func(r Read) bool { return t.scopes[p.ScopeOf(r.Key)][r.Type.Index].digest(r.Index) != r.Digest })
}

// Apply makes all of the edits, or none if allow refuses what they add to the table. With nil all is allowed.
func (t *Table) Apply(p Standpoint, edits []Edit, allow func(added Usage) error) (err error) {
	type undo struct {
		Edit
		shelf *Shelf
	}
	before := t.usage
	undos := make([]undo, 0, len(edits))
	m := merger{table: t, limit: before.keptBytes + maxKeptGrowth}
	for _, e := range edits {
		scope := p.ScopeOf(e.Key)
		if err = m.merge(scope, e); err != nil {
			break
		}
		if e.Index == Every {
			undos = append(undos, undo{e, t.swap(scope, e.Type.Index, nil)})
		} else {
			undos = append(undos, undo{Edit: Edit{Key: e.Key, Value: t.set(scope, e)}})
		}
	}
	if allow != nil && err == nil {
		err = allow(t.usage.Plus(before, -1))
	}
	if keeps && err != nil {
		m.undo()
	}
	for i := len(undos) - 1; i >= 0 && err != nil; i-- {
		if u := undos[i]; u.Index == Every {
			t.swap(p.ScopeOf(u.Key), u.Type.Index, u.shelf)
		} else {
			t.set(p.ScopeOf(u.Key), u.Edit)
		}
	}
	return err
}

// change calls f with a scope's shelves, and keeps the counts right for one type.
func (t *Table) change(scope Scope, typ int, f func(Shelves)) {
	ss := t.scopes[scope]
	if ss == nil {
		ss = Shelves{}
	}
	t.tally(ss[typ], -1)
	f(ss)
	t.tally(ss[typ], 1)
	if t.scopes == nil {
		t.scopes = map[Scope]Shelves{}
	}
	if t.scopes[scope] = ss; len(ss) == 0 {
		delete(t.scopes, scope)
	}
}

func (t *Table) tally(s *Shelf, sign int) {
	if s != nil {
		t.usage = t.usage.Plus(s.usage(), sign)
	}
}

func (t *Table) set(scope Scope, e Edit) (old Value) {
	t.change(scope, e.Type.Index, func(ss Shelves) { old = ss.Set(e) })
	return old
}

func (t *Table) swap(scope Scope, typ int, s *Shelf) (old *Shelf) {
	t.change(scope, typ, func(ss Shelves) {
		if old, ss[typ] = ss[typ], s; s == nil {
			delete(ss, typ)
		}
	})
	return old
}

// Drop removes a scope's objects.
func (t *Table) Drop(scope Scope) {
	t.usage = t.usage.Plus(t.UsageOf(scope), -1)
	delete(t.scopes, scope)
	delete(t.kept, scope)
}

// Scopes returns those that have objects, in order.
func (t *Table) Scopes() []Scope {
	scopes := slices.Collect(maps.Keys(t.scopes))
	for scope := range t.kept {
		if t.scopes[scope] == nil {
			scopes = append(scopes, scope)
		}
	}
	slices.SortFunc(scopes, func(a, b Scope) int { return cmp.Or(cmp.Compare(a.Reach, b.Reach), cmp.Compare(a.ID, b.ID)) })
	return scopes
}

// AppendPages appends messages with all that shows of a scope's objects. They are shared, and never change.
func (t *Table) AppendPages(msgs [][]byte, scope Scope) [][]byte {
	ss := t.scopes[scope]
	for _, typ := range slices.Sorted(maps.Keys(ss)) {
		msgs = ss[typ].appendPages(msgs, wire.MsgPage, typ)
	}
	return msgs
}

// HasPage reports whether the table still holds a message that AppendPages gave for one of a standpoint's scopes.
func (t *Table) HasPage(msg []byte, s *schema.Schema, p Standpoint) bool {
	r := wire.Open(msg, wire.MsgPage)
	typ, _, first := readType(r, s), r.Golomb(6), r.Golomb(8)
	shelf := t.scopes[p.Scope(typ.Reach)][typ.Index]
	if shelf.Len() == 0 {
		return false
	}
	held := shelf.pages[shelf.pageOf(int(first))].msg
	return held != nil && &held[0] == &msg[0]
}

// readPage takes in a MsgPage of a scope.
func (t *Table) readPage(msg []byte, s *schema.Schema, scope Scope) error {
	return readPage(msg, s, func(e Edit) { t.set(scope, e) })
}
