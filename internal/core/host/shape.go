package host

import "github.com/warren/warren/internal/core/proto/wire"

// A shape is all that the host does differently for a mesh and for a hub.
type shape struct {
	// forwardsEntities is set if members get each other's entities from the host, tick by tick.
	// Otherwise they get them from the owners, and from the host only a snapshot on entering a zone.
	forwardsEntities bool
	// forwardsEvents is set if every event passes through the host. Commands always may.
	forwardsEvents bool
	// knowsViews is set if members tell the host where they are looking, and not each other.
	knowsViews bool
	// judgesForAll is set if the host reports a broken rule to the zone. Otherwise each member sees it for itself.
	judgesForAll bool
	// linksMembers is set if members have links to each other, for which the host names ICE servers and relays packets.
	linksMembers bool
}

func shapeOf(mode wire.Mode) shape {
	if mode == wire.Hub {
		return shape{forwardsEntities: true, forwardsEvents: true, knowsViews: true, judgesForAll: true}
	}
	return shape{linksMembers: true}
}
