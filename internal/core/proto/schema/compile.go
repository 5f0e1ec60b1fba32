package schema

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// maxSpread is the most lanes and blobs that an array outside motion is
	// spread over. A larger one is packed into one blob, which is smaller to hold.
	maxSpread = 256

	// maxRepeats bounds the lanes and blobs that a game's arrays add, so that
	// a few bytes of definitions cannot ask for much memory.
	maxRepeats = 1 << 17

	// maxCompiled bounds the memory of a game's lanes and blobs, each counted
	// as its path and slotSize.
	maxCompiled = 64 << 20
	slotSize    = 48

	// These are the bytes that the parts of a Schema take, with what their slices have to spare.
	laneMemory  = 30
	fieldMemory = 320 // a Field, and its scale
	blobMemory  = 192 // with the Layout of its element
	typeMemory  = 512
)

// A Schema is a game's definitions, checked and laid out.
type Schema struct {
	Name     string
	Kinds    []*Kind   // in order of folded name
	Events   []*Event  // likewise, and then each request's question and answer
	Objects  []*Object // in order of folded name
	Rules    []*Rules  // likewise
	Requests []*Event  // their questions, likewise

	game    Game // canonical
	encoded []byte
	memory  int

	fingerprinted sync.Once
	fingerprint   uint64
}

// A Kind is a compiled KindDef.
type Kind struct {
	Index                     int // in Schema.Kinds
	Name                      string
	Control                   Control
	Unscoped, NoExtrapolation bool
	Local                     bool

	Motion, State, Handover, Private Layout

	// Input is set if its entities can be driven, and Stepped if a driven one's spawns have a step. Either gives it a Course.
	Input   *Input
	Stepped bool

	PoseSize   int     // the length of Value.Pose
	Positioned bool    // it has a position
	Speed      float64 // the position's greatest speed, or 0

	x, y int // the lanes of Motion that span the position's plane
	axes int // of the position
	at   int // where it starts in a pose
}

// An Event is a compiled EventDef, or what an object or an order shares with one.
type Event struct {
	Index      int // in Schema.Events, Schema.Objects or Rules.Orders
	Name       string
	Unreliable bool
	MasterOnly bool
	Timed      bool
	Layout     Layout

	// Standing is true of an object or an input, which has a value before any is written.
	Standing bool
	// Answer is set for a request's question, and Answers for that answer.
	Answer  *Event
	Answers bool
}

// An Object is a compiled ObjectDef.
type Object struct {
	Event
	Reach  Reach
	Fields []Field // canonical

	// Definition is what Marshal gives for a game of this type alone. Values are stored with it.
	Definition string
}

// Rules are a compiled RulesDef.
type Rules struct {
	Index  int // in Schema.Rules
	Name   string
	Turn   time.Duration
	Orders []*Event // in order of folded name
}

// Compile checks definitions and lays them out. The result does not depend on
// the order of definitions or fields, nor on the case or underscores of names.
func Compile(g Game) (*Schema, error) { return compileWithin(g, nil) }

func compileWithin(g Game, afford func(bytes int) error) (*Schema, error) {
	g, err := canonical(g)
	if err != nil {
		return nil, err
	}
	s := &Schema{Name: g.Name, game: g, encoded: encode(g)}
	if len(s.encoded) > MaxEncoded {
		return nil, refuse("the definitions of game %q take %d bytes, over the limit of %d", g.Name, len(s.encoded), MaxEncoded)
	}
	c := compiler{afford: afford, lanes: map[number]Lane{}, memory: 2*len(s.encoded) + (1+g.types()+len(g.Requests))*typeMemory}
	for i, def := range g.Kinds {
		s.Kinds = append(s.Kinds, c.kindOf(i, def))
	}
	c.addSteps(s)
	for i, def := range g.Events {
		s.Events = append(s.Events, c.eventOf(i, def))
	}
	for _, def := range g.Requests {
		question := c.eventOf(len(s.Events), EventDef{Name: def.Name, Fields: def.Fields})
		question.Answer = c.eventOf(len(s.Events)+1, EventDef{Name: answerName(def), Fields: def.Answer})
		question.Answer.Answers = true
		s.Events, s.Requests = append(s.Events, question, question.Answer), append(s.Requests, question)
	}
	for i, def := range g.Objects {
		s.Objects = append(s.Objects, c.objectOf(i, def))
	}
	for i, def := range g.Rules {
		s.Rules = append(s.Rules, c.rulesOf(i, def))
	}
	if c.err != nil {
		return nil, c.err
	}
	s.memory = c.memory
	return s, nil
}

// Game returns the definitions in canonical form. They must not be changed.
func (s *Schema) Game() Game { return s.game }

// Memory is about the bytes that the schema holds.
func (s *Schema) Memory() int { return s.memory }

// Kind returns the kind with that name, or nil.
func (s *Schema) Kind(name string) *Kind {
	return find(s.Kinds, name, func(k *Kind) string { return k.Name })
}

// Event returns the event with that name, or nil.
func (s *Schema) Event(name string) *Event {
	return find(s.Events[:len(s.game.Events)], name, func(e *Event) string { return e.Name })
}

// Request returns the question of the request with that name, or nil.
func (s *Schema) Request(name string) *Event {
	return find(s.Requests, name, func(e *Event) string { return e.Name })
}

// Object returns the type of object with that name, or nil.
func (s *Schema) Object(name string) *Object {
	return find(s.Objects, name, func(o *Object) string { return o.Name })
}

// RulesNamed returns the rules with that name, or nil.
func (s *Schema) RulesNamed(name string) *Rules {
	return find(s.Rules, name, func(r *Rules) string { return r.Name })
}

// Order returns the order with that name, or nil.
func (r *Rules) Order(name string) *Event {
	return find(r.Orders, name, func(e *Event) string { return e.Name })
}

func find[T any](items []*T, name string, nameOf func(*T) string) *T {
	i, ok := slices.BinarySearchFunc(items, Fold(name), func(item *T, key string) int {
		return strings.Compare(Fold(nameOf(item)), key)
	})
	if !ok {
		return nil
	}
	return items[i]
}

// A compiler flattens canonical fields. After its first error it does no more work.
type compiler struct {
	kind    *Kind // being compiled
	limit   int   // on the bytes of a value of the type being compiled
	presses []int // the lanes of the input being compiled that are
	copying int   // how many arrays around the current field are past their first element

	arrays []spread // those around the current field
	nth    uint32   // counts through their elements
	lanes  map[number]Lane

	repeats, size    int
	memory, afforded int
	afford           func(bytes int) error // may be nil
	err              error
}

// A number is a field, or one component of a vector.
type number struct {
	field     *Field
	component int
}

func (c *compiler) kindOf(index int, def KindDef) *Kind {
	k := &Kind{Index: index, Name: def.Name, Control: def.Control, Unscoped: def.Unscoped, NoExtrapolation: def.NoExtrapolation, Local: def.Local}
	c.kind, c.limit = k, MaxEntity
	k.Motion = Layout{name: k.Name, limit: c.limit}
	k.State, k.Handover, k.Private = k.Motion, k.Motion, k.Motion
	c.flatten(&Field{Type: Struct, Fields: def.Fields}, k.Name, nil)
	c.fits(k.Name, k.Motion.least+k.State.least+k.Handover.least+k.Private.least)
	for i := range k.Motion.Lanes {
		k.PoseSize += k.Motion.Lanes[i].Floats()
	}
	return k
}

func (c *compiler) eventOf(index int, def EventDef) *Event {
	e := &Event{Index: index, Name: def.Name, Unreliable: def.Unreliable, MasterOnly: def.MasterOnly, Timed: def.Timed}
	c.kind, c.limit = nil, MaxEvent
	if e.Unreliable {
		c.limit = MaxUnreliable
	}
	e.Layout = Layout{name: e.Name, limit: c.limit}
	c.flatten(&Field{Type: Struct, Fields: def.Fields}, e.Name, &e.Layout)
	c.fits(e.Name, e.Layout.least)
	return e
}

func (c *compiler) objectOf(index int, def ObjectDef) *Object {
	e := c.eventOf(index, EventDef{Name: def.Name, MasterOnly: def.MasterOnly, Fields: def.Fields})
	e.Standing = true
	o := &Object{*e, def.Reach, def.Fields, define(def)}
	c.memory += len(o.Definition)
	return o
}

func (c *compiler) rulesOf(index int, def RulesDef) *Rules {
	r := &Rules{Index: index, Name: def.Name, Turn: time.Duration(def.TurnMillis) * time.Millisecond}
	for i, order := range def.Orders {
		r.Orders = append(r.Orders, c.eventOf(i, order))
	}
	return r
}

// fits refuses a type whose smallest value, of the given bits, is already too large.
func (c *compiler) fits(path string, least int64) {
	if c.err == nil && wholeBytes(least) > int64(c.limit) {
		c.err = refuse("%s takes at least %d bytes, over the limit of %d", path, wholeBytes(least), c.limit)
	}
}

// charge accounts for one lane, blob or container, and reports whether to go on.
func (c *compiler) charge(path string) bool {
	c.size += slotSize + len(path)
	if c.copying > 0 {
		c.repeats++
	} else {
		c.memory += fieldMemory + len(path)
	}
	switch {
	case c.err != nil:
	case c.repeats > maxRepeats:
		c.err = refuse("%s: the game's arrays spread over more than the limit of %d values; use slices", path, maxRepeats)
	case c.size > maxCompiled:
		c.err = refuse("%s: the game's definitions compile to more than the limit of %d bytes", path, maxCompiled)
	case c.afford != nil && c.memory > c.afforded:
		const step = 64 << 10
		c.afforded = c.memory + step
		c.err = c.afford(c.afforded)
	}
	return c.err == nil
}

// layout returns into, or if that is nil the current kind's layout for role.
func (c *compiler) layout(into *Layout, role Role) *Layout {
	switch {
	case into != nil:
		return into
	case role == State:
		return &c.kind.State
	case role == Handover:
		return &c.kind.Handover
	case role == Secret:
		return &c.kind.Private
	}
	return &c.kind.Motion
}

func (c *compiler) flatten(f *Field, path string, into *Layout) {
	if !c.charge(path) {
		return
	}
	l := c.layout(into, f.Role)
	switch f.Type {
	case Struct:
		for i := 0; i < len(f.Fields) && c.err == nil; i++ {
			c.flatten(&f.Fields[i], path+"."+f.Fields[i].Name, into)
		}
	case Array:
		c.array(f, path, into)
	case Slice:
		if f.IsBytes() {
			l.addBlob(c.blob(f, path, Bytes))
		} else {
			l.addBlob(c.blob(f, path, List))
		}
	case String, Token:
		l.addBlob(c.blob(f, path, Bytes))
	case Vec2, Vec3, Rect:
		c.vector(f, path, l)
	default:
		if f.Role == Press {
			c.presses = append(c.presses, len(l.Lanes))
		}
		l.addLane(c.lane(number{f, 0}, path))
	}
}

// lane returns a number's lane in the current element of the arrays around it.
func (c *compiler) lane(n number, path string) Lane {
	lane, repeated := c.lanes[n]
	if !repeated {
		lane = *LaneOf(n.field)
		lane.scale.first, lane.scale.arrays = path, slices.Clone(c.arrays)
	}
	if !repeated && len(c.arrays) > 0 {
		c.lanes[n] = lane
	}
	c.memory += laneMemory
	lane.nth = c.nth
	return lane
}

func (c *compiler) vector(f *Field, path string, l *Layout) {
	if f.Role == Position {
		k := c.kind
		k.Positioned, k.Speed, k.x, k.y = true, f.Speed.or(0), len(l.Lanes), len(l.Lanes)+1
		k.axes = len(components[f.Type])
		for i := range l.Lanes {
			k.at += l.Lanes[i].Floats()
		}
		if f.Plane == XZ {
			k.y++
		}
	}
	for i, component := range components[f.Type] {
		if i == 0 || c.charge(path) {
			l.addLane(c.lane(number{f, i}, path+component))
		}
	}
}

func (c *compiler) array(f *Field, path string, into *Layout) {
	slots, role := survey(f.Elem)
	if packs(f, slots, role) {
		c.layout(into, role).addBlob(c.blob(f, path, Packed))
		return
	}
	outer := c.nth
	c.arrays, c.nth = append(c.arrays, spread{len(path) + 1, f.Len}), outer*uint32(f.Len)
	l := c.layout(into, role)
	before := len(l.Lanes)
	c.flatten(f.Elem, path+"[0]", into)
	l.Lanes = slices.Grow(l.Lanes, int(min(int64(len(l.Lanes)-before)*int64(f.Len-1), maxRepeats)))
	c.copying++
	for i := 1; i < f.Len && slots > 0 && c.err == nil; i++ {
		c.nth++
		c.flatten(f.Elem, path+"["+strconv.Itoa(i)+"]", into)
	}
	c.copying--
	c.arrays, c.nth = c.arrays[:len(c.arrays)-1], outer
}

// IsBlob reports whether a canonical field is held as one blob.
func (f *Field) IsBlob() bool {
	if f.Type != Array {
		return f.Type == String || f.Type == Token || f.Type == Slice
	}
	slots, role := survey(f.Elem)
	return packs(f, slots, role)
}

// IsBytes reports whether a field is a slice of integers from 0 to 255, however that was declared.
func (f *Field) IsBytes() bool {
	if f.Type != Slice || !f.Elem.Type.integer() {
		return false
	}
	least, most := f.Elem.Type.Range()
	return cmp.Or(f.Elem.Min.Plain(), least) == "0" && cmp.Or(f.Elem.Max.Plain(), most) == "255"
}

// packs reports whether an array, whose element surveys as given, is one blob.
func packs(array *Field, slots int64, role Role) bool {
	return role != Motion && role != Press && slots*int64(array.Len) > maxSpread
}

// survey returns the number of lanes and blobs that f flattens to, up to
// maxRepeats, and their role. Mixed roles count as Motion: neither can be packed.
func survey(f *Field) (slots int64, role Role) {
	switch f.Type {
	case Struct:
		for i := range f.Fields {
			n, r := survey(&f.Fields[i])
			if slots == 0 {
				role = r
			} else if n > 0 && r != role {
				role = Motion
			}
			slots += n
		}
	case Array:
		if slots, role = survey(f.Elem); packs(f, slots, role) {
			return 1, role
		}
		slots *= int64(f.Len)
	default:
		slots, role = int64(max(1, len(components[f.Type]))), f.Role
	}
	return min(slots, maxRepeats), role
}

func (c *compiler) blob(f *Field, path string, form Form) Blob {
	b := Blob{Name: path, Form: form, Len: f.Len, limit: c.limit}
	c.memory += blobMemory + 2*len(path)
	if form == Bytes {
		return b
	}
	b.Elem = &Layout{name: path + "[]", limit: c.limit, element: true}
	c.size += 4 * slotSize // a Layout and its first slices
	c.flatten(f.Elem, b.Elem.name, b.Elem)
	if c.fits(b.Elem.name, b.Elem.least); c.err == nil {
		c.fits(path, b.least())
	}
	return b
}
