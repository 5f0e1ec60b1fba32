package host

import (
	"strings"
	"testing"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/room/object"
)

func TestAFullHubSavesAndIsParkedInModestBatches(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	const seats, each = 2000, 64 << 10
	game, err := schema.Compile(schema.Game{Name: "caves", Objects: []schema.ObjectDef{
		{Name: "diary", Reach: schema.Private, Fields: []schema.Field{{Name: "Text", Type: schema.String}}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	h, diary := newHub(t), game.Objects[0]
	h.Settings.Seats = seats
	for range seats {
		if _, err := h.Admit(0, &Visitor{Definitions: game}, new(guest), Entropy{}); err != nil {
			t.Fatal(err)
		}
		h.door.entering = nil // so that the next need not wait in line
	}
	h.run(1)
	edits := []object.Edit{{Key: object.Key{Type: diary}, Value: object.Encode(diary, schema.Part{Blobs: []string{strings.Repeat("x", each)}})}}
	for _, s := range h.order {
		from := object.Standpoint{Member: s.id}
		if err := h.objects.apply(s.account, from, edits, personalScopes(from, edits)); err != nil {
			t.Fatalf("member %d: %v", s.id, err)
		}
	}

	h.Clear(NoSeat(h.Name))
	parked := 0
	for b, ok := h.TakeBatch(h.now, false); ok; b, ok = h.TakeBatch(h.now, false) {
		if size := b.Size() + int64(len(b.Saves))*each; size > 2*maxUnsaved {
			t.Fatalf("a batch has %d MiB", size>>20)
		}
		parked += len(b.Saves)
		h.Stored(h.now)
	}
	if parked != seats || h.objects.table.Size() > 0 || len(h.door.marks) > 0 {
		t.Errorf("%d are parked, and %d bytes and %d marks are left", parked, h.objects.table.Size(), len(h.door.marks))
	}
}
