package outbox

import (
	"slices"
	"testing"

	"github.com/warren/warren/internal/core/proto/wire"
)

func sizes(b *Box) (got []int) {
	for frame := range b.Take().Drain() {
		got = append(got, len(frame))
	}
	return got
}

func TestAFullBoxTakesOnlyTheFirstFrameAndAnEnd(t *testing.T) {
	var b Box
	b.Put(make([]byte, 2*Limit))
	b.Put([]byte{1})
	b.Put([]byte{wire.FrameEnd, 0})
	if got := sizes(&b); !slices.Equal(got, []int{2 * Limit, 2}) || !b.Empty() {
		t.Fatalf("frames of %v bytes, want the first and the End", got)
	}
	b.Put(make([]byte, Limit+1))
	b.Put(make([]byte, Limit))
	b.Put([]byte{1})
	if got := sizes(&b); !slices.Equal(got, []int{Limit}) {
		t.Fatalf("frames of %v bytes, want only the one that is at the limit", got)
	}
}

func TestAStalledProcessHoldsABoundedQueueAndMissesNoNode(t *testing.T) {
	var b Box
	packet := wire.AppendTunnel(nil, 1, make([]byte, wire.MaxPacket))
	for b.Memory() <= Limit {
		b.Put(packet)
	}
	before := b.Memory()
	if b.Put(wire.MarshalNodes([]string{"ws://a.test"})); b.Memory() == before {
		t.Error("a list of nodes is dropped behind the masters' packets")
	}
	for range 2 * servingLimit / len(packet) {
		b.Put(packet)
	}
	if b.Memory() > servingLimit+lengthSize {
		t.Errorf("%d bytes are queued, want at most %d", b.Memory(), servingLimit)
	}
}
