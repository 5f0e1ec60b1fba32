package simulation

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren"
)

// A shade is an entity that only some may see. Its state says which audience it was given with, so one that has leaked shows with no clock.
type shade struct {
	Pos  warren.Vec2 `warren:"position,min=0,max=256,step=1/16"`
	Veil int
}

// A shadeKind is a kind of shade, and its options.
type shadeKind struct {
	*warren.Kind[shade]
	warren.KindOptions
	name string
}

// A veil is an audience as it was given.
type veil struct {
	audience []warren.MemberID // nil for everyone
	at       time.Duration
	master   warren.MemberID // as its author knew
}

func (v *veil) admits(id warren.MemberID) bool {
	return v.audience == nil || slices.Contains(v.audience, id)
}

type shadeHistory struct {
	history // for its story alone
	kind    *shadeKind
	veils   []veil
	now     shade // as it was last written
	heading warren.Vec2
	left    []bygone[warren.Vec2] // the places that it has teleported from
	ended   bool

	drivers  []*player
	ownedAt  map[warren.MemberID]time.Duration // when each last had it as its own
	passedAt time.Duration                     // when it last changed hands
	// These are when it was last out of each player's audience or view, and when so far out that it may not be kept.
	outsideAt, beyondAt map[*player]time.Duration
}

// A bygone is a value that held until a moment.
type bygone[T any] struct {
	value T
	until time.Duration
}

// A glimpse is a shade as one player has it.
type glimpse struct {
	*shadeHistory
	entity *warren.Entity[shade]
}

// A Local entity comes once it is in a view. It stays within keptWithin of the view's longer side, and is gone
// beyond goneBeyond. Between the two lies the library's quarter, and the coarseness with which views are told.
const keptWithin, goneBeyond = 1.0 / 5, 2.0 / 5

func grown(r warren.Rect, share float64) warren.Rect {
	by := share * max(r.Max.X-r.Min.X, r.Max.Y-r.Min.Y)
	return warren.Rect{Min: warren.Vec2{X: r.Min.X - by, Y: r.Min.Y - by}, Max: warren.Vec2{X: r.Max.X + by, Y: r.Max.Y + by}}
}

// playShades is one frame of play with shades.
func (p *player) playShades() {
	own := 0
	for _, g := range p.glimpses {
		if g.entity.Mine() {
			own++
			p.haunt(g)
		}
	}
	if own < 5 && p.every(2*time.Second) {
		p.spawnShade(oneOf(p.run, p.game.shades...))
	}
}

// anyVeil is for everyone as often as not.
func (p *player) anyVeil() veil {
	v := veil{at: p.now(), master: p.room.Master()}
	if p.chance(0.5) {
		v.audience = []warren.MemberID{}
		for _, m := range p.room.Members() {
			if p.chance(0.4) {
				v.audience = append(v.audience, m.ID)
			}
		}
	}
	return v
}

// nearAnEdge is where a Local entity is most likely to flicker.
func (r *run) nearAnEdge() warren.Vec2 {
	view := oneOf(r, r.players...).view
	return step(warren.Vec2{X: oneOf(r, view.Min.X, view.Max.X), Y: view.Min.Y}, warren.Vec2{X: float64(r.dice.IntN(17) - 8), Y: float64(r.dice.IntN(60))})
}

func (p *player) spawnShade(kind *shadeKind) {
	v, first := shade{Pos: p.nearAnEdge()}, p.anyVeil()
	var e *warren.Entity[shade]
	var err error
	if first.audience == nil {
		e, err = kind.Spawn(p.room, v)
	} else {
		e, err = kind.SpawnFor(p.room, v, first.audience...)
	}
	if kind.Control == warren.ZoneMaster && p.isPlayer(p.id) {
		p.refused("Spawn", err)
		return
	}
	if p.accepted("Spawn", err); err == nil {
		s := &shadeHistory{
			history: history{run: p.run, id: e.ID(), shared: kind.Control != warren.Spawner}, kind: kind, veils: []veil{first}, now: v,
			ownedAt: map[warren.MemberID]time.Duration{}, outsideAt: map[*player]time.Duration{}, beyondAt: map[*player]time.Duration{},
		}
		p.note(s.id, "spawns a %s for %v at %v", kind.name, first, v.Pos)
		p.shades[s.id], p.living = s, append(p.living, s)
		s.noteOwner(p, v)
	}
}

func (s *shadeHistory) noteOwner(p *player, v shade) {
	if len(s.drivers) == 0 || s.drivers[len(s.drivers)-1] != p {
		s.drivers, s.passedAt = append(slices.DeleteFunc(s.drivers, func(q *player) bool { return q == p }), p), p.now()
	}
	s.now, s.ownedAt[p.id] = v, p.now()
}

func (p *player) haunt(g glimpse) {
	e, v := g.entity, g.entity.Value()
	if p.every(time.Second) { // it paces
		g.heading = oneOf(p.run, warren.Vec2{X: -g.heading.X}, warren.Vec2{X: -g.heading.X}, warren.Vec2{}, warren.Vec2{X: 0.125}, warren.Vec2{Y: -0.125})
	}
	switch {
	case p.every(25 * time.Second):
		p.note(g.id, "despawns it")
		g.ended = true
		p.accepted("Despawn", e.Despawn())
	case p.every(6 * time.Second):
		next := p.anyVeil()
		v.Veil, g.veils = len(g.veils), append(g.veils, next)
		p.note(g.id, "gives it veil %d, %v", v.Veil, next)
		if next.audience != nil && g.veils[e.Value().Veil].audience == nil { // or else the state that it has would show
			p.accepted("ShowOnly", e.ShowOnly(next.audience...))
		}
		if p.accepted("Set", e.Set(v)); next.audience == nil {
			p.accepted("ShowAll", e.ShowAll())
		} else {
			p.accepted("ShowOnly", e.ShowOnly(next.audience...))
		}
	case p.every(10 * time.Second):
		g.left = append(g.left, bygone[warren.Vec2]{v.Pos, p.now()})
		v.Pos = p.nearAnEdge()
		p.note(g.id, "teleports it to %v", v.Pos)
		p.accepted("Teleport", e.Teleport(v))
	case g.heading != warren.Vec2{}:
		v.Pos = step(v.Pos, g.heading)
		p.accepted("Set", e.Set(v))
	}
	g.noteOwner(p, v)
}

// noteShades is one frame of noting who has a reason to lose sight of each.
func (r *run) noteShades() {
	r.living = slices.DeleteFunc(r.living, func(s *shadeHistory) bool { return s.ended })
	for _, p := range r.players {
		if p.gone {
			continue
		}
		for _, s := range r.living {
			s.noteSight(p)
		}
	}
}

func (s *shadeHistory) noteSight(p *player) {
	switch {
	case !s.veils[s.now.Veil].admits(p.id) || s.kind.Local && (!holds(grown(p.view, keptWithin), s.now.Pos) || !p.looked && !p.serves):
		s.outsideAt[p], s.beyondAt[p] = p.now(), p.now()
	case s.kind.Local && !holds(p.view, s.now.Pos):
		s.outsideAt[p] = p.now()
	}
}

func (p *player) watchShades() {
	for _, kind := range p.game.shades {
		kind.OnSpawn(p.room, func(e *warren.Entity[shade]) {
			s := p.shades[e.ID()]
			if s == nil || slices.ContainsFunc(p.glimpses, func(g glimpse) bool { return g.id == e.ID() }) {
				p.broken(10, "member %d has an OnSpawn for shade %d, which nobody spawned or it has already", p.id, e.ID())
			}
			p.glimpses = append(p.glimpses, glimpse{s, e})
			p.checkGlimpse(e, "OnSpawn")
		})
		kind.OnOwner(p.room, func(e *warren.Entity[shade]) { p.checkGlimpse(e, "OnOwner") })
		kind.OnChange(p.room, func(e *warren.Entity[shade], _ shade) { p.checkGlimpse(e, "OnChange") })
		kind.OnShow(p.room, func(e *warren.Entity[shade], _ shade) { p.checkGlimpse(e, "OnShow") })
		kind.OnDespawn(p.room, func(e *warren.Entity[shade]) {
			p.checkGlimpse(e, "OnDespawn")
			p.glimpses = slices.DeleteFunc(p.glimpses, func(g glimpse) bool { return g.entity == e })
			p.checkVanishing(p.shades[e.ID()])
		})
	}
}

// checkGlimpse demands that what a player has of a shade, and what it draws, was written for it to see.
func (p *player) checkGlimpse(e *warren.Entity[shade], handler string) {
	s, v := p.shades[e.ID()], e.Value()
	p.note(s.id, "has its %s at %+v, as member %d's, catching up: %v, viewing %v", handler, v, e.Owner(), p.room.CatchingUp(), p.view)
	p.record(int(s.id), v.Veil)
	if s.kind.Control == warren.ZoneMaster && p.isPlayer(e.Owner()) {
		s.blame(noUsurper, "member %d has it as member %d's", p.id, e.Owner())
	}
	own := !s.shared && e.Owner() == p.id
	for _, number := range [...]int{v.Veil, e.Smooth().Veil} {
		if number >= len(s.veils) {
			s.blame(staysHidden, "member %d has %+v, which its owner never wrote", p.id, v)
		}
		veil := &s.veils[number]
		if p.judges(staysHidden, none); !own && !s.admits(p.id, veil) && !p.master.since(veil.at) && (!p.mesh() || veil.master != p.id) {
			s.blame(staysHidden, "member %d has it with veil %d, which is for %v", p.id, number, veil.audience)
		}
	}
	if !own && !p.serves {
		s.checkConfined(p.id, v.Pos)
	}
	if e.Mine() {
		s.noteOwner(p, v)
	}
}

// admits reports whether a member is in an audience, or has owned the shade since that was given.
func (s *shadeHistory) admits(id warren.MemberID, v *veil) bool {
	at, owned := s.ownedAt[id]
	return v.admits(id) || owned && at >= v.at
}

// checkConfined demands that a player has no Local entity far outside what its master lets it see, unless it has taken it there itself.
func (s *shadeHistory) checkConfined(id warren.MemberID, pos warren.Vec2) {
	limit := s.run.limitOf(id)
	if _, owned := s.ownedAt[id]; s.kind.Local && limit != wholeWorld && !owned && s.run.judges(confined, none) && !holds(grown(limit, goneBeyond), pos) {
		s.blame(confined, "member %d, who may see %v, has it at %v", id, limit, pos)
	}
}

// checkVanishing demands that a living shade goes out of sight only for a reason.
func (p *player) checkVanishing(s *shadeHistory) {
	if s.ended || p.leaving() {
		return
	}
	s.noteSight(p)
	// Word goes from the owner to the server and on, or the view the other way.
	within := 2 * (p.tick() + time.Second + time.Duration(p.weather.Loss*float64(10*time.Second)))
	lately := func(t time.Duration) bool {
		return t != 0 && p.now() <= reachedBy(within, t, append([]*player{p}, s.drivers...)...)
	}
	// So a sender may have a view and a place that were never together.
	crossed := func(share float64) bool {
		for _, view := range append(p.pastViews, bygone[warren.Rect]{p.view, p.now()}) {
			for _, place := range append(s.left, bygone[warren.Vec2]{s.now.Pos, p.now()}) {
				if s.kind.Local && lately(view.until) && lately(place.until) && !holds(grown(view.value, share), place.value) {
					return true
				}
			}
		}
		return false
	}
	anyDriver := func(so func(q *player) bool) bool { return slices.ContainsFunc(s.drivers, so) }
	restarted := len(p.kills) > 0 && lately(clearFor(1, p.kills[len(p.kills)-1], p.recovering))
	why := cmp.Or(
		senderGone.when(!s.shared && anyDriver(func(q *player) bool { return q.gone || q.entry == nil })),
		changedZone.when(p.moves.on() || !s.shared && anyDriver(func(q *player) bool { return q.life != p.life || q.moves.on() || lately(q.moves[len(q.moves)-1].from) })),
		noHeir.when(p.trusted && s.kind.Local && restarted && p.life.unmastered.since(p.kills[len(p.kills)-1])),
		ownerLost.when(anyDriver(func(q *player) bool {
			return len(q.lost) > 0 && (q.lost.on() && !q.gone || lately(q.lost[len(q.lost)-1].from))
		})),
	)
	// Only the link that has been sending it knows that it is there to be kept.
	notKept := (lately(s.outsideAt[p]) || crossed(0)) && (restarted || p.mesh() && s.shared || lately(s.passedAt))
	if p.judges(noFlicker, why) && !lately(s.beyondAt[p]) && !crossed(keptWithin) && !notKept {
		s.blame(noFlicker, "member %d, viewing %v, has lost sight of it at %+v, which was last beyond its sight at %.3fs", p.id, p.view, s.now, s.beyondAt[p].Seconds())
	}
}

// checkShadesOf demands, of a network at rest, that the player has just those of another's shades that it should, and as they are.
func (p *player) checkShadesOf(other *player) {
	apart := p.cut+other.cut+p.outages > 0 || p.lost.on() || other.lost.on()
	for _, g := range other.glimpses {
		if !g.entity.Mine() {
			continue
		}
		v, unmastered := g.entity.Value(), p.trusted && p.life.unmastered.on()
		if !p.judges(inSight, cmp.Or(newsWaits.when(apart && (g.shared || p.room.Master() != other.room.Master())), noHeir.when(unmastered && g.kind.Local))) {
			continue
		}
		all, admitted := other == p || p.room.Master() == p.id, g.veils[v.Veil].admits(p.id)
		must := p.life == other.life && (all || admitted && (!g.kind.Local || holds(p.view, v.Pos)))
		may := p.life == other.life && (all || admitted && (!g.kind.Local || holds(grown(p.view, goneBeyond), v.Pos)))
		switch e, has := g.kind.Get(p.room, g.id); {
		case has && !may || !has && must:
			g.blame(inSight, "member %d, viewing %v, has it: %v, where member %d has %+v, for %v", p.id, p.view, has, other.id, v, g.veils[v.Veil].audience)
		case has && (e.Value().Veil != v.Veil || e.Owner() != other.id || (g.kind.Local && !all || p.sees(v.Pos, e.Value().Pos)) && !near(e.Value().Pos, v.Pos)):
			g.blame(inSight, "member %d has %+v as member %d's, where member %d has %+v", p.id, e.Value(), e.Owner(), other.id, v)
		}
	}
	for _, g := range p.glimpses {
		if e, ok := g.kind.Get(other.room, g.id); g.entity.Owner() == other.id && !apart && (!ok || !e.Mine()) {
			g.blame(inSight, "member %d still has it as member %d's, who has it: %v", p.id, other.id, ok)
		}
	}
}
