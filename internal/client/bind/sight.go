package bind

import (
	"slices"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// sight is what the host has been told, so that it is sent only differences.
type sight struct {
	members []*ledger.Member
	told    map[wire.MemberID]toldMember

	entities   map[uint32]*entity
	lastEntity uint32
	bySlot     [][]*entity // for each kind

	// A frame looks only at these, so that an entity at rest or out of view costs nothing.
	stirred []*client.Entity // since they were last shown
	moving  []*entity        // that have a pose, or had one when they were last shown
	gone    []*entity        // whose handles are not yet free
	posed   bool             // those that are moving have been shown since this Update published them
	left    bool             // as the entities were last shown

	flat []schema.Value // scratch space, by the kind's index
}

type toldMember struct {
	*ledger.Member
	direct bool
}

// An entity is a client's, as the host last saw it.
type entity struct {
	*client.Entity
	handle uint32
	kind   *kind
	standing
	tenure        *member.Owned
	landings      int          // at its last Set
	value         schema.Value // unless it is this member's, whose values the host has given
	newest, drawn []float64
	moving        bool // it is listed as such
	mourned       bool // it was gone when an Update ended, so the next is the last to announce it
}

type standing struct {
	owner      wire.MemberID
	mine, gone bool
	following  *world.Following
}

func newSight(g *game) sight {
	s := sight{entities: map[uint32]*entity{}, bySlot: make([][]*entity, len(g.schema.Kinds))}
	for _, k := range g.schema.Kinds {
		s.flat = append(s.flat, k.New())
	}
	return s
}

// show writes the records of what has changed, but for objects.
func (r *room) show() {
	w := &r.state
	w.tag(tagStatus)
	w.duration(r.core.Now())
	w.bool(r.core.Online())
	w.u32(uint32(r.core.Zone))
	w.u32(uint32(r.core.Master))
	w.u32(uint32(r.core.Moderator()))
	w.members(r.core.Party())
	r.showMembers()
	r.showMatch()
	if r.left != r.core.Left() {
		r.left = !r.left
		r.stirAll()
	}
	if !r.posed {
		r.posed, r.moving = true, slices.DeleteFunc(r.moving, func(e *entity) bool {
			if e.moving = r.known(e.Entity) != nil && e.hasPose(); e.moving {
				r.showPoses(e)
			}
			return !e.moving
		})
	}
	for _, raw := range r.stirred {
		if e := r.known(raw); e != nil {
			r.showEntity(e)
		} else if !raw.Gone() {
			r.entity(raw)
		}
	}
	clear(r.stirred)
	r.stirred = r.stirred[:0]
}

func (r *room) stir(raw *client.Entity) { r.stirred = append(r.stirred, raw) }

func (r *room) stirAll() {
	for _, k := range r.game.kinds {
		r.stirred = append(r.stirred, r.core.Entities(k.Kind, false)...)
	}
}

func (r *room) showMembers() {
	members := r.core.Members()
	unchanged := slices.Equal(members, r.members) && !slices.ContainsFunc(members, func(m *ledger.Member) bool {
		return r.core.Settings.Mode == wire.Mesh && r.told[m.ID].direct != r.core.Direct(m.ID)
	})
	if unchanged {
		return
	}
	told, ids := make(map[wire.MemberID]toldMember, len(members)), make([]wire.MemberID, len(members))
	for i, m := range ledger.InOrderOfJoining(members) {
		if ids[i], told[m.ID] = m.ID, (toldMember{m, r.core.Direct(m.ID)}); told[m.ID] != r.told[m.ID] {
			r.state.tag(tagMember)
			r.writeMember(&r.state, m)
		}
	}
	r.members, r.told = append(r.members[:0], members...), told
	r.state.tag(tagRoster)
	r.state.members(ids)
}

func (r *room) writeMember(w *writer, m *ledger.Member) {
	w.u32(uint32(m.ID))
	w.count(m.Seat)
	w.u32(uint32(m.Zone))
	w.bool(m.Away)
	w.bool(r.core.Direct(m.ID))
	w.text(m.Name)
	w.bytes(m.Token)
}

// known returns what the host knows an entity by, or nil.
func (r *room) known(raw *client.Entity) *entity {
	slots := r.bySlot[raw.Kind.Index]
	if i := int(raw.Slot); i < len(slots) && slots[i] != nil && slots[i].Entity == raw {
		return slots[i]
	}
	return nil
}

// entity returns what the host knows an entity by, and shows it if it is new.
func (r *room) entity(raw *client.Entity) *entity {
	if e := r.known(raw); e != nil {
		return e
	}
	r.lastEntity++
	e := &entity{Entity: raw, handle: r.lastEntity, kind: r.game.kindAt[raw.Kind.Index]}
	slots := &r.bySlot[raw.Kind.Index]
	for int(raw.Slot) >= len(*slots) {
		*slots = append(*slots, nil)
	}
	(*slots)[raw.Slot], r.entities[e.handle] = e, e
	r.writeStanding(e, r.standingOf(e))
	r.writeValue(e)
	r.showPoses(e)
	return e
}

func (r *room) standingOf(e *entity) standing {
	return standing{e.Owner, e.Mine() && !r.core.Left(), e.Gone(), e.Following()}
}

func (r *room) showEntity(e *entity) {
	if now := r.standingOf(e); now != e.standing {
		r.writeStanding(e, now)
	}
	switch tenure, _ := e.Tenure(); {
	case tenure != e.tenure:
		r.writeValue(e)
	case tenure == nil:
		if v := e.Value(); !v.Motion.Equal(e.value.Motion) || !v.State.Equal(e.value.State) {
			r.writeValue(e)
		}
	}
	r.showPoses(e)
}

func (r *room) writeStanding(e *entity, now standing) {
	if now.gone && !e.gone {
		r.gone = append(r.gone, e)
	}
	e.standing = now
	w := &r.state
	w.tag(tagEntity)
	w.u32(e.handle)
	w.count(e.kind.number)
	w.u64(uint64(e.ID))
	w.u32(uint32(e.owner))
	w.bool(e.mine)
	w.bool(e.gone)
	var f world.Following
	if e.following != nil {
		f = *e.following
	}
	w.u64(uint64(f.Leader))
	for _, v := range f.Offset {
		w.f64(v)
	}
	w.duration(f.Lag)
}

func (r *room) writeValue(e *entity) {
	v := e.Value()
	var pose []float64
	if e.tenure, e.landings = e.Tenure(); e.tenure != nil {
		pose = v.Pose
	} else {
		e.value.CopyFrom(&v)
	}
	r.state.tag(tagValue)
	r.state.u32(e.handle)
	r.state.value(e.kind.plan, partsOf(&v), pose)
}

func (r *room) showPoses(e *entity) {
	scratch := r.flat[e.kind.Index].Pose
	var newest, drawn []float64
	if tenure, landings := e.Tenure(); r.core.Pose(e.Entity, scratch, false) {
		newest = scratch
	} else if tenure != nil && landings != e.landings {
		newest = e.Value().Pose // following has moved it since the host's last value
	}
	r.showPose(tagNewest, e, &e.newest, newest)
	if r.core.Pose(e.Entity, scratch, true) {
		drawn = scratch
	}
	r.showPose(tagDrawn, e, &e.drawn, drawn)
	if e.hasPose() && !e.moving {
		e.moving, r.moving = true, append(r.moving, e)
	}
}

func (e *entity) hasPose() bool {
	return len(e.newest)+len(e.drawn) > 0
}

func (r *room) showPose(t tag, e *entity, told *[]float64, pose []float64) {
	if !slices.Equal(*told, pose) {
		*told = append((*told)[:0], pose...)
		r.state.tag(t)
		r.state.u32(e.handle)
		r.state.pose(e.kind.plan, pose)
	}
}

// forgetGone frees the handles of the entities whose despawn has been announced.
// The records follow the notices, which may name them.
func (r *room) forgetGone() {
	r.gone = slices.DeleteFunc(r.gone, func(e *entity) bool {
		if !e.mourned {
			e.mourned = true
			return false
		}
		if r.known(e.Entity) != nil {
			r.bySlot[e.Kind.Index][e.Slot] = nil
		}
		delete(r.entities, e.handle)
		r.notices.tag(tagForget)
		r.notices.u32(e.handle)
		return true
	})
}
