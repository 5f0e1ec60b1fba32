// Package replica brings one viewer up to date with a zone's entities.
//
// There is one idea: everything is sent as a change from what the viewer has
// acknowledged, and is due again until it has been. That covers joining, loss
// and a blocked path alike, and what is sent is always the newest value.
// docs/replication.md specifies the bits.
package replica

import (
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Options say what a Peer is to send.
type Options struct {
	Link     link.Options
	Interval time.Duration // between ticks
	FarEvery int           // or wire.Never

	// Viewer is the member at the other end, whose own entities are left out.
	Viewer wire.MemberID
	// Blind is for a viewer with nothing in view, not even unscoped kinds.
	Blind bool
	// Snapshot sends the entities that are there at the start, once each, and
	// later their despawns: an owner cannot tell a newcomer of one that came before they met.
	Snapshot bool
	// ReadsSnapshot is for the other end of that. It skips the state in a repeat, which may be newer than the owner's first.
	ReadsSnapshot bool
}

// AckDelay lets an ack wait for the next tick's packet, even if that is a little late.
func AckDelay(interval time.Duration) time.Duration {
	return max(40*time.Millisecond, min(interval*7/4, link.Keepalive))
}

// A Peer is one end of a link, with entities and events going both ways. It is
// not safe for concurrent use.
type Peer struct {
	Link *link.Link

	out  sender
	in   receiver
	view viewExchange

	controlRead uint64        // messages
	awaited     uint32        // the handle that the event stream last waited for
	gapped      bool          // the last event was dropped, and the other end has been told
	syncAt      time.Duration // when to answer request syncID
	syncID      uint64
	awaitsUntil time.Duration // when a MsgAwaitEvents at the head of the control stream is given up
}

const awaitEventsFor = time.Second

// NewPeer returns a peer that sends nothing until Serve, and passes what it receives to sink.
func NewPeer(now time.Duration, s *schema.Schema, sink Sink, o Options) *Peer {
	p := &Peer{syncAt: wire.Forever}
	p.Link = link.New(now, (*cargo)(p), o.Link)
	p.out = sender{options: o, link: p.Link}
	p.in = receiver{schema: s, sink: sink, once: o.ReadsSnapshot}
	return p
}

// Serve starts sending a zone in place of any other, to a viewer who entered
// its own zone in an epoch. Tick must then be called in each of the zone's ticks.
func (p *Peer) Serve(now time.Duration, z *world.Zone, tick wire.Tick, epoch wire.Epoch) {
	p.serve(now, z, tick, epoch, true)
}

// Resume is Serve for a viewer who had the zone over an earlier link. It is sent no entity while that is Stored.
func (p *Peer) Resume(now time.Duration, z *world.Zone, tick wire.Tick, epoch wire.Epoch) {
	p.serve(now, z, tick, epoch, false)
}

// Recovered tells such a viewer, once it holds all that has been queued so far, that nothing is Stored any more.
func (p *Peer) Recovered() { p.mark(wire.MsgRecovered, 0) }

func (p *Peer) serve(now time.Duration, z *world.Zone, tick wire.Tick, epoch wire.Epoch, stored bool) {
	p.Link.Insist(link.Control, binary.AppendUvarint(wire.Numbered(wire.MsgServing, uint64(epoch)), uint64(p.out.handles)))
	p.out.start(z, tick, stored)
	p.out.refill(now)
}

// Served tells the viewer, once it holds all that has been queued so far, that it has its zone.
func (p *Peer) Served(epoch wire.Epoch) { p.mark(wire.MsgServed, uint64(epoch)) }

// Spawns counts the entities that have been queued on the link.
func (p *Peer) Spawns() uint64 { return uint64(p.out.handles) }

// Holds reports whether so many of the other end's have come.
func (p *Peer) Holds(spawns uint64) bool { return uint64(p.in.whole) >= spawns }

// Pause holds back entities, and with them the events that wait for one, until it is called with false.
func (p *Peer) Pause(paused bool) { p.out.paused = paused }

// Serving takes a MsgServing: it forgets the zone before, and returns the epoch.
func (p *Peer) Serving(msg []byte) wire.Epoch {
	epoch, handle := wire.Numbers(msg)
	p.in.cut(uint32(handle))
	return wire.Epoch(epoch)
}

// Replicas returns the entities that the other end is sending, oldest first.
func (p *Peer) Replicas() []*Replica {
	all := slices.AppendSeq(slices.Clone(p.in.unplaced), maps.Values(p.in.replicas))
	slices.SortFunc(all, func(a, b *Replica) int { return cmp.Compare(a.Handle, b.Handle) })
	return all
}

// View is what the other end is looking at, if it has said.
func (p *Peer) View() View { return p.view.theirs }

// SendControl queues a control message behind a member's spawns, and reports whether there was room.
func (p *Peer) SendControl(from wire.MemberID, msg []byte) bool {
	if handle := p.out.spawnsBy(from); handle > 0 && p.Link.Fits(link.Control, len(msg)) {
		p.Link.Insist(link.Control, wire.Numbered(wire.MsgAwaitSpawns, uint64(handle)))
	}
	return p.Link.Send(link.Control, msg)
}

// ReadControl passes take each message of the control stream that is not waiting
// for a spawn or an event. A message for which take returns false stays at the head.
func (p *Peer) ReadControl(take func(msg []byte) bool) {
	for msg := p.Link.Peek(link.Control); msg != nil; msg = p.Link.Peek(link.Control) {
		switch msg[0] {
		case wire.MsgAwaitSpawns:
			if wire.Number(msg) > uint64(p.in.whole) {
				return
			}
		case wire.MsgAwaitEvents:
			// The order is a courtesy, for which the ledger must not wait out a long message.
			p.awaitsUntil = cmp.Or(p.awaitsUntil, p.in.now+awaitEventsFor)
			if wire.Number(msg) > p.Link.Received(link.Events) && p.in.now < p.awaitsUntil {
				return
			}
			p.awaitsUntil = 0
		default:
			if !take(msg) {
				return
			}
		}
		p.Link.Pop(link.Control)
		p.controlRead++
	}
}

// Tick decides what to send for a tick.
func (p *Peer) Tick(now time.Duration, tick wire.Tick) {
	p.view.tick()
	p.out.runTick(now, tick, p.view.theirs)
	if now >= p.syncAt {
		p.syncAt = wire.Forever
		p.mark(wire.MsgSynced, p.syncID)
	}
	p.Link.Release()
}

// Push makes queued messages leave now, with the spawns and state that came before them.
func (p *Peer) Push() {
	p.out.planEarly()
	p.Link.Push()
}

// Release is Push for a sender that is in no hurry for the ack.
func (p *Peer) Release() {
	p.out.planEarly()
	p.Link.Release()
}

// SetView tells the other end what this one is looking at.
func (p *Peer) SetView(v View) { p.view.set(v) }

// Receive takes a packet. After an error it counts as lost.
func (p *Peer) Receive(now time.Duration, packet []byte) error {
	p.in.now = now
	if p.in.controlWaits = p.out.options.Viewer == 0 && p.Link.Peek(link.Control) != nil; !p.in.controlWaits {
		p.in.unplaced = nil
	}
	err := p.Link.Receive(now, packet)
	for msg := p.Link.Peek(link.Bulk); msg != nil; msg = p.Link.Peek(link.Bulk) {
		p.Link.Pop(link.Bulk)
		// No later packet mentions the entity until this message is acknowledged,
		// so it takes its place in order from the newest packet so far.
		if bad := p.in.unpackBulk(msg, p.Link.Newest()); bad != nil {
			err = bad
		}
	}
	return err
}

// Cause names an error from Receive.
func Cause(err error) wire.Cause {
	switch {
	case errors.Is(err, link.ErrDuplicate):
		return wire.DropDuplicate
	case errors.Is(err, errOvertaken):
		return wire.DropOvertaken
	case errors.Is(err, link.ErrNoMemory):
		return wire.DropLimit
	}
	return wire.DropMalformed
}

// Drained reports whether the other end has acknowledged everything that is due to it.
func (p *Peer) Drained() bool { return p.settled() && p.Link.Drained() }

// Despawning reports whether the other end has yet to acknowledge the despawn of an entity whose term began before an epoch.
func (p *Peer) Despawning(before wire.Epoch) bool {
	p.out.readJournal()
	return slices.ContainsFunc(p.out.tombstones, func(g *tombstone) bool {
		return g.entity != nil && !g.entity.Withdrawn && g.entity.Epoch < before
	})
}

// Current is Drained, but also waits for motion that is out of view, and not for
// the stored stream, which a match never lets rest.
func (p *Peer) Current() bool {
	return p.settled() && p.Link.DrainedBefore(link.Stored) && !p.out.farPending()
}

func (p *Peer) settled() bool {
	return p.out.drained() && !p.view.unsettled() && p.syncAt == wire.Forever
}

// SendEvent queues an event from a member, behind that member's spawns, and
// reports whether there was room. In place of reliable events that are dropped
// the other end finds MsgGap. An unreliable one whose list of receivers
// overfills a packet goes reliably, and so does one at the start of a zone.
func (p *Peer) SendEvent(now time.Duration, from wire.MemberID, msg []byte, unreliable bool) bool {
	return p.sendEvent(now, from, msg, unreliable, p.Link.Fits(link.Events, len(msg)))
}

// SendModestEvent is SendEvent for a member who has next to nothing queued. It has room even when another has filled the queue.
func (p *Peer) SendModestEvent(now time.Duration, from wire.MemberID, msg []byte, unreliable bool) bool {
	return p.sendEvent(now, from, msg, unreliable, p.Link.FitsModest(link.Events, len(msg)))
}

// DropEvent is SendEvent with no room.
func (p *Peer) DropEvent(unreliable bool) {
	p.gapped = p.gapped || !unreliable && p.Link.Insist(link.Events, []byte{wire.MsgGap})
}

func (p *Peer) sendEvent(now time.Duration, from wire.MemberID, msg []byte, unreliable, fits bool) bool {
	served := p.Link.Delivered(link.Control) >= p.out.serving // or else the other end cannot tell which zone the spawns are in
	if unreliable && served && len(msg)+binary.MaxVarintLen32 <= link.MaxLoose {
		loose := binary.AppendUvarint(make([]byte, 0, len(msg)+2), uint64(p.out.spawnsBy(from)))
		return p.Link.SendLoose(now, append(loose, msg...))
	}
	if !fits {
		p.DropEvent(unreliable)
		return false
	}
	p.await(p.out.spawnsBy(from))
	p.gapped = false
	return p.Link.Insist(link.Events, msg)
}

func (p *Peer) await(handle uint32) {
	if handle > p.awaited && p.Link.Insist(link.Events, wire.Numbered(wire.MsgAwaitSpawns, uint64(handle))) {
		p.awaited = handle
	}
}

// Sync answers a MsgSync, after the ticks that it takes to send what piled up.
func (p *Peer) Sync(now time.Duration, id uint64) {
	p.syncAt, p.syncID = now+min(p.out.options.Interval, 100*time.Millisecond), id
}

// mark sends a numbered message on the event stream, behind every spawn and control message so far.
func (p *Peer) mark(kind byte, n uint64) {
	p.out.readJournal()
	p.await(p.out.handles)
	p.Link.Insist(link.Events, wire.Numbered(wire.MsgAwaitControl, p.Link.Sent(link.Control)))
	p.Link.Insist(link.Events, wire.Numbered(kind, n))
	p.Push()
}

// ReadEvents passes take each message of the event stream, and then each
// unreliable event, that is not waiting for a spawn. A message for which take
// returns false stays at the head of its queue.
func (p *Peer) ReadEvents(take func(msg []byte) bool) {
	for msg := p.Link.Peek(link.Events); msg != nil; msg = p.Link.Peek(link.Events) {
		var ready bool
		switch msg[0] {
		case wire.MsgAwaitSpawns:
			ready = wire.Number(msg) <= uint64(p.in.whole)
		case wire.MsgAwaitControl:
			ready = wire.Number(msg) <= p.controlRead
		default:
			ready = take(msg)
		}
		if !ready {
			break
		}
		p.Link.Pop(link.Events)
	}
	for msg := p.Link.PeekLoose(); msg != nil; msg = p.Link.PeekLoose() {
		handle, n := binary.Uvarint(msg)
		if n > 0 && n < len(msg) && msg[n] == wire.MsgEvent && (handle > uint64(p.in.whole) || !take(msg[n:])) {
			break
		}
		p.Link.PopLoose()
	}
}

// Unread reports whether any event is waiting.
func (p *Peer) Unread() bool { return p.Link.Peek(link.Events) != nil || p.Link.PeekLoose() != nil }

// cargo is a Peer as its link sees it.
type cargo Peer

func (c *cargo) Pending() bool { return c.view.due || c.out.pending() }

func (c *cargo) Pack(w *bits.Writer, seq uint64, limit int) {
	c.view.pack(w, seq)
	c.out.pack(w, seq, limit)
}

func (c *cargo) Unpack(r *bits.Reader, seq uint64) error {
	c.view.unpack(r, seq)
	return c.in.unpack(r, seq)
}

func (c *cargo) Settle(seq uint64, delivered bool) {
	c.view.settle(seq, delivered)
	c.out.settle(seq, delivered)
}
