// Package lobby knows the listed rooms of every game, and picks one for each quick join.
//
// A joiner takes a while to reach the room that was picked, perhaps on another
// node. The lobby promises it a seat meanwhile, so that those who ask at the same
// instant fill one room after another, even rooms that do not exist yet.
package lobby

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// promiseFor is long enough to connect to another node over a bad network.
const promiseFor = 5 * time.Second

// A Lobby is not safe for concurrent use. The zero Lobby is empty.
type Lobby struct {
	games   map[string][]*room // by folded name, each in order of name
	sweepAt time.Duration
}

type room struct {
	Entry
	real     bool            // its host has spoken; otherwise it is only planned
	foreign  bool            // that host is another node
	promises []time.Duration // when each lapses, in order
}

func byName(r *room, name string) int { return cmp.Compare(r.Name, name) }

// Set takes this server's word on a room that it hosts.
func (l *Lobby) Set(game string, e Entry) { l.find(game, e.Name).set(e, false) }

// SetForeign replaces the rooms of a game that other nodes host. What they say of one that is hosted here is old news.
func (l *Lobby) SetForeign(game string, entries []Entry) {
	listed := make(map[*room]bool, len(entries))
	for _, e := range entries {
		if r := l.find(game, e.Name); r.foreign || !r.real {
			r.set(e, true)
			listed[r] = true
		}
	}
	if rooms, ok := l.games[game]; ok {
		l.keep(game, slices.DeleteFunc(rooms, func(r *room) bool { return r.foreign && !listed[r] }))
	}
}

func (r *room) set(e Entry, foreign bool) {
	if arrived := int32(e.Arrivals - r.Arrivals); arrived > 0 { // a new host counts from zero
		r.promises = r.promises[min(int(arrived), len(r.promises)):]
	}
	r.Entry, r.real, r.foreign = e, true, foreign
}

// find returns a room, which it adds if need be.
func (l *Lobby) find(game, name string) *room {
	rooms := l.games[game]
	i, ok := slices.BinarySearchFunc(rooms, name, byName)
	if !ok {
		if l.games == nil {
			l.games = map[string][]*room{}
		}
		rooms = slices.Insert(rooms, i, &room{})
		rooms[i].Name, l.games[game] = name, rooms
	}
	return rooms[i]
}

// Remove takes a room off the list.
func (l *Lobby) Remove(game, name string) {
	if i, ok := slices.BinarySearchFunc(l.games[game], name, byName); ok {
		l.keep(game, slices.Delete(l.games[game], i, i+1))
	}
}

func (l *Lobby) keep(game string, rooms []*room) {
	if l.games[game] = rooms; len(rooms) == 0 {
		delete(l.games, game)
	}
}

// List answers a query. If only is not empty, no room of another name is listed.
func (l *Lobby) List(q *wire.Query, only string) (page []wire.Listing) {
	rooms := l.games[wire.Fold(q.Game)]
	i, found := slices.BinarySearchFunc(rooms, q.After, byName)
	if found {
		i++
	}
	for _, r := range rooms[i:] {
		if len(page) == q.Limit {
			break
		}
		if r.real && r.Version == q.Version && r.Labels.Has(q.Labels) && (only == "" || r.Name == only) {
			page = append(page, r.Listing)
		}
	}
	return page
}

// A Wish is what a quick join asks for.
type Wish struct {
	Game    string // folded
	Version uint64
	Labels  wire.Labels
	Avoid   string // a room that has just turned the joiner away
	Seats   int    // for the joiner and its group
}

// Pick promises seats in the fullest room that fits, and returns its name, or "" if none does.
func (l *Lobby) Pick(now time.Duration, w Wish) string {
	l.sweep(now)
	var best *room
	for _, r := range l.games[w.Game] {
		r.lapse(now)
		if r.taken()+w.Seats <= r.Seats && (r.real || r.taken() > 0) && r.Name != w.Avoid && r.Fits(w) && (best == nil || r.beats(best)) {
			best = r
		}
	}
	if best == nil {
		return ""
	}
	best.promise(now, w.Seats)
	return best.Name
}

// Plan notes a room that a joiner is about to create, so that the next are sent there too.
func (l *Lobby) Plan(now time.Duration, w Wish, name string, seats int) {
	r := l.find(w.Game, name)
	if !r.real {
		r.Version, r.Labels, r.Seats = w.Version, w.Labels, seats
	}
	r.promise(now, w.Seats)
}

func (r *room) promise(now time.Duration, seats int) {
	for range seats {
		r.promises = append(r.promises, now+promiseFor)
	}
}

func (r *room) taken() int { return r.Members + r.Knocking + len(r.promises) }

// beats prefers a room that exists, since the server may be refusing to create a planned one.
func (r *room) beats(other *room) bool {
	if r.real != other.real {
		return r.real
	}
	return r.taken() > other.taken()
}

func (r *room) lapse(now time.Duration) {
	for len(r.promises) > 0 && r.promises[0] <= now {
		r.promises = r.promises[1:]
	}
}

// sweep forgets the planned rooms that nobody came to.
func (l *Lobby) sweep(now time.Duration) {
	if now < l.sweepAt {
		return
	}
	l.sweepAt = now + promiseFor
	for game, rooms := range l.games {
		l.keep(game, slices.DeleteFunc(rooms, func(r *room) bool {
			r.lapse(now)
			return !r.real && len(r.promises) == 0
		}))
	}
}
