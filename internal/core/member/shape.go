package member

import (
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A shape is a mesh or a hub. Its methods are all the ways in which the two differ for a member.
type shape struct{ hub bool }

func shapeOf(s wire.Settings) shape { return shape{hub: s.Mode == wire.Hub} }

// hasPeers reports whether the member has a link to each other member, and sends
// events on those. Otherwise the server passes events on, and may lose them in a restart.
func (s shape) hasPeers() bool { return !s.hub }

// oneSource reports whether others' entities come from the server alone, which
// never repeats itself. Otherwise they come from their owners, and the server's copy is a second, older source.
func (s shape) oneSource() bool { return s.hub }

// rememberEnds is for how long an entity's end is remembered. One source repeats itself only just after a restart.
func (s shape) rememberEnds() time.Duration {
	if s.hub {
		return 30 * time.Second
	}
	return ownership.RememberFor
}

// serverHasViews reports whether the server is told the members' views, and so
// gives entities to the nearest. Otherwise each owner compares its peers' views.
func (s shape) serverHasViews() bool { return s.hub }

// serverChecksSpeed reports whether the server holds entities to their speeds. Otherwise each viewer does.
func (s shape) serverChecksSpeed() bool { return s.hub }

// tuneServerLink sets how entities cross the link to the server. A hub
// passes all motion on. A mesh's server only keeps a copy, and sends too little to carry prompt acks.
func (s shape) tuneServerLink(o *replica.Options) {
	if s.hub {
		o.FarEvery = wire.Never // nothing is out of its view
	} else {
		o.Link.PeerAckDelay, o.Blind, o.FarEvery = link.Keepalive, true, wire.DefaultFarEvery
	}
}
