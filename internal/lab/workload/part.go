package workload

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"github.com/warren/warren"
)

// lookEvery is out of step with the ticks, so that looks fall all through one.
// Each copies every replica, which is too much for every frame.
const lookEvery = 37 * time.Millisecond

// A Part is one member of a World's first room, in a process of its own. It
// cannot ask the other owners what they hold, so it keeps a journal, and
// World.Judge makes the check afterwards. All parts must share a wall clock.
type Part struct {
	// Join is how to join the room.
	Join warren.JoinOptions

	player            *player
	kinds             [2]kind
	journal           journal
	watching, resting bool
	lookedAt          time.Duration
}

// A journal is what one member set and saw, with times since the Unix epoch.
type journal struct {
	Owned  []warren.EntityID
	Frames []frame
	Looks  []look
	End    look
}

// A frame has the values that were set, in the order of Owned.
type frame struct {
	At     time.Duration
	Bodies []body
}

// A look has all replicas, by kind, after an Update that began At and was over by Done.
type look struct {
	At, Done time.Duration
	View     warren.Rect
	Seen     [2]map[warren.EntityID]body
}

func wallClock() time.Duration { return time.Duration(time.Now().UnixNano()) }

// Part adds the world's kinds to g, and returns the member with an index from 0.
func (w World) Part(g *warren.Game, seed uint64, index int) (*Part, error) {
	if err := w.validate(); err != nil {
		return nil, err
	}
	if w.Nearest {
		return nil, errors.New("a journal cannot record monsters that change hands")
	}
	players, monsters := w.define(g)
	members := w.populate(players, monsters, rand.New(rand.NewPCG(seed, 0)))
	if index < 0 || index >= len(members) {
		return nil, fmt.Errorf("member %d is outside 0..%d", index, len(members)-1)
	}
	return &Part{Join: w.room(0, len(members)), player: members[index], kinds: [2]kind{players, monsters}}, nil
}

// Frame updates the room and plays one frame.
func (p *Part) Frame(r *warren.Room) error {
	now := wallClock()
	if err := r.Update(); err != nil {
		return err
	}
	if p.resting {
		return nil
	}
	if p.watching && now-p.lookedAt >= lookEvery {
		p.lookedAt = now
		p.journal.Looks = append(p.journal.Looks, p.look(r, now))
	}
	if len(p.journal.Frames) == 0 {
		if err := p.player.enter(r, now); err != nil {
			return err
		}
		for _, a := range p.player.owned {
			p.journal.Owned = append(p.journal.Owned, a.entity())
		}
	}
	set := frame{At: now}
	err := p.player.play(r, now, p.watching)
	for _, a := range p.player.owned {
		set.Bodies = append(set.Bodies, a.walker.body)
	}
	p.journal.Frames = append(p.journal.Frames, set)
	return err
}

func (p *Part) look(r *warren.Room, now time.Duration) look {
	l := look{At: now, View: p.player.view}
	for i, k := range p.kinds {
		l.Seen[i] = k.values(r)
	}
	l.Done = wallClock()
	return l
}

// Watch starts sampling replicas, and forgets any earlier samples.
func (p *Part) Watch() { p.watching, p.journal.Looks = true, nil }

// Unwatch stops sampling.
func (p *Part) Unwatch() { p.watching = false }

// Rest stops writing and sampling for good.
func (p *Part) Rest() { p.resting = true }

// WriteJournal writes all that the member has set and sampled, and what it holds now.
func (p *Part) WriteJournal(r *warren.Room, to io.Writer) error {
	p.journal.End = p.look(r, wallClock())
	return gob.NewEncoder(to).Encode(p.journal)
}
