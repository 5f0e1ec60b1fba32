package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// growth is how many slots are added at a time: 16 KiB.
const growth = 32

// Each copy mends the other. Only the first is synced for every batch.
var witnessNames = [2]string{"witness.a", "witness.b"}

// A witness remembers which rooms exist, and the last batch acknowledged in each.
// A room's slot is overwritten in place, so noting a batch needs no new space.
// It is safe for concurrent use, by one caller for each room.
type witness struct {
	files [2]*os.File

	mu      sync.Mutex
	slots   []slot
	index   map[string]int // of each room's slot
	free    []int
	version uint64 // of the last write

	syncing sync.Mutex
	synced  uint64 // the last version known to be on disk
}

// openWitness reads and mends the witness in dir. It must exist if used is set.
func openWitness(dir string, used bool, logger *slog.Logger) (*witness, error) {
	var copies [2][]byte
	for i, name := range witnessNames {
		var err error
		if copies[i], err = os.ReadFile(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	w := &witness{index: map[string]int{}}
	mended, err := w.merge(copies, used)
	if err != nil {
		return nil, err
	}
	if used && mended > 0 {
		logger.Warn("mending the witness from its other copy", "dir", dir, "slots", mended)
	}
	if err := w.restore(dir, copies); err != nil {
		_ = w.close() // the first error says more
		return nil, err
	}
	return w, nil
}

// merge takes the newer copy of each slot, and counts those that only one copy holds.
func (w *witness) merge(copies [2][]byte, used bool) (mended int, err error) {
	newer := func(index int) slot {
		a, b := slotAt(copies[0], index), slotAt(copies[1], index)
		if (a.kind == 0) != (b.kind == 0) {
			mended++
		}
		if b.version > a.version {
			a = b
		}
		w.version = max(w.version, a.version)
		return a
	}
	head := newer(0)
	if head.life > Format {
		return 0, fmt.Errorf("%w: its format is %d, and this release reads up to %d", ErrNewer, head.life, Format)
	}
	count := max(1, len(copies[0])/slotSize, len(copies[1])/slotSize)
	lost := head.kind == 0 || head.number > uint64(count)
	if !lost {
		count = int(head.number) // any more are from a growth that did not finish
	}
	w.slots = []slot{head}
	for i := 1; i < count; i++ {
		s := newer(i)
		if s.kind == kindRoom {
			w.index[s.room] = i
		} else {
			w.free = append(w.free, i)
		}
		if s.kind == 0 {
			s, lost = slot{kind: kindFree, version: 1}, true
		}
		w.slots = append(w.slots, s)
	}
	if lost {
		w.version++
		w.slots[0] = slot{kind: kindHead, version: w.version, life: Format, number: uint64(count)}
		if used || len(w.index) > 0 { // otherwise the directory is new
			w.slots[0].kind = kindPartial
		}
	}
	return mended, nil
}

// restore opens the files, and makes each say what the two said together.
func (w *witness) restore(dir string, copies [2][]byte) (err error) {
	var all []byte
	for _, s := range w.slots {
		all = s.appendTo(all)
	}
	for i, name := range witnessNames {
		if w.files[i], err = os.OpenFile(filepath.Join(dir, name), os.O_RDWR|os.O_CREATE, fileMode); err != nil {
			return err
		}
		if slices.Equal(copies[i], all) {
			continue
		}
		// The first slot goes first: it owns up to the loss that the rest will cover over.
		for _, part := range [][]byte{all[:slotSize], all} {
			if _, err := w.files[i].WriteAt(part, 0); err != nil {
				return err
			}
			if err := w.files[i].Sync(); err != nil {
				return err
			}
		}
	}
	return syncDir(dir)
}

// rooms returns the slot of every room.
func (w *witness) rooms() []slot {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(w.slots), func(s slot) bool { return s.kind != kindRoom })
}

// find returns a room's slot, or the zero slot.
func (w *witness) find(room string) slot {
	w.mu.Lock()
	defer w.mu.Unlock()
	if i, ok := w.index[room]; ok {
		return w.slots[i]
	}
	return slot{}
}

// partial reports whether there may be rooms that the witness has forgotten.
func (w *witness) partial() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.slots[0].kind == kindPartial
}

// latest is no less than any life that the witness has begun.
func (w *witness) latest() uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.version
}

// setPartial sets what partial reports, and makes later lives greater than life.
func (w *witness) setPartial(partial bool, life uint64) error {
	return w.durably(func() error {
		head := w.slots[0]
		head.kind = kindHead
		if partial {
			head.kind = kindPartial
		}
		w.version = max(w.version, life)
		return w.write(0, head)
	})
}

// begin starts a new life for a room, which disowns all of its records so far.
func (w *witness) begin(room string) (life uint64, err error) {
	err = w.durably(func() error {
		life = w.version + 1
		return w.put(slot{kind: kindRoom, life: life, room: room})
	})
	if err != nil {
		return 0, err
	}
	return life, w.files[1].Sync() // a copy that lacked the life would take its records for dead
}

// note records that a room's journal is stored up to a batch.
func (w *witness) note(room string, life, number uint64) error {
	return w.durably(func() error { return w.put(slot{kind: kindRoom, life: life, number: number, room: room}) })
}

// forget frees the slot of a room that has nothing acknowledged, so it need not wait for the disk.
func (w *witness) forget(room string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	i := w.index[room]
	if err := w.write(i, slot{kind: kindFree}); err != nil {
		return err
	}
	delete(w.index, room)
	w.free = append(w.free, i)
	return nil
}

// durably makes a change and waits until it is on disk. Changes made during one sync share the next.
func (w *witness) durably(change func() error) error {
	w.mu.Lock()
	err := change()
	version := w.version
	w.mu.Unlock()
	if err != nil {
		return err
	}

	w.syncing.Lock()
	defer w.syncing.Unlock()
	if w.synced >= version {
		return nil
	}
	version = w.latest()
	if err := w.files[0].Sync(); err != nil {
		return err
	}
	w.synced = version
	return nil
}

func (w *witness) put(s slot) error {
	if i, ok := w.index[s.room]; ok {
		return w.write(i, s)
	}
	if len(w.free) == 0 {
		if err := w.grow(); err != nil {
			return err
		}
	}
	i := w.free[0]
	if err := w.write(i, s); err != nil {
		return err
	}
	w.index[s.room], w.free = i, w.free[1:]
	return nil
}

// grow adds free slots, and counts them only once both copies hold them.
func (w *witness) grow() error {
	empty := slot{kind: kindFree, version: 1}
	added := slices.Repeat(empty.appendTo(nil), growth)
	for _, f := range w.files {
		if _, err := f.WriteAt(added, int64(len(w.slots))*slotSize); err != nil {
			return err
		}
		if err := f.Sync(); err != nil {
			return err
		}
	}
	head := w.slots[0]
	head.number += growth
	if err := w.write(0, head); err != nil {
		return err
	}
	for range growth {
		w.free = append(w.free, len(w.slots))
		w.slots = append(w.slots, empty)
	}
	return nil
}

func (w *witness) write(index int, s slot) error {
	w.version++
	s.version = w.version
	b := s.appendTo(make([]byte, 0, slotSize))
	for _, f := range w.files {
		if _, err := f.WriteAt(b, int64(index)*slotSize); err != nil {
			return err
		}
	}
	w.slots[index] = s
	return nil
}

func (w *witness) close() (err error) {
	for _, f := range w.files {
		if f != nil {
			err = errors.Join(err, f.Sync(), f.Close())
		}
	}
	return err
}
