package host

import (
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/turn"
)

// matches owns the room's lockstep matches, and connects them to the journal, the mail and the accounts.
type matches struct {
	*turn.Matches
	room     *room
	accounts *accounts
	saver    *saver
	mail     *mail

	idling bool // they are closing turns with nothing in them
}

// reset starts with no matches, under the room's present definitions.
func (ms *matches) reset() { ms.Matches = turn.NewMatches(ms.room.Schema, ms) }

func (ms *matches) advance(now time.Duration) {
	if now >= ms.Deadline() {
		ms.idling = !ms.Busy()
		ms.Advance(now)
		ms.idling = false
	}
}

func (ms *matches) receive(now time.Duration, s *seat, msg []byte) error {
	err := ms.Receive(now, turn.Player{ID: s.id, Block: s.member.Block, Zone: s.member.Zone, Epoch: s.member.Epoch}, msg)
	if len(msg) > modest { // it may be a snapshot
		ms.accounts.inMatches = int64(ms.Memory())
	}
	return err
}

// ordersWait reports whether a member has as many orders waiting for a turn as there is memory for.
func (ms *matches) ordersWait(now time.Duration, s *seat) bool {
	ms.accounts.weighLink(s.viewer)
	limit := ms.accounts.short(s.account, int64(ms.Queued(s.id)), 0)
	if limit != "" {
		ms.accounts.warn(now, s, limit, "so this member's orders are being slowed")
	}
	return limit != ""
}

// snapshotWaits reports whether a message for a match is large, and more than its sender may store
// just now. Turns must be stored, so smaller ones pass even if they cannot be paid for.
func (ms *matches) snapshotWaits(now time.Duration, s *seat, msg []byte) bool {
	if len(msg) <= modest {
		_ = ms.accounts.payRent(s.account, 0)
		return false
	}
	err := ms.accounts.payRent(s.account, len(msg))
	if err != nil {
		s.warn(now, wire.LimitHourlyStorage, func() string { return wire.Text(err) + ", so this member's match is being slowed" })
	}
	return err != nil
}

// Store and Send are for package turn to call.
func (ms *matches) Store(entry []byte) { ms.saver.save(turnEntry(entry)) }

func (ms *matches) Send(to wire.MemberID, msg []byte) {
	v := ms.room.viewerOf(to)
	if v == nil {
		return
	}
	ms.mail.post(v, &ms.accounts.common, msg)
	v.outbox.awaited = true
	if ms.saver.batchOfNow() <= ms.saver.safe && !v.outbox.missed && ms.mail.feed(v) {
		v.schedule()
	}
}
