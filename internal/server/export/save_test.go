package export

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/room/object"
	"github.com/warren/warren/internal/core/room/player"
)

const sampleSave = `{
  "format": 1,
  "game": "caves",
  "trusted": true,
  "objects": {
    "pet": {
      "3": {"stored struct": {
        "Name": {"stored string": "Zoë"}
      }}
    },
    "purse": {
      "0": {
        "Gold": 900,
        "Gems": {"stored integer": 20}
      }
    }
  },
  "definitions": [
    {"name":"purse","reach":3,"fields":[{"name":"Gold","type":"uint64","min":"0","max":"1023"}]}
  ]
}
`

func saveAgain(file string, old player.Save) (string, error) {
	save, err := ReadSave([]byte(file), "caves", old)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = WriteSave(&out, "caves", save)
	return out.String(), err
}

func withPurse(t *testing.T, more ...schema.ObjectDef) *schema.Schema {
	gold := schema.Field{Name: "Gold", Type: schema.Int64, Min: "0", Max: "1023"}
	s, err := schema.Compile(schema.Game{Name: "caves", Objects: append(more, schema.ObjectDef{Name: "purse", Reach: schema.PerPlayer, Fields: []schema.Field{gold}})})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestASaveReadsTheSameHoweverItWasSaved(t *testing.T) {
	var keys map[string]any
	if err := json.Unmarshal([]byte(sampleSave), &keys); err != nil {
		t.Fatal(err)
	}
	sorted, _ := json.Marshal(keys)
	for name, file := range map[string]string{"as written": sampleSave, "BOM": "\uFEFF" + sampleSave, "with its keys sorted": string(sorted)} {
		if got, err := saveAgain(file, player.Save{}); got != sampleSave || err != nil {
			t.Errorf("%s: got %s and error %v", name, got, err)
		}
	}
	untrusted := strings.Replace(sampleSave, "true", "false", 1)
	if got, err := saveAgain(untrusted, player.Save{Trusted: true}); got != sampleSave || err != nil {
		t.Errorf("in place of a trusted save: got %s and error %v", got, err)
	}
}

func TestARoomTakesInASaveThatWasExportedAndImported(t *testing.T) {
	s, ada := withPurse(t), object.Standpoint{Member: 7}
	purse, scope := s.Object("purse"), ada.Scope(schema.PerPlayer)
	part := purse.Layout.New()
	part.Codes[0] = 50
	var played, returned object.Table
	_ = played.Apply(ada, []object.Edit{{Key: object.Key{Type: purse}, Value: object.Encode(purse, part)}}, nil)
	for _, pack := range [][]byte{played.Pack(scope, s), nil} {
		var file strings.Builder
		old := player.Save{Room: "friday", Lease: 9, Objects: pack}
		if err := WriteSave(&file, "caves", old); err != nil || strings.Contains(file.String(), `"Gold": 50`) != (pack != nil) {
			t.Fatalf("got %s and error %v", &file, err)
		}
		save, err := ReadSave([]byte(file.String()), "caves", old)
		if err == nil {
			err = returned.Unpack(scope, s, save.Objects, anyUsage)
		}
		if err != nil || string(returned.Pack(scope, s)) != string(pack) || save.Room != "" || save.Lease != 0 {
			t.Errorf("%s was read as %+v, with error %v", &file, save, err)
		}
	}
	if err := WriteSave(new(strings.Builder), "caves", player.Save{Objects: []byte{1, 0xff}}); err == nil {
		t.Error("a pack that is cut short was written")
	}
}

func TestWhatIsWrongWithASaveIsNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"900", "5000", "line 13, objects.purse.0.Gold: purse.Gold = 5000 is outside 0..1023"},
		{"true", `"yes"`, "line 4, trusted: there must be true or false"},
		{`"trusted": true,`, "", `the file has no "trusted"`},
		{`"caves"`, `"mines"`, `the file is of game "mines"`},
		{`"reach":3`, `"reach":2`, "line 19, definitions[0]: a player's save has only types of reach 3"},
		{`"max"`, `"most"`, `definitions[0]: unknown field "most"`},
		{`"min":"0"`, `"min":"2000"`, "definitions: purse.Gold"},
		{sampleSave, sample, `the file has no "definitions"; start from what warren data players export writes`},
	} {
		if _, err := saveAgain(strings.Replace(sampleSave, c[0], c[1], 1), player.Save{}); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %.20s: %v, want %s", c[1], err, c[2])
		}
	}
}

func TestARoomWhoseGameHasPerPlayerTypesIsExportedWithoutThem(t *testing.T) {
	s := withPurse(t, caves.Game().Objects...)
	if got, err := again([]byte(sample), s); got != sample || err != nil {
		t.Errorf("got %s and error %v", got, err)
	}
	if _, err := again([]byte(strings.Replace(sample, `"bag"`, `"purse"`, 1)), s); err == nil || !strings.Contains(err.Error(), "members.2.purse") {
		t.Errorf("a PerPlayer object among a member's: %v", err)
	}
}
