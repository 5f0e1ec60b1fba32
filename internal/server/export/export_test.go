package export

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
	"github.com/warren/warren/internal/core/room/object/objecttest"
)

var caves = func() *schema.Schema {
	s, err := schema.Compile(schema.Game{Name: "caves", Objects: []schema.ObjectDef{
		{Name: "bag", Reach: schema.Private, Fields: []schema.Field{
			{Name: "Gold", Type: schema.Int64, Min: "0", Max: "1023"},
			{Name: "Name", Type: schema.String, Len: 8},
			{Name: "Keys", Type: schema.Slice, Len: 2, Elem: &schema.Field{Type: schema.Uint16}},
		}},
		{Name: "crate", Reach: schema.PerZone, Fields: []schema.Field{{Name: "Open", Type: schema.Bool}, {Name: "Pos", Type: schema.Vec2, Max: "99"}}},
		{Name: "level", Fields: []schema.Field{{Name: "Seed", Type: schema.Uint64}, {Name: "Map", Type: schema.Slice, Elem: &schema.Field{Type: schema.Uint8}}}},
	}})
	if err != nil {
		panic(err)
	}
	return s
}()

const sample = `{
  "format": 1,
  "game": "caves",
  "room": {
    "level": {
      "0": {
        "Map": "AAH/",
        "Seed": "18446744073709551615"
      }
    }
  },
  "zones": {
    "3": {
      "crate": {
        "7": {
          "Open": true,
          "Pos": [0.1, -2]
        }
      }
    }
  },
  "members": {
    "2": {
      "bag": {
        "0": {
          "Gold": {"stored integer": 5000},
          "Keys": [
            4
          ],
          "Name": "Zoë",
          "Arrows": {"stored integer": 20}
        }
      }
    }
  }
}
`

func twoMembers(id wire.MemberID) bool { return id == 1 || id == 2 }

// again returns the export of what a file holds.
func again(file []byte, s *schema.Schema) (string, error) {
	table, err := Read(file, s, twoMembers)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = Write(&out, s, &table)
	return out.String(), err
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(sample)
		return text
	}
	for name, file := range map[string]string{
		"as written": sample, "BOM": "\uFEFF" + sample, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
		"respelt": strings.NewReplacer(`"18446744073709551615"`, "18446744073709551615", " 4\n", " 4.0\n", `"Open"`, `"open"`,
			"ë", `\u00eb`, `"format": 1`, `"format": "1"`).Replace(sample),
	} {
		if got, err := again([]byte(file), caves); got != sample || err != nil {
			t.Errorf("%s: got %s and error %v", name, got, err)
		}
	}
}

func TestWhatIsWrongIsNamedWithItsPlace(t *testing.T) {
	const gold = `{"stored integer": 5000}`
	for _, c := range [][3]string{
		{gold, "5000", "line 26, members.2.bag.0.Gold: bag.Gold = 5000 is outside 0..1023"},
		{gold, "1.5", "line 26, members.2.bag.0.Gold: there must be a whole number"},
		{gold, `{"stored number": 1}`, `after "stored " must come one of: array, bool`},
		{gold, `{"stored integer": 1, "x": 2}`, "only its mark"},
		{gold, strings.Repeat(`{"stored slice": [`, 9) + "1" + strings.Repeat("]}", 9), "nested deeper"},
		{`"Name"`, `"gold"`, `line 30, members.2.bag.0.gold: "Gold" is already there`},
		{`"Name"`, `"Title"`, "line 30, members.2.bag.0.Title: the definitions have nothing by this name"},
		{`"Arrows"`, `"Ar.rows"`, "a field's name"},
		{"Zoë", "Zoë the Bold", "line 30, members.2.bag.0.Name: it is longer than its limit of 8"},
		{"Zoë", "Zo\xeb", "line 30: the text is not UTF-8"},
		{" 4\n", " 4, 5, 6\n", "members.2.bag.0.Keys: it is longer than its limit of 2"},
		{" 4\n", " 4, -1\n", "line 28, members.2.bag.0.Keys[1]: bag.Keys[] = -1 is outside 0..65535"},
		{" 4\n", " 4,\n", "line 29: this is not JSON"},
		{`"2": {`, `"9": {`, "line 23, members.9: the room has never had a member 9"},
		{`"7"`, `"07"`, "line 15, zones.3.crate.07: an index must be a number"},
		{`"3"`, `"4000000000"`, "line 13, zones.4000000000: a zone must be a number"},
		{`"crate"`, `"bag"`, "zones.3.bag.7: the definitions have nothing"},
		{"0.1, -2", "100, 0", "line 17, zones.3.crate.7.Pos: crate.Pos.X = 100 is outside"},
		{"0.1, -2", "1", "there must be 2 numbers here, not 1"},
		{"true", `"yes"`, `there must be true or false here, not "yes"`},
		{"551615", "551616", "line 8, room.level.0.Seed: there must be a whole number of up to 64 bits"},
		{"AAH/", "AAH", "line 7, room.level.0.Map: there must be bytes in base64"},
		{"AAH/", strings.Repeat("AAAA", 1_400_000), "room.level.0: the object is over the limit of 4 MiB"},
		{`"caves"`, `"mines"`, `the file is of game "mines", and cannot be imported into game "caves"`},
		{`"format": 1`, `"format": 2`, "this release reads format 1"},
		{`"zones"`, `"Zones"`, "line 12, Zones: an export has only"},
		{sample, `{"format": 1, "game": "caves", "room": {}, "zones": {}}`, `the file has no "members"`},
		{sample, "", "line 1: this is not JSON"},
		{sample, sample + sample, "line 37: this is not JSON"},
	} {
		if _, err := Read([]byte(strings.Replace(sample, c[0], c[1], 1)), caves, twoMembers); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %.40s: got %v, want %q", c[1], err, c[2])
		}
	}
}

// state is all that is stored, and all that shows.
func state(table *object.Table, s *schema.Schema) string {
	var b strings.Builder
	for _, scope := range table.Scopes() {
		for w := range table.Wholes(scope, s) {
			fmt.Fprintf(&b, "%v %s %d %q\n", scope, w.Type, w.Index, w.Value.Marshal())
		}
		fmt.Fprintf(&b, "%x\n", table.AppendPages(nil, scope))
	}
	return b.String()
}

func TestExportThenImportChangesNoValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var table object.Table
		s := caves
		for index := range 3 {
			for _, typ := range s.Objects {
				e := object.Edit{Key: object.Key{Type: typ, Index: index / 2}, Value: object.Encode(typ, objecttest.Part(t, &typ.Layout))}
				_ = table.Apply(object.Standpoint{Member: 1}, []object.Edit{e}, nil)
			}
			next := objecttest.Build(t)
			if rapid.Bool().Draw(t, "the same build") {
				next = s
			}
			table, _ = table.Convert(s, next, func(object.Usage) error { return nil })
			s = next
		}
		// A client never sends an object whose fields are all zero, but a drawn one may be so.
		for _, scope := range table.Scopes() {
			for w := range table.Wholes(scope, s) {
				if w.Value.Root == "" {
					t.Skip()
				}
			}
		}
		var file bytes.Buffer
		if err := Write(&file, s, &table); err != nil {
			t.Fatal(err)
		}
		read, err := Read(file.Bytes(), s, twoMembers)
		if got, want := state(&read, s), state(&table, s); err != nil || got != want {
			t.Fatalf("%s\nwas read as %s, with error %v, and should be %s", &file, got, err, want)
		}
	})
}

// FuzzRead demands that whatever is read can be stored, and written so that it reads the same.
func FuzzRead(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, file []byte) {
		table, err := Read(file, caves, twoMembers)
		if err != nil {
			return
		}
		for _, scope := range table.Scopes() {
			if err := new(object.Table).Unpack(scope, caves, table.Pack(scope, caves), func(object.Usage) error { return nil }); err != nil {
				t.Fatal(err)
			}
		}
		once, _ := again(file, caves)
		if twice, err := again([]byte(once), caves); twice != once || err != nil {
			t.Fatalf("%s reads back as %s, with error %v", once, twice, err)
		}
	})
}

func TestAnImportMayNotPassALimit(t *testing.T) {
	var empty, hoard object.Table
	bag := caves.Object("bag")
	part := bag.Layout.New()
	part.Codes[0] = 1
	for i := range 250_001 {
		_ = hoard.Apply(object.Standpoint{Member: 2}, []object.Edit{{Key: object.Key{Type: bag, Index: i}, Value: object.Encode(bag, part)}}, nil)
	}
	if err := CheckLimits(&empty, &hoard); err == nil || !strings.Contains(err.Error(), "members.2: this member would pass its limit") {
		t.Errorf("a hoard that is new: %v", err)
	}
	if err := CheckLimits(&hoard, &hoard); err != nil {
		t.Errorf("a hoard that was there before: %v", err)
	}
}
