package format1

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/warren/warren/internal/server/store/db"
)

const (
	directoryStream = "WARREN_DIRECTORY"
	claimPrefix     = "warren.directory.claims."
	beatSubjects    = "warren.directory.nodes.*"
	// termSize is the length of the term that comes before each record.
	termSize = 8

	// Silence is how long no node may be heard before a cluster counts as stopped. Its nodes judged each other so.
	Silence = 5 * time.Second
)

var errAlive = errors.New("a node of the cluster is still running; stop every node, and run this again")

func roomsStream(i int) (name, prefix string) {
	return fmt.Sprint("WARREN_ROOMS_", i), fmt.Sprintf("warren.rooms.%d.", i)
}

// A Cluster is the streams of a cluster whose nodes have stopped.
type Cluster struct {
	leaders
	logger *slog.Logger
	beats  chan *nats.Msg
	ends   []uint64 // each stream's last sequence
}

// OpenCluster connects to NATS by URLs with commas between them, and fails unless every node is silent for a time.
func OpenCluster(ctx context.Context, urls string, silence time.Duration, logger *slog.Logger) (*Cluster, error) {
	l, err := connect(urls)
	if err != nil {
		return nil, err
	}
	c := &Cluster{leaders: l, logger: logger, beats: make(chan *nats.Msg, 1)}
	if err := c.awaitSilence(ctx, silence); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close ends the connection.
func (c *Cluster) Close() { c.js.Conn().Close() }

func (c *Cluster) awaitSilence(ctx context.Context, silence time.Duration) (err error) {
	// Heartbeats are heard even where NATS is too full to store them. One is enough, and the rest are dropped.
	c.js.Conn().SetErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})
	if _, err := c.js.Conn().ChanSubscribe(beatSubjects, c.beats); err != nil {
		return err
	}
	if c.ends, err = c.lastSequences(ctx); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.beats:
		return errAlive
	case <-time.After(silence):
		return c.checkStill(ctx)
	}
}

func (c *Cluster) lastSequences(ctx context.Context) (ends []uint64, err error) {
	names := []string{directoryStream}
	for i := range streamCount {
		name, _ := roomsStream(i)
		names = append(names, name)
	}
	for _, name := range names {
		state, err := c.state(ctx, name, "")
		if err != nil {
			return nil, err
		}
		ends = append(ends, state.LastSeq)
	}
	return ends, nil
}

// checkStill fails if anything has been written since the cluster was opened, as by a node that was only paused.
func (c *Cluster) checkStill(ctx context.Context) error {
	ends, err := c.lastSequences(ctx)
	if err == nil && (len(c.beats) > 0 || !slices.Equal(ends, c.ends)) {
		return errAlive
	}
	return err
}

// A Tally says what became of a cluster's rooms.
type Tally struct {
	Copied  int
	Damaged int // of those copied
	Present int // were in the store already
}

// CopyTo adds the rooms that a store lacks. It fails if NATS has a later state of one that the store has, and never replaces that.
func (c *Cluster) CopyTo(ctx context.Context, s *db.Store) (tally Tally, err error) {
	written := map[string]time.Time{}
	if err := s.List(func(r db.Summary) { written[r.Name] = r.Written }); err != nil {
		return tally, err
	}
	var behind int
	absent := func(yield func(db.Imported, error) bool) {
		for room, err := range c.rooms(ctx) {
			at, present := written[room.Name]
			if err != nil || !present {
				if !yield(room, err) {
					return
				}
				continue
			}
			tally.Present++
			if room.Written.After(at) {
				behind++
				c.logger.Error("NATS has a later state of a room than the database", "room", room.Name, "nats", room.Written, "database", at)
			} else if !room.Written.IsZero() && room.Written.Before(at) {
				c.logger.Warn("a room has been played in since, and is left as it is", "room", room.Name, "nats", room.Written, "database", at)
			}
		}
	}
	tally.Copied, err = s.Import(logDamage(absent, c.logger, &tally.Damaged))
	if err == nil && behind > 0 {
		err = fmt.Errorf(`NATS has later states of %d rooms that were already in the database; to take those, remove the rooms with "warren data drop" and run this again`, behind)
	}
	return tally, err
}

// rooms yields every room that has records or a claim, and ends with an error if a node has woken meanwhile.
func (c *Cluster) rooms(ctx context.Context) iter.Seq2[db.Imported, error] {
	return func(yield func(db.Imported, error) bool) {
		places, err := c.places(ctx)
		for _, hash := range slices.Sorted(maps.Keys(places)) {
			var room db.Imported
			if room, err = c.load(ctx, hash, places[hash]); err != nil {
				break
			}
			if exists(room) && !yield(room, nil) {
				return
			}
		}
		if err == nil {
			err = c.checkStill(ctx)
		}
		if err != nil {
			yield(db.Imported{}, err)
		}
	}
}

// A place is what the streams have under one room's hash.
type place struct {
	claimed bool
	stream  int
	records uint64
}

func (c *Cluster) places(ctx context.Context) (map[string]place, error) {
	claims, err := c.state(ctx, directoryStream, claimPrefix+"*")
	if err != nil {
		return nil, err
	}
	places := map[string]place{}
	for subject := range claims.Subjects {
		places[strings.TrimPrefix(subject, claimPrefix)] = place{claimed: true}
	}
	for i := range streamCount {
		name, prefix := roomsStream(i)
		state, err := c.state(ctx, name, prefix+"*")
		if err != nil {
			return nil, err
		}
		var listed uint64
		for subject, records := range state.Subjects {
			hash := strings.TrimPrefix(subject, prefix)
			places[hash], listed = place{places[hash].claimed, i, records}, listed+records
		}
		if listed != state.Msgs {
			return nil, fmt.Errorf("stream %s has %d messages, and lists %d; run this again", name, state.Msgs, listed)
		}
	}
	return places, nil
}

// A claim is the directory's entry for a room.
type claim struct {
	Key     []byte `json:"key"`
	Batches uint64 `json:"batches"` // how many are known to have been stored
	Erasing bool   `json:"erasing"` // whatever records are left do not count
}

// parseClaim takes a message that is empty or garbled for no claim. A room's records describe it without one.
func parseClaim(data []byte, hash string) (c claim) {
	if json.Unmarshal(data, &c) != nil {
		return claim{}
	}
	if _, own := placeOf(string(c.Key)); own != hash {
		return claim{}
	}
	return c
}

func (c *Cluster) load(ctx context.Context, hash string, at place) (db.Imported, error) {
	if len(c.beats) > 0 {
		return db.Imported{}, errAlive
	}
	var claimed claim
	if at.claimed {
		m, err := c.next(ctx, directoryStream, claimPrefix+hash, 0)
		if claimed = parseClaim(m.Data, hash); err != nil || claimed.Erasing {
			return db.Imported{}, err
		}
	}
	stream, prefix := roomsStream(at.stream)
	j := clusterJournal{name: string(claimed.Key)}
	var m message
	for range at.records {
		var err error
		if m, err = c.next(ctx, stream, prefix+hash, m.Sequence); err != nil {
			return db.Imported{}, err
		} else if m.Sequence == 0 {
			return db.Imported{}, fmt.Errorf("stream %s has fewer messages on %s than it lists; run this again", stream, prefix+hash)
		}
		j.add(m.Data)
	}
	room := j.room(claimed.Batches)
	if room.Name == "" && exists(room) { // it still needs one, to be seen and dealt with
		room.Name = "unknown/" + hash
	}
	return room, nil
}

// A clusterJournal is given the messages of one room. There is no witness, so it is they and the claim that tell what is missing.
type clusterJournal struct {
	replay  replay
	name    string
	life    uint64 // the latest
	closed  uint64 // the last batch that the records of that life show to have been stored in full
	garbled bool   // a message since the last snapshot is no record
}

func (j *clusterJournal) add(data []byte) {
	r, ok := parseRecord(data[min(termSize, len(data)):])
	switch {
	case !ok:
		j.garbled = true
		return
	case r.life < j.life:
		return
	case r.life > j.life:
		j.replay, j.name, j.life, j.closed = replay{}, string(r.room), r.life, 0
	}
	if r.is(flagCloses) {
		j.closed = max(j.closed, r.number)
	} else if r.number > 0 {
		j.closed = max(j.closed, r.number-1)
	}
	if j.replay.add(r) {
		j.garbled = false
	}
}

func (j *clusterJournal) room(claimed uint64) db.Imported {
	room := j.replay.room(j.name, max(claimed, j.closed))
	if room.Damage == "" && j.garbled {
		room.Damage = "one of its records cannot be read"
	}
	return room
}
