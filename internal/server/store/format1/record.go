package format1

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/warren/warren/internal/server/store/db"
)

const (
	// format is the first byte of a record, and is named by the witness and by a cluster's streams.
	format = 1
	// streamCount is how many streams the rooms were spread over.
	streamCount = 4
	// fixedHeader is the size of a record up to the room's name.
	fixedHeader = 1 + 1 + 8 + 8 + 8 + 4 + 2
	// maxRecord is the size of one with the longest name and a full chunk.
	maxRecord = fixedHeader + maxName + crc32.Size + 512<<10

	// These are the types of entry that hold objects.
	entryPage, entryEdits = 24, 131
)

// The flags of a record.
const (
	flagOpens = 1 << iota
	flagCloses
	flagSnapshot
	flagVacant
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	order      = binary.LittleEndian
)

// placeOf returns the stream that has a room, and the last part of its subjects.
func placeOf(room string) (stream int, hash string) {
	sum := sha256.Sum256([]byte(room))
	return int(sum[0]) % streamCount, fmt.Sprintf("%x", sum[:16])
}

// A record is a chunk of a batch, and all that is needed to place it.
type record struct {
	flags   byte
	life    uint64 // tells this room from earlier ones of its name, and is greater than theirs
	number  uint64 // of the batch in that life, from 1
	written time.Time
	sum     uint32 // of the batch, up to the end of this chunk
	room    []byte
	chunk   []byte
}

func (r record) is(flag byte) bool { return r.flags&flag != 0 }

// parseRecord checks the header. The chunk can be checked only along with those before it.
func parseRecord(b []byte) (r record, ok bool) {
	if len(b) < fixedHeader || b[0] != format {
		return r, false
	}
	end := fixedHeader + int(order.Uint16(b[30:]))
	if end > fixedHeader+maxName || len(b) < end+crc32.Size || order.Uint32(b[end:]) != crc32.Checksum(b[:end], castagnoli) {
		return r, false
	}
	return record{
		flags: b[1], life: order.Uint64(b[2:]), number: order.Uint64(b[10:]),
		written: time.UnixMilli(int64(order.Uint64(b[18:]))), sum: order.Uint32(b[26:]),
		room: b[fixedHeader:end], chunk: b[end+crc32.Size:],
	}, true
}

// A replay is given the records of one life of a room in order, and keeps its last whole state:
// a snapshot, and the batches that follow it without a gap. It passes over whatever does not fit.
type replay struct {
	whole   uint64 // the number of that state's last batch, or 0 if there is none
	entries [][]byte
	vacant  bool
	written time.Time

	open partial
}

// A partial is a batch that is not yet closed.
type partial struct {
	number uint64
	sum    uint32
	body   []byte
}

// add reports whether the record completes a snapshot. It keeps none of the record's memory.
func (p *replay) add(r record) (snapshot bool) {
	b := p.open
	if r.is(flagOpens) {
		b = partial{number: r.number}
	}
	if b.number == 0 || b.number != r.number || crc32.Update(b.sum, castagnoli, r.chunk) != r.sum {
		return false
	}
	b.sum, b.body = r.sum, append(b.body, r.chunk...)
	if !r.is(flagCloses) {
		p.open = b
		return false
	}
	p.open = partial{}
	entries, ok := splitEntries(b.body)
	switch {
	case ok && r.is(flagSnapshot):
		p.entries = entries
	case ok && p.whole != 0 && r.number == p.whole+1:
		p.entries = append(p.entries, entries...)
	default:
		return false
	}
	p.whole, p.vacant, p.written = r.number, r.is(flagVacant), r.written
	return r.is(flagSnapshot)
}

// room returns the last whole state, which is damaged if it ends before a batch that is known to have been stored.
func (p *replay) room(name string, stored uint64) db.Imported {
	room := db.Imported{Name: name, Entries: p.entries, Vacant: p.vacant, Written: p.written}
	room.HasObjects = slices.ContainsFunc(p.entries, func(e []byte) bool {
		return len(e) > 0 && (e[0] == entryPage || e[0] == entryEdits)
	})
	switch {
	case p.whole >= stored:
	case p.whole == 0:
		room.Damage = "its snapshot is lost"
	default:
		room.Damage = fmt.Sprintf("it was stored up to batch %d, and is whole only up to batch %d", stored, p.whole)
	}
	return room
}

// exists is false of a room that was begun, and of which nothing was ever acknowledged.
func exists(room db.Imported) bool { return len(room.Entries) > 0 || room.Damage != "" }

// splitEntries returns slices of body.
func splitEntries(body []byte) (entries [][]byte, ok bool) {
	for len(body) > 0 {
		size, n := binary.Uvarint(body)
		if n <= 0 || size > uint64(len(body)-n) {
			return nil, false
		}
		end := n + int(size)
		entries, body = append(entries, body[n:end:end]), body[end:]
	}
	return entries, true
}
