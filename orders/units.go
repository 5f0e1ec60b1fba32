package orders

import (
	"errors"
	"fmt"
	"math"
	mathbits "math/bits"
	"slices"

	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/proto/bits"
)

// A UnitID names a unit alike for every member. It comes from [Match.NewID] or
// [IDs.Next], and is never 0. As a token, one from NewID takes about 9
// bytes, and one of Next's first 768 takes 2.
type UnitID uint64

// An ID is its source and a count.
const (
	countBits = client.UnitCountBits

	// countOrder is the Exp-Golomb order of a count.
	countOrder = 8
)

// NewID returns an ID that no other call returns in this room, for any member. It
// needs no round trip: put it in the order that creates a unit, and give that unit
// orders at once. It must not be called from the simulation, which has [IDs].
//
// Each process counts from a random number, which keeps its IDs apart from those
// that a saved simulation brings from other rooms. Two that take 5,000 IDs each
// share one with a chance of about 1 in 14 million.
func (m *Match) NewID() UnitID {
	m.seat.ids++
	return UnitID(m.seat.room.UnitID(m.seat.ids))
}

// WriteBits implements [bitpack.Token].
func (id *UnitID) WriteBits(w *bitpack.Writer) {
	stream := (*bits.Writer)(w)
	stream.Golomb(uint64(*id>>countBits), 0)
	stream.Golomb(uint64(*id&(1<<countBits-1)), countOrder)
}

// ReadBits implements [bitpack.Token].
func (id *UnitID) ReadBits(r *bitpack.Reader) {
	stream := (*bits.Reader)(r)
	source, count := stream.Golomb(0), stream.Golomb(countOrder)
	if source>>(64-countBits) != 0 || count>>countBits != 0 {
		r.Fail(errUnitID)
	}
	*id = UnitID(source<<countBits | count)
}

var errUnitID = errors.New("orders: a unit's ID does not fit in 64 bits")

// IDs names the units that a simulation creates by itself, and is part of its
// state. The zero IDs is ready to use.
type IDs struct{ last UnitID }

// Next returns 1, then 2, and so on. [Match.NewID] returns none of them.
func (ids *IDs) Next() UnitID {
	ids.last++
	return ids.last
}

// WriteBits implements [bitpack.Token].
func (ids *IDs) WriteBits(w *bitpack.Writer) { ids.last.WriteBits(w) }

// ReadBits implements [bitpack.Token].
func (ids *IDs) ReadBits(r *bitpack.Reader) { ids.last.ReadBits(r) }

// Units is a set of up to 1,048,576 units, for a field of an order. It is read in
// rising order and without duplicates, however it was written.
//
// It travels as runs and the gaps between them. One unit of [IDs] takes 2 or 3 bytes,
// a thousand in a row 14, and a scattered tenth of an army about 7 bits each. A
// set that starts with a unit of [Match.NewID] takes about 7 bytes more.
type Units []UnitID

const (
	maxUnits = 1 << 20

	// maxRun bounds the memory that a few bits can make a reader allocate.
	maxRun = 256

	// gapOrderBits hold the Exp-Golomb order of a set's gaps.
	gapOrderBits = 4
)

// A run is consecutive IDs.
type run struct {
	first UnitID
	n     int
}

func (r run) last() UnitID { return r.first + UnitID(r.n-1) }

func (u Units) runs() (runs []run, units int) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(u))) {
		if i := len(runs) - 1; i >= 0 && runs[i].last()+1 == id && runs[i].n < maxRun {
			runs[i].n++
		} else {
			runs = append(runs, run{id, 1})
		}
		units++
	}
	return runs, units
}

// gapOrder suits the median gap, which the leaps between sources do not move.
func gapOrder(gaps []uint64) int {
	median := slices.Sorted(slices.Values(gaps))[(len(gaps)-1)/2]
	return min(mathbits.Len64(median), 1<<gapOrderBits-1)
}

// WriteBits implements [bitpack.Token].
func (u *Units) WriteBits(w *bitpack.Writer) {
	stream := (*bits.Writer)(w)
	runs, units := u.runs()
	if units > maxUnits {
		w.Fail(errTooManyUnits)
		return
	}
	if w.Bool(units == 1); units == 1 {
		runs[0].first.WriteBits(w)
		return
	}
	if stream.Golomb(uint64(len(runs)), 1); len(runs) == 0 {
		return
	}
	runs[0].first.WriteBits(w)
	gaps := make([]uint64, len(runs)-1)
	for i := range gaps {
		gaps[i] = uint64(runs[i+1].first - runs[i].last() - 1)
	}
	order := 0
	if len(gaps) > 0 {
		order = gapOrder(gaps)
		w.Uint(uint64(order), gapOrderBits)
	}
	for i, r := range runs {
		if stream.Golomb(uint64(r.n-1), 0); i < len(gaps) {
			stream.Golomb(gaps[i], order)
		}
	}
}

var errTooManyUnits = fmt.Errorf("orders: a set has more than %d units", maxUnits)

// ReadBits implements [bitpack.Token].
func (u *Units) ReadBits(r *bitpack.Reader) {
	stream := (*bits.Reader)(r)
	*u = nil
	var id UnitID
	if r.Bool() {
		id.ReadBits(r)
		*u = Units{id}
		return
	}
	runs, order := stream.Golomb(1), 0
	if runs > 0 {
		id.ReadBits(r)
	}
	if runs > 1 {
		order = int(r.Uint(gapOrderBits))
	}
	for i := uint64(0); i < runs && r.Err() == nil; i++ {
		if i > 0 {
			id = advance(r, advance(r, id, 1), stream.Golomb(order))
		}
		more := stream.Golomb(0)
		if more >= maxRun || len(*u)+int(more) >= maxUnits {
			r.Fail(errTooManyUnits)
			return
		}
		for *u = append(*u, id); more > 0; more-- {
			id = advance(r, id, 1)
			*u = append(*u, id)
		}
	}
}

// advance returns id + by, or fails r if there is no such ID.
func advance(r *bitpack.Reader, id UnitID, by uint64) UnitID {
	if by > math.MaxUint64-uint64(id) {
		r.Fail(errUnitID)
	}
	return id + UnitID(by)
}
