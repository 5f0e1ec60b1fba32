package db

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"iter"

	"github.com/warren/warren/internal/core/room/journal"
)

const (
	// chunkSize is about where a journal is cut into rows. An entry is never cut.
	chunkSize = 256 << 10
	// rowSize is about what a row takes beyond its data, with its indexes.
	rowSize = 64
	// subjectPrime keeps a sum of subjects from overflowing, and lets any one bit of them change it.
	subjectPrime = 1_000_003
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum covers some data and the numbers that go with it.
func checksum(data []byte, numbers ...int64) int64 {
	head := make([]byte, 0, 128)
	for _, n := range numbers {
		head = binary.LittleEndian.AppendUint64(head, uint64(n))
	}
	return int64(crc32.Update(crc32.Checksum(head, castagnoli), castagnoli, data))
}

// idOf finds a room's row and its chunks apart from each other, so one damaged index cannot make it seem absent.
func idOf(name string) int64 {
	hash := sha256.Sum256([]byte(name))
	return int64(binary.BigEndian.Uint64(hash[:]) >> 1)
}

// A row is a room's in warren_rooms. Its times are in milliseconds.
type row struct {
	id int64
	// stamp is the fence. Each write names the one that it has read, and draws another. It is 0 if there is no row.
	stamp  int64
	name   []byte
	damage []byte // what was found wrong before the room was copied here

	chunks, chain, size int64 // of the journal: how many, the last one's checksum, and their bytes
	tally

	occupied, precious int64 // 1 if a seat is taken; if it has objects or saves
	keep               int64
	written, ran       int64 // the date and the store's running time when it was last written
	sum                int64
}

// A tally is what a room's saves add up to.
type tally struct{ saves, savesSize, members, subjects int64 }

func (t *tally) count(member, subject, size, times int64) {
	t.saves += times
	t.savesSize += times * (size + rowSize)
	t.members += times * member
	t.subjects += times * (subject % subjectPrime)
}

const rowColumns = `id, stamp, name, damage, chunks, chain, size, saves, saves_size, members, subjects, occupied, precious, keep, written, ran, sum`

func (r *row) columns() []any {
	return []any{
		&r.id, &r.stamp, &r.name, &r.damage, &r.chunks, &r.chain, &r.size, &r.saves, &r.savesSize, &r.members, &r.subjects,
		&r.occupied, &r.precious, &r.keep, &r.written, &r.ran, &r.sum,
	}
}

// values are as columns, with the checksum that they should have.
func (r *row) values() []any {
	return []any{
		r.id, r.stamp, r.name, append([]byte{}, r.damage...), r.chunks, r.chain, r.size, r.saves, r.savesSize, r.members, r.subjects,
		r.occupied, r.precious, r.keep, r.written, r.ran, r.checksum(),
	}
}

func (r *row) checksum() int64 {
	return checksum(r.name, checksum(r.damage), r.id, r.chunks, r.chain, r.size, r.saves, r.savesSize, r.members, r.subjects,
		r.occupied, r.precious, r.keep, r.written, r.ran)
}

// bytes is about what the room takes in all.
func (r *row) bytes() int64 {
	if r.stamp == 0 {
		return 0
	}
	return 4*rowSize + int64(len(r.name)) + r.size + r.savesSize
}

// The flags of a chunk.
const (
	closing = 1 << iota // the last of its batch
	vacant              // after which no seat was taken
)

// A chunk is a row of warren_chunks: some entries, each after its length. A journal's first entry is its room's name.
type chunk struct {
	number, flags, written int64
	// sum covers the chunks before it too, so none of an earlier journal can pass for one of this.
	sum  int64
	data []byte
}

func (c *chunk) checksum(room, before int64) int64 {
	return checksum(c.data, room, c.number, c.flags, c.written, before)
}

// extend yields the chunks that add a batch's entries to a journal, and counts each in its row.
func (r *row) extend(b *journal.Batch) iter.Seq[*chunk] {
	return func(yield func(*chunk) bool) {
		entries := b.Entries
		if b.Snapshot {
			r.chunks, r.chain, r.size, entries = 0, 0, 0, append([][]byte{r.name}, entries...)
		}
		for len(entries) > 0 {
			c := &chunk{number: r.chunks + 1, written: r.written}
			for ; len(entries) > 0 && len(c.data) < chunkSize; entries = entries[1:] {
				c.data = append(binary.AppendUvarint(c.data, uint64(len(entries[0]))), entries[0]...)
			}
			if len(entries) == 0 {
				c.flags = closing | flag(b.Vacant)*vacant
			}
			c.sum = c.checksum(r.id, r.chain)
			if r.chunks, r.chain, r.size = c.number, c.sum, r.size+int64(len(c.data))+rowSize; !yield(c) {
				return
			}
		}
	}
}

// appendEntries appends slices of a chunk's data, and reports whether that held only whole ones.
func appendEntries(entries [][]byte, data []byte) (_ [][]byte, ok bool) {
	for len(data) > 0 {
		size, n := binary.Uvarint(data)
		if n <= 0 || size > uint64(len(data)-n) {
			return entries, false
		}
		end := n + int(size)
		entries, data = append(entries, data[n:end:end]), data[end:]
	}
	return entries, true
}

func saveChecksum(room int64, s *journal.Save) int64 {
	return checksum(s.Data, room, int64(s.Member), int64(s.Subject))
}

func flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
