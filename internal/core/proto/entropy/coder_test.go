package entropy

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/proto/bits"
)

type learner struct {
	odds    [3]Odds
	numbers Numbers
}

type item struct {
	Sort  uint8
	Value uint64
	Width uint8
	Text  string
}

// code returns what of an item has been written or read.
func (l *learner) code(c *Coder, it item) (got item) {
	switch width := int(it.Width % 65); it.Sort % 8 {
	case 0:
		got.Value = c.Uint(it.Value, width)
	case 1:
		got.Value = c.Number(&l.numbers, it.Value>>(it.Value%64), width)
	case 2:
		got.Text = c.String(&l.numbers, it.Text, 1<<20)
	case 3: // runs of 0xff, through which a carry must pass
		got.Value = c.Uint(math.MaxUint64, width)
	default:
		if c.Bit(&l.odds[width%3], it.Value%16 != 0) {
			got.Value = 1
		}
	}
	return got
}

func TestWhatIsKeptReadsBackAndTakesItsLength(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var w bits.Writer
		var kept, written []item
		var lengths []int
		var l learner
		lead := rapid.IntRange(0, 9).Draw(t, "lead")
		w.Uint(math.MaxUint64, lead)
		c := Writing(&w)
		for _, items := range rapid.SliceOf(rapid.SliceOf(rapid.Make[item]())).Draw(t, "records") {
			checkpoint, before, n := c, l, len(kept)
			for _, it := range items {
				kept, written, lengths = append(kept, it), append(written, l.code(&c, it)), append(lengths, c.Len())
			}
			if rapid.Bool().Draw(t, "taken back") {
				c.Rewind(&checkpoint)
				l, kept, written, lengths = before, kept[:n], written[:n], lengths[:n]
			}
		}
		if c.End(); w.Len() != lead+c.Len() {
			t.Fatalf("%d bits were written after %d, and Len is %d", w.Len(), lead, c.Len())
		}

		var r bits.Reader
		r.Reset(w.Data())
		if r.Uint(lead) != 1<<lead-1 {
			t.Fatal("what came before the stream has changed")
		}
		c, l = Reading(&r), learner{}
		for i, it := range kept {
			if got := l.code(&c, item{Sort: it.Sort, Width: it.Width}); got != written[i] || c.Len() != lengths[i] || c.Err() != nil {
				t.Fatalf("item %d is %+v after %d bits (%v), want %+v after %d", i, got, c.Len(), c.Err(), written[i], lengths[i])
			}
		}
	})
}

func TestADecisionCostsLittleMoreThanItsEntropy(t *testing.T) {
	const n = 20_000
	for _, chance := range []float64{0.5, 0.2, 0.97, 0.999} {
		var w bits.Writer
		var o Odds
		c, random := Writing(&w), rand.New(rand.NewPCG(1, 2))
		for range n {
			c.Bit(&o, random.Float64() < chance)
		}
		least := -chance*math.Log2(chance) - (1-chance)*math.Log2(1-chance)
		if cost := float64(c.Len()) / n; cost > least+0.02 {
			t.Errorf("at a chance of %v a decision costs %.3f bits, and its entropy is %.3f", chance, cost, least)
		}
	}
}

func TestAShortStreamCannotKeepAReaderForLong(t *testing.T) {
	for size, want := range map[int]error{8: bits.ErrShort, 1000: errTooMany} {
		var r bits.Reader
		var o Odds
		r.Reset(make([]byte, size))
		c := Reading(&r)
		for c.Err() == nil {
			c.Bit(&o, false)
		}
		if !errors.Is(c.Err(), want) || c.Decisions() > MaxDecisions+1 {
			t.Errorf("%d zeros gave %d decisions, and then %v", size, c.Decisions(), c.Err())
		}
	}
}

// FuzzCoder demands that whatever is read can be written, and then reads the same.
func FuzzCoder(f *testing.F) {
	f.Add([]byte{0, 1, 2, 4, 9, 33, 4, 4}, []byte{0xff, 0xff, 0xfe, 3, 0, 0, 0x80, 7, 7, 7, 7, 7})
	f.Add([]byte{1, 1, 65, 249}, make([]byte, 40))
	f.Fuzz(func(t *testing.T, script, stream []byte) {
		play := func(c Coder, values []uint64) (got []uint64, _ Coder) {
			var l learner
			for i, op := range script[:min(len(script), len(values))] {
				v := values[i]
				switch width := int(op / 4); op % 4 {
				case 0:
					v = c.Uint(v, width)
				case 1:
					v = c.Number(&l.numbers, v, width)
				default:
					if v = 0; c.Bit(&l.odds[width%3], values[i] != 0) {
						v = 1
					}
				}
				if c.Err() != nil {
					break
				}
				got = append(got, v)
			}
			return got, c
		}
		var r bits.Reader
		var w bits.Writer
		r.Reset(stream)
		read, _ := play(Reading(&r), make([]uint64, len(script)))
		_, c := play(Writing(&w), read)
		c.End()
		r.Reset(w.Data())
		again, _ := play(Reading(&r), make([]uint64, len(read)))
		for i := range read {
			if i >= len(again) || again[i] != read[i] {
				t.Fatalf("%v reads back as %v", read, again)
			}
		}
	})
}
