package generate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/warren/warren/internal/core/proto/schema"
)

var csharp = language{
	template: "cs.tmpl", code: ".Code.cs",
	typeName: pascal, valueName: pascal, funcName: pascal, fieldName: pascal,
	// These are what the templates use, and the names by which the SDK knows an engine's vectors.
	reserved: strings.Fields(`Definitions Game Step Turn Read Write IToken ISimulation BitReader BitWriter ControlledBy Reach
		System TimeSpan NotImplementedException Warren Vec2 Vec3 Quat WorldRect Vector2 Vector3 Quaternion
		MemberId NetEntityId UnitId UnitCollection Num NumVec2
		AngleAttribute BoundsAttribute FixedLengthAttribute HandoverAttribute MaxLengthAttribute MotionAttribute
		NamedAttribute PositionAttribute PressAttribute PrivateAttribute StepAttribute`),
	reservedFields: func(structure string) []string {
		return append(strings.Fields("Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString"), structure)
	},
	home: csNamespace, declare: csField,
}

func csNamespace(game, _ string, o Options) (string, error) {
	if o.Namespace == "" {
		return newScope([]string{"System", "Warren"}, "Game").take(pascal(game)), nil
	}
	if slices.ContainsFunc(strings.Split(o.Namespace, "."), func(part string) bool {
		return part == "" || unicode.IsDigit(first(part)) || !isWord(strings.ReplaceAll(part, "_", ""))
	}) {
		return "", fmt.Errorf("%q cannot be the name of a C# namespace", o.Namespace)
	}
	return o.Namespace, nil
}

var csTypes = map[string]string{
	"int8": "sbyte", "int16": "short", "int32": "int", "int64": "long", "uint8": "byte", "uint16": "ushort", "uint32": "uint", "uint64": "ulong",
	"float32": "float", "float64": "double", "vec2": "Vec2", "vec3": "Vec3", "rect": "WorldRect", "quat": "Quat",
	"int": "long", "memberId": "MemberId", "zoneId": "uint", "entityId": "NetEntityId",
	"unitId": "UnitId", "units": "UnitCollection", "fixed": "Num", "fixedVec2": "NumVec2",
}

func csField(f member) (string, error) {
	leaf, typ := f.leaf(), f.leafType(csTypes)
	ranges := options("Bounds(%v)", csBounds(leaf), "Step(%v)", double(leaf.Step), "Angle(%v)", leaf.Bits, "Angle", leaf.Angle && leaf.Bits == 0)
	if n := len(f.levels); n > 1 && f.levels[n-2].IsBytes() {
		typ, ranges = "byte", ""
	} else if typeInFile(leaf) == "int" && within(leaf, 32) {
		typ = "int"
	}
	role := capital(string(f.role))
	if position := options("PlaneXY = true", leaf.Plane == schema.XY, "Speed = %v", double(leaf.Speed)); position != "" {
		role += "(" + position + ")"
	}
	marks := options("Named(%q)", f.renamed, "%v", role)
	for depth, level := range f.levels {
		attribute := "MaxLength(%v)"
		if level.Type == schema.Array {
			attribute = "FixedLength(%v)"
		}
		if level.Len > 0 {
			marks = options("%v", marks, attribute, options("%v", level.Len, "Depth = %v", depth))
		}
	}
	line := fmt.Sprintf("public %s%s %s;", typ, strings.Repeat("[]", len(f.levels)-1), f.name)
	if marks = options("%v", marks, "%v", ranges); marks != "" {
		line = "[" + marks + "] " + line
	}
	return line, nil
}

// csBounds fills in a bound that is left out with the type's own.
func csBounds(f *schema.Field) string {
	switch natural, _ := f.Type.Range(); {
	case f.Min == "" && f.Max == "":
		return ""
	case natural != "":
		typ := csTypes[string(f.Type)]
		if natural != "0" {
			natural = schema.Number(typ + ".MinValue")
		}
		return string(cmp.Or(f.Min, natural)) + ", " + cmp.Or(string(f.Max), typ+".MaxValue")
	}
	return cmp.Or(double(f.Min), "double.NegativeInfinity") + ", " + cmp.Or(double(f.Max), "double.PositiveInfinity")
}

// double spells a number so that C# takes it for neither an integer nor a float.
func double(n schema.Number) string {
	top, bottom, fraction := strings.Cut(string(n), "/")
	if top != "" && !strings.ContainsAny(top, ".e") {
		top += ".0"
	}
	if fraction {
		return top + " / " + bottom
	}
	return top
}
