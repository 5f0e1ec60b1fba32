package generate

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/warren/warren/internal/core/proto/schema"
)

var typescript = language{
	template: "ts.tmpl", code: ".code.ts",
	typeName: pascal, valueName: camel, funcName: camel, fieldName: camel,
	reserved: strings.Fields("BitReader BitWriter Error Game MemberId Record Simulation Step Token Turn Value"),
	// Every object has these, so {} would not be a Partial of a value that had one.
	reservedFields: func(string) []string {
		return strings.Fields("constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString valueOf")
	},
	declare: func(f member) (string, error) {
		return f.name + ": " + tsField(f, f.levels, options("name: %q", f.renamed, "role: %q", f.role)), nil
	},
}

// exactBits hold, with a sign, the integers that a number does.
const exactBits = 54

// tsField returns the call that makes the first of some levels, which has the options own before its others.
func tsField(f member, levels []*schema.Field, own string) string {
	level := levels[0]
	call := func(name string, args ...any) string {
		return fmt.Sprintf("t.%s(%s)", name, options(args...))
	}
	limited := options("%v", own, "max: %v", level.Len)
	switch typ := typeInFile(level); {
	case level.IsBytes():
		return call("bytes", "{ %v }", limited)
	case level.Type == schema.String:
		return call("string", "{ %v }", limited)
	case level.Type == schema.Slice:
		return call("list", "%v", tsField(f, levels[1:], ""), "{ %v }", limited)
	case level.Type == schema.Array:
		return call("array", "%v", level.Len, "%v", tsField(f, levels[1:], ""), "{ %v }", own)
	case f.structure != nil:
		return call("struct", "%v", f.structure.Var, "{ %v }", own)
	case f.token != nil:
		return call("token", "code.%v()", f.token.Func, "{ %v }", own)
	case level.Type == schema.Token:
		return call("token", "%v", typ, "{ %v }", own)
	case typ == "fixedVec2":
		return call("struct", "{ x: t.int64(), y: t.int64() }", true, "{ %v }", own)
	}
	name, ranges := tsNumber(level)
	return call(name, "{ %v }", options("%v", own, "%v", ranges))
}

// tsNumber returns the function and the options for a field that has no parts. An integer is a bigint only where it must be.
func tsNumber(f *schema.Field) (name, ranges string) {
	least, most, suffix := f.Min, f.Max, ""
	switch typ := typeInFile(f); {
	case f.Angle:
		return "angle", options("bits: %v", f.Bits)
	case f.Type == schema.Float64:
		name = "float"
	case f.Type != schema.Int64 && f.Type != schema.Uint64:
		name = string(f.Type)
	case typ == "entityId" && least == "" && most == "":
		name = typ
	case typ != "fixed" && within(f, exactBits):
		natural, _ := f.Type.Range()
		name, least = "int", cmp.Or(least, natural)
	case typ == "int" && exact(least) && exact(most):
		name = typ
	default:
		name, suffix = string(f.Type), "n"
	}
	return name, options("plane: %q", f.Plane, "speed: %v", spaced(f.Speed),
		"min: %v"+suffix, spaced(least), "max: %v"+suffix, spaced(most), "step: %v", spaced(f.Step))
}

func exact(bound schema.Number) bool {
	_, err := strconv.ParseInt(string(bound), 10, exactBits)
	return bound == "" || err == nil
}

func spaced(n schema.Number) string { return strings.Replace(string(n), "/", " / ", 1) }
