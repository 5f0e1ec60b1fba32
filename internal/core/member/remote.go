package member

import (
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// A remote is the far end of a link: the server, or in a mesh a peer.
type remote struct {
	*replica.Peer
	id     wire.MemberID  // 0 for the server
	member *ledger.Member // nil for the server
	// restarts counts the server's, before this link to it.
	restarts int
	direct

	// behind is set from being cut off until this remote has answered a Sync. What it sends meanwhile is not news.
	behind, asked bool
	// These number Syncs: the last, and the one that followed falling behind.
	syncID, behindSince uint64
	// The last was sent at askedAt. All that the remote had done by syncedTo has come.
	askedAt, syncedTo time.Duration

	// served is the epoch of the last stay that has had all its entities.
	served wire.Epoch
	// heldBack is set while one of its changes waits for the server's word. Its other changes and its events wait too.
	heldBack bool
	// routed is the last of its commands that it has said to be on its way through the server.
	routed uint64
	// here is the last epoch whose zone it has said it holds.
	here wire.Epoch
	// spawnedIn is the epoch of its stay, if its spawns have come before the record of that. Its events wait with them.
	spawnedIn wire.Epoch
	movedIn   wire.Epoch // the last in which it changed zone, since this link began
	together  bool       // it is being sent this member's entities
	reports   guard.Reports
	// lastEvent is the place in the event stream of the last reliable event.
	lastEvent uint64
	// lastRan is the place in the control stream of the last word that one of its commands ran on an entity that was taken back.
	lastRan uint64
}

func (r *remote) isPeer() bool { return r.id != 0 }

// askToSync sends the last Sync, which is answered behind all that the remote has done so far.
func (r *remote) askToSync(now time.Duration) {
	r.asked, r.askedAt = true, now
	r.Link.Insist(link.Control, wire.Numbered(wire.MsgSync, r.syncID))
	r.Link.Hail(now)
	r.Push()
}

// sayHere tells a peer that this member holds the server's copy of the zone that it entered in an epoch.
func (r *remote) sayHere(epoch wire.Epoch) {
	r.Link.Insist(link.Control, wire.Note{Verb: wire.Here, Number: uint64(epoch)}.Marshal())
	r.Link.Push()
}
