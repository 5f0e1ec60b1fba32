package turn

import (
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// An outbox holds a member's orders until it has seen them in a turn.
type outbox struct {
	batches ring.Queue[*batch]
	weight  int
	next    uint64 // the number of the next order to be issued
	taken   uint64 // those before this one are in turns
	kept    uint64 // those before this one will be, even if the member changes zone
	awaited uint64 // a move waits for those before this one
	asked   uint64 // the present stream has asked the server to keep those before this one
	sent    int    // the batches that the present stream has taken
	filling bool   // the last batch has never been sent, so it may grow
}

// add queues an order, or changes nothing.
func (o *outbox) add(rules *schema.Rules, order *schema.Event, v schema.Part) error {
	one := batch{first: o.next, count: 1}
	writeOrder(&one.orders, rules, order, v)
	switch {
	case one.weight() > maxOrder:
		return wire.Errorf(wire.ErrTooLarge, "order %q takes %d bytes with the lengths of its strings and slices, over the limit of %d", order.Name, one.weight(), maxOrder)
	case o.weight+one.weight()+batchCost > maxQueued:
		return wire.Errorf(wire.ErrBacklog, "order %q was not issued: %d MiB of orders are waiting for a turn", order.Name, maxQueued>>20)
	}
	if o.next++; o.filling && o.last().weight()+one.weight() <= share {
		o.grow(&one.orders)
	} else {
		o.batches.Push(&one)
		o.weight, o.filling = o.weight+one.weight()+batchCost, true
	}
	return nil
}

func (o *outbox) last() *batch { return *o.batches.At(o.batches.Len() - 1) }

func (o *outbox) grow(order *bits.Writer) {
	b := o.last()
	before := b.weight()
	b.orders.Append(order)
	b.count++
	o.weight += b.weight() - before
}

// flush gives send the batches that it has not had, until it refuses one.
func (o *outbox) flush(send func(msg []byte) error) (done bool) {
	for ; o.sent < o.batches.Len(); o.sent++ {
		if send((*o.batches.At(o.sent)).marshal()) != nil {
			return false
		}
	}
	o.filling = false
	if o.asked < o.awaited && !o.safe(o.awaited) && send(flagged(msgKeep)) == nil {
		o.asked = o.next
	}
	return true
}

// safe reports whether the orders before end need nothing more of this member.
func (o *outbox) safe(end uint64) bool { return end <= max(o.taken, o.kept) }

// confirm drops the orders before taken.
func (o *outbox) confirm(taken uint64) {
	o.taken = min(max(o.taken, taken), o.next)
	for o.batches.Len() > 0 && (*o.batches.At(0)).end() <= o.taken {
		o.weight -= o.batches.Pop().weight() + batchCost
		o.sent = max(o.sent-1, 0)
	}
	o.filling = o.filling && o.batches.Len() > 0
}
