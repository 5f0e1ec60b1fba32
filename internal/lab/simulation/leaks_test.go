package simulation

import (
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/core/room/object"
)

// All that reaches the cheat is decoded and judged. A frame, message or verb that is not named here is a leak until it is.

func (c *cheat) id() warren.MemberID { return warren.MemberID(c.welcome.Member) }

func (c *cheat) readable(err error) {
	if err != nil {
		c.broken(8, "the cheat cannot read what it was sent: %v", err)
	}
}

func (c *cheat) checkFrame(frame []byte) {
	switch kind := frame[0]; {
	case wire.IsPacket(frame):
		c.readPacket(frame)
	case kind == wire.FrameWelcome:
		w, err := wire.ParseWelcome(frame)
		c.readable(err)
		c.welcomed(w)
	case kind == wire.FrameEnd, kind == wire.FrameLater, kind == wire.FrameRedirect:
		c.log("the cheat is told: %q", frame)
		c.conn.Close()
		c.conn = nil
	case kind != wire.FrameIdle && kind != wire.FrameKnocking && kind != wire.FrameQuiet:
		c.failed(leak, "it is sent the frame %x", frame)
	}
}

func (c *cheat) readPacket(packet []byte) {
	if err := c.peer.Receive(c.now(), packet); err != nil && replica.Cause(err) == wire.DropMalformed {
		c.readable(err)
	}
	check := func(msg []byte) bool {
		c.checkMessage(msg)
		return true
	}
	c.peer.ReadControl(check)
	for l := c.peer.Link; l.Peek(link.Stored) != nil; l.Pop(link.Stored) {
		check(l.Peek(link.Stored))
	}
	c.peer.ReadEvents(check)
}

func (c *cheat) checkMessage(msg []byte) {
	var err error
	switch c.judges(leak, none); msg[0] {
	case wire.MsgSynced, wire.MsgServed, wire.MsgGap, wire.MsgRecovered, wire.MsgLoaded, wire.MsgMissed:
	case wire.MsgLedger:
		c.ledger, err = ledger.ParseState(msg)
	case wire.MsgRecord:
		var r ledger.Record
		if r, err = ledger.ParseRecord(msg); err == nil {
			_, err = c.ledger.Apply(r)
		}
	case wire.MsgNote:
		err = c.checkNote(msg)
	case wire.MsgRulings:
		err = c.checkRulings(msg)
	case wire.MsgEvent:
		err = c.checkEvent(msg)
	case wire.MsgReport:
		c.readBrief(c.now(), msg)
	case wire.MsgPage:
		err = c.checkPage(msg)
	case wire.MsgEdits:
		err = c.checkEdits(msg)
	case wire.MsgRewind:
		var r object.Rewind
		r, err = object.ParseRewind(msg)
		if r.Round > c.commits.round+1 && c.commits.round != 0 || c.commits.open && r.Refusal == nil && !c.commits.lawful && c.commits.round != 0 {
			c.failed(leak, "it is told whether its guess at another's object holds")
		}
		c.commits = cheatsCommits{round: r.Round, applied: r.Applied}
	default:
		if msg[0] < wire.FirstTurnMsg || msg[0] > wire.LastTurnMsg {
			c.failed(leak, "it is sent the message %x", msg)
		}
	}
	c.readable(err)
}

func (c *cheat) checkReplica(_ time.Duration, e *replica.Replica, _ replica.News) {
	if c.judges(leak, none); !c.visited[e.Zone] || len(e.Audience) > 0 {
		c.failed(leak, "it is sent entity %d of zone %d, with the audience %v", e.ID, e.Zone, e.Audience)
	}
	if c.terms[e.ID] = e.Identity; e.Gone || c.is(warren.MemberID(e.Owner)) {
		delete(c.terms, e.ID)
	}
	if e.Hidden {
		c.checkNamed(e.ID, e.Identity)
		return
	}
	if len(e.Private.Codes) > 0 {
		c.failed(leak, "it is sent the private fields of entity %d", e.ID)
	}
	if e.Kind.Input != nil && !e.Gone && e.Kind.Driver(e.State) == c.welcome.Member {
		c.takeReins(e.ID, e.Kind)
	}
	states := []schema.Part{e.State}
	if recent := e.TakeRecent(); recent != nil {
		for _, earlier := range recent.States {
			states = append(states, earlier.State)
		}
	}
	for _, state := range states {
		c.checkValues(e.ID, e.Kind, state, e.Codes(len(e.Samples)-1))
	}
}

// checkValues demands that the cheat may see an entity as it is sent.
func (c *cheat) checkValues(id wire.EntityID, k *schema.Kind, state schema.Part, motion []uint64) {
	s := c.shades[warren.EntityID(id)]
	if s == nil {
		return
	}
	number, _ := k.State.Get(state, "Veil").(int64)
	x, y, _ := k.Locate(motion)
	c.tell(s.id, "    entity %d: the cheat is sent veil %d at %v, %v", id, number, x, y)
	if number == forgedNumber || !s.veils[number].admits(c.id()) {
		s.blame(leak, "member %d is sent it with veil %d of %+v", c.id(), number, s.veils)
	}
	s.checkConfined(c.id(), warren.Vec2{X: x, Y: y})
}

// checkNamed demands that the cheat is not told of a shade that it has never been shown.
func (c *cheat) checkNamed(id wire.EntityID, in any) {
	if s := c.shades[warren.EntityID(id)]; s != nil && !slices.ContainsFunc(s.veils, func(v veil) bool { return v.admits(c.id()) }) {
		s.blame(leak, "member %d is told of it in %T %+v", c.id(), in, in)
	}
}

func (c *cheat) checkRulings(msg []byte) error {
	_, rulings, err := ownership.Parse(msg, c.schema)
	for _, m := range rulings {
		var estate *ownership.Estate
		switch m := m.(type) {
		case ownership.Void:
			continue // it only repeats what the cheat said
		case ownership.Grant:
			estate = m.Estate
			if m.Owner == c.welcome.Member && (m.ID == ownership.Level || estate != nil && estate.Kind.Control != schema.Nearest && estate.Kind.Name != "decoy") {
				c.failed(forgery, "it is granted entity %d", m.ID)
			}
			delete(c.terms, m.ID)
		case ownership.Tombstone:
			estate = m.Estate
		}
		if c.checkNamed(ownership.About(m), m); estate != nil {
			c.checkValues(ownership.About(m), estate.Kind, estate.Value.State, estate.Value.Motion.Codes)
		}
	}
	return err
}

func (c *cheat) checkNote(msg []byte) error {
	n, err := wire.ParseNote(msg)
	switch n.Verb {
	case wire.Done, wire.Ready, wire.Limited, wire.Full, wire.HoldGone:
	case wire.Held, wire.HeldBy:
		c.checkNamed(n.Entity, n)
	case wire.Violated:
		if !c.is(warren.MemberID(n.Member)) {
			c.checkNamed(n.Entity, n)
		}
	case wire.Invited:
		if !c.is(warren.MemberID(n.Member)) {
			c.failed(leak, "it is sent %+v", n)
		}
	default:
		c.failed(leak, "it is sent %+v", n)
	}
	return err
}

// checkEvent demands that an event, a command, a request or an answer was meant for the cheat.
func (c *cheat) checkEvent(msg []byte) error {
	e, err := wire.ParseEvent(msg)
	if err != nil || c.is(warren.MemberID(e.From)) {
		return err
	}
	def, meant := c.schema.Events[e.Type], false
	switch {
	case e.Audience == wire.Returned:
		meant = true // it has only the number of the cheat's own command
	case def.Answers:
		meant = c.asked[e.Asked]
	case def.Answer == nil && e.Audience != wire.Owner: // nobody asks it anything, and it owns no beast
		var r bits.Reader
		v := def.Layout.New()
		r.Reset(e.Payload)
		def.Layout.Read(&r, &v)
		by, _ := def.Layout.Get(v, "By").(int64)
		number, _ := def.Layout.Get(v, "Number").(int64)
		sender := c.players[by]
		s := map[string]*series{"letter": &sender.letters, "decree": &sender.letters, "cue": &sender.cues, "shout": &sender.shouted}[def.Name]
		post := s.sent[number]
		meant = post.toZone && c.visited[e.Zone] || !post.toZone && post.allowed(&player{id: c.id()})
	}
	if !meant {
		c.failed(leak, "it is sent a %s that is not for it: %+v", def.Name, e)
	}
	return nil
}

func (c *cheat) checkPage(msg []byte) error {
	shelves := object.Shelves{}
	err := shelves.ReadPage(msg, c.schema)
	for _, t := range c.schema.Objects {
		for index, v := range shelves[t.Index].All() {
			c.checkObject(object.Edit{Key: object.Key{Type: t, Index: index}, Value: v})
		}
	}
	return err
}

func (c *cheat) checkEdits(msg []byte) error {
	number, edits, err := object.ParseEdits(msg, c.schema)
	for _, e := range edits {
		c.checkObject(e)
	}
	if number != 0 {
		if !c.commits.open || !c.commits.lawful {
			c.failed(forgery, "its commit has applied: %+v", edits)
		}
		c.commits.applied, c.commits.open = number, false
	}
	return err
}

// checkObject demands that an object is the room's, the cheat's own, or of a zone that it has been in. Each says whose it is.
func (c *cheat) checkObject(e object.Edit) {
	if e.Type.Reach == schema.RoomWide || e.Value == "" && e.Of == 0 {
		return
	}
	v := e.Type.Layout.New()
	e.Value.Decode(e.Type, &v)
	of, _ := e.Type.Layout.Get(v, "Of").(int64)
	if e.Of != 0 || e.Type.Reach.Personal() && of != int64(c.id()) || e.Type.Reach == schema.PerZone && !c.visited[wire.ZoneID(of)] {
		c.failed(leak, "member %d is sent the %s of %d", c.id(), e.Type.Name, of)
	}
}
