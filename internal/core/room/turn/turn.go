package turn

import (
	"fmt"
	mathbits "math/bits"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// maxTurnOrders bounds the work of reading a turn whose orders have no fields.
const maxTurnOrders = 4 * share

// A Turn is one step of a match. Its number is its place in the stream.
type Turn struct {
	// Check says that members compare hashes after it.
	Check        bool
	Joined, Left []wire.MemberID

	groups []group
	orders bits.Reader // those of each group, end to end
	msg    []byte
}

// A group is one player's orders in a turn.
type group struct {
	from  wire.MemberID
	count uint64
}

// marshal returns the message of a turn whose groups have the given orders.
func (t *Turn) marshal(orders *bits.Writer) []byte {
	w := begin(msgTurn)
	w.Bool(t.Check)
	changed := len(t.Joined)+len(t.Left) > 0
	if w.Bool(changed); changed {
		writeMembers(w, t.Joined)
		writeMembers(w, t.Left)
	}
	w.Golomb(uint64(len(t.groups)), 1)
	for _, g := range t.groups {
		w.Golomb(uint64(g.from-1), 2)
		w.Golomb(g.count-1, 2)
	}
	w.Append(orders)
	return w.Data()
}

// Parse reads a turn's message as far as its orders, which stay part of msg.
func Parse(msg []byte) (Turn, error) {
	t := Turn{msg: msg}
	r := &t.orders
	if r.Reset(msg); r.Uint(8) != msgTurn {
		r.Fail(wire.ErrMalformed)
	}
	if t.Check = r.Bool(); r.Bool() {
		t.Joined, t.Left = readMembers(r), readMembers(r)
	}
	room := uint64(maxTurnOrders)
	for n := r.Golomb(1); n > 0 && r.Err() == nil; n-- {
		g := group{readMember(r), uint64(wire.Read32(r, 2)) + 1}
		if g.count > room {
			r.Fail(bits.ErrLength)
		}
		t.groups, room = append(t.groups, g), room-g.count
	}
	return t, malformed("a turn", r)
}

// Message is what the turn was parsed from.
func (t *Turn) Message() []byte { return t.msg }

// idle reports whether nothing happens in the turn but its step.
func (t *Turn) idle() bool { return len(t.groups)+len(t.Joined)+len(t.Left) == 0 }

// Orders gives apply each order in turn. A value is good until apply returns.
func (t *Turn) Orders(rules *schema.Rules, apply func(from wire.MemberID, order *schema.Event, v schema.Part)) error {
	r := t.orders
	var v schema.Part
	for _, g := range t.groups {
		for range g.count {
			order := readOrder(&r, rules, &v)
			if order == nil {
				return malformed("an order", &r)
			}
			apply(g.from, order, v)
		}
	}
	return nil
}

func typeBits(rules *schema.Rules) int { return mathbits.Len(uint(max(len(rules.Orders)-1, 0))) }

func writeOrder(w *bits.Writer, rules *schema.Rules, order *schema.Event, v schema.Part) {
	w.Uint(uint64(order.Index), typeBits(rules))
	order.Layout.Write(w, v)
}

// readOrder returns the type of the order that it has read into v, or nil if r has failed.
func readOrder(r *bits.Reader, rules *schema.Rules, v *schema.Part) *schema.Event {
	index := r.Uint(typeBits(rules))
	if index >= uint64(len(rules.Orders)) {
		r.Fail(fmt.Errorf("rules %q have no order of type %d", rules.Name, index))
		return nil
	}
	order := rules.Orders[index]
	if order.Layout.Read(r, v); r.Err() == nil {
		r.Fail(order.Check(*v))
	}
	if r.Err() != nil {
		return nil
	}
	return order
}

// A batch is consecutive orders of one player, which go into one turn together.
type batch struct {
	first, count uint64 // a process numbers its orders from 0
	orders       bits.Writer
}

func (b *batch) end() uint64 { return b.first + b.count }

// weight is the batch's bytes and one more for each order, so that orders with no fields count too.
func (b *batch) weight() int { return len(b.orders.Data()) + int(b.count) }

// batchCost is added to the weight of a batch in a queue, for the memory that holds it.
const batchCost = 64

func (b *batch) marshal() []byte {
	return b.write(begin(msgOrders))
}

// write ends a message or an entry with the batch.
func (b *batch) write(w *bits.Writer) []byte {
	w.Golomb(b.first, numberOrder)
	w.Golomb(b.count-1, 2)
	w.Append(&b.orders)
	return w.Data()
}

// readBatch checks every order against the rules, so that no member is sent one that it cannot read.
func readBatch(r *bits.Reader, rules *schema.Rules) *batch {
	b := &batch{first: readNumber(r), count: uint64(wire.Read32(r, 2)) + 1}
	if b.count > share {
		r.Fail(bits.ErrLength)
	}
	var v schema.Part
	for n := b.count; n > 0 && r.Err() == nil; n-- {
		if order := readOrder(r, rules, &v); order != nil {
			writeOrder(&b.orders, rules, order, v)
		}
	}
	if b.weight() > maxOrder || b.count > 1 && b.weight() > share {
		r.Fail(bits.ErrLength)
	}
	return b
}
