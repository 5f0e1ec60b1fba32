package hosting

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/budget"
	"github.com/warren/warren/internal/core/room/lobby"
	"github.com/warren/warren/internal/path"
)

// A group gathers at its game's matchmaker, and only once it is whole is a room picked for it.
// So it takes a connection to be promised a seat, as it does for one who comes alone.
const (
	// groupPatience allows for a friend who is still loading.
	groupPatience = 30 * time.Second
	// waiterMemory is about what a connection takes that carries nothing.
	waiterMemory = 64 << 10
)

// errGathering is no refusal: the connection stays open, and is answered later.
var errGathering = errors.New("the rest of the group has yet to come")

// groups holds the joiners who are waiting for the rest of theirs.
type groups struct {
	mu      sync.Mutex // no other lock is taken with it held
	waiting map[groupKey][]*waiter
	account *budget.Account
}

type groupKey struct{ game, secret string }

type waiter struct {
	conn     *conn
	key      groupKey
	wish     lobby.Wish
	existing bool
	until    time.Duration
	timer    path.Timer
}

// gather has a joiner wait for its group. The last to come finds them all a room.
func (c *conn) gather(v *host.Visitor) error {
	rs := c.rooms
	settings, err := v.Settings.Complete()
	switch {
	case err != nil:
		return err
	case !shares(v):
		return wire.Errorf(wire.ErrRefused, "a group joins by labels, and with no passphrase; friends who have one can name their room")
	case v.Group.Size > settings.Seats && !v.Existing:
		return wire.Errorf(wire.ErrRoomFull, "a group of %d does not fit a room of %d seats", v.Group.Size, settings.Seats)
	}
	wish := wishOf(v)
	if err := rs.toMatchmaker(wish); err != nil {
		return err
	}
	w := &waiter{conn: c, key: groupKey{wish.Game, v.Group.Secret}, wish: wish, existing: v.Existing, until: rs.config.Clock.Now() + groupPatience}
	w.timer = rs.config.Clock.NewTimer(w.remind)
	c.waiter = w
	others, err := rs.groups.add(w)
	if errors.Is(err, errGathering) {
		w.remind()
	}
	if err != nil {
		return err
	}
	for _, other := range others {
		v.Avoid = cmp.Or(v.Avoid, other.wish.Avoid)
	}
	err = rs.place(v)
	for _, other := range others {
		other.answer(err)
	}
	return err
}

// place returns the redirect that takes a whole group to a room, or why there is none.
// A group that has been turned away gets a room of its own, since any other might do the same.
func (rs *Rooms) place(v *host.Visitor) (err error) {
	if v.Room, err = rs.pick(v, v.Avoid != "" && !v.Existing); err != nil {
		return err
	}
	key := wire.Key(v.Game, v.Room)
	url, err := rs.config.Cluster.Locate(key, false)
	if err != nil {
		return rs.unavailable(key, err)
	}
	return &redirect{wire.Redirect{URL: url, Room: v.Room}}
}

// add returns the rest of a waiter's group if that is now whole, and otherwise errGathering or a refusal.
func (gs *groups) add(w *waiter) (others []*waiter, err error) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	others = gs.waiting[w.key]
	switch {
	case len(others) > 0 && !w.agrees(others[0]):
		return nil, wire.Errorf(wire.ErrRefused, "others of this group have asked with another GroupSize, Existing, labels or version of the game")
	case len(others)+1 == w.wish.Seats:
		gs.keep(w.key, nil)
		return others, nil
	case !gs.account.Welcomes(waiterMemory):
		return nil, wire.Errorf(host.ErrMemory, "the server has too little of its memory left for a group to wait; try again later (%s)", wire.LimitMemory)
	}
	gs.keep(w.key, append(others, w))
	return nil, errGathering
}

func (w *waiter) agrees(other *waiter) bool {
	a, b := w.wish, other.wish
	return a.Seats == b.Seats && a.Version == b.Version && slices.Equal(a.Labels, b.Labels) && w.existing == other.existing
}

// remove returns how many of a waiter's group were waiting with it, itself included, or 0 if it was not.
func (gs *groups) remove(w *waiter) (were int) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	all := gs.waiting[w.key]
	i := slices.Index(all, w)
	if i < 0 {
		return 0
	}
	gs.keep(w.key, slices.Delete(all, i, i+1))
	return len(all)
}

func (gs *groups) has(w *waiter) bool {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	return slices.Contains(gs.waiting[w.key], w)
}

func (gs *groups) keep(key groupKey, waiters []*waiter) {
	gs.account.Set(gs.account.Held() + int64(len(waiters)-len(gs.waiting[key]))*waiterMemory)
	if gs.waiting[key] = waiters; len(waiters) == 0 {
		delete(gs.waiting, key)
	}
}

// remind keeps a joiner from giving the server up, until its time is over or another node has become the matchmaker.
func (w *waiter) remind() {
	rs := w.conn.rooms
	moved := rs.toMatchmaker(w.wish)
	if moved == nil && rs.config.Clock.Now() < w.until {
		if rs.groups.has(w) {
			w.conn.stream.Send([]byte{wire.FrameKnocking})
			w.timer.Reset(host.RemindEvery)
		}
	} else if came := rs.groups.remove(w); came > 0 {
		w.answer(cmp.Or(moved, wire.Errorf(wire.ErrNoRoom, "only %d of this group of %d were there after %v", came, w.wish.Seats, groupPatience)))
	}
}

func (w *waiter) answer(err error) {
	w.timer.Stop()
	w.conn.refuse(err)
	w.conn.Close()
}
