package trace

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// numberTimes gives rows that have times their ticks. A tick is the usual time between two rows of one entity, and each gap is rounded to that.
func numberTimes(rows []row) error {
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.time, b.time) })
	var gaps []float64
	last := map[string]float64{}
	for _, r := range rows {
		if before, seen := last[r.id]; seen && r.time > before {
			gaps = append(gaps, r.time-before)
		}
		last[r.id] = r.time
	}
	tick := rows[len(rows)-1].time - rows[0].time
	if slices.Sort(gaps); len(gaps) > 0 {
		tick = gaps[(len(gaps)-1)/2]
	}
	for i := 1; i < len(rows); i++ {
		before, r := rows[i-1], &rows[i]
		if r.tick = before.tick; r.time == before.time {
			continue
		}
		ticks := math.Round((r.time - before.time) / tick)
		if !(ticks >= 1 && ticks <= maxSilence) {
			return fmt.Errorf("line %d: time %v follows %v on line %d, though an entity's rows are mostly %.3g apart; record every entity at the same even times, or number the ticks in a column called tick",
				r.line, r.time, before.time, before.line, tick)
		}
		r.tick += int64(ticks)
	}
	return nil
}
