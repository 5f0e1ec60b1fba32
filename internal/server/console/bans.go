package console

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/warren/warren/internal/core/room/player"
	"github.com/warren/warren/internal/server/store"
)

type bansReply struct {
	Bans    []banRow `json:"bans"` // the newest first
	Matched int      `json:"matched"`
	Problem string   `json:"problem"` // why some may be missing
}

type banRow struct {
	Ref      string  `json:"ref"`
	Game     string  `json:"game"`
	Room     string  `json:"room"` // where it was made
	GameWide bool    `json:"gameWide"`
	Name     string  `json:"name"`
	Subject  string  `json:"subject"`
	Reason   string  `json:"reason"`
	Left     float64 `json:"left"` // seconds
}

// bans reads the store, so in a cluster it has every node's.
func (c *Console) bans(q *query) (reply bansReply, _ error) {
	now, matches := time.Now(), q.filter()
	bans, err := player.Bans(c.Store, now)
	if err != nil {
		reply.Problem, _, _ = strings.Cut(err.Error(), "\n")
	}
	bans = slices.DeleteFunc(bans, func(b player.Ban) bool {
		return !matches(strings.Join([]string{b.Game + "/" + b.Room, b.Name, b.Subject, b.Reason}, "\n"))
	})
	slices.SortStableFunc(bans, func(a, b player.Ban) int { return b.Since.Compare(a.Since) })
	reply.Matched = len(bans)
	reply.Bans = convert(bans[:min(len(bans), maxListed)], func(b player.Ban) banRow {
		return banRow{url.Values{"ban": {b.Key()}}.Encode(), b.Game, b.Room, b.GameWide, b.Name, b.Subject, b.Reason, b.Until.Sub(now).Seconds()}
	})
	return reply, nil
}

func (c *Console) lift(q *query) (done, error) {
	key := q.Get("ban")
	return outcome(c.Logger.With("action", "lift", "ban", key), store.LiftBan(c.Store, key))
}
