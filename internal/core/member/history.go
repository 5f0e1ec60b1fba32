package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/smooth"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/prefetch"
	"github.com/warren/warren/internal/core/proto/schema"
)

const (
	// Remembered is how far back an entity can be asked for.
	Remembered = time.Second
	// Histories that have gone stale are looked for once in sweepEvery.
	sweepEvery = 250 * time.Millisecond
)

// history gives a track to each entity that has changed lately, whoever owns it, and takes it away when that is long enough ago.
type history struct {
	seat *seat

	pool    smooth.Pool
	tracked []*Entity
	sweptAt time.Duration
}

// begin gives an entity a track, which starts with its values before the change.
func (h *history) begin(e *Entity, mark world.Mark, motion schema.Part, state world.State) {
	interval := h.seat.settings.Interval()
	e.track = h.pool.Track(e.Kind, interval, smooth.KeyOf(mark, interval), motion, state)
	h.tracked = append(h.tracked, e)
}

// oldest is the first moment of an entity's that anything may ask for, when it is drawn at a moment.
func (e *Entity) oldest(drawn time.Duration) time.Duration {
	// A frame may be long, and its clock stands still meanwhile.
	oldest := drawn - Remembered - longestFrame
	if x := e.seen.extra; x != nil {
		oldest -= x.trail
	}
	return oldest
}

// trim follows an addition to an entity's track.
func (h *history) trim(e *Entity, drawn time.Duration) { e.track.Forget(e.oldest(drawn)) }

// sweep takes back the tracks that no longer show anything but their entities' newest values.
func (h *history) sweep(frame time.Duration, drawn func(*Entity) time.Duration) {
	if frame-h.sweptAt < sweepEvery {
		return
	}
	h.sweptAt = frame
	prefetch.Each(&h.seat.fetching, h.tracked, listEntity, listParts, listValues)
	h.tracked = slices.DeleteFunc(h.tracked, func(e *Entity) bool {
		moving := e.own != nil && e.own.active || e.track.Guesses() && !e.seen.gone
		stale := !moving && !e.seen.showing && e.track.Still() < e.oldest(drawn(e))
		if x := e.seen.extra; x != nil {
			x.trail = 0 // until its followers ask again, in this frame
		}
		if stale {
			h.pool.Return(e.track)
			e.track = nil
		}
		return stale
	})
}
