package console

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/server/hosting"
)

// maxNamed of a room's members are named to whoever is about to delete it.
const maxNamed = 5

type storedReply struct {
	Rooms   []storedRow `json:"rooms"`
	Matched int         `json:"matched"`
	Problem string      `json:"problem"` // why some may be missing
}

type storedRow struct {
	title
	Size     int64    `json:"size"`
	Age      float64  `json:"age"`      // seconds since it was written, or -1 if that is not known
	Occupied bool     `json:"occupied"` // here or on another node
	Life     string   `json:"life"`
	Playing  []string `json:"playing"` // the names of the first few members, if it is hosted here
	Members  int      `json:"members"`

	key string
}

// stored reads the store, so in a cluster it has every node's rooms. It holds two pages of them at most.
func (c *Console) stored(q *query) (storedReply, error) {
	reply, matches := storedReply{Rooms: []storedRow{}}, q.filter()
	trim := func() {
		slices.SortFunc(reply.Rooms, func(a, b storedRow) int { return a.compare(b.title) })
		reply.Rooms = reply.Rooms[:min(len(reply.Rooms), maxListed)]
	}
	err := c.Store.Browse(func(o journal.Overview) {
		if game, room := wire.SplitKey(o.Room); room == "" || !matches(game+"/"+legible(room)) { // damage may have hidden its name
			return
		}
		row := storedRow{title: titleOf(o.Room), Size: o.Size, Age: -1, Occupied: o.Occupied, Life: hosting.NotHosted, Playing: []string{}, key: o.Room}
		if !o.Written.IsZero() {
			row.Age = max(time.Since(o.Written).Seconds(), 0)
		}
		reply.Matched++
		if reply.Rooms = append(reply.Rooms, row); len(reply.Rooms) == 2*maxListed {
			trim()
		}
	})
	if err != nil {
		reply.Problem = err.Error()
	}
	trim()
	for i := range reply.Rooms {
		row := &reply.Rooms[i]
		c.Rooms.Inspect(row.key, row.addHosted)
	}
	return reply, nil
}

func (row *storedRow) addHosted(_ time.Duration, h *host.Host) {
	players := playersOf(h)
	row.Game, row.Life, row.Members = h.Schema.Name, h.Life(), len(players)
	row.Occupied = len(players) > 0
	for _, m := range players[:min(len(players), maxNamed)] {
		row.Playing = append(row.Playing, cmp.Or(m.Name, fmt.Sprint("member ", m.ID)))
	}
}
