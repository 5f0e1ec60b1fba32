package bits

import (
	"bytes"
	"errors"
	"math"
	"testing"

	"pgregory.net/rapid"
)

// A step writes something and returns how to check that it reads back.
func step(t *rapid.T, w *Writer) func(*Reader) bool {
	v := rapid.OneOf(rapid.Uint64(), rapid.Uint64Min(math.MaxUint64-300)).Draw(t, "v")
	k := rapid.IntRange(0, 63).Draw(t, "k")
	data := rapid.SliceOfN(rapid.Byte(), 0, 20).Draw(t, "data")
	switch rapid.IntRange(0, 8).Draw(t, "call") {
	case 0:
		w.Bool(v%2 == 1)
		return func(r *Reader) bool { return r.Bool() == (v%2 == 1) }
	case 1:
		width := k + int(v%2)
		w.Uint(v, width)
		return func(r *Reader) bool { return r.Uint(width) == v&(1<<width-1) }
	case 2:
		w.Golomb(v, k)
		return func(r *Reader) bool { return r.Golomb(k) == v }
	case 3:
		w.Signed(int64(v), k)
		return func(r *Reader) bool { return r.Signed(k) == int64(v) }
	case 4:
		w.Bytes(data)
		return func(r *Reader) bool { return bytes.Equal(r.Bytes(len(data)), data) }
	case 5:
		w.String(string(data))
		return func(r *Reader) bool { return r.String(len(data)) == string(data) }
	case 6:
		w.Align()
		w.Raw(data)
		return func(r *Reader) bool { return bytes.Equal(r.Borrow(len(data)), data) }
	case 7:
		var other Writer
		other.Golomb(v, k)
		w.Append(&other)
		return func(r *Reader) bool { return r.Golomb(k) == v }
	}
	before := w.Len()
	w.Uint(math.MaxUint64, 64)
	w.Truncate(before + k)
	return func(r *Reader) bool { r.Skip(k); return true }
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	var w Writer // reused, so that stale memory would show
	rapid.Check(t, func(t *rapid.T) {
		w.Reset()
		checks := make([]func(*Reader) bool, rapid.IntRange(1, 30).Draw(t, "calls"))
		for i := range checks {
			checks[i] = step(t, &w)
		}
		var r Reader
		r.Reset(w.Data())
		for i, check := range checks {
			if !check(&r) || r.Err() != nil {
				t.Fatalf("call %d read back wrong, with error %v", i, r.Err())
			}
		}
		if left := r.Left(); left != -w.Len()&7 || r.Uint(left) != 0 {
			t.Fatalf("%d bits follow the %d written, want zeros up to a byte", left, w.Len())
		}
		if w.Len() == 0 {
			return
		}
		r.Reset(w.Data())
		r.Limit(rapid.IntRange(0, w.Len()-1).Draw(t, "cut"))
		for _, check := range checks {
			check(&r)
		}
		if !errors.Is(r.Err(), ErrShort) {
			t.Fatalf("a stream cut short gave %v", r.Err())
		}
	})
}

func TestBitsGoMostSignificantFirst(t *testing.T) {
	var w Writer
	w.Bool(true)
	w.Uint(2, 3)
	w.Golomb(4, 0)
	w.Signed(-1, 1)
	if want := []byte{0b1_010_0010, 0b1_11_00000}; !bytes.Equal(w.Data(), want) {
		t.Fatalf("wrote %08b, want %08b", w.Data(), want)
	}
}

func TestTheFirstErrorEndsTheStream(t *testing.T) {
	var w Writer
	w.String("wolf")
	w.Uint(math.MaxUint64, 64)
	var r Reader
	r.Reset(w.Data())
	if r.String(3) != "" || r.Bool() || r.Uint(8) != 0 || r.Golomb(0) != 0 || !errors.Is(r.Err(), ErrLength) {
		t.Fatalf("reads after a string over its limit gave data, or the error %v", r.Err())
	}
}

func TestANumberOver64BitsIsRefused(t *testing.T) {
	var r Reader
	r.Reset(append(make([]byte, 8), bytes.Repeat([]byte{0xff}, 20)...))
	if v := r.Golomb(0); v != 0 || !errors.Is(r.Err(), ErrOverflow) {
		t.Fatalf("read %d with error %v, want ErrOverflow", v, r.Err())
	}
}

// Every number has one code, so whatever reads without an error writes back the same.
func FuzzGolomb(f *testing.F) {
	f.Add([]byte{0, 0, 0, 0, 0, 0, 0, 0, 0x80, 0, 0, 0, 0, 0, 0, 0, 0}, uint8(0))
	f.Add([]byte{0x12, 0x34}, uint8(3))
	f.Fuzz(func(t *testing.T, data []byte, k uint8) {
		var r Reader
		var w Writer
		r.Reset(data)
		if w.Golomb(r.Golomb(int(k%64)), int(k%64)); r.Err() != nil {
			return
		}
		var read Writer
		read.Raw(data)
		if read.Truncate(8*len(data) - r.Left()); read.Len() != w.Len() || !bytes.Equal(read.Data(), w.Data()) {
			t.Fatalf("read %x and wrote %x", read.Data(), w.Data())
		}
	})
}
