package schema

import (
	"cmp"
	"math"
	"strconv"
	"strings"
)

// FileFormat is the version of what File writes. It goes up when an earlier reader would refuse or misread a file.
const FileFormat = 1

// These are what a file calls each Control and each Reach.
var (
	ControlNames = [...]string{"spawner", "nearest", "zoneMaster"}
	ReachNames   = [...]string{"roomWide", "perZone", "private", "perPlayer"}
)

// A Source is what a program's own text says of a field. It means nothing to a room, and is kept for generated code.
type Source struct {
	Name string // which differs from the field's if that was given with name=
	// Type is the name of a struct or a token, in a language that has one. For a type of Warren's own
	// that travels as a plainer one it is Library and then what a file calls that, as in "warren.entityId".
	Type string
}

// Library starts a Source's Type if that is one of Warren's.
const Library = "warren."

// File returns definitions that have compiled as JSON, in the order and with the types that they were declared with.
// Each field has a line, so that a change reads well in a review. Package json would add much to a browser's download.
func (g Game) File() []byte {
	w := new(fileWriter)
	w.WriteString("{\n  \"warrenDefinitions\": " + strconv.Itoa(FileFormat) + ",\n  \"game\": " + strconv.Quote(g.Name))
	w.list("kinds", len(g.Kinds), func(i int) {
		k := &g.Kinds[i]
		w.text("name", k.Name)
		w.text("control", ControlNames[k.Control])
		w.flag("unscoped", k.Unscoped)
		w.flag("noExtrapolation", k.NoExtrapolation)
		w.flag("local", k.Local)
		for _, name := range g.Stepped {
			w.flag("stepped", Fold(name) == Fold(k.Name))
		}
		w.fields("fields", k.Fields)
	})
	w.list("inputs", len(g.Inputs), func(i int) {
		in := &g.Inputs[i]
		w.text("name", in.Name)
		w.text("kind", in.Kind)
		w.count("rate", cmp.Or(in.Rate, DefaultStepRate))
		w.count("maxRewindMillis", cmp.Or(in.RewindMillis, DefaultRewindMillis))
		w.fields("fields", in.Fields)
	})
	w.list("events", len(g.Events), func(i int) {
		e := &g.Events[i]
		w.text("name", e.Name)
		w.flag("unreliable", e.Unreliable)
		w.flag("masterOnly", e.MasterOnly)
		w.flag("timed", e.Timed)
		w.fields("fields", e.Fields)
	})
	w.list("requests", len(g.Requests), func(i int) {
		w.text("name", g.Requests[i].Name)
		w.fields("fields", g.Requests[i].Fields)
		w.fields("answer", g.Requests[i].Answer)
	})
	w.list("objects", len(g.Objects), func(i int) {
		o := &g.Objects[i]
		w.text("name", o.Name)
		w.text("reach", ReachNames[o.Reach])
		w.flag("masterOnly", o.MasterOnly)
		w.fields("fields", o.Fields)
	})
	w.list("rules", len(g.Rules), func(i int) {
		r := &g.Rules[i]
		w.text("name", r.Name)
		w.count("turnMillis", r.TurnMillis)
		w.list("orders", len(r.Orders), func(i int) {
			w.text("name", r.Orders[i].Name)
			w.fields("fields", r.Orders[i].Fields)
		})
	})
	w.WriteString("\n}\n")
	return []byte(w.String())
}

// A fileWriter writes the members of JSON objects, but for those that are zero.
type fileWriter struct {
	strings.Builder
	depth  int  // the lists that are open
	opened bool // an object has no member yet
}

func (w *fileWriter) member(key, value string) {
	switch {
	case w.depth == 0:
		w.WriteString(",\n  ")
	case !w.opened:
		w.WriteString(", ")
	}
	w.opened = false
	w.WriteString(`"` + key + `": ` + value)
}

// text needs a value that is printable, which Go and JSON then quote alike.
func (w *fileWriter) text(key, value string) {
	if value != "" {
		w.member(key, strconv.Quote(value))
	}
}

func (w *fileWriter) flag(key string, set bool) {
	if set {
		w.member(key, "true")
	}
}

func (w *fileWriter) count(key string, n int) {
	if n != 0 {
		w.member(key, strconv.Itoa(n))
	}
}

// number quotes a fraction, and a number that a tool which has only floats would round.
func (w *fileWriter) number(key string, n Number) {
	if n = n.Plain(); strings.Contains(string(n), "/") || math.Abs(n.or(0)) >= 1<<53 {
		w.text(key, string(n))
	} else if n != "" {
		w.member(key, string(n))
	}
}

func (w *fileWriter) list(key string, n int, members func(i int)) {
	if n == 0 {
		return
	}
	w.member(key, "[")
	w.depth++
	for i := range n {
		if i > 0 {
			w.WriteString(",")
		}
		w.WriteString("\n" + strings.Repeat("  ", w.depth+1) + "{")
		w.opened = true
		members(i)
		w.WriteString("}")
	}
	w.WriteString("\n" + strings.Repeat("  ", w.depth) + "]")
	w.depth--
}

func (w *fileWriter) fields(key string, fields []Field) {
	w.list(key, len(fields), func(i int) {
		f := &fields[i]
		w.text("name", f.Name)
		if s := f.Source; s != nil && Fold(s.Name) != Fold(f.Name) && CheckTypeName(s.Name) == nil {
			w.text("called", s.Name)
		}
		w.field(f)
	})
}

func (w *fileWriter) field(f *Field) {
	name := cmp.Or(f.Source, new(Source)).Type
	alias, library := strings.CutPrefix(name, Library)
	if library {
		w.text("type", alias)
	} else if w.text("type", string(f.Type)); CheckTypeName(name) == nil {
		w.text("typeName", name)
	}
	w.text("role", string(f.Role))
	if f.Plane != XZ {
		w.text("plane", string(f.Plane))
	}
	least, most := f.Type.Range() // which some languages must spell out
	if f.Min.Plain() != least {
		w.number("min", f.Min)
	}
	if f.Max.Plain() != most {
		w.number("max", f.Max)
	}
	w.number("step", f.Step)
	w.number("speed", f.Speed)
	if f.Angle {
		w.count("angleBits", cmp.Or(f.Bits, defaultAngleBits))
	}
	if f.Type == Array {
		w.count("length", f.Len)
	} else {
		w.count("maxLength", f.Len)
	}
	if f.Elem != nil {
		w.member("of", "{")
		w.opened = true
		w.field(f.Elem)
		w.WriteString("}")
	}
	if !library {
		w.fields("fields", f.Fields)
	}
}
