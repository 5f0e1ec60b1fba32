package host

import (
	"errors"
	"testing"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/budget"
)

func (g *guest) claim(claims []ownership.Message) {
	for _, batch := range (rulingsByZone{0: claims}).appendTo(nil) {
		g.peer.Link.Send(link.Control, batch)
	}
}

func (h *hub) level() *ownership.Title { return h.zones.byID[0].owners.Title(ownership.Level) }

func (h *hub) despawnOfPlaced(kind string, index int) ownership.Despawn {
	k := h.Schema.Kind(kind)
	return ownership.Despawn{ID: wire.PlacedID(0, index), Term: h.level().Term, Estate: &ownership.Estate{Kind: k, Value: k.New()}}
}

// crowdedHub has four members, and 16 MiB. The first has the level.
func crowdedHub(t *testing.T) *hub {
	h := newHub(t)
	h.Account = budget.New(16 << 20).Open()
	for range 4 {
		h.admit()
	}
	h.run(3)
	return h
}

func (h *hub) wantOthersUnharmed(greedy wire.MemberID) {
	h.t.Helper()
	for id := range wire.MemberID(4) {
		if s := h.seats[id+1]; id+1 != greedy && (s == nil || h.accounts.short(s.account, modest, 1000) != "") {
			h.t.Errorf("member %d has lost its seat or its share", id+1)
		}
	}
}

func TestTombstonesComeOutOfTheirMakersShare(t *testing.T) {
	h := crowdedHub(t)
	for round := range 100 {
		var claims []ownership.Message
		for i := range 1000 {
			claims = append(claims, h.despawnOfPlaced("rat", 1000*round+i))
		}
		h.guests[0].claim(claims)
		h.run(2)
	}
	if n := h.zones.byID[0].owners.Len(); n < 1000 || n*titleMemory > 8<<20 {
		t.Errorf("%d tombstones, want at least 1,000 and at most half of the memory", n)
	}
	h.wantOthersUnharmed(1)
}

func TestHoldsComeOutOfTheirAskersShare(t *testing.T) {
	h := crowdedHub(t)
	taken := 0
	for taken < 1<<16 && h.requests.take(h.now, h.seats[2], wire.Note{Verb: wire.Hold, Entity: wire.SpawnedID(9, uint32(taken))}.Marshal()) {
		taken++
	}
	if taken < 1000 || taken == 1<<16 {
		t.Errorf("%d holds were taken, want at least 1,000 and not all", taken)
	}
	h.run(40)
	if n := h.zones.byID[0].owners.Holds(2); n != 0 {
		t.Errorf("%d holds are unanswered", n)
	}
	h.wantOthersUnharmed(2)
}

func TestAnswersShareOneCopyOfTheLastValues(t *testing.T) {
	h := crowdedHub(t)
	end := h.despawnOfPlaced("sheet", 0)
	query := ownership.Query{ID: end.ID, Term: end.Term}
	batch, _ := ownership.Marshal(0, []ownership.Message{end, query, query})
	h.zones.takeClaims(h.now, h.seats[1], batch)
	answers := h.seats[1].viewer.rulings
	if len(answers) != 2 || answers[0].(ownership.Tombstone).Estate == nil || answers[0] != answers[1] {
		t.Errorf("the answers are %v, want two with the same values", answers)
	}
}

func TestAPlacedEntityThatAFullStoreCouldNotKeepGoesBackToTheLevel(t *testing.T) {
	h := crowdedHub(t)
	k, id := h.Schema.Kind("rat"), wire.PlacedID(0, 0)
	v := k.New()
	h.guests[0].zone.Spawn(world.Identity{ID: id, Kind: k, Owner: 1, Term: h.level().Term}, world.State{State: v.State}, world.Mark{}, v.Motion)
	h.run(30)
	h.Limits.Full = func(int) error { return errors.New("full") }
	h.saver.needSnapshot()
	h.saver.handovers = true
	b, _ := h.TakeBatch(h.now, true)

	c := h.Config
	c.Account = budget.New(budget.Unlimited).Open()
	restored, now, err := Restore(c, b.Entries, h.Created.Add(h.now), func([]byte) (*schema.Schema, error) { return h.Schema, nil })
	if err != nil {
		t.Fatal(err)
	}
	h = &hub{Host: restored, t: t, now: now}
	h.run(2)
	if h.zones.byID[0].owners.Unchanged(id) {
		t.Fatal("the journal has not kept its title")
	}
	h.admit()
	h.run(150) // its owner does not return
	if title := h.zones.byID[0].owners.Title(id); title != h.level() {
		t.Errorf("its title is %+v, want the level's", title)
	}
}
