package workload

import (
	"testing"
	"time"

	"github.com/warren/warren"
)

func TestRelayedBytesAreCountedOnce(t *testing.T) {
	stats := func(server, ada, bo uint64, boPath string) warren.Stats {
		return warren.Stats{Server: warren.LinkStats{BytesIn: server}, Peers: map[warren.MemberID]warren.LinkStats{
			1: {Path: "webrtc", BytesIn: ada},
			2: {Path: boPath, BytesIn: bo},
		}}
	}
	var m meter
	m.start(0, stats(1000, 1000, 1000, "webrtc"))
	m.read(time.Second, stats(1010, 1100, 1100, "webrtc"))
	m.read(2*time.Second, stats(1100, 1200, 1150, "relay"))
	if got, want := m.cost(), (MemberCost{WireDown: (100 + 200 + 100) / 2, ServerDown: 100 / 2, Direct: 1, Relayed: 1}); got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}
