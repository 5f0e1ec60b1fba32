package client

import (
	"slices"

	"github.com/warren/warren/internal/core/entity/drive"
	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// An agenda holds what the game can see already and has yet to be told, and how
// far the telling has got. So after a handler's panic Announce can go over it again, and tell nothing twice.
type agenda struct {
	scene  *member.Scene
	roster *roster
	stay   *member.Stay

	news       member.News
	local      []member.Announcement // of the game's own doing, taken from the scene for this Update
	turns      [][]byte              // for the Lockstep; nil stands for a loss
	unanswered []*ask
	misses     []drive.Miss
	entered    bool // a new zone

	announcing   bool
	told, passed int // Announce has begun on so many items, and passed so many in this call

	// The game was last told these.
	master     wire.MemberID
	party      []wire.MemberID
	warnedFast []string // kinds

	updated, updating bool // the first Update is over, and one is under way
	catchingUp        bool // what is being announced is not news
	left              bool // the game knows that the room is over, and is told only of despawns
}

// due steps to the next item, and reports whether it has yet to be announced.
func (a *agenda) due() bool {
	a.passed++
	fresh := a.passed > a.told
	a.told = max(a.told, a.passed)
	return fresh
}

// tells is due for an item that means nothing once the game has left. Nothing in the first Update is news.
func (a *agenda) tells(catchingUp bool) bool {
	a.catchingUp = catchingUp || !a.updated
	return a.due() && !a.left
}

func (a *agenda) entering() bool { return a.entered || !a.updated }

func (a *agenda) busy() bool { return len(a.news.Notices) > 0 || a.announcing }

// takeLocal adds what the game has done so far to this Update. What it does after that waits for the next.
func (a *agenda) takeLocal() {
	due := &a.scene.Due
	a.local, due.Local = append(a.local, due.Local...), ring.Emptied(due.Local)
}

// leavesAfterEvents reports whether a notice is of a member who has left, is not back, and has events in this Update.
func (a *agenda) leavesAfterEvents(i int) bool {
	n, later := a.news.Notices[i], a.news.Notices[i+1:]
	return n.Op == ledger.Left &&
		slices.ContainsFunc(a.news.Deliveries, func(d member.Delivery) bool { return d.From == n.Member.ID }) &&
		!slices.ContainsFunc(later, func(l member.Notice) bool { return l.Member.ID == n.Member.ID })
}

// passTurns hands a Lockstep, if there is one, the messages that have come.
func (a *agenda) passTurns(to Lockstep) {
	for _, msg := range a.turns {
		switch {
		case to == nil:
		case msg == nil:
			to.Restart()
		default:
			to.Receive(msg)
		}
	}
	a.turns = ring.Emptied(a.turns)
}

func (a *agenda) end() {
	n := &a.news
	n.Notices, n.Deliveries, n.Notes, n.Knocks = ring.Emptied(n.Notices), ring.Emptied(n.Deliveries), nil, nil
	a.local, a.entered, a.announcing, a.told = ring.Emptied(a.local), false, false, 0
	a.updated, a.updating, a.catchingUp = true, false, false
}

func (a *agenda) announceMember(l Listener, n member.Notice) {
	if !a.due() {
		return
	}
	a.roster.apply(n)
	if isPresence := n.Op <= ledger.Moved; isPresence && !a.left {
		a.catchingUp = n.CatchingUp || !a.updated
		l.Member(n.Member, n.Op)
	}
}

func (a *agenda) announceZone(l Listener, match Lockstep) {
	if a.due() && a.entered && match != nil {
		match.Entered()
	}
	if a.tells(true) {
		a.master = 0
		l.Enter()
	}
	if a.due() {
		a.takeLocal() // what Enter has placed is announced with the rest of the zone
	}
}

func (a *agenda) announceRoles(l Listener) {
	a.catchingUp = a.entering()
	if a.stay.Master != a.master && !a.left {
		a.master = a.stay.Master
		l.Master()
	}
	notices := a.news.Notices
	if len(notices) == 0 || a.left {
		return
	}
	a.catchingUp = !a.updated || notices[len(notices)-1].CatchingUp
	if party := a.roster.partyOf(a.roster.me); !slices.Equal(party, a.party) {
		a.party = party
		l.Party()
	}
}

func (a *agenda) announceObjects(l Listener, changes []objectChange) {
	for _, c := range changes {
		if a.tells(c.catchingUp) {
			l.Object(c.Key, c.old, c.now)
		}
	}
}

func (a *agenda) announceEntities(l Listener, list []member.Announcement) {
	for _, item := range list {
		if a.due() {
			a.announceEntity(l, item)
		}
	}
}

func (a *agenda) announceEntity(l Listener, item member.Announcement) {
	a.catchingUp = item.CatchingUp || a.entering()
	if !a.left || item.What == member.Despawned {
		a.scene.Announce(item, l)
	}
}
