package host

import (
	"cmp"
	"fmt"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/player"
)

// A ban is a record in the store, so that the operator can list and lift it without the room. The room
// remembers only that the member was once kicked, which is its reason to look that record up.

// maxBan is as good as for ever.
const maxBan = 100 * 365 * 24 * time.Hour

// ban takes a member's seat. A trusted master's keeps its subject out of the game, and any other the member out of this room.
func (d *door) ban(now time.Duration, by *seat, n wire.Note) {
	m, wall := d.ledger.Proposed.Member(n.Member), d.Created.Add(now)
	b := player.Ban{
		Game: wire.Fold(d.Schema.Name), Room: d.Name, Created: d.Created, Member: m.ID, Name: m.Name, Subject: d.players.subjects[m.ID],
		Reason: n.Text, Since: wall, Until: wall.Add(time.Duration(min(n.Number, uint64(maxBan.Milliseconds()))) * time.Millisecond),
	}
	b.GameWide = by.member.Trusted() && b.Subject != ""
	swap := journal.Swap{Record: journal.Record{Key: b.Key(), Stamp: wall.UnixNano(), Data: b.Marshal()}, From: journal.AnyStamp}
	if by.account.payer.pay(saveCost+int64(len(swap.Data))) == nil { // or else it is only a kick
		d.bannedIn = d.saver.swap(swap)
		d.unseat(m.ID, wire.Errorf(wire.ErrKicked, "this member %s", banText(&b, wall)))
		d.setKicked(m.ID, max(now, 1))
	} else {
		d.kick(now, m.ID, wire.Errorf(wire.ErrKicked, "this member has been kicked from room %q: %q", d.Name, n.Text))
	}
}

func banText(b *player.Ban, now time.Time) string {
	where, name := "room", b.Room
	if b.GameWide {
		where, name = "game", b.Game
	}
	return fmt.Sprintf("is banned from %s %q for another %v: %q", where, name, b.Until.Sub(now).Round(time.Second), b.Reason)
}

// checkBans refuses a joiner who is banned, or says which records would tell.
func (d *door) checkBans(now time.Duration, j *joiner, v *Visitor) error {
	var keys []string
	if subject := cmp.Or(j.name, d.players.subjects[j.member.ID]); subject != "" && d.trusted() {
		keys = append(keys, player.GameBanKey(d.Schema.Name, subject))
	}
	if d.kicked[j.member.ID] != 0 {
		keys = append(keys, player.RoomBanKey(d.Schema.Name, d.Name, j.member.ID))
	}
	switch {
	case len(keys) == 0:
		return nil
	case d.kicked[j.member.ID] != 0 && v.askedAfter < d.bannedIn && (v.Bans != nil || d.saver.safe < d.bannedIn):
		return wire.Errorf(journal.ErrUnavailable, "room %q is storing a ban; try again", d.Name)
	case v.Bans == nil:
		v.askedAfter = d.saver.safe
		return &Needs{Bans: keys}
	}
	for _, record := range v.Bans {
		if record.Stamp == 0 {
			continue
		}
		switch b, err := player.ParseBan(record.Data); {
		case err != nil:
			return wire.Errorf(ErrSave, "the record %q cannot be read: %s", record.Key, err)
		case !b.Until.After(d.Created.Add(now)):
		case b.GameWide:
			return wire.Errorf(wire.ErrRefused, "this player %s", banText(&b, d.Created.Add(now)))
		case b.Created.UnixMilli() == d.Created.UnixMilli():
			return wire.Errorf(ErrKeptOut, "this member %s", banText(&b, d.Created.Add(now)))
		}
	}
	return nil
}
