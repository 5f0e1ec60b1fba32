package guard

import (
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Quota counts entities by who spawned them, so that a member who has used up
// a limit leaves each seat a share beyond it. The zero Quota has counted none.
type Quota struct {
	total int
	by    map[spawner]int
}

// A spawner has one share for the entities that stay with it, and each of its
// processes one for those that belong to the zone, whoever owns them by now.
type spawner struct {
	member wire.MemberID
	holder wire.Holder
}

func spawnerOf(id *world.Identity) spawner {
	if block, spawned := id.ID.Block(); spawned && id.Shared() {
		return spawner{holder: wire.Holder(block + 1)}
	} else if spawned {
		return spawner{member: id.Owner}
	}
	return spawner{}
}

// Count adds an entity, or with -1 takes it away.
func (q *Quota) Count(id *world.Identity, change int) {
	if q.by == nil {
		q.by = map[spawner]int{}
	}
	who := spawnerOf(id)
	q.total += change
	if q.by[who] += change; q.by[who] == 0 {
		delete(q.by, who)
	}
}

// Allows reports whether there is room for one more entity, under a limit, in a room of so many seats.
// There always is for a placed one, since a zone has only so many indexes.
func (q *Quota) Allows(id *world.Identity, limit, seats int) bool {
	// The shares of each sort add up to spare. Those of shared entities outlast their
	// spawners, so they are also counted together, or coming and going would make more.
	const spare = wire.MaxEntities / 2
	if id.ID.IsPlaced() || q.total < limit {
		return true
	}
	return q.by[spawnerOf(id)] < spare/seats && (!id.Shared() || q.total < limit+spare)
}
