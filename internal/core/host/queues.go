package host

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
)

// A message that waits in many queues is one piece of memory, and is charged
// once, to whoever caused it, until the last of them has let go.
type queued struct {
	payer   *tab
	holders int
}

// queues holds every message that waits anywhere in a room, by the address of its first byte.
type queues struct {
	messages map[*byte]queued
	peak     int
	// pages are those of the messages that the room's objects hold too, and pay for.
	pages map[*byte]sharedPage
}

type sharedPage struct {
	msg []byte
	of  object.Standpoint
}

// weight is what a message is charged, however many hold it.
func (q *queues) weight(msg []byte) int64 {
	if _, shared := q.pages[&msg[0]]; shared {
		return 2 * itemMemory
	}
	return int64(cap(msg)) + itemMemory
}

// sharePage comes before the first hold of a page that the objects have just given for a seat.
func (h *Host) sharePage(s *seat, msg []byte) {
	if h.pages == nil {
		h.pages = map[*byte]sharedPage{}
	}
	h.pages[&msg[0]] = sharedPage{msg, object.Standpoint{Member: s.id, Zone: s.member.Zone}}
}

// chargeStalePages charges for the pages that have changed since they were queued.
func (h *Host) chargeStalePages() {
	for key, p := range h.pages {
		if !h.objects.HasPage(p.msg, h.Schema, p.of) {
			paid := h.weight(p.msg)
			delete(h.pages, key)
			h.charge(h.messages[key].payer, forMessages, h.weight(p.msg)-paid)
		}
	}
	if len(h.pages) == 0 {
		h.pages = nil
	}
}

// hold counts one more holder of a message. The first names who pays.
func (h *Host) hold(payer *tab, msg []byte) {
	q := h.messages[&msg[0]]
	if q.holders == 0 {
		q.payer = payer
		h.charge(payer, forMessages, h.weight(msg))
	}
	q.holders++
	h.charge(q.payer, forMessages, itemMemory)
	h.messages[&msg[0]], h.peak = q, max(h.peak, len(h.messages))
}

// letGo undoes a hold.
func (h *Host) letGo(msg []byte) {
	q := h.messages[&msg[0]]
	h.charge(q.payer, forMessages, -itemMemory)
	if q.holders--; q.holders > 0 {
		h.messages[&msg[0]] = q
		return
	}
	h.charge(q.payer, forMessages, -h.weight(msg))
	delete(h.messages, &msg[0])
	delete(h.pages, &msg[0])

	const small = 256
	if h.peak > small && len(h.messages) < h.peak/4 { // a map never shrinks by itself
		h.messages, h.peak = maps.Collect(maps.All(h.messages)), len(h.messages)
	}
}

// A keeper is a Host as one seat's link sees it.
type keeper struct {
	*Host
	seat *seat
}

func (k keeper) Hold(msg []byte) { k.holdFor(k.seat, k.seat.tab, msg) }

func (k keeper) Release(msg []byte) { k.letGoFor(k.seat, msg) }

// Spare goes by the room's share alone. A member at its own must still be heard, or it would never learn why it is refused.
func (k keeper) Spare(n int) bool {
	k.weighLink(k.seat)
	spare := k.roomFor(int64(n)) && k.seat.tab.inbox+int64(n) <= k.Account.Limit()/2
	if spare { // it counts at once, or all who wait would be promised the same memory
		k.seat.tab.inbox, k.charged = k.seat.tab.inbox+int64(n), k.charged+int64(n)
	}
	k.seat.starved = k.seat.starved || !spare
	return spare
}

// Declines has a commit refused unread. Working on it would take several times the memory
// that is lacking, and while it waited, so would the commits after it that free some.
func (k keeper) Declines(s link.Stream, kind byte) bool {
	declines := s == link.Stored && kind == wire.MsgCommit
	k.seat.starved = k.seat.starved && !declines
	return declines
}

// holdFor is hold for one of a seat's queues.
func (h *Host) holdFor(s *seat, payer *tab, msg []byte) {
	h.hold(payer, msg)
	s.tab.backlog += int64(len(msg)) + itemMemory
}

func (h *Host) letGoFor(s *seat, msg []byte) {
	h.letGo(msg)
	s.tab.backlog -= int64(len(msg)) + itemMemory
}

// congested reports whether a member's next message must wait for its earlier ones to be
// delivered. It never waits for a member who is out of reach: what cannot be kept for one of those is dropped.
func (h *Host) congested(now time.Duration, s *seat) bool {
	limit := h.short(s.tab, s.tab.held[forMessages], 0)
	if limit == "" || s.parting || !slices.ContainsFunc(h.order, (*seat).receiving) {
		return false
	}
	h.warnShort(now, s, limit, "so what this member sends is being slowed")
	return true
}

// receiving reports whether a backlog is on its way to a member who is in reach.
func (s *seat) receiving() bool { return s.inReach() && s.tab.backlog > modest }

func (s *seat) inReach() bool { return !s.member.Away && !s.stalled }

// A backlog has stalled if its member acknowledges none of it in stallAfter. An honest link may be very slow.
const stallAfter = 10 * time.Second

// draining is how a seat's backlog is getting on.
type draining struct {
	drainedAt time.Duration // zero until the seat's first tick
	drained   uint64        // what its link had had acknowledged by then
	stalled   bool
}

// watchBacklog treats a member who is heard from, but takes nothing, like one who is Away: nobody waits for it, and in
// the end it loses its seat, since nothing else frees what others pay for on its link. An outbox can be dropped instead.
func (h *Host) watchBacklog(now time.Duration, s *seat) {
	l := s.peer.Link
	acked := l.Acknowledged()
	awaitsStore := s.outbox.Len() > 0 && s.outbox.At(0).batch > h.safe && l.Drained()
	if s.drainedAt == 0 || s.tab.backlog <= modest || acked != s.drained || awaitsStore || s.member.Away || now < h.graceUntil {
		s.drainedAt, s.drained = now, acked
	}
	overdue := now - s.drainedAt - stallAfter
	if s.stalled = overdue > 0; overdue > h.SeatTime && s.outbox.Len() == 0 {
		h.dismiss(s)
	}
}

// noticeStarving tells a member whose link has been refused memory.
func (h *Host) noticeStarving(now time.Duration, s *seat) {
	if s.starved {
		s.starved = false
		h.warnShort(now, s, wire.LimitRoomMemory, "so this member's large messages have to wait")
	}
}

func (h *Host) warnShort(now time.Duration, s *seat, limit, outcome string) {
	h.warn(now, s, limit, func() string { return h.shortage(s.tab, limit) + ", " + outcome })
}
