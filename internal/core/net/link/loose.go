package link

import (
	"time"

	"github.com/warren/warren/internal/core/proto/ring"
)

const (
	// MaxLoose is the longest unreliable message. It fits a packet after the largest header.
	MaxLoose = maxSegment
	// maxLooseQueued bounds the unreliable messages waiting at either end.
	maxLooseQueued = 1 << 20
	// looseLife is how long one may wait to be sent: later it would only mislead.
	looseLife = time.Second
)

// SendLoose queues a message that is sent once and may be lost. It reports
// false if the queue is full, or the message is empty or longer than MaxLoose.
func (l *Link) SendLoose(now time.Duration, msg []byte) bool {
	limit := maxLooseQueued
	if l.frugal {
		limit = modest
	}
	if l.looseOut.expire(now); len(msg) == 0 || len(msg) > MaxLoose || l.looseOut.cost+len(msg) > limit {
		return false
	}
	l.looseOut.push(now, msg)
	return true
}

// PeekLoose returns the next unreliable message, which the caller may keep, or nil.
func (l *Link) PeekLoose() []byte {
	if l.looseIn.Len() == 0 {
		return nil
	}
	return l.looseIn.At(0).data
}

// PopLoose discards the message that PeekLoose returned.
func (l *Link) PopLoose() { l.looseIn.pop() }

type looseMessage struct {
	at   time.Duration
	data []byte
}

// A looseQueue makes room for new messages by dropping the oldest.
type looseQueue struct {
	ring.Queue[looseMessage]
	cost int
}

func (q *looseQueue) push(now time.Duration, msg []byte) {
	for q.cost+len(msg) > maxLooseQueued {
		q.pop()
	}
	q.Push(looseMessage{now, msg})
	q.cost += len(msg) + messageCost
}

func (q *looseQueue) pop() []byte {
	msg := q.Pop().data
	q.cost -= len(msg) + messageCost
	return msg
}

func (q *looseQueue) expire(now time.Duration) {
	for q.Len() > 0 && now-q.At(0).at > looseLife {
		q.pop()
	}
}
