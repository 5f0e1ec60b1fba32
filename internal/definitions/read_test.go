package definitions

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const caves = `{
  "warrenDefinitions": 1,
  "game": "caves",
  "kinds": [
    {"name": "goblin", "control": "nearest", "stepped": true, "fields": [
      {"name": "Pos", "type": "vec2", "role": "position", "min": 0, "max": 256, "step": "1/64"},
      {"name": "Größe", "called": "size", "type": "int", "min": 0, "max": 1023},
      {"name": "Seed", "type": "uint64", "max": "18446744073709551614"},
      {"name": "Home", "type": "fixedVec2"},
      {"name": "Loot", "type": "slice", "maxLength": 4, "of": {"type": "struct", "typeName": "Item", "fields": [
        {"name": "Runes", "type": "array", "length": 2, "of": {"type": "bool"}}
      ]}}
    ]}
  ]
}
`

func TestAFileAsPeopleSaveItReadsTheSame(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(caves)
	for name, text := range map[string]string{
		"as written": caves, "BOM": "\ufeff" + caves, "CRLF": strings.ReplaceAll(caves, "\n", "\r\n"), "UTF-16": utf16,
		"respelled": strings.NewReplacer(`"1/64"`, "0.015625", "256", `"+2.56e2"`, `"length": 2`, `"length": 2.0`, "ö", `\u00f6`).Replace(caves),
		"sorted":    strings.NewReplacer(`"warrenDefinitions": 1,`, "", "]\n}", `], "warrenDefinitions": 1}`).Replace(caves),
	} {
		if f, err := Read([]byte(text)); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if again := f.Game.File(); string(again) != caves {
			t.Errorf("%s: it is saved again as\n%s", name, again)
		}
	}
}

func TestAFaultIsNamed(t *testing.T) {
	for _, c := range [][3]string{
		{caves, "", "line 1: this is not JSON"},
		{caves, "[]", "there must be an object"},
		{caves, `{"format": 1, "game": "caves"}`, `has no "warrenDefinitions"`},
		{`"warrenDefinitions": 1,`, `"pets": [], "warrenDefinitions": 2,`, "format 2, and this release reads format 1"},
		{`  "game"`, "<<<<<<< HEAD\n  \"game\"", "line 3: this is not JSON"},
		{"ö", "\xf6", "line 7: the text is not UTF-8"},
		{`"max": 256`, `"mx": 256`, "line 6, kinds[0].fields[0].mx: this key is unknown"},
		{`"max": 256`, `"max": 256, "max": 512`, `"max" is already there`},
		{`"max": 256`, `"max": null`, "must be a number"},
		{`"max": 256`, `"max": "2,5"`, `goblin.Pos: max="2,5" is not a finite number`},
		{`"nearest"`, `"closest"`, "one of spawner, nearest, zoneMaster"},
		{`true`, `"yes"`, "true or false"},
		{`"length": 2`, `"length": 2.5`, "a whole number"},
		{`"length": 2`, `"maxLength": 2`, "an array has a length"},
		{`"bool"`, `"boolean"`, `goblin.Loot[].Runes[]: "boolean" is not a type`},
		{`{"type": "bool"}`, `{"name": "x", "type": "bool"}`, "of.name: this key is unknown"},
		{`"Item"`, `"warren.int"`, "typeName is for a struct or a token"},
		{`"fixedVec2"`, `"fixedVec2", "fields": [{"name": "Z"}]`, "type fixedVec2 has no fields"},
		{`"name": "Seed", `, "", "line 8, kinds[0].fields[2]: this needs a name"},
		{`"Seed"`, `"pos"`, `"pos" is already taken by "Pos"`},
		{`{"type": "bool"}`, strings.Repeat(`{"type": "slice", "of": `, 5000) + "{}" + strings.Repeat("}", 5000), "deeper than the limit of 8"},
	} {
		if _, err := Read([]byte(strings.Replace(caves, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %.40q: got %v, want an error with %q", c[1], err, c[2])
		}
	}
}

func FuzzWhatIsReadIsSavedAlike(f *testing.F) {
	f.Add([]byte(caves))
	f.Fuzz(func(t *testing.T, text []byte) {
		first, err := Read(text)
		if err != nil {
			return
		}
		second, err := Read(first.Game.File())
		if err != nil || first.Schema.Fingerprint() != second.Schema.Fingerprint() {
			t.Fatalf("saved as\n%s\nit reads otherwise, with error %v", first.Game.File(), err)
		}
	})
}
