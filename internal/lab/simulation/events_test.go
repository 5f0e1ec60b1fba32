package simulation

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// carriedWithin is how long an event may take while nothing is in its way. It may queue behind a burst.
	carriedWithin = 6 * time.Second
	// reignGrace is how long a replaced master's events still count.
	reignGrace = 30 * time.Second
)

// A note is an event that says which of its sender's it is.
type note struct {
	By     int // its sender's place among the players, since a ticket gives two the same ID
	Number int
	About  warren.EntityID // one of the sender's mobs, or zero
	Load   string
}

// A posting is a note as it was sent.
type posting struct {
	note
	sending
	owed    []*player // its receivers, as far as the sender knew
	beside  []*player // those of them whom it knew to be in its zone
	toZone  bool
	ruled   *life // by its sender, if it is a decree
	allowed func(*player) bool
}

// A series is one sender's events that keep their order among themselves.
type series struct {
	name string
	by   *player
	sent []posting
	next map[*player]int // the first that may still come to each receiver
}

// A correspondent is the part of a player that deals in events.
type correspondent struct {
	letters, cues, shouted series

	shouts    map[[2]int]bool
	decreedIn wire.Epoch // a receiver may have to hear of this before it takes the last decree
	gaps      []time.Duration
}

func (p *player) watchEvents() {
	p.letters = series{name: "letter", by: p, next: map[*player]int{}}
	p.cues = series{name: "cue", by: p, next: map[*player]int{}}
	p.shouts = map[[2]int]bool{}
	p.game.cues.On(p.room, unlessCheats(p, p.checkCue))
	p.game.letters.On(p.room, unlessCheats(p, p.checkLetter))
	p.game.decrees.On(p.room, p.checkLetter)
	p.game.shouts.On(p.room, unlessCheats(p, p.checkShout))
	p.room.OnGap(func() {
		if p.gaps = append(p.gaps, p.now()); p.mesh() || len(p.gaps) > len(p.kills) {
			p.broken(4, "member %d was told of a gap, though no queue was near full and no hub has restarted", p.id)
		}
	})
}

// playEvents is one frame of sending.
func (p *player) playEvents() {
	if p.every(time.Second / 4) {
		p.postLetter(oneOf(p.run, 0, 0, 10, 10, 100, 1500))
	}
	if p.every(time.Second / 2) {
		p.post(p.game.shouts, &p.shouted, p.dice.IntN(900))
	}
	if p.every(time.Second) {
		p.post(p.game.cues, &p.cues, oneOf(p.run, 0, 0, 100))
	}
	if p.every(2 * time.Second) {
		p.decree()
	}
	if p.every(3 * time.Minute) {
		p.log("member %d sends 1,000 letters", p.id)
		for range 1000 {
			p.postLetter(0)
		}
	}
	if p.every(3 * time.Minute) {
		p.log("member %d sends a long letter", p.id)
		p.postLetter(p.dice.IntN(100_000))
	}
}

func (p *player) postLetter(size int) { p.post(p.game.letters, &p.letters, size) }

func (p *player) decree() {
	if p.room.Master() == p.id {
		p.post(p.game.decrees, &p.letters, 0)
		p.letters.sent[len(p.letters.sent)-1].ruled, p.decreedIn = p.life, p.ledger.Epoch()
	} else if err := p.game.decrees.Send(p.room, warren.ToAll(), note{}); !errors.Is(err, warren.ErrRefused) && p.entry != nil {
		p.broken(4, "member %d, who is not master, sent a decree: %v", p.id, err)
	}
}

func (p *player) post(event *warren.Event[note], s *series, size int) {
	post := posting{sending: p.sending(), note: note{By: p.index, Number: len(s.sent), Load: p.text(size)}}
	if len(p.puppets) > 0 {
		post.About = p.puppets[len(p.puppets)-1].id
	}
	members, zone := p.room.Members(), p.zone
	if len(members) == 0 { // a trusted master's last player has left
		members = []warren.Member{{ID: p.id}}
	}
	named := []warren.MemberID{oneOf(p.run, members...).ID, oneOf(p.run, members...).ID}
	var to warren.Target
	switch p.dice.IntN(4) {
	case 0:
		to, post.allowed = warren.ToAll(), func(*player) bool { return true }
	case 1:
		to, post.allowed = warren.ToOthers(), func(q *player) bool { return q != p }
	case 2:
		to, post.allowed = warren.ToZone(), func(q *player) bool { return q.zone == zone || q.moves.since(post.at) }
		post.toZone = true
	default:
		to, post.allowed = warren.To(named...), func(q *player) bool { return slices.Contains(named, q.id) }
	}
	for _, m := range members {
		if p.cheat.is(m.ID) || p.serves && m.ID == p.id {
			continue
		}
		q := p.player(m.ID)
		if !p.knows(q) || post.toZone && m.Zone != zone || !post.toZone && !post.allowed(q) {
			continue
		}
		if post.owed = append(post.owed, q); m.Zone == zone && p.knowsWhere(q) {
			post.beside = append(post.beside, q)
		}
	}
	p.accepted("Send", event.Send(p.room, to, post.note))
	s.sent = append(s.sent, post)
}

// checkNote demands that an event is one that was sent, and to this member.
func (p *player) checkNote(m warren.Message[note], sent []posting) {
	n := m.Value.Number
	if p.players[m.Value.By].id != m.From || n < 0 || n >= len(sent) || sent[n].note != m.Value || !sent[n].allowed(p) {
		p.broken(4, "member %d got a note %d from member %d that was not sent so, or not to it", p.id, n, m.From)
	}
	p.record(m.Value.By, n)
}

func (p *player) checkShout(m warren.Message[note]) {
	sender, key := p.players[m.Value.By], [2]int{m.Value.By, m.Value.Number}
	if p.checkNote(m, sender.shouted.sent); p.shouts[key] {
		p.broken(4, "member %d got shout %d from member %d twice", p.id, m.Value.Number, m.From)
	}
	p.shouts[key] = true
	p.checkSpawnCameFirst("shout", sender, &sender.shouted.sent[m.Value.Number])
}

func (p *player) checkLetter(m warren.Message[note]) {
	p.checkReliable(m, &p.players[m.Value.By].letters)
}

func (p *player) checkCue(m warren.Message[note]) {
	p.checkOnTime(p.checkReliable(m, &p.players[m.Value.By].cues))
}

// checkReliable demands that an event is the next of its series, and comes after what its sender did earlier.
func (p *player) checkReliable(m warren.Message[note], s *series) *posting {
	n := m.Value.Number
	if p.checkNote(m, s.sent); n < s.next[p] {
		p.broken(4, "member %d got %s %d from member %d after number %d", p.id, s.name, n, m.From, s.next[p]-1)
	}
	p.checkNoneMissed(s, n)
	post := &s.sent[n]
	if s.next[p] = n + 1; slices.Contains(post.owed, p) {
		p.judges(letterArrives, p.mayMiss(s.by, post))
	}
	p.checkSpawnCameFirst(s.name, s.by, post)
	p.checkEarlier(post.sending, s.name, 0, true, changedZone.when(!slices.Contains(post.beside, p)))
	return post
}

// checkSpawnCameFirst demands that an event finds the mob that its sender had spawned last.
func (p *player) checkSpawnCameFirst(what string, sender *player, post *posting) {
	m := p.mobs[post.About]
	if m == nil || !slices.Contains(post.beside, p) {
		return
	}
	why := cmp.Or(
		entityGone.when(m.despawned()),
		senderGone.when(sender.gone || sender.entry == nil),
		changedZone.when(p.moves.since(post.at) || sender.moves.since(post.at)),
	)
	if _, ok := m.kind.Get(p.room, m.id); p.judges(spawnComesFirst, why) && !ok {
		m.blame(spawnComesFirst, "%s %d from member %d, sent at %.3fs, reached member %d first", what, post.Number, sender.id, post.at.Seconds(), p.id)
	}
}

// checkNoneMissed demands an excuse for each event of a series before a number that has not come.
func (p *player) checkNoneMissed(s *series, before int) {
	for sender := s.by; s.next[p] < before; s.next[p]++ {
		post := &s.sent[s.next[p]]
		if slices.Contains(post.owed, p) && p.judges(letterArrives, p.mayMiss(sender, post)) {
			p.failed(letterArrives, "member %d never got %s %d, which member %d sent at %.3fs; to its zone: %v, as master: %v",
				p.id, s.name, post.Number, sender.id, post.at.Seconds(), post.toZone, post.ruled != nil)
		}
	}
}

func (p *player) checkAllCame(sender *player) {
	p.checkNoneMissed(&sender.letters, len(sender.letters.sent))
	p.checkNoneMissed(&sender.cues, len(sender.cues.sent))
}

// mayMiss returns why a letter need not reach the player, if something came in its way before it was due.
func (p *player) mayMiss(sender *player, post *posting) excuse {
	due := min(p.now(), reachedBy(carriedWithin, post.at, sender, p))
	left := func(q *player) bool { return q.unseated.during(post.at, due) }
	return cmp.Or(
		receiverGone.when(left(p)),
		senderGone.when(left(sender)),
		changedZone.when(post.toZone && (!slices.Contains(post.beside, p) || p.moves.during(post.at, due) || sender.moves.during(post.at, due))),
		reignOver.when(post.ruled != nil && (post.ruled.over && post.ruled.endedAt <= due || due > sender.deposedAt(post.at)+reignGrace)),
		hubRestarted.when(p.hadGap(sender, post.at, due)),
	)
}

// deposedAt returns the end of the last time as master that the player had heard of by a time, in the zone where its game then was.
func (p *player) deposedAt(t time.Duration) (end time.Duration) {
	for _, behind := range slices.Concat(p.lost, p.moves) {
		if behind.from <= t && t < behind.to {
			t = behind.from - 1
		}
	}
	for _, reign := range p.master {
		if reign.from <= t {
			end = reign.to
		}
	}
	return end
}

// hadGap reports whether a hub ended while a letter was on its way, and the player has been told.
// A sender that has yet to learn of the end still sends to that hub.
func (p *player) hadGap(sender *player, sent, due time.Duration) bool {
	for _, killed := range p.kills {
		told := len(p.gaps) > 0 && p.gaps[len(p.gaps)-1] > killed
		if told && killed <= due && sent < clearFor(1, killed, sender.trouble) {
			return true
		}
	}
	return false
}

// checkAllLetters settles, on a healed network, every letter that has not come.
func (r *run) checkAllLetters() {
	for _, p := range r.players {
		for _, sender := range r.players {
			p.checkAllCame(sender)
		}
	}
}
