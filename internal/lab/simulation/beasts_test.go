package simulation

import (
	"errors"
	"slices"
	"time"

	"github.com/warren/warren"
)

// A beast belongs to its zone, and goes from owner to owner. It runs at up to 43 units a second.
type beast struct {
	Pos   warren.Vec2 `warren:"position,min=0,max=256,step=1/16,speed=45"`
	Write int
	Life  uint64 // the epoch in which its zone was occupied, or 0 as placed
	Plan  int    `warren:"handover"` // the same as Write
}

// sleeper is the index of the placed beast that is seldom written, so that it changes hands unchanged.
const sleeper = 5

type beastHistory struct {
	history
	kind   *warren.Kind[beast]
	life   *life
	sleepy bool

	left      beast            // as its last rightful owner has or had it
	follows   warren.Following // likewise
	cutOff    map[*player]fork // as each has it who may not be its owner, and cannot be heard
	heading   warren.Vec2
	heir      *player       // the last to be told that it has it, even if it had to yield at once
	grantedAt time.Duration // when an owner was last told that it may write it, which may begin a term
	lapsedAt  time.Duration // when that one was told of another, or zero
	countedAt time.Duration // the last frame in which it had a rightful owner
	// orphaned runs from when its owner may have been lost, until a rightful one has it.
	orphaned spells
	ran      map[*player]int // the last of each sender's commands
}

// A fork is a beast as one who may not be its owner has left it.
type fork struct {
	beast
	follows warren.Following
}

// A sighting is a beast as one player has it.
type sighting struct {
	*beastHistory
	entity *warren.Entity[beast]
	seenAt time.Duration   // when its state last changed for this player
	named  warren.MemberID // its owner, as last announced
	mineAt time.Duration   // when it was last this player's to write, if nobody has been named since
	// backAt is when the player took it back from a handover that had no answer, or zero.
	backAt time.Duration
}

// A herder is the part of a player that deals in beasts.
type herder struct {
	herd     []*sighting
	recalled *beastHistory // a beast of an earlier zone
	prodded  []*command
	asking   bool // a Hold is unanswered
	held     *sighting
	heldAt   time.Duration
}

func (l *life) beast(id warren.EntityID) *beastHistory {
	if i := slices.IndexFunc(l.beasts, func(b *beastHistory) bool { return b.id == id }); i >= 0 {
		return l.beasts[i]
	}
	return nil
}

func (p *player) placeBeasts() {
	for i, kind := range p.game.placements[:p.life.placed] {
		v := beast{Pos: warren.Vec2{X: float64(10 + 40*i), Y: float64(30 + 90*(i%3))}}
		switch e, err := kind.Place(p.room, i, v); {
		case errors.Is(err, warren.ErrGone):
		case err != nil:
			p.accepted("Place", err)
		case p.life.beast(e.ID()) == nil:
			b := p.breed(kind, e.ID(), v)
			b.writes, b.sleepy = []write{{parent: -1}}, i == sleeper
		}
	}
}

func (p *player) breed(kind *warren.Kind[beast], id warren.EntityID, v beast) *beastHistory {
	b := &beastHistory{history: history{run: p.run, id: id, shared: true}, kind: kind, life: p.life, left: v, cutOff: map[*player]fork{}, ran: map[*player]int{}}
	p.life.beasts, p.beasts = append(p.life.beasts, b), append(p.beasts, b)
	return b
}

// playBeasts is one frame of play with beasts.
func (p *player) playBeasts() {
	for _, s := range p.herd {
		if s.entity.Mine() {
			p.drive(s)
		}
	}
	if p.every(8*time.Second) && len(p.herd) < 12 {
		p.spawnBeast()
	}
	if p.every(2*time.Second) && p.recalled != nil {
		p.prod(p.recalled)
	}
	if p.every(3 * time.Second) {
		p.release()
	}
	if len(p.herd) == 0 {
		return
	}
	if p.every(time.Second / 3) {
		s := oneOf(p.run, p.herd...)
		for range oneOf(p.run, 1, 1, 3) {
			p.prod(s.beastHistory)
		}
	}
	if p.every(6*time.Second) && !p.asking && p.held == nil {
		p.hold(oneOf(p.run, p.herd...))
	}
}

func (p *player) spawnBeast() {
	kind, v := oneOf(p.run, p.game.nearest, p.game.nearest, p.game.mastered), beast{Pos: p.somewhere(), Life: uint64(p.life.epoch)}
	if p.cheat != nil {
		kind = p.game.mastered
	}
	e, err := kind.Spawn(p.room, v)
	if kind == p.game.mastered && p.isPlayer(p.id) {
		p.refused("Spawn", err)
	} else if p.accepted("Spawn", err); err == nil {
		b := p.breed(kind, e.ID(), v)
		b.passTo(p, b.add(p, write{parent: -1}))
		b.orphaned.set(p.now(), p.lost.on())
	}
}

func (p *player) drive(s *sighting) {
	if s.sleepy && !p.chance(0.05) {
		return
	}
	followed := s.entity.Following()
	if p.playFollowing(s.entity, p.anyBeast); s.entity.Following() != followed && p.doubt(s) != none {
		p.changeInDoubt(s)
	}
	if (isFollowing(s.entity) || s.follows != warren.Following{}) && p.doubt(s) == none {
		s.left, s.follows = s.entity.Value(), s.entity.Following()
	}
	if p.every(2 * time.Second) {
		s.heading = warren.Vec2{}
		if p.chance(0.5) {
			s.heading = warren.Vec2{X: float64(p.dice.IntN(17)-8) / 16, Y: float64(p.dice.IntN(17)-8) / 16}
		}
	}
	switch {
	case p.every(time.Second):
		p.write(s)
	case p.every(45 * time.Second):
		last := p.write(s)
		p.accepted("Despawn", s.entity.Despawn())
		s.add(p, write{parent: last, despawn: true, excuse: p.doubt(s)})
	case isFollowing(s.entity):
	case p.every(40 * time.Second):
		p.leap(s)
	case s.heading != warren.Vec2{}:
		v := s.entity.Value()
		v.Pos = step(v.Pos, s.heading)
		p.set(s, v)
	}
}

// meddle changes a beast if it is the player's own, and otherwise sends it a command.
func (p *player) meddle() {
	if len(p.herd) == 0 {
		return
	}
	if s := oneOf(p.run, p.herd...); s.entity.Mine() && !s.sleepy {
		p.write(s)
	} else {
		p.prod(s.beastHistory)
	}
}

// write changes a beast's state, building on what its owner has.
func (p *player) write(s *sighting) int {
	v := s.entity.Value()
	if p.doubt(s) == none {
		s.checkKept(noLostWrite, p, v.Write)
	}
	v.Write = s.add(p, write{parent: v.Write, excuse: p.doubt(s)})
	v.Plan, v.Life = v.Write, uint64(s.life.epoch)
	p.set(s, v)
	return v.Write
}

func (p *player) set(s *sighting, v beast) {
	if p.accepted("Set", s.entity.Set(v)); p.doubt(s) == none {
		s.left = v
	} else {
		p.changeInDoubt(s)
	}
}

// changeInDoubt follows a change by one who may not be the owner. It counts if the server has given the beast back, which OnOwner need not announce.
func (p *player) changeInDoubt(s *sighting) {
	switch {
	case s.inHand():
	case p.silent.on():
		s.cutOff[p] = fork{s.entity.Value(), s.entity.Following()}
	default:
		s.orphaned.set(p.now(), true)
	}
}

func (p *player) hold(s *sighting) {
	askedAt, stay := p.now(), p.stay
	p.note(s.id, "asks to hold it")
	err := s.entity.Hold(func(err error) {
		p.note(s.id, "has its Hold answered: %v", err)
		if !p.asking {
			s.blame(holding, "member %d had its Hold answered twice", p.id)
		}
		if p.asking = false; err == nil && p.stay == stay {
			p.held, p.heldAt = s, askedAt
			if !p.playing {
				p.release()
			}
		}
	})
	if p.asking = err == nil; s.kind != p.game.nearest && p.isPlayer(p.id) && !errors.Is(err, warren.ErrGone) {
		p.refused("Hold", err)
	} else if !errors.Is(err, warren.ErrGone) {
		p.accepted("Hold", err)
	}
}

func (p *player) release() {
	if p.held != nil {
		p.note(p.held.id, "releases it")
		p.held.entity.Release()
		p.held = nil
	}
}

func (p *player) watchBeasts() {
	for _, kind := range p.game.breeds {
		kind.OnSpawn(p.room, p.sight)
		kind.OnChange(p.room, func(e *warren.Entity[beast], _ beast) {
			s := p.sighting(e)
			p.seeBeast(s)
			i := e.Value().Write
			w := &s.writes[i]
			p.checkBeforeChange(&s.history, i, handedOn.when(s.changedHandsSince(w) || e.Owner() != w.by.id))
		})
		kind.OnOwner(p.room, func(e *warren.Entity[beast]) { p.hearOfOwner(p.sighting(e)) })
		kind.OnDespawn(p.room, p.loseSight)
	}
	p.game.prods.On(p.room, unlessCheats(p, p.obey))
	p.room.OnViolation(p.checkViolation)
}

func (p *player) sighting(e *warren.Entity[beast]) *sighting {
	i := slices.IndexFunc(p.herd, func(s *sighting) bool { return s.entity == e })
	if i < 0 {
		p.broken(2, "member %d is told of beast %d, which has had no OnSpawn", p.id, e.ID())
	}
	return p.herd[i]
}

func (p *player) sight(e *warren.Entity[beast]) {
	b := p.life.beast(e.ID())
	if b == nil {
		p.broken(3, "member %d has beast %d, which is not of zone %d", p.id, e.ID(), p.zone)
	}
	s := &sighting{beastHistory: b, entity: e, mineAt: forever}
	p.herd = append(p.herd, s)
	p.note(b.id, "has its OnSpawn")
	p.hearOfOwner(s)
}

func (p *player) seeBeast(s *sighting) {
	v := s.entity.Value()
	if v.Life != 0 && v.Life != uint64(s.life.epoch) {
		s.blame(neverBack, "member %d has %+v, which is from before the zone was occupied in epoch %d", p.id, v, s.life.epoch)
	}
	if p.seen[&s.history] != v.Write {
		s.seenAt = p.now()
	}
	p.see(&s.history, v.Write)
}

func (p *player) loseSight(e *warren.Entity[beast]) {
	s := p.sighting(e)
	p.note(s.id, "has its OnDespawn at write %d, catching up: %v", e.Value().Write, p.room.CatchingUp())
	p.herd = slices.DeleteFunc(p.herd, func(other *sighting) bool { return other == s })
	p.seeBeast(s)
	if p.checkEnd(&s.history, e.Value().Write, changedZone.when(p.leaving())); p.leaving() {
		p.recalled = s.beastHistory
	}
}
