package player_test

import (
	"encoding/hex"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/player"
	"github.com/warren/warren/internal/server/store"
)

var (
	save = player.Save{Room: "friday", Lease: 1<<63 + 5, Trusted: true, Objects: []byte("pack")}
	ban  = player.Ban{
		Game: "caves", Room: "friday", Member: 7, Subject: "ada", Name: "Zoë", Reason: "spam\n",
		Created: time.UnixMilli(1000), Since: time.UnixMilli(2000), Until: time.UnixMilli(3000),
	}
)

// Stores hold these, so they may never change.
func TestKeysAndFormatsAreAsDocumented(t *testing.T) {
	wide := ban
	wide.GameWide = true
	for got, want := range map[string]string{
		player.SaveKey("My_Game/2", "a/b"): "save/mygame_2/a/b",
		ban.Key():                          "ban/room/caves/friday/7",
		wide.Key():                         "ban/game/caves/ada",
		player.Guest("secret"):             "guest:a62b5d73adb1ea6b4a1ab73e1b80b7f7",
		hex.EncodeToString(save.Marshal()): "018000000000000005f333934b230bc87061636b",
		hex.EncodeToString(ban.Marshal()):  "01d6361766573e667269646179b616461c5a6fc3abd7370616d0a580000000000000fa00000000000001f400000000000002ee00",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestASaveAndABanReadBack(t *testing.T) {
	if got, err := player.ParseSave(save.Marshal()); err != nil || !reflect.DeepEqual(got, save) {
		t.Errorf("the save is %+v, with error %v", got, err)
	}
	if got, err := player.ParseSave(nil); err != nil || !reflect.DeepEqual(got, player.Save{}) {
		t.Errorf("no data is %+v, with error %v", got, err)
	}
	data := ban.Marshal()
	if got, err := player.ParseBan(data); err != nil || got != ban {
		t.Errorf("the ban is %+v, with error %v", got, err)
	}
	for size := range data {
		if _, err := player.ParseBan(data[:size]); !errors.Is(err, wire.ErrMalformed) {
			t.Errorf("the first %d bytes of a ban: %v", size, err)
		}
	}
	if _, err := player.ParseSave(save.Marshal()[:12]); !errors.Is(err, wire.ErrMalformed) {
		t.Errorf("a save that is cut short: %v", err)
	}
	if _, err := player.ParseSave([]byte{2}); err == nil || !strings.Contains(err.Error(), "upgrade the server") {
		t.Errorf("a newer save: %v", err)
	}
}

func TestLongSubjectsStayApart(t *testing.T) {
	fits, long := strings.Repeat("a", player.MaxSubject), "a"+strings.Repeat("é", player.MaxSubject)
	a, b := player.Shorten(long+"a"), player.Shorten(long+"b")
	if player.Shorten(fits) != fits || a == b || len(a) > player.MaxSubject || !utf8.ValidString(a) {
		t.Errorf("two are shortened to %q and %q", a, b)
	}
}

func TestBansAreListedUntilTheyEndOrAreLifted(t *testing.T) {
	var records store.Memory
	for key, data := range map[string][]byte{ban.Key(): ban.Marshal(), "ban/newer": {2}, "save/caves/ada": ban.Marshal()} {
		r := journal.Record{Key: key, Stamp: 1, Data: data}
		if err := records.Swap(journal.Swap{Record: r}); err != nil {
			t.Fatal(err)
		}
		if player.Expired(r, ban.Since) || player.Expired(r, ban.Until) != (key == ban.Key()) {
			t.Errorf("%q expires when it should not, or does not when it should", key)
		}
	}
	if bans, err := player.Bans(&records, ban.Since); len(bans) != 1 || bans[0] != ban || err == nil {
		t.Errorf("got %+v and error %v, want the ban, and word of the one that cannot be read", bans, err)
	}
	if bans, _ := player.Bans(&records, ban.Until); bans != nil {
		t.Errorf("once it has ended: %+v", bans)
	}
	lifted := errors.Join(player.Lift(&records, ban.Key()), player.Lift(&records, "ban/newer"))
	if bans, err := player.Bans(&records, ban.Since); bans != nil || err != nil || lifted != nil {
		t.Errorf("once they are lifted: %+v, %v, %v", bans, err, lifted)
	}
}
