package host

import (
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/budget"
	"github.com/warren/warren/internal/core/room/object"
)

// spawnMany has the first member spawn entities of a kind, in an epoch.
func (h *hub) spawnMany(kind string, n int, epoch wire.Epoch, blob string) (all []*world.Entity) {
	k := h.Schema.Kind(kind)
	v := k.New()
	for i := range v.State.Blobs {
		v.State.Blobs[i] = blob
	}
	for i := range n {
		id := world.Identity{ID: wire.SpawnedID(0, uint32(i)), Kind: k, Owner: 1, Term: wire.Term{Epoch: epoch}}
		all = append(all, h.guests[0].zone.Spawn(id, world.State{State: v.State}, world.Mark{}, v.Motion))
	}
	return all
}

// stir moves entities in each of so many ticks.
func (h *hub) stir(all []*world.Entity, ticks int) {
	for range ticks {
		for _, e := range all {
			var motion schema.Part
			motion.CopyFrom(e.Motion())
			motion.Codes[0] ^= 1
			h.guests[0].zone.Move(e, world.Mark{Tick: h.Settings.TickAt(h.now)}, motion)
		}
		h.run(1)
	}
}

func (h *hub) putChests(n, each int, loot string) {
	chest := h.Schema.Objects[0]
	value := object.Encode(chest, schema.Part{Blobs: []string{loot}})
	for number := range n / each {
		c := object.Commit{Round: 1, Number: uint64(number + 1)}
		for i := range each {
			c.Edits = append(c.Edits, object.Edit{Key: object.Key{Type: chest, Index: number*each + i}, Value: value})
		}
		h.guests[0].peer.Link.Send(link.Stored, c.Marshal())
	}
	h.run(150)
	h.admit() // whose download has every page encoded
}

func liveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestARoomIsChargedForWhatItReallyHolds(t *testing.T) {
	long := strings.Repeat("x", 20_000)
	for name, play := range map[string]func(*hub){
		"small entities":     func(h *hub) { h.spawnMany("rat", 10_000, 1, "") },
		"large entities":     func(h *hub) { h.spawnMany("sack", 100, 1, long) },
		"moving entities":    func(h *hub) { h.stir(h.spawnMany("wolf", 1500, 1, ""), 80) },
		"wide motion":        func(h *hub) { h.stir(h.spawnMany("sheet", 10, 1, ""), 80) },
		"spawns that failed": func(h *hub) { h.spawnMany("sack", 100, 0, long) },
		"despawns that nobody acknowledges": func(h *hub) {
			all := h.spawnMany("sack", 100, 1, long)
			h.run(100)
			h.guests = h.guests[:1]
			for _, e := range all {
				h.guests[0].zone.Despawn(e, 0)
			}
		},
		"small objects": func(h *hub) { h.putChests(60_000, 1000, "x") },
		"large objects": func(h *hub) { h.putChests(100, 1, long) },
		"events that nobody reads": func(h *hub) {
			h.guests = h.guests[:1]
			for range 15_000 {
				h.guests[0].peer.Link.Send(link.Events, (&wire.Event{From: 1, Payload: make([]byte, 50)}).Marshal())
			}
		},
		"messages that wait for ever": func(h *hub) {
			l := h.guests[0].peer.Link
			l.Send(link.Events, wire.Numbered(wire.MsgAwaitChanges, 9))
			for range 100 {
				l.Send(link.Events, []byte(long))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t)
			for range 3 {
				h.admit()
			}
			h.run(3)
			play(h)
			h.run(120)
			for _, s := range h.order {
				if s.viewer.conn != nil {
					*s.viewer.conn.paths.(*guest) = guest{}
				}
			}
			charged, with := h.accounts.memory(), liveHeap()
			h.Host = nil
			held := with - liveHeap()
			t.Logf("charged %d KiB, holds %d", charged>>10, held>>10)
			// A snapshot is charged for, and none is under way.
			if held < 1<<20 || charged < held || charged > 4*held {
				t.Errorf("it is charged %d KiB and holds %d; want from once to four times as much, and over 1 MiB", charged>>10, held>>10)
			}
		})
	}
}

func TestSpawnsThatFailCannotPileUp(t *testing.T) {
	const limit = 4 << 20
	h := newHub(t)
	h.Account = budget.New(limit).Open()
	liar := h.admit()
	h.run(3)
	h.spawnMany("sack", 200, 0, strings.Repeat("x", 20_000))
	h.run(150)
	if liar.end != nil || h.Drops[wire.DropStale] != 200 || h.accounts.memory() > limit/3 {
		t.Errorf("after %d stale spawns the room holds %d bytes, and the liar has had %v", h.Drops[wire.DropStale], h.accounts.memory(), liar.end)
	}
}

func TestAQueuedPageIsChargedOnlyOnceItHasChanged(t *testing.T) {
	const chests, size = 100, 20_000
	h := newHub(t)
	h.admit()
	h.run(3)
	h.putChests(chests, 1, strings.Repeat("x", size))
	h.guests = h.guests[:1] // the joiner reads nothing
	h.run(3)
	if held := h.accounts.common.held[forMessages]; held > chests*size/10 {
		t.Errorf("pages that the objects pay for are charged %d bytes", held)
	}
	h.objects.table.Drop(object.Scope{})
	h.run(1)
	if held := h.accounts.common.held[forMessages]; held < chests*size*9/10 {
		t.Errorf("pages that only a download holds are charged %d bytes", held)
	}
	h.seats[2].dismiss()
	h.run(5)
	if held := h.accounts.common.held[forMessages]; held != 0 {
		t.Errorf("%d bytes are charged after the joiner has left", held)
	}
}

func TestNobodyWaitsLongForAMemberWhoAcknowledgesNothing(t *testing.T) {
	const messages = 400
	for name, stream := range map[string]link.Stream{"commits": link.Stored, "events": link.Events} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t)
			h.Account = budget.New(4 << 20).Open()
			ada, deaf := h.admit(), h.admit()
			h.run(5)
			h.guests = h.guests[:1]
			runFor := func(d time.Duration) {
				for end := h.now + d; h.now < end; h.run(1) {
					for p := deaf.peer.Link.Next(h.now, nil); p != nil; p = deaf.peer.Link.Next(h.now, nil) {
						h.FromStream(h.now, deaf.conn, p)
					}
				}
			}
			chest, l := h.Schema.Objects[0], ada.peer.Link
			edits := []object.Edit{{Key: object.Key{Type: chest}, Value: object.Encode(chest, schema.Part{Blobs: []string{strings.Repeat("x", 4000)}})}}
			for i := range uint64(messages) {
				if stream == link.Stored {
					l.Send(stream, (&object.Commit{Round: 1, Number: i + 1, Edits: edits}).Marshal())
				} else {
					l.Send(stream, (&wire.Event{From: 1, Type: h.Schema.Event("speech").Index, Payload: make([]byte, 4000)}).Marshal())
				}
			}
			if runFor(stallAfter - time.Second); l.Queued(stream) < modest {
				t.Fatal("ada was never slowed")
			}
			if runFor(stallAfter); l.Queued(stream) > modest || h.seats[2] == nil || h.seats[2].member.Away {
				t.Fatalf("%d of ada's bytes still wait, or the other is no longer present", l.Queued(stream))
			}
			if runFor(h.SeatTime); h.seats[2] != nil || h.seats[1].account.held[forMessages] > 0 {
				t.Errorf("after the seat time ada still pays for %d bytes", h.seats[1].account.held[forMessages])
			}
		})
	}
}

func TestWhatAMemberPutsInAnothersEntitiesIsOnItsOwnAccount(t *testing.T) {
	loot := strings.Repeat("x", 60_000)
	yield := func(g *guest, e *entity, v schema.Value) {
		msg, _ := ownership.Marshal(0, []ownership.Message{ownership.Yield{ID: e.ID, Heir: 1, Term: e.Term, Estate: &ownership.Estate{Kind: e.Kind, Value: v}}})
		g.peer.Link.Send(link.Control, msg)
	}
	for name, grow := range map[string]func(*hub, *guest, *entity, schema.Value){
		"yielded state": func(_ *hub, g *guest, e *entity, v schema.Value) {
			v.State.Blobs[0] = loot
			yield(g, e, v)
		},
		"handover fields": func(_ *hub, g *guest, e *entity, v schema.Value) {
			v.Handover.Blobs[0] = loot
			yield(g, e, v)
		},
		"state with a move": func(h *hub, g *guest, e *entity, v schema.Value) {
			v.State.Blobs[0] = loot
			g.zone.Spawn(e.Identity, world.State{State: v.State}, world.Mark{Tick: h.ticker.tick}, v.Motion)
		},
		"last state": func(h *hub, g *guest, e *entity, v schema.Value) {
			own := g.zone.Spawn(e.Identity, world.State{State: v.State}, world.Mark{}, v.Motion)
			h.run(3)
			v.State.Blobs[0] = loot
			g.zone.SetState(own, world.State{State: v.State})
			g.zone.Despawn(own, 0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			const limit = 4 << 20
			h := newHub(t)
			h.Schema, _ = schema.Compile(schema.Game{Name: "caves", Kinds: []schema.KindDef{{Name: "crate", Control: schema.Nearest, Fields: []schema.Field{
				{Name: "Loot", Type: schema.String}, {Name: "Plan", Type: schema.String, Role: schema.Handover}, {Name: "Pos", Type: schema.Vec2, Role: schema.Position},
			}}}})
			h.matches.reset()
			h.Account = budget.New(limit).Open()
			ada, greedy := h.admit(), h.admit()
			h.run(5)
			all := h.spawnMany("crate", 30, 1, "")
			h.run(10)
			spawner, writer := h.seats[1].account, h.seats[2].account
			var most int64
			for _, crate := range all {
				e := h.zones.entities[crate.ID]
				e.zone.owners.Yielded(h.now, ownership.Yield{ID: e.ID, Heir: 2, Term: e.Term, Estate: e.asEstate(nil)})
				h.run(1)
				grow(h, greedy, e, e.Kind.New())
				for range 6 {
					h.run(1)
					if held := spawner.held[forEntities]; held > int64(len(loot)) {
						t.Fatalf("the spawner pays for %d bytes", held)
					}
					most = max(most, writer.held[forEntities])
				}
			}
			if most < int64(len(loot)) || most > limit/2 || ada.end != nil {
				t.Errorf("the writer has paid for up to %d bytes, and the spawner has had %v", most, ada.end)
			}
		})
	}
}

func TestEntitiesDespawnedForGrowingDoNotPileUpForASlowViewer(t *testing.T) {
	h := newHub(t)
	h.Account = budget.New(4 << 20).Open()
	greedy := h.admit()
	h.admit()
	h.run(3)
	all := h.spawnMany("sack", 100, 1, "")
	h.run(10)
	h.guests = h.guests[:1]
	for _, e := range all {
		greedy.zone.SetState(e, world.State{State: schema.Part{Blobs: []string{strings.Repeat("x", 20_000)}}})
		h.run(2)
	}
	if greedy.end != nil || len(h.zones.despawned) < 50 {
		t.Errorf("%d despawns wait, and their owner has had %v", len(h.zones.despawned), greedy.end)
	}
}

func TestHistoryStopsGrowingAtHalfAShare(t *testing.T) {
	const limit = 16 << 20
	h := newHub(t)
	h.Account = budget.New(limit).Open()
	h.admit()
	h.run(3)
	h.stir(h.spawnMany("wolf", 1500, 1, ""), 40)
	if held := h.seats[1].account.held[forEntities]; len(h.zones.entities) != 1500 || held > limit/8 {
		t.Errorf("%d entities are left, and hold %d bytes", len(h.zones.entities), held)
	}
}

func TestWhatCannotBeRefusedCostsTheGreediestItsSeat(t *testing.T) {
	const limit = 4 << 20
	h := newHub(t)
	h.Account = budget.New(limit).Open()
	liar, ada := h.admit(), h.admit()
	h.run(3)

	var most int64
	for i := 0; i < 200 && liar.end == nil; i++ {
		h.accounts.charge(h.seats[1].account, forMessages, 32<<10)
		h.run(1)
		most = max(most, h.accounts.memory())
	}
	if !errors.Is(liar.end, wire.ErrClosed) || !strings.Contains(liar.end.Error(), wire.LimitRoomMemory) {
		t.Errorf("the liar has had %v", liar.end)
	}
	if ada.end != nil || most > limit {
		t.Errorf("ada has had %v, and the room has held %d bytes", ada.end, most)
	}
}
