package cluster

import (
	"maps"
	"slices"
)

// looksPerBeat is how often changes are acted on: every 100 ms, which is how stale a listing may be.
const looksPerBeat = 5

// watchUntilClosed follows the directory and the nodes, and acts on what changes. While nothing
// does, its work does not depend on the number of rooms.
func (s *Store) watchUntilClosed() {
	for sleep(s.ctx, s.options.beat/looksPerBeat) {
		s.readIfQuiet()
		s.tell()
		s.wakeOrphans()
	}
}

// tell passes on to the host what has changed of the nodes and the listings. It has one caller at a time.
func (s *Store) tell() {
	s.mu.Lock()
	urls := s.reviewNodes()
	listings := map[string][]byte{}
	for key := range s.claims.changed {
		if c := s.claims.of(key); c.Listing != nil && c.Holder != s.id && !s.nodes.find(c.Holder).dead {
			listings[key], s.told.listed[key] = c.Listing, struct{}{}
		} else if _, listed := s.told.listed[key]; listed {
			listings[key] = nil
			delete(s.told.listed, key)
		}
	}
	clear(s.claims.changed)
	s.mu.Unlock()

	for key, listing := range listings {
		s.host.Listed(key, listing)
	}
	if !slices.Equal(urls, s.told.urls) {
		s.told.urls = urls
		s.host.SetNodes(urls)
	}
}

// told is what the host knows.
type told struct {
	urls   []string
	listed keySet
}

// reviewNodes notes who has died or come back, and returns the URLs of the living. The caller holds s.mu.
func (s *Store) reviewNodes() (urls []string) {
	for id := range s.claims.byHolder {
		if id != "" {
			s.nodes.find(id)
		}
	}
	for id, n := range s.nodes.byID {
		if dead := s.nodes.silent(n); dead != n.dead {
			n.dead = dead
			maps.Copy(s.claims.changed, s.claims.byHolder[id])
			if dead && !n.Gone {
				s.options.Logger.Warn("a node has died", "node", id, "url", n.URL, "rooms", len(s.claims.byHolder[id]))
			}
		}
		switch {
		case !n.dead && !n.Unready && n.URL != "":
			urls = append(urls, n.URL)
		case n.dead && len(s.claims.byHolder[id]) == 0 && s.nodes.renewals-n.renewal > leaseBeats+patienceBeats:
			delete(s.nodes.byID, id) // by now any claim of its would have been read
		}
	}
	slices.Sort(urls)
	return slices.Compact(urls)
}
