package host

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/due"
	"github.com/warren/warren/internal/core/proto/prefetch"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// viewers owns the list of those who are sent anything, starts their links, and sends their packets.
type viewers struct {
	*room
	accounts *accounts
	meter    *meter
	players  *players

	all    []*viewer // in order of joining
	agenda due.Heap[*viewer]
	buf    []byte // for the packet that is being sent
}

func (vs *viewers) add(s *seat) *viewer {
	v := &viewer{id: s.id, seat: s, account: s.account, agenda: &vs.agenda, footprint: new(prefetch.List)}
	vs.all = append(vs.all, v)
	v.due.Value = v
	vs.agenda.Set(&v.due, 0)
	return v
}

func (vs *viewers) remove(v *viewer) {
	vs.all = slices.DeleteFunc(vs.all, func(other *viewer) bool { return other == v })
	vs.agenda.Remove(&v.due)
}

// deadline is when the first of them is due.
func (vs *viewers) deadline() time.Duration {
	if first := vs.agenda.First(); first != nil {
		return first.At
	}
	return wire.Forever
}

// startLink gives a viewer a fresh link, which begins with the ledger's state.
func (vs *viewers) startLink(now time.Duration, v *viewer, state []byte, sink replica.Sink, brief func(time.Duration, []byte)) {
	interval := vs.Settings.Interval()
	o := replica.Options{
		Link:     link.Options{AckDelay: replica.AckDelay(interval), PeerAckDelay: replica.AckDelay(interval), Stamps: true, Account: linkAccount{vs.accounts, v}},
		Interval: interval, FarEvery: vs.Settings.FarEvery, Viewer: v.id,
	}
	if o.Link.Brief = brief; !vs.shape.forwardsEntities {
		o.Link.AckDelay, o.Snapshot = link.Keepalive, true
	}
	v.peer = replica.NewPeer(now, vs.Schema, sink, o)
	v.peer.Measure(vs.meter.in, vs.meter.out)
	if vs.shape.linksMembers && !v.seat.member.RelayOnly {
		for _, url := range vs.ICEServers {
			v.peer.Link.Send(link.Control, append([]byte{wire.MsgICEServer}, url...))
		}
	}
	if v.seat.member.Trusted() {
		for _, m := range vs.ledger.Announced.Members() {
			v.tellSubject(m.ID, vs.players.subjects[m.ID])
		}
	}
	v.peer.Link.Send(link.Control, state)
	if reigns := vs.reigns.Marshal(now); reigns != nil && vs.shape.linksMembers {
		v.peer.Link.Send(link.Control, reigns)
	}
}

// send sends the packets that are due on a viewer's link.
func (vs *viewers) send(now time.Duration, v *viewer) {
	if v.conn == nil {
		return
	}
	l, path := v.peer.Link, v.conn.route
	if on := path.OnDatagrams(); on != v.onDatagrams {
		v.onDatagrams = on
		l.Moved()
	}
	for p := l.Next(now, vs.buf); p != nil; p = l.Next(now, vs.buf) {
		path.Send(now, p)
	}
	path.Advance(now)
}

// broadcast tells every viewer of a record, behind the rulings that came before it.
func (vs *viewers) broadcast(r ledger.Record) {
	msg, endsHolder := r.Marshal(), r.Op == ledger.Left || r.Op == ledger.Rejoined
	vs.accounts.hold(&vs.accounts.common, msg)
	defer vs.accounts.release(msg)
	for _, v := range vs.all {
		l := v.peer.Link
		if sent := l.Sent(link.Events); endsHolder && l.Delivered(link.Events) < sent {
			l.Send(link.Control, wire.Numbered(wire.MsgAwaitEvents, sent)) // the holder's last events come first
		}
		if v.flush(); r.Op == ledger.Joined || r.Op == ledger.Rejoined {
			v.tellSubject(r.Member.ID, vs.players.subjects[r.Member.ID])
		}
		if !l.Send(link.Control, msg) {
			v.seat.dismiss() // it can never again follow the ledger
		}
		if vs.small() || v.seat.member.Trusted() {
			v.push()
		}
	}
}

// relay passes a packet between two members of a mesh, unread.
func (vs *viewers) relay(now time.Duration, from *seat, frame []byte) {
	holder, packet, err := wire.ParseRelay(frame)
	switch to := vs.seatOf(holder); {
	case err != nil:
		vs.Drops[wire.DropMalformed]++
	case to == nil || to == from:
		vs.Drops[wire.DropStranger]++
	case to.viewer.conn != nil:
		vs.meter.relayed += uint64(len(frame))
		to.viewer.conn.route.Send(now, append(wire.AppendRelay(vs.buf, from.member.Holder()), packet...))
	}
}
