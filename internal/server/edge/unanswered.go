package edge

import "container/list"

const (
	// connMemory is about what a connection takes before it has said anything: a goroutine, and the buffers of HTTP and TLS.
	connMemory = 32 << 10
	// copies of a request are made as it is read and parsed.
	copies = 3
	// An address that holds one part in hogParts of all the memory makes room at its own expense.
	hogParts = 8
)

// unanswered is the memory of the connections, from all addresses together, whose requests have yet to be answered.
// When there is too much the oldest is closed: refusing the newest would let silent connections shut everyone out.
type unanswered struct {
	most, held int64     // a most of 0 is no limit
	queue      list.List // of *place, the oldest first
}

func (u *unanswered) hold(p *place, bytes int) {
	p.memory += int64(bytes)
	u.held += int64(bytes)
}

// surplus returns the connection to close after one from an address has grown, or nil.
func (u *unanswered) surplus(a *address) *place {
	switch {
	case u.most == 0 || u.held <= u.most || u.queue.Len() == 0:
		return nil
	case int64(a.waiting.Len()*connMemory+copies*a.waitingBytes) > u.most/hogParts:
		return a.waiting.Front().Value.(*place)
	}
	return u.queue.Front().Value.(*place)
}

// answered frees the memory of an admitted connection's request. From now on its room pays for it.
func (as *addresses) answered(p *place) {
	as.mu.Lock()
	defer as.mu.Unlock()
	as.hold(p, -int(p.memory))
}
