package cluster

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"time"
)

// expectedMembers is what a new room is taken to bring, until a heartbeat tells.
const expectedMembers = 4

// A node is what one node knows of another, or of itself.
type node struct {
	beat              // its latest; only Node is set if it is known from a claim alone
	heard   time.Time // by this node's monotonic clock
	renewal uint64    // nodes.renewals at that time
	dead    bool
	// sent counts the new rooms sent to it, which its beats may not show yet: since the last beat, and the one before.
	sent [2]int
}

func (n *node) rooms() int { return n.Rooms + n.sent[0] + n.sent[1] }

func (n *node) load() int { return n.rooms() + n.Connections + expectedMembers*(n.sent[0]+n.sent[1]) }

func (n *node) hasSpace() bool { return n.rooms() < n.MaxRooms }

// nodes is a node's view of the cluster.
//
// It measures another's silence in its own renewals and not in time. So a node that was itself
// paused or cut off, or whose NATS had no leader, takes nobody for dead on that account.
type nodes struct {
	self     nodeID
	interval time.Duration
	byID     map[nodeID]*node
	// placed is where new rooms were sent since this node's last beat and the one before, so that their other members follow.
	placed   [2]map[string]*node
	renewals uint64 // how many of this node's beats NATS has stored
}

func newNodes(self nodeID, interval time.Duration) nodes {
	return nodes{self: self, interval: interval, byID: map[nodeID]*node{}, placed: [2]map[string]*node{{}}}
}

// find returns a node. One that has never been heard is given a lease's time from now to speak.
func (ns *nodes) find(id nodeID) *node {
	if ns.byID[id] == nil {
		ns.byID[id] = &node{beat: beat{Node: id}, renewal: ns.renewals}
	}
	return ns.byID[id]
}

func (ns *nodes) hear(b beat, now time.Time) {
	if n := ns.find(b.Node); b.Uptime > n.Uptime {
		n.beat, n.heard, n.renewal, n.sent = b, now, ns.renewals, [2]int{0, n.sent[0]}
	}
	if b.Node == ns.self {
		ns.placed = [2]map[string]*node{{}, ns.placed[0]}
	}
}

// silent reports whether a node is to be taken for dead.
func (ns *nodes) silent(n *node) bool {
	return n.Gone || n.Node != ns.self && ns.renewals-n.renewal >= leaseBeats
}

// outnumbered reports whether most of the nodes that are taken to be alive have not been heard for a lease's time.
func (ns *nodes) outnumbered(now time.Time) bool {
	balance := 0
	for _, n := range ns.byID {
		switch {
		case n.dead || n.URL == "":
		case now.Sub(n.heard) < leaseBeats*ns.interval:
			balance++
		default:
			balance--
		}
	}
	return balance < 0
}

// ready reports whether members may be sent to a node.
func (ns *nodes) ready(n *node, now time.Time) bool {
	return !n.dead && !n.Unready && ns.punctual(n, now)
}

func (ns *nodes) punctual(n *node, now time.Time) bool {
	return n.URL != "" && now.Sub(n.heard) < overdueBeats*ns.interval
}

// pick returns the fit node with the highest rank for a name, or nil. Nodes that see the same nodes pick
// the same one, and a node's coming or going moves only its own share of the names.
func (ns *nodes) pick(name string, fit func(*node) bool) (best *node) {
	var highest uint64
	for id, n := range ns.byID {
		if !fit(n) {
			continue
		}
		hash := sha256.Sum256([]byte(string(id) + name))
		if rank := binary.LittleEndian.Uint64(hash[:]); best == nil || rank > highest {
			best, highest = n, rank
		}
	}
	return best
}

// place returns the node for a new room, or nil if none is fit.
func (ns *nodes) place(key string, fit func(*node) bool) *node {
	if n := cmp.Or(ns.placed[0][key], ns.placed[1][key]); n != nil && fit(n) {
		return n
	}
	n := ns.lightest(fit)
	if n != nil {
		n.sent[0]++
		ns.placed[0][key] = n
	}
	return n
}

// lightest returns the fit node with the least load, or nil. This node is spared a redirect for a small difference.
func (ns *nodes) lightest(fit func(*node) bool) (best *node) {
	weight := func(n *node) int {
		if n.Node == ns.self {
			return n.load() - n.load()/16 - 1
		}
		return n.load()
	}
	for _, n := range ns.byID {
		if fit(n) && (best == nil || weight(n) < weight(best)) {
			best = n
		}
	}
	return best
}
