package simulation

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/warren/warren"
)

// A cart is driven by inputs, and fires darts. Only its driver may know how often it has honked.
type (
	cart struct {
		Pos   warren.Vec2 `warren:"position,min=0,max=256,step=1/16"`
		Dents int
		Honks int `warren:"private"`
	}
	reins struct {
		Move  warren.Vec2 `warren:"min=-1,max=1,step=1/4"`
		Range int         `warren:"min=0,max=63"`
		Honk  bool        `warren:"press"`
		Fire  bool        `warren:"press"`
	}
	dart struct {
		Pos  warren.Vec2 `warren:"position,min=0,max=256,step=1/16"`
		Left int         `warren:"motion,min=0,max=63"`
	}
)

const (
	cartRate, cartSpeed = 30, 7.5
	maxRewind           = 250 * time.Millisecond
)

// A cartKind is a kind of cart, and its input.
type cartKind struct {
	*warren.Kind[cart]
	reins   *warren.Input[cart, reins]
	control warren.Control
}

// defineCarts gives a game a step function that tells its run, so such a game is for one run alone.
func (r *run) defineCarts() {
	g := r.game
	for control, name := range []string{warren.Spawner: "barrow", warren.Nearest: "buggy", warren.ZoneMaster: "coach"} {
		k := &cartKind{control: warren.Control(control)}
		k.Kind = warren.DefineKind[cart](g.Game, name, warren.KindOptions{Control: k.control, Unscoped: true})
		k.reins = warren.DefineInput(k.Kind, name+"Reins", warren.InputOptions{Rate: cartRate}, r.stepCart)
		g.carts = append(g.carts, k)
	}
	g.darts = warren.DefineKind[dart](g.Game, "dart", warren.KindOptions{Unscoped: true})
	warren.DefineStep(g.darts, func(d *dart, s *warren.Step) {
		if d.Pos, d.Left = step(d.Pos, warren.Vec2{X: 0.5}), d.Left-1; d.Left <= 0 {
			s.Despawn()
		}
	})
}

type cartHistory struct {
	history // for its story alone
	kind    *cartKind
	bornAt  time.Duration
	ended   bool

	owners, drivers []*player
	ran             map[uint64]bool // the steps that have been run for real
	honks           int             // that honest drivers have given
	cheated         bool            // the cheat has driven it
	passed          bool            // it has changed drivers

	mineAt    map[*player]time.Duration // when each last had it, until it hears of another owner
	takenBack bool
}

// A coachman is the part of a player that drives.
type coachman struct {
	reins     reins
	lettingGo bool
	dartsSeen map[warren.EntityID]time.Duration // when each appeared
}

func (r *run) stepCart(c *cart, in reins, s *warren.Step) {
	c.Pos = step(c.Pos, warren.Vec2{X: in.Move.X * cartSpeed * s.Dt, Y: in.Move.Y * cartSpeed * s.Dt})
	if in.Honk {
		c.Honks++
	}
	if in.Fire {
		_ = r.game.darts.SpawnIn(s, dart{Pos: c.Pos, Left: in.Range}) // its room may be over
	}
	if i := slices.IndexFunc(r.players, func(p *player) bool { return p.room == s.Room }); s.Final && i >= 0 {
		r.players[i].checkStep(r.carts[s.Entity], c, s)
	}
}

// checkStep is for one that an owner has run.
func (p *player) checkStep(h *cartHistory, c *cart, s *warren.Step) {
	h.owners = include(h.owners, p)
	if p.judges(stepRunsOnce, cmp.Or(h.ownerLost(), changedZone.when(h.kind.control != warren.Spawner && h.changedZone() != none))) && h.ran[s.Number] {
		h.blame(stepRunsOnce, "member %d runs step %d again", p.id, s.Number)
	}
	h.ran[s.Number] = true
	const clocksDiffer, catchesUp = time.Second, time.Second
	if p.judges(noFaster, none); time.Duration(s.Number)*time.Second/cartRate > p.now()-h.bornAt+clocksDiffer || s.Room.Now()-s.SeenAt > maxRewind+catchesUp {
		h.blame(noFaster, "member %d runs step %d at %v, as seen at %v; it was spawned at %.3fs", p.id, s.Number, s.Room.Now(), s.SeenAt, h.bornAt.Seconds())
	}
	if !h.cheated && p.judges(pressNotTwice, none) && c.Honks > h.honks {
		h.blame(pressNotTwice, "member %d has it honk for the %dth time, of %d", p.id, c.Honks, h.honks)
	}
}

func include(players []*player, p *player) []*player {
	if slices.Contains(players, p) {
		return players
	}
	return append(players, p)
}

// ownerLost lasts, since a cart's steps and honks add up.
func (h *cartHistory) ownerLost() excuse {
	return cmp.Or(ownerLost.when(slices.ContainsFunc(h.owners, func(p *player) bool { return p.lost.since(h.bornAt) })), tookBack.when(h.takenBack))
}

func (h *cartHistory) changedZone() excuse {
	moved := func(p *player) bool { return p.moves.since(h.bornAt) }
	return changedZone.when(slices.ContainsFunc(h.drivers, moved) || h.kind.control == warren.Spawner && slices.ContainsFunc(h.owners, moved))
}

// playCarts is one frame of owning and of driving.
func (p *player) playCarts() {
	if p.every(time.Second / 2) {
		p.reins.Move, p.lettingGo = warren.Vec2{X: float64(p.dice.IntN(9)-4) / 4, Y: float64(p.dice.IntN(3) - 1)}, p.chance(0.2)
	}
	own := 0
	for _, k := range p.game.carts {
		for _, e := range slices.Collect(k.All(p.room)) {
			if h := p.carts[e.ID()]; e.Mine() {
				own++
				p.jolt(h, e)
			}
			if e.Driver() == p.id && !p.lettingGo {
				p.urge(p.carts[e.ID()], e)
			}
		}
	}
	if k := oneOf(p.run, p.game.carts...); own < 2 && p.every(2*time.Second) && (k.control == warren.Spawner || p.room.Master() == p.id && (p.cheat == nil || k.control != warren.Nearest)) {
		p.spawnCart(k)
	}
}

func (p *player) spawnCart(k *cartKind) {
	e, err := k.Spawn(p.room, cart{Pos: p.somewhere()})
	if p.accepted("Spawn", err); err != nil {
		return
	}
	h := &cartHistory{history: history{run: p.run, id: e.ID()}, kind: k, bornAt: p.now(), owners: []*player{p}, ran: map[uint64]bool{}}
	h.mineAt = map[*player]time.Duration{}
	p.carts[h.id] = h
	p.note(h.id, "spawns a cart of control %v", k.control)
	p.giveReins(h, e)
}

func (p *player) giveReins(h *cartHistory, e *warren.Entity[cart]) {
	here := slices.DeleteFunc(p.room.Members(), func(m warren.Member) bool { return m.Zone != p.room.Zone() })
	if len(here) == 0 {
		return
	}
	id := oneOf(p.run, here...).ID
	p.note(h.id, "has member %d drive it", id)
	h.cheated = h.cheated || p.cheat.is(id)
	p.acceptedOrGone("SetDriver", e.SetDriver(id))
}

func (p *player) jolt(h *cartHistory, e *warren.Entity[cart]) {
	h.owners, h.mineAt[p] = include(h.owners, p), p.now()
	switch v := e.Value(); {
	case p.every(20 * time.Second):
		p.note(h.id, "despawns it")
		h.ended = true
		p.accepted("Despawn", e.Despawn())
	case p.every(40*time.Second) || e.Driver() == 0:
		h.passed = true
		p.giveReins(h, e)
	case p.every(3 * time.Second):
		v.Pos, v.Dents = step(v.Pos, warren.Vec2{X: 2}), v.Dents+p.dice.IntN(2)
		p.note(h.id, "knocks it to %+v", v)
		p.accepted("Set", e.Set(v))
	case p.every(10 * time.Second):
		v.Pos = p.somewhere()
		p.note(h.id, "teleports it to %+v", v)
		p.accepted("Teleport", e.Teleport(v))
	}
}

func (p *player) urge(h *cartHistory, e *warren.Entity[cart]) {
	in := p.reins
	in.Range = 1 + int(h.id%40)
	in.Honk, in.Fire, h.drivers = p.every(time.Second/2), p.every(time.Second), include(h.drivers, p)
	if in.Honk {
		h.honks++
		p.note(h.id, "honks for the %dth time, having %+v", h.honks, e.Value())
	}
	if err := h.kind.reins.Give(e, in); !errors.Is(err, warren.ErrGone) {
		p.accepted("Give", err)
	}
	p.record(int(h.id), int(e.Value().Pos.X*16))
}

// hearOfCart takes an OnSpawn or an OnOwner, and knows a cart that is taken back as hearOfOwner knows a beast.
func (p *player) hearOfCart(e *warren.Entity[cart], retitled bool) {
	h := p.carts[e.ID()]
	if at, had := h.mineAt[p]; retitled && had && e.Mine() && p.now()-at >= answerWithin {
		h.takenBack = true
	}
	if delete(h.mineAt, p); e.Owner() == p.id {
		h.mineAt[p] = p.now() // it may yield in this very frame
	}
}

func (p *player) watchCarts() {
	for _, k := range p.game.carts {
		check := func(e *warren.Entity[cart]) {
			h := p.carts[e.ID()]
			p.note(h.id, "has %+v as member %d's, driven by member %d", e.Value(), e.Owner(), e.Driver())
			if e.Mine() {
				h.owners = include(h.owners, p)
			}
			if e.Driver() != p.id && e.Owner() != p.id && p.judges(staysPrivate, none) && e.Value().Honks != 0 {
				h.blame(staysPrivate, "member %d has %+v", p.id, e.Value())
			}
		}
		k.OnSpawn(p.room, func(e *warren.Entity[cart]) { p.hearOfCart(e, false); check(e) })
		k.OnOwner(p.room, func(e *warren.Entity[cart]) { p.hearOfCart(e, true); check(e) })
		k.OnChange(p.room, func(e *warren.Entity[cart], _ cart) { check(e) })
	}
	p.dartsSeen = map[warren.EntityID]time.Duration{}
	p.game.darts.OnSpawn(p.room, func(e *warren.Entity[dart]) {
		before, again := p.dartsSeen[e.ID()]
		if p.dartsSeen[e.ID()] = p.now(); !again {
			before = p.now()
		}
		p.note(e.ID(), "has its OnSpawn at %+v, as member %d's, driven by member %d", e.Value(), e.Owner(), e.Driver())
		if e.Driver() != p.id || e.Mine() {
			return
		}
		// It may have gone for want of its owner's word, which has then come after all.
		owner := p.player(e.Owner())
		held := func(q *player) bool {
			return slices.ContainsFunc(q.delays(), func(s spells) bool { return s.since(before) })
		}
		if p.judges(neverDoubles, badPath.when(held(p) || held(owner))) && again {
			p.suspect = e.ID()
			p.failed(neverDoubles, "member %d has dart %d appear again", p.id, e.ID())
		}
	})
}

// checkCarts demands, of a healed network, that each driver has its cart as its owner does, with every honk. Then it takes the reins away.
func (r *run) checkCarts() {
	for _, owner := range r.inReach() {
		if darts := slices.Collect(r.game.darts.All(owner.room)); len(darts) > 0 && owner.player(darts[0].Owner()).running() {
			r.suspect = darts[0].ID()
			r.failed(agrees, "member %d still has dart %d, as %+v", owner.id, darts[0].ID(), darts[0].Value())
		}
		for _, k := range r.game.carts {
			for e := range k.Owned(owner.room) {
				r.carts[e.ID()].checkAgreement(e)
			}
		}
	}
	for _, owner := range r.inReach() {
		for _, k := range r.game.carts {
			for e := range k.Owned(owner.room) {
				owner.accepted("SetDriver", e.SetDriver(0))
			}
		}
	}
	r.net.Settle()
}

func (h *cartHistory) checkAgreement(own *warren.Entity[cart]) {
	r, is := h.run, own.Value()
	if own.Driver() == 0 || r.cheat.is(own.Driver()) || !r.player(own.Driver()).running() {
		return
	}
	driver := r.player(own.Driver())
	e, ok := h.kind.Get(driver.room, h.id)
	if r.judges(agrees, none); !ok {
		h.blame(agrees, "member %d drives it, and lacks it", driver.id)
	} else if e.Value() != is || e.Smooth() != is || e.Driver() != driver.id {
		h.blame(agrees, "member %d drives %+v and draws %+v, where member %d has %+v", driver.id, e.Value(), e.Smooth(), own.Owner(), is)
	}
	why := cmp.Or(handedOn.when(h.passed || h.cheated), senderGone.when(len(h.drivers) > 1 || len(h.drivers) == 1 && h.drivers[0] != driver), h.ownerLost(), h.changedZone())
	if r.judges(pressCounts, why) && is.Honks != h.honks {
		h.blame(pressCounts, "it has honked %d times of %d", is.Honks, h.honks)
	}
}
