package member

import (
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/wire"
)

// maxRequests bytes of them are minutes' worth, at the rate at which a server takes them.
const maxRequests = 1 << 20

// requester keeps the requests that a server might lose if it stopped now.
type requester struct {
	requests   ring.Queue[wire.Note]    // lasting ones, until their outcomes are stored
	done       uint64                   // so many came before those
	unanswered map[uint64]wire.EntityID // holds, by number
}

// Request sends the server a note, which leaves with the next Update.
func (m *Member) Request(n wire.Note) error {
	if m.server.Link.Queued(link.Control) > maxRequests+maxYielding || !m.server.SendControl(m.id, n.Marshal()) {
		return ErrRequests
	}
	if n.Verb.Lasting() {
		m.requests.Push(n)
	} else if n.Verb == wire.Release && m.here.holds[n.Entity] {
		m.here.holds[n.Entity] = false
	}
	m.unpushed = true
	return nil
}

// ErrRequests says that a request was not taken.
var ErrRequests = wire.Errorf(wire.ErrBacklog, "too many requests are waiting for the server; try again after an Update")

func (m *Member) requestsDone(n uint64) {
	for ; m.done < n && m.requests.Len() > 0; m.done++ {
		m.requests.Pop()
	}
}

// tell sends the server a note that must get through, behind this member's spawns.
func (m *Member) tell(n wire.Note) {
	if msg := n.Marshal(); !m.server.SendControl(m.id, msg) {
		m.server.Link.Insist(link.Control, msg)
	}
}

func (m *Member) sayListed() { m.tell(wire.Note{Verb: wire.Listed, Number: uint64(m.here.epoch)}) }
