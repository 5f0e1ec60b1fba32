package generate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/warren/warren/internal/core/proto/schema"
)

// A model is a game with a name in one language for everything. It is what the templates are given.
type model struct {
	Game           string
	Home           string // see language.home
	File, CodeFile string

	Structs  []*structure // each after those that it holds
	Tokens   []*token
	Kinds    []*kind
	Inputs   []*input
	Events   []*event
	Requests []*request
	Objects  []*objects
	Rules    []*rules
	// Uses has the types that occur, as a file calls them.
	Uses map[string]bool

	language *language
	names    *scope
	structs  map[likeness]*structure
	tokens   map[string]*token // by the name in the file
	waiting  []func()
}

// A definition is the variable that holds one, and the type of its values.
type definition struct {
	Var  string
	Type *structure
}

type kind struct {
	schema.KindDef
	definition
	Control string // unless it is the default
	Step    string // its function, if it has one and no input
}

type input struct {
	schema.InputDef // with zeros for the defaults
	definition
	Kind *kind
	Step string
}

type event struct {
	schema.EventDef
	definition
}

type request struct {
	schema.RequestDef
	definition
	Answer *structure
}

type objects struct {
	schema.ObjectDef
	definition
	Reach string // unless it is the default
}

type rules struct {
	schema.RulesDef
	Var, Simulation string
	Orders          []*order
}

type order struct {
	schema.EventDef
	definition
	Apply string
}

type structure struct {
	Name    string
	Var     string // that holds its fields, in TypeScript
	Members []member

	fields []schema.Field
	listed bool
}

// Two structs are one type if their fields are alike, and so are their names or neither has one.
type likeness struct{ name, fields string }

type token struct {
	Name string
	Func string // that returns its codec, in TypeScript
}

// A member is a struct's field.
type member struct {
	name    string
	renamed string // its name in the schema, unless name will do
	path    string
	// levels are the field, its element if it has one, and so on. The last is no array or slice.
	levels []*schema.Field
	role   schema.Role // of any level, which means the same
	// One of these is set if the last level is a struct or a token of the game's.
	structure *structure
	token     *token
}

func (f member) leaf() *schema.Field { return f.levels[len(f.levels)-1] }

// leafType names the last level's type. A language's table leaves out those that it spells as a file does.
func (f member) leafType(table map[string]string) string {
	switch {
	case f.structure != nil:
		return f.structure.Name
	case f.token != nil:
		return f.token.Name
	}
	name := typeInFile(f.leaf())
	return cmp.Or(table[name], name)
}

// typeInFile returns what a file calls a field's type, which for one of Warren's own is not what it travels as.
func typeInFile(f *schema.Field) string {
	if name, ok := strings.CutPrefix(f.Source.Type, schema.Library); ok {
		return name
	}
	return string(f.Type)
}

// within reports whether both of an integer's bounds fit so many bits, with a sign.
func within(f *schema.Field, bits int) bool {
	least, most := f.Type.Range()
	_, tooLow := strconv.ParseInt(string(cmp.Or(f.Min, least)), 10, bits)
	_, tooHigh := strconv.ParseInt(string(cmp.Or(f.Max, most)), 10, bits)
	return tooLow == nil && tooHigh == nil
}

// newModel names the variables first, then their types, and last what those hold. So the names
// that a game's code uses most are the least likely to get a number, or to change with a patch.
func newModel(g schema.Game, l *language) *model {
	m := &model{
		Game: g.Name, Uses: map[string]bool{},
		language: l, names: newScope(l.reserved, "Value"), structs: map[likeness]*structure{}, tokens: map[string]*token{},
	}
	m.addKinds(g)
	for _, def := range g.Events {
		e := &event{EventDef: def}
		m.define(&e.definition, def.Name, "event", def.Fields)
		m.Events = append(m.Events, e)
	}
	for _, def := range g.Requests {
		q := &request{RequestDef: def}
		m.define(&q.definition, def.Name, "request", def.Fields)
		m.later(func() { m.root(&q.Answer, def.Name+" answer", def.Answer) })
		m.Requests = append(m.Requests, q)
	}
	for _, def := range g.Objects {
		o := &objects{ObjectDef: def, Reach: unlessDefault(schema.ReachNames[def.Reach], schema.ReachNames[0])}
		m.define(&o.definition, def.Name, "objects", def.Fields)
		m.Objects = append(m.Objects, o)
	}
	for _, def := range g.Rules {
		m.addRules(def)
	}
	for i := 0; i < len(m.waiting); i++ {
		m.waiting[i]()
	}
	return m
}

func unlessDefault[T comparable](v, standard T) (zero T) {
	if v == standard {
		return zero
	}
	return v
}

func (m *model) addKinds(g schema.Game) {
	byName := map[string]*kind{}
	for _, def := range g.Kinds {
		k := &kind{KindDef: def, Control: unlessDefault(schema.ControlNames[def.Control], schema.ControlNames[0])}
		m.define(&k.definition, def.Name, "kind", def.Fields)
		if slices.Contains(g.Stepped, def.Name) {
			k.Step = m.function("step " + def.Name)
		}
		m.Kinds, byName[schema.Fold(def.Name)] = append(m.Kinds, k), k
	}
	for _, def := range g.Inputs {
		def.Rate, def.RewindMillis = unlessDefault(def.Rate, schema.DefaultStepRate), unlessDefault(def.RewindMillis, schema.DefaultRewindMillis)
		in := &input{InputDef: def, Kind: byName[schema.Fold(def.Kind)]}
		in.Step = m.function("step " + in.Kind.Name)
		m.define(&in.definition, def.Name, "input", def.Fields)
		m.Inputs = append(m.Inputs, in)
	}
}

func (m *model) addRules(def schema.RulesDef) {
	r := &rules{RulesDef: def, Var: m.variable(def.Name + " rules"), Simulation: m.typeName(def.Name + " simulation")}
	for _, def := range def.Orders {
		o := &order{EventDef: def, Apply: m.function("apply " + def.Name)}
		m.define(&o.definition, def.Name, "order", def.Fields)
		r.Orders = append(r.Orders, o)
	}
	m.Rules = append(m.Rules, r)
}

func (m *model) variable(name string) string { return m.names.take(m.language.valueName(name)) }
func (m *model) function(name string) string { return m.names.take(m.language.funcName(name)) }
func (m *model) typeName(name string) string { return m.names.take(m.language.typeName(name)) }

// later has a name given after all those that have been asked for so far.
func (m *model) later(name func()) { m.waiting = append(m.waiting, name) }

func (m *model) define(d *definition, name, sort string, fields []schema.Field) {
	d.Var = m.variable(name + " " + sort)
	m.later(func() { m.root(&d.Type, name, fields) })
}

func (m *model) root(into **structure, name string, fields []schema.Field) {
	*into = m.structOf(name, true, fields)
	m.later(func() { m.list(*into) })
}

// structOf returns the type for some fields. Unless it is the game's own, the name is only a suggestion.
func (m *model) structOf(name string, own bool, fields []schema.Field) *structure {
	key := likeness{fields: string(schema.Game{Events: []schema.EventDef{{Fields: fields}}}.File())}
	if own || holdsToken(fields) { // tokens that look alike need not be
		key.name = schema.Fold(name)
	}
	if m.structs[key] == nil {
		s := &structure{Name: m.typeName(name), fields: fields}
		s.Var = m.function(s.Name + " fields")
		m.structs[key] = s
	}
	return m.structs[key]
}

func holdsToken(fields []schema.Field) bool {
	return slices.ContainsFunc(fields, func(f schema.Field) bool {
		for f.Elem != nil {
			f = *f.Elem
		}
		return f.Type == schema.Token && f.Source.Type == "" || holdsToken(f.Fields)
	})
}

// list gives a struct its members, and puts it in Structs after those that it holds.
func (m *model) list(s *structure) {
	if s.listed {
		return
	}
	s.listed = true
	names := newScope(m.language.reservedFields(s.Name), "_")
	for i := range s.fields {
		f := &s.fields[i]
		called := cmp.Or(f.Source.Name, f.Name)
		field := member{name: names.take(m.language.fieldName(called)), path: s.Name + "." + f.Name}
		if schema.Fold(field.name) != schema.Fold(f.Name) {
			field.renamed = f.Name
		}
		for level := f; level != nil; level = level.Elem {
			field.levels, field.role = append(field.levels, level), cmp.Or(field.role, level.Role)
		}
		m.addLeaf(&field, s.Name+" "+called)
		s.Members = append(s.Members, field)
	}
	m.Structs = append(m.Structs, s)
}

func (m *model) addLeaf(f *member, suggestion string) {
	leaf := f.leaf()
	typ, own := typeInFile(leaf), leaf.Source.Type
	m.Uses[typ] = true
	switch schema.Type(typ) {
	case schema.Struct:
		f.structure = m.structOf(cmp.Or(own, suggestion), own != "", leaf.Fields)
		m.list(f.structure)
	case schema.Token:
		if f.token = m.tokens[own]; own == "" || f.token == nil {
			f.token = &token{Name: m.typeName(cmp.Or(own, suggestion))}
			f.token.Func = m.function(f.token.Name + " token")
			m.Tokens, m.tokens[own] = append(m.Tokens, f.token), f.token
		}
	}
}

// Stepped returns the kinds that have a step of their own.
func (m *model) Stepped() []*kind {
	return slices.DeleteFunc(slices.Clone(m.Kinds), func(k *kind) bool { return k.Step == "" })
}

// Steps reports whether the game has a step function.
func (m *model) Steps() bool { return len(m.Inputs)+len(m.Stepped()) > 0 }

// Orders reports whether the game has an order.
func (m *model) Orders() bool {
	return slices.ContainsFunc(m.Rules, func(r *rules) bool { return len(r.Orders) > 0 })
}

// Durations reports whether a definition has a length of time.
func (m *model) Durations() bool {
	return len(m.Rules) > 0 || slices.ContainsFunc(m.Inputs, func(in *input) bool { return in.RewindMillis != 0 })
}

// NeedsCode reports whether the game has anything that definitions cannot hold.
func (m *model) NeedsCode() bool { return m.Steps() || len(m.Tokens)+len(m.Rules) > 0 }

// Arguments returns the types that the game's own functions are given.
func (m *model) Arguments() (names []string) {
	for _, in := range m.Inputs {
		names = append(names, in.Kind.Type.Name, in.Type.Name)
	}
	for _, k := range m.Stepped() {
		names = append(names, k.Type.Name)
	}
	for _, r := range m.Rules {
		for _, o := range r.Orders {
			names = append(names, o.Type.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
