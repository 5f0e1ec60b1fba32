package replica

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// goblinsLife returns the cargo of an owner's packets as a goblin spawns, walks, is hurt, teleports and despawns.
func goblinsLife(t testing.TB) (cargoes [][]byte) {
	sc := newScene(t, testSchema(t), 25)
	s := &sc.owner.out
	pack := func() {
		sc.tick++
		s.runTick(0, sc.tick, View{})
		sc.zone.EndTick()
		var w bits.Writer
		(*cargo)(sc.owner).Pack(&w, uint64(sc.tick), 8*wire.MaxPacket)
		s.settle(uint64(sc.tick), true)
		cargoes = append(cargoes, w.Data())
	}
	goblin, v := sc.spawn("goblin", 10, 20)
	pack()
	for _, x := range []float64{10.5, 11} {
		sc.move(goblin, v, x, 20)
		pack()
	}
	sc.move(goblin, v, 11.5, 20)
	sc.change(goblin, 350*time.Millisecond, "HP", 40)
	pack()
	sc.set(goblin.Kind, v, "Pos.X", 100)
	sc.zone.Key(goblin, world.Key{At: 420 * time.Millisecond, Tick: sc.tick, Jumps: 1, Motion: v.Motion})
	sc.zone.Move(goblin, world.Mark{Tick: sc.tick + 1, Rest: true, Jumps: 1}, v.Motion)
	sc.change(goblin, 450*time.Millisecond, "HP", 0)
	pack()
	sc.zone.Despawn(goblin, 550*time.Millisecond)
	pack()
	return cargoes
}

// bulkOf returns the message in which a new zone of some scrolls takes the bulk stream.
func bulkOf(t testing.TB, scrolls int) []byte {
	sc := newScene(t, testSchema(t), 25)
	for range scrolls {
		e, _ := sc.spawn("scroll", 1, 1)
		sc.change(e, 0, "Text", strings.Repeat("x", 1000/scrolls))
	}
	sc.owner.Tick(0, 1)
	(*cargo)(sc.owner).Pack(new(bits.Writer), 1, 8*wire.MaxPacket)
	return sc.owner.Link.Unsent(link.Bulk)[0]
}

func TestGoldenCargo(t *testing.T) {
	data, err := os.ReadFile("../../../../docs/internals/replication.md")
	if err != nil {
		t.Fatal(err)
	}
	doc, cargoes := string(data), goblinsLife(t)
	for i, c := range cargoes {
		if want := fmt.Sprintf("| %d | `% x` |", i+1, c); !strings.Contains(doc, want) {
			t.Errorf("docs/internals/replication.md has no row %s", want)
		}
	}
	if want := fmt.Sprintf("`% x`", bulkOf(t, 1)[:8]); !strings.Contains(doc, want) {
		t.Errorf("docs/internals/replication.md has no bulk message that starts %s", want)
	}

	p := wary(t, testSchema(t))
	if err := unpackAll(p, cargoes...); err != nil || !p.Holds(4) || len(p.Replicas()) != 0 {
		t.Errorf("they read back as %d changes and %d entities, with %v", p.in.changes, len(p.Replicas()), err)
	}
}

// wary returns a viewer that fails the test if it is given a value that its kind cannot have.
func wary(t *testing.T, s *schema.Schema) *Peer {
	check := func(l *schema.Layout, p schema.Part) {
		if len(p.Codes) != len(l.Lanes) || len(p.Blobs) != len(l.Blobs) || oversize(l, p) {
			t.Fatalf("a part has %d lanes and %d blobs, or is too large", len(p.Codes), len(p.Blobs))
		}
		for i, code := range p.Codes {
			if !l.Lanes[i].Valid(code) {
				t.Fatalf("lane %d was given the invalid code %d", i, code)
			}
		}
	}
	var p *Peer
	p = NewPeer(0, s, func(_ time.Duration, e *Replica, _ News) {
		_, motion := e.Newest()
		check(&e.Kind.Motion, motion)
		check(&e.Kind.State, e.State)
		if r := e.TakeRecent(); r != nil {
			for _, k := range r.Keys {
				check(&e.Kind.Motion, k.Motion)
			}
			for _, s := range r.States {
				check(&e.Kind.State, s.State)
			}
		}
		if e.Handle == 2 {
			p.Discard(e)
		}
	}, Options{Interval: interval})
	return p
}

// unpackAll gives a viewer the cargo of its first packets.
func unpackAll(p *Peer, cargoes ...[]byte) (err error) {
	var r bits.Reader
	for i, c := range cargoes {
		r.Reset(c)
		err = errors.Join(err, (*cargo)(p).Unpack(&r, uint64(i+1)), p.in.broken)
		p.in.freeDiscarded()
	}
	return err
}

// checkBooks fails the test unless what a viewer has counted is what it holds.
func checkBooks(t *testing.T, in *receiver) {
	held := 0
	for _, e := range slices.Concat(in.batches, in.motion) {
		held += len(e.data)
	}
	if held != in.held || in.memory < len(in.replicas)*replicaMemory {
		t.Fatalf("%d bytes wait, and there are %d replicas; counted are %d and %d bytes", held, len(in.replicas), in.held, in.memory)
	}
}

func TestABatchMayNameAnEntityOnlyOnce(t *testing.T) {
	sc := newScene(t, testSchema(t), 25)
	goblin, _ := sc.spawn("goblin", 1, 1)
	sc.run(5)
	sc.change(goblin, 0, "HP", 40)
	sc.owner.Release()
	sc.owner.out.note(change{entity: goblin})
	if err := sc.viewer.Receive(sc.now, sc.owner.Link.Next(sc.now, nil)); !errors.Is(err, wire.ErrMalformed) {
		t.Errorf("Receive = %v", err)
	}
}

func FuzzCargo(f *testing.F) {
	s, honest := testSchema(f), goblinsLife(f)
	for i, c := range honest {
		f.Add(uint8(i), c, honest[(i+1)%len(honest)])
		f.Add(uint8(i), honest[(i+1)%len(honest)], c)
	}
	f.Fuzz(func(t *testing.T, after uint8, first, second []byte) {
		p := wary(t, s)
		_ = unpackAll(p, append(slices.Clone(honest[:int(after)%len(honest)]), first, second, first)...)
		checkBooks(t, &p.in)
	})
}

// FuzzBulk sends two messages on the bulk stream, after a packet's cargo that may wait for them.
func FuzzBulk(f *testing.F) {
	s, honest := testSchema(f), goblinsLife(f)
	f.Add([]byte{}, bulkOf(f, 1), bulkOf(f, 3))
	f.Add(honest[3], bulkOf(f, 20), []byte{0x81, 0x40, 0x40})
	f.Fuzz(func(t *testing.T, load, first, second []byte) {
		from, to := NewPeer(0, s, nil, Options{Interval: interval}), wary(t, s)
		_ = unpackAll(to, nil, nil, nil, load)
		for _, msg := range [][]byte{first, second} {
			if len(msg) > 0 {
				from.Link.Send(link.Bulk, msg)
			}
		}
		from.Link.Push()
		for p := from.Link.Next(0, nil); p != nil; p = from.Link.Next(0, nil) {
			_ = to.Receive(0, p)
		}
		checkBooks(t, &to.in)
	})
}
