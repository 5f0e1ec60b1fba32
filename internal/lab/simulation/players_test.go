package simulation

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
	"github.com/warren/warren/internal/server/hosting"
)

var wholeWorld = warren.Rect{Max: warren.Vec2{X: 256, Y: 256}}

// A player is one process. One that comes back by ticket or subject is another player with the same ID.
type player struct {
	*run
	machine  *virtual.Member
	room     *warren.Room
	id       warren.MemberID
	index    int // among the players
	subject  string
	replaces *player  // the last to have had its ID, if it has come back
	serves   bool     // it is a trusted master
	process  *process // that it has begun in, if so

	onlooker          bool // it plays in one frame of ten
	roams             bool // it changes zone, and joins parties
	relayOnly, walled bool // it wants no direct path, or can have none
	view              warren.Rect
	lookedAt          time.Duration
	pastViews         []bygone[warren.Rect]
	looked            bool // it has set a view
	gone              bool // it has left or crashed, or been told that its seat is gone
	crashed           bool

	fixedStep time.Duration // of its physics, or zero if that runs once a frame
	unstepped time.Duration // the time that its physics has yet to cover

	seen  map[*history]int // the last write of each entity that it has ever seen
	bonds map[*player]bool // those to whom it has a direct path that nothing has disturbed

	standing
	troubles
	traveller
	puppeteer
	herder
	spectator
	correspondent
	clerk
	general
	asker
	coachman
	glimpses []glimpse
}

// askForJWTs restarts the empty server as one that takes each JWT for its own subject.
func (r *run) askForJWTs() {
	r.net.Server().Authorize = func(_, _, auth string) (hosting.Grant, error) { return hosting.Grant{Subject: auth}, nil }
	r.net.Server().Stop()()
}

func (r *run) newPlayer(onlooker bool) *player {
	p := &player{
		run: r, index: len(r.players), machine: r.net.NewMember(), onlooker: onlooker, view: wholeWorld,
		roams: r.roaming && r.chance(0.7), relayOnly: r.chance(0.15), walled: r.chance(0.1),
		seen: map[*history]int{}, bonds: map[*player]bool{},
	}
	if !onlooker {
		p.fixedStep = oneOf(r, 0, 0, 0, virtual.Frame, time.Second/50)
	}
	if r.subjects || r.trusted {
		p.subject = fmt.Sprint("player ", p.index)
	}
	if p.walled {
		p.machine.CutPeers()
	}
	return p
}

func (r *run) join(p *player, ticket string) {
	r.players, r.joining = append(r.players, p), p
	o := warren.JoinOptions{
		Room: roomName, Settings: r.settings, Zone: warren.ZoneID(r.dice.IntN(r.zones)),
		RelayOnly: p.relayOnly, Ticket: ticket, Logger: slog.New(slog.DiscardHandler),
	}
	p.identify(&o)
	room, err := p.machine.JoinDuringPlay(r.game.Game, o)
	if err != nil {
		r.broken(8, "a member could not join: %v", err)
	}
	if p.room, r.joining = room, nil; room.Me() != p.id {
		r.broken(6, "the ledger has seated member %d, who takes itself for member %d", p.id, room.Me())
	}
	r.log("member %d has joined zone %d, RelayOnly: %v, behind a NAT that allows no direct path: %v, fixed step: %v",
		p.id, room.Zone(), p.relayOnly, p.walled, p.fixedStep)
	if limit := r.limitOf(p.id); limit != wholeWorld {
		p.view, p.looked, p.lookedAt = limit, true, p.now()
	}
	p.watch()
}

func (p *player) identify(o *warren.JoinOptions) {
	if p.subjects {
		o.Auth = p.subject
	} else if p.trusted {
		o.Guest = p.secret()
	}
}

func (p *player) watch() {
	p.watchZone()
	p.watchMobs()
	p.watchBeasts()
	p.watchDrawing()
	p.watchEvents()
	p.watchObjects()
	if p.game.hasSecrets() {
		p.watchShades()
		p.watchPurse()
		p.watchCarts()
		p.game.pleas.On(p.room, p.runErrand)
	}
}

// rejoin starts a new process as a player's member, whether that player has gone or is still playing.
func (r *run) rejoin(old *player) *player {
	p, ticket := r.newPlayer(old.onlooker), old.room.Ticket()
	p.replaces, p.subject, p.roams = old, old.subject, p.roams || old.roams // its party may still move it
	if p.subject != "" && r.chance(0.7) {
		ticket = ""
	}
	r.log("member %d comes back, by ticket: %v", old.id, ticket != "")
	if r.join(p, ticket); p.id != old.id {
		r.broken(6, "member %d has come back as member %d", old.id, p.id)
	}
	return p
}

func (p *player) depart() {
	p.gone = true
	if p.frozen > 0 || p.chance(0.5) {
		p.log("member %d crashes", p.id)
		p.crashed = true
		p.machine.Crash()
		return
	}
	p.log("member %d leaves", p.id)
	p.leftAt = p.now()
	p.noteLeave(p.machine.LeaveDuringPlay())
}

// noteLeave takes a Leave that has failed, or run out of time, to be no better than a crash.
func (p *player) noteLeave(err error) {
	// Leave delivers "for a second at most", and keeps the rest of that for its farewell.
	const deliversFor = 850 * time.Millisecond
	if p.leftAt != 0 && (err != nil || p.entry != nil && p.now()-p.leftAt >= deliversFor) {
		p.log("member %d has left without delivering everything: %v", p.id, err)
		p.leftAt = 0
		p.lose()
	}
}

// stirPlayers is one frame of coming and going.
func (r *run) stirPlayers() {
	present, ever := r.present(), r.where(func(p *player) bool { return !p.serves })
	mayJoin := len(ever) < seats+r.onlookers-1 && r.outages == 0 && !r.unserved.on()
	switch {
	case r.every(20*time.Second) && len(present) > 1:
		oneOf(r, present...).depart()
	case mayJoin && r.every(4*time.Second) && len(present) < r.crowd+r.onlookers:
		r.join(r.newPlayer(false), "")
	case mayJoin && r.every(25*time.Second*min(r.calm, 8)):
		r.rejoin(r.player(oneOf(r, ever...).id))
	}
}

// act is one frame of play.
func (p *player) act() {
	if p.onlooker && !p.chance(0.1) {
		return
	}
	if !p.serves && p.every(3*time.Second) {
		p.lookAround()
	}
	if p.game.hasSecrets() {
		p.playShades()
		p.playErrands()
		p.playCarts()
	}
	p.playSteps()
	p.playEvents()
	p.trade()
	p.march()
	p.roam()
	if p.every(time.Second / 4) {
		p.checkScene()
	}
}

// playSteps runs a frame's physics. Now and then fixed steps fall unevenly: none in one frame, and two in the next.
func (p *player) playSteps() {
	if p.serves {
		p.playBeasts()
		return
	}
	if p.fixedStep == 0 {
		p.playMobs()
		p.playBeasts()
		return
	}
	if p.unstepped += virtual.Frame; p.unstepped < 2*p.fixedStep && p.chance(0.1) {
		return
	}
	for ; p.unstepped >= p.fixedStep; p.unstepped -= p.fixedStep {
		p.room.FixedStep(p.fixedStep)
		p.playMobs()
		p.playBeasts()
	}
}

// frameTime is the most between two of its Updates.
func (p *player) frameTime() time.Duration {
	if p.serves {
		return 50 * time.Millisecond
	}
	return virtual.Frame
}

// slip is how far the moment of what the player does may be from its room's clock.
func (p *player) slip() time.Duration {
	const rounding, dropped = 3 * time.Millisecond, 100 * time.Millisecond
	if p.fixedStep == 0 {
		return rounding
	}
	return rounding + 2*p.fixedStep + dropped
}

func (p *player) lookAround() {
	corner := p.somewhere()
	if limit := p.limitOf(p.id); limit != wholeWorld {
		corner = warren.Vec2{X: limit.Min.X + float64(int(corner.X)%28), Y: limit.Min.Y + float64(int(corner.Y)%68)}
	}
	p.look(warren.Rect{Min: corner, Max: warren.Vec2{X: corner.X + 100, Y: corner.Y + 60}})
}

func (p *player) look(view warren.Rect) {
	p.pastViews = append(p.pastViews, bygone[warren.Rect]{p.view, p.now()})
	p.view, p.looked, p.lookedAt = view, true, p.now()
	if p.room.SetView(view); view == wholeWorld {
		p.view = p.limitOf(p.id)
	}
}

// sees reports whether the player is sent an entity's motion, given where it is and where the player has it.
func (p *player) sees(is, has warren.Vec2) bool {
	return p.settings.FarEvery != warren.Never || holds(p.view, is) || holds(p.view, has)
}

func holds(r warren.Rect, p warren.Vec2) bool {
	return p.X >= r.Min.X && p.X <= r.Max.X && p.Y >= r.Min.Y && p.Y <= r.Max.Y
}

// step keeps a position in the world.
func step(from, by warren.Vec2) warren.Vec2 {
	return warren.Vec2{X: max(0, min(from.X+by.X, 256)), Y: max(0, min(from.Y+by.Y, 256))}
}

// accepted checks a call's error. Play stays far below every limit.
func (p *player) accepted(call string, err error) {
	if err != nil && (!errors.Is(err, warren.ErrClosed) || !p.ousted() && !p.gone) {
		p.broken(8, "member %d: %s: %v", p.id, call, err)
	}
	if err != nil && !p.gone {
		p.lose() // an ousted process may be told before the record is stored
	}
}

// running reports whether the player's game is calling Update.
func (p *player) running() bool {
	return p.life != nil && !p.gone && p.frozen == 0 && !p.machine.Loading
}

// player returns the last to have had an ID.
func (r *run) player(id warren.MemberID) *player {
	for _, p := range slices.Backward(r.players) {
		if p.id == id {
			return p
		}
	}
	r.broken(8, "member %d never joined", id)
	return nil
}

func (r *run) where(match func(*player) bool) (found []*player) {
	for _, p := range r.players {
		if match(p) {
			found = append(found, p)
		}
	}
	return found
}

// present lists the players who have not gone, without the trusted masters.
func (r *run) present() []*player {
	return r.where(func(p *player) bool { return !p.gone && !p.serves })
}

// reaches reports whether two players have a path that works both ways.
func (p *player) reaches(other *player) bool {
	if p.serves || other.serves {
		return p.running() && other.running() && p.cut+other.cut+p.outages == 0
	}
	return p.machine.Reaches(other.machine)
}

// inReach lists the players who have the server.
func (r *run) inReach() []*player {
	return r.where(func(p *player) bool { return p.running() && p.cut+r.outages == 0 })
}
