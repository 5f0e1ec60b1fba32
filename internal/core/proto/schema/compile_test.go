package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

const cavesJSON = `{"name": "caves",
  "kinds": [
    {"name": "goblin", "fields": [
      {"name": "Pos", "type": "vec2", "role": "position", "min": 0, "max": 256, "step": "1/64"},
      {"name": "Facing", "type": "float64", "role": "motion", "angle": true, "bits": 8},
      {"name": "HP", "type": "int64", "min": 0, "max": 1023}]},
    {"name": "bat", "control": 1, "fields": [
      {"name": "Pos", "type": "vec3", "role": "position", "speed": 9},
      {"name": "Turn", "type": "quat", "role": "motion"},
      {"name": "Wing", "type": "uint8", "role": "motion"},
      {"name": "Path", "type": "slice", "role": "handover", "len": 4, "elem": {"type": "vec2", "step": 0.01}}]}],
  "events": [
    {"name": "loot", "fields": [
      {"name": "Gold", "type": "int64"}, {"name": "ID", "type": "uint64"}, {"name": "Rare", "type": "bool"},
      {"name": "Note", "type": "string", "len": 8}, {"name": "Seal", "type": "token"},
      {"name": "Area", "type": "rect"}, {"name": "Luck", "type": "float32", "min": 0, "max": 1},
      {"name": "Map", "type": "array", "len": 300, "elem": {"type": "bool"}},
      {"name": "Gaps", "type": "slice", "elem": {"type": "struct"}},
      {"name": "Dice", "type": "array", "len": 2, "elem": {"type": "int8", "min": 1, "max": 6}},
      {"name": "Items", "type": "slice", "elem": {"type": "struct", "fields": [
        {"name": "Count", "type": "uint8", "max": 99}, {"name": "Runes", "type": "slice", "elem": {"type": "string"}}]}}]}],
  "objects": [
    {"name": "crate", "reach": 1, "fields": [{"name": "Open", "type": "bool"}]},
    {"name": "bag", "reach": 2, "masterOnly": true, "fields": [{"name": "Coins", "type": "uint16", "max": 500}]}],
  "rules": [
    {"name": "war", "turnMillis": 100, "orders": [
      {"name": "march", "fields": [{"name": "Unit", "type": "uint16", "max": 4000}]}, {"name": "halt"}]}]}`

func parseGame(t testing.TB, text string) (g Game) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &g); err != nil {
		t.Fatal(err)
	}
	return g
}

type failer interface{ Fatal(...any) }

func compile(t failer, g Game) *Schema {
	s, err := Compile(g)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func caves(t testing.TB) *Schema { return compile(t, parseGame(t, cavesJSON)) }

func cavesWith(t testing.TB, old, replacement string) *Schema {
	return compile(t, parseGame(t, strings.Replace(cavesJSON, old, replacement, 1)))
}

func rulesOf(turnMillis int, orders ...EventDef) Game {
	return Game{Name: "g", Rules: []RulesDef{{"r", turnMillis, orders}}}
}

func kindOf(fields ...Field) Game {
	return Game{Name: "g", Kinds: []KindDef{{Name: "k", Fields: fields}}}
}

func eventOf(fields ...Field) Game {
	return Game{Name: "g", Events: []EventDef{{Name: "e", Fields: fields}}}
}

func many(n int, f Field) []Field {
	fields := make([]Field, n)
	for i := range fields {
		fields[i], fields[i].Name = f, fmt.Sprint("F", i)
	}
	return fields
}

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %v with %q", err, kind, text)
	}
}

func TestOrderAndSpellingDoNotMatter(t *testing.T) {
	g := parseGame(t, cavesJSON)
	slices.Reverse(g.Kinds)
	slices.Reverse(g.Events[0].Fields)
	if !bytes.Equal(compile(t, g).Marshal(), caves(t).Marshal()) {
		t.Error("the order of definitions changed their encoding")
	}
	respelled := strings.NewReplacer(`"HP", "type": "int64"`, `"h_p", "type": "uint16"`, "goblin", "Gob_lin", `"1/64"`, "0.015625").Replace(cavesJSON)
	s := compile(t, parseGame(t, respelled))
	if d := Diff(s, caves(t)); d != "" || s.Kind("goblin").Index != 1 || s.Kind("orc") != nil || s.Event("LOOT") == nil {
		t.Errorf("respelled definitions differ by %q, or their types are not found", d)
	}
}

func TestDiffNamesEachKindOfDifference(t *testing.T) {
	for _, c := range [][3]string{
		{`"crate"`, `"urn"`, "object crate is defined there and not here"},
		{`"reach": 1`, `"reach": 0`, "crate has Reach PerZone there and RoomWide here"},
		{`"masterOnly": true,`, ``, "bag has MasterOnly true there and false here"},
		{`"max": 500`, `"max": 501`, "bag.Coins has max 500 there and 501 here"},
		{`"war"`, `"zeal"`, "the set of rules war is defined there and not here"},
		{`"turnMillis": 100`, `"turnMillis": 50`, "war has turns of 100 ms there and 50 here"},
		{`, {"name": "halt"}`, ``, "war's order halt is defined there and not here"},
		{`"max": 4000`, `"max": 400`, "march.Unit has max 4000 there and 400 here"},
		{`"len": 300`, `"len": 301`, "loot.Map has length 300 there and length 301 here"},
		{`{"name": "Count", "type": "uint8", "max": 99}, `, ``, "loot.Items[].Count is defined there and not here"},
		{`"bits": 8`, `"bits": 10`, "goblin.Facing has 8 bits there and 10 here"},
		{`"caves"`, `"mines"`, `the game is "caves" there and "mines" here`},
		{`"bat"`, `"cat"`, "kind bat is defined there and not here"},
		{`"loot"`, `"theft"`, "event loot is defined there and not here"},
		{`"HP"`, `"Life"`, "goblin.HP is defined there and not here"},
		{`"control": 1`, `"control": 2`, "bat has Control Nearest there and ZoneMaster here"},
		{`"control": 1`, `"control": 1, "unscoped": true`, "bat has Unscoped false there and true here"},
		{`"control": 1`, `"control": 1, "noExtrapolation": true`, "bat has NoExtrapolation false there and true here"},
		{`"loot",`, `"loot", "timed": true,`, "loot has Timed false there and true here"},
		{`"loot",`, `"loot", "masterOnly": true,`, "loot has MasterOnly false there and true here"},
		{`"loot",`, `"loot", "unreliable": true,`, "loot has Unreliable false there and true here"},
		{`"max": 99`, `"max": 98`, "loot.Items[].Count has max 99 there and 98 here"},
		{`"min": 1`, `"min": -1`, "loot.Dice[] has min 1 there and -1 here"},
		{`"step": 0.01`, `"step": 0.1`, "bat.Path[] has step 0.01 there and 0.1 here"},
		{`"speed": 9`, `"speed": 9, "plane": "xy"`, "bat.Pos has plane xz there and xy here"},
		{`, "speed": 9`, ``, "bat.Pos has speed 9 there and none here"},
		{`, "len": 8`, ``, "loot.Note has max 8 there and no max here"},
		{`"token"`, `"string"`, "loot.Seal is a token there and a string here"},
		{`"float32"`, `"float64"`, "loot.Luck is float32 there and float64 here"},
		{`"role": "handover",`, ``, "bat.Path is handover there and state here"},
	} {
		there, here := caves(t), cavesWith(t, c[0], c[1])
		if first, _, _ := strings.Cut(Diff(there, here), "; "); first != c[2] {
			t.Errorf("Diff starts with %q, want %q", first, c[2])
		}
	}
}

func TestDiffNamesWhatIsAdded(t *testing.T) {
	const flag = `{"name": "New", "type": "bool"}`
	for _, c := range [][3]string{
		{`"kinds": [`, `{"name": "ant"}`, "kind ant"},
		{`"events": [`, `{"name": "yell"}`, "event yell"},
		{`"objects": [`, `{"name": "bell"}`, "object bell"},
		{`"rules": [`, `{"name": "chess", "turnMillis": 10}`, "the set of rules chess"},
		{`"orders": [`, `{"name": "dig"}`, "war's order dig"},
		{`"goblin", "fields": [`, flag, "goblin.New"},
		{`"struct", "fields": [`, flag, "loot.Items[].New"},
		{`"reach": 1, "fields": [`, flag, "crate.New"},
		{`"march", "fields": [`, flag, "march.New"},
	} {
		older, newer := caves(t), cavesWith(t, c[0], c[0]+c[1]+",")
		got := [2]string{Diff(older, newer), Diff(newer, older)}
		if want := [2]string{c[2] + " is defined here and not there", c[2] + " is defined there and not here"}; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestDiffListsDifferencesUpToTen(t *testing.T) {
	changed := strings.NewReplacer(`"bits": 8`, `"bits": 10`, `"max": 500`, `"max": 501`, `"HP"`, `"Life"`).Replace(cavesJSON)
	want := "goblin.Facing has 8 bits there and 10 here; goblin.HP is defined there and not here; " +
		"goblin.Life is defined here and not there; bag.Coins has max 500 there and 501 here"
	if got := Diff(caves(t), compile(t, parseGame(t, changed))); got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	none, many := Game{Name: "g"}, Game{Name: "g"}
	for i := range 25 {
		many.Events = append(many.Events, EventDef{Name: string(rune('a' + i))})
	}
	if got := Diff(compile(t, none), compile(t, many)); !strings.HasSuffix(got, "event j is defined here and not there; and 15 more") {
		t.Errorf("25 differences are told as %q", got)
	}
}

func TestObjectsAndRulesAreCompiled(t *testing.T) {
	s, err := Parse(cavesWith(t, `"halt"`, `"halt", "unreliable": true`).Marshal())
	if err != nil {
		t.Fatal(err)
	}
	if o := s.Object("BAG"); o != s.Objects[0] || o.Reach != Private || !o.MasterOnly || s.Object("crate").Index != 1 || s.Object("loot") != nil {
		t.Errorf("the objects are %+v", s.Objects)
	}
	war := s.RulesNamed("War")
	if war.Turn != 100*time.Millisecond || war.Order("march").Index != 1 || war.Order("halt").Unreliable || war.Order("dig") != nil || s.RulesNamed("go") != nil {
		t.Errorf("the rules are %+v", war)
	}
}

func TestMalformedDefinitionsAreRefused(t *testing.T) {
	for want, g := range map[string]Game{
		`the game's name "" is empty`:   {},
		`"A_b" is already taken by "ab`: {Name: "g", Kinds: []KindDef{{Name: "ab"}, {Name: "A_b"}}},
		`"a\n" is not printable`:        {Name: "g", Events: []EventDef{{Name: "a\n"}}},
		"k: control 3":                  {Name: "g", Kinds: []KindDef{{Name: "k", Control: 3}}},
		`"a.b" holds one of`:            kindOf(Field{Name: "a.b", Type: Bool}),
		`k.A: "char" is not a type`:     kindOf(Field{Name: "A", Type: "char"}),
		`k.A: "fast" is not a role`:     kindOf(Field{Name: "A", Type: Bool, Role: "fast"}),
		"must have an element type":     kindOf(Field{Name: "A", Type: Slice}),
		"k.A: type bool has no fields":  kindOf(Field{Name: "A", Type: Bool, Fields: many(1, Field{})}),
		"not for those of an object":    objectOf(Field{Name: "A", Type: Vec2, Role: Position}),
		"not for those of an order":     rulesOf(10, EventDef{Name: "o", Fields: []Field{{Name: "A", Type: Bool, Role: Handover}}}),
		"o: reach 4":                    {Name: "g", Objects: []ObjectDef{{Name: "o", Reach: 4}}},
		"a turn of 9 ms":                rulesOf(9),
		"a turn of 10001 ms":            rulesOf(10_001),
		`r: an order's name "A" is`:     rulesOf(10, EventDef{Name: "a"}, EventDef{Name: "A"}),
		"not for those of an event":     eventOf(Field{Name: "A", Type: Bool, Role: Motion}),
	} {
		_, err := Compile(g)
		wantError(t, err, wire.ErrSchema, want)
	}
}

func TestLimitsOnDefinitions(t *testing.T) {
	for _, c := range []struct {
		limit int
		game  func(n int) Game
	}{
		{MaxTypes, func(n int) Game {
			g := kindOf()
			for i := range n - 1 {
				g.Events = append(g.Events, EventDef{Name: fmt.Sprint("e", i)})
			}
			return g
		}},
		{MaxTypes, func(n int) Game {
			g := rulesOf(10_000)
			g.Objects = objectOf().Objects
			for i := range n - 2 {
				g.Rules[0].Orders = append(g.Rules[0].Orders, EventDef{Name: fmt.Sprint("o", i)})
			}
			return g
		}},
		{MaxEvent, func(n int) Game { return objectOf(named("A", arrayOf(n, Field{Type: Uint8}))) }},
		{MaxFields, func(n int) Game { return kindOf(many(n, Field{Type: Bool})...) }},
		{MaxName, func(n int) Game { return Game{Name: strings.Repeat("g", n)} }},
		{MaxDepth, func(n int) Game {
			f := Field{Name: "A", Type: Bool}
			for range n - 1 {
				f = Field{Name: "A", Type: Struct, Fields: []Field{f}}
			}
			return kindOf(f)
		}},
		{MaxEntity, func(n int) Game { return kindOf(Field{Name: "A", Type: Array, Len: n, Elem: &Field{Type: Uint8}}) }},
	} {
		if _, err := Parse(compile(t, c.game(c.limit)).Marshal()); err != nil {
			t.Errorf("at the limit of %d: %v", c.limit, err)
		}
		_, err := Compile(c.game(c.limit + 1))
		wantError(t, err, wire.ErrSchema, fmt.Sprint("limit of ", c.limit))
	}
}

func TestTheMostTypesMayEachHaveTheMostFields(t *testing.T) {
	g, fields := Game{Name: "g"}, many(MaxFields, Field{Type: Int64})
	for i := range MaxTypes {
		g.Kinds = append(g.Kinds, KindDef{Name: fmt.Sprint("k", i), Fields: fields})
	}
	if _, err := Parse(compile(t, g).Marshal()); err != nil {
		t.Fatal(err)
	}
}

func TestSmallDefinitionsCannotAskForMuchMemory(t *testing.T) {
	nest := func(f Field, n int) Field {
		for range MaxDepth - 1 {
			elem := f
			f = Field{Name: "A", Type: Array, Len: n, Elem: &elem}
		}
		return f
	}
	_, err := Compile(kindOf(nest(Field{Type: Bool, Role: Motion}, 200)))
	wantError(t, err, wire.ErrSchema, "arrays spread over more than the limit")
	_, err = Compile(kindOf(nest(Field{Type: String}, maxLen)))
	wantError(t, err, wire.ErrSchema, "over the limit of 65536")
	if k := compile(t, kindOf(nest(Field{Type: Struct}, maxLen))).Kinds[0]; len(k.State.Lanes)+len(k.State.Blobs) != 0 {
		t.Error("arrays of nothing have lanes or blobs")
	}

	f := Field{Type: Bool}
	for range 4 {
		f = Field{Name: "A", Type: Struct, Fields: many(MaxFields, f)}
	}
	_, err = Compile(kindOf(f))
	wantError(t, err, wire.ErrSchema, "fields in all")
}

func TestParseRefusesAnythingButAWholeEncoding(t *testing.T) {
	data := caves(t).Marshal()
	for n := range data {
		_, err := Parse(data[:n])
		wantError(t, err, wire.ErrSchema, "unreadable")
	}
	_, err := Parse(append(data, 0))
	wantError(t, err, wire.ErrSchema, "canonical")
	_, err = Parse([]byte{2})
	wantError(t, err, wire.ErrSchema, "format 2")
	_, err = Parse(make([]byte, MaxEncoded+1))
	wantError(t, err, wire.ErrSchema, "over the limit")
}

// drawn has the options that are encoded as classes of their own.
var drawn = Game{
	Name:   "caves",
	Kinds:  []KindDef{{Name: "bat"}, {Name: "dart", NoExtrapolation: true}},
	Events: []EventDef{{Name: "hit", Timed: true}, {Name: "say"}},
}

func TestOptionsForDrawingReadBack(t *testing.T) {
	s, err := Parse(compile(t, drawn).Marshal())
	if err != nil {
		t.Fatal(err)
	}
	got := []bool{s.Kind("bat").NoExtrapolation, s.Kind("dart").NoExtrapolation, s.Event("hit").Timed, s.Event("say").Timed}
	if want := []bool{false, true, true, false}; !slices.Equal(got, want) {
		t.Errorf("the options read back as %v, want %v", got, want)
	}
}

func TestAnOrderIsNeverTimed(t *testing.T) {
	plain, timed := compile(t, rulesOf(100, EventDef{Name: "halt"})), compile(t, rulesOf(100, EventDef{Name: "halt", Timed: true}))
	if diff := Diff(plain, timed); diff != "" || !bytes.Equal(plain.Marshal(), timed.Marshal()) {
		t.Errorf("the option changes the rules: %s", diff)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(caves(f).Marshal())
	f.Add(compile(f, drawn).Marshal())
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := Parse(data)
		if err != nil {
			wantError(t, err, wire.ErrSchema, "")
			return
		}
		if !bytes.Equal(s.Marshal(), data) {
			t.Fatal("parsed definitions encode differently")
		}
		for _, k := range s.Kinds {
			v := k.New()
			roundTrip(t, &k.Motion, v.Motion)
			roundTrip(t, &k.State, v.State)
		}
	})
}

func TestLanesInArraysAreNamedByTheirIndexes(t *testing.T) {
	array := func(n int, elem Field) Field { return Field{Type: Array, Len: n, Elem: &elem} }
	cell := Field{Type: Struct, Fields: []Field{{Name: "At", Type: Vec2}, {Name: "Path", Type: Slice, Elem: &Field{Type: Bool}}}}
	grid := array(3, array(12, cell))
	grid.Name = "Grid"
	s, err := Compile(Game{Name: "maze", Kinds: []KindDef{{Name: "floor[0]", Fields: []Field{grid}}}})
	if err != nil {
		t.Fatal(err)
	}
	l := &s.Kinds[0].State
	for got, want := range map[string]string{
		l.Lanes[0].Name():                "floor[0].Grid[0][0].At.X",
		l.Lanes[25].Name():               "floor[0].Grid[1][0].At.Y",
		l.Lanes[71].Name():               "floor[0].Grid[2][11].At.Y",
		l.Blobs[22].Elem.Lanes[0].Name(): "floor[0].Grid[1][10].Path[]",
	} {
		if got != want {
			t.Errorf("%s, want %s", got, want)
		}
	}
}

func TestTheWidestArrayTakesLittleMemoryAndAsksFirst(t *testing.T) {
	wide := Field{Name: strings.Repeat("a", MaxName), Type: Array, Role: Motion, Len: maxRepeats, Elem: &Field{Type: Bool}}
	heap := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int(m.HeapAlloc)
	}
	before := heap()
	s, err := Compile(Game{Name: "wide", Kinds: []KindDef{{Name: "sheet", Fields: []Field{wide}}}})
	if err != nil {
		t.Fatal(err)
	}
	if held := heap() - before; held > s.Memory() || s.Memory() > 4<<20 {
		t.Errorf("it holds %d bytes and says %d; want at most what it says, and 4 MiB", held, s.Memory())
	}
	tooMuch := errors.New("too much")
	_, err = ParseWithin(s.Marshal(), func(bytes int) error {
		if bytes > 1<<20 {
			return tooMuch
		}
		return nil
	})
	if !errors.Is(err, tooMuch) {
		t.Errorf("within 1 MiB: %v", err)
	}
}

func objectOf(fields ...Field) Game {
	return Game{Name: "g", Objects: []ObjectDef{{Name: "o", Fields: fields}}}
}

func arrayOf(n int, elem Field) Field { return Field{Type: Array, Len: n, Elem: &elem} }

func named(name string, f Field) Field {
	f.Name = name
	return f
}
