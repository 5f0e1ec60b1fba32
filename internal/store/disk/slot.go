package disk

import (
	"encoding/binary"
	"hash/crc32"
	"math"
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
)

// The kinds of slot.
const (
	kindHead    = 'W' // the first slot
	kindPartial = 'P' // the first slot of a witness that may have forgotten rooms
	kindFree    = 'F'
	kindRoom    = 'R'
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	order      = binary.LittleEndian
)

// A slot is one entry of the witness. Every format keeps this layout for the first.
type slot struct {
	kind    byte
	version uint64 // rises with each write to any slot; of two copies the greater counts
	life    uint64 // the room's; in the first slot, the format
	number  uint64 // of the room's last acknowledged batch; in the first slot, how many there are
	room    string
}

func (s slot) appendTo(b []byte) []byte {
	start := len(b)
	b = append(b, s.kind)
	b = order.AppendUint64(b, s.version)
	b = order.AppendUint64(b, s.life)
	b = order.AppendUint64(b, s.number)
	b = order.AppendUint16(b, uint16(len(s.room)))
	b = append(b, s.room...)
	b = append(b, make([]byte, maxName-len(s.room))...)
	return order.AppendUint32(b, crc32.Checksum(b[start:], castagnoli))
}

// slotAt returns the zero slot if a file's slot is missing or damaged.
func slotAt(file []byte, index int) slot {
	if len(file)/slotSize <= index {
		return slot{}
	}
	b := file[index*slotSize:][:slotSize]
	end, name := slotSize-crc32.Size, int(order.Uint16(b[25:]))
	if name > maxName || order.Uint32(b[end:]) != crc32.Checksum(b[:end], castagnoli) {
		return slot{}
	}
	return slot{
		kind: b[0], version: order.Uint64(b[1:]), life: order.Uint64(b[9:]), number: order.Uint64(b[17:]),
		room: string(b[fixedSlot:][:name]),
	}
}
