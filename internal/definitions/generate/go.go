package generate

import (
	"cmp"
	"fmt"
	"go/build"
	"go/format"
	gotoken "go/token"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/warren/warren/internal/core/proto/schema"
)

var golang = language{
	template: "go.tmpl", code: "_code.go",
	typeName: exported, valueName: exported, funcName: camel, fieldName: exported,
	reserved: []string{"Game"}, reservedFields: func(string) []string { return nil },
	home: goPackage, declare: goField, format: format.Source,
}

// initialisms are the words that Go programmers write in capitals, of those that games have.
var initialisms = []string{"ai", "hp", "id", "mp", "npc", "ui", "url", "xp"}

func exported(name string) string {
	if isWord(name) && unicode.IsUpper(first(name)) {
		return name
	}
	name = joined(name, func(_ int, word string) string {
		if slices.Contains(initialisms, word) {
			return strings.ToUpper(word)
		}
		return capital(word)
	})
	if !unicode.IsUpper(first(name)) { // a digit, or a script with no capitals
		return "X" + strings.TrimPrefix(name, "_")
	}
	return name
}

func goPackage(_, path string, o Options) (string, error) {
	valid := func(name string) bool { return gotoken.IsIdentifier(name) && name != "_" }
	if o.Package != "" && !valid(o.Package) {
		return "", fmt.Errorf("%q cannot be the name of a Go package", o.Package)
	}
	path, err := filepath.Abs(path)
	folder := filepath.Dir(path)
	there, _ := build.ImportDir(folder, 0) // it has no name if there is none
	name := strings.Join(words(filepath.Base(folder)), "")
	if !valid(name) {
		name = "game"
	}
	return cmp.Or(o.Package, there.Name, name), err
}

var goTypes = map[string]string{
	"vec2": "warren.Vec2", "vec3": "warren.Vec3", "rect": "warren.Rect", "quat": "warren.Quat",
	"memberId": "warren.MemberID", "zoneId": "warren.ZoneID", "entityId": "warren.EntityID",
	"unitId": "orders.UnitID", "units": "orders.Units", "fixed": "fixed.Num", "fixedVec2": "fixed.Vec2",
}

func goField(f member) (string, error) {
	if strings.Contains(f.renamed, ",") {
		return "", fmt.Errorf("%s: Go's tags cannot spell a name that has a comma; rename the field", f.path)
	}
	line := f.name + " " + goType(f)
	if tags := goTags(f); tags != "" {
		tag := "warren:" + strconv.Quote(tags)
		if strconv.CanBackquote(tag) {
			return line + " `" + tag + "`", nil
		}
		return line + " " + strconv.Quote(tag), nil
	}
	return line, nil
}

func goType(f member) (text string) {
	for _, level := range f.levels {
		switch {
		case level.IsBytes():
			return text + "[]byte"
		case level.Type == schema.Slice:
			text += "[]"
		case level.Type == schema.Array:
			text += fmt.Sprintf("[%d]", level.Len)
		}
	}
	return text + f.leafType(goTypes)
}

// goTags uses each only where it must: the first slice or string takes max as its length, and refuses min.
func goTags(f member) string {
	leaf := f.leaf()
	tags := options("%v", f.role, "plane=%v", leaf.Plane, "speed=%v", leaf.Speed)
	var levels []string
	inSlice, apart := false, false
	for _, level := range f.levels {
		most := string(level.Max)
		if level.Type != schema.Array && level.Len > 0 {
			most = strconv.Itoa(level.Len)
		}
		levels = append(levels, options("min=%v", level.Min, "max=%v", most, "step=%v", level.Step, "angle", level.Angle, "bits=%v", level.Bits))
		apart = apart || inSlice && (most != "" || level.Min != "")
		inSlice = inSlice || level.Type == schema.Slice
		if level.IsBytes() {
			break
		}
	}
	for apart && levels[len(levels)-1] == "" {
		levels = levels[:len(levels)-1]
	}
	tags = options("name=%v", f.renamed, "%v", tags)
	for i, level := range levels {
		tags = options("%v", tags, "each", apart && i > 0, "%v", level)
	}
	return strings.ReplaceAll(tags, ", ", ",") // no field's name has a space
}
