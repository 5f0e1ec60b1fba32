package replica

import (
	"github.com/warren/warren/internal/core/entity/world"
)

// What is in view now was nearly all in view in a packet that the viewer has acknowledged. That packet's
// list of moving entities is a roster, and walking it names an entity, its baseline and its lines in one decision.
const (
	// maxRosters are kept by a viewer: more than a link's budget fills in maxLead ticks.
	maxRosters = 2048
	// A roster is used if one in worthwhile of its entities continues. A record that is listed instead costs about 30 bits more.
	worthwhile = 24
)

// A walk is the way through one roster.
type walk struct {
	further bool // it is not the packet's first
	absent  bool // the last entry was
}

// roster codes whether another is walked and, if so, how many packets back it is and how many of its entries are skipped.
func (c *motionCoder) roster(w *walk, more bool, back, skip uint64) (bool, uint64, uint64) {
	m := &c.model
	if !c.Bit(&m.walks[oneIf(w.further)], more) {
		return false, 0, 0
	}
	if back = c.Number(&m.back, back-1, 1) + 1; c.Bit(&m.whole, skip == 0) {
		return true, back, 0
	}
	return true, back, c.Number(&m.rare, skip, 6)
}

// entry codes whether the next has a record or, if not, whether the walk stops there.
func (c *motionCoder) entry(w *walk, present, stops bool) (bool, bool) {
	w.absent = !c.Bit(&c.model.present[oneIf(w.further)][oneIf(w.absent)], present)
	return !w.absent, w.absent && c.Bit(&c.model.stops, stops)
}

// continues returns the track and entity of a roster's record if its next sample can be coded from it.
func (s *sender) continues(r *record) (*track, *world.Entity) {
	t, e := s.picked(r.pick)
	if t == nil || t.flags&(chosen|near) != chosen|near || t.acked != r.sample || e.Newest == r.sample || !e.Holds(r.sample) ||
		e.Mark(e.Newest).Tick-e.Mark(r.sample).Tick > maxLead {
		return nil, nil
	}
	return t, e
}

// rosters writes the samples that continue rosters, newest roster first.
func (p *packer) rosters() {
	plan, w := &p.plan, walk{}
	for ; plan.roster > 0 && p.hasRoom(opening/2); plan.roster, plan.entry = plan.roster-1, 0 {
		roster := p.sender.rosters[plan.roster-1]
		if !p.worthWalking(roster) {
			continue
		}
		p.c.roster(&w, true, p.parcel.seq-roster.seq, uint64(plan.entry))
		ended := p.walk(w, roster)
		if w.further = true; !ended {
			break
		}
	}
	p.c.roster(&w, false, 0, 0)
}

func (p *packer) worthWalking(roster *parcel) bool {
	if p.tick-roster.tick > maxLead || p.parcel.seq-roster.seq > maxRosters {
		return false
	}
	rest := roster.records[p.plan.entry:]
	need := (len(rest) + worthwhile - 1) / worthwhile
	for i := range rest {
		if t, _ := p.continues(&rest[i]); t != nil {
			if need--; need == 0 {
				return true
			}
		}
	}
	return false
}

// walk goes through a roster, and reports whether it reached the end.
func (p *packer) walk(w walk, roster *parcel) bool {
	const absence = 2 * 8 // the most bits that one takes
	c, plan := &p.c, &p.plan
	for ; plan.entry < len(roster.records); plan.entry++ {
		r, f := &roster.records[plan.entry], never
		if t, e := p.continues(r); t != nil {
			start, next, s := *c, w, newestSample(e, t.acked)
			base := baseline{e.Mark(r.sample), e.Codes(r.sample), roster.lines[r.lines:], true}
			c.beginRecord()
			c.entry(&next, true, false)
			c.when(carried, &s, base.Tick+p.tick-roster.tick)
			if f = p.record(&start, carried, t, e, s, &base); f == fits {
				w = next
				continue
			}
		}
		if _, stops := c.entry(&w, false, f == nextTime || !p.hasRoom(absence)); stops {
			return false
		}
	}
	return true
}
