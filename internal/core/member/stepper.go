package member

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/drive"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// An heir waits for its driver's inputs for heirWaits at most, rather than guess those that went to the last owner.
	heirWaits = 300 * time.Millisecond
	// An entity whose driver has been in another zone for apartFor is not going to be taken there.
	apartFor = 2 * time.Second
)

// A stepper runs the steps of this member's own entities, for real. All that fall on one moment run before any of the next.
// This file runs them, and reports.go tells their drivers.
type stepper struct {
	seat    *seat
	clock   *roomClock
	links   *links
	scene   *Scene
	driving *Driving
	kinds   []*schema.Kind // that have steps

	// heads are the driven entities, and the spawns that have outlived theirs.
	heads []*stepping

	running bool
	moment  time.Duration
	cursor  int         // among the heads, the next to be looked at for that moment
	head    *stepping   // whose round is under way, or nil
	round   []*stepping // those of its cast that have yet to step
	rounds  []*stepping // the memory of that
	current *stepping
	runs    bool // the head has a step in this round
	ends    bool // the current step has despawned its entity
	step    drive.Step

	cast drive.Cast
	buf  []byte
}

// stepping is what an owner knows of one entity that runs steps.
type stepping struct {
	schema.Course
	entity *Entity
	own    *Owned
	grid   drive.Grid

	// before is its pose before the step at a moment, for drawing between the two.
	before    []float64
	steppedAt time.Duration

	head *stepping // whose cast it is in, which may be itself

	inStep bool
	unset  *schema.Value // as that step began, if the game has Set it since

	// The rest are for a driven entity.
	queue      *drive.Queue
	spawns     []*stepping  // in order of ID
	still      []drive.Body // those of its spawns that have no steps, while they are listed
	waitsUntil time.Duration
	apartSince time.Duration
	reportedIn uint64 // the place of its last report among the events
	deserted   bool   // its driver has left the room
	urgent     bool   // its state has been Set, and its driver is to hear that before any later event
}

// held reports whether the zone has the entity as this member's, and live whether the game has too.
func (st *stepping) held() bool { return st.entity.own == st.own && !st.own.Yielded }

func (st *stepping) live() bool { return st.entity.own == st.own && st.entity.Mine() }

func (st *stepping) full() bool { return 1+len(st.spawns)+len(st.still) >= drive.MaxCast }

func (st *stepping) save() { st.entity.Kind.SetCourse(&st.own.Value, &st.Course) }

// noteSet comes before the game gives the entity another value.
func (st *stepping) noteSet(v *schema.Value, teleport bool) {
	if st.disturb(teleport || st.own.restates(v)); teleport {
		copy(st.before, v.Pose)
	}
	if st.inStep && st.unset == nil {
		st.unset = new(schema.Value)
		st.unset.CopyFrom(&st.own.Value)
	}
}

// begin finds the entities that have steps. One that the game has yet to be told of waits until it has.
func (sp *stepper) begin(now time.Duration) {
	s := sp.scene
	sp.heads, sp.head, sp.round, sp.moment, sp.cursor = sp.heads[:0], nil, nil, 0, 0
	for _, k := range sp.kinds {
		for _, e := range s.kinds[k.Index].own.entities {
			if k.Input != nil && e.Mine() && e.Driver() != 0 && (e.seen.announced || e.own.steps != nil) {
				sp.addHead(now, sp.steppingOf(now, e))
			}
		}
	}
	for _, k := range sp.kinds {
		for _, e := range s.kinds[k.Index].own.entities {
			if k.Stepped && e.Mine() && (e.own.steps != nil || e.seen.announced && k.Course(&e.own.Value).Rate != 0) {
				sp.addSpawn(sp.steppingOf(now, e))
			}
		}
	}
	sp.running = len(sp.heads) > 0 && s.zone.next == nil && !s.zone.entering && s.zone.framed
}

// steppingOf starts an entity that has come from another owner where that one stopped, or if it was lost, in the present.
func (sp *stepper) steppingOf(now time.Duration, e *Entity) *stepping {
	o := e.own
	if o.steps != nil {
		return o.steps
	}
	st := &stepping{Course: e.Kind.Course(&o.Value), entity: e, own: o, before: slices.Clone(o.Value.Pose)}
	if e.Kind.Input != nil {
		st.Rate = e.Kind.Input.Rate
	}
	st.grid, o.steps = drive.GridOf(sp.seat.settings, st.Rate), st
	index := st.grid.Index(sp.clock.at(now))
	switch {
	case st.Next == 0 && st.Since != 0:
		st.Next, st.Number = index+1, index-min(st.Since, index)
	case st.Next == 0:
		st.Next, st.Since = index+1, index
	case st.Driver != sp.seat.id:
		st.waitsUntil = now + heirWaits
	}
	if st.Session == 0 {
		st.Session = uint16(index%(1<<16-1)) + 1
	}
	if e.Kind.Input != nil {
		st.queue = drive.NewQueue(sp.clock.at(now), sp.seat.schema, e.Kind.Input, sp.seat.settings)
	}
	return st
}

func (sp *stepper) addHead(now time.Duration, st *stepping) {
	z := sp.scene.zone
	st.head, st.spawns, sp.heads = st, st.spawns[:0], append(sp.heads, st)
	st.Next = st.grid.Resume(st.Next, sp.scene.drawing.frame)
	driver := z.ledger.Member(st.Driver)
	if st.deserted = driver == nil; driver == nil || driver.Zone == z.here.zone || z.next != nil || z.session.offline {
		st.apartSince = now
	}
	if at := sp.clock.at(now); st.Driver != sp.seat.id && st.queue.NeedsIDs(at) {
		if first, ok := z.newIDs(drive.IDRun); ok {
			st.queue.GiveIDs(at, first)
		}
	}
}

// addSpawn puts an entity in its spawner's cast, or if that is not here to be driven by the same member, on its own.
func (sp *stepper) addSpawn(st *stepping) {
	var head *stepping
	if e := sp.scene.zone.here.entities[st.Spawner]; e != nil && e.own != nil && e.Kind.Input != nil {
		head = e.own.steps
	}
	if head != nil && head.full() { // its driver has not predicted it, and is not to find it there later
		head, st.Spawner = nil, 0
	}
	if head == nil || head.head == nil || !head.live() || head.Driver != st.Driver || head.Rate != st.Rate {
		st.head, sp.heads = st, append(sp.heads, st)
		st.Next = st.grid.Resume(st.Next, sp.scene.drawing.frame)
		return
	}
	i, _ := slices.BinarySearchFunc(head.spawns, st.entity.ID, func(other *stepping, id wire.EntityID) int { return cmp.Compare(other.entity.ID, id) })
	st.head, head.spawns = head, slices.Insert(head.spawns, i, st)
}

func (sp *stepper) setDriver(now time.Duration, e *Entity, id wire.MemberID) {
	st, at := sp.steppingOf(now, e), sp.clock.at(now)
	if st.Driver == 0 {
		st.Next = max(st.grid.Index(at)+1, st.Next)
	}
	sp.scene.noteChange(e)
	st.Driver, st.waitsUntil, st.apartSince, st.deserted, st.urgent, st.still = id, 0, now, false, true, nil
	st.queue, st.own.underway = drive.NewQueue(at, sp.seat.schema, e.Kind.Input, sp.seat.settings), false
	sp.scene.zone.change(now, st.own)
	st.save()
	sp.scene.zone.sampler.restate(sp.scene.zone.sampler.stepOf(now, st.own), st.own)
	sp.scene.stir(e)
	if sp.heads = slices.DeleteFunc(sp.heads, func(other *stepping) bool { return other == st && !sp.running }); id == 0 {
		st.head = nil
	} else if !slices.Contains(sp.heads, st) {
		sp.addHead(now, st)
	}
}

// takeOver gives an entity that has become its driver's own the inputs that were on their way to its last owner.
func (sp *stepper) takeOver(now time.Duration, dr *driver) {
	if e := dr.entity; dr.predictor != nil && e.Mine() && e.Driver() == sp.seat.id {
		st := sp.steppingOf(now, e)
		_ = st.queue.Read(sp.clock.at(now), dr.predictor.Inputs(), &st.Course, time.Second) // which this member wrote
	}
}

// next returns the next step that is due by this frame, or nil.
func (sp *stepper) next(now time.Duration) *drive.Step {
	for sp.running {
		for len(sp.round) > 0 {
			st := sp.round[0]
			if sp.round = sp.round[1:]; st.live() && st.Next <= sp.head.Next && (st != sp.head || sp.runs) {
				return sp.beginStep(st)
			}
		}
		sp.closeRound()
		if !sp.openRound(now) && !sp.nextMoment(now) {
			sp.running = false
			sp.scene.zone.sampler.steps.pace(0, 0)
		}
	}
	return nil
}

// isDue reports whether a head has a round at or before a moment.
func (st *stepping) isDue(now, moment time.Duration) bool {
	waits := now < st.waitsUntil && st.queue != nil && !st.queue.Heard()
	return st.head == st && st.live() && !waits && st.grid.At(st.Next) <= moment
}

func (sp *stepper) nextMoment(now time.Duration) (found bool) {
	sp.moment, sp.cursor = sp.scene.drawing.frame, 0
	for _, st := range sp.heads {
		if st.isDue(now, sp.moment) {
			sp.moment, found = st.grid.At(st.Next), true
		}
	}
	return found
}

// openRound begins that of the next head that has one at this moment, if any has.
func (sp *stepper) openRound(now time.Duration) bool {
	for ; sp.cursor < len(sp.heads) && sp.head == nil; sp.cursor++ {
		if st := sp.heads[sp.cursor]; st.isDue(now, sp.moment) {
			sp.head = st
		}
	}
	head, s := sp.head, &sp.step
	if head == nil {
		return false
	}
	sp.round = append(append(sp.rounds[:0], head), head.spawns...)
	sp.rounds = sp.round
	// A tick that falls between two steps cannot wait for the second. So then others see each end when the next begins.
	shown := sp.moment
	if head.Rate%sp.seat.settings.Rate != 0 {
		shown = head.grid.At(head.Next + 1)
	}
	sp.scene.zone.sampler.steps.pace(shown, head.grid.Length())
	s.Driver, s.Rate, s.Final, s.SeenAt, sp.runs = head.Driver, head.Rate, true, sp.moment, true
	if head.queue != nil {
		var hands *drive.Hands
		var giving bool
		if dr := sp.driving.find(head.entity.ID); dr != nil && head.Driver == sp.seat.id {
			hands, giving = dr.hands, dr.gave
		}
		s.Input, s.SeenAt, sp.runs = head.queue.Take(sp.scene.drawing.frame, &head.Course, hands, giving)
	}
	head.own.underway = head.own.underway && sp.runs
	return true
}

func (sp *stepper) closeRound() {
	head := sp.head
	if sp.head = nil; head == nil || !head.live() {
		return
	}
	index := head.Next
	head.Next++
	head.save()
	if head.queue == nil {
		return
	}
	head.still = slices.DeleteFunc(head.still, func(b drive.Body) bool { return !head.grid.Lists(b.Number, index) })
	if head.queue.Checks(index) {
		head.queue.Check(index, sp.castOf(head))
	}
}

func (sp *stepper) beginStep(st *stepping) *drive.Step {
	s := &sp.step
	st.Number++
	s.Kind, s.Entity, s.Number, s.Value = st.entity.Kind, st.entity.ID, st.Number, &st.own.Value
	sp.current, sp.ends, st.inStep = st, false, true
	return s
}

// end takes the result of the step that is under way, rounded as its driver's is. A field that was Set meanwhile stays as it was Set.
func (sp *stepper) end(now time.Duration, result *schema.Value) {
	st, s := sp.current, sp.scene
	e, o, unset := st.entity, st.own, st.unset
	if st.inStep, st.unset = false, nil; !st.live() {
		return
	}
	if unset != nil && result != nil {
		result.TakeChanges(unset, &o.Value)
	}
	if st != sp.head {
		st.Next = sp.head.Next + 1
	}
	st.save()
	st.before, st.steppedAt = append(st.before[:0], o.Value.Pose...), sp.moment
	if o.underway = result != nil && !result.Motion.Equal(o.Value.Motion); result != nil {
		e.Kind.Expand(result.Motion.Codes, result.Pose)
		s.write(now, e, result, false)
		e.extra().landings++
		s.stir(e)
	}
	if sp.ends {
		s.despawn(now, e)
		sp.head.spawns = slices.DeleteFunc(sp.head.spawns, func(other *stepping) bool { return other == st })
	}
}

// spawn gives an entity the ID that its driver has given it, if there is one.
func (sp *stepper) spawn(now time.Duration, k *schema.Kind, v *schema.Value) error {
	head := sp.head
	c := schema.Course{Driver: head.Driver, Since: head.Next, Spawner: head.entity.ID, Rate: head.Rate, Next: head.Next + 1}
	if !k.Stepped {
		c = schema.Course{}
	}
	var id wire.EntityID
	if head.queue != nil && k.Input == nil {
		id = head.queue.Claim(k, head.Next)
	}
	k.SetCourse(v, &c)
	k.Expand(v.Motion.Codes, v.Pose)
	e, err := sp.scene.spawn(now, id, k, v, nil)
	switch {
	case err != nil:
	case k.Stepped:
		e.own.steps = &stepping{Course: c, entity: e, own: e.own, grid: head.grid, before: slices.Clone(v.Pose)}
		sp.addSpawn(e.own.steps)
	case head.queue != nil && k.Input == nil && !head.full():
		head.still = append(head.still, drive.Body{ID: e.ID, Kind: k, Number: head.Next})
	}
	return err
}

// endFrame follows the game's handlers, which may have found an entity another driver.
func (sp *stepper) endFrame(now time.Duration) {
	for _, st := range slices.Backward(sp.heads) {
		e := st.entity
		switch _, placed := e.ID.Placed(); {
		case st.queue == nil || st.Driver == 0 || !st.live():
		case st.deserted && !placed:
			sp.scene.despawn(now, e)
		case st.deserted || now-st.apartSince > apartFor:
			sp.setDriver(now, e, 0)
		}
	}
	sp.report(now)
}

// pose sets pose to where an entity is drawn at a moment: a step behind, so that it is between its last two.
func (st *stepping) pose(at time.Duration, pose []float64) {
	st.entity.Kind.Blend(pose, st.before, pose, min(max(float64(at-st.steppedAt)/float64(st.grid.Length()), 0), 1))
}
