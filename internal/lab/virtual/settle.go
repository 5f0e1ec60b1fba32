package virtual

import (
	"fmt"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// legs is the most that a packet travels between two members. An unreliable event
	// is nobody's business once it is sent, so each leg must be waited out.
	legs = 2
	// introduceFor is how long Join waits for the others to hear of a newcomer.
	introduceFor = 10 * time.Second
)

// Settle runs frames until nobody has had anything to do with those whom it
// reaches for as long as it takes all that was in flight to land.
func (n *Network) Settle() {
	n.t.Helper()
	n.mustBeOutsideFrame("Settle")
	for check := n.Settling(); ; {
		n.frame()
		settled, err := check()
		if err != nil {
			n.t.Fatalf("warrentest: Settle: %v. While an OnFrame function or a handler keeps changing things, use Run", err)
		}
		if settled {
			return
		}
	}
}

// Settling returns what Settle asks after each frame.
func (n *Network) Settling() func() (settled bool, err error) {
	end, landed, until := n.agenda.now+patience, 0, time.Duration(0)
	return func() (bool, error) {
		switch busy := n.busy(); {
		case busy != nil && n.agenda.now >= end:
			return false, fmt.Errorf("play has not stopped after %v of virtual time: %s", patience, busy())
		case busy != nil:
			landed, until = 0, 0
		case n.agenda.now >= until:
			landed, until = landed+1, max(n.landsBy, n.agenda.now)+n.reaction()
			if landed == legs && n.comparesViews() {
				until += ownership.Every // the views have landed, and the next batch of handovers will use them
			}
		}
		return landed > legs, nil
	}
}

// reaction is how long after its landing a packet may first have an effect.
func (n *Network) reaction() (d time.Duration) {
	for _, m := range n.members {
		if m.running() {
			d = max(d, m.client.Settings.Interval()+2*m.simulated)
		}
	}
	return d + Frame
}

// comparesViews reports whether any room has a kind of Nearest control.
func (n *Network) comparesViews() bool {
	return slices.ContainsFunc(n.members, func(m *Member) bool {
		return m.running() && slices.ContainsFunc(m.client.Schema.Kinds, func(k *schema.Kind) bool { return k.Control == schema.Nearest })
	})
}

// busy returns nil if all is quiet, and otherwise a way to say what is not.
func (n *Network) busy() func() string {
	for _, m := range n.members {
		if m.running() && !m.Loading && m.client.Busy(m.reachesID) {
			return func() string { return fmt.Sprintf("member %d of room %q is busy", m.client.Self.ID, m.client.Name) }
		}
	}
	for _, s := range n.servers {
		if !s.stopped() && s.rooms.Busy() {
			return func() string { return "the server is busy" }
		}
	}
	if !n.presenceIsKnown() {
		return func() string { return "a member keeps going Away, or without Update" }
	}
	for _, m := range n.members {
		if other := m.unsettledPath(); other != nil {
			return func() string {
				return fmt.Sprintf("members %d and %d keep changing their path", m.client.Self.ID, other.client.Self.ID)
			}
		}
	}
	return nil
}

// reachesID is Reaches for a member of the same room, and for the server as member 0.
func (m *Member) reachesID(id wire.MemberID) bool {
	if id == 0 {
		return m.inReach()
	}
	other := m.net.bySeat[seat{m.roomKey(), id}]
	return other != nil && m.Reaches(other)
}

// unsettledPath returns a member, if any, that this one will yet connect to
// directly, or still counts as direct though it is not. Both take the server.
func (m *Member) unsettledPath() *Member {
	if !m.direct || !m.inReach() || m.Loading {
		return nil
	}
	for _, known := range m.client.Members() {
		other := m.net.bySeat[seat{m.roomKey(), known.ID}]
		if other == nil || other == m || !other.inReach() {
			continue
		}
		if can := m.clearTo(other); m.client.Direct(known.ID) != can || can && !m.Connected(other) {
			return other
		}
	}
	return nil
}

// presenceIsKnown reports whether those in reach agree with the truth about who is Away,
// and about who is calling no Update.
func (n *Network) presenceIsKnown() bool {
	present := map[seat]bool{}
	for _, m := range n.members {
		if m.inReach() {
			present[seat{m.roomKey(), m.client.Self.ID}] = true
		}
	}
	for _, m := range n.members {
		if !m.inReach() || m.Loading {
			continue
		}
		for _, other := range m.client.Members() {
			at := seat{m.roomKey(), other.ID}
			if other.Away == present[at] || present[at] && other.Idle != n.bySeat[at].Loading {
				return false
			}
		}
	}
	return true
}

// introduce runs the network until the members in reach have heard of a newcomer.
func (n *Network) introduce(newcomer *Member) {
	end := n.agenda.now + introduceFor
	for _, m := range n.members {
		for m.yetToHearOf(newcomer) && n.step(end) {
			n.Pulse()
		}
	}
}

func (m *Member) yetToHearOf(newcomer *Member) bool {
	return m.inReach() && m.roomKey() == newcomer.roomKey() && !m.hasHeard(newcomer.client.Self.Epoch)
}
