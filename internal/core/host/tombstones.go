package host

import (
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/wire"
)

// tombstones are a zone's titles of despawned entities, each paid for by the member who despawned it.
type tombstones struct {
	paid    map[*account]int
	count   int
	spawned ring.Queue[tombstone] // which are forgotten in time. Placed ones last as long as the zone
}

type tombstone struct {
	payer *account
	at    time.Duration
}

// chargeTombstone follows a despawn.
func (z *zone) chargeTombstone(now time.Duration, to *account, id wire.EntityID) {
	if z.owners.Title(id) == nil {
		return
	}
	z.payTombstones(to, 1)
	if !id.IsPlaced() {
		z.tombstones.spawned.Push(tombstone{to, now})
	}
}

func (z *zone) payTombstones(payer *account, n int) {
	t := &z.tombstones
	z.all.accounts.charge(payer, forEntities, int64(n)*titleMemory)
	t.count += n
	if t.paid[payer] += n; t.paid[payer] == 0 {
		delete(t.paid, payer)
	}
}

func (z *zone) expireTombstones(now time.Duration) {
	for q := &z.tombstones.spawned; q.Len() > 0 && now-q.At(0).at > ownership.RememberFor; {
		z.payTombstones(q.Pop().payer, -1)
	}
}

// refuse undoes a first change to a placed entity. A despawn may stand, if its writer can afford the tombstone.
func (z *zone) refuse(now time.Duration, s *seat, w *write) {
	if by := s.account; w.despawns() && z.all.accounts.short(by, by.held[forEntities], titleMemory) == "" && z.owners.EndLate(now, &w.Identity) {
		z.chargeTombstone(now, by, w.ID)
	} else {
		z.owners.Refused(&w.Identity, w.despawns())
	}
}
