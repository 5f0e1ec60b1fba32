package disk

import (
	"encoding/binary"
	"hash/crc32"
	"iter"
	"time"
)

// chunkSize is half of the largest message that a NATS server takes by default.
const chunkSize = 512 << 10

// The flags of a record.
const (
	flagOpening  = 1 << iota // the first record of its batch
	flagClosing              // the last; only now does the batch count
	flagSnapshot             // as in journal.Batch
	flagVacant
)

// fixedHeader is the size of a record up to the room's name.
const fixedHeader = 1 + 1 + 8 + 8 + 8 + 4 + 2

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	order      = binary.LittleEndian
)

// A record is one message in a stream: a chunk of a batch, and all that is needed to place it.
type record struct {
	flags   byte
	life    uint64 // tells this room from earlier ones of its name, and is greater than theirs
	number  uint64 // of the batch in that life, from 1
	written time.Time
	sum     uint32 // of the batch, up to the end of this chunk
	room    string
	chunk   []byte
}

func (r *record) is(flag byte) bool { return r.flags&flag != 0 }

func (r *record) encode() []byte {
	b := make([]byte, 0, fixedHeader+len(r.room)+crc32.Size+len(r.chunk))
	b = append(b, Format, r.flags)
	b = order.AppendUint64(b, r.life)
	b = order.AppendUint64(b, r.number)
	b = order.AppendUint64(b, uint64(r.written.UnixMilli()))
	b = order.AppendUint32(b, r.sum)
	b = order.AppendUint16(b, uint16(len(r.room)))
	b = append(b, r.room...)
	b = order.AppendUint32(b, crc32.Checksum(b, castagnoli))
	return append(b, r.chunk...)
}

// parseRecord checks the header. The chunk can be checked only along with those before it.
func parseRecord(b []byte) (r record, ok bool) {
	if len(b) < fixedHeader || b[0] != Format {
		return r, false
	}
	end := fixedHeader + int(order.Uint16(b[30:]))
	if len(b) < end+crc32.Size || order.Uint32(b[end:]) != crc32.Checksum(b[:end], castagnoli) {
		return r, false
	}
	return record{
		flags: b[1], life: order.Uint64(b[2:]), number: order.Uint64(b[10:]),
		written: time.UnixMilli(int64(order.Uint64(b[18:]))), sum: order.Uint32(b[26:]),
		room: string(b[fixedHeader:end]), chunk: b[end+crc32.Size:],
	}, true
}

// split yields the encoded records of a batch, each a copy of r with its own chunk.
func (r record) split(entries [][]byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		body := joinEntries(entries)
		for r.flags |= flagOpening; !r.is(flagClosing); r.flags &^= flagOpening {
			n := min(len(body), chunkSize)
			r.chunk, body = body[:n], body[n:]
			r.sum = crc32.Update(r.sum, castagnoli, r.chunk)
			if len(body) == 0 {
				r.flags |= flagClosing
			}
			if !yield(r.encode()) {
				return
			}
		}
	}
}

func joinEntries(entries [][]byte) []byte {
	size := 0
	for _, e := range entries {
		size += binary.MaxVarintLen32 + len(e)
	}
	body := make([]byte, 0, size)
	for _, e := range entries {
		body = append(binary.AppendUvarint(body, uint64(len(e))), e...)
	}
	return body
}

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
