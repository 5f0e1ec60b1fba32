package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/net/route"
	"github.com/warren/warren/internal/core/proto/wire"
)

// links holds the link to the server and, in a mesh, one to each other member. It
// moves their packets, and knows which are in reach and which are catching up.
type links struct {
	seat    *seat
	news    *news
	session *session
	directs *directs
	// see is given each replica that a link has changed.
	see func(now time.Duration, from *remote, r *replica.Replica, news replica.News)
	// brief is given each of those.
	brief func(now time.Duration, from *remote, msg []byte)

	server *remote   // nil until the first welcome
	all    []*remote // the server, and then the peers in order of joining
	parted []*remote // peers who have left, with events still unread
	view   replica.View

	now         time.Duration // at the last advance
	onDatagrams bool          // as the server's link knows
	unpushed    bool          // something has been queued that leaves with the next flush
	released    bool          // something is ready to leave
	buf         []byte
}

func (ls *links) peers() []*remote { return ls.all[1:] }

// peer returns the link to a member, or nil.
func (ls *links) peer(id wire.MemberID) *remote {
	for _, r := range ls.peers() {
		if r.id == id {
			return r
		}
	}
	return nil
}

// toward returns the link on which a member is reached, or nil.
func (ls *links) toward(id wire.MemberID) *remote {
	if ls.seat.shape.hasPeers() {
		return ls.peer(id)
	}
	return ls.server
}

// current reports whether a link has not ended.
func (ls *links) current(r *remote) bool { return slices.Contains(ls.all, r) }

func (ls *links) add(now time.Duration, id wire.MemberID) *remote {
	r := &remote{id: id}
	ls.open(now, r)
	ls.all = append(ls.all, r)
	return r
}

func (ls *links) open(now time.Duration, r *remote) {
	interval := ls.seat.settings.Interval()
	o := replica.Options{
		Link:     link.Options{AckDelay: replica.AckDelay(interval), PeerAckDelay: replica.AckDelay(interval)},
		Interval: interval, FarEvery: ls.seat.settings.FarEvery, Viewer: r.id,
	}
	o.Link.Brief = func(now time.Duration, msg []byte) { ls.brief(now, r, msg) }
	if !r.isPeer() {
		ls.seat.shape.tuneServerLink(&o)
	}
	r.Peer = replica.NewPeer(now, ls.seat.schema, func(now time.Duration, e *replica.Replica, news replica.News) { ls.see(now, r, e, news) }, o)
}

// restartServer gives the server a fresh link, and forgets what was known of the last.
func (ls *links) restartServer(now time.Duration) {
	r := &remote{syncID: ls.server.syncID, restarts: ls.server.restarts + 1}
	ls.server, ls.all[0] = r, r
	ls.open(now, r)
	ls.fallBehind(r)
	if ls.seat.shape.serverHasViews() {
		r.SetView(ls.view)
	}
}

// remove ends the link to a peer. Its unread events are kept, unless too many peers' are already.
func (ls *links) remove(now time.Duration, id wire.MemberID) (lostEvents bool) {
	r := ls.peer(id)
	if r == nil {
		return false
	}
	ls.directs.hangUp(now, r)
	ls.all = slices.DeleteFunc(ls.all, func(other *remote) bool { return other == r })
	if r.Unread() && len(ls.parted) < wire.MaxMeshSeats {
		ls.parted = append(ls.parted, r)
		return false
	}
	return r.Unread()
}

func (ls *links) hangUpDirects() {
	for _, r := range ls.all {
		ls.directs.hangUp(ls.now, r)
	}
}

func (ls *links) setView(v replica.View) (changed bool) {
	if v == ls.view {
		return false
	}
	ls.view = v
	for _, r := range ls.all {
		if r.together || ls.seat.shape.serverHasViews() {
			r.SetView(v)
		}
	}
	return true
}

// serverHeard is when the server's last packet came.
func (ls *links) serverHeard() time.Duration {
	if ls.server == nil {
		return 0
	}
	return ls.server.Link.Heard()
}

// serverHadFor is for how long the server has had what was sent at a time: since then, on this connection, until it was last heard.
func (ls *links) serverHadFor(sent time.Duration) time.Duration {
	return ls.serverHeard() - max(sent, ls.session.since)
}

// present reports whether a remote is believed to be in reach. A peer that has
// lost the server may still be heard directly.
func (ls *links) present(r *remote) bool {
	return !r.isPeer() || !r.member.Away || r.path.Works(ls.now)
}

// cutOff follows the loss of the server: every link falls behind, unless it has a direct path.
func (ls *links) cutOff(now time.Duration) {
	for _, r := range ls.all {
		// What has come without the server came directly, though a lost probe may have left that path unproved.
		heard := ls.session.offline && r.isPeer() && now-r.Link.Heard() < wire.AwayAfter
		if !heard && !r.path.Works(now) {
			ls.fallBehind(r)
		}
	}
}

// fallBehind makes whatever comes next from a remote count as catching up.
func (ls *links) fallBehind(r *remote) {
	if ls.seat.joined {
		r.syncID++
		r.behind, r.asked, r.behindSince = true, false, r.syncID
	}
}

// reconnected wakes every link, now that there is a relay again.
func (ls *links) reconnected(now time.Duration) {
	for _, r := range ls.all {
		r.Link.Hail(now)
		// Losing the server and a direct path together points to a new address.
		if r.path.IsOpen() && now-r.path.QuietSince() > wire.AwayAfter {
			ls.directs.broken(now, r)
		}
	}
}

// unwrap returns the sender and the packet of a relayed frame, or nil if it holds none.
func (ls *links) unwrap(now time.Duration, frame []byte) (*remote, []byte) {
	holder, packet, err := wire.ParseRelay(frame)
	if frame[0] != wire.FrameRelay || err != nil {
		ls.seat.drops[wire.DropMalformed]++
		return nil, nil
	}
	for _, r := range ls.peers() {
		if r.member.Holder() != holder {
			continue
		}
		if len(packet) == 1 && packet[0] == wire.FrameQuiet {
			r.path.Complaint(now)
			ls.directs.probe(r)
			return nil, nil
		}
		r.spent.Add(route.Stats{BytesIn: uint64(len(packet)), PacketsIn: 1})
		return r, packet
	}
	ls.seat.drops[wire.DropStranger]++
	return nil, nil
}

// receive gives a link a packet. The first after falling behind is answered with a Sync.
func (ls *links) receive(now time.Duration, from *remote, packet []byte) {
	if ls.session.offline && now-from.Link.Heard() >= wire.AwayAfter {
		ls.fallBehind(from)
	}
	if err := from.Receive(now, packet); err != nil {
		if cause := replica.Cause(err); cause == wire.DropMalformed {
			ls.news.violated(now, from, cause, 0, guard.BadValue)
		} else {
			ls.seat.drops[cause]++
		}
	}
	if from.behind && !from.asked {
		from.askToSync(now)
	}
}

// advance sends the packets that are due.
func (ls *links) advance(now time.Duration) {
	for _, r := range ls.all {
		if now >= ls.directs.deadline(r) {
			ls.directs.advance(now, r, ls.buf)
		}
		if ls.canSend(r) {
			ls.send(now, r)
		}
	}
	if route := ls.session.route; route != nil {
		route.Advance(now)
		if route.OnDatagrams() != ls.onDatagrams {
			ls.onDatagrams = !ls.onDatagrams
			ls.server.Link.Moved()
		}
	}
}

func (ls *links) deadline() time.Duration {
	at := wire.Forever
	if ls.session.route != nil {
		at = ls.session.route.Deadline()
	}
	for _, r := range ls.all {
		at = min(at, ls.directs.deadline(r))
		if ls.canSend(r) {
			at = min(at, r.Link.Deadline())
		}
	}
	return at
}

// canSend holds a link that has no path, and a link to a newcomer until that has spoken.
func (ls *links) canSend(r *remote) bool {
	hasPath := ls.session.route != nil || r.path.IsOpen()
	return hasPath && (!r.isPeer() || ls.directs.isSenior(r) || r.Link.Newest() != 0)
}

func (ls *links) send(now time.Duration, r *remote) {
	head := ls.buf
	if r.isPeer() {
		head = wire.AppendRelay(head, r.member.Holder())
	}
	direct, relay := ls.directs.choosePaths(now, r)
	for frame := r.Link.Next(now, head); frame != nil; frame = r.Link.Next(now, head) {
		if direct {
			ls.session.Directs.Send(r.id, frame[len(head):])
		}
		if relay && ls.session.route != nil {
			ls.session.route.Send(now, frame)
			r.spent.Add(route.Stats{BytesOut: uint64(len(frame) - len(head)), PacketsOut: 1})
		}
	}
}

// sendEvent queues an event, which leaves with the next flush.
func (ls *links) sendEvent(now time.Duration, r *remote, msg []byte, unreliable bool) {
	if !r.SendEvent(now, ls.seat.id, msg, unreliable) {
		ls.seat.drops[wire.DropBacklog]++
	} else if !unreliable {
		r.lastEvent = r.Link.Sent(link.Events)
	}
	ls.unpushed = true
}

// release lets what is queued for the server leave with the next advance, and asks for no prompt ack.
func (ls *links) release() {
	ls.server.Release()
	ls.released = true
}

// flush makes what is queued leave with the next advance, and reports whether there was anything.
func (ls *links) flush() bool {
	for _, r := range ls.all {
		if ls.unpushed && !r.Link.Drained() {
			r.Push()
		}
	}
	some := ls.unpushed || ls.released
	ls.unpushed, ls.released = false, false
	return some
}

// drain hurries the links in reach, and reports whether all that was sent on them has arrived.
func (ls *links) drain() bool {
	drained := true
	for _, r := range ls.all {
		if ls.present(r) && !r.Drained() {
			r.Push()
			drained = false
		}
	}
	return drained
}

func (ls *links) undelivered() bool {
	for _, r := range ls.all {
		if ls.present(r) && r.Link.Delivered(link.Events) < r.lastEvent {
			return true
		}
	}
	return false
}

// busy reports whether anything is under way with a remote that is in reach.
func (ls *links) busy(inReach func(wire.MemberID) bool) bool {
	for _, r := range ls.all {
		// Without the server, a peer's events may wait for the ledger, and its entry to the zone with them.
		stuck := !inReach(0) || r.isPeer() && r.member.Away
		receiving := !stuck && (r.behind || r.Unread())
		listening := !r.isPeer() || r.here == r.member.Epoch
		if inReach(r.id) && (receiving || listening && !r.Current()) {
			return true
		}
	}
	return false
}
