package format1

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"iter"

	"github.com/minio/highwayhash"
)

// NATS keeps a stream in numbered block files, each a series of frames. A frame is its length (4 bytes),
// a sequence (8), a time (8), the subject after its length (2), perhaps headers after theirs (4), the message, and a hash.
const (
	frameHead = 4 + 8 + 8 + 2
	frameHash = 8

	hasHeaders = 1 << 31 // in the length
	tombstone  = 1 << 62 // in the sequence: the frame says that the message of that sequence has been purged
	erased     = 1 << 63 // in the sequence: the frame only takes up space

	// subjectSize is that of every room's subject: "rooms.S." and its hash.
	subjectSize = 8 + 32
)

// A find is a record or a tombstone in a block.
type find struct {
	sequence   uint64 // 0 if its frame is damaged
	tombstone  bool
	record     record
	start, end int // of the record
}

type block struct {
	data []byte
	hash hash.Hash64
}

func newBlock(stream string, number uint32, data []byte) block {
	key := sha256.Sum256(fmt.Appendf(nil, "%s-%d", stream, number))
	h, _ := highwayhash.New64(key[:]) // which fails only for a key of another size
	return block{data, h}
}

// finds goes on past damage, where NATS would cut the block off.
func (b block) finds() iter.Seq[find] {
	return func(yield func(find) bool) {
		for at := 0; at < len(b.data); {
			var found []find
			if message, end, ok := b.frame(at); ok {
				if f, ok := b.intact(at, message, end); ok {
					found = []find{f}
				}
				at = end
			} else {
				next := b.nextFrame(at)
				found, at = b.rescue(at, next), next
			}
			for _, f := range found {
				if !yield(f) {
					return
				}
			}
		}
	}
}

// frame returns where the message begins and the frame ends, if there is a whole frame at an offset.
func (b block) frame(at int) (message, end int, ok bool) {
	rest := b.data[at:]
	if len(rest) < frameHead+frameHash {
		return 0, 0, false
	}
	length, subject := order.Uint32(rest), int(order.Uint16(rest[20:]))
	size, body := int(length&^hasHeaders), frameHead+subject
	if length&hasHeaders != 0 {
		body += 4
	}
	if size > len(rest) || size < body+frameHash || subject != 0 && subject != subjectSize {
		return 0, 0, false
	}
	if subject == 0 && order.Uint64(rest[4:])&(tombstone|erased) == 0 { // which spares hashing at every run of zeros
		return 0, 0, false
	}
	b.hash.Reset()
	b.hash.Write(rest[4:20])
	b.hash.Write(rest[frameHead:][:subject])
	b.hash.Write(rest[body : size-frameHash])
	if b.hash.Sum64() != order.Uint64(rest[size-frameHash:]) {
		return 0, 0, false
	}
	if length&hasHeaders != 0 {
		body += int(min(order.Uint32(rest[body-4:]), uint32(size-frameHash-body)))
	}
	return at + body, at + size, true
}

// intact returns what a whole frame holds.
func (b block) intact(at, message, end int) (f find, ok bool) {
	switch sequence := order.Uint64(b.data[at+4:]); {
	case sequence&erased != 0:
		return f, false
	case sequence&tombstone != 0:
		return find{sequence: sequence &^ tombstone, tombstone: true}, true
	default:
		f, ok = b.recordAt(message, end-frameHash)
		if !ok { // the hash does not cover the length of the headers
			f, ok = b.firstRecord(at, end-frameHash)
		}
		f.sequence = sequence
		return f, ok
	}
}

// nextFrame returns the offset of the first whole frame after a damaged one, or else the block's end.
func (b block) nextFrame(at int) int {
	for at++; at < len(b.data); at++ {
		if _, _, ok := b.frame(at); ok {
			break
		}
	}
	return at
}

// rescue finds records by their own headers, between two whole frames. A record does not give its length, so it is
// offered with each end that is likely: the stretch's, and its first frame's. The checksum of its batch will choose.
func (b block) rescue(from, to int) (found []find) {
	if to-from >= frameHead {
		end := from + int(order.Uint32(b.data[from:])&^hasHeaders) - frameHash
		if end <= to && end != to-frameHash {
			if f, ok := b.firstRecord(from, end); ok {
				found = append(found, f)
			}
		}
	}
	for from = max(from, to-frameHash-maxRecord); ; {
		f, ok := b.firstRecord(from, to-frameHash)
		if !ok {
			return found
		}
		found, from = append(found, f), f.start+1
	}
}

func (b block) firstRecord(from, end int) (find, bool) {
	for start := from; start < end; start++ {
		if f, ok := b.recordAt(start, end); ok {
			return f, true
		}
	}
	return find{}, false
}

func (b block) recordAt(start, end int) (find, bool) {
	r, ok := parseRecord(b.data[start:end])
	return find{record: r, start: start, end: end}, ok
}
