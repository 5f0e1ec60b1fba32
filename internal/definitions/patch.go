package definitions

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/room/object"
	"github.com/warren/warren/internal/core/room/object/tree"
)

// A Patch is what it means to go from one build's definitions to another's. Each of its strings is a sentence.
type Patch struct {
	// Altered is what the old build may have stored, and the new one hides or shows as something else.
	Altered []string
	// Added is what only the new build stores.
	Added []string
	// Differences keep the two from sharing a room.
	Differences []string
}

// Compare asks packages object and tree, which open a save under other definitions, how the new build shows what the old one can store.
func Compare(was, now *schema.Schema) (p Patch) {
	schema.Compare(was, now, "in the old build", "in the new build", func(difference string) { p.Differences = append(p.Differences, difference+".") })
	if schema.Fold(was.Name) != schema.Fold(now.Name) {
		p.alter("Game %q is now %q, which has rooms and saves of its own. It finds none of the old ones.", was.Name, now.Name)
		return p
	}
	for _, old := range was.Objects {
		switch typ := now.Object(old.Name); {
		case object.Shows(typ, old.Reach):
			p.value(typ.Name, tree.ShapeOf(old), tree.ShapeOf(typ))
		case typ == nil:
			p.alter("%s is gone, so its stored objects are hidden.", old.Name)
		default:
			p.alter("%s was %s and is now %s, so its stored objects are hidden.", typ.Name, schema.ReachNames[old.Reach], schema.ReachNames[typ.Reach])
		}
	}
	for _, typ := range now.Objects {
		if was.Object(typ.Name) == nil {
			p.Added = append(p.Added, typ.Name+" is new, and has no objects yet.")
		}
	}
	return p
}

// String is a report for people.
func (p Patch) String() string {
	if len(p.Differences) == 0 {
		return "The definitions mean the same. Saves show as they were stored, and the builds can share a room.\n"
	}
	var report strings.Builder
	section := func(heading string, sentences []string) {
		report.WriteString(heading + "\n")
		for _, s := range sentences {
			report.WriteString("  " + s + "\n")
		}
	}
	if len(p.Altered) == 0 {
		section("Saves show as they were stored.", nil)
	} else {
		section("Saves show differently in the new build:", p.Altered)
		section("Nothing is deleted: a field stays as it was stored until the new build changes it.", nil)
	}
	if len(p.Added) > 0 {
		section("\nThe new build stores more:", p.Added)
	}
	section("\nThe builds cannot share a room, though either opens an empty one:", p.Differences)
	return report.String()
}

func (p *Patch) alter(format string, args ...any) {
	p.Altered = append(p.Altered, fmt.Sprintf(format, args...))
}

var nouns = map[tree.Kind]string{
	tree.Bool: "a bool", tree.Integer: "an integer", tree.Float: "a float", tree.Vec2: "a vec2", tree.Vec3: "a vec3", tree.Rect: "a rect",
	tree.Rotation: "a quat", tree.String: "a string", tree.Token: "a token", tree.Array: "an array", tree.Slice: "a slice", tree.Struct: "a struct",
}

func (p *Patch) value(path string, was, now *tree.Shape) {
	switch {
	case was.Kind != now.Kind:
		p.alter("%s was %s and is now %s, so a stored value shows as %s.", path, nouns[was.Kind], nouns[now.Kind], blank(now))
	case was.Kind == tree.Slice && was.Elem.Kind != now.Elem.Kind:
		p.alter("%s[] was %s and is now %s, so a stored slice shows as empty.", path, nouns[was.Elem.Kind], nouns[now.Elem.Kind])
	case was.Kind == tree.Struct:
		p.fields(path, was, now)
	case was.Kind == tree.Integer:
		p.integers(path, was.Lane, now)
	case was.Kind.Floats() > 0:
		p.floats(path, was.Lane, now)
	case was.Kind == tree.String:
		p.length(path, was, now, "bytes")
	case was.Elem != nil:
		p.length(path, was, now, "elements")
		p.value(path+"[]", was.Elem, now.Elem)
	}
}

func (p *Patch) fields(path string, was, now *tree.Shape) {
	added := slices.DeleteFunc(slices.Clone(now.Fields), func(f *tree.Shape) bool { return was.Field(f.Name()) != nil })
	for _, old := range was.Fields {
		if f := now.Field(old.Name()); f != nil {
			p.value(path+"."+f.Name(), old, f)
			continue
		}
		hint := ""
		if slices.ContainsFunc(added, func(f *tree.Shape) bool { return f.Kind == old.Kind }) {
			hint = fmt.Sprintf(" If it was renamed, keep its values with name=%s.", old.Name())
		}
		p.alter("%s.%s is gone, so its stored values are hidden.%s", path, old.Name(), hint)
	}
	for _, f := range added {
		p.Added = append(p.Added, fmt.Sprintf("%s.%s is new, and shows as %s in a stored object.", path, f.Name(), blank(f)))
	}
}

func (p *Patch) length(path string, was, now *tree.Shape, units string) {
	longest := was.Holds(math.MaxInt)
	switch shown := now.Holds(longest); {
	case shown < longest:
		p.alter("%s: a stored value shows cut to %d %s.", path, shown, units)
	case now.Kind == tree.Array && now.Len > shown:
		p.Added = append(p.Added, fmt.Sprintf("%s has grown from %d elements to %d, and the new ones show as %s.", path, shown, now.Len, blank(now.Elem)))
	}
}

// integers tries the two ends of the old range.
func (p *Patch) integers(path string, was *schema.Lane, now *tree.Shape) {
	show := func(n tree.Node) *big.Int { return bigOf(now.Nearest(n)) }
	first, last := integer(was, 0), integer(was, was.Max)
	if shown := show(first); bigOf(first).Cmp(shown) < 0 {
		p.clamp(path, "below", shown)
	}
	if shown := show(last); bigOf(last).Cmp(shown) > 0 {
		p.clamp(path, "above", shown)
	}
}

func integer(l *schema.Lane, code uint64) tree.Node {
	v := l.Int(code)
	return tree.NewInt(tree.Integer, v, l.Signed() && int64(v) < 0)
}

func bigOf(n tree.Node) *big.Int {
	v, negative := n.Int()
	if negative {
		return big.NewInt(int64(v))
	}
	return new(big.Int).SetUint64(v)
}

func (p *Patch) clamp(path, side string, bound any) {
	p.alter("%s: a stored value %s %v shows as %[3]v.", path, side, bound)
}

// floats tries runs of neighbouring values, where precision runs out first and where an example reads best.
func (p *Patch) floats(path string, was *schema.Lane, now *tree.Shape) {
	show := func(v float64) float64 {
		return now.Nearest(tree.NewFloats(now.Kind, slices.Repeat([]float64{v}, now.Kind.Floats())...)).Float(0)
	}
	least, most := math.Inf(-1), math.Inf(1)
	if now.Lane.Class != schema.Angle { // which wraps
		least, most = show(least), show(most)
	}
	var below, above bool
	var example string
	for _, around := range []uint64{was.FromFloat(1.0 / 3), was.FromFloat(least), was.FromFloat(most), 0, was.Max / 2, was.Max} {
		for _, code := range []uint64{around, around + 1, around - 1, around + 2, around - 2} {
			if !was.Valid(code) {
				continue
			}
			v := was.Float(code)
			below, above = below || v < least, above || v > most
			if shown := show(v); shown != v && least <= v && v <= most && example == "" {
				example = fmt.Sprintf("%v shows as %v", v, shown)
			}
		}
	}
	if below {
		p.clamp(path, "below", least)
	}
	if above {
		p.clamp(path, "above", most)
	}
	if example != "" {
		p.alter("%s: a stored value shows as the nearest that the new field holds, so %s.", path, example)
	}
}

// blank says what a field shows as where nothing of its type is stored. A range may leave zero out.
func blank(s *tree.Shape) string {
	switch {
	case s.Kind == tree.Bool:
		return "false"
	case s.Kind == tree.Integer:
		return bigOf(s.Nearest("")).String()
	case s.Kind.Floats() > 0:
		return fmt.Sprint(s.Nearest("").Float(0))
	case s.Kind == tree.String || s.Kind == tree.Slice:
		return "empty"
	}
	return "blank"
}
