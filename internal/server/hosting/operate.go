package hosting

import (
	"errors"
	"math"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
)

// Evict drops a room that this node may no longer host. Its members find it elsewhere.
func (rs *Rooms) Evict(key string) {
	if r := rs.lookUp(key); r != nil {
		r.do(func(time.Duration) { r.abandon(nil) })
	}
}

// Retire stores a room and lets it go, for its members to find on another node.
func (rs *Rooms) Retire(key string) {
	if r := rs.lookUp(key); r != nil {
		r.retire()
	}
}

func (r *room) retire() { r.do(func(time.Duration) { r.stage = max(r.stage, stopping) }) }

// NotHosted stands for the life of a room that has no host. An operator's action names the
// host's Life as the operator saw it, and is refused if the room has another by then. With "" any will do.
const NotHosted = "none"

// Kick takes a member's seat, tells it the reason, and keeps it out for a time.
func (rs *Rooms) Kick(key, life string, id wire.MemberID, reason string) error {
	if len(reason) > wire.MaxReason {
		return wire.Errorf(wire.ErrTooLarge, "the reason has %d bytes; the limit is %d", len(reason), wire.MaxReason)
	}
	return rs.operate(key, life, func(r *room) error {
		if !r.host.Kick(r.now(), id, wire.Errorf(wire.ErrKicked, "the server's operator kicked this member from room %q: %q", r.name, reason)) {
			return wire.Errorf(wire.ErrGone, "member %d is not in room %q", id, key)
		}
		return nil
	})
}

// Dismiss takes every seat of a room. What is stored of it stays, and it may be joined again.
func (rs *Rooms) Dismiss(key, life string) error {
	return rs.operate(key, life, func(r *room) error {
		r.host.Clear(wire.Errorf(wire.ErrClosed, "the server's operator has closed room %q", r.name))
		return nil
	})
}

func (rs *Rooms) operate(key, life string, work func(*room) error) error {
	err := wire.Errorf(wire.ErrNoRoom, "room %q is not hosted here", key)
	if r := rs.lookUp(key); r != nil {
		r.do(func(time.Duration) {
			if r.host != nil && r.stage == running {
				if err = r.checkLife(life); err == nil {
					err = work(r)
				}
			}
		})
	}
	return err
}

// checkLife needs the room's lock.
func (r *room) checkLife(life string) error {
	switch {
	case life == "", r.host == nil && life == NotHosted, r.host != nil && life == r.host.Life():
		return nil
	case life == NotHosted:
		return wire.Errorf(wire.ErrRefused, "nothing was done, since someone has joined room %q meanwhile", r.name)
	}
	return wire.Errorf(wire.ErrRefused, "nothing was done, since room %q has ended or started again meanwhile", r.name)
}

// Delete ends a room for its members, and removes it from the store.
func (rs *Rooms) Delete(key, life string) error {
	r, err := rs.enter(key, math.MaxInt)
	if err != nil {
		return err
	}
	// As a visitor, this keeps the name taken until the store is rid of it.
	defer r.do(func(time.Duration) { r.visitors-- })
	r.door.Lock()
	defer r.door.Unlock()

	r.mu.Lock()
	if err := r.checkLife(life); err != nil {
		r.mu.Unlock()
		return err
	}
	r.abandon(wire.Errorf(wire.ErrClosed, "the server's operator has deleted room %q", r.name))
	for r.storing {
		r.idle.Wait()
	}
	r.release()
	r.mu.Unlock()

	if err = rs.config.Store.Delete(key); errors.Is(err, journal.ErrNoRoom) {
		return wire.Errorf(wire.ErrNoRoom, "there is no room %q", key)
	}
	return err
}
