// Package definitions reads the files that games save their definitions in, and tells what a patch to one changes.
//
// Package schema writes those files, since every client must be able to, and judges what they define.
// Package generate turns them into code.
package definitions

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/jsonscan"
)

// MaxFile is the bytes of the largest file. It leaves 400 for each field of the largest game.
const MaxFile = 128 << 20

// A File is a game's definitions, as they were declared and as a room has them.
type File struct {
	// Game has compiled. Its numbers are Plain, and each of its fields has a Source.
	Game   schema.Game
	Schema *schema.Schema
}

// library gives the types of Warren's own, and what they travel as.
var library = map[string]schema.Type{
	"int": schema.Int64, "memberId": schema.Uint32, "zoneId": schema.Uint32, "entityId": schema.Uint64,
	"unitId": schema.Token, "units": schema.Token, "fixed": schema.Int64, "fixedVec2": schema.Struct,
}

// Read reads what schema.Game.File wrote, or a person has.
func Read(file []byte) (*File, error) {
	if len(file) > MaxFile {
		return nil, fmt.Errorf("the file is over the limit of %d MiB", MaxFile>>20)
	}
	// The format is looked for first, since a tool may have put the keys in any order.
	if err := scan(file, reader.format); err != nil {
		return nil, err
	}
	f := new(File)
	err := scan(file, func(r reader) { f.Game = r.game() })
	if err != nil {
		return nil, err
	}
	if f.Schema, err = schema.Compile(f.Game); err != nil {
		return nil, errors.New(wire.Text(err))
	}
	return f, nil
}

type reader struct{ *jsonscan.Scanner }

func scan(file []byte, read func(reader)) error {
	s, err := jsonscan.New(file)
	if err != nil {
		return err
	}
	read(reader{s})
	return s.Err()
}

const formatKey = "warrenDefinitions"

func (r reader) format() {
	format := 0
	r.Entries(r.Next(), func(key string) {
		if key != formatKey {
			r.Decode(new(json.RawMessage))
		} else if r.value(&format); format != schema.FileFormat {
			r.Fail("the file has format %d, and this release reads format %d; use the release that saved it", format, schema.FileFormat)
		}
	})
	if format == 0 {
		r.Fail("the file has no %q, so it is not one that a game has saved its definitions in", formatKey)
	}
}

// keys say where each member of an object goes: to a pointer, or to a function that reads it.
type keys map[string]any

func (r reader) object(into keys) {
	r.Entries(r.Next(), func(key string) {
		if into[key] == nil {
			r.Fail("this key is unknown; those allowed here are %s", strings.Join(slices.Sorted(maps.Keys(into)), ", "))
		} else if read, ok := into[key].(func()); ok {
			read()
		} else {
			r.value(into[key])
		}
	})
	// Package schema says where any other fault lies, by the names around it.
	if name, ok := into["name"].(*string); ok && *name == "" {
		r.Fail("this needs a name")
	}
}

func (r reader) value(into any) {
	token, ok := r.Next(), false
	number, _ := token.(json.Number)
	switch into := into.(type) {
	case *bool:
		*into, ok = token.(bool)
		r.Want(ok, "true or false", token)
	case *string:
		*into, ok = token.(string)
		r.Want(ok, "text in quotes", token)
	case *int:
		n, err := strconv.Atoi(string(schema.Number(number).Plain()))
		*into = n
		r.Want(err == nil, "a whole number", token)
	case *schema.Number:
		text, _ := token.(string)
		*into = schema.Number(text + string(number)).Plain()
		r.Want(*into != "", `a number, or a fraction such as "1/64"`, token)
	}
}

// choice reads one of some names as its index.
func choice[T ~uint8](r reader, into *T, names []string) func() {
	return func() {
		token := r.Next()
		name, _ := token.(string)
		i := slices.Index(names, name)
		*into = T(i)
		r.Want(i >= 0, "one of "+strings.Join(names, ", "), token)
	}
}

func list[T any](r reader, into *[]T, read func(*T)) func() {
	return func() {
		r.Elements(r.Next(), func() {
			var item T
			read(&item)
			*into = append(*into, item)
		})
	}
}

func (r reader) game() (g schema.Game) {
	r.object(keys{
		formatKey: new(int), "game": &g.Name,
		"kinds": list(r, &g.Kinds, func(k *schema.KindDef) {
			stepped := false
			r.object(keys{
				"name": &k.Name, "control": choice(r, &k.Control, schema.ControlNames[:]), "stepped": &stepped,
				"unscoped": &k.Unscoped, "noExtrapolation": &k.NoExtrapolation, "local": &k.Local, "fields": r.fields(&k.Fields),
			})
			if stepped {
				g.Stepped = append(g.Stepped, k.Name)
			}
		}),
		"inputs": list(r, &g.Inputs, func(in *schema.InputDef) {
			r.object(keys{"name": &in.Name, "kind": &in.Kind, "rate": &in.Rate, "maxRewindMillis": &in.RewindMillis, "fields": r.fields(&in.Fields)})
		}),
		"events": list(r, &g.Events, func(e *schema.EventDef) {
			r.object(keys{"name": &e.Name, "unreliable": &e.Unreliable, "masterOnly": &e.MasterOnly, "timed": &e.Timed, "fields": r.fields(&e.Fields)})
		}),
		"requests": list(r, &g.Requests, func(q *schema.RequestDef) {
			r.object(keys{"name": &q.Name, "fields": r.fields(&q.Fields), "answer": r.fields(&q.Answer)})
		}),
		"objects": list(r, &g.Objects, func(o *schema.ObjectDef) {
			r.object(keys{"name": &o.Name, "reach": choice(r, &o.Reach, schema.ReachNames[:]), "masterOnly": &o.MasterOnly, "fields": r.fields(&o.Fields)})
		}),
		"rules": list(r, &g.Rules, func(rules *schema.RulesDef) {
			r.object(keys{"name": &rules.Name, "turnMillis": &rules.TurnMillis, "orders": list(r, &rules.Orders, func(o *schema.EventDef) {
				r.object(keys{"name": &o.Name, "fields": r.fields(&o.Fields)})
			})})
		}),
	})
	return g
}

func (r reader) fields(into *[]schema.Field) func() {
	return list(r, into, func(f *schema.Field) { r.field(f, true) })
}

// field leaves it to schema.Compile to refuse an option that does not suit the type.
func (r reader) field(f *schema.Field, named bool) {
	var length, maxLength int
	f.Source = new(schema.Source)
	all := keys{
		"type": (*string)(&f.Type), "typeName": &f.Source.Type, "role": (*string)(&f.Role), "plane": (*string)(&f.Plane),
		"min": &f.Min, "max": &f.Max, "step": &f.Step, "speed": &f.Speed, "length": &length, "maxLength": &maxLength,
		"fields": r.fields(&f.Fields),
		"angleBits": func() {
			f.Angle = true
			r.value(&f.Bits)
		},
		"of": func() {
			f.Elem = new(schema.Field)
			r.field(f.Elem, false)
		},
	}
	if named {
		all["name"], all["called"] = &f.Name, &f.Source.Name
	}
	r.object(all)

	f.Len = length + maxLength
	plain, isLibrary := library[string(f.Type)]
	switch {
	case f.Type == schema.Array && maxLength != 0 || f.Type != schema.Array && length != 0:
		r.Fail("an array has a length, and a string or slice a maxLength")
	case f.Source.Type != "" && (f.Type != schema.Struct && f.Type != schema.Token || strings.HasPrefix(f.Source.Type, schema.Library)):
		r.Fail("typeName is for a struct or a token of the game's own")
	case isLibrary && f.Fields != nil:
		r.Fail("type %s has no fields", f.Type)
	case isLibrary:
		f.Type, f.Source.Type = plain, schema.Library+string(f.Type)
		if plain == schema.Struct {
			number := &schema.Source{Type: schema.Library + "fixed"}
			f.Fields = []schema.Field{{Name: "X", Type: schema.Int64, Source: number}, {Name: "Y", Type: schema.Int64, Source: number}}
		}
	}
}
