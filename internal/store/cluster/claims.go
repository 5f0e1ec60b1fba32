package cluster

import (
	"bytes"
	"context"
	"strings"
	"time"

	"github.com/warren/warren/internal/journal"
	"github.com/warren/warren/internal/store/page"
)

type keySet map[string]struct{}

// claims is a node's copy of the directory. It may be behind, so it says what to look into, and decides nothing.
type claims struct {
	bySubject map[string]claim
	byHolder  map[nodeID]keySet // under "", the rooms that have members and no holder
	changed   keySet            // rooms whose listing the host has yet to be told
	read      uint64            // the sequence up to which it has been read
	followed  time.Time         // when the consumer last brought a message
	now       time.Time         // NATS's clock, as of the last message; heartbeats keep it going
}

func newClaims() claims {
	return claims{bySubject: map[string]claim{}, byHolder: map[nodeID]keySet{}, changed: keySet{}}
}

func (cs *claims) of(key string) claim { return cs.bySubject[placeOf(key).claim] }

// put replaces the claim on a subject.
func (cs *claims) put(subject string, c claim) {
	old := cs.bySubject[subject]
	if old.exists() {
		key := string(old.Key)
		delete(cs.bySubject, subject)
		if delete(cs.byHolder[old.Holder], key); len(cs.byHolder[old.Holder]) == 0 {
			delete(cs.byHolder, old.Holder)
		}
		if old.Listing != nil && (old.Holder != c.Holder || !bytes.Equal(old.Listing, c.Listing)) {
			cs.changed[key] = struct{}{}
		}
	}
	if !c.exists() {
		return
	}
	key := string(c.Key)
	cs.bySubject[subject] = c
	if c.Holder != "" || c.Occupied {
		if cs.byHolder[c.Holder] == nil {
			cs.byHolder[c.Holder] = keySet{}
		}
		cs.byHolder[c.Holder][key] = struct{}{}
	}
	if c.Listing != nil && old.Listing == nil {
		cs.changed[key] = struct{}{}
	}
}

// note takes the directory's next message, unless it has come already by the other way.
func (s *Store) note(m page.Message, followed bool) {
	c, isClaim := parseClaim(m), strings.HasPrefix(m.Subject, claimPrefix)
	s.mu.Lock()
	defer s.mu.Unlock()
	if followed {
		s.claims.followed = time.Now()
	}
	if m.Sequence <= s.claims.read {
		return
	}
	if s.claims.read, s.claims.now = m.Sequence, m.Time; !isClaim {
		return
	}
	key := string(c.Key)
	if !c.exists() {
		key = string(s.claims.bySubject[m.Subject].Key)
	}
	if t := s.tenures[key]; t != nil && t.term != 0 && m.Sequence > t.term && c.Holder != s.id && (t.open || c.Holder != "") {
		s.evict(t, errTaken)
	}
	s.claims.put(m.Subject, c)
}

// startOver drops the copy and every room, since the directory has been replaced. The caller holds s.mu.
func (s *Store) startOver() {
	s.options.Logger.Error("the directory has been replaced; dropping every room", "rooms", len(s.tenures))
	for subject := range s.claims.bySubject {
		s.claims.put(subject, claim{})
	}
	for _, t := range s.tenures {
		s.evict(t, errTaken)
	}
	s.claims.read, s.claims.followed = 0, time.Time{}
}

// Peek tells what is stored of a room, and writes nothing.
func (s *Store) Peek(key string) journal.Standing {
	s.mu.Lock()
	c := s.claims.of(key)
	// A leader that has been cut off goes on answering for a while, and has not heard of the newest rooms.
	behind := s.uptime()-s.lease.stored > overdueBeats*s.options.beat
	s.mu.Unlock()
	if behind || c.Holder != "" || c.Occupied {
		return journal.Unsure
	}
	ctx, cancel := context.WithTimeout(s.ctx, answerTime)
	defer cancel()
	at := placeOf(key)
	switch c, err := s.readClaim(ctx, at); {
	case err != nil || c.Holder != "" || c.Occupied || c.Damaged:
		return journal.Unsure
	case c.exists():
		return journal.Vacant
	}
	if last, err := s.streams[at.stream].get(ctx, getRequest{Last: at.records}); err != nil || last.Sequence != 0 {
		return journal.Unsure
	}
	return journal.Absent
}

// readClaim asks the directory's leader.
func (s *Store) readClaim(ctx context.Context, at place) (claim, error) {
	s.mu.Lock()
	copied := s.claims.bySubject[at.claim]
	s.mu.Unlock()
	m, err := s.directory.get(ctx, getRequest{Last: at.claim})
	if err == nil && m.Sequence == 0 && copied.exists() { // it was erased, and this node missed that
		s.mu.Lock()
		if s.claims.bySubject[at.claim].sequence == copied.sequence {
			s.claims.put(at.claim, claim{})
		}
		s.mu.Unlock()
	}
	return parseClaim(m), err
}

// expired reports whether a room's time to be kept is up.
func (s *Store) expired(c claim) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return c.expired(s.claims.now, s.options.Keep)
}
