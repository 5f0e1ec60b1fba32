package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/warren/warren/internal/journal"
)

// tombstoneTime is how long an erased room's empty claim stays, for the other nodes to read.
const tombstoneTime = 10 * time.Minute

// A tenure is this node's hold on a room, from asking for its claim to giving that up.
type tenure struct {
	store   *Store
	key     string
	place   place
	records *stream
	ctx     context.Context // ends when the room is lost
	lose    context.CancelCauseFunc
	working sync.WaitGroup // an append, and the writer of listings
	over    chan struct{}

	// These are guarded by Store.mu.
	term      uint64 // the sequence of the claim that began it; 0 until then
	open      bool
	appending bool
	failed    bool   // an append has, so what is stored is not known
	batches   uint64 // acknowledged; 0 while it has no entries
	listing   []byte
	unlisted  bool // the claim does not have that listing yet
	listingOn bool // a goroutine is seeing to that

	claiming sync.Mutex // held while the claim is rewritten
	claim    claim

	// These belong to whoever opens, appends or releases, which happen one at a time.
	life    uint64
	number  uint64 // of its last batch
	last    uint64 // the sequence of its last record
	empty   bool   // it has no entries
	vacant  bool
	written bool // in this tenure
}

// take makes the claim this node's, unless it is that of another who is alive.
// Where edit returns an error, the claim is left alone.
func (t *tenure) take(ctx context.Context, edit func(*claim) error) error {
	s := t.store
	for {
		c, err := s.readClaim(ctx, t.place)
		if err != nil {
			return err
		}
		if err := s.checkFree(c); err != nil {
			return err
		}
		if err := edit(&c); err != nil {
			return err
		}
		if c.Holder == "" && !c.Occupied {
			c.Since = c.keptSince()
		} else { // it may have been played in until now
			c.Since = time.Time{}
		}
		c.Key, c.Holder, c.Listing = []byte(t.key), s.id, nil
		t.claim.sequence = c.sequence
		if err = t.rewrite(ctx, c); errors.Is(err, errOvertaken) {
			continue
		}
		if err == nil {
			s.mu.Lock()
			t.term = t.claim.sequence
			s.mu.Unlock()
		}
		return err
	}
}

// rewrite replaces the claim, if that is still as this node left it.
func (t *tenure) rewrite(ctx context.Context, c claim) (err error) {
	var data []byte
	var options []jetstream.PublishOpt
	if !c.exists() {
		options = append(options, jetstream.WithMsgTTL(tombstoneTime))
	} else if data, err = json.Marshal(c); err != nil {
		return err
	}
	if c.sequence, err = t.store.directory.write(ctx, t.place.claim, t.claim.sequence, data, options...); err == nil {
		t.claim = c
	}
	return err
}

// amend brings the claim of an open room up to date.
func (t *tenure) amend(ctx context.Context) error {
	t.claiming.Lock()
	defer t.claiming.Unlock()
	c := t.claim
	t.store.mu.Lock()
	c.Batches, c.Listing, c.Since = t.batches, t.listing, time.Time{}
	t.store.mu.Unlock()
	return t.rewrite(ctx, c)
}

// confirm makes sure that the claim was still this node's after what it has just read.
// So a node that was paused while it took a room does nothing to the records of its successor.
func (t *tenure) confirm(ctx context.Context) error {
	c, err := t.store.readClaim(ctx, t.place)
	if err == nil && c.sequence != t.claim.sequence {
		return errOvertaken
	}
	return err
}

// erase removes the records and then the claim. If it is cut short, the next holder finishes it.
func (t *tenure) erase(ctx context.Context) error {
	if err := t.purgeAll(ctx); err != nil {
		return err
	}
	return t.rewrite(ctx, claim{})
}

// release gives up the claim of a room that was open.
func (t *tenure) release(ctx context.Context) error {
	if t.empty && !t.failed {
		return t.erase(ctx)
	}
	c := claim{Key: t.claim.Key, Batches: t.batches, Occupied: t.failed || !t.vacant}
	if !t.written && !c.Occupied {
		c.Since = t.claim.Since
	}
	return t.rewrite(ctx, c)
}

// abandon gives up the claim of a room that could not be loaded.
func (t *tenure) abandon(ctx context.Context, cause error) error {
	c := t.claim
	c.Holder, c.Damaged = "", errors.Is(cause, journal.ErrDamaged)
	c.Occupied = !c.Damaged // another try will tell
	return t.rewrite(ctx, c)
}
