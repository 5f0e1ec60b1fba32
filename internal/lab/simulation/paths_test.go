package simulation

import (
	"iter"
	"slices"

	"github.com/warren/warren"
)

// pairs yields each two players who have the server, both ways round.
func (r *run) pairs() iter.Seq2[*player, *player] {
	return func(yield func(_, _ *player) bool) {
		present := r.inReach()
		for _, p := range present {
			for _, other := range present {
				if p != other && !yield(p, other) {
					return
				}
			}
		}
	}
}

func (p *player) isDirect(other *player) bool {
	return slices.ContainsFunc(p.room.Members(), func(m warren.Member) bool { return m.ID == other.id && m.Direct })
}

// checkBonds demands that a direct connection outlasts whatever happens to the
// server and the ways to it. checkConvergence then holds such a pair to
// promises 1 and 4, and the handlers see to it that nothing rolls back.
func (r *run) checkBonds() {
	if !r.mesh() {
		return
	}
	for i, p := range r.players {
		for _, other := range r.players[:i] {
			if p.room == nil || p.gone || other.gone || p.ousted() || other.ousted() {
				continue
			}
			connected := p.machine.Connected(other.machine)
			switch {
			case !connected && !p.bonds[other]:
			case !r.judges(directPath, badPath.when(p.static.on() || other.static.on())):
				delete(p.bonds, other)
			case connected:
				p.bonds[other] = p.bonds[other] || p.isDirect(other) && other.isDirect(p)
			default:
				r.failed(directPath, "members %d and %d have lost a connection that nothing disturbed", other.id, p.id)
			}
		}
	}
}

// checkPaths demands, of a healed network, that just those pairs are connected
// that can be, and that RelayOnly was respected all along.
func (r *run) checkPaths() {
	mesh := r.mesh()
	for p, other := range r.pairs() {
		can := mesh && !p.relayOnly && !other.relayOnly && !p.walled && !other.walled
		if p.machine.Connected(other.machine) != can || p.isDirect(other) && !can {
			r.broken(7, "member %d has member %d as direct: %v, want %v", p.id, other.id, p.isDirect(other), can)
		}
	}
	for _, p := range r.players {
		if dials := len(p.machine.Dials); dials > 0 && (p.relayOnly || !mesh) {
			r.broken(7, "member %d, which is to stay with the server, dialled %d times", p.id, dials)
		}
	}
}
