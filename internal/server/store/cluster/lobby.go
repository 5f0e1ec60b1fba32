package cluster

import (
	"bytes"
	"crypto/sha256"
	"sync"
	"time"
)

const (
	// freshFor is how long one reading of a game's listings answers all who ask.
	freshFor = 2 * look
	// forgetBeats after the last of them asked, the listings are dropped.
	forgetBeats = 10
)

// A reading is when a game's listings were last read from the database.
type reading struct {
	asked time.Time // guarded by Node.mu

	mu  sync.Mutex // held while they are read
	at  time.Time
	err error
}

// Publish puts an open room's listing in its claim, or with nil takes it out. It does not block.
func (n *Node) Publish(key string, listing []byte) {
	n.change(key, func(c *claim) { c.listing = listing })
}

// Consult gives the host the other nodes' listings of a game, unless it has just had them.
func (n *Node) Consult(game string) error {
	n.mu.Lock()
	r := n.lobbies[game]
	if r == nil {
		r = &reading{}
		n.lobbies[game] = r
	}
	r.asked = time.Now()
	n.mu.Unlock()

	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.at) > freshFor {
		var listings [][]byte
		listings, r.err = n.column(`SELECT listing FROM warren_claims WHERE game = $1 AND node <> $2 ORDER BY room`, []byte(game), n.id)
		if r.at = time.Now(); r.err == nil {
			n.host.Listed(game, listings)
		}
	}
	return r.err
}

func (n *Node) forgetLobbies() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for game, r := range n.lobbies {
		if time.Since(r.asked) > forgetBeats*n.options.beat && r.mu.TryLock() {
			n.host.Listed(game, nil)
			delete(n.lobbies, game)
			r.mu.Unlock()
		}
	}
}

// Matchmaker returns the URL of the node that answers a game's quick joins, or "" for this one.
// Nodes that see the same nodes name the same one, and a node's coming or going moves only its own share of the games.
func (n *Node) Matchmaker(game string) (url string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	var highest [sha256.Size]byte
	for id, p := range n.peers {
		if rank := sha256.Sum256([]byte(id + game)); p.open && bytes.Compare(rank[:], highest[:]) > 0 {
			url, highest = p.url, rank
		}
	}
	if url == n.options.URL {
		return ""
	}
	return url
}
