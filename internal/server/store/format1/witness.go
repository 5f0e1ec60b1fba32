package format1

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/warren/warren/internal/server/store/db"
)

const (
	// slotSize is a sector, so a crash leaves a slot either old or new.
	slotSize = 512
	// fixedSlot is the size of a slot up to the room's name.
	fixedSlot = 1 + 8 + 8 + 8 + 2
	// maxName is what a slot has left over.
	maxName = slotSize - fixedSlot - crc32.Size

	// unknown stands for the number of a room's last batch, when the witness has lost it.
	unknown = math.MaxUint64
	// successor is the format of a directory that has a database.
	successor = 2

	kindHead = 'W' // the first slot, unless the list was already known to be damaged
	kindRoom = 'R'
)

var witnessNames = [2]string{"witness.a", "witness.b"}

// A slot is one entry of the witness. It is zero if it is missing or damaged.
type slot struct {
	kind    byte
	version uint64 // rises with each write to any slot; of two copies the greater counts
	life    uint64 // the room's; in the first slot, the format
	number  uint64 // of the room's last acknowledged batch; in the first slot, how many slots there are
	room    string
}

func parseSlot(b *[slotSize]byte) slot {
	end, name := slotSize-crc32.Size, int(order.Uint16(b[25:]))
	if name > maxName || order.Uint32(b[end:]) != crc32.Checksum(b[:end], castagnoli) {
		return slot{}
	}
	return slot{b[0], order.Uint64(b[1:]), order.Uint64(b[9:]), order.Uint64(b[17:]), string(b[fixedSlot:][:name])}
}

// A witness lists the rooms that exist, each with the last batch that was acknowledged in it.
type witness struct {
	rooms   map[string]slot
	version uint64 // no less than any life that it has seen begin
	partial bool   // there may be rooms that it has forgotten
}

func readWitness(dir string) (witness, error) {
	w := witness{rooms: map[string]slot{}}
	var head slot
	var count uint64
	err := eachSlot(dir, func(s slot) bool {
		if count++; count == 1 {
			head = s
		}
		if s.kind == kindRoom && s.version > w.rooms[s.room].version {
			w.rooms[s.room] = s
		}
		w.version, w.partial = max(w.version, s.version), w.partial || s.kind == 0
		return count != head.number // any more are from a growth that did not finish
	})
	w.partial = w.partial || head.kind != kindHead || count < head.number
	return w, err
}

// eachSlot visits the newer copy of each slot, until visit returns false.
func eachSlot(dir string, visit func(slot) bool) error {
	var copies []io.Reader
	for _, name := range witnessNames {
		f, err := os.Open(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		defer func() { _ = f.Close() }() // it is only read
		copies = append(copies, bufio.NewReader(f))
	}
	for b := new([slotSize]byte); ; {
		newer, found := slot{}, false
		for _, c := range copies {
			if _, err := io.ReadFull(c, b[:]); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				continue
			} else if err != nil {
				return err
			}
			found = true
			if s := parseSlot(b); s.version > newer.version {
				newer = s
			}
		}
		if !found || !visit(newer) {
			return nil
		}
	}
}

// marked reports whether a directory's witness says that it has left format 1.
func marked(dir string) (bool, error) {
	var head slot
	err := eachSlot(dir, func(s slot) bool {
		head = s
		return false
	})
	if head.life > successor {
		return false, fmt.Errorf("a newer release wrote it: its format is %d, and this release reads up to %d", head.life, successor)
	}
	return head.life == successor, err
}

// marker is a witness of one slot, which outranks any other copy, and which a release of format 1 refuses.
func marker() []byte {
	b := make([]byte, slotSize-crc32.Size, slotSize)
	b[0] = kindHead
	order.PutUint64(b[1:], math.MaxUint64)
	order.PutUint64(b[9:], successor)
	order.PutUint64(b[17:], 1)
	return order.AppendUint32(b, crc32.Checksum(b, castagnoli))
}

// mark makes a copy of the witness the marker. It writes in place, which needs no space and leaves no moment without a file.
func mark(file string) error {
	if old, err := os.ReadFile(file); err == nil && bytes.Equal(old, marker()) {
		return nil
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE, db.FileMode)
	if err != nil {
		return err
	}
	if _, err = f.Write(marker()); err == nil {
		err = f.Sync()
	}
	if err == nil {
		err = errors.Join(f.Truncate(slotSize), f.Sync())
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return db.SyncDir(filepath.Dir(file))
}
