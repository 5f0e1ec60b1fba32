package wire

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/warren/warren/internal/core/proto/prefetch"
)

// Keys seal one connection's datagrams. They are handed over on its stream.
type Keys struct {
	Conn     uint64 // names the connection in datagrams from an address that the server does not know
	Up, Down [16]byte
}

// A datagram's first byte is 192 to 255, which leaves the rest to STUN and DTLS.
// A short header is 110 and 13 bits of the counter. A long one is 0xe0, the
// connection and the whole counter.
const (
	shortMark    = 0xc0
	longMark     = 0xe0
	shortCounter = 13
	shortHeader  = 2
	longHeader   = 1 + 8 + 8
)

// tagSize is the shortest that NIST SP 800-38D allows without limits on a key's use.
// A forged datagram of the largest size has one chance in 2^89.
const tagSize = 12

// MaxDatagram is the size of the largest sealed frame. With IPv6's and UDP's
// headers it stays below 1,280 bytes, which every path carries.
const MaxDatagram = longHeader + MaxFrame + tagSize

// replayWindow is how far a datagram may be overtaken and still be opened.
const replayWindow = 1024

// Why a datagram is not opened.
var (
	ErrForged   = errors.New("not sealed with this connection's key")
	ErrReplayed = errors.New("opened before, or too old")
)

// ConnOf returns the connection that a datagram with a long header names.
func ConnOf(datagram []byte) (conn uint64, long bool) {
	if len(datagram) < longHeader+tagSize || datagram[0] != longMark {
		return 0, false
	}
	return binary.BigEndian.Uint64(datagram[1:]), true
}

// A Seal seals the datagrams that one end sends, and opens the other end's, with AES-GCM.
type Seal struct {
	conn         uint64
	out, in      cipher.AEAD
	sent, newest uint64
	opened       [replayWindow / 64]uint64
	nonce        [12]byte
}

// NewSeal returns the member's end of a connection, or the server's.
func NewSeal(k Keys, server bool) *Seal {
	if server {
		k.Up, k.Down = k.Down, k.Up
	}
	return &Seal{conn: k.Conn, out: newGCM(k.Up), in: newGCM(k.Down)}
}

func newGCM(key [16]byte) cipher.AEAD {
	block, err := aes.NewCipher(key[:])
	if err != nil {
		panic(err) // 16 bytes are always a key
	}
	gcm, err := cipher.NewGCMWithTagSize(block, tagSize)
	if err != nil {
		panic(err) // AES always has GCM's block size, and tagSize is one of its own
	}
	return gcm
}

// Seal writes the datagram for a frame over buf.
func (s *Seal) Seal(buf, frame []byte, long bool) []byte {
	s.sent++
	// Go's assembly writes the last block whole, counting on a full tag after it, and checks no bounds.
	if buf = slices.Grow(buf[:0], longHeader+len(frame)+aes.BlockSize); long {
		buf = binary.BigEndian.AppendUint64(append(buf[:0], longMark), s.conn)
		buf = binary.BigEndian.AppendUint64(buf, s.sent)
	} else {
		buf = binary.BigEndian.AppendUint16(buf[:0], shortMark<<8|uint16(s.sent%(1<<shortCounter)))
	}
	binary.BigEndian.PutUint64(s.nonce[4:], s.sent)
	return s.out.Seal(buf, s.nonce[:], frame, buf)
}

// Open returns a datagram's frame, decrypted in place. The replay window moves
// only for a datagram that proves authentic.
func (s *Seal) Open(datagram []byte) ([]byte, error) {
	var counter uint64
	header := shortHeader
	if _, long := ConnOf(datagram); long {
		header, counter = longHeader, binary.BigEndian.Uint64(datagram[9:])
	} else if len(datagram) >= shortHeader+tagSize && datagram[0]&longMark == shortMark {
		// Far more datagrams may be lost in a row than may overtake one.
		near := s.newest + 1<<(shortCounter-1) - replayWindow
		counter = Expand(uint64(binary.BigEndian.Uint16(datagram)), shortCounter, near)
	} else {
		return nil, ErrMalformed
	}
	word, bit := &s.opened[counter%replayWindow/64], uint64(1)<<(counter%64)
	if counter <= s.newest && (s.newest-counter >= replayWindow || *word&bit != 0) {
		return nil, ErrReplayed
	}
	binary.BigEndian.PutUint64(s.nonce[4:], counter)
	datagram = slices.Grow(datagram, aes.BlockSize-tagSize) // which is read, as in Seal it is written
	frame, err := s.in.Open(datagram[header:header], s.nonce[:], datagram[header:], datagram[:header])
	if err != nil {
		return nil, ErrForged
	}
	if counter > s.newest {
		for i := range min(counter-s.newest, replayWindow) {
			c := counter - i
			s.opened[c%replayWindow/64] &^= 1 << (c % 64)
		}
		s.newest = counter
	}
	*word |= bit
	return frame, nil
}

// Footprint lists the seal, and its key for sending or else for receiving.
func (s *Seal) Footprint(l *prefetch.List, sending bool) {
	if prefetch.Add(l, s); sending {
		prefetch.AddOpaque(l, s.out)
	} else {
		prefetch.AddOpaque(l, s.in)
	}
}
