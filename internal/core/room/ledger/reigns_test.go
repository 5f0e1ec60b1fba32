package ledger

import (
	"testing"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// twoReigns is a cave whose masters ada, since epoch 1, and bo, since 4, were replaced at 60 s and 70 s.
func twoReigns(t *testing.T) (*State, *Reigns) {
	s, reigns := &seated(cave, cave, cave).Proposed, new(Reigns)
	for i, m := range []Member{{ID: ada, Zone: town}, {ID: bo, Zone: town}} {
		r := Record{Epoch: s.Epoch() + 1, Op: Moved, Member: m}
		reigns.Watch(time.Minute+time.Duration(i)*10*time.Second, s, r, func() {
			if _, err := s.Apply(r); err != nil {
				t.Fatal(err)
			}
		})
	}
	return s, reigns
}

func TestANewcomerCountsEachPastReignForTheTimeThatItHasLeft(t *testing.T) {
	s, server := twoReigns(t)
	const joined = time.Second // by the newcomer's own clock
	var newcomer Reigns
	if err := newcomer.Parse(joined, server.Marshal(75*time.Second)); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		after  time.Duration
		member wire.MemberID
		since  wire.Epoch
		want   Verdict
	}{
		"the first master":            {reignGrace - 15*time.Second, ada, 1, Current},
		"the first master, too late":  {reignGrace - 15*time.Second + 1, ada, 1, Stale},
		"the second master":           {reignGrace - 5*time.Second, bo, 4, Current},
		"the second master, too late": {reignGrace - 5*time.Second + 1, bo, 4, Stale},
		"another in a past reign":     {0, bo, 1, Forged},
	} {
		if got := newcomer.Judge(joined+c.after, s, cave, c.member, c.since); got != c.want {
			t.Errorf("%s: verdict %d, want %d", name, got, c.want)
		}
	}
}

func TestWithNoPastReignsThereIsNoMessage(t *testing.T) {
	if msg := new(Reigns).Marshal(time.Minute); msg != nil {
		t.Errorf("message %x, want none", msg)
	}
}

func TestReignsThatAreCutShortAreRefused(t *testing.T) {
	_, reigns := twoReigns(t)
	msg := reigns.Marshal(75 * time.Second)
	for n := range len(msg) {
		if err := new(Reigns).Parse(0, msg[:n]); err == nil {
			t.Errorf("%d of %d bytes were taken for a whole message", n, len(msg))
		}
	}
}
