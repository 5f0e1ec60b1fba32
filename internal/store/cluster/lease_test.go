package cluster

import (
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/warren/warren/internal/journal"
	"github.com/warren/warren/internal/store/natstest"
)

func TestANodeLeavesAServerThatIsCutOff(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for elections")
	}
	t.Parallel()
	nats, isolate := natstest.NewSplittable(t)
	n := startNodes(t, Options{NATS: nats.URLs()})[0]
	var cut *natstest.Server
	for _, s := range nats {
		if s.Addr == n.conn.ConnectedAddr() {
			cut = s
		}
	}
	isolate(cut)
	since := n.uptime()
	until(t, "a heartbeat is stored again", func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		return n.lease.stored > since
	})
}

func TestANodeThatStoresNothingJudgesByWhomItHears(t *testing.T) {
	const stale = (leaseBeats + 1) * testBeat
	for silent, want := range []error{nil, nil, errIsolated} {
		s := &Store{options: Options{beat: testBeat, Logger: slog.New(slog.DiscardHandler)}, started: time.Now().Add(-time.Hour), nodes: newNodes("a", testBeat)}
		for i, id := range []nodeID{"c", "b", "a"} {
			heard := time.Now().Add(time.Minute) // however slowly this test runs
			if i < silent {
				heard = time.Now().Add(-stale)
			}
			s.nodes.hear(beat{Node: id, URL: "ws://" + string(id), Uptime: 1}, heard)
		}
		s.lease = lease{heard: 2 * time.Hour, stored: s.uptime() - stale}
		if s.reviewLease(); !errors.Is(s.lease.lapse, want) {
			t.Errorf("with %d of three nodes silent: %v, want %v", silent, s.lease.lapse, want)
		}
		if got := s.Peek("new"); got != journal.Unsure {
			t.Errorf("it takes a room to be %v on the word of a leader that stores nothing", got)
		}
	}
}
