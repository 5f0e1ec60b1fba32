package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An op is what a request asks for.
type op struct {
	Name, Doc string
	Args      string // a layout
	Each      string // the layout of the items that follow the arguments, to the request's end
	Rest      bool   // what follows the arguments is laid out by hand

	// Do is the Go expression, of type error, that serves it. By default it calls the method of the op's name
	// with the arguments, and last with the reader if there are items or a rest.
	Do string
	// Note is for a call that only asks something of the server, and stands in for Do. It is the fields of the wire.Note.
	Note string
}

// A layout is a record or a struct.
type layout struct {
	Name, Doc string
	Layout    string
	Go, C     string // a struct's type in those languages, where that is written by hand
}

type enum struct {
	Name   string
	Go     string // the prefix of its constants
	Values []string
}

type code struct {
	Name, Doc string
	Cause     string // the Go error that has this code
	Class     string // its class in C# and TypeScript, without Exception or Error
	C, TS     string // its constant and its class, where those are not the usual
}

func (o op) Fields() fields     { return parse(o.Args) }
func (o op) Item() fields       { return parse(o.Each) }
func (l layout) Fields() fields { return parse(l.Layout) }

func (c code) Constant() string { return cmp.Or(c.C, "WARREN_ERR_"+upper(c.Name)) }

type field struct {
	Name string
	fieldType
	typeName string
	what     string // TypeScript's errors call it this
	Path     string // within its struct's Go type
}

type fields []field

var fieldSyntax = regexp.MustCompile(`^(\w+) +(\S+)(?: +\((.+)\))?(?: += (\S+))?$`)

// parse reads a layout. It panics if that is bad, and the template that asked then fails with the message.
func parse(text string) (list fields) {
	for entry := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		m := fieldSyntax.FindStringSubmatch(strings.TrimSpace(entry))
		if m == nil {
			panic(fmt.Errorf("%q is not a field, which reads: name type (what errors call it) = GoField", entry))
		}
		f := field{Name: m[1], fieldType: typeNamed(m[2]), typeName: m[2], what: cmp.Or(m[3], m[1]), Path: cmp.Or(m[4], goName(m[1]))}
		if len(list) > 0 && list[len(list)-1].appended && !f.appended {
			panic(fmt.Errorf("in %q, %s follows a value, but values come last", text, f.Name))
		}
		list = append(list, f)
	}
	return list
}

func typeNamed(name string) fieldType {
	if t, ok := types[name]; ok {
		return t
	}
	for _, e := range enums {
		if e.Name == name {
			return enumType(e)
		}
	}
	if l, ok := find(options, name); ok {
		return optionsType(l)
	}
	if l, ok := find(parts, name); ok {
		return partType(l)
	}
	if l, ok := find(parts, strings.TrimPrefix(name, "[]")); ok {
		return listType(l)
	}
	panic(fmt.Errorf("there is no type %q; types.go lists them", name))
}

func find(list []layout, name string) (layout, bool) {
	if i := slices.IndexFunc(list, func(l layout) bool { return l.Name == name }); i >= 0 {
		return list[i], true
	}
	return layout{}, false
}

// Written returns the fields that a generated writer takes.
func (list fields) Written() fields {
	return slices.DeleteFunc(slices.Clone(list), func(f field) bool { return f.appended })
}

// Appended names the fields that its caller writes.
func (list fields) Appended() string {
	var names []string
	for _, f := range list[len(list.Written()):] {
		names = append(names, f.Name)
	}
	return strings.Join(names, " and ")
}

// Flat returns the fields with each struct of options replaced by its own.
func (list fields) Flat() (flat fields) {
	for _, f := range list {
		if l, ok := find(options, f.typeName); ok {
			flat = append(flat, l.Fields()...)
		} else {
			flat = append(flat, f)
		}
	}
	return flat
}

func (list fields) InPlace() bool {
	return slices.ContainsFunc(list, func(f field) bool { return f.inPlace })
}

func (list fields) Letters() (letters string) {
	for _, f := range list {
		if !strings.HasSuffix(letters, "*") {
			letters += f.letters
		}
	}
	return letters
}

// A language spells fields for its template.
type language struct {
	name     string
	spelling func(fieldType) spelling
	variable func(name string) string
}

var (
	golang     = language{"Go", func(t fieldType) spelling { return t.golang }, func(name string) string { return name }}
	clang      = language{"C", func(t fieldType) spelling { return t.c }, snake}
	csharp     = language{"C#", func(t fieldType) spelling { return t.cs }, escapeKeyword}
	typescript = language{"TypeScript", func(t fieldType) spelling { return t.ts }, func(name string) string { return name }}
)

func (l language) fill(text string, f field, variable string) string {
	if text == "" {
		panic(fmt.Errorf("%s cannot pass %s in this direction: its type, %s, lacks that spelling in types.go", l.name, f.Name, f.typeName))
	}
	if l.name != csharp.name { // where a ? is part of a type
		text = strings.ReplaceAll(text, "?", strconv.Quote(f.what))
	}
	return strings.NewReplacer("$", variable, "#", strings.TrimSuffix(variable, "s")).Replace(text)
}

func (l language) param(f field) string {
	return l.fill(l.spelling(f.fieldType).param, f, l.variable(f.Name))
}
func (l language) put(f field) string   { return l.putFrom(l.variable(f.Name), f) }
func (l language) field(f field) string { return l.fill(l.spelling(f.fieldType).field, f, "") }
func (l language) get(f field) string   { return l.fill(l.spelling(f.fieldType).get, f, "") }

func (l language) putFrom(source string, f field) string {
	return l.fill(l.spelling(f.fieldType).put, f, source)
}

// each returns a function that spells every field, with commas between.
func each(spell func(field) string) func(fields) string {
	return func(list fields) string {
		var texts []string
		for _, f := range list {
			texts = append(texts, spell(f))
		}
		return strings.Join(texts, ", ")
	}
}

// The table's names are in lower camel case, as in entityId.

var capital = regexp.MustCompile(`[A-Z]`)

func pascal(name string) string { return strings.ToUpper(name[:1]) + name[1:] }
func snake(name string) string  { return strings.ToLower(capital.ReplaceAllString(name, "_$0")) }
func upper(name string) string  { return strings.ToUpper(snake(name)) }

var initialism = regexp.MustCompile(`(Id|Ok|Url)$`)

func goName(name string) string {
	return initialism.ReplaceAllStringFunc(pascal(name), strings.ToUpper)
}

// escapeKeyword knows the keywords of C# that would make good names.
func escapeKeyword(name string) string {
	if slices.Contains([]string{"base", "event", "fixed", "lock", "object", "params", "private", "public"}, name) {
		return "@" + name
	}
	return name
}
