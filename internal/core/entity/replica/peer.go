// Package replica brings one viewer up to date with a zone's entities.
//
// Only the newest values are ever sent, so joining, loss and a blocked path are all the same case.
// They go in two ways. Spawns, state and despawns go in batches, which all arrive and are applied
// in turn. Motion goes once, as a change from what the viewer has acknowledged, and is read after the batches that came before it.
// docs/internals/replication.md specifies the bits.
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
	awaited     uint64        // the change that the event stream last waited for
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
	p.in = receiver{schema: s, sink: sink, interval: o.Interval, replicas: map[uint32]*Replica{}}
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

// Unserve lets go of the zone, so that a change of Sight before the next Serve shows nothing more of it.
func (p *Peer) Unserve() {
	p.out.leaveZone()
	p.out.zone = nil
}

// Recovered tells such a viewer, once it holds all that has been queued so far, that nothing is Stored any more.
func (p *Peer) Recovered() {
	p.out.readJournal()
	p.out.look(p.view.theirs)
	p.out.reviewAll()
	p.mark(wire.MsgRecovered, 0)
}

func (p *Peer) serve(now time.Duration, z *world.Zone, tick wire.Tick, epoch wire.Epoch, stored bool) {
	p.out.start(z, tick, epoch, stored)
	p.out.refill(now)
}

// Served tells the viewer, once it holds all that has been queued so far, that it has its zone.
func (p *Peer) Served(epoch wire.Epoch) { p.mark(wire.MsgServed, uint64(epoch)) }

// Changes counts the spawns, changes and despawns that have been queued on the link.
func (p *Peer) Changes() uint64 { return p.out.noted }

// Holds reports whether so many of the other end's have come.
func (p *Peer) Holds(changes uint64) bool { return p.in.changes >= changes }

// Pause holds back entities, and with them the events that wait for one, until it is called with false.
func (p *Peer) Pause(paused bool) { p.out.paused = paused }

// Paused is what Pause was last given.
func (p *Peer) Paused() bool { return p.out.paused }

// Serving is the epoch that the other end gave to Serve, for the zone whose entities are coming.
func (p *Peer) Serving() wire.Epoch { return p.in.serving }

// Replicas returns those entities, oldest first.
func (p *Peer) Replicas() []*Replica {
	return slices.SortedFunc(maps.Values(p.in.replicas), func(a, b *Replica) int { return cmp.Compare(a.Handle, b.Handle) })
}

// View is what the other end is looking at, if it has said.
func (p *Peer) View() View { return p.view.theirs }

// SendControl queues a control message behind a member's changes, and reports whether there was room.
func (p *Peer) SendControl(from wire.MemberID, msg []byte) bool {
	if n := p.out.changesBy(from); n > 0 && p.Link.Fits(link.Control, len(msg)) {
		p.Link.Insist(link.Control, wire.Numbered(wire.MsgAwaitChanges, n))
	}
	return p.Link.Send(link.Control, msg)
}

// ReadControl passes take each message of the control stream that is not waiting
// for a change or an event. A message for which take returns false stays at the head.
func (p *Peer) ReadControl(take func(msg []byte) bool) {
	for msg := p.Link.Peek(link.Control); msg != nil; msg = p.Link.Peek(link.Control) {
		switch msg[0] {
		case wire.MsgAwaitChanges:
			if !p.Holds(wire.Number(msg)) {
				return
			}
		case wire.MsgAwaitStored:
			if wire.Number(msg) > p.Link.Received(link.Stored) {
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
	p.out.release()
	p.Link.Push()
}

// Release is Push for a sender that is in no hurry for the ack.
func (p *Peer) Release() {
	p.out.release()
	p.Link.Release()
}

// SetView tells the other end what this one is looking at.
func (p *Peer) SetView(v View) { p.view.set(v) }

// Receive takes a packet. An error may be of an earlier one that this has let be read.
func (p *Peer) Receive(now time.Duration, packet []byte) error {
	p.in.now = now
	waited := p.in.held > 0
	err := p.Link.Receive(now, packet)
	p.in.drain(p.Link)
	p.in.freeDiscarded()
	if !waited && p.in.held > 0 {
		p.Link.Hail(now) // so that the sender finds its loss
	}
	err, p.in.broken = cmp.Or(p.in.broken, err), nil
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

// Current is Drained, but also waits for motion that is out of view, and not for
// the stored stream, which a match never lets rest.
func (p *Peer) Current() bool {
	return p.settled() && p.Link.DrainedBefore(link.Stored) && !p.out.farPending()
}

func (p *Peer) settled() bool {
	return p.out.drained() && !p.view.unsettled() && p.syncAt == wire.Forever
}

// SendEvent queues an event from a member, behind that member's spawns and changes of state, and
// reports whether there was room. In place of reliable events that are dropped
// the other end finds MsgGap. An unreliable one whose list of receivers
// overfills a packet goes reliably.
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
	if unreliable && len(msg)+binary.MaxVarintLen64 <= link.MaxLoose {
		loose := binary.AppendUvarint(make([]byte, 0, len(msg)+2), p.out.changesBy(from))
		return p.Link.SendLoose(now, append(loose, msg...))
	}
	if !fits {
		p.DropEvent(unreliable)
		return false
	}
	p.await(p.out.changesBy(from))
	p.gapped = false
	return p.Link.Insist(link.Events, msg)
}

func (p *Peer) await(changes uint64) {
	if changes > p.awaited && p.Link.Insist(link.Events, wire.Numbered(wire.MsgAwaitChanges, changes)) {
		p.awaited = changes
	}
}

// Sync answers a MsgSync, after the ticks that it takes to send what piled up.
func (p *Peer) Sync(now time.Duration, id uint64) {
	p.syncAt, p.syncID = now+min(p.out.options.Interval, 100*time.Millisecond), id
}

// mark sends a numbered message on the event stream, behind every change and control message so far.
func (p *Peer) mark(kind byte, n uint64) {
	p.out.readJournal()
	p.await(p.out.noted)
	p.Link.Insist(link.Events, wire.Numbered(wire.MsgAwaitControl, p.Link.Sent(link.Control)))
	p.Link.Insist(link.Events, wire.Numbered(kind, n))
	p.Push()
}

// ReadEvents passes take each message of the event stream, and then each
// unreliable event, that is not waiting for a change. A message for which take
// returns false stays at the head of its queue.
func (p *Peer) ReadEvents(take func(msg []byte) bool) {
	for msg := p.Link.Peek(link.Events); msg != nil; msg = p.Link.Peek(link.Events) {
		var ready bool
		switch msg[0] {
		case wire.MsgAwaitChanges:
			ready = p.Holds(wire.Number(msg))
		case wire.MsgAwaitStored:
			ready = wire.Number(msg) <= p.Link.Received(link.Stored)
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
		changes, n := binary.Uvarint(msg)
		if n > 0 && n < len(msg) && msg[n] == wire.MsgEvent && (!p.Holds(changes) || !take(msg[n:])) {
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
	if c.view.changed {
		c.view.insists = c.Link.Flawed()
	}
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
