package client

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/smooth"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/room/ledger"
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
	if news.Entered {
		r.leaveBehind()
		r.leaveObjects()
	}
	r.publishLetters()
	r.stay, _ = r.member.Stay()
	r.Zone, r.Master = r.member.Zone()
	r.direct = r.member.AppendDirect(r.direct[:0], now)
	frame := r.member.RoomTime(now)
	r.publishEntities(frame - now)
	r.frame = frame
	r.lingering = slices.DeleteFunc(r.lingering, func(l lingerer) bool {
		shown := l.entity.gone || l.entity.track == nil || r.drawTime(l.entity) >= l.entity.track.Last() || frame >= l.until
		if shown {
			r.steps = append(r.steps, step{entity: l.entity, what: despawn})
		}
		return shown
	})
	r.advanceFollowers(now)
	news.Notices = emptied(news.Notices)
}

func (r *Room) publishEntities(offset time.Duration) {
	for _, core := range r.news.Entities {
		r.publishEntity(core, offset)
	}
	r.news.Entities = emptied(r.news.Entities)
}

// leaveBehind takes the old zone's entities out of the game's sight, all but those that come along.
func (r *Room) leaveBehind() {
	r.entered, r.parting = true, append(append(r.parting, r.steps...), r.local...)
	r.steps, r.local = nil, nil
	for i := range r.all {
		for _, e := range r.all[i].entities {
			if !e.gone && !r.member.Has(e.core) {
				r.hide(e)
				r.parting = append(r.parting, step{entity: e, what: despawn, catchingUp: true})
			}
		}
	}
}

// recount adds the notices that turn the members that the game knows into the ledger's.
func (r *Room) recount(members []*ledger.Member) {
	note := func(m *ledger.Member, op ledger.Op) {
		r.notices = append(r.notices, member.Notice{Member: m, Op: op, CatchingUp: true})
	}
	for _, m := range r.members {
		if i, ok := ledger.Find(members, m.ID); !ok || members[i].Since != m.Since {
			note(m, ledger.Left)
		}
	}
	for _, m := range ledger.InOrderOfJoining(members) {
		switch i, ok := ledger.Find(r.members, m.ID); {
		case !ok && m.ID == r.Self.ID: // its party may have moved it while it was joining
			here := *m
			here.Zone, _ = r.member.Zone()
			here.Epoch, _ = r.member.Stay()
			note(&here, ledger.Joined)
		case !ok || m.Since != r.members[i].Since:
			note(m, ledger.Joined)
		case m.Away && !r.members[i].Away:
			note(m, ledger.Away)
		case !m.Away && r.members[i].Away:
			note(m, ledger.Back)
		case m.ID == r.Self.ID && m.Zone != r.members[i].Zone && !r.news.Entered:
			stays := *m // the game is told of its move when it has the new zone
			stays.Zone = r.members[i].Zone
			note(&stays, ledger.Partied)
		case m.Zone != r.members[i].Zone:
			note(m, ledger.Moved)
		case m != r.members[i]:
			note(m, ledger.Partied) // which only updates it
		}
	}
}

// publishEntity takes the offset of the room's clock from the local one.
func (r *Room) publishEntity(core *member.Entity, offset time.Duration) {
	e, _ := core.Shown.(*Entity)
	add := func(what stepKind, old *schema.Value) {
		if what == spawn || what == despawn || e.announced {
			r.steps = append(r.steps, step{entity: e, what: what, old: old, catchingUp: core.CatchingUp})
		}
	}
	fresh := e == nil
	if fresh {
		if old := r.entities[core.ID]; old != nil { // a lost owner's despawn is undone while it is still being drawn
			r.hide(old)
			r.steps = append(r.steps, step{entity: old, what: despawn, catchingUp: true})
		}
		e = r.add(core)
		add(spawn, nil)
	}
	r.stir(e)
	wasMine, owner := e.Mine(), e.Owner
	if e.Owner = core.Owner; e.Owner != owner {
		e.handedOn, e.more().handedAt = true, r.frame
	}
	if e.own != nil && e.own != core.Own {
		r.giveUp(e)
	}

	var now schema.Value
	switch {
	case core.Own != nil:
		now = core.Own.Value
	case core.Replica != nil:
		now.State = core.Replica.State
	case core.Pristine() && core.Placed != nil:
		now = *core.Placed
		overwrite(e.Value().Motion, now.Motion)
		e.track, e.mark = nil, world.Mark{}
	default:
		now = e.Value()
	}
	if v := e.Value(); !v.State.Equal(now.State) {
		if e.announced {
			add(change, r.keep(v))
		}
		overwrite(v.State, now.State)
	}
	switch {
	case core.Own != nil && e.own == nil:
		r.inherit(e, fresh)
	case core.Tow() != nil:
		r.publishTow(e, core, core.ChangedAt+offset, fresh)
	case core.Replica != nil:
		r.publishMotion(e, core, core.ChangedAt+offset, fresh)
	}
	if core.Replica != nil {
		r.setFollowing(e, core.Replica.Following, fresh)
	}
	if e.own != nil && (e.own.Yielded || e.extra != nil) {
		e.more().yielded = e.own.Yielded
	}
	if !core.Ended && (e.Owner != owner || e.Mine() && !wasMine) {
		add(handOn, nil)
	}

	switch {
	case !core.Ended:
	case e.track == nil || core.CatchingUp:
		add(despawn, nil)
	default:
		e.track.End()
		r.lingering = append(r.lingering, lingerer{e, core.ChangedAt + offset + maxLinger + 2*r.Settings.Interval()})
	}
}

// giveUp makes one's own entity another's. It stays as it was until its heir is heard from.
func (r *Room) giveUp(e *Entity) {
	if e.changed {
		// The change that was waiting to be announced is told as another member's would be.
		if before := e.value.value(e.Kind); !before.State.Equal(e.own.Value.State) {
			r.steps = append(r.steps, step{entity: e, what: change, old: r.keep(before)})
		}
		e.changed = false
	}
	e.value.set(e.Kind, &e.own.Value)
	e.mark, e.own, e.track, e.source = e.own.Last(), nil, nil, nil
	if e.extra != nil {
		e.extra.yielded, e.extra.inherited = false, nil
	}
	r.loseOwn(e)
}

// inherit makes an entity one's own. It was being drawn a little in the past, and eases from there.
func (r *Room) inherit(e *Entity, fresh bool) {
	if !fresh && e.Kind.PoseSize > 0 && !e.core.Pristine() {
		pose := make([]float64, e.Kind.PoseSize)
		r.pose(e, pose, true, 0)
		e.more().inherited, e.extra.inheritedAt = pose, r.frame
		r.stillAt = max(r.stillAt, r.frame+inheritFor)
	}
	r.takeOwn(e)
	e.track = nil
	r.setFollowing(e, e.own.Following, fresh)
}

func (r *Room) publishMotion(e *Entity, core *member.Entity, arrived time.Duration, fresh bool) {
	rep, shown := core.Replica, e.Value().Motion
	first := len(rep.Samples)
	for first > 0 && rep.Samples[first-1].Tick > e.mark.Tick {
		first--
	}
	// An heir's first sample counts even if its lost owner had got further.
	newest, motion := rep.Newest()
	if e.source != rep && first == len(rep.Samples) && slices.Equal(motion.Codes, shown.Codes) {
		e.mark.Tick, e.mark.Jumps, e.mark.Rest = newest.Tick, newest.Jumps, newest.Rest
	} else if restart := fresh || e.mark == (world.Mark{}) || e.source != rep && first == len(rep.Samples); restart {
		first = min(first, len(rep.Samples)-1)
		if fresh {
			first = 0
		}
		e.mark, e.track = rep.Samples[first], nil
		overwrite(shown, schema.Part{Codes: rep.Codes(first)})
		first++
	} else if first == len(rep.Samples) {
		return
	}
	e.source = rep
	codes := shown.Codes
	for i := first; i < len(rep.Samples); i++ {
		if rep.Samples[i].Refused {
			continue
		}
		if e.Kind.PoseSize > 0 {
			typical := !core.Ended && !core.CatchingUp && i == len(rep.Samples)-1
			r.extend(e, codes, rep.Samples[i], rep.Codes(i), arrived-r.Settings.TimeOf(newest.Tick), typical)
		}
		e.mark, codes = rep.Samples[i], rep.Codes(i)
	}
	overwrite(shown, schema.Part{Codes: codes, Blobs: motion.Blobs})
}

// publishTow is publishMotion for an entity that has gone too fast. Its samples are made here, so they say nothing of its owner's delay.
func (r *Room) publishTow(e *Entity, core *member.Entity, arrived time.Duration, fresh bool) {
	mark, motion := core.Tow().Shown()
	shown := e.Value().Motion
	if !fresh && mark.Tick > e.mark.Tick {
		r.extend(e, shown.Codes, mark, motion.Codes, arrived-r.Settings.TimeOf(mark.Tick), false)
	}
	e.mark, e.source = mark, core.Replica
	overwrite(shown, motion)
}

// extend adds a sample to an entity's track, which starts when it is first seen
// to move. Its lateness counts towards the owner's delay if it is typical.
func (r *Room) extend(e *Entity, lastCodes []uint64, s replica.Sample, codes []uint64, late time.Duration, typical bool) {
	interval := r.Settings.Interval()
	last := smooth.Key{Time: r.Settings.TimeOf(e.mark.Tick), Rest: e.mark.Rest}
	key := smooth.Key{Time: r.Settings.TimeOf(s.Tick), Rest: s.Rest, Jump: s.Jumps != e.mark.Jumps}
	if s.Woke > 0 {
		key.Since = max(key.Time-time.Duration(s.Woke)*interval, 1)
	}
	resuming := last.Rest && e.extra != nil && e.extra.handedAt != 0 && r.frame-e.extra.handedAt < ownership.Patience
	if resuming && !key.Follows(last, interval) {
		key.Since = key.Time - 4*interval // it stood still for a slow handover, and was not out of view
	}
	if !key.Follows(last, interval) {
		e.track = nil
		return
	}
	before := e.delay
	if e.delay == nil || e.handedOn {
		e.delay, e.handedOn = r.delays[e.Owner], false
	}
	if e.delay == nil {
		e.delay = smooth.NewDelay(r.frame, interval, min(late, 2*interval+maxFirstLate))
		if _, ok := ledger.Find(r.members, e.Owner); ok {
			r.delays[e.Owner] = e.delay
		}
	}
	if before != nil && before != e.delay && e.track != nil {
		// Each owner has a delay of its own, and the entity must not jump from one to the other.
		skew := r.drawTime(e) - e.delay.DrawTime(r.frame) + before.DrawTime(r.frame) - e.delay.DrawTime(r.frame)
		e.more().skew, e.extra.skewedAt = skew, r.frame
	}
	if typical && !s.Rest {
		e.delay.Observe(s.Tick, late)
	}
	if e.track == nil {
		e.track = smooth.NewTrack(e.Kind, interval, last, lastCodes)
	}
	drawn := r.drawTime(e)
	if setOff := max(last.Time, key.Since); resuming && !s.Rest && drawn > setOff+interval/2 {
		// Its heir was heard late. It sets off from where it stood, and catches up by degrees.
		e.extra.skew, e.extra.skewedAt, drawn = setOff-e.delay.DrawTime(r.frame), r.frame, setOff
	}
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
