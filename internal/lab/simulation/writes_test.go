package simulation

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// storedWithin is how long a running server may take to store state that it has heard.
	storedWithin = time.Second + time.Second/10
)

// A history is what has been done to one entity's state. Each write builds on
// the one that its owner had, so they form a line, which may fork only where an owner was lost.
type history struct {
	run    *run
	id     warren.EntityID
	shared bool    // it belongs to its zone, and not to a seat
	writes []write // the first is the spawn
	owners []ownerTerm

	end     int           // the last despawn, or zero
	aliveAt time.Duration // when a rightful owner last had it
}

type write struct {
	parent  int
	by      *player // nil as placed
	stay    wire.Epoch
	at      time.Duration
	moment  time.Duration // that, on its writer's room clock
	serial  int           // how many writes the run had before it
	heardAt time.Duration // when it was first seen to have passed the server
	despawn bool
	excuse  excuse // for its undoing, where the spells of its writer do not show one
}

// An ownerTerm begins when a player who is not lost has the entity as its own.
type ownerTerm struct {
	owner *player
	from  time.Duration
}

// add notes a write, and returns its number.
func (h *history) add(p *player, w write) int {
	w.by, w.stay, w.at, w.heardAt = p, p.stay, p.now(), forever
	w.moment, w.serial = p.room.Now(), p.written
	p.written++
	h.writes = append(h.writes, w)
	if w.despawn {
		h.end = h.last()
	}
	p.note(h.id, "writes %d on %d, a despawn: %v", h.last(), w.parent, w.despawn)
	p.seen[h] = h.last()
	return h.last()
}

func (h *history) last() int { return len(h.writes) - 1 }

func (h *history) owner() *player { return h.ownerAt(forever) }

func (h *history) ownerAt(t time.Duration) *player {
	for _, one := range slices.Backward(h.owners) {
		if one.from <= t {
			return one.owner
		}
	}
	return nil
}

// passTo begins a player's term at a write, which has therefore passed the server.
func (h *history) passTo(p *player, at int) {
	if h.owner() != p {
		h.owners = append(h.owners, ownerTerm{p, p.now()})
		h.heard(p, at)
	}
}

// heard notes that a write, and all that it builds on, has come to a player from the server.
func (h *history) heard(p *player, i int) {
	for ; i >= 0 && h.writes[i].heardAt == forever && h.writes[i].by != p; i = h.writes[i].parent {
		h.writes[i].heardAt = p.now()
	}
}

// builds reports whether a write is another, or builds on it.
func (h *history) builds(i, on int) bool {
	for i > on {
		i = h.writes[i].parent
	}
	return i == on
}

// heardBy returns when the server must have heard what the player had done at a time. That takes a tick and
// a second with nothing in the way, and another second at 10% loss. Whatever is younger is what it "did last".
func (p *player) heardBy(t time.Duration) time.Duration {
	return clearFor(p.tick()+time.Second+time.Duration(p.weather.Loss*float64(10*time.Second)), t, p.trouble, p.sluggish, p.moves)
}

func (w *write) heardBy() time.Duration {
	return min(w.heardAt, w.by.heardBy(w.at), cmp.Or(w.by.leftAt, forever))
}

// undoable returns why a write may be undone, if it may.
func (h *history) undoable(i int) excuse {
	w := &h.writes[i]
	if w.by == nil || w.excuse != none {
		return w.excuse
	}
	heard := w.heardBy()
	if w.by.lost.during(w.at, heard) {
		return ownerLost
	}
	// What a server has not stored when it ends, it has to hear again.
	for _, killed := range h.run.kills {
		if killed < w.at || killed > clearFor(storedWithin, heard, h.run.down) {
			continue
		}
		for _, p := range [...]*player{w.by, cmp.Or(h.ownerAt(killed), w.by)} {
			again := p.heardBy(killed)
			if p.lost.during(killed, again) || p.leftAt != 0 && p.leftAt < again {
				return ownerNotBack
			}
			heard = max(heard, again)
		}
	}
	return none
}

// firm returns the last write that may not be undone, or -1 if even the spawn may.
func (h *history) firm() int {
	i := h.last()
	for i >= 0 && h.undoable(i) != none {
		i--
	}
	return i
}

// despawnOn returns the despawn that followed a write, or -1.
func (h *history) despawnOn(i int) int {
	for j := h.end; j > i; j-- {
		if h.writes[j].despawn && h.writes[j].parent == i {
			return j
		}
	}
	return -1
}

// despawned reports whether the entity has been despawned, and no heir has shown that to be undone.
func (h *history) despawned() bool { return h.end > 0 && h.writes[h.end].at >= h.aliveAt }

// dead reports whether the entity's despawn is beyond undoing.
func (h *history) dead() bool {
	return h.despawned() && h.undoable(h.end) == none && h.run.now() > h.writes[h.end].heardBy()+storedWithin && !h.run.recovering.on()
}

// checkKept demands that an owner has every write that may not be undone.
func (h *history) checkKept(c check, p *player, has int) {
	if firm := h.firm(); firm >= 0 && !h.builds(has, firm) {
		h.blame(c, "member %d owns it at write %d, without write %d of member %d", p.id, has, firm, h.writes[firm].by.id)
	}
}

// see demands that what a player is shown builds on the last that it saw, on this visit to the zone or an earlier one.
func (p *player) see(h *history, i int) {
	if i < 0 || i > h.last() {
		h.blame(neverBack, "member %d has write %d, which nobody made", p.id, i)
	}
	before, ok := p.seen[h]
	if w := &h.writes[before]; w.despawn && w.by == p && w.parent == i && p.now() <= clearFor(2*p.frameTime(), w.at, p.paused) {
		return // its own despawn is announced in its next Update
	}
	if p.seen[h] = i; ok && before == i {
		return
	}
	p.note(h.id, "sees write %d", i)
	if p.record(int(h.id), i); !p.mesh() {
		h.heard(p, i)
	}
	if !ok {
		return
	}
	why := h.undoable(before)
	if why == none && !h.builds(before, i) && !h.builds(i, before) {
		why = h.undoable(i) // it is from the fork of an owner who does not know that it is lost
	}
	if p.judges(neverBack, why) && !h.builds(i, before) {
		h.blame(neverBack, "member %d has write %d after write %d, which was a despawn: %v", p.id, i, before, h.writes[before].despawn)
	}
}

// countWrites counts each write to a beast as a case. Its heirs and the final value have judged it.
func (r *run) countWrites() {
	for _, b := range r.beasts {
		for i, w := range b.writes {
			if w.by != nil {
				r.judges(noLostWrite, b.undoable(i))
			}
		}
	}
}
