package workload

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/warren/warren"
)

// A custody is who last ran a monster that changes hands, and how they left it.
type custody struct {
	first mob // as it is spawned or placed

	mu    sync.Mutex
	owner *player
	last  mob
	// forgettable is set if its zone may have emptied, so that it starts again from first.
	forgettable bool
}

// castMob adds a monster that changes hands to the scene.
func (s *scene) castMob(k kind, seeds *rand.Rand) *actor {
	a := s.cast(nil, k, false, monsterGait, seeds)
	a.custody = &custody{first: a.walker.mob(), last: a.walker.mob()}
	a.record(0, a.walker.body)
	return a
}

// identify tells every member which entity a monster is.
func (s *scene) identify(a *actor, id warren.EntityID) {
	a.identify(id)
	s.custodies.Store(id, a)
}

func (c *custody) heldBy(p *player) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.owner == p
}

func (c *custody) mayBeForgotten() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forgettable = true
}

// pass notes that p found the monster as found, and leaves it as left. It
// reports whether p had it from another, and if so whether nothing was lost.
func (c *custody) pass(p *player, found, left mob) (handed, exact bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	afresh := c.forgettable && found.rounds(c.first)
	handed, exact = c.owner != nil && c.owner != p && !afresh, found.rounds(c.last)
	c.owner, c.last, c.forgettable = p, left, c.forgettable && c.owner == p && !afresh
	return handed, exact
}

// rounds reports whether m is exact, to the steps of its fields.
func (m mob) rounds(exact mob) bool {
	off := max(math.Abs(m.Pos.X-exact.Pos.X), math.Abs(m.Pos.Y-exact.Pos.Y),
		math.Abs(m.Goal.X-exact.Goal.X), math.Abs(m.Goal.Y-exact.Goal.Y),
		math.Abs(m.Speed-exact.Speed), math.Abs(m.Rest-exact.Rest))
	turn := math.Abs(math.Remainder(m.Heading-exact.Heading, 2*math.Pi))
	return off <= positionStep/2+slack && turn <= headingStep/2+slack && m.Anim == exact.Anim && m.HP == exact.HP
}

// A herder runs whichever monsters its player owns at the moment.
type herder struct {
	player *player
	kind   kind
	brood  []*actor // that it spawns
	ai     *walker

	heirs     Tally // since the last sample
	inherited int   // since the last frame

	// These are over the measured frames.
	frames, owned, fewest, peak, handovers int
}

func newHerder(p *player, k kind, seeds *rand.Rand) *herder {
	return &herder{player: p, kind: k, ai: newWalker(monsterGait, p.scene.world, seeds), fewest: math.MaxInt}
}

func (h *herder) enter(r *warren.Room, now time.Duration) error {
	h.kind.onOwner(r, h.adopt)
	for _, a := range h.brood {
		e, err := h.kind.spawn(r, a.custody.first)
		if err != nil {
			return err
		}
		h.player.scene.identify(a, e.ID())
		h.note(e, now, a.custody.first, a.custody.first)
	}
	return nil
}

// adopt records what an entity came with, if it has come to this member.
func (h *herder) adopt(e entity) {
	if e.Mine() {
		m := e.value()
		h.note(e, h.player.lastFrame, m, m)
	}
}

func (h *herder) note(e entity, now time.Duration, found, left mob) {
	known, ok := h.player.scene.custodies.Load(e.ID())
	if !ok {
		return // the check at the end finds an entity that nobody made
	}
	a := known.(*actor)
	a.record(now, left.body())
	if handed, exact := a.custody.pass(h.player, found, left); handed {
		h.inherited++
		h.heirs.count(exact)
	}
}

func (h *herder) play(r *warren.Room, now time.Duration, seconds float64, measured bool) error {
	owned := h.kind.owned(r)
	for _, e := range owned {
		found := e.value()
		left := h.ai.carryOn(found, seconds)
		h.note(e, now, found, left)
		if err := e.set(left); err != nil {
			return err
		}
	}
	if measured {
		h.frames++
		h.owned += len(owned)
		h.handovers += h.inherited
		h.fewest, h.peak = min(h.fewest, len(owned)), max(h.peak, len(owned))
	}
	h.inherited = 0
	return nil
}

// testify adds to c the handovers that it has not yet reported.
func (h *herder) testify(c *Check) {
	c.Heirs.add(h.heirs)
	h.heirs = Tally{}
}

func spread(herders []*herder, seconds float64) *Spread {
	s := &Spread{Least: math.Inf(1), Fewest: math.MaxInt}
	for _, h := range herders {
		mean := float64(h.owned) / float64(max(h.frames, 1))
		s.Least, s.Most = min(s.Least, mean), max(s.Most, mean)
		s.Fewest, s.Peak = min(s.Fewest, h.fewest), max(s.Peak, h.peak)
		s.Handovers += float64(h.handovers) / seconds
	}
	return s
}
