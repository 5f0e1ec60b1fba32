package simulation

import (
	"errors"
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A beast belongs to its zone, and goes from owner to owner.
type beast struct {
	Pos   warren.Vec2 `warren:"position,min=0,max=256,step=1/16"`
	Write int         // its index in its pedigree's writes
	Life  uint64      // the epoch in which its zone was occupied, or 0 as placed
	Plan  int         `warren:"handover"` // the same as Write
}

// A prod is a command to a beast.
type prod struct{ By, Number int }

var (
	nearest  = warren.DefineKind[beast](game, "nearest", warren.KindOptions{Control: warren.Nearest})
	mastered = warren.DefineKind[beast](game, "mastered", warren.KindOptions{Control: warren.ZoneMaster})
	fixture  = warren.DefineKind[beast](game, "fixture", warren.KindOptions{}) // only ever placed
	breeds   = []*warren.Kind[beast]{nearest, mastered, fixture}
	prods    = warren.DefineEvent[prod](game, "prod", warren.EventOptions{})

	// placements are every zone's, by index.
	placements = []*warren.Kind[beast]{nearest, nearest, nearest, mastered, fixture, nearest}
)

// A pedigree is what its owners have done with a beast. Its writes form a
// line, which forks only where an owner was lost.
type pedigree struct {
	id     warren.EntityID
	kind   *warren.Kind[beast]
	life   *life
	writes []write

	pos, heading warren.Vec2
	movedAt      time.Duration
	ran          map[*player]int // the last of each sender's commands
}

type write struct {
	parent int
	by     *player // nil as placed
	at     time.Duration
	fatal  bool
	safe   bool // another member has inherited it
}

// A sighting is a beast as one player has it.
type sighting struct {
	*pedigree
	entity   *warren.Entity[beast]
	write    int
	handedAt time.Duration // when it was last told of a new owner
	mineAt   time.Duration // when it was last this player's to write
	owner    warren.MemberID
}

// A command is a prod as it was sent.
type command struct {
	from   *player
	number int
	to     *pedigree
	at     time.Duration
	dueAt  time.Duration
	runs   int
}

// A keeper is the part of a player that deals in zones and beasts.
type keeper struct {
	life, lastLife *life
	epoch          wire.Epoch // in which it came to its zone
	enteredAt      time.Duration

	herd     []*sighting
	recalled *pedigree // a beast of an earlier zone
	prodded  []*command
	asking   bool // a Hold is unanswered
	held     *sighting
	heldAt   time.Duration

	inheritedAt time.Duration
	onlineAt    time.Duration // when it last had the server

	lapse       disturbance   // by the ledger's account
	lostAt      time.Duration // when it last may have counted as lost
	upAt        time.Duration // when it last was running, updating and on the network
	seenAt      time.Duration // when it last had not gone
	leftCleanly bool
}

func (b *pedigree) head() int { return len(b.writes) - 1 }

func (l *life) beast(id warren.EntityID) *pedigree {
	if i := slices.IndexFunc(l.beasts, func(b *pedigree) bool { return b.id == id }); i >= 0 {
		return l.beasts[i]
	}
	return nil
}

func (p *player) placeBeasts() {
	for i, kind := range placements {
		v := beast{Pos: warren.Vec2{X: float64(20 + 40*i), Y: float64(30 + 90*(i%3))}}
		switch e, err := kind.Place(p.room, i, v); {
		case errors.Is(err, warren.ErrGone):
		case err != nil:
			p.accepted("Place", err)
		case p.life.beast(e.ID()) == nil:
			p.breed(kind, e.ID(), v.Pos, nil)
		}
	}
}

func (p *player) breed(kind *warren.Kind[beast], id warren.EntityID, pos warren.Vec2, by *player) {
	first := write{parent: -1, by: by, at: p.net.Now()}
	p.life.beasts = append(p.life.beasts, &pedigree{id: id, kind: kind, life: p.life, writes: []write{first}, pos: pos, ran: map[*player]int{}})
}

// tend is one frame of play with beasts.
func (p *player) tend() {
	for _, s := range p.herd {
		if s.entity.Mine() {
			p.drive(s)
		}
	}
	if p.every(8*time.Second) && len(p.herd) < 12 {
		kind, pos := oneOf(p.run, nearest, nearest, mastered), p.somewhere()
		e, err := kind.Spawn(p.room, beast{Pos: pos, Life: uint64(p.life.epoch)})
		p.accepted("Spawn", err)
		p.breed(kind, e.ID(), pos, p)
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
			p.prod(s.pedigree)
		}
	}
	if p.every(6*time.Second) && !p.asking && p.held == nil {
		p.hold(oneOf(p.run, p.herd...))
	}
}

// drive leaves the last placed beast alone for a while, so that it changes hands unchanged.
func (p *player) drive(s *sighting) {
	if s.id%100_000 == warren.EntityID(len(placements)) && !p.chance(0.05) {
		return
	}
	if p.every(2 * time.Second) {
		s.heading = warren.Vec2{}
		if p.chance(0.5) {
			s.heading = warren.Vec2{X: float64(p.dice.IntN(17)-8) / 16, Y: float64(p.dice.IntN(17)-8) / 16}
		}
	}
	switch {
	case p.every(time.Second):
		p.write(s, false)
	case p.every(45 * time.Second):
		p.write(s, true)
	case s.heading != warren.Vec2{}:
		v := s.entity.Value()
		v.Pos = warren.Vec2{X: max(0, min(v.Pos.X+s.heading.X, 256)), Y: max(0, min(v.Pos.Y+s.heading.Y, 256))}
		s.pos, s.movedAt = v.Pos, p.net.Now()
		p.accepted("Set", s.entity.Set(v))
	}
}

// write changes a beast's state, building on what its owner has.
func (p *player) write(s *sighting, fatal bool) {
	v := s.entity.Value()
	p.checkInheritance(s)
	s.writes = append(s.writes, write{parent: v.Write, by: p, at: p.net.Now(), fatal: fatal})
	p.note(s.id, "writes %d on %d, despawning it: %v", s.head(), v.Write, fatal)
	v.Write, v.Plan, v.Life = s.head(), s.head(), uint64(s.life.epoch)
	p.accepted("Set", s.entity.Set(v))
	if s.write = v.Write; fatal {
		p.accepted("Despawn", s.entity.Despawn())
	}
}

func (p *player) prod(b *pedigree) {
	c := &command{from: p, number: len(p.prodded), to: b, at: p.net.Now()}
	p.note(b.id, "sends command %d from zone %d", c.number, p.zone)
	p.accepted("Send", prods.Send(p.room, warren.ToOwner(b.id), prod{p.index, c.number}))
	p.prodded = append(p.prodded, c)
	// One sent to an owner who is lost already goes with it.
	if e, ok := b.kind.Get(p.room, b.id); ok && e.Owner() != 0 && p.player(e.Owner()).lostSince(c.at) {
		return
	}
	p.commands = append(p.commands, c)
}

func (p *player) hold(s *sighting) {
	askedAt, stay := p.net.Now(), p.stay
	p.note(s.id, "asks to hold it")
	err := s.entity.Hold(func(err error) {
		p.note(s.id, "has its Hold answered: %v", err)
		if !p.asking {
			p.blame(s.pedigree, "member %d had its Hold answered twice", p.id)
		}
		if p.asking = false; err == nil && p.stay == stay {
			p.held, p.heldAt = s, askedAt
			if !p.playing {
				p.release()
			}
		}
	})
	if p.asking = err == nil; !errors.Is(err, warren.ErrGone) {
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
