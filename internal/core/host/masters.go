package host

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
)

// In a trusted room each zone that players occupy is offered to one of the studio's processes. That
// joins as a member with no seat, whom the ledger makes the zone's master. One that is lost is not
// waited for: it is taken to have left, and the next starts from the host's copy as any heir does.

const (
	// An offer is made again, to another process if there is one, after offerFor. With nobody to take it, after retryEvery.
	offerFor   = 600 * time.Millisecond
	retryEvery = 100 * time.Millisecond
	// A master stays for lingerFor after the last player, to hear of that and to finish its commits.
	lingerFor = time.Second
	// After a failure the wait doubles from firstBackOff to lastBackOff, until a master has lasted for healthyAfter.
	firstBackOff = 100 * time.Millisecond
	lastBackOff  = 10 * time.Second
	healthyAfter = 30 * time.Second
	// masterGrace is how long a master has to answer its welcome, or to come back after a restart.
	masterGrace = 2500 * time.Millisecond
)

// A Process names one that serves a game. It is never 0.
type Process uint64

// An Offer asks a process with some definitions to be a zone's master, and another than the last if it can.
// It returns the one that it has asked, or why it could ask none.
type Offer func(s *schema.Schema, zone wire.ZoneID, last Process) (Process, error)

// masters sees that a trusted room's zones have masters.
type masters struct {
	*room
	door *door

	posts   map[wire.ZoneID]*post
	checked wire.Epoch // the last record that tend has seen
	dueAt   time.Duration
}

// A post is a zone's need for a master.
type post struct {
	process  Process // the last to be offered it, or to have it
	since    time.Duration
	offerAt  time.Duration
	emptyAt  time.Duration // since when no player has needed it, or 0
	failures int
	lack     error // why it was last without one
}

// serving is what the host knows of a trusted master's seat.
type serving struct {
	process Process
	// tended is the last record that its game has dealt with.
	tended wire.Epoch
	worked time.Duration // on its longest recent frame
}

// confinement is what a trusted master has said that a player may see. It lasts for the player's stay in the zone.
type confinement struct {
	limit replica.View
	// vetted is set once a master has had the chance to say.
	vetted bool
}

// Trusted reports whether the room's masters are trusted ones.
func (h *Host) Trusted() bool { return h.trusted() }

func (r *room) trusted() bool { return r.ledger.Proposed.Trusted() }

// entrust gives an empty room the settings of the processes that serve it, and no player is master there again.
func (d *door) entrust(now time.Duration, v *Visitor) error {
	switch {
	case !v.Trusted && d.trusted():
		return wire.Errorf(wire.ErrRefused, "room %q belongs to trusted masters, and the server has not been started with --trusted %s", d.Name, d.Schema.Name)
	case !v.Trusted, d.trusted() && !d.empty():
		return nil
	case !d.empty():
		return wire.Errorf(journal.ErrUnavailable, "room %q is passing to trusted masters; try again", d.Name)
	case !d.trusted():
		d.ledger.Entrust()
	}
	if d.Settings != v.Settings || d.Keep != v.Keep {
		d.Settings, d.Keep, d.shape = v.Settings, v.Keep, shapeOf(v.Settings.Mode)
		d.zones.ticker.tick = d.Settings.TickAt(now)
		d.saver.needSnapshot()
	}
	return nil
}

// appoint makes a process's connection the master of a zone, if that still needs one.
func (ms *masters) appoint(now time.Duration, c *Conn, id wire.ZoneID) error {
	z, _ := ms.ledger.Proposed.Zone(id)
	if p := ms.posts[id]; p != nil && z.Master == 0 && ms.wanted(id) {
		if m := ms.ledger.Appoint(id); m != nil {
			p.process, p.since = c.process, now
			ms.door.mark(m.ID, c.keys.Conn)
			ms.door.await(m.Holder(), c)
			return nil
		}
	}
	return wire.Errorf(wire.ErrGone, "zone %d of room %q needs no master", id, ms.Name)
}

// wanted reports whether players keep a zone occupied, or wait to start there.
func (ms *masters) wanted(id wire.ZoneID) bool {
	z, _ := ms.ledger.Proposed.Zone(id)
	return z.Players > 0 || id == 0 && len(ms.door.knocks) > 0
}

func (ms *masters) deadline() time.Duration {
	if !ms.trusted() {
		return wire.Forever
	}
	return ms.dueAt
}

// tend offers the zones that lack a master, and lets go of the masters that lack players.
func (ms *masters) tend(now time.Duration) {
	state := &ms.ledger.Proposed
	if now < ms.dueAt && ms.checked == state.Epoch() || !ms.trusted() {
		return
	}
	ms.dueAt = wire.Forever
	for id := range state.Zones() {
		ms.post(id)
	}
	if ms.wanted(0) {
		ms.post(0)
	}
	for _, id := range slices.Sorted(maps.Keys(ms.posts)) {
		ms.dueAt = min(ms.dueAt, ms.tendPost(now, id, ms.posts[id]))
	}
	ms.checked = state.Epoch()
}

func (ms *masters) post(id wire.ZoneID) *post {
	if ms.posts[id] == nil {
		ms.posts[id] = new(post)
	}
	return ms.posts[id]
}

// tendPost returns when it next has something to do.
func (ms *masters) tendPost(now time.Duration, id wire.ZoneID, p *post) time.Duration {
	z, _ := ms.ledger.Proposed.Zone(id)
	if ms.wanted(id) {
		p.emptyAt = 0
	} else if p.emptyAt == 0 {
		p.emptyAt = max(now, 1)
	}
	switch {
	case z.Master != 0 && p.emptyAt == 0:
	case z.Master != 0 && now < p.emptyAt+lingerFor:
		return p.emptyAt + lingerFor
	case z.Master != 0:
		ms.door.unseat(z.Master, wire.Errorf(wire.ErrClosed, "zone %d of room %q has emptied", id, ms.Name))
		delete(ms.posts, id)
	case now < p.offerAt:
		return p.offerAt
	case p.emptyAt != 0:
		delete(ms.posts, id)
	default:
		ms.offer(now, id, p)
		return p.offerAt
	}
	return wire.Forever
}

func (ms *masters) offer(now time.Duration, id wire.ZoneID, p *post) {
	if process, err := ms.Offer(ms.Schema, id, p.process); err != nil {
		p.lack, p.offerAt = err, now+retryEvery
	} else if p.process, p.offerAt = process, now+offerFor; p.failures == 0 {
		p.lack = nil
	}
}

var (
	errFailing = wire.Errorf(wire.ErrRefused, "its master keeps failing; the log of the serving process says why")
	errUntaken = wire.Errorf(wire.ErrRefused, "no serving process has answered")
)

// failed has the next master of a seat's zone wait, and then be sought in another process.
func (ms *masters) failed(now time.Duration, s *seat) {
	p := ms.post(s.member.Zone)
	if now-p.since > healthyAfter {
		p.failures = 0
	}
	p.offerAt, p.lack = now+min(firstBackOff<<min(p.failures, 8), lastBackOff), errFailing
	p.failures++
}

// lack says why a zone has no master.
func (ms *masters) lack(id wire.ZoneID) error {
	return wire.Errorf(wire.ErrRefused, "zone %d of room %q has no master: %s", id, ms.Name, wire.Text(cmp.Or(ms.post(id).lack, errUntaken)))
}

// busy reports whether a master is about to come or go.
func (ms *masters) busy() bool {
	for id, p := range ms.posts {
		z, _ := ms.ledger.Proposed.Zone(id)
		s := ms.seats[z.Master]
		if z.Master == 0 && p.emptyAt == 0 && p.lack == nil || s != nil && (p.emptyAt != 0 || s.viewer.conn == nil || s.tended == 0) {
			return true
		}
	}
	return false
}

// trustedMaster returns a zone's, or nil.
func (r *room) trustedMaster(id wire.ZoneID) *seat {
	if !r.trusted() {
		return nil
	}
	return r.seats[r.master(id)]
}

// take acts on a note that only a trusted master may send.
func (ms *masters) take(now time.Duration, s *seat, n wire.Note) {
	switch n.Verb {
	case wire.Confine:
		if player := ms.seats[n.Member]; player != nil && player.member.Zone == s.member.Zone {
			player.limit = replica.ParseView([]byte(n.Text))
			player.viewer.aim()
		}
	case wire.Tended:
		s.tended = wire.Epoch(n.Number)
		for _, v := range s.viewer.zone.viewers {
			v.seat.vetted = v.seat.vetted || v.seat.member.Epoch <= s.tended
			v.aim()
		}
		ms.door.tendKnocks(now)
	case wire.Worked:
		s.worked = time.Duration(min(n.Number, wire.MaxMillis)) * time.Microsecond
	}
}

// aim tells a viewer's link what it may see.
func (v *viewer) aim() {
	sight, crowd := v.seat.sight(), len(v.zone.viewers)
	sight.Joining = crowd > smallRoom && v.joining()
	v.peer.SetSight(sight)
	v.peer.Ration(crowd)
}

func (s *seat) sight() replica.Sight {
	master := s.room.master(s.member.Zone) == s.id
	return replica.Sight{All: master, Withheld: s.room.trusted() && !master && !s.vetted, Limit: s.limit}
}

// tellSubject comes before a trusted master hears of a player.
func (v *viewer) tellSubject(id wire.MemberID, subject string) {
	if subject != "" && v.seat.member.Trusted() {
		v.peer.Link.Send(link.Control, wire.Note{Verb: wire.Subject, Member: id, Text: subject}.Marshal())
	}
}
