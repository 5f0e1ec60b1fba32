package member

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/drive"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// This file shows the game what its driver has predicted, in place of what the owner sends. That goes on coming underneath.

const (
	// mendFor is how long a wrong prediction takes to leave the picture.
	mendFor = 150 * time.Millisecond
	// spentFor is how long a spawn that has ended here is kept out of sight, while its owner catches up with that.
	spentFor = 2 * time.Second
	// It is remembered for awaitedFor more if nothing of it has come.
	awaitedFor = 8 * time.Second
	// fitfulFor is how long a frame without an input is held against a game.
	fitfulFor = time.Second
)

// A driver is this member's hold on one entity that it drives.
type driver struct {
	entity *Entity
	stay   *stay
	hands  *drive.Hands
	// The game has given an input since the last Update, had in the frame before that, and is expected to in this one.
	gives, gave, giving bool
	fitfulUntil         time.Duration

	predictor *drive.Predictor // nil while the entity is this member's own
	offset    time.Duration    // the room's clock's, when that last ran
	shown     []*Entity        // that have its predictions
}

// beginFrame expects no input of a game that has lately skipped one, as it does if it gives in a fixed step of its own.
// A frame in which steps waited in vain would show the entity standing still.
func (dr *driver) beginFrame(now time.Duration) {
	if dr.gave && !dr.gives {
		dr.fitfulUntil = now + fitfulFor
	}
	dr.gives, dr.gave, dr.giving = false, dr.gives, dr.gives && now >= dr.fitfulUntil
}

// A prediction is an entity as its driver has it.
type prediction struct {
	value     schema.Value
	pose      []float64 // between its last two steps
	teleports uint8
	endedIn   uint64       // the number of the step that has despawned it
	told      schema.Value // as the game last heard of it, while a change is waiting to be announced

	// It is drawn off by some of the way from right to wrong, which fades from mendedAt.
	right, wrong []float64
	mendedAt     time.Duration
}

// A foreseen entity is one that a driver has spawned or ended ahead of its owner.
type foreseen struct {
	standIn *Entity       // which the real one is to become; nil if it has ended
	until   time.Duration // if it has
	endedIn uint64        // by this step of its own, or 0. A replay that has it start later does not bring it back
	over    bool          // its owner has ended it too
	real    *replica.Replica
	from    *remote
}

func (e *Entity) predicted() *prediction {
	if e.seen.extra == nil {
		return nil
	}
	return e.seen.extra.prediction
}

// posed returns the prediction that says where the entity is. While it follows another, none does.
func (e *Entity) posed() *prediction {
	if x := e.seen.extra; x != nil && x.ties[newestTie].following == nil && x.ties[drawnTie].following == nil {
		return x.prediction
	}
	return nil
}

func (d *drawing) drawPredicted(e *Entity, p *prediction, pose []float64) {
	if copy(pose, p.pose); p.wrong != nil && d.now-p.mendedAt < mendFor {
		e.Kind.Shift(pose, p.right, p.wrong, 1-float64(d.now-p.mendedAt)/float64(mendFor))
	}
}

// showCast follows a driver's steps. If those were a replay, what they have changed is eased in.
func (s *Scene) showCast(now time.Duration, dr *driver, mends bool) {
	p := dr.predictor
	for i := range p.Ended {
		b := &p.Ended[i]
		if e := s.entityOf(dr, b, b.Unseen); e != nil {
			s.predict(e, b, 1, false)
			e.predicted().endedIn = b.Number
		}
	}
	p.Ended = nil
	for i := range p.Bodies {
		b := &p.Bodies[i]
		if e := s.entityOf(dr, b, b.Kind.Steps() || b.Unseen); e != nil && (b.Kind.Steps() || b.Unseen) {
			s.predict(e, b, p.Fraction(), mends)
		}
		b.Unseen = false
	}
	dr.shown = slices.DeleteFunc(dr.shown, func(e *Entity) bool {
		switch was := e.predicted(); {
		case was == nil || p.Find(e.ID) != nil:
		case was.endedIn == 0 && !e.seen.standsIn && e.owner != dr.entity.owner: // its spawner has been handed over without it
			s.unpredict(e)
		default:
			s.endForeseen(now, e)
		}
		return e.predicted() == nil || e.seen.gone
	})
}

// entityOf returns the entity that shows a body, or nil. If there is none and it may, it takes the real one, or makes a stand-in.
// An owner's word counts only for its own entities, and for IDs that are its to give.
func (s *Scene) entityOf(dr *driver, b *drive.Body, may bool) *Entity {
	if i := slices.IndexFunc(dr.shown, func(e *Entity) bool { return e.ID == b.ID && e.Kind == b.Kind && !e.seen.gone }); i >= 0 && dr.shown[i].predicted() != nil {
		return dr.shown[i]
	}
	st, owner := s.zone.here, dr.entity.owner
	e, f, lessee := st.entities[b.ID], st.foreseen[b.ID], s.zone.ledger.Lessee(b.ID)
	switch {
	case !may || f != nil && (f.standIn != nil || f.over || f.endedIn != 0 && b.Number <= f.endedIn || f.real != nil && f.real.Gone):
		return nil
	case e != nil && (e.Kind != b.Kind || e.owner != owner || e.own != nil || !e.seen.added || e.seen.gone || e.Driver() != s.seat.id || e.predicted() != nil):
		return nil
	case e != nil && e.seen.early:
		s.reveal(e)
	case e != nil:
	case s.apart[b.ID] != nil || f == nil && (lessee == nil || lessee.ID != owner):
		return nil
	default:
		e = &Entity{ID: b.ID, Kind: b.Kind, owner: owner}
		s.addLocal(e)
		e.seen.value.set(e.Kind, &b.Value)
		e.seen.standsIn, s.apart[e.ID], st.foreseen[e.ID] = true, e, &foreseen{standIn: e}
		if f != nil && f.real != nil { // it had been taken for ended
			s.zone.see(s.drawing.now, f.from, f.real, replica.Restated)
		}
	}
	dr.shown = append(dr.shown, e)
	return e
}

// predict gives an entity a body's value, and draws it some of the way through its last step.
func (s *Scene) predict(e *Entity, b *drive.Body, fraction float64, mends bool) {
	x, d := e.extra(), &s.drawing
	drawn, p := s.drawnPose(e), x.prediction
	if p == nil {
		p = &prediction{teleports: e.seen.mark.Jumps & world.Teleports, pose: slices.Clone(drawn)}
		known := e.known()
		p.value.CopyFrom(&known)
		e.forgetPrivate()
		x.prediction, x.easing, mends = p, easing{}, e.seen.announced
	}
	restated := differ(e.Kind, &p.value, &b.Value)
	if restated && e.seen.announced && !e.seen.changed {
		p.told.CopyFrom(&p.value)
		e.seen.changed, s.Due.Local = true, append(s.Due.Local, Announcement{Entity: e, What: Changed})
	}
	if restated || !p.value.Motion.Equal(b.Value.Motion) {
		d.stillAt = max(d.stillAt, d.frame+mendFor)
		s.stir(e)
	}
	p.value.CopyFrom(&b.Value)
	e.Kind.Blend(p.pose, b.Before, b.Value.Pose, fraction)
	switch {
	case p.teleports != b.Teleports:
		p.teleports, p.wrong = b.Teleports, nil
	case mends && !slices.Equal(drawn, p.pose):
		p.right, p.wrong, p.mendedAt = append(p.right[:0], p.pose...), append(p.wrong[:0], drawn...), d.now
		d.stillAt = max(d.stillAt, d.frame+mendFor)
	}
}

// endForeseen takes a spawn out of sight that its driver's steps have ended, or that its owner has not made.
func (s *Scene) endForeseen(now time.Duration, e *Entity) {
	z := s.zone
	f := &foreseen{until: s.drawing.frame + spentFor, endedIn: e.predicted().endedIn, real: e.replica, from: e.source}
	if z.here.entities[e.ID] == e {
		z.hide(now, e, e.term.Handovers)
	}
	if z.here.foreseen[e.ID] = f; !e.Kind.Stepped {
		delete(z.here.foreseen, e.ID)
	}
	s.hide(e)
	s.Due.Local = append(s.Due.Local, Announcement{Entity: e, What: Despawned})
}

// noteEnd keeps a spawn that its owner has ended from coming back with a prediction that is older than that.
func (s *Scene) noteEnd(e *Entity) {
	if e.Kind.Stepped && e.seen.own == nil && e.Driver() == s.seat.id && !e.seen.gone && s.zone.here.foreseen[e.ID] == nil {
		s.zone.here.foreseen[e.ID] = &foreseen{until: s.drawing.frame + spentFor, over: true}
	}
}

// forgetSpent lets the spawns come into sight that have ended here, once their owners say that they live on all the same.
func (s *Scene) forgetSpent(now time.Duration) {
	st := s.zone.here
	var living []wire.EntityID
	maps.DeleteFunc(st.foreseen, func(id wire.EntityID, f *foreseen) bool {
		spent := f.standIn == nil && s.drawing.frame > f.until
		if !spent || f.real == nil || f.real.Gone {
			return spent && (f.real != nil || s.drawing.frame > f.until+awaitedFor)
		}
		if mark, _ := f.real.Newest(); mark.Rest || s.seat.settings.TimeOf(mark.Tick) > f.until-spentFor/2 {
			living = append(living, id)
		}
		return false
	})
	slices.Sort(living)
	for _, id := range living {
		s.zone.see(now, st.foreseen[id].from, st.foreseen[id].real, replica.Restated|replica.Revealed)
		delete(st.foreseen, id)
	}
}

// standIn returns the entity that a new replica is to be, if a driver has foreseen it. It reports false if that has ended here.
func (st *stay) standIn(c *change) (e *Entity, shown bool) {
	switch f := st.foreseen[c.ID]; {
	case f == nil || f.over:
		return nil, true
	case f.standIn == nil:
		f.real, f.from = c.Replica, c.from
		return nil, false
	case f.standIn.Kind == c.Kind:
		delete(st.foreseen, c.ID)
		return f.standIn, true
	}
	return nil, true
}

// stopPredicting leaves a driver's entities to their owner, and takes away those that it has not sent.
func (s *Scene) stopPredicting(now time.Duration, dr *driver) {
	for _, e := range dr.shown {
		switch {
		case e.seen.gone:
		case e.seen.standsIn:
			s.endForeseen(now, e)
			delete(s.zone.here.foreseen, e.ID)
		default:
			s.unpredict(e)
		}
	}
	dr.predictor, dr.shown = nil, nil
}

// unpredict shows an entity as its owner has sent it again. It eases back from the future to the past.
func (s *Scene) unpredict(e *Entity) {
	p, x := e.predicted(), e.seen.extra
	if p == nil {
		return
	}
	if e.seen.own == nil {
		s.drawing.ease(e, s.drawnPose(e), p.teleports)
		if x.givenUpAt = s.drawing.frame; e.track != nil {
			s.hasten(e)
		}
	}
	told := &p.value
	if e.seen.changed {
		told, e.seen.changed = &p.told, false
	}
	x.prediction = nil
	s.keepPrivate(e, p.value.Private)
	if is := e.known(); e.seen.announced && differ(e.Kind, told, &is) {
		old := s.Due.keep(*told)
		s.Due.publish(e, Changed, old, false)
		s.Due.publish(e, Shown, old, false)
	}
	s.stir(e)
}

// differ reports whether two values do so in their state, or in a private field of the game's.
func differ(k *schema.Kind, a, b *schema.Value) bool {
	n := len(k.Private.Declared())
	return !a.State.Equal(b.State) || !slices.Equal(a.Private.Codes[:n], b.Private.Codes[:n]) || !slices.Equal(a.Private.Blobs, b.Private.Blobs)
}

// keepPrivate leaves a driver its private fields until its next prediction, or for good if the entity has ended.
func (s *Scene) keepPrivate(e *Entity, private schema.Part) {
	if e.seen.own == nil && e.Driver() == s.seat.id && (e.Kind.Input != nil || e.ended) {
		overwrite(e.known().Private, private)
	}
}

func (e *Entity) forgetPrivate() {
	v := e.seen.value.value(e.Kind)
	e.Kind.Private.Clear(&v.Private)
}
