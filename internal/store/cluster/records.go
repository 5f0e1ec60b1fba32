package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/warren/warren/internal/journal"
	"github.com/warren/warren/internal/store/page"
	"github.com/warren/warren/internal/store/record"
)

// maxBlank fences may pile up in a journal. Each refused join may leave one, and only a member's play brings a snapshot.
const maxBlank = 16

// load reads the journal, and fences off its last holder with an empty batch.
//
// That batch is stored only if it directly follows the last record read. So it proves that no
// replica's lag hid any, and that the last holder has nothing more acknowledged, then or later.
func (t *tenure) load(ctx context.Context) ([][]byte, error) {
	if t.claim.Erasing {
		if err := t.purgeAll(ctx); err != nil {
			return nil, err
		}
		if err := t.rewrite(ctx, claim{Key: t.claim.Key, Holder: t.claim.Holder}); err != nil {
			return nil, err
		}
	}
	p := &record.Replay{Collect: true}
	visit := func(m page.Message) { p.Add(m.Sequence, withoutTerm(m.Data)) }
	if err := t.skim(ctx, visit); err != nil {
		return nil, err
	}
	for purged := false; ; {
		if purged || t.judge(p) != nil { // only the leader's word counts against a room
			*p = record.Replay{Collect: true}
			if err := t.records.read(ctx, t.place.records, 0, visit); err != nil {
				return nil, err
			}
		}
		if err := t.confirm(ctx); err != nil {
			return nil, err
		}
		if err := t.judge(p); err != nil {
			return nil, err
		}
		if err := t.fence(ctx, p); !errors.Is(err, errOvertaken) {
			return p.Whole.Entries, err
		}
		if err := t.records.read(ctx, t.place.records, p.Last, visit); err != nil {
			return nil, err
		}
		purged = p.Last == t.last // nothing follows the last record, so that has gone
	}
}

// skim reads the room from any replica, when its turn comes.
func (t *tenure) skim(ctx context.Context, visit func(page.Message)) error {
	t.store.readers <- struct{}{} // each holder's context ends
	defer func() { <-t.store.readers }()
	return t.records.skim(ctx, t.place.records, 0, visit)
}

// judge returns an error if fewer batches are whole than are known to have been stored.
func (t *tenure) judge(p *record.Replay) error {
	switch stored := max(t.claim.Batches, p.Closed); {
	case p.Whole.Number < stored:
		return fmt.Errorf("it is %w: it was stored up to batch %d, and is whole only up to batch %d", journal.ErrDamaged, stored, p.Whole.Number)
	case p.Garbled > p.Whole.Start:
		return fmt.Errorf("it is %w: record %d of stream %s cannot be read", journal.ErrDamaged, p.Garbled, t.records.name)
	}
	return nil
}

func (t *tenure) fence(ctx context.Context, p *record.Replay) error {
	t.life, t.number, t.last, t.empty = p.Life, p.Whole.Number, p.Last, len(p.Whole.Entries) == 0
	if p.Whole.Number == 0 {
		t.life = max(t.term, p.Life+1)
	}
	b := journal.Batch{Snapshot: t.empty, Vacant: t.empty || p.Whole.Vacant}
	if _, err := t.write(ctx, b); err != nil || p.Whole.Blank < maxBlank {
		return err
	}
	b.Snapshot, b.Entries = true, p.Whole.Entries
	first, err := t.write(ctx, b)
	if err == nil {
		t.trim(first)
	}
	return err
}

// write stores a batch, and returns the sequence of its first record.
func (t *tenure) write(ctx context.Context, b journal.Batch) (first uint64, err error) {
	head := record.Record{Flags: record.FlagsOf(b), Life: t.life, Number: t.number + 1, Written: time.Now(), Room: t.key}
	for data := range head.Split(b.Entries) {
		sequence, err := t.records.write(ctx, t.place.records, t.last, withTerm(t.term, data))
		if err != nil {
			return 0, err
		}
		t.last, first = sequence, cmp.Or(first, sequence)
	}
	t.number, t.vacant, t.empty = head.Number, b.Vacant, t.empty && len(b.Entries) == 0
	if !t.empty {
		t.store.mu.Lock()
		t.batches = t.number
		t.store.mu.Unlock()
	}
	return first, nil
}

// append stores a batch, and has what it replaces purged.
func (t *tenure) append(ctx context.Context, b journal.Batch) error {
	created := t.empty
	if created && !b.Snapshot {
		return errors.New("its journal must begin with a snapshot")
	}
	first, err := t.write(ctx, b)
	if err != nil {
		return err
	}
	t.written = true
	if created { // from now on, a room without records is one that has lost them
		return t.amend(ctx)
	}
	if b.Snapshot {
		t.trim(first)
	}
	return nil
}

// trim has the records purged that come before a snapshot's first.
func (t *tenure) trim(first uint64) {
	t.store.background(func(ctx context.Context) {
		if err := t.records.purge(ctx, t.place.records, first); err != nil {
			t.store.options.Logger.Warn("old records are left for the next snapshot to purge", "room", t.key, "error", err)
		}
	})
}

// purgeAll removes the records, and any that the last holder adds meanwhile.
func (t *tenure) purgeAll(ctx context.Context) error {
	for {
		last, err := t.records.get(ctx, getRequest{Last: t.place.records})
		if err != nil || last.Sequence == 0 {
			return err
		}
		if err := t.confirm(ctx); err != nil {
			return err
		}
		if err := t.records.purge(ctx, t.place.records, last.Sequence+1); err != nil {
			return err
		}
	}
}
