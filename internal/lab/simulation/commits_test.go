package simulation

import (
	"errors"
	"maps"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/proto/wire"
)

// An account is changed two at a time, so that the total stays zero.
type account struct{ Gold int }

// A chronicle counts the commits to it. Its seal depends on their order.
type chronicle struct {
	Count int
	Seal  uint64
}

// A receipt is one process's: it counts its commits that have applied, and names the last.
type receipt struct{ Count, Last int }

// A label says whose object it is, or which zone's.
type label struct {
	Of    uint32
	Count int
	Load  string
}

var (
	errOverdrawn = errors.New("overdrawn")
	errNotMaster = errors.New("rightly refused")
)

// A clerk is the part of a player that commits.
type clerk struct {
	made, answered   int
	applied, unknown int
	// These mirror what OnChange has announced.
	chronicle chronicle
	tiles     map[int]label
}

func (p *player) watchObjects() {
	p.tiles = map[int]label{}
	p.game.accounts.OnChange(p.room, func(int, account, account) {
		total := 0
		for _, a := range p.game.accounts.All(p.room) {
			total += a.Gold
		}
		if total != 0 {
			p.broken(5, "member %d sees part of a commit: the accounts add up to %d", p.id, total)
		}
	})
	p.game.chronicles.OnChange(p.room, func(_ int, old, now chronicle) {
		p.record(now.Count, int(now.Seal))
		if seal, ok := p.seals[now.Count]; ok && seal != now.Seal {
			p.broken(5, "member %d sees another commit %d than someone else did", p.id, now.Count)
		}
		if old != p.chronicle || now.Count <= old.Count || now.Count > old.Count+1 && !p.room.CatchingUp() {
			p.broken(5, "member %d last saw commit %d, and is told of %d after %d", p.id, p.chronicle.Count, now.Count, old.Count)
		}
		p.seals[now.Count], p.chronicle = now.Seal, now
	})
	p.game.diaries.OnChange(p.room, func(_ int, old, now label) {
		if !p.serves && (now.Of != uint32(p.id) || now.Count <= old.Count) {
			p.broken(5, "the diary of member %d has gone from %+v to %+v", p.id, old, now)
		}
	})
	p.game.tiles.OnChange(p.room, func(index int, old, now label) {
		if old != p.tiles[index] || now != (label{}) && now.Of != uint32(p.room.Zone()) {
			p.broken(5, "member %d, in zone %d, had tile %+v and is told that it went from %+v to %+v", p.id, p.room.Zone(), p.tiles[index], old, now)
		}
		if p.tiles[index] = now; now == (label{}) {
			delete(p.tiles, index)
		}
	})
}

// trade is one frame of committing.
func (p *player) trade() {
	if p.every(3 * time.Second) {
		for range oneOf(p.run, 1, 1, 1, 4) {
			p.commit()
		}
	}
}

func (p *player) commit() {
	p.made++
	serial, salt, zone := p.made, p.dice.Uint64(), uint32(p.zone)
	edits := []warren.Edit{
		p.game.receipts.Change(p.index, func(r *receipt) error {
			if r.Last >= serial {
				p.broken(5, "commit %d of member %d is worked out after commit %d", serial, p.id, r.Last)
			}
			*r = receipt{r.Count + 1, serial}
			return nil
		}),
	}
	if !p.serves {
		edits = append(edits, p.game.diaries.Change(0, func(l *label) error { l.Of, l.Count = uint32(p.id), l.Count+1; return nil }))
	}
	switch gold := 1 + p.dice.IntN(60); p.dice.IntN(8) {
	case 0, 1:
		edits = append(edits, p.game.chronicles.Change(0, func(c *chronicle) error { *c = chronicle{c.Count + 1, c.Seal*31 + salt}; return nil }))
	case 2, 3:
		edits = append(edits,
			p.game.accounts.Change(p.dice.IntN(4), func(a *account) error { a.Gold += gold; return nil }),
			p.game.accounts.Change(p.dice.IntN(4), func(a *account) error {
				if a.Gold -= gold; a.Gold < -50 {
					return errOverdrawn
				}
				return nil
			}))
	case 4:
		edits = append(edits, p.game.tiles.Put(p.dice.IntN(6), label{Of: zone, Count: gold, Load: p.text(oneOf(p.run, 0, 10, 3000))}))
	case 5, 6:
		edits = append(edits, p.game.tiles.Change(p.dice.IntN(6), func(l *label) error { l.Of, l.Count = zone, l.Count+1; return nil }))
	default:
		edits = append(edits, p.game.tiles.Clear())
	}
	stay, at, crowned := p.stay, p.now(), p.chance(0.15)
	if crowned {
		edits = append(edits, p.game.crowns.Put(0, label{Of: uint32(p.id), Count: serial}))
	}
	err := p.room.Commit(func(err error) {
		if crowned {
			err = p.checkCrowned(at, err)
		}
		p.checkAnswer(serial, stay, err)
	}, edits...)
	if err != nil {
		p.made--
	} else if crowned {
		p.uncrowned++
	}
	if !crowned || p.room.Master() == p.id {
		p.accepted("Commit", err)
	} else if p.judges(masterOnly, none); err == nil {
		p.failed(masterOnly, "Commit has not refused member %d", p.id)
	}
}

// checkCrowned demands that a commit to a MasterOnly object applies only for a master, and is refused only to another.
func (p *player) checkCrowned(at time.Duration, err error) error {
	p.judges(masterOnly, none)
	for _, killed := range p.kills {
		if killed >= at { // that server may have refused it too, and its answer have been lost
			p.uncrowned++
		}
	}
	switch refused := errors.Is(err, warren.ErrRefused); {
	case err == nil && !p.master.since(at):
		p.failed(masterOnly, "member %d has committed, and has not been master since %.3fs", p.id, at.Seconds())
	case err == nil:
		p.uncrowned--
	case refused && p.master.began() <= at && !p.moves.since(at) && !p.lost.since(at):
		p.failed(masterOnly, "member %d is refused, and has been master since %.3fs", p.id, at.Seconds())
	case refused:
		return errNotMaster
	}
	return err
}

func (p *player) checkAnswer(serial int, stay wire.Epoch, err error) {
	if p.answered++; p.answered != serial {
		p.broken(5, "member %d has the answer to commit %d in place of %d", p.id, serial, p.answered)
	}
	switch last := p.game.receipts.Get(p.room, p.index).Last; {
	case err == nil && last < serial:
		p.broken(5, "commit %d of member %d is done, but the last that it sees is %d", serial, p.id, last)
	case err == nil:
		p.applied++
	case errors.Is(err, warren.ErrClosed):
		p.unknown++
	case errors.Is(err, errOverdrawn) || errors.Is(err, errNotMaster):
	case !errors.Is(err, warren.ErrGone) || p.stay == stay && !p.moves.on():
		p.broken(5, "commit %d of member %d ended with: %v", serial, p.id, err)
	}
}

// checkObjects demands, of a healed network, that every commit that was acknowledged is there once, for everyone.
func (r *run) checkObjects() {
	present := r.inReach()
	for _, p := range present {
		if p.answered != p.made {
			r.broken(5, "member %d has had answers to %d of %d commits", p.id, p.answered, p.made)
		}
		diary := 0
		for _, q := range r.players {
			got := r.game.receipts.Get(p.room, q.index).Count
			if got < q.applied || got > q.applied+q.unknown+q.made-q.answered {
				r.broken(5, "member %d has %d commits of member %d, of which %d were done and %d in doubt", p.id, got, q.id, q.applied, q.unknown+q.made-q.answered)
			}
			if q.id == p.id {
				diary += got
			}
		}
		if got := r.game.diaries.Get(p.room, 0).Count; got != diary && !p.serves {
			r.broken(5, "the diary of member %d counts %d commits, and its receipts %d", p.id, got, diary)
		}
		if p.chronicle != r.game.chronicles.Get(p.room, 0) || !maps.Equal(p.tiles, maps.Collect(r.game.tiles.All(p.room))) {
			r.broken(5, "member %d has not been told of all that has changed", p.id)
		}
		for _, q := range present {
			if q.zone == p.zone && !maps.Equal(p.tiles, q.tiles) || p.chronicle != q.chronicle {
				r.broken(5, "members %d and %d have different objects", p.id, q.id)
			}
		}
	}
}
