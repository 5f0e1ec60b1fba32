package simulation

import (
	"errors"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// lostAfter is how long a member goes unheard, or without Update, before it is lost.
const lostAfter = 2 * time.Second

// standing is what the server's ledger says of a player.
type standing struct {
	entry *ledger.Member // nil while it has no seat
	block uint32         // tells it from the other holders of its seat
	seat  *seat

	// lost runs from the record that has it Away, idle or replaced, until it has heard the one that has it back.
	lost   spells
	backIn wire.Epoch

	master  spells // of the zone that the ledger has it in
	parting bool   // it is idle only because Leave says so, to be given nothing more
	awayAt  time.Duration
	idled   int           // how often the ledger has had it idle
	leftAt  time.Duration // when it called a Leave that delivered everything, or zero
}

// A seat lasts from a Joined record to a Left, through any number of holders.
type seat struct {
	movedIn wire.Epoch // its last change of zone
	vacated bool
}

// readLedger takes the server's ledger as each record is stored, which is before any member can act on it.
func (r *run) readLedger(s *ledger.State) {
	if r.ledger != nil && r.ledger != s {
		return // it is another room's
	}
	r.ledger = s
	r.followZones()
	for _, p := range r.players {
		if p.entry == nil {
			continue
		}
		was, is := p.entry, s.Member(p.entry.ID)
		if p.entry = is; is == nil || is.Block != p.block {
			p.unseat(was, is)
		} else if is != was {
			p.follow(was, is)
		}
		p.noteDuties()
	}
	for _, m := range s.Members() {
		switch p := r.joining; {
		case m.Epoch != s.Epoch() || r.isSeated(m):
		case m.Trusted():
			r.appoint(m)
		case m.Name != "":
			r.cheat.takeSeat(m)
		case p != nil:
			p.takeSeat(m)
		}
	}
	if r.trusted {
		r.checkWhereabouts()
	}
}

func (r *run) isSeated(m *ledger.Member) bool {
	return len(r.where(func(p *player) bool { return p.entry == m })) > 0
}

func (p *player) takeSeat(m *ledger.Member) {
	p.seat = &seat{movedIn: m.Epoch}
	if kept := m.Since != m.Epoch; kept && p.replaces == nil {
		p.broken(6, "a newcomer has been given the seat of member %d", m.ID)
	} else if kept {
		p.seat = p.replaces.seat
	}
	p.id, p.entry, p.block = warren.MemberID(m.ID), m, m.Block
	p.moves.set(p.now(), true)
	p.noteDuties()
}

// unseat takes the record that has given the player's seat to another holder, or to nobody.
func (p *player) unseat(was, next *ledger.Member) {
	if next != nil && (next.Seat != was.Seat || next.Zone != was.Zone || next.Party != was.Party) {
		p.broken(6, "member %d had %+v, and has come back to %+v", p.id, was, next)
	}
	p.log("ledger: member %d is out of its seat, which has a new holder: %v", p.id, next != nil)
	if p.seat.vacated = next == nil; next == nil && !p.gone {
		p.demandCause(p.serves && p.mayDismiss() || was.Away && p.now()-p.awayAt > p.seatTime-time.Second/10, "has lost its seat")
	}
	if p.entry = was; p.serves && p.cut+p.frozen > 0 {
		p.leftAt = 0 // the server has not heard its Leave
	}
	if p.noteLeave(nil); p.leftAt == 0 {
		p.lose()
	}
	p.entry = nil
	p.moves.set(p.now(), true)
}

func (p *player) follow(was, is *ledger.Member) {
	if is.Epoch != was.Epoch || is.Away != was.Away || is.Idle != was.Idle {
		z, _ := p.ledger.Zone(is.Zone)
		p.log("ledger: member %d is in zone %d, away: %v, idle: %v; the master there is %d", p.id, is.Zone, is.Away, is.Idle, z.Master)
	}
	if was.Active() && !is.Active() && p.lost.on() { // for a second time, before it knew that it was back
		p.orphanBeasts()
	}
	switch {
	case is.Epoch != was.Epoch:
		p.seat.movedIn, p.movedAt = is.Epoch, p.now()
		p.master.set(p.now(), false)
		p.moves.set(p.now(), true)
	case is.Away && !was.Away:
		p.awayAt, p.leftAt = p.now(), 0 // a Leave that the server does not hear delivers nothing
		p.demandCause(p.trouble.since(p.now()-lostAfter), "is Away")
	case is.Idle && !was.Idle && p.gone && p.idled == p.longPauses():
		p.parting = true
	case is.Idle && !was.Idle:
		p.idled++
		p.demandCause(p.idled <= p.longPauses(), "is idle")
	case is.Active() && !was.Active():
		p.backIn = p.ledger.Epoch()
	}
}

// noteDuties notes whether the player is a master, and whether it is lost. One who is
// Away or idle loses nothing while there is no heir, unless a restart has lost it already, or its yields in the last zone may be unheard.
func (p *player) noteDuties() {
	if p.entry == nil {
		p.master.set(p.now(), false)
		return
	}
	z, _ := p.ledger.Zone(p.entry.Zone)
	p.master.set(p.now(), z.Master == p.entry.ID)
	absent := p.entry.Away || p.entry.Idle && !p.parting
	if absent && !p.lost.on() && (p.trusted || p.ledger.Member(z.Master).Active() || p.now() < p.heardBy(p.moves[len(p.moves)-1].from) || p.killedSince(p.trouble.began())) {
		p.lose()
	}
}

// demandCause keeps the server from earning excuses by giving up on members who are well.
func (p *player) demandCause(cause bool, what string) {
	if p.judges(presence, none); !cause {
		p.failed(presence, "by the ledger member %d %s", p.id, what)
	}
}

func (p *player) longPauses() (n int) {
	for _, s := range p.paused {
		if min(s.to, p.now(), p.unseated.began())-s.from > lostAfter-time.Second/10 {
			n++
		}
	}
	return n
}

// lose starts a spell as a lost owner.
func (p *player) lose() {
	p.lost.set(p.now(), true)
	p.orphanBeasts()
}

// noteReturns is one frame of ending spells as a lost owner. Grants travel with
// the ledger, so one who has heard that it is back has heard what it has lost.
// A restarted server has yet to be told what the member thinks that it owns.
func (r *run) noteReturns() {
	for _, p := range r.players {
		if err := p.err(); err != nil && !p.gone {
			p.log("member %d is told: %v", p.id, err)
			p.demandCause(errors.Is(err, warren.ErrClosed) && p.ousted(), "has a seat, but is told: "+err.Error())
			p.gone = true
		}
		if !p.lost.on() || !p.running() || p.ousted() || !p.entry.Active() {
			continue
		}
		if p.hasHeard(p.backIn) && !r.killedSince(p.trouble.began()) {
			p.log("member %d knows that it is back", p.id)
			p.lost.set(r.now(), false)
		}
	}
}

// ousted reports whether the player's seat is gone, or is about to go to the process that is joining.
func (p *player) ousted() bool { return p.entry == nil || p.joining != nil && p.joining.replaces == p }

func (r *run) killedSince(t time.Duration) bool {
	return len(r.kills) > 0 && r.kills[len(r.kills)-1] >= t
}

// knows reports whether the player has heard of another, and not only of an earlier holder of its seat.
func (p *player) knows(other *player) bool {
	m := p.known(other.id)
	return other.serves || m != nil && m.Block == other.block
}

// knowsWhere reports whether the player has also heard of the other's last move.
func (p *player) knowsWhere(other *player) bool {
	return other.entry != nil && p.knows(other) && (other.serves || p.known(other.id).Epoch == other.entry.Epoch)
}

// known returns a member as the player's last Update had it, or nil. No trusted master is among them.
func (p *player) known(id warren.MemberID) *ledger.Member {
	return client.Of(p.room).Member(wire.MemberID(id))
}

func (p *player) hasHeard(epoch wire.Epoch) bool {
	c := client.Of(p.room)
	return c.Err() != nil || c.LedgerEpoch() >= epoch
}

// err is why the room is over for the player, if it is.
func (p *player) err() error {
	if p.serves && p.room != nil {
		return client.Of(p.room).Err()
	}
	return p.machine.Err()
}
