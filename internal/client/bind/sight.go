package bind

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// sight is what the host has been told, so that it is sent only differences.
type sight struct {
	members []*ledger.Member // in order of ID
	direct  []bool           // for each of those

	entities   map[uint32]*entity
	lastEntity uint32
	bySlot     [][]*entity // for each kind

	// A frame looks only at these, so that an entity at rest or out of view costs nothing.
	stirred []*client.Entity // since they were last shown
	moving  []*entity        // that were drawn or posed apart from their values when they were last shown
	gone    []*entity        // that have gone since the last Update ended
	mourned []*entity        // that had gone by then, so this Update is the last to announce them
	posed   bool             // those that are moving have been shown since this Update published them
	left    bool             // as the entities were last shown

	departed []departure // in the last second, oldest first

	parted []wire.MemberID // who may have left this trusted master's zone, and whose objects the host still has

	flat []schema.Value // scratch space, by the kind's index
}

// A departure keeps an entity that has gone, while the game may ask how it was.
type departure struct {
	*client.Entity
	at time.Duration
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
	owned         *member.Owned
	landings      int          // at its last Set or step
	value         schema.Value // unless it is this member's, whose values the host has given
	newest, drawn []float64
	drawnValue    schema.Value // if it lags
	lags          bool         // more than its pose is drawn otherwise than its value has it
	drawnApart    bool         // its drawing may change without its being stirred
	moving        bool         // it is listed as such
}

type standing struct {
	owner, driver wire.MemberID
	mine, gone    bool
	following     world.Following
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
	writeStatus(&r.state, r.core.Now(), r.core.Online(), r.core.Zone, r.core.Master, r.core.Moderator(), r.core.Party())
	r.showMembers()
	r.showMatch()
	if r.left != r.core.Left() {
		r.left = !r.left
		r.stirAll()
	}
	if !r.posed {
		r.posed = true
		r.showMoving()
	}
	r.showStirred()
}

func (r *room) showStirred() {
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

// showMoving shows the poses of the entities that are listed as moving, and drops those that have come to rest.
func (r *room) showMoving() {
	kept := r.moving[:0]
	for _, e := range r.moving {
		if e.moving = r.known(e.Entity) != nil && e.mayMove(); e.moving {
			r.showPoses(e)
			kept = append(kept, e)
		}
	}
	clear(r.moving[len(kept):])
	r.moving = kept
}

func (r *room) stir(raw *client.Entity) { r.stirred = append(r.stirred, raw) }

func (r *room) stirAll() {
	for _, k := range r.game.kinds {
		r.stirred = append(r.stirred, r.core.Entities(k.Kind, false)...)
	}
}

func (r *room) showMembers() {
	members := r.core.Members()
	unchanged := slices.Equal(members, r.members)
	for i := 0; unchanged && r.core.Settings.Mode == wire.Mesh && i < len(members); i++ {
		unchanged = r.direct[i] == r.core.Direct(members[i].ID)
	}
	if unchanged {
		return
	}
	direct, ids := make([]bool, len(members)), make([]wire.MemberID, len(members))
	for i, m := range members {
		direct[i] = r.core.Direct(m.ID)
		if was, ok := ledger.Find(r.members, m.ID); !ok || r.members[was] != m || r.direct[was] != direct[i] {
			writeMember(&r.state, &toldMember{m, direct[i]})
		}
	}
	r.members, r.direct = slices.Clone(members), direct
	for i, m := range ledger.InOrderOfJoining(members) {
		ids[i] = m.ID
	}
	writeRoster(&r.state, ids)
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
	r.showStanding(&r.state, e)
	r.showValue(e)
	r.showPoses(e)
	return e
}

func (r *room) standingOf(e *entity) standing {
	return standing{e.Owner, e.Driver(), e.Mine() && !r.core.Left(), e.Gone(), e.Following()}
}

func (r *room) showEntity(e *entity) {
	if r.standingOf(e) != e.standing {
		r.showStanding(&r.state, e)
	}
	switch owned, landings := e.Owned(); {
	case owned != e.owned, owned != nil && landings != e.landings && e.Kind.Steps():
		r.showValue(e)
	case owned == nil:
		if v := e.Value(); !v.Motion.Equal(e.value.Motion) || !v.State.Equal(e.value.State) || !v.Private.Equal(e.value.Private) {
			r.showValue(e)
		}
	}
	r.showPoses(e)
}

func (r *room) showStanding(w *writer, e *entity) {
	now := r.standingOf(e)
	if now.gone && !e.gone {
		r.gone, r.departed = append(r.gone, e), append(r.departed, departure{e.Entity, r.core.Now()})
	}
	e.standing = now
	writeEntity(w, e.handle, e.kind.number, e.ID, e.owner, e.driver, e.mine, e.gone, &e.following)
}

func (r *room) showValue(e *entity) {
	v := e.Value()
	var pose []float64
	if e.owned, e.landings = e.Owned(); e.owned != nil {
		pose = v.Pose
	} else {
		e.value.CopyFrom(&v)
	}
	writeValue(&r.state, e.handle)
	r.state.value(e.kind.plan, partsOf(&v), pose)
}

func (r *room) showPoses(e *entity) {
	scratch := r.flat[e.kind.Index].Pose
	var newest, drawn []float64
	if owned, landings := e.Owned(); r.core.Newest(e.Entity, scratch) {
		newest = scratch
	} else if owned != nil && landings != e.landings {
		newest = e.Value().Pose // following has moved it since the host's last value
	}
	if replacePose(&e.newest, newest) {
		writeNewest(&r.state, e.handle)
		r.state.pose(e.kind.plan, newest)
	}
	v, apart := r.core.Drawn(e.Entity, scratch)
	if e.drawnApart = apart; apart {
		drawn = scratch
	}
	if replacePose(&e.drawn, drawn) {
		writeDrawn(&r.state, e.handle)
		r.state.pose(e.kind.plan, drawn)
	}
	if apart || e.lags {
		r.showDrawnValue(e, &v)
	}
	if e.mayMove() && !e.moving {
		e.moving, r.moving = true, append(r.moving, e)
	}
}

// showDrawnValue gives the host a second value only while the newest would not do, in the drawn pose.
func (r *room) showDrawnValue(e *entity, drawn *schema.Value) {
	newest, lagged := e.Value(), e.lags
	switch e.lags = !e.kind.looksAlike(drawn, &newest); {
	case e.lags && (!lagged || !e.kind.looksAlike(drawn, &e.drawnValue)):
		e.drawnValue.CopyFrom(drawn)
		writeDrawnValue(&r.state, e.handle)
		r.state.value(e.kind.plan, partsOf(drawn), nil)
	case lagged && !e.lags:
		writeDrawnValue(&r.state, e.handle)
		r.state.bytes(nil)
	}
}

func (e *entity) mayMove() bool { return e.drawnApart || len(e.newest) > 0 }

// replacePose copies a pose over the one that the host was told, and reports whether they differed.
func replacePose(told *[]float64, pose []float64) bool {
	if slices.Equal(*told, pose) {
		return false
	}
	*told = append((*told)[:0], pose...)
	return true
}

// forgetGone frees the handles of the entities whose despawn has been announced.
// The records follow the notices, which may name them.
func (r *room) forgetGone() {
	for _, e := range r.mourned {
		if r.known(e.Entity) != nil {
			r.bySlot[e.Kind.Index][e.Slot] = nil
		}
		delete(r.entities, e.handle)
		writeForget(&r.notices, e.handle)
	}
	clear(r.mourned)
	r.mourned, r.gone = r.gone, r.mourned[:0]

	stale := 0
	for stale < len(r.departed) && r.departed[stale].at < r.core.Now()-member.Remembered {
		stale++
	}
	r.departed = slices.Delete(r.departed, 0, stale)
}

// remembered returns an entity that is in sight or has lately been, or nil.
func (r *room) remembered(id wire.EntityID) *client.Entity {
	e := r.core.Entity(id)
	for i := len(r.departed) - 1; e == nil && i >= 0; i-- {
		if r.departed[i].ID == id {
			e = r.departed[i].Entity
		}
	}
	return e
}
