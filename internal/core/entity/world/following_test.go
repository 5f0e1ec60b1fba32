package world

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

func marshal(f *Following) []byte {
	var w bits.Writer
	f.Write(&w)
	return w.Data()
}

func parse(data []byte, positioned bool) (*Following, error) {
	var r bits.Reader
	r.Reset(data)
	f := ReadFollowing(&r, &schema.Kind{Positioned: positioned})
	return f, r.Err()
}

func TestFollowingReadsBack(t *testing.T) {
	axis := rapid.OneOf(rapid.Just(0.0), rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64))
	rapid.Check(t, func(t *rapid.T) {
		some := &Following{
			Leader: wire.EntityID(rapid.Uint64Range(1, 1<<53-1).Draw(t, "leader")),
			Offset: [3]float64(rapid.SliceOfN(axis, 3, 3).Draw(t, "offset")),
			Lag:    time.Duration(rapid.Int64Range(0, int64(MaxLag)).Draw(t, "lag")),
			Walks:  rapid.Bool().Draw(t, "walks"),
		}
		for _, f := range []*Following{some, nil} {
			if got, err := parse(marshal(f), true); err != nil || !got.Equal(f) {
				t.Fatalf("%+v reads back as %+v, %v", f, got, err)
			}
		}
	})
}

func TestFollowingThatCannotBeDrawnIsRefused(t *testing.T) {
	for _, f := range []Following{
		{}, {Leader: 1, Lag: MaxLag + 1}, {Leader: 1, Lag: -1}, {Leader: 1, Lag: MaxLag + 1, Walks: true},
		{Leader: 1, Offset: [3]float64{2: math.NaN()}}, {Leader: 1, Offset: [3]float64{math.Inf(1)}},
	} {
		if _, err := parse(marshal(&f), true); err == nil {
			t.Errorf("%+v was read", f)
		}
	}
	if _, err := parse(marshal(&Following{Leader: 1}), false); err == nil {
		t.Error("a kind with no position may follow")
	}
}

func TestEachCounterOfJumpsWrapsByItself(t *testing.T) {
	for jumps := range uint8(1 << JumpBits) {
		teleports, landings := jumps%8, jumps/8
		if a, b := Count(jumps, Teleports), Count(jumps, Landings); a != landings*8+(teleports+1)%8 || b != (landings+1)%8*8+teleports {
			t.Errorf("%06b becomes %06b after a teleport and %06b after a landing", jumps, a, b)
		}
	}
}

func FuzzFollowing(f *testing.F) {
	f.Add(marshal(nil))
	f.Add(marshal(&Following{Leader: 9, Offset: [3]float64{1: 0.5}, Lag: time.Second}))
	f.Add(marshal(&Following{Leader: 9, Walks: true}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if f, err := parse(data, true); err == nil {
			if again, err := parse(marshal(f), true); err != nil || !again.Equal(f) {
				t.Fatalf("%+v reads back as %+v, %v", f, again, err)
			}
		}
	})
}
