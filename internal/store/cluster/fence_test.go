package cluster

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/warren/warren/internal/journal"
	"github.com/warren/warren/internal/store/natstest"
)

// A holder that knows nothing of being deposed appends as fast as it can, while another takes its room.
func TestADeposedHolderCannotAppend(t *testing.T) {
	t.Parallel()
	a, b := pair(t, lone(t))
	b.disbelieve(a)
	until(t, "it is taken for dead", func() bool { return b.checkFree(claim{Holder: a.id}) == nil })
	for _, n := range []*testNode{a, b} {
		n.mu.Lock()
		n.wakes.busy = true // so that only the test takes rooms
		n.mu.Unlock()
	}
	for round := range 20 {
		key := fmt.Sprint("room ", round)
		a.create(key, snapshot("0"))
		// The test works the old tenure itself, so that only the fence can stop it.
		old := a.tenure(key)
		a.end(old)

		acknowledged, taken, refusal := []string{"0"}, make(chan struct{}), make(chan error, 1)
		go func() {
			for {
				if len(acknowledged) > 2*round { // or it could keep ahead of the fence for ever
					select {
					case <-taken:
					case <-t.Context().Done():
					}
				}
				next := fmt.Sprint(len(acknowledged))
				if err := old.append(t.Context(), batch(next)); err != nil {
					refusal <- err
					return
				}
				acknowledged = append(acknowledged, next)
			}
		}()
		got, err := b.Open(key)
		must(t, err)
		close(taken)
		if err := <-refusal; !errors.Is(err, journal.ErrUnavailable) {
			t.Fatalf("the old holder's append gave %v", err)
		}
		// Nothing acknowledged is missing, and nothing was acknowledged that the new holder did not see.
		if !slices.EqualFunc(got, entries(acknowledged...), bytes.Equal) {
			t.Fatalf("the new holder has %q, and the old one acknowledged %q", got, acknowledged)
		}
		must(t, b.try(key, batch("new")))
		if old.append(t.Context(), batch("stale")) == nil || old.release(t.Context()) == nil || old.erase(t.Context()) == nil {
			t.Fatal("the old holder could still append, release or erase")
		}
		if _, err := old.load(t.Context()); !errors.Is(err, errOvertaken) {
			t.Fatalf("the old holder's fence gave %v", err)
		}
		var terms []uint64
		for _, m := range b.records(key) {
			terms = append(terms, binary.LittleEndian.Uint64(m.Data))
		}
		if !slices.IsSorted(terms) || len(slices.Compact(terms)) != 2 {
			t.Fatalf("the records have the terms %v", terms)
		}
		b.free(key)
		b.expect(key, append(acknowledged, "new")...)
	}
}

func TestAHolderLearnsThatItIsDeposed(t *testing.T) {
	t.Parallel()
	a, b := pair(t, lone(t))
	a.create("friday", occupied("a"))
	b.disbelieve(a)
	until(t, "the room has moved, though nothing was appended", func() bool { return len(a.rooms()) == 0 && len(b.rooms()) == 1 })
}

func TestALaggingReplicaHidesNothing(t *testing.T) {
	t.Parallel()
	n := startNodes(t, Options{NATS: lone(t)})[0]
	st := n.streams[placeOf("friday").stream]
	n.create("friday", snapshot("a"), batch("b"))
	n.free("friday")

	// In place of the real replica answers one that has nothing yet.
	config := st.api.CachedInfo().Config
	config.AllowDirect = false
	_, err := st.js.UpdateStream(t.Context(), config)
	must(t, err)
	_, err = n.conn.Subscribe("$JS.API.DIRECT.GET."+st.name, func(m *nats.Msg) {
		_ = m.RespondMsg(&nats.Msg{Header: nats.Header{"Status": {"404"}}})
	})
	must(t, err)
	n.expect("friday", "a", "b")

	// Without the claim's count of batches, it is the fence that shows the read to be short.
	must(t, n.directory.purge(t.Context(), placeOf("friday").claim, 0))
	n.expect("friday", "a", "b")
}

// A cable carries connections to NATS, and can fail.
type cable struct {
	url     string
	cutAt   atomic.Pointer[string] // the next request with this in it arrives, and its answer does not
	unplug  atomic.Bool
	copying sync.WaitGroup
}

func newCable(t *testing.T, to string) *cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	c := &cable{url: "nats://" + listener.Addr().String()}
	c.copying.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			c.copying.Go(func() { c.carry(t.Context(), near, to) })
		}
	})
	t.Cleanup(func() { _ = listener.Close(); c.copying.Wait() })
	return c
}

func (c *cable) carry(ctx context.Context, near net.Conn, to string) {
	defer func() { _ = near.Close() }()
	far, err := new(net.Dialer).DialContext(ctx, "tcp", to)
	if err != nil {
		return
	}
	defer func() { _ = far.(*net.TCPConn).CloseWrite() }()
	c.copying.Go(func() {
		_, _ = io.Copy(near, far)
		_, _ = io.Copy(io.Discard, far)
		_ = far.Close()
	})
	for buf := make([]byte, 64<<10); ; {
		n, err := near.Read(buf)
		if err != nil || c.unplug.Load() {
			return
		}
		if text := c.cutAt.Load(); text != nil && bytes.Contains(buf[:n], []byte(*text)) {
			c.cutAt.Store(nil)
			_ = near.Close()
		}
		_, _ = far.Write(buf[:n])
	}
}

func TestAWriteWhoseAnswerIsLostCountsOnce(t *testing.T) {
	t.Parallel()
	c := newCable(t, natstest.New(t, natstest.JetStream).Start().Addr)
	n := startNodes(t, Options{NATS: c.url})[0]
	c.cutAt.Store(new(`"holder"`))
	n.create("friday", snapshot("a"))
	c.cutAt.Store(new("unanswered"))
	must(t, n.try("friday", batch("unanswered")))
	must(t, n.try("friday", batch("c")))
	if cuts, records := n.conn.Stats().Reconnects, len(n.records("friday")); cuts < 2 || records != 4 {
		t.Fatalf("%d cuts left %d records, want a fence and three batches", cuts, records)
	}
	n.free("friday")
	n.expect("friday", "a", "unanswered", "c")
}

func TestANodeThatIsCutOffLosesItsRooms(t *testing.T) {
	t.Parallel()
	server := natstest.New(t, natstest.JetStream).Start()
	c := newCable(t, server.Addr)
	nodes := startNodes(t, Options{NATS: c.url}, Options{NATS: server.URL()}, Options{NATS: server.URL(), MaxRooms: -1})
	a, b, full := nodes[0], nodes[1], nodes[2]
	a.create("friday", occupied("a"))
	b.create("other", occupied("b"))
	a.Publish("friday", []byte("one"))
	a.Publish("friday", []byte("two"))
	until(t, "another node lists the room", func() bool { return full.lists(map[string]string{"friday": "two"}) })

	c.unplug.Store(true)
	if err := a.try("friday", batch("lost")); !errors.Is(err, journal.ErrUnavailable) || a.Health() == nil {
		t.Fatalf("without NATS, an append gave %v and the node's health is %v", err, a.Health())
	}
	until(t, "the room has moved unasked, and its old listing is gone", func() bool {
		return len(a.rooms()) == 0 && len(b.rooms()) == 2 && full.lists(nil)
	})

	c.unplug.Store(false)
	until(t, "the node is back, and sends members to the new holder", func() bool {
		url, err := a.Locate("friday", true)
		return err == nil && url == b.options.URL && a.Health() == nil
	})
	if got := b.rooms(); len(got) != 2 || len(a.rooms()) > 0 {
		t.Fatalf("after its return the node has %q, and the other %q", a.rooms(), got)
	}
}
