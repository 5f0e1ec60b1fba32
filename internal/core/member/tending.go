package member

import (
	"maps"
	"slices"

	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/proto/wire"
)

// tending is what a trusted master tells the server, and must tell it again after a restart: how far
// each player may see, and how far its game has followed the ledger. Until then a newcomer sees no Local entity.
type tending struct {
	requests *requests
	limits   map[wire.MemberID]replica.View
	// The game is being told of the ledger up to taken, has been up to handled, and the server knows of told.
	taken, handled, told wire.Epoch
}

func (t *tending) confine(id wire.MemberID, v replica.View) error {
	if t.limits[id] == v {
		return nil
	}
	err := t.requests.send(confinement(id, v))
	if err == nil {
		t.limits[id] = v
	}
	return err
}

func confinement(id wire.MemberID, v replica.View) wire.Note {
	return wire.Note{Verb: wire.Confine, Member: id, Text: string(v.Marshal())}
}

// report begins a frame, so that what the last one did is part of having dealt with its news.
func (t *tending) report() {
	if t.told < t.handled {
		t.told, t.requests.links.unpushed = t.handled, true
		t.requests.insist(wire.Note{Verb: wire.Tended, Number: uint64(t.told)})
	}
}

func (t *tending) repeat() {
	for _, id := range slices.Sorted(maps.Keys(t.limits)) {
		t.requests.insist(confinement(id, t.limits[id]))
	}
	t.told = 0
	t.report()
}
