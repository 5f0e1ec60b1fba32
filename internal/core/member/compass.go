package member

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// maxRedirects allows for a quick join that loses a race or two across a cluster, and ends a loop.
const maxRedirects = 8

// entryEvery so many failures is about every 12 s.
const entryEvery = 20

// A compass says which server to dial.
type compass struct {
	url   string   // of this attempt, or the next
	entry string   // the game's own, which may be a load balancer's
	nodes []string // of the cluster, as last heard

	redirects int    // since the last failure or welcome
	turns     int    // failures since a node last answered
	silent    string // the last server that took a connection and said nothing, which costs seconds to find out again

	picked, avoid string // the room that the lobby has named, and the one before
}

// turn chooses another server after a failure. Any node knows where the room is, and
// the one that failed is the least likely to answer. The entry may be the very node that has hung,
// so it gets a turn only if no node answers, or none has helped for longer than a takeover takes.
func (c *compass) turn(failures int, silent bool) {
	failed := c.url
	if silent {
		c.silent = failed
	}
	c.url, c.redirects, c.turns = c.entry, 0, c.turns+1
	if c.turns%(len(c.nodes)+1) == 0 || failures%entryEvery == 0 {
		c.silent = ""
		return
	}
	after := slices.Index(c.nodes, failed) + 1
	for i := range c.nodes {
		if url := c.nodes[(after+i)%len(c.nodes)]; url != failed && url != c.silent {
			c.url = url
			return
		}
	}
}

func (m *Member) learnNodes(frame []byte) {
	nodes, err := wire.ParseNodes(frame)
	if err != nil {
		m.Drops[wire.DropMalformed]++
		return
	}
	if len(nodes) == 0 { // none is ready just now, and the old ones may be again
		return
	}
	// Each member has its own order, so that a dead node's members spread over the rest.
	m.Random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	m.nodes, m.turns = nodes, 0
}

func (m *Member) redirect(now time.Duration, frame []byte) {
	d, err := wire.ParseRedirect(frame)
	switch m.redirects++; {
	case err != nil:
		m.Broken(now, errForeign)
	case m.redirects > maxRedirects && len(m.nodes) == 0:
		m.Abort(sentRound(d))
	case m.redirects > maxRedirects: // nodes may disagree for a moment
		m.retry(now, sentRound(d))
	default:
		m.hangUp()
		m.url, m.picked, m.avoid, m.knocking = cmp.Or(d.URL, m.url), d.Room, d.Avoid, false
		m.dial(now)
	}
}

func sentRound(d wire.Redirect) error {
	return wire.Errorf(wire.ErrRefused, "redirected more than %d times, last to %q", maxRedirects, wire.Redact(d.URL))
}
