package bitpack_test

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/bitpack"
)

// A script is a token made of two functions.
type script struct {
	write func(*bitpack.Writer)
	read  func(*bitpack.Reader)
}

func (s script) WriteBits(w *bitpack.Writer) { s.write(w) }
func (s script) ReadBits(r *bitpack.Reader)  { s.read(r) }

// A sample makes every call there is.
type sample struct {
	flag            bool
	width, count    int
	fixed, unsigned uint64
	lo, hi, ranged  int64
	signed          int64
	narrow          float32
	wide            float64
	data, text      string
}

func (s *sample) WriteBits(w *bitpack.Writer) {
	w.Bool(s.flag)
	w.Uint(s.fixed, s.width)
	w.Int(s.ranged, s.lo, s.hi)
	w.Uvarint(s.unsigned)
	w.Varint(s.signed)
	w.Float32(s.narrow)
	w.Float64(s.wide)
	w.Bytes([]byte(s.data))
	w.String(s.text)
	w.Count(s.count)
}

func (s *sample) ReadBits(r *bitpack.Reader) {
	s.flag, s.fixed, s.ranged = r.Bool(), r.Uint(s.width), r.Int(s.lo, s.hi)
	s.unsigned, s.signed, s.narrow, s.wide = r.Uvarint(), r.Varint(), r.Float32(), r.Float64()
	s.data, s.text, s.count = string(r.Bytes()), r.String(), r.Count(1000)
}

func TestTokensReadBackAndNoticeMissingBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		blank := sample{width: rapid.IntRange(0, 64).Draw(t, "width"), lo: rapid.Int64().Draw(t, "lo")}
		blank.hi = rapid.Int64Min(blank.lo).Draw(t, "hi")
		want := blank
		want.flag, want.count = rapid.Bool().Draw(t, "flag"), rapid.IntRange(0, 1000).Draw(t, "count")
		want.fixed, want.ranged = rapid.Uint64Max(1<<want.width-1).Draw(t, "fixed"), rapid.Int64Range(want.lo, want.hi).Draw(t, "ranged")
		want.unsigned, want.signed = rapid.Uint64().Draw(t, "unsigned"), rapid.Int64().Draw(t, "signed")
		want.narrow, want.wide = rapid.Float32().Draw(t, "narrow"), rapid.Float64().Draw(t, "wide")
		want.data, want.text = rapid.String().Draw(t, "data"), rapid.String().Draw(t, "text")

		data, err := bitpack.Marshal(&want)
		got := blank
		if err := errors.Join(err, bitpack.Unmarshal(data, &got)); err != nil || got != want {
			t.Fatalf("read %+v with error %v, want %+v", got, err, want)
		}
		if bitpack.Unmarshal(data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")], &got) == nil {
			t.Fatal("a token cut short was read")
		}
	})
}

func TestFloatsRoundToTheNearestStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		step := rapid.SampledFrom([]float64{1.0 / 64, 0.01, 0.3, 5}).Draw(t, "step")
		lo := rapid.Float64Range(-1e4, 1e4).Draw(t, "lo")
		hi := rapid.Float64Range(lo, 1e4).Draw(t, "hi")
		v := rapid.Float64Range(lo, hi).Draw(t, "v")
		var got float64
		s := script{func(w *bitpack.Writer) { w.Float(v, lo, hi, step) }, func(r *bitpack.Reader) { got = r.Float(lo, hi, step) }}
		data, err := bitpack.Marshal(s)
		err = errors.Join(err, bitpack.Unmarshal(data, s))
		if err != nil || math.Abs(got-v) > step/2+1e-9 || math.Abs(math.Remainder(got, step)) > 1e-9 {
			t.Fatalf("%v in steps of %v read back as %v with error %v", v, step, got, err)
		}
	})
}

func TestBadWritesFailMarshal(t *testing.T) {
	for want, write := range map[string]func(*bitpack.Writer){
		"8 does not fit in 3 bits":  func(w *bitpack.Writer) { w.Uint(7, 3); w.Uint(8, 3); w.Count(-1) },
		"65 bits is outside 0..64":  func(w *bitpack.Writer) { w.Uint(0, 65) },
		"-1 bits is outside 0..64":  func(w *bitpack.Writer) { w.Uint(0, -1) },
		"-3 is outside -2..5":       func(w *bitpack.Writer) { w.Int(-3, -2, 5) },
		"the range 5..4 is empty":   func(w *bitpack.Writer) { w.Int(5, 5, 4) },
		"1.01 is outside 0..1":      func(w *bitpack.Writer) { w.Float(1.01, 0, 1, 0.5) },
		"NaN is outside 0..1":       func(w *bitpack.Writer) { w.Float(math.NaN(), 0, 1, 0.5) },
		"into steps of 0":           func(w *bitpack.Writer) { w.Float(0, 0, 1, 0) },
		"into steps of 1e-30":       func(w *bitpack.Writer) { w.Float(0, 0, 1, 1e-30) },
		"a count of -1 is negative": func(w *bitpack.Writer) { w.Count(-1) },
		"cursed":                    func(w *bitpack.Writer) { w.Fail(errors.New("cursed")) },
	} {
		if data, err := bitpack.Marshal(script{write: write}); data != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %x and error %v, want %q", data, err, want)
		}
	}
}

func TestReadsAfterABadOneGiveZero(t *testing.T) {
	for want, read := range map[string]func(*bitpack.Reader){
		"a count of 7 is over its limit of 6": func(r *bitpack.Reader) { r.Count(6) },
		"outside 1..3":                        func(r *bitpack.Reader) { r.Int(1, 3) },
		"65 bits is outside 0..64":            func(r *bitpack.Reader) { r.Uint(65) },
		"bitpack: the data ends too soon":     func(r *bitpack.Reader) { r.Bytes() },
		"cursed":                              func(r *bitpack.Reader) { r.Fail(errors.New("cursed")) },
	} {
		err := bitpack.Unmarshal([]byte{0xff, 0xff, 0xff}, script{read: func(r *bitpack.Reader) {
			if read(r); r.Bool() || r.Int(5, 5) != 0 || r.Float(1, 2, 1) != 0 || r.Count(9) != 0 || r.String() != "" {
				t.Errorf("a read after %q gave data", want)
			}
		}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	blank := sample{width: 13, lo: -5, hi: 300}
	seed, _ := bitpack.Marshal(&blank)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		s := blank
		if bitpack.Unmarshal(data, &s) != nil {
			return
		}
		again, err := bitpack.Marshal(&s)
		if err != nil || !bytes.HasPrefix(data, again[:len(again)-1]) {
			t.Fatalf("read %x and wrote %x with error %v", data, again, err)
		}
	})
}
