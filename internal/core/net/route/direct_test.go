package route

import (
	"testing"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

const opened = time.Minute

func wantDirect(t *testing.T, when string, d *Direct, now time.Duration, direct, relay, works bool) {
	t.Helper()
	if gotDirect, gotRelay := d.Paths(now); gotDirect != direct || gotRelay != relay || d.Works(now) != works {
		t.Fatalf("%s: direct %v, relay %v, works %v; want %v, %v, %v", when, gotDirect, gotRelay, d.Works(now), direct, relay, works)
	}
}

func working() *Direct {
	d := new(Direct)
	d.Open(opened)
	d.Heard(opened, wire.MaxPacket)
	return d
}

func TestADirectPathIsTrustedOnceAFullPacketHasCome(t *testing.T) {
	d := new(Direct)
	wantDirect(t, "with no path", d, opened, false, true, false)
	if d.ComplainAt() != wire.Forever || d.Probe() {
		t.Error("there is a complaint or a probe with no path")
	}
	d.Open(opened)
	wantDirect(t, "just opened", d, opened, true, true, false)
	d.Heard(opened+step, wire.MaxPacket-1)
	wantDirect(t, "after a smaller packet", d, opened+step, true, true, false)
	d.Heard(opened+step, wire.MaxPacket)
	wantDirect(t, "after a full one", d, opened+step, true, false, true)
}

func TestAQuietDirectPathIsDoubledAndComplainedOf(t *testing.T) {
	d := working()
	wantDirect(t, "between keepalives", d, opened+quietAfter-1, true, false, true)
	wantDirect(t, "with one lost", d, opened+quietAfter, true, true, true)
	wantDirect(t, "after a second", d, opened+time.Second, true, true, false)

	now := opened + quietAfter
	for range 3 {
		if at := d.ComplainAt(); at != now {
			t.Fatalf("the next complaint is at %v, want %v", at, now)
		}
		d.Complained(now)
		now += complainEvery
	}
	d.Heard(now, 1)
	wantDirect(t, "heard again", d, now, true, false, true)
	if at := d.ComplainAt(); at != now+quietAfter || d.QuietSince() != now {
		t.Errorf("heard at %v, it is quiet since %v and complains at %v", now, d.QuietSince(), at)
	}
}

func TestComplaintsBringTheRelayInWhileTheyLast(t *testing.T) {
	d, now := working(), opened
	for range 2 { // the second spell is counted afresh
		d.Complaint(now)
		wantDirect(t, "after one complaint", d, now, true, true, true)
		now += complainEvery
		d.Complaint(now)
		d.Heard(now, 1)
		wantDirect(t, "after two", d, now+doubleFor-1, true, true, false)
		now += doubleFor
		wantDirect(t, "once they have stopped", d, now, true, false, true)
		d.Heard(now, 1)
	}
}

func TestProbesAreFewHoweverOftenTheyAreAskedFor(t *testing.T) {
	d, probes := working(), 0
	for range 100 {
		if d.Probe() {
			probes++
		}
	}
	if probes != maxProbes {
		t.Errorf("%d probes, want %d", probes, maxProbes)
	}
}
