package definitions

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/room/object"
	"github.com/warren/warren/internal/core/room/object/objecttest"
	"github.com/warren/warren/internal/core/room/object/tree"
)

func build(t *testing.T, rest string) *schema.Schema {
	t.Helper()
	f, err := Read([]byte(`{"warrenDefinitions": 1, ` + rest + `}`))
	if err != nil {
		t.Fatal(err)
	}
	return f.Schema
}

func TestAChangeOfAFieldIsToldInPlainWords(t *testing.T) {
	const list = `"type": "slice", "of": {"type": "struct", "fields": [{"name": "%s", "type": "bool"}]}`
	for _, c := range []struct{ was, now, altered, added string }{
		{was: `"type": "uint8"`, now: `"type": "int"`},
		{was: `"type": "float32"`, now: `"type": "float64"`},
		{was: `"type": "float64", "min": 0, "max": 9, "step": 0.1`, now: `"type": "float64", "step": 0.05`},
		{was: `"type": "vec2", "min": 0, "max": 256, "step": "1/64"`, now: `"type": "vec2"`},
		{was: `"type": "float64", "angleBits": 8`, now: `"type": "float64", "angleBits": 16`},
		{was: `"type": "string", "maxLength": 8`, now: `"type": "string"`},
		{`"type": "int"`, `"type": "uint8"`, "bag.X: a stored value below 0 shows as 0. bag.X: a stored value above 255 shows as 255.", ""},
		{`"type": "uint64"`, `"type": "int64"`, "bag.X: a stored value above 9223372036854775807 shows as 9223372036854775807.", ""},
		{`"type": "uint8", "max": 3`, `"type": "uint8", "min": 5`, "bag.X: a stored value below 5 shows as 5.", ""},
		{`"type": "float64"`, `"type": "float64", "max": 2.5`, "bag.X: a stored value above 2.5 shows as 2.5.", ""},
		{`"type": "float64", "step": 0.01, "min": 0, "max": 1`, `"type": "float64", "step": 0.5`, "bag.X: a stored value shows as the nearest that the new field holds, so 0.33 shows as 0.5.", ""},
		{`"type": "float64", "step": 1, "min": 0, "max": 99999999`, `"type": "float32"`, "bag.X: a stored value shows as the nearest that the new field holds, so 9.9999999e+07 shows as 1e+08.", ""},
		{`"type": "float64"`, `"type": "int", "min": 1`, "bag.X was a float and is now an integer, so a stored value shows as 1.", ""},
		{`"type": "string"`, `"type": "string", "maxLength": 8`, "bag.X: a stored value shows cut to 8 bytes.", ""},
		{`"type": "slice", "of": {"type": "int"}`, `"type": "slice", "of": {"type": "bool"}`, "bag.X[] was an integer and is now a bool, so a stored slice shows as empty.", ""},
		{`"type": "array", "length": 3, "of": {"type": "bool"}`, `"type": "array", "length": 2, "of": {"type": "bool"}`, "bag.X: a stored value shows cut to 2 elements.", ""},
		{`"type": "array", "length": 3, "of": {"type": "bool"}`, `"type": "array", "length": 300, "of": {"type": "bool"}`, "", "bag.X has grown from 3 elements to 300, and the new ones show as false."},
		{
			fmt.Sprintf(list, "Worn"), fmt.Sprintf(list, "Used"),
			"bag.X[].Worn is gone, so its stored values are hidden. If it was renamed, keep its values with name=Worn.",
			"bag.X[].Used is new, and shows as false in a stored object.",
		},
	} {
		const game = `"game": "caves", "objects": [{"name": "bag", "fields": [{"name": "X", %s}]}]`
		p := Compare(build(t, fmt.Sprintf(game, c.was)), build(t, fmt.Sprintf(game, c.now)))
		if strings.Join(p.Altered, " ") != c.altered || strings.Join(p.Added, " ") != c.added || len(p.Differences) == 0 {
			t.Errorf("from {%s} to {%s}:\n%v\nwant %q and %q", c.was, c.now, p, c.altered, c.added)
		}
	}
}

func TestAChangeOfATypeIsToldInPlainWords(t *testing.T) {
	was := build(t, `"game": "caves", "objects": [{"name": "bag"}]`)
	for now, want := range map[string]string{
		`"game": "Caves", "objects": [{"name": "Bag"}]`:                             "The definitions mean the same.",
		`"game": "caves", "objects": [{"name": "bag", "masterOnly": true}]`:         "Saves show as they were stored.",
		`"game": "caves", "objects": [{"name": "bag"}], "events": [{"name": "hi"}]`: "event hi is defined in the new build and not in the old build.",
		`"game": "caves", "objects": [{"name": "sack"}]`:                            "bag is gone, so its stored objects are hidden.",
		`"game": "caves", "objects": [{"name": "bag", "reach": "perPlayer"}]`:       "bag was roomWide and is now perPlayer, so its stored objects are hidden.",
		`"game": "mines", "objects": [{"name": "bag"}]`:                             "It finds none of the old ones.",
	} {
		if report := Compare(was, build(t, now)).String(); !strings.Contains(report, want) {
			t.Errorf("for %s the report is\n%swant %q in it", now, report, want)
		}
	}
}

// shown opens a save as the server does, and returns what a member of a build is sent of it.
func shown(t *rapid.T, save *tree.Tree, s *schema.Schema) *tree.Tree {
	var stored object.Table
	stored.Keep(object.Scope{}, object.Whole{Type: "bag", Value: save})
	opened, err := stored.Convert(s, s, func(object.Usage) error { return nil })
	sent, bag := object.Shelves{}, s.Objects[0]
	for _, page := range opened.AppendPages(nil, object.Scope{}) {
		err = errors.Join(err, sent.ReadPage(page, s))
	}
	if err != nil {
		t.Fatal(err)
	}
	seen := new(tree.Tree)
	if v := sent.Get(object.Key{Type: bag}); v != "" {
		var part schema.Part
		v.Decode(bag, &part)
		seen.Root = seen.Lift(tree.ShapeOf(bag), &part)
	}
	return seen
}

func TestTheServerAltersNothingThatTheReportLeavesOut(t *testing.T) {
	harmless, harmful := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		var builds []*schema.Schema // of one field each, so that no change covers for another
		for _, typ := range slices.Concat(objecttest.Build(t).Objects, objecttest.Build(t).Objects) {
			for _, f := range typ.Fields {
				f.Name = "X"
				s, err := schema.Compile(schema.Game{Name: "caves", Objects: []schema.ObjectDef{{Name: "bag", Fields: []schema.Field{f}}}})
				if err != nil {
					t.Fatal(err)
				}
				builds = append(builds, s)
			}
		}
		for _, was := range builds {
			part, save := objecttest.Part(t, &was.Objects[0].Layout), new(tree.Tree)
			save.Root = save.Lift(tree.ShapeOf(was.Objects[0]), &part)
			for _, now := range builds {
				// What the new build has added drops out on the way back.
				p, altered := Compare(was, now), shown(t, shown(t, save, now), was).Marshal() != save.Marshal()
				switch {
				case altered && len(p.Altered) == 0:
					t.Fatalf("the server shows a save otherwise, and the report is\n%v", p)
				case altered:
					harmful++
				case len(p.Altered) == 0 && len(p.Differences) > 0:
					harmless++
				}
			}
		}
	})
	if harmless == 0 || harmful == 0 {
		t.Errorf("%d patches were harmless and %d were not; want some of each", harmless, harmful)
	}
}
