package host

import (
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
)

// letterCost is added to a message's length, for the memory that holds it.
const letterCost = 48

// mail fills and empties the viewers' outboxes. The host decides on what has been proposed,
// and posts the outcome at once, but nothing leaves until all before it is on disk.
type mail struct {
	*room
	accounts *accounts
	saver    *saver
	objects  *objects
	matches  *matches
}

// An outbox holds what waits for a viewer's stored stream.
type outbox struct {
	letters ring.Queue[letter]
	syncID  uint64 // of the viewer's last MsgSync
	// posted is the cost of the letters, and allowed what downloads add to the limit on that.
	posted, allowed int
	// missed is set once it has overflowed, until the link has room for a whole download.
	missed bool
	// awaited is set if the member is held up until its mail comes. Others' mail waits for the tick in a large room.
	awaited bool
	// news is the place on the link of the last letter that was not an empty turn, once that is sent.
	news uint64
}

type letter struct {
	msg   []byte
	batch uint64 // that must be safe first
}

// post queues a message that an account pays for, or gives up on an outbox that has grown too long.
func (m *mail) post(v *viewer, payer *account, msg []byte) {
	box := &v.outbox
	box.posted += len(msg) + letterCost
	switch {
	case box.missed:
	case box.posted > m.limit(v, payer, msg):
		m.drop(v)
		if box.missed = true; v.seat.member.Trusted() {
			v.seat.dismiss() // its ledger may be waiting for one of those
		}
	default:
		m.accounts.holdFor(v, payer, msg)
		box.letters.Push(letter{msg, m.saver.batchOfNow()})
		if !m.matches.idling {
			box.news = v.peer.Link.Sent(link.Stored) + uint64(box.letters.Len())
		}
	}
}

// limit is the most that an outbox may cost with one more message in it.
func (m *mail) limit(v *viewer, payer *account, msg []byte) int {
	switch {
	case v.inReach():
		return link.MaxQueued + v.outbox.allowed
	case m.accounts.short(payer, payer.held[forMessages], int64(len(msg))) != "":
		return 0
	}
	return min(link.MaxQueued, m.objects.table.Size()+slack) + v.outbox.allowed // beyond that a download is the shorter
}

func (m *mail) postSynced(v *viewer) {
	m.post(v, v.account, wire.Numbered(wire.MsgSynced, v.outbox.syncID))
}

// postDownload posts a standpoint's objects, which are not held against the member, however many they are.
func (m *mail) postDownload(v *viewer, of object.Standpoint, msgs [][]byte) {
	a, size := m.accounts, 0
	for _, msg := range msgs {
		size += len(msg) + letterCost
	}
	if v.seat.member.Trusted() { // it is sent those of all its players
		size += v.outbox.allowed
	}
	v.outbox.allowed = max(v.outbox.allowed, size)
	for _, msg := range msgs {
		if msg[0] == wire.MsgPage {
			a.sharePage(of, msg)
		}
		a.hold(&a.common, msg) // so that release forgets a page that is not queued
		m.post(v, &a.common, msg)
		a.release(msg)
	}
}

func (m *mail) drop(v *viewer) {
	for v.outbox.letters.Len() > 0 {
		m.accounts.releaseFor(v, v.outbox.letters.Pop().msg)
	}
}

// feed gives the link what may leave, and reports whether there was any. A viewer who has missed some starts afresh.
func (m *mail) feed(v *viewer) (fed bool) {
	if v.away() {
		return false
	}
	l, box, letters := v.peer.Link, &v.outbox, &v.outbox.letters
	if box.missed && !v.stalled && l.Queued(link.Stored) < link.MaxQueued/2 {
		*box = outbox{syncID: box.syncID}
		m.matches.Unfollow(v.id)
		m.post(v, v.account, []byte{wire.MsgMissed})
		m.objects.sendAll(v)
		m.postSynced(v)
	}
	for letters.Len() > 0 && letters.At(0).batch <= m.saver.safe && l.Send(link.Stored, letters.At(0).msg) {
		msg := letters.Pop().msg
		box.posted -= len(msg) + letterCost
		m.accounts.releaseFor(v, msg)
		fed = true
	}
	if letters.Len() == 0 {
		box.allowed = 0
	}
	if fed && (box.awaited || m.small()) {
		box.awaited = false
		l.Push() // a loss is then found, and made good, sooner
	}
	return fed
}

// hasRoom reports whether there is room for the outcome of a member's next commit or order.
// One that is small, and the member's only one, does not wait for another's burst.
func (m *mail) hasRoom(v *viewer, msg []byte) bool {
	smallAndAlone := v.outbox.posted == 0 && len(msg) <= modest
	return v.outbox.posted < maxUnsaved+v.outbox.allowed && (m.saver.unsavedSize < maxUnsaved || smallAndAlone)
}
