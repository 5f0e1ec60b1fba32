package hosting

import (
	"errors"
	"fmt"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
)

// mayReturn reports whether a visitor may be a member who has left, and so have a save.
func mayReturn(v *host.Visitor) bool { return v.Ticket != "" || v.Subject != "" }

// fetchSaves reads what the host needs to admit such a visitor, while the room plays on.
// The caller holds the door, and keeps it until the host has been told to expect nobody.
func (r *room) fetchSaves(v *host.Visitor) error {
	var wanted []journal.Save
	r.do(func(time.Duration) {
		if host.Serves && r.stage == running {
			wanted = r.host.Expect(v)
		}
	})
	for _, w := range wanted {
		if len(v.Saves) > 0 && v.Saves[0].Member == w.Member {
			continue // its subject has led to the same one
		}
		s, err := r.rooms.config.Store.ReadSave(r.key, w.Member, w.Subject)
		switch {
		case errors.Is(err, journal.ErrUnavailable):
			return r.rooms.unavailable(r.key, err)
		case err != nil:
			whose := fmt.Sprintf("subject %q", v.Subject)
			if w.Member != 0 {
				whose = fmt.Sprint("member ", w.Member)
			}
			r.logBadSave(err)
			return wire.Errorf(wire.ErrRefused, "the save of %s of room %q cannot be read: %s", whose, r.name, journal.Explain(err))
		case len(s.Data) > 0:
			v.Saves = append(v.Saves, s)
		}
	}
	return nil
}

func (r *room) logBadSave(err error) {
	r.rooms.config.Logger.Error("a member is refused: its save cannot be read", "room", r.key, "error", err)
}
