package cluster

import (
	"errors"
	"time"
)

const (
	// expectedLoad is what a new room and its members are taken to add, until a heartbeat tells.
	expectedLoad = 5
	// releaseLooks are ample for the write by which a stopping node gives up a room. One that it keeps longer is waiting its turn.
	releaseLooks = 3
)

const findHolder = `
	SELECT coalesce(id, ''), coalesce(url, ''), coalesce(now() - seen < $2, false), coalesce(NOT ready, false)
	FROM warren_claims LEFT JOIN warren_nodes ON id = node WHERE room = $1`

var errMoving = unavailable(errors.New("the room is between nodes"))

// A holder is the node that a room's claim names.
type holder struct {
	claimed  bool   // there is a claim, though it may be an orphan's
	id       string // empty if there is no such node
	url      string // empty unless it is another node, and answers
	stopping bool
}

func (n *Node) holderOf(key string) (h holder, err error) {
	var punctual bool
	err = query(n.store.SQL(), findHolder, []any{[]byte(key), overdueBeats * n.options.beat},
		[]any{&h.id, &h.url, &punctual, &h.stopping}, func() { h.claimed = true })
	if !punctual || h.url == n.options.URL {
		h.url = ""
	}
	return h, err
}

// Locate returns the URL of the node that hosts a room or ought to, or "" for this one.
// A settled member has been redirected already, and is sent on only if it must be.
func (n *Node) Locate(key string, settled bool) (url string, err error) {
	h, err := n.holderOf(key)
	for looks := 0; err == nil && h.url != "" && h.stopping && looks < releaseLooks; looks++ {
		time.Sleep(look)
		h, err = n.holderOf(key)
	}
	switch {
	case err != nil:
		return "", err
	case h.url != "":
		return h.url, nil
	case h.id != "" && h.id != n.id: // it is silent, and not yet dead
		return "", errMoving
	}
	// An orphan's members have spread over the nodes by themselves, and have waited long enough.
	return n.place(settled || h.claimed)
}

// place chooses the node for a room that has none. If all are full it stays here, to be refused by the limit's name.
func (n *Node) place(preferHere bool) (url string, err error) {
	_, space := n.capacity()
	n.mu.Lock()
	defer n.mu.Unlock()
	unfit := n.checkReady()
	fits := unfit == nil && space > 0
	if fits && preferHere {
		return "", nil
	}
	var best *peer
	for id, p := range n.peers {
		if (id == n.id && fits || id != n.id && p.takesRooms()) && (best == nil || n.weigh(p) < n.weigh(best)) {
			best = p
		}
	}
	if best == nil {
		return "", unfit
	}
	if best.sent[0]++; best.id == n.id {
		return "", nil
	}
	return best.url, nil
}

func (p *peer) takesRooms() bool { return p.open && p.space > 0 }

// weigh returns a node's load, as far as this one can tell. The caller holds n.mu.
func (n *Node) weigh(p *peer) int {
	const probablyFull = 1 << 30
	sent := p.sent[0] + p.sent[1]
	load := p.load + expectedLoad*sent
	if sent >= p.space {
		load += probablyFull
	} else if p.id == n.id { // a small difference is not worth a redirect
		load -= load/16 + 1
	}
	return load
}

// capacity returns this node's rooms and connections, and how many more rooms it takes.
// The last quarter of its memory is for the rooms that it has.
func (n *Node) capacity() (load, space int) {
	rooms, connections := n.host.Load()
	if used, limit := n.host.Memory(); used > limit-limit/4 {
		return rooms + connections, 0
	}
	return rooms + connections, max(n.options.MaxRooms-rooms, 0)
}
