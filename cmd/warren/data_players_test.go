//go:build unix

package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/player"
	"github.com/warren/warren/internal/server/store/db"
	"github.com/warren/warren/internal/server/store/pgtest"
)

// An operator runs data commands on a store that the test keeps open, as a server would.
type operator struct {
	*testing.T
	store *db.Store
	flags []string
}

func onBothDatabases(t *testing.T, story func(operator)) {
	t.Parallel()
	tell := func(t *testing.T, where string, flags ...string) {
		store, err := db.Open(where, db.Options{})
		must(t, err)
		defer func() { must(t, store.Close()) }()
		story(operator{t, store, append([]string{"data"}, flags...)})
	}
	t.Run("SQLite", func(t *testing.T) {
		dir := t.TempDir()
		tell(t, db.File(dir), "--data", dir)
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		url := pgtest.Start(t).URL(t)
		tell(t, url, "--database", url)
	})
}

func (o operator) runs(succeeds bool, want string, args ...string) {
	o.Helper()
	wantSaid(o.T, succeeds, want, slices.Concat(o.flags, args)...)
}

func (o operator) put(key string, data []byte) {
	must(o.T, o.store.Swap(journal.Swap{Record: journal.Record{Key: key, Stamp: 1, Data: data}, From: journal.AnyStamp}))
}

func TestAnOperatorMendsAndDeletesAPlayersSave(t *testing.T) {
	const ada, quoted = "ada\n\x1b", `"ada\n\x1b"`
	const purse = `{"format": 1, "game": "caves", "trusted": true, "objects": {"purse": {"0": {"Gold": 50}}},
		"definitions": [{"name": "purse", "reach": 3, "fields": [{"name": "Gold", "type": "int64", "min": 0, "max": 1023}]}]}`
	onBothDatabases(t, func(o operator) {
		t, key := o.T, player.SaveKey("caves", ada)
		file := filepath.Join(t.TempDir(), "ada.json")
		write := func(gold string) { must(t, os.WriteFile(file, []byte(strings.Replace(purse, "50", gold, 1)), 0o600)) }
		write("50")
		o.runs(false, `player "ada" has no save in game "caves"`, "players", "export", "caves", "ada")
		o.runs(true, "had no save, and now has", "players", "import", "Caves", quoted, file)
		o.runs(true, quoted+"  free   yes", "players", "list", "caves")
		o.runs(true, "SUBJECT  STATE  TRUSTED  SIZE\n", "players", "list", "cave")

		// She joins a room.
		r, err := o.store.ReadRecord(key)
		must(t, err)
		save, err := player.ParseSave(r.Data)
		must(t, err)
		save.Room, save.Lease = "friday", 9
		o.put(key, save.Marshal())
		_, err = o.store.Open("caves/friday")
		must(t, err)
		play := func(b journal.Batch) error {
			stored := make(chan error, 1)
			b.Entries, b.Snapshot = [][]byte{{1}}, true
			o.store.Append("caves/friday", b, func(err error) { stored <- err })
			return <-stored
		}
		must(t, play(journal.Batch{}))
		o.runs(true, `with room "friday"`, "players", "list", "caves")
		o.runs(true, `"Gold": 50`, "players", "export", "caves", ada)
		o.runs(false, `room "caves/friday" has the save of player `+quoted+" on lease, and a seat is taken", "players", "delete", "caves", quoted)
		o.runs(false, "a seat is taken", "players", "import", "caves", ada, file)

		must(t, play(journal.Batch{Vacant: true}))
		write("5000")
		o.runs(false, "objects.purse.0.Gold: purse.Gold = 5000 is outside 0..1023", "players", "import", "caves", ada, file)
		write("900")
		o.runs(true, "has the file's objects", "players", "import", "caves", ada, file)
		late := journal.Swap{Record: journal.Record{Key: key, Stamp: 2, Data: save.Marshal()}, From: 1}
		if err := play(journal.Batch{Swaps: []journal.Swap{late}}); !errors.Is(err, journal.ErrChanged) {
			t.Errorf("the room that had the save wrote over the import: %v", err)
		}
		o.runs(true, `"Gold": 900`, "players", "export", "caves", ada)
		o.runs(true, "is gone", "players", "delete", "caves", ada)
		o.runs(false, "has no save", "players", "delete", "caves", ada)
	})
}

func TestAnOperatorListsAndLiftsBans(t *testing.T) {
	onBothDatabases(t, func(o operator) {
		until := time.Now().Add(time.Hour)
		for _, b := range []player.Ban{
			{Game: "caves", GameWide: true, Subject: "ada", Name: "A\tda\x1b[2J", Reason: "two\nlines", Until: until},
			{Game: "mines", Room: "fri day", Member: 2, Name: "Bo", Until: until},
			{Game: "mines", GameWide: true, Subject: "cy", Until: time.Now().Add(-time.Hour)},
		} {
			o.put(b.Key(), b.Marshal())
		}
		o.put("save/caves/ada", new(player.Save).Marshal())
		o.runs(true, `"ban/game/caves/ada"  "caves"  the whole game  "ada"    "A\tda\x1b[2J"  "two\nlines"  `+until.Format(time.RFC3339), "bans", "list", "Caves")
		o.runs(true, `"ban/room/mines/fri day/2"  "mines"  room "fri day"`, "bans", "list")
		o.runs(false, `there is no ban "save/caves/ada"`, "bans", "lift", "save/caves/ada")
		o.runs(false, `there is no ban "ban/game/caves/bo"`, "bans", "lift", "ban/game/caves/bo", `"ban/room/mines/fri day/2"`)
		o.runs(true, "is lifted", "bans", "lift", "ban/game/caves/ada")
		o.runs(true, "BAN  GAME  FROM  SUBJECT  NAME  REASON  UNTIL\n", "bans", "list")
	})
}

func TestAnOperatorMendsDamagedSaves(t *testing.T) {
	onBothDatabases(t, func(o operator) {
		for subject, harm := range map[string]string{"ada": "warren_keys", "b,o": "warren_records", "cy": "warren_records", "di": ""} {
			key := player.SaveKey("caves", subject)
			if o.put(key, new(player.Save).Marshal()); harm != "" {
				_, err := o.store.SQL().Exec(`UPDATE `+harm+` SET sum = 0 WHERE name = $1`, []byte(key))
				must(o.T, err)
			}
		}
		o.runs(false, "players' saves and bans: 4, damaged: 3", "check")
		o.runs(false, `record "save/caves/cy" is damaged: its data is lost; it can only be dropped`, "backup", filepath.Join(o.TempDir(), "backup"))
		o.runs(false, `"cy"     damaged`, "players", "list", "caves")
		o.runs(false, `record "save/caves/ada" is damaged`, "players", "export", "caves", "ada")
		o.runs(false, `record "save/caves/ada" is whole`, "salvage", "--all")
		o.runs(false, "it is not damaged", "drop", "--record", "save/caves/di")
		o.runs(true, "is gone", "drop", "--record", "save/caves/b,o")
		o.runs(true, "is gone", "players", "delete", "caves", "cy")
		o.runs(true, "players' saves and bans: 2, damaged: 0", "check")
	})
}
