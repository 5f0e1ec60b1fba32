package export

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
	"github.com/warren/warren/internal/core/room/player"
	"github.com/warren/warren/internal/jsonscan"
)

// saveScope has a player's objects. A pack does not say whose it was, so any ID serves.
var saveScope = object.Scope{Reach: schema.PerPlayer, ID: 1}

// WriteSave writes a player's save. No room need be there to say what its values may be, so the file has their definitions.
func WriteSave(out io.Writer, game string, save player.Save) error {
	s, err := definitionsIn(game, save.Objects)
	if err != nil {
		return err
	}
	var table object.Table
	if err := table.Unpack(saveScope, s, save.Objects, anyUsage); err != nil {
		return err
	}
	w := newWriter(out, s, &table)
	w.key("trusted").put(fmt.Sprint(save.Trusted))
	w.key("objects").scope(saveScope)
	w.key("definitions").open("[")
	for _, def := range s.Game().Objects {
		text, err := json.Marshal(def)
		if err != nil {
			return err
		}
		w.item().put(string(text))
	}
	w.close("]")
	return w.finish()
}

// definitionsIn returns the first that a pack has for each type, which is that of the last build to have had the type.
// What is wrong with the pack itself is left for Unpack to say.
func definitionsIn(game string, pack []byte) (*schema.Schema, error) {
	g, seen := schema.Game{Name: game}, map[string]bool{}
	r := wire.Open(pack, 1)
	for n := r.Golomb(2); n > 0 && r.Err() == nil; n-- {
		entry := wire.Open(r.Borrow(int(min(r.Golomb(6), uint64(len(pack))))), object.EntryKept)
		if isPage := entry.Golomb(2) != 0; isPage || entry.Err() != nil {
			continue
		}
		name := schema.Fold(entry.String(schema.MaxName))
		one, err := schema.Parse([]byte(entry.String(schema.MaxEncoded))) // a tree has none
		if err == nil && !seen[name] && len(one.Objects) == 1 && one.Objects[0].Reach == schema.PerPlayer {
			g.Objects, seen[name] = append(g.Objects, one.Game().Objects[0]), true
		}
	}
	return schema.Compile(g)
}

// ReadSave returns the save in a file, which is to replace another. It is on lease to no room, and trusted if either is.
func ReadSave(file []byte, game string, old player.Save) (player.Save, error) {
	s, err := readDefinitions(file, game)
	if err != nil {
		return player.Save{}, err
	}
	save := player.Save{Trusted: old.Trusted}
	after, err := read(file, s, nil, func(r *reader) {
		r.top("warren data players export", []string{"trusted", "objects", "definitions"}, func(key string) {
			switch key {
			case "trusted":
				token := r.Next()
				trusted, ok := token.(bool)
				r.Want(ok, "true or false", token)
				save.Trusted = save.Trusted || trusted
			case "objects":
				r.scope(saveScope)
			default:
				r.Decode(new(json.RawMessage))
			}
		})
	})
	if err != nil {
		return player.Save{}, err
	}
	var before object.Table
	if err := before.Unpack(saveScope, s, old.Objects, anyUsage); err != nil {
		return player.Save{}, err
	}
	has := after.Usage()
	if err := has.CheckPrivate(has.Plus(before.Usage(), -1)); err != nil {
		return player.Save{}, fmt.Errorf("objects: %s", wire.Text(err))
	}
	save.Objects = after.Pack(saveScope, s)
	return save, nil
}

// readDefinitions looks ahead for a file's, since a tool may have put its keys in any order.
func readDefinitions(file []byte, game string) (*schema.Schema, error) {
	r, err := jsonscan.New(file)
	if err != nil {
		return nil, err
	}
	g, found := schema.Game{Name: game}, false
	r.Entries(r.Next(), func(key string) {
		if key != "definitions" {
			r.Decode(new(json.RawMessage))
			return
		}
		found = true
		r.Elements(r.Next(), func() {
			var def schema.ObjectDef
			if r.Decode(&def); def.Reach != schema.PerPlayer {
				r.Fail("a player's save has only types of reach %d, which is PerPlayer", schema.PerPlayer)
			}
			g.Objects = append(g.Objects, def)
		})
	})
	if !found {
		r.Fail(`the file has no "definitions"; start from what warren data players export writes`)
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	s, err := schema.Compile(g)
	if err != nil {
		return nil, fmt.Errorf("definitions: %s", wire.Text(err))
	}
	return s, nil
}
