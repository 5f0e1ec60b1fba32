package admit

import (
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/proto/bits"
)

func TestNoChangeToATicketIsTaken(t *testing.T) {
	key := Key{1}
	ticket := key.Ticket("friday", 7, 99)
	if id, mark, err := key.Redeem("friday", ticket+"\r\n"); id != 7 || mark != 99 || err != nil {
		t.Fatalf("got member %d, %v", id, err)
	}
	for i := range ticket {
		for _, c := range "Aa0_-\n" {
			if changed := ticket[:i] + string(c) + ticket[i+1:]; changed != ticket {
				if id, _, err := key.Redeem("friday", changed); err == nil {
					t.Fatalf("%q was taken for member %d", changed, id)
				}
			}
		}
	}
	for room, key := range map[string]Key{"monday": key, "friday": {2}} {
		if _, _, err := key.Redeem(room, ticket); err == nil || !strings.Contains(err.Error(), "another room") {
			t.Errorf("in another room called %s: %v", room, err)
		}
	}
}

func TestAHashMatchesOnlyItsPassphraseAndIsSalted(t *testing.T) {
	hash, _ := NewHash("mellon", [16]byte{1}, 3)
	other, _ := NewHash("mellon", [16]byte{2}, 3)
	var w bits.Writer
	var r bits.Reader
	var read Hash
	hash.Write(&w)
	r.Reset(w.Data())
	if read.Read(&r); r.Err() != nil || !read.matches("mellon") || read.matches("Mellon") || read.matches("") || other.sum == hash.sum {
		t.Errorf("%+v, read back as %+v: %v", hash, read, r.Err())
	}
}

func TestGuessesComeInABurstAndThenSlowly(t *testing.T) {
	var g Guesses
	taken := 0
	for now := time.Hour; now < time.Hour+time.Minute; now += time.Second / 10 {
		for g.Wait(now) == 0 {
			g, taken = g.Wrong(now), taken+1
		}
	}
	if want := freeGuesses + int(time.Minute/guessEvery) - 1; taken != want || !g.Forgiven(2*time.Hour) {
		t.Errorf("%d guesses were taken in a minute, want %d", taken, want)
	}
}
