package host

import (
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
	"github.com/warren/warren/internal/core/room/turn"
)

const (
	// letterCost is added to a message's length, for the memory that holds it.
	letterCost = 48
	// A member's requests wait while maxUnsaved bytes wait for the store, or as
	// many for that member. So a burst is slowed to the pace of the disk and the link.
	maxUnsaved = 4 << 20
)

// mail is a seat's stored stream. The host decides on what has been proposed, and
// posts the outcome at once, but nothing leaves until all before it is on disk.
type mail struct {
	outbox ring.Queue[letter]
	syncID uint64 // of its last MsgSync
	// posted is the cost of the outbox, and allowed what downloads add to its limit.
	posted, allowed int
	// missed is set once the outbox has overflowed, until the link has room for a whole download.
	missed bool
	// waiting is set if the member is held up until its mail comes. Others' mail waits for the tick in a large room.
	waiting bool
	// news is the place on the link of the last letter that was not an empty turn, once that is sent.
	news uint64
}

type letter struct {
	msg   []byte
	batch uint64 // that must be safe first
}

// post queues a message that a tab pays for.
func (h *Host) post(s *seat, payer *tab, msg []byte) {
	limit := link.MaxQueued + s.allowed
	switch {
	case s.inReach() || s.missed:
	case h.short(payer, payer.held[forMessages], int64(len(msg))) != "":
		limit = 0
	default:
		limit = min(limit, h.objects.Size()+slack+s.allowed) // beyond that a download is the shorter
	}
	switch s.posted += len(msg) + letterCost; {
	case s.missed:
	case s.posted > limit:
		h.dropMail(s)
		s.missed = true
	default:
		h.holdFor(s, payer, msg)
		s.outbox.Push(letter{msg, h.batchOfNow()})
		if !h.idling {
			s.news = s.peer.Link.Sent(link.Stored) + uint64(s.outbox.Len())
		}
	}
}

func (h *Host) dropMail(s *seat) {
	for s.outbox.Len() > 0 {
		h.letGoFor(s, s.outbox.Pop().msg)
	}
}

// postDownload posts messages that are not held against the member, however many they are.
func (h *Host) postDownload(s *seat, msgs [][]byte) {
	size := 0
	for _, msg := range msgs {
		size += len(msg) + letterCost
	}
	s.allowed = max(s.allowed, size)
	for _, msg := range msgs {
		if msg[0] == wire.MsgPage {
			h.sharePage(s, msg)
		}
		h.hold(&h.common, msg) // so that letGo forgets a page that is not queued
		h.post(s, &h.common, msg)
		h.letGo(msg)
	}
}

// feed gives the link what may leave, and reports whether there was any.
func (h *Host) feed(s *seat) (fed bool) {
	l := s.peer.Link
	if s.member.Away {
		return false
	}
	if s.missed && !s.stalled && l.Queued(link.Stored) < link.MaxQueued/2 {
		s.mail = mail{syncID: s.syncID}
		h.matches.Unfollow(s.id)
		h.post(s, s.tab, []byte{wire.MsgMissed})
		h.sendAllObjects(s)
		h.post(s, s.tab, wire.Numbered(wire.MsgSynced, s.syncID))
	}
	for s.outbox.Len() > 0 && s.outbox.At(0).batch <= h.safe && l.Send(link.Stored, s.outbox.At(0).msg) {
		msg := s.outbox.Pop().msg
		s.posted -= len(msg) + letterCost
		h.letGoFor(s, msg)
		fed = true
	}
	if s.outbox.Len() == 0 {
		s.allowed = 0
	}
	if fed && (s.waiting || len(h.order) <= promptRoom) {
		s.waiting = false
		l.Push() // a loss is then found, and made good, sooner
	}
	return fed
}

// readStored takes a member's commits and orders, as far as there is room for their outcomes.
func (h *Host) readStored(now time.Duration, s *seat) {
	l := s.peer.Link
	for msg := l.Peek(link.Stored); msg != nil && !s.replaced && h.mayStore(s, msg); msg = l.Peek(link.Stored) {
		var err error
		switch {
		case h.congested(now, s) || msg[0] != wire.MsgCommit && h.ordersWait(now, s) || !h.allowMessage(now, s):
			return
		case msg[0] != wire.MsgCommit && h.snapshotWaits(now, s, msg):
			return
		case l.Declined(link.Stored):
			h.declineCommit(s, msg)
		case msg[0] == wire.MsgCommit:
			var wait bool
			if wait, err = h.commit(now, s, msg); wait {
				return
			}
		case msg[0] >= wire.FirstTurnMsg && msg[0] <= wire.LastTurnMsg:
			err = h.matches.Receive(now, turn.Player{ID: s.id, Block: s.member.Block, Zone: s.member.Zone, Epoch: s.member.Epoch}, msg)
			if len(msg) > modest { // it may be a snapshot
				h.inMatches = int64(h.matches.Memory())
			}
		}
		if err != nil {
			h.Drops[wire.DropMalformed]++
			h.denounce(now, s, 0, guard.BadValue)
		}
		l.Pop(link.Stored)
	}
}

// declineCommit answers a commit of which there was memory for only the start.
func (h *Host) declineCommit(s *seat, start []byte) {
	c, _ := object.ParseCommit(start, h.Schema, func(int) error { return nil }) // it fails after the numbers
	if c.Round == s.round && c.Number == s.commits+1 {
		h.unreserve(s)
		h.refused(wire.LimitRoomMemory)
		h.rewind(s, wire.Errorf(wire.ErrRefused, "%s", h.shortage(s.tab, wire.LimitRoomMemory)))
	}
}

// mayStore reports whether there is room for the outcome of a member's next request.
// One that is small, and the member's only one, does not wait for another's burst.
func (h *Host) mayStore(s *seat, msg []byte) bool {
	return s.posted < maxUnsaved+s.allowed && (h.unsavedSize < maxUnsaved || s.posted == 0 && len(msg) <= modest)
}

// ordersWait reports whether a member has as many orders waiting for a turn as there is memory for.
func (h *Host) ordersWait(now time.Duration, s *seat) bool {
	h.weighLink(s)
	limit := h.short(s.tab, int64(h.matches.Queued(s.id)), 0)
	if limit != "" {
		h.warnShort(now, s, limit, "so this member's orders are being slowed")
	}
	return limit != ""
}

// turnOut is a Host as its matches see it.
type turnOut Host

func (o *turnOut) Store(entry []byte) { (*Host)(o).save(turnEntry(entry)) }

func (o *turnOut) Send(to wire.MemberID, msg []byte) {
	h := (*Host)(o)
	if s := h.seats[to]; s != nil {
		h.post(s, &h.common, msg)
		if s.waiting = true; h.batchOfNow() <= h.safe && !s.missed && h.feed(s) {
			h.schedule(s)
		}
	}
}
