package binding

import (
	"bytes"
	"net/netip"
	"testing"

	"github.com/pion/stun/v4"

	"github.com/warren/warren/internal/path"
)

var ada = netip.MustParseAddrPort("127.0.0.1:4000")

// outbox is a batch that keeps the last datagram, and sends nothing.
type outbox struct{ last []byte }

func (o *outbox) Add(_ netip.AddrPort, datagram []byte) { o.last = append(o.last[:0], datagram...) }
func (*outbox) Send()                                   {}

func newResponder(secondPort uint16) (*Responder, *outbox) {
	out := new(outbox)
	return &Responder{NewBatch: func() path.Batch { return out }, SecondPort: secondPort}, out
}

func TestAnswersHoldOnlyWhatWasAskedFor(t *testing.T) {
	id, six := ID{1, 2, 3}, netip.MustParseAddrPort("[::1]:4001")
	plain := stun.MustBuild(stun.NewTransactionIDSetter(id), stun.BindingRequest).Raw
	for name, c := range map[string]struct {
		from       netip.AddrPort
		request    []byte
		have, told uint16
		size       int
	}{
		"plain":          {ada, plain, 7451, 0, 32},
		"IPv6":           {six, plain, 7451, 0, 44},
		"second port":    {ada, Request(id, 0), 7451, 7451, 40},
		"no second port": {ada, Request(id, 0), 0, 0, 32},
		"padded":         {ada, Request(id, 1189), 7451, 7451, 1188},
	} {
		r, out := newResponder(c.have)
		rest := r.Sift([]path.Packet{{From: c.from, Data: c.request}})
		got, ok := ParseAnswer(out.last)
		if want := (Answer{id, c.from, c.told}); len(rest) != 0 || !ok || got != want || len(out.last) != c.size {
			t.Errorf("%s: %+v in %d bytes, want %+v in %d", name, got, len(out.last), want, c.size)
		}
	}
}

func TestAllElsePassesThroughInOrder(t *testing.T) {
	request := Request(ID{}, 0)
	others := [][]byte{
		{0xc0, 1, 2},
		stun.MustBuild(stun.BindingRequest, stun.NewUsername("an:ice")).Raw,
		stun.MustBuild(stun.BindingSuccess).Raw,
		request[:len(request)-1],
		{0},
	}
	var packets []path.Packet
	for _, data := range others {
		packets = append(packets, path.Packet{From: ada, Data: request}, path.Packet{From: ada, Data: data})
	}
	r, _ := newResponder(0)
	rest := r.Sift(packets)
	if len(rest) != len(others) {
		t.Fatalf("%d packets are left, want %d", len(rest), len(others))
	}
	for i, p := range rest {
		if !bytes.Equal(p.Data, others[i]) {
			t.Errorf("packet %d is %x, want %x", i, p.Data, others[i])
		}
	}
}

func TestSiftingAllocatesNothing(t *testing.T) {
	r, _ := newResponder(7451)
	both := [...]path.Packet{{From: ada, Data: Request(ID{}, 0)}, {From: ada, Data: []byte{0xc0}}}
	packets := make([]path.Packet, len(both))
	if n := testing.AllocsPerRun(100, func() { r.Sift(packets[:copy(packets, both[:])]) }); n != 0 {
		t.Errorf("%v allocations for a batch", n)
	}
}

func FuzzAnAnswerAddsOnlyTheAddress(f *testing.F) {
	f.Add(Request(ID{}, 0))
	f.Add(Request(ID{}, 36))
	f.Add(Request(ID{}, 200))
	f.Fuzz(func(t *testing.T, datagram []byte) {
		r, out := newResponder(7451)
		r.Sift([]path.Packet{{From: ada, Data: datagram}})
		if len(out.last) > len(datagram)+12 {
			t.Errorf("%d bytes were answered with %d", len(datagram), len(out.last))
		}
		ParseAnswer(datagram)
	})
}
