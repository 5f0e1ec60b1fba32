// Package recording writes and reads the file that a match is recorded in.
//
// It owns the header, the frames and their checksums, and leaves what the frames
// hold to its caller.
//
// Fixed-width numbers are big-endian, and checksums are CRC-32C. The header is the magic, 2 bytes of version,
// 8 of the file's least length (0 where that cannot be rewritten), and a checksum. A frame is a byte of Kind, its
// number and its data's length as varints, the data, and the checksum of all frames so far without their checksums.
// The first frame is Rules, and the second a State.
package recording

import (
	"encoding/binary"
	"hash/crc32"
)

// magic has a high bit and both line endings, so that a copy made as text is caught at once.
const magic = "\x89WRM\r\n\x1a\n"

// version changes when an earlier release could not read the file.
const version = 1

// The header is the magic, the version, the file's length and a checksum of the three.
const (
	lengthAt   = len(magic) + 2
	headerSize = lengthAt + 8 + crc32.Size
)

// maxFrame is the limit on a match's messages.
const maxFrame = 8 << 20

// A Kind says what a frame holds.
type Kind uint8

// The kinds of frame.
const (
	Rules  Kind = iota + 1 // Data is the definitions of the match's orders
	State                  // Data is the snapshot of turn Number
	Repair                 // a State that replaces a simulation that had gone wrong
	Turn                   // Data is the message of the next turn
	Hash                   // Number is the hash of the simulation as it now is
)

// A Frame is one item of a recording.
type Frame struct {
	Kind   Kind
	Number uint64
	Data   []byte
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func header(length uint64) []byte {
	h := binary.BigEndian.AppendUint16([]byte(magic), version)
	h = binary.BigEndian.AppendUint64(h, length)
	return binary.BigEndian.AppendUint32(h, crc32.Checksum(h, castagnoli))
}
