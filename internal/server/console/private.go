package console

import (
	"crypto/rand"
	"maps"
	"sync"
	"time"

	"github.com/warren/warren/internal/core/host"
)

// A value is private unless every member who is there may see it. No reply has one without a pass, and each pass is logged.

// passLasts long enough to chase a bug, and not for the night in a forgotten tab.
const passLasts = 10 * time.Minute

// passes holds those that have been given out, by their secrets.
type passes struct {
	mu  sync.Mutex // may be taken under a room's lock
	all map[string]pass
}

// A pass shows the private values of one life of one room.
type pass struct {
	key, life string
	until     time.Time
}

type revealReply struct {
	Pass    string  `json:"pass"`
	Seconds float64 `json:"seconds"`
}

func (c *Console) reveal(q *query) (revealReply, error) {
	p := pass{until: time.Now().Add(passLasts)}
	_, err := c.act(q, "reveal-private-values", func(key, _ string) error {
		return c.inspect(q, func(_ time.Duration, h *host.Host) { p.key, p.life = key, h.Life() })
	}, "for", passLasts)
	if err != nil {
		return revealReply{}, err
	}
	return revealReply{c.passes.add(p), passLasts.Seconds()}, nil
}

func (ps *passes) add(p pass) (secret string) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	maps.DeleteFunc(ps.all, func(_ string, old pass) bool { return time.Now().After(old.until) })
	secret = rand.Text()
	ps.all[secret] = p
	return secret
}

// admit reports whether a request brings a pass for a room.
func (ps *passes) admit(q *query, h *host.Host) bool {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p := ps.all[q.Get("pass")]
	return time.Now().Before(p.until) && p.key == q.key() && p.life == h.Life()
}
