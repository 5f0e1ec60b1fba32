package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/drive"
	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// maxMisses are told in one Update.
	maxMisses = 64
	// fitfulFor is how long a frame without an input is held against a game.
	fitfulFor = time.Second
)

// Driving runs the steps of the entities that this member drives or owns. The game's step functions
// are not called from here. Whoever has made steps due asks for each in turn with Next, and runs it.
type Driving struct {
	seat     *seat
	clock    *roomClock
	news     *news
	links    *links
	scene    *Scene
	requests *requests

	owner   stepper
	drivers []*driver

	// jobs are what the drivers have left to do before the owner's steps, from the first that is not done.
	jobs    []job
	done    int
	current *drive.Step

	misses      []drive.Miss
	corrections uint64
	buf         []byte
}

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

// A job is a driver's taking of a correction, or its going on to the present.
type job struct {
	*driver
	corrects, giving bool
	begun            bool
}

// begin makes an Update's steps due. Those of a driver whose game gives an input in every frame wait for the next, so that they have it at once.
func (d *Driving) begin(now time.Duration) {
	if len(d.owner.kinds) == 0 {
		return
	}
	for _, dr := range d.drivers {
		if dr.beginFrame(now); dr.predictor != nil {
			d.jobs = append(d.jobs, job{driver: dr, corrects: true})
		}
		if dr.predictor != nil && !dr.giving {
			d.jobs = append(d.jobs, job{driver: dr})
		}
	}
	d.owner.begin(now)
	d.scene.forgetSpent(now)
}

// findDrivers gives each entity that this member drives a driver, and that a predictor unless the entity is its own.
func (d *Driving) findDrivers(now time.Duration) {
	s, me := d.scene, d.seat.id
	d.end(now, nil) // if a step function has panicked
	d.jobs, d.done = d.jobs[:0], 0
	for _, e := range s.driven {
		d.driverOf(e)
	}
	s.driven = nil
	d.drivers = slices.DeleteFunc(d.drivers, func(dr *driver) bool {
		e := dr.entity
		over := e.seen.gone || e.ended || e.Driver() != me
		if over || e.seen.own != nil || dr.stay != s.zone.here {
			d.owner.takeOver(now, dr)
			s.stopPredicting(now, dr)
		}
		if e.Driver() != me {
			e.forgetPrivate()
			s.stir(e)
		}
		if dr.stay = s.zone.here; !over && e.seen.own == nil && dr.predictor == nil {
			dr.predictor = drive.NewPredictor(d.seat.schema, e.ID, e.Kind, me, dr.hands)
		}
		return over
	})
}

func (d *Driving) find(id wire.EntityID) *driver {
	if i := slices.IndexFunc(d.drivers, func(dr *driver) bool { return dr.entity.ID == id && !dr.entity.seen.gone }); i >= 0 {
		return d.drivers[i]
	}
	return nil
}

func (d *Driving) driverOf(e *Entity) *driver {
	dr := d.find(e.ID)
	if dr == nil {
		in := e.Kind.Input
		dr = &driver{entity: e, stay: d.scene.zone.here, hands: drive.NewHands(in, drive.GridOf(d.seat.settings, in.Rate))}
		d.drivers = append(d.drivers, dr)
	}
	return dr
}

// SetDriver says who drives one's own entity. It is a member of the zone, or 0.
func (d *Driving) SetDriver(now time.Duration, e *Entity, id wire.MemberID) error {
	switch err := d.scene.writable(e); {
	case err != nil:
		return err
	case e.Kind.Input == nil:
		return wire.Errorf(wire.ErrSchema, "%s %d cannot have a driver: its kind has no input", e.Kind.Name, e.ID)
	case e.Driver() != id:
		d.owner.setDriver(now, e, id)
	}
	return nil
}

// Give takes a frame's input for an entity that this member drives. It reports whether steps are due, for Next.
func (d *Driving) Give(e *Entity, v schema.Part) (due bool, err error) {
	switch s := d.scene; {
	case s.session.err != nil:
		return false, s.session.err
	case e.seen.gone:
		return false, e.errGone()
	case e.Driver() != d.seat.id:
		return false, wire.Errorf(wire.ErrNotOwner, "%s %d is not this member's to drive; its driver is %d", e.Kind.Name, e.ID, e.Driver())
	}
	dr, seenAt := d.driverOf(e), d.scene.drawing.frame
	if e.seen.own == nil {
		seenAt = d.scene.drawing.drawnOf(e.Owner)
	}
	dr.hands.Give(v, seenAt)
	if dr.gives = true; dr.predictor == nil || d.current != nil || d.done < len(d.jobs) {
		return false, nil
	}
	d.jobs, d.done = append(d.jobs[:0], job{driver: dr, giving: true}), 0
	return true, nil
}

// Due reports whether Next may have a step.
func (d *Driving) Due() bool { return d.done < len(d.jobs) || d.owner.running }

// Next ends the step that is under way with a copy of its result, which has passed Check or is nil, and returns the next
// that is due. After the last it returns nil, and the member has something to send.
func (d *Driving) Next(now time.Duration, result *schema.Value) *drive.Step {
	d.end(now, result)
	for ; d.done < len(d.jobs); d.done++ {
		j := &d.jobs[d.done]
		if !j.begun && !d.beginJob(now, j) {
			continue
		}
		if d.current = j.predictor.Next(); d.current != nil {
			return d.current
		}
		d.scene.showCast(now, j.driver, j.corrects)
		d.sendInputs(now, j.driver)
	}
	d.current = d.owner.next(now)
	return d.current
}

// beginJob reports whether there is anything to do.
func (d *Driving) beginJob(now time.Duration, j *job) bool {
	at := d.clock.at(now)
	j.predictor.Slew(d.clock.offset - j.offset)
	switch j.begun, j.offset = true, d.clock.offset; {
	case d.scene.zone.next != nil || d.scene.session.err != nil:
		return false
	case !j.corrects:
		j.predictor.Advance(at, j.giving)
		return true
	}
	told := len(d.misses)
	misses, replays, err := j.predictor.Correct(at, d.misses)
	if d.misses = misses[:min(len(misses), maxMisses)]; len(misses) > told {
		d.corrections++
	}
	if err != nil {
		d.seat.drops[wire.DropMalformed]++
	}
	return replays
}

func (d *Driving) end(now time.Duration, result *schema.Value) {
	switch s := d.current; {
	case s == nil:
	case s.Final:
		d.owner.end(now, result)
	default:
		d.jobs[d.done].predictor.End(result)
	}
	d.current = nil
	d.requests.sendMoves()
}

// InStep reports whether a step is under way.
func (d *Driving) InStep() bool { return d.current != nil }

var errNoStep = wire.Errorf(wire.ErrRefused, "a Step may be used only while its step function runs")

// Spawn has the step that is under way spawn an entity with a copy of v, which must have passed Check.
func (d *Driving) Spawn(now time.Duration, k *schema.Kind, v *schema.Value) error {
	switch s := d.current; {
	case s == nil:
		return errNoStep
	case s.Final:
		return d.owner.spawn(now, k, v)
	}
	d.jobs[d.done].predictor.Spawn(k, v)
	return nil
}

// Despawn has the step that is under way end its entity.
func (d *Driving) Despawn() error {
	switch s := d.current; {
	case s == nil:
		return errNoStep
	case s.Final:
		d.owner.ends = true
	default:
		d.jobs[d.done].predictor.Despawn()
	}
	return nil
}

// TakeMisses appends the fields that have been mispredicted since it was last called.
func (d *Driving) TakeMisses(to []drive.Miss) []drive.Miss {
	to, d.misses = append(to, d.misses...), nil
	return to
}

func (d *Driving) sendInputs(now time.Duration, dr *driver) {
	e := dr.entity
	via := d.links.toward(e.owner)
	if via == nil {
		return
	}
	if body := dr.predictor.Packet(d.clock.at(now), via.Link.Flawed()); body != nil {
		d.buf = (&drive.Envelope{Type: wire.MsgInputs, Entity: e.ID, Body: body}).Append(d.buf[:0])
		via.Link.SendBrief(now, d.buf, now)
	}
}

// read takes a driver's inputs or an owner's report. Either may have crossed with a change of driver or of owner.
func (d *Driving) read(now time.Duration, from *remote, msg []byte) {
	if !d.seat.joined || !from.isPeer() && d.seat.shape.hasPeers() {
		return
	}
	m, err := drive.Open(msg)
	if from.isPeer() {
		m.Member, m.RoundTrip = from.id, 0
	}
	switch dr := d.find(m.Entity); {
	case err != nil:
	case m.Type == wire.MsgInputs:
		m.RoundTrip += from.Link.Stats().RTT
		err = d.owner.read(now, &m)
	case dr != nil && dr.predictor != nil && dr.entity.owner == m.Member:
		err = dr.predictor.Read(d.clock.at(now), m.Member, m.Body)
	}
	if err != nil {
		d.seat.drops[wire.DropMalformed]++
		d.news.report(now, from, m.Entity, guard.BadValue)
	}
}

// busy reports whether a step that is yet to be run or confirmed may change something.
func (d *Driving) busy() bool {
	now := d.links.now + d.clock.offset
	return d.owner.busy(now) || slices.ContainsFunc(d.drivers, func(dr *driver) bool {
		if dr.predictor == nil {
			return dr.hands.Pressing() && dr.entity.Mine()
		}
		return dr.predictor.Busy(now)
	})
}

// Running reports whether any of this member's entities has steps, though they may change nothing.
func (d *Driving) Running() bool {
	return slices.ContainsFunc(d.owner.heads, func(st *stepping) bool { return st.queue == nil || st.queue.Running() })
}
