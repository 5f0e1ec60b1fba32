package host

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
)

// heldMessages are those that wait anywhere in a room, by the address of their first byte. One that waits in
// many queues is one piece of memory, and is charged once, to whoever caused it, until the last has released it.
type heldMessages struct {
	messages map[*byte]queued
	peak     int
	// pages are those of the messages that the room's objects hold too, and pay for.
	pages map[*byte]sharedPage
}

type queued struct {
	payer   *account
	holders int
}

type sharedPage struct {
	msg []byte
	of  object.Standpoint
}

// weight is what a message is charged, however many hold it.
func (m *heldMessages) weight(msg []byte) int64 {
	if _, shared := m.pages[&msg[0]]; shared {
		return 2 * itemMemory
	}
	return int64(cap(msg)) + itemMemory
}

func (m *heldMessages) payerOf(msg []byte) *account { return m.messages[&msg[0]].payer }

// sharePage comes before the first hold of a page that the objects have just given out.
func (m *heldMessages) sharePage(of object.Standpoint, msg []byte) {
	if m.pages == nil {
		m.pages = map[*byte]sharedPage{}
	}
	m.pages[&msg[0]] = sharedPage{msg, of}
}

// chargeStalePages charges for the pages that have changed since they were queued.
func (a *accounts) chargeStalePages() {
	for key, p := range a.pages {
		if !a.table.HasPage(p.msg, a.Schema, p.of) {
			paid := a.weight(p.msg)
			delete(a.pages, key)
			a.charge(a.payerOf(p.msg), forMessages, a.weight(p.msg)-paid)
		}
	}
	if len(a.pages) == 0 {
		a.pages = nil
	}
}

// hold counts one more holder of a message. The first names who pays.
func (a *accounts) hold(payer *account, msg []byte) {
	q := a.messages[&msg[0]]
	if q.holders == 0 {
		q.payer = payer
		a.charge(payer, forMessages, a.weight(msg))
	}
	q.holders++
	a.charge(q.payer, forMessages, itemMemory)
	a.messages[&msg[0]], a.peak = q, max(a.peak, len(a.messages))
}

// release undoes a hold.
func (a *accounts) release(msg []byte) {
	q := a.messages[&msg[0]]
	q.holders--
	a.charge(q.payer, forMessages, -itemMemory)
	if q.holders > 0 {
		a.messages[&msg[0]] = q
		return
	}
	a.charge(q.payer, forMessages, -a.weight(msg))
	delete(a.messages, &msg[0])
	delete(a.pages, &msg[0])

	const small = 256
	if a.peak > small && len(a.messages) < a.peak/4 { // a map never shrinks by itself
		a.messages, a.peak = maps.Collect(maps.All(a.messages)), len(a.messages)
	}
}

// holdFor is hold for one of a viewer's queues.
func (a *accounts) holdFor(v *viewer, payer *account, msg []byte) {
	a.hold(payer, msg)
	v.account.backlog += int64(len(msg)) + itemMemory
}

func (a *accounts) releaseFor(v *viewer, msg []byte) {
	a.release(msg)
	v.account.backlog -= int64(len(msg)) + itemMemory
}

// congested reports whether a member's next message must wait for its earlier ones to be
// delivered. It never waits for a member who is out of reach: what cannot be kept for one of those is dropped.
func (a *accounts) congested(now time.Duration, s *seat) bool {
	receiving := func(s *seat) bool { return s.viewer.inReach() && s.account.backlog > modest }
	limit := a.short(s.account, s.account.held[forMessages], 0)
	if limit == "" || s.pacing.parting || !slices.ContainsFunc(a.order, receiving) {
		return false
	}
	a.warn(now, s, limit, "so what this member sends is being slowed")
	return true
}

// A linkAccount is the accounts as one viewer's link sees them.
type linkAccount struct {
	accounts *accounts
	viewer   *viewer
}

func (l linkAccount) Hold(msg []byte) { l.accounts.holdFor(l.viewer, l.viewer.account, msg) }

func (l linkAccount) Release(msg []byte) { l.accounts.releaseFor(l.viewer, msg) }

// Spare goes by the room's share alone. A member at its own must still be heard, or it would never learn why it is refused.
func (l linkAccount) Spare(bytes int) bool {
	a, v, n := l.accounts, l.viewer, int64(bytes)
	a.weighLink(v)
	if !a.roomFor(n) || v.account.inbox+n > a.Account.Limit()/2 {
		v.starved = true
		return false
	}
	// It counts at once, or all who wait would be promised the same memory.
	v.account.inbox += n
	a.charged += n
	return true
}

// Declines has a commit refused unread. Working on it would take several times the memory
// that is lacking, and while it waited, so would the commits after it that free some.
func (l linkAccount) Declines(s link.Stream, kind byte) bool {
	declines := s == link.Stored && kind == wire.MsgCommit
	l.viewer.starved = l.viewer.starved && !declines
	return declines
}
