package virtual

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/server/store"
)

// A disk is a server's store as one of its processes sees it.
type disk struct {
	*store.Memory
	server  *Server
	writing []*write
}

type write struct {
	room  string
	batch journal.Batch
}

func (d *disk) Append(room string, b journal.Batch, done func(error)) {
	s, w := d.server, &write{room, b}
	finish := func() {
		err := s.StoreErr
		if err == nil {
			err = d.keep(w)
		}
		done(err)
	}
	lag := s.net.options.StoreLag
	if lag == 0 {
		finish()
		return
	}
	d.writing = append(d.writing, w)
	s.process.NewTimer(func() {
		d.writing = slices.DeleteFunc(d.writing, func(other *write) bool { return other == w })
		finish()
	}).Reset(time.Duration(s.net.random.Int64N(int64(lag))))
}

func (d *disk) ReadSave(room string, member uint32, subject uint64) (journal.Save, error) {
	s, err := d.Memory.ReadSave(room, member, subject)
	if d.server.OnReadSave != nil {
		err = d.server.OnReadSave()
	}
	return s, err
}

func (d *disk) crash() {
	for _, w := range d.writing {
		if d.server.net.chance(0.5) {
			_ = d.keep(w) // nobody is left to hear
		}
	}
}

func (d *disk) keep(w *write) (err error) {
	d.Memory.Append(w.room, w.batch, func(outcome error) { err = outcome })
	s := d.server
	if s.OnLedger == nil || err != nil {
		return err
	}
	if s.ledgers[w.room] == nil {
		s.ledgers[w.room] = new(ledger.Ledger)
	}
	for _, entry := range w.batch.Entries {
		if entry[0] != wire.MsgLedger && entry[0] != wire.MsgRecord {
			continue
		}
		if err := s.ledgers[w.room].Replay(entry); err != nil {
			s.net.t.Fatalf("warrentest: the ledger that was stored for room %q cannot be read: %v", w.room, err)
		}
		s.OnLedger(&s.ledgers[w.room].Announced)
	}
	return nil
}
