package simulation

import (
	"errors"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/orders"
)

// A war is a match's simulation. Its seal depends on every turn and order so far.
type war struct {
	// founding tells matches apart, and last holds the number of each player's last order.
	founding, seal uint64
	last           []uint64

	player *player
}

// A march is an order that says which of its sender's it is.
type march struct{ By, Number int }

// A turnOf names a turn of one match.
type turnOf struct{ founding, number uint64 }

// A general is the part of a player that plays its zone's match.
type general struct {
	war      *war
	match    *orders.Match
	marched  int // in that match
	lastTurn uint64
}

// obey demands that each player's orders run in turn.
func (w *war) obey(from warren.MemberID, m march) {
	if p := w.player; p.players[m.By].id != from || m.Number != 1 && uint64(m.Number) != w.last[m.By]+1 {
		p.broken(5, "member %d runs order %d of member %d after order %d", p.id, m.Number, from, w.last[m.By])
	}
	w.last[m.By], w.seal = uint64(m.Number), w.seal*31+uint64(m.By<<20+m.Number)
}

func (w *war) WriteBits(to *bitpack.Writer) {
	for _, v := range append([]uint64{w.founding, w.seal}, w.last...) {
		to.Uint(v, 64)
	}
}

func (w *war) ReadBits(from *bitpack.Reader) {
	w.founding, w.seal = from.Uint(64), from.Uint(64)
	for i := range w.last {
		w.last[i] = from.Uint(64)
	}
}

// Step demands that everyone has the same state after the same turn.
func (w *war) Step(t orders.Turn) {
	for _, ids := range [][]warren.MemberID{t.Joined, t.Left} {
		for _, id := range ids {
			w.seal = w.seal*33 + uint64(id)
		}
		w.seal = w.seal*37 + t.Number
	}
	p, at := w.player, turnOf{w.founding, t.Number}
	if seal, ok := p.turns[at]; ok && seal != w.seal || t.Number <= p.lastTurn {
		p.broken(5, "member %d, after turn %d, has run another turn %d than someone else did", p.id, p.lastTurn, t.Number)
	}
	p.turns[at], p.lastTurn = w.seal, t.Number
}

// enlist joins the match of the zone that the player has just entered.
func (p *player) enlist() {
	if p.turns == nil || p.serves {
		return
	}
	players := p.settings.Seats + 2
	if p.trusted {
		players += maxMasters
	}
	p.general = general{war: &war{founding: p.dice.Uint64(), last: make([]uint64, players), player: p}}
	var err error
	p.match, err = p.game.wars.Start(p.room, p.war)
	if p.accepted("Start", err); err == nil {
		p.match.OnDesync(func(d orders.Desync) {
			p.broken(5, "member %d is told of a desync in turn %d, though all play alike", p.id, d.Turn)
		})
	}
}

// march is one frame of giving orders.
func (p *player) march() {
	if p.match == nil || !p.every(time.Second/2) {
		return
	}
	for range oneOf(p.run, 1, 1, 1, 50) {
		if err := p.game.marches.Issue(p.match, march{p.index, p.marched + 1}); err == nil {
			p.marched++
		} else if !errors.Is(err, warren.ErrGone) {
			p.accepted("Issue", err)
		}
	}
}

// checkMatches demands, of a healed network, that all in a zone play one match, which has run each of their orders.
func (r *run) checkMatches() {
	if r.turns == nil {
		return
	}
	r.net.Run(3 * time.Second)
	for p, other := range r.pairs() {
		if p.zone != other.zone || p.serves || other.serves {
			continue
		}
		if p.war.founding != other.war.founding || p.lastTurn+20 < other.lastTurn {
			r.broken(5, "members %d and %d are at turns %d and %d, of the same match: %v", p.id, other.id, p.lastTurn, other.lastTurn, p.war.founding == other.war.founding)
		}
		if ran := int(p.war.last[other.index]); other.marched > 0 && ran != other.marched {
			r.broken(5, "member %d has run %d of the %d orders of member %d", p.id, ran, other.marched, other.id)
		}
	}
}
