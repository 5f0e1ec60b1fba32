package wire

import (
	"bytes"
	"errors"
	"testing"

	"pgregory.net/rapid"
)

var testKeys = Keys{Conn: 7, Up: [16]byte{1}, Down: [16]byte{2}}

func seals() (member, server *Seal) { return NewSeal(testKeys, false), NewSeal(testKeys, true) }

func expectOpen(t *testing.T, s *Seal, datagram []byte, want error) {
	t.Helper()
	if _, err := s.Open(bytes.Clone(datagram)); !errors.Is(err, want) {
		t.Fatalf("Open = %v, want %v", err, want)
	}
}

func TestEachDatagramOpensOnceAsItsCounterWraps(t *testing.T) {
	for _, start := range []uint64{0, 1<<32 - 5000} {
		member, server := seals()
		member.sent, server.newest = start, start
		for range 2 << shortCounter {
			first, second := member.Seal(nil, []byte{1}, false), member.Seal(nil, []byte{2}, false)
			expectOpen(t, server, second, nil)
			expectOpen(t, server, first, nil)
			expectOpen(t, server, first, ErrReplayed)
			expectOpen(t, server, second, ErrReplayed)
		}
	}
}

func TestADatagramMayBeOvertakenUpToTheWindow(t *testing.T) {
	member, server := seals()
	past, last := member.Seal(nil, []byte{1}, false), member.Seal(nil, []byte{1}, false)
	member.sent += replayWindow - 2
	expectOpen(t, server, member.Seal(nil, []byte{1}, false), nil)
	expectOpen(t, server, last, nil)
	expectOpen(t, server, past, ErrReplayed)
}

func TestALongHeaderMendsAGapThatAShortOneCannotSpan(t *testing.T) {
	const span = 1<<shortCounter - replayWindow - 1
	member, server := seals()
	member.sent += span - 1
	expectOpen(t, server, member.Seal(nil, []byte{1}, false), nil)
	member.sent += span + 1
	if _, err := server.Open(member.Seal(nil, []byte{1}, false)); err == nil {
		t.Fatal("a short header spanned more than its bits allow")
	}
	expectOpen(t, server, member.Seal(nil, []byte{1}, true), nil)
	expectOpen(t, server, member.Seal(nil, []byte{1}, false), nil)
}

func TestADamagedDatagramIsRefusedAndMovesNothing(t *testing.T) {
	for _, long := range []bool{false, true} {
		member, server := seals()
		datagram := member.Seal(nil, []byte("hello"), long)
		for bit := range 8 * len(datagram) {
			damaged := bytes.Clone(datagram)
			damaged[bit/8] ^= 1 << (bit % 8)
			_, flipped := server.Open(damaged)
			if _, cut := server.Open(bytes.Clone(datagram[:bit/8])); flipped == nil || cut == nil {
				t.Fatalf("bit %d: flipped %v, cut %v", bit, flipped, cut)
			}
		}
		expectOpen(t, member, datagram, ErrForged) // sent back to its sender
		expectOpen(t, server, datagram, nil)
	}
}

func TestTheLargestDatagramFitsEveryPath(t *testing.T) {
	member, _ := seals()
	datagram := member.Seal(nil, make([]byte, MaxFrame), true)
	if conn, long := ConnOf(datagram); len(datagram) != MaxDatagram || MaxDatagram+40+8 > 1280 || conn != testKeys.Conn || !long {
		t.Errorf("%d bytes for connection %d", len(datagram), conn)
	}
}

func TestExpandFindsTheNearestCounter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, near := rapid.IntRange(2, 32).Draw(t, "width"), rapid.Int64Range(0, 1<<60).Draw(t, "near")
		half := int64(1) << (width - 1)
		want := uint64(rapid.Int64Range(max(near-half, 0), max(near, half)+half-1).Draw(t, "counter"))
		if got := Expand(want%(1<<width), width, uint64(near)); got != want {
			t.Fatalf("got %d", got)
		}
	})
}

func FuzzOpen(f *testing.F) {
	member, _ := seals()
	f.Add(member.Seal(nil, []byte("short"), false))
	f.Add(member.Seal(nil, []byte("long"), true))
	f.Fuzz(func(t *testing.T, datagram []byte) {
		member, server := seals()
		frame, err := server.Open(bytes.Clone(datagram))
		if err != nil {
			expectOpen(t, server, member.Seal(nil, datagram, false), nil)
			return
		}
		_, long := ConnOf(datagram)
		if member.sent = server.newest - 1; !bytes.Equal(member.Seal(nil, frame, long), datagram) {
			t.Fatal("opened a datagram that the member would not have sealed")
		}
	})
}

func TestSealWritesNothingBeyondItsBuffer(t *testing.T) {
	member, _ := seals()
	for size := range 40 {
		memory, end := bytes.Repeat([]byte{0xff}, 100), longHeader+size+tagSize
		member.Seal(memory[:0:end], make([]byte, size), true)
		if bytes.Count(memory[end:], []byte{0xff}) != len(memory)-end {
			t.Errorf("after a frame of %d bytes, the memory beyond the buffer is %x", size, memory[end:])
		}
	}
}
