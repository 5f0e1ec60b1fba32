package turn

import (
	"errors"
	"time"

	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A player is one member's time in a match.
type player struct {
	id      wire.MemberID
	match   *match
	joined  bool // a turn has said so
	leaving bool // a turn is yet to say so

	// The orders of the process that holds its seat.
	block  uint32
	taken  uint64 // those before this one are in turns
	queue  ring.Queue[*batch]
	queued int    // their weight
	stored uint64 // those of the queue before this one are in the journal

	// The stream of turns to that process.
	following bool
	active    bool   // its hashes are waited for, as they are after a restart before it follows
	request   uint64 // that it answers
	loads     uint64 // the snapshots in it
	since     uint64 // the turn of the last of those
	sent      uint64 // its last turn
	keeping   bool   // it is owed an answer to msgKeep

	owes       int           // the snapshots that it has been asked for
	accused    *search       // that will repair it
	quietUntil time.Duration // others are not told again of its desyncs before this
}

func (p *player) listening() bool { return p.following && p.active }

// waiting reports whether the player has something for a turn.
func (p *player) waiting() bool { return p.queue.Len() > 0 || !p.joined || p.leaving }

func (p *player) unfollow() {
	p.following, p.active, p.keeping, p.owes, p.accused = false, false, false, 0, nil
}

// restart drops the queue, and expects a process's orders from first on.
func (p *player) restart(block uint32, first uint64) {
	p.block, p.taken, p.stored = block, first, first
	p.queue, p.queued = ring.Queue[*batch]{}, 0
}

// next is the number of the first order that has not come.
func (p *player) next() uint64 {
	if n := p.queue.Len(); n > 0 {
		return (*p.queue.At(n - 1)).end()
	}
	return p.taken
}

// enqueue takes the player's next batch, and passes over one that has come already.
func (p *player) enqueue(b *batch) error {
	switch next := p.next(); {
	case b.end() <= next:
	case b.first != next:
		return errors.New("its orders are out of sequence")
	case p.queued+b.weight()+batchCost > maxQueued:
		return errors.New("too many of its sender's orders are waiting")
	default:
		p.queue.Push(b)
		p.queued += b.weight() + batchCost
	}
	return nil
}

// fit returns n plus the number of batches after the first n that weigh no more than room together.
func (p *player) fit(n, room int) int {
	for ; n < p.queue.Len() && (*p.queue.At(n)).weight() <= room; n++ {
		room -= (*p.queue.At(n)).weight()
	}
	return n
}

func (p *player) take() *batch {
	b := p.queue.Pop()
	p.taken, p.queued = b.end(), p.queued-b.weight()-batchCost
	return b
}
