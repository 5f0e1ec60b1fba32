package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
)

// A statement that has failed may yet run, at any time. So take and amend do nothing if their term is
// below the node's floor, and lock its row, so that raise waits for those that have already passed that test.
const (
	raise = `UPDATE warren_nodes SET floor = greatest(floor, $2) WHERE id = $1 AND floor >= $3 RETURNING id`
	take  = `
		INSERT INTO warren_claims AS c (room, node, term) SELECT $1, id, $3 FROM warren_nodes WHERE id = $2 AND floor <= $3 FOR KEY SHARE
		ON CONFLICT (room) DO UPDATE SET node = $2, term = $3, game = NULL, listing = NULL
		WHERE c.node IS NULL OR c.node = $2 AND c.term < $3 RETURNING room`
	// amend writes listings and releases. A room that is released goes from the table, or is an orphan if it is occupied.
	amend = `
		WITH news AS (
			SELECT * FROM unnest($2::bytea[], $3::bigint[], $4::bytea[], $5::bytea[], $6::boolean[], $7::boolean[], $8::boolean[])
			AS news (room, term, game, listing, released, vacant, played)
			WHERE EXISTS (SELECT FROM warren_nodes WHERE id = $1 AND floor <= $9 FOR KEY SHARE)),
		vacated AS (
			DELETE FROM warren_claims c USING news WHERE c.room = news.room AND node = $1 AND c.term <= news.term AND released AND vacant)
		UPDATE warren_claims c SET game = news.game, listing = news.listing, node = CASE WHEN NOT released THEN node END,
			due = CASE WHEN played THEN now() ELSE due END, tries = CASE WHEN played THEN 0 ELSE tries END
		FROM news WHERE c.room = news.room AND node = $1 AND c.term <= news.term AND NOT (released AND vacant)`
)

// A claim is this node's hold on a room. Its fields are guarded by Node.mu.
type claim struct {
	// term is above those of the node's earlier claims, so that a statement that comes late changes nothing.
	term     int64
	listing  []byte
	vacant   bool // it is known that no seat is taken
	played   bool // a batch has been stored, so another node could load the room too
	released bool
}

// Open claims a room, fences its earlier hosts out, and returns all that they have had acknowledged.
func (n *Node) Open(key string) ([][]byte, error) {
	c, err := n.claim(key)
	if err != nil {
		return nil, err
	}
	entries, err := n.store.Take(key)
	// Nobody need wake a damaged room.
	vacant := errors.Is(err, journal.ErrDamaged) || err == nil && (len(entries) == 0 || n.store.Peek(key) == journal.Vacant)
	n.mu.Lock()
	c.vacant = vacant
	n.mu.Unlock()
	if err != nil {
		n.letGo(key)
	}
	return entries, err
}

// claim makes a room this node's, unless it is another's.
func (n *Node) claim(key string) (*claim, error) {
	n.mu.Lock()
	err := n.checkReady()
	if n.held[key] != nil {
		err = fmt.Errorf("room %q is already open", key)
	}
	if err != nil {
		n.mu.Unlock()
		return nil, err
	}
	n.terms++
	c := &claim{term: n.terms}
	n.held[key] = c
	n.mu.Unlock()

	taken, err := n.exec(take, []byte(key), n.id, c.term)
	switch {
	case taken:
		return c, nil
	case err != nil: // it may have been taken all the same
		n.giveUp()
		n.letGo(key)
		return nil, err
	}
	n.mu.Lock()
	delete(n.held, key)
	n.mu.Unlock()
	h, err := n.holderOf(key)
	if err != nil || h.url == "" {
		return nil, cmp.Or(err, errMoving)
	}
	return nil, &journal.Elsewhere{URL: h.url}
}

// giveUp returns a new floor, which is above every statement sent so far. The database has it before any more claims are written.
func (n *Node) giveUp() (floor int64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.terms++
	n.floor = n.terms
	return n.floor
}

// Append implements journal.Store.
func (n *Node) Append(key string, b journal.Batch, done func(error)) {
	n.store.Append(key, b, func(err error) {
		n.mu.Lock()
		if c := n.held[key]; c != nil {
			c.vacant, c.played = b.Vacant && err == nil, c.played || err == nil
		}
		if err != nil && n.draining {
			n.unstored++
		}
		n.mu.Unlock()
		done(err)
	})
}

// Release closes a room, and gives up its claim in the background. If it has members, some node wakes it.
func (n *Node) Release(key string) {
	n.store.Release(key)
	n.letGo(key)
}

func (n *Node) letGo(key string) {
	n.change(key, func(c *claim) {
		c.released, c.listing = true, nil
		delete(n.held, key)
	})
}

// Delete removes a room that no node hosts.
func (n *Node) Delete(key string) error {
	c, err := n.claim(key)
	if err != nil {
		return err
	}
	defer n.letGo(key)
	err = n.store.Delete(key)
	n.mu.Lock()
	defer n.mu.Unlock()
	c.vacant = err == nil || errors.Is(err, journal.ErrNoRoom)
	return err
}

// Peek implements journal.Store. A room that is claimed may have seats that are yet to be stored.
func (n *Node) Peek(key string) journal.Standing {
	if n.claimed(key) {
		return journal.Unsure
	}
	return n.store.Peek(key)
}

// claimed reports whether a room may be hosted, or waiting to be.
func (n *Node) claimed(key string) bool {
	found, err := n.exec(`SELECT room FROM warren_claims WHERE room = $1`, []byte(key))
	return found || err != nil
}

// change edits a claim that is held, and has it written soon. It does not block.
func (n *Node) change(key string, edit func(*claim)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if c := n.held[key]; c != nil {
		edit(c)
		n.unwritten[key] = new(*c)
	}
	select {
	case n.changed <- struct{}{}:
	default:
	}
}

// writeClaims writes all that has changed in one statement, and reports whether it could. It has one caller at a time.
func (n *Node) writeClaims() bool {
	n.mu.Lock()
	news, floor, enrolment := maps.Clone(n.unwritten), n.floor, n.enrolment
	if !n.draining && (n.lapsed() || n.lease.settling > 0) {
		// The rooms that an outage has ended stay this node's until their members have had time to return.
		maps.DeleteFunc(news, func(_ string, c *claim) bool { return c.released && !c.vacant })
	}
	n.mu.Unlock()
	if len(news) == 0 {
		return true
	}
	if n.raised < floor {
		if enrolled, err := n.exec(raise, n.id, floor, enrolment); !enrolled {
			n.options.Logger.Debug("the floor was not raised", "error", err)
			return false
		}
		n.raised = floor
	}
	var rooms, games, listings [][]byte
	var terms []int64
	var released, vacant, played []bool
	for key, c := range news {
		var game []byte
		if c.listing != nil {
			name, _ := wire.SplitKey(key)
			game = []byte(name)
		}
		rooms, terms, games, listings = append(rooms, []byte(key)), append(terms, c.term), append(games, game), append(listings, c.listing)
		released, vacant, played = append(released, c.released), append(vacant, c.vacant), append(played, c.played)
	}
	if _, err := n.exec(amend, n.id, rooms, terms, games, listings, released, vacant, played, floor); err != nil {
		n.giveUp()
		n.options.Logger.Debug("claims were not written", "error", err)
		return false
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	maps.DeleteFunc(n.unwritten, func(key string, c *claim) bool { return news[key] == c })
	return true
}
