package turn

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

func TestTheServerRefusesWhatNoMemberSends(t *testing.T) {
	orders := func(first, count uint64, fill func(b *batch)) []byte {
		b := batch{first: first, count: count}
		fill(&b)
		return b.marshal()
	}
	nod := func(b *batch) { b.orders.Uint(2, 2) }
	for want, msg := range map[string][]byte{
		"ends too soon":      nil,
		"no such rules":      follow{rules: 2, stay: 1}.marshal(),
		"over its limit":     follow{rules: 1, stay: 1, snapshot: make([]byte, MaxSnapshot+1)}.marshal(),
		"no order of type 3": orders(0, 1, func(b *batch) { b.orders.Uint(3, 2) }),
		"outside its field":  orders(0, 1, func(b *batch) { b.orders.Uint(1<<20-1, 22) }),
		"out of sequence":    orders(5, 1, nod),
		"length is over":     orders(0, 1<<30, nod),
	} {
		tb := newTable(t)
		ada := tb.join(1)
		tb.run(time.Second)
		if err := tb.server.Receive(tb.now, ada.Player, msg); !errors.Is(err, wire.ErrMalformed) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		must(t, ada.count(0))
		tb.run(time.Second)
		wantSequence(t, ada.ordersFrom(1), 1)
	}
}

func TestTheServersQueueIsBounded(t *testing.T) {
	tb := newTable(t)
	ada := tb.join(1)
	tb.run(time.Second)
	for n := uint64(0); n <= maxQueued/batchCost; n++ {
		b := batch{first: n, count: 1}
		writeOrder(&b.orders, ada.rules, ada.rules.Order("nod"), schema.Part{})
		if tb.server.Receive(tb.now, ada.Player, b.marshal()) != nil {
			return
		}
	}
	t.Fatal("every batch was queued")
}

// eventful plays a match with every kind of message and entry in it, and returns the messages.
func eventful(t testing.TB) (tb *table, up, down [][]byte) {
	tb = newTable(t)
	ada, bo := tb.join(1), tb.join(2)
	tb.join(3)
	bo.wrongAt = 5
	up = append(up, bo.up[0].msg)
	bo.tamper = func(msg []byte) []byte { up = append(up, msg); return msg }
	must(t, errors.Join(ada.count(7), bo.heavy(8, "cargo"), bo.SetPaused(false)))
	seen := map[byte]int{}
	tb.run(1500*time.Millisecond, func() {
		for _, l := range bo.down {
			if seen[l.msg[0]]++; seen[l.msg[0]] < 6 {
				down = append(down, l.msg)
			}
		}
	})
	tb.server.Leave(3)
	tb.drop(3)
	tb.truth = nil
	return tb, up, down
}

func FuzzServer(f *testing.F) {
	_, up, _ := eventful(f)
	for _, msg := range up {
		f.Add(msg, up[0])
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		tb, _, _ := eventful(t)
		ada, bo := tb.members[0], tb.members[1]
		tb.members = tb.members[:1]
		for _, msg := range [][]byte{first, second} {
			if err := tb.server.Receive(tb.now, bo.Player, msg); err != nil && !errors.Is(err, wire.ErrMalformed) {
				t.Fatal(err)
			}
			tb.run(200 * time.Millisecond)
		}
		tb.kill(false)
		tb.revive()
		must(t, errors.Join(ada.SetPaused(false), ada.count(9)))
		tb.run(time.Second)
		if got := ada.ordersFrom(1); ada.Err() != nil || len(got) != 2 {
			t.Fatalf("another member ran its orders %v, with error %v", got, ada.Err())
		}
	})
}

func FuzzFollower(f *testing.F) {
	_, _, down := eventful(f)
	for _, msg := range down {
		f.Add(msg, down[0])
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		tb, _, _ := eventful(t)
		tb.server = nil
		bo := tb.members[1]
		bo.Receive(first)
		bo.Receive(second)
		tb.run(500 * time.Millisecond)
		if f := bo.Fraction(); f < 0 || f >= 1 {
			t.Fatalf("the fraction is %v", f)
		}
	})
}

func FuzzJournal(f *testing.F) {
	tb, _, _ := eventful(f)
	for _, entry := range append(tb.journal, tb.server.Snapshot()...) {
		f.Add(entry, tb.journal[0])
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		tb, _, _ := eventful(t)
		for _, entry := range [][]byte{first, second} {
			if err := tb.server.Replay(entry); err != nil && !errors.Is(err, wire.ErrMalformed) {
				t.Fatal(err)
			}
		}
		tb.kill(true)
		tb.revive()
		tb.run(500 * time.Millisecond)
	})
}
