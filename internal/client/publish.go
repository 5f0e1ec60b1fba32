package client

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/ledger"
	"github.com/warren/warren/internal/member"
	"github.com/warren/warren/internal/replica"
	"github.com/warren/warren/internal/schema"
	"github.com/warren/warren/internal/smooth"
)

// A despawned entity stays for its last moments to be drawn, for at most maxLinger
// and two ticks: its last sample may be a tick ahead, and drawing is a tick behind.
const maxLinger = 2 * time.Second

// publish copies the member's news to where the game can see it, and puts it
// on the agenda to be announced. It needs the lock.
func (r *Room) publish(now time.Duration, events bool) {
	news := &r.news
	r.member.TakeNews(now, news, events)
	if news.Recount {
		r.recount(r.member.Members())
	}
	r.notices = append(r.notices, news.Notices...)
	r.direct = r.member.AppendDirect(r.direct[:0], now)
	frame := r.member.RoomTime(now)
	for _, s := range news.Entities {
		r.publishEntity(s, frame-now)
	}
	r.frame = frame
	r.lingering = slices.DeleteFunc(r.lingering, func(l lingerer) bool {
		shown := l.entity.delay.DrawTime(frame) >= l.entity.track.Last() || frame >= l.until
		if shown {
			r.steps = append(r.steps, step{entity: l.entity, what: despawn})
		}
		return shown
	})
	news.Notices, news.Entities = emptied(news.Notices), emptied(news.Entities)
}

// recount adds the notices that turn the members that the game knows into the ledger's.
func (r *Room) recount(members []*ledger.Member) {
	note := func(m *ledger.Member, op ledger.Op) {
		r.notices = append(r.notices, member.Notice{Member: m, Op: op, CatchingUp: true})
	}
	for _, m := range r.members {
		if _, ok := ledger.Find(members, m.ID); !ok {
			note(m, ledger.Left)
		}
	}
	for _, m := range members {
		switch i, ok := ledger.Find(r.members, m.ID); {
		case !ok:
			note(m, ledger.Joined)
		case m.Away && !r.members[i].Away:
			note(m, ledger.Away)
		case !m.Away && r.members[i].Away:
			note(m, ledger.Back)
		}
	}
}

// publishEntity takes the offset of the room's clock from the local one.
func (r *Room) publishEntity(s *member.Seen, offset time.Duration) {
	e, _ := s.Shown.(*Entity)
	if e == nil {
		e = &Entity{Identity: &s.Identity, mark: s.Samples[0]}
		e.value.init(s.Kind)
		overwrite(e.Value().Motion, schema.Part{Codes: s.Codes(0)})
		s.Shown = e
		r.show(e)
		r.steps = append(r.steps, step{entity: e, what: spawn, catchingUp: s.CatchingUp})
	}
	if v := e.Value(); !v.State.Equal(s.State) {
		if e.announced {
			r.steps = append(r.steps, step{entity: e, what: change, catchingUp: s.CatchingUp, old: r.keep(v)})
		}
		overwrite(v.State, s.State)
	}
	r.publishMotion(e, s, s.ChangedAt+offset)

	switch {
	case !s.Ended:
	case e.track == nil || s.CatchingUp:
		r.steps = append(r.steps, step{entity: e, what: despawn, catchingUp: s.CatchingUp})
	default:
		e.track.End()
		r.lingering = append(r.lingering, lingerer{e, s.ChangedAt + offset + maxLinger + 2*r.Settings.Interval()})
	}
}

func (r *Room) publishMotion(e *Entity, s *member.Seen, arrived time.Duration) {
	first := len(s.Samples)
	for first > 0 && s.Samples[first-1].Tick > e.mark.Tick {
		first--
	}
	newest, motion := s.Newest()
	shown := e.Value().Motion
	codes := shown.Codes
	for i := first; i < len(s.Samples); i++ {
		if e.Kind.PoseSize > 0 {
			r.follow(e, codes, s.Samples[i], s.Codes(i), arrived-r.Settings.TimeOf(newest.Tick), !s.Ended && !s.CatchingUp && i == len(s.Samples)-1)
		}
		e.mark, codes = s.Samples[i], s.Codes(i)
	}
	if newest.Tick == e.mark.Tick {
		overwrite(shown, motion)
	}
}

// follow adds a sample to an entity's track, which starts when it is first seen
// to move. Its lateness counts towards the owner's delay if it is typical.
func (r *Room) follow(e *Entity, lastCodes []uint64, s replica.Sample, codes []uint64, late time.Duration, typical bool) {
	interval := r.Settings.Interval()
	last := smooth.Key{Time: r.Settings.TimeOf(e.mark.Tick), Rest: e.mark.Rest}
	key := smooth.Key{Time: r.Settings.TimeOf(s.Tick), Rest: s.Rest, Jump: s.Jumps != e.mark.Jumps}
	if s.Woke > 0 {
		key.Since = max(key.Time-time.Duration(s.Woke)*interval, 1)
	}
	if !key.Follows(last, interval) {
		e.track = nil
		return
	}
	if e.delay == nil {
		e.delay = r.delays[e.Owner]
	}
	if e.delay == nil {
		e.delay = smooth.NewDelay(r.frame, interval, min(late, 2*interval+maxFirstLate))
		r.delays[e.Owner] = e.delay
	}
	if typical && !s.Rest {
		e.delay.Observe(s.Tick, late)
	}
	if e.track == nil {
		e.track = smooth.NewTrack(e.Kind, interval, last, lastCodes)
	}
	drawn := e.delay.DrawTime(r.frame)
	e.track.Add(key, codes, drawn)
	r.stillAt = max(r.stillAt, e.track.Still()+(r.frame-drawn)*9/8)
}

// maxFirstLate keeps one sample that was sent again from setting an owner's first delay.
const maxFirstLate = 200 * time.Millisecond

// keep returns a copy of v that is good until the agenda has been announced.
func (r *Room) keep(v schema.Value) *schema.Value {
	if r.kept == len(r.olds) {
		r.olds = append(r.olds, new(schema.Value))
	}
	old := r.olds[r.kept]
	old.CopyFrom(&v)
	r.kept++
	return old
}

// emptied returns s with no length, keeping its memory unless a burst made that large.
func emptied[T any](s []T) []T {
	const maxKept = 1024
	if cap(s) > maxKept && len(s) < cap(s)/4 {
		return nil
	}
	clear(s)
	return s[:0]
}
