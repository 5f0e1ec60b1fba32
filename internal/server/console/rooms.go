package console

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/wire"
)

// maxListed rooms, and as many games, go to a page. A filter finds the others.
const maxListed = 200

type serverReply struct {
	URL         string            `json:"url"`
	NeedsJWT    bool              `json:"needsJWT"`
	Local       bool              `json:"local"`
	Uptime      float64           `json:"uptime"` // seconds
	Rooms       int               `json:"rooms"`
	Members     int               `json:"members"`
	Masters     int               `json:"masters"` // trusted ones
	Connections int               `json:"connections"`
	Entities    int               `json:"entities"`
	Stored      int64             `json:"stored"`
	Paths       map[string]int    `json:"paths"`
	Drops       wire.Drops        `json:"drops"`
	Refusals    map[string]uint64 `json:"refusals"`
	Processes   []processRow      `json:"processes"`
	Chart       chart             `json:"chart"`
}

func (c *Console) server(*query) (serverReply, error) {
	reply := serverReply{URL: c.URL, NeedsJWT: c.NeedsJWT, Local: c.Local, Uptime: time.Since(c.started).Seconds(), Stored: c.Store.Size(), Refusals: c.Metrics.refusals(), Paths: map[string]int{}}
	_, reply.Connections = c.Rooms.Load()
	reply.Processes = convert(c.Rooms.Serving(), rowOfProcess)
	past := &c.history
	past.mu.Lock()
	defer past.mu.Unlock()
	all := &past.server.last
	reply.Rooms, reply.Members, reply.Masters, reply.Entities = len(past.rooms), all.Members, all.Masters, all.Entities
	reply.Drops, reply.Chart = past.drops, past.server.chart(serverPoints)
	for p := range host.PathCount {
		reply.Paths[p.String()] = all.Paths[p]
	}
	return reply, nil
}

type roomsReply struct {
	Games   []*gameRow `json:"games"` // whatever the filter
	Rooms   []roomRow  `json:"rooms"`
	Matched int        `json:"matched"`
}

type gameRow struct {
	Key     string  `json:"key"` // its name, folded
	Name    string  `json:"name"`
	Rooms   int     `json:"rooms"`
	Members int     `json:"members"`
	In      float32 `json:"in"`
	Out     float32 `json:"out"`
}

type roomRow struct {
	title
	Mode    string  `json:"mode"`
	Members int     `json:"members"`
	Seats   int     `json:"seats"`
	Out     float32 `json:"out"`
	RTT     float32 `json:"rtt"`
}

var roomOrders = map[string]func(a, b roomRow) int{
	"name":    func(roomRow, roomRow) int { return 0 },
	"members": func(a, b roomRow) int { return cmp.Compare(b.Members, a.Members) },
	"traffic": func(a, b roomRow) int { return cmp.Compare(b.Out, a.Out) },
	"rtt":     func(a, b roomRow) int { return cmp.Compare(b.RTT, a.RTT) },
}

func (c *Console) rooms(q *query) (roomsReply, error) {
	order := roomOrders[cmp.Or(q.Get("order"), "name")]
	if order == nil {
		q.fail("order", "name, members, traffic or rtt")
		return roomsReply{}, q.err
	}
	rows, games := c.history.list()
	onlyGame, matches := wire.Fold(q.Get("game")), q.filter()
	rows = slices.DeleteFunc(rows, func(r roomRow) bool {
		return onlyGame != "" && wire.Fold(r.Game) != onlyGame || !matches(r.path())
	})
	slices.SortFunc(rows, func(a, b roomRow) int { return cmp.Or(order(a, b), a.compare(b.title)) })
	slices.SortFunc(games, func(a, b *gameRow) int { return cmp.Or(cmp.Compare(b.Members, a.Members), cmp.Compare(a.Key, b.Key)) })
	games = games[:min(len(games), maxListed)]
	slices.SortStableFunc(games, func(a, b *gameRow) int { return cmp.Compare(natural(a.Key), natural(b.Key)) })
	return roomsReply{Games: games, Rooms: rows[:min(len(rows), maxListed)], Matched: len(rows)}, nil
}

func (past *history) list() ([]roomRow, []*gameRow) {
	past.mu.Lock()
	defer past.mu.Unlock()
	rows, games := make([]roomRow, 0, len(past.rooms)), map[string]*gameRow{}
	for key, s := range past.rooms {
		game, _ := wire.SplitKey(key)
		p := s.newest()
		rows = append(rows, roomRow{title: s.title, Mode: modeName(s.mode), Members: s.last.Members, Seats: s.seats, Out: p.Out, RTT: p.RTT})
		if games[game] == nil {
			games[game] = &gameRow{Key: game, Name: s.Game}
		}
		g := games[game]
		g.Name = min(g.Name, s.Game) // builds may spell it differently
		g.Rooms, g.Members, g.In, g.Out = g.Rooms+1, g.Members+s.last.Members, g.In+p.In, g.Out+p.Out
	}
	return rows, slices.AppendSeq([]*gameRow{}, maps.Values(games))
}

type roomReply struct {
	title
	Life       string      `json:"life"`
	Recovering bool        `json:"recovering"` // from a restart
	Mode       string      `json:"mode"`
	Seats      int         `json:"seats"`
	Rate       int         `json:"rate"`
	Locked     bool        `json:"locked"` // by a passphrase
	Open       bool        `json:"open"`   // to newcomers
	Labels     []string    `json:"labels"` // each as key=value
	Clock      float64     `json:"clock"`  // seconds since it was created
	Members    []memberRow `json:"members"`
	Zones      []zoneRow   `json:"zones"`
	Trusted    bool        `json:"trusted"`
	Posts      []postRow   `json:"posts"`
	Drops      wire.Drops  `json:"drops"`
	Chart      chart       `json:"chart"`
}

type memberRow struct {
	ID       wire.MemberID `json:"id"`
	Name     string        `json:"name"`
	Subject  string        `json:"subject"`
	Zone     wire.ZoneID   `json:"zone"`
	Master   bool          `json:"master"`
	Away     bool          `json:"away"`
	Idle     bool          `json:"idle"`
	Path     string        `json:"path"`
	RTT      float32       `json:"rtt"`
	Loss     float64       `json:"loss"`
	BytesIn  uint64        `json:"bytesIn"`
	BytesOut uint64        `json:"bytesOut"`
}

type zoneRow struct {
	Zone     wire.ZoneID `json:"id"`
	Members  int         `json:"members"`
	Entities int         `json:"entities"`
}

func (c *Console) room(q *query) (reply roomReply, err error) {
	var sitters []host.Sitter
	var zones []host.Population
	if err := c.inspect(q, func(now time.Duration, h *host.Host) {
		s := h.Settings
		reply = roomReply{Mode: modeName(s.Mode), Seats: s.Seats, Rate: s.Rate, Locked: h.Passphrase.Asked(), Clock: now.Seconds(), Drops: maps.Clone(h.Drops)}
		reply.title, reply.Life, reply.Recovering = titleOf(q.key()), h.Life(), h.Recovering()
		reply.Game = h.Schema.Name
		reply.Open, reply.Labels = h.Occupancy().Open, convert(h.Labels, func(l wire.Label) string { return l.Key + "=" + l.Value })
		reply.Trusted, reply.Posts = h.Trusted(), convert(postsOf(h), post.row)
		sitters, zones = playersOf(h), h.Populations()
	}); err != nil {
		return reply, err
	}
	reply.Zones = convert(zones, func(z host.Population) zoneRow { return zoneRow(z) })
	reply.Members = convert(sitters, func(m host.Sitter) memberRow {
		return memberRow{
			ID: m.ID, Name: m.Name, Subject: m.Subject, Zone: m.Zone, Master: m.Master, Away: m.Away, Idle: m.Idle,
			Path: m.Path.String(), RTT: millis(m.RTT), Loss: m.Loss, BytesIn: m.Traffic.BytesIn, BytesOut: m.Traffic.BytesOut,
		}
	})
	c.history.mu.Lock()
	defer c.history.mu.Unlock()
	reply.Chart = c.history.rooms[q.key()].chart(roomPoints)
	return reply, nil
}

// playersOf leaves out trusted masters.
func playersOf(h *host.Host) []host.Sitter {
	return slices.DeleteFunc(h.Sitters(), func(m host.Sitter) bool { return m.Trusted })
}

// convert never returns nil, which JSON would make null.
func convert[A, B any](items []A, f func(A) B) []B {
	converted := make([]B, len(items))
	for i, item := range items {
		converted[i] = f(item)
	}
	return converted
}
