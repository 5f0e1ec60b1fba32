package client

import (
	"github.com/warren/warren/internal/core/entity/drive"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Step is one run of a game's step function.
type Step = drive.Step

// SetDriver says who drives one's own entity: a member of the zone, or with 0, nobody.
func (r *Room) SetDriver(e *Entity, id wire.MemberID) error {
	if id != 0 && id != r.Self.ID && e.Mine() {
		if err := r.checkInZone(id); err != nil {
			return err
		}
	}
	now := r.pump.lock()
	defer r.pump.unlock()
	return r.pump.member.Driving.SetDriver(now, e, id)
}

// Give takes a frame's input, which must have passed Check. If it reports true, the caller is to run the steps that are due.
func (r *Room) Give(e *Entity, v schema.Part) (due bool, err error) {
	r.pump.lock()
	defer r.pump.unlock()
	return r.pump.member.Driving.Give(e, v)
}

// StepsDue follows BeginUpdate, and reports whether the caller is to run steps before it calls Announce.
func (r *Room) StepsDue() bool { return !r.agenda.left && r.pump.member.Driving.Due() }

// NextStep returns the next step that is due, or nil after the last. It is given what the one before has
// made of its entity, which must have passed Check. With nil that stays as it was.
func (r *Room) NextStep(result *schema.Value) *Step {
	now := r.pump.lock()
	s := r.pump.member.Driving.Next(now, result)
	r.pump.finishIf(s == nil, now)
	return s
}

// InStep reports whether a step is under way.
func (r *Room) InStep() bool { return r.pump.member.Driving.InStep() }

// SpawnIn has that step spawn an entity with a copy of v, which must have passed Check.
func (r *Room) SpawnIn(k *schema.Kind, v *schema.Value) error {
	now, err := r.pump.lockAndCheck()
	defer r.pump.unlock()
	if err != nil {
		return err
	}
	return r.pump.member.Driving.Spawn(now, k, v)
}

// DespawnIn has that step end its entity.
func (r *Room) DespawnIn() error {
	r.pump.lock()
	defer r.pump.unlock()
	return r.pump.member.Driving.Despawn()
}

// Audit is set on a test's network. A driver is then to run each step twice, and call it if the results differ.
func (r *Room) Audit() func(error) { return r.pump.env.Audit }
