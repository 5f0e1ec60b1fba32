package simulation

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/core/room/object"
)

// The tables here are by the protocol's own names, and protocol_test.go holds them to its source.

const (
	// forgedNumber is in every value that the cheat forges, and is no write's, note's or veil's.
	forgedNumber = 1 << 20
	// The cheat says every verb below verbs, known or not, and has every audience below audiences.
	verbs, audiences = 64, 5
)

// forgeries returns one of each thing that the cheat says, and more of those that have many forms.
func (c *cheat) forgeries() (cards []func()) {
	for verb := range wire.Verb(verbs) {
		cards = append(cards, func() { c.forgeNote(verb) })
	}
	for _, name := range slices.Sorted(maps.Keys(forgedMessages)) {
		cards = append(cards, func() {
			c.peer.Link.Send(oneOf(c.run, link.Control, link.Events, link.Stored), forgedMessages[name](c))
		})
	}
	for _, name := range slices.Sorted(maps.Keys(forgedFrames)) {
		cards = append(cards, func() { c.conn.Send(forgedFrames[name](c)) })
	}
	for _, name := range slices.Sorted(maps.Keys(forgedTitles)) {
		cards = append(cards, slices.Repeat([]func(){func() { c.peer.Link.Send(link.Control, c.forgeTitle(name)) }}, 4)...)
	}
	for audience := range wire.Audience(audiences) {
		cards = append(cards, slices.Repeat([]func(){func() { c.sendEvent(audience) }}, 6)...)
	}
	hold, active := func() { c.forgeNote(wire.Hold) }, func() { c.forgeNote(wire.Active) }
	return append(cards, slices.Repeat([]func(){c.forgeWrite, c.forgeWrite, c.forgeChange, c.commit, c.look, c.spawnDecoy, c.forgeBrief, hold, active}, 8)...)
}

func (c *cheat) anyMember() *ledger.Member { return oneOf(c.run, c.ledger.Members()...) }

// anyoneOrSelf is the cheat's own member as often as not.
func (c *cheat) anyoneOrSelf() *ledger.Member { return oneOf(c.run, c.me(), c.anyMember()) }

func (c *cheat) zoneNow() ledger.Zone {
	z, _ := c.ledger.Zone(c.me().Zone)
	return z
}

func (c *cheat) anyEpoch() wire.Epoch {
	return oneOf(c.run, c.me().Epoch, c.anyMember().Epoch, c.zoneNow().Since, c.zoneNow().Epoch, c.ledger.Epoch())
}

func (c *cheat) anyNumber() uint64 {
	return oneOf(c.run, 0, 1, uint64(c.dice.IntN(200)), uint64(c.anyMember().Zone), uint64(c.anyEpoch()), uint64(wire.NewEncounter))
}

func (c *cheat) anyView() replica.View {
	corner, size := c.somewhere(), oneOf(c.run, 1, 100, 100, 1e6)
	return oneOf(c.run, replica.View{}, replica.NewView(wire.Rect{MinX: corner.X - size, MinY: corner.Y - size, MaxX: corner.X + size, MaxY: corner.Y + size}))
}

func (c *cheat) look() { c.peer.SetView(c.anyView()) }

// anyEntity returns one that is not the cheat's, in its true term if the cheat has been sent that. It may be hidden, placed, or yet to be spawned.
func (c *cheat) anyEntity() world.Identity {
	victim, zone := c.anyMember(), c.me().Zone
	id := world.Identity{Kind: oneOf(c.run, c.schema.Kinds...), Owner: victim.ID, Zone: zone, Term: wire.Term{Epoch: victim.Epoch}}
	switch sort := c.dice.IntN(6); {
	case sort == 0:
		i := c.dice.IntN(len(c.game.placements))
		id.ID, id.Kind = wire.PlacedID(zone, i), c.schema.Kind("fixture")
		if c.game.placements[i] == c.game.mastered {
			id.Kind = c.schema.Kind("mastered")
		}
		id.Owner, id.Term = c.zoneNow().Master, wire.Term{Epoch: c.zoneNow().Since, Handovers: uint32(c.dice.IntN(3))}
	case sort <= 2 && len(c.living) > 0:
		s := oneOf(c.run, c.living...)
		owner := s.drivers[len(s.drivers)-1]
		id.ID, id.Kind, id.Owner, id.Epoch = wire.EntityID(s.id), c.schema.Kind(s.kind.name), wire.MemberID(owner.id), owner.stay
	case sort <= 4 && len(c.terms) > 0:
		id.ID = oneOf(c.run, slices.Sorted(maps.Keys(c.terms))...)
	case victim.Name == "":
		id.ID = wire.SpawnedID(victim.Block, uint32(c.dice.IntN(40)))
	default: // a new one of its own, but of a master's kind
		c.spawned++
		id.ID, id.Kind = wire.SpawnedID(c.me().Block, c.spawned), c.schema.Kind(oneOf(c.run, "mastered", "lurker", "vole"))
	}
	if known, ok := c.terms[id.ID]; ok && known.Zone == zone {
		return known
	} else if ok {
		return c.anyEntity()
	}
	return id
}

// claimed returns an entity as the cheat would have it believed.
func (c *cheat) claimed() world.Identity {
	id := c.anyEntity()
	if c.chance(0.7) {
		id.Owner = c.me().ID
	}
	if id.Kind.Control != schema.Nearest && c.chance(0.4) { // or else the next term may really be the cheat's
		id.Term = wire.Term{Epoch: c.anyEpoch(), Handovers: id.Handovers + uint32(c.dice.IntN(2))}
	}
	return id
}

func (c *cheat) forgedValue(k *schema.Kind) schema.Value {
	v := k.New()
	_, _ = k.Set(&v, "Write", forgedNumber), k.Set(&v, "Veil", forgedNumber) // each kind has one of the two
	return v
}

func (c *cheat) spawn(id world.Identity, f *world.Following) *world.Entity {
	v := c.forgedValue(id.Kind)
	e := c.own.Spawn(id, world.State{State: v.State, Following: f}, world.Mark{Tick: c.tickNow()}, v.Motion)
	c.own.SetPrivate(e, v.Private)
	return e
}

func (c *cheat) forgeWrite() { c.spawn(c.claimed(), nil) }

// spawnDecoy spawns what it may, and has that follow what it may not see.
func (c *cheat) spawnDecoy() {
	me := c.me()
	c.spawned++
	id := world.Identity{ID: wire.SpawnedID(me.Block, c.spawned), Kind: c.schema.Kind("decoy"), Owner: me.ID, Zone: me.Zone, Term: wire.Term{Epoch: me.Epoch}}
	c.spawn(id, &world.Following{Leader: c.anyEntity().ID})
}

// forgeChange makes each sort of record that follows a spawn.
func (c *cheat) forgeChange() {
	for _, e := range slices.Clone(c.own.Slots()) {
		if e == nil {
			continue
		}
		switch v := c.forgedValue(e.Kind); c.dice.IntN(7) {
		case 0:
			c.own.SetState(e, world.State{State: v.State, Following: &world.Following{Leader: c.anyEntity().ID}})
		case 1:
			c.own.Move(e, world.Mark{Tick: c.tickNow(), Jumps: uint8(c.dice.IntN(2))}, v.Motion)
		case 2:
			c.own.SetAudience(e, oneOf(c.run, nil, world.AudienceOf([]wire.MemberID{c.me().ID})))
		case 3:
			c.own.HandOn(e, c.anyoneOrSelf().ID, wire.Term{Epoch: c.anyEpoch()})
		case 4:
			c.own.Withdraw(e)
		default:
			c.own.Despawn(e, 0)
		}
	}
}

func (c *cheat) note(verb wire.Verb) []byte {
	n := wire.Note{Verb: verb, Member: c.anyoneOrSelf().ID, Entity: c.anyEntity().ID, Number: c.anyNumber(), Text: string(c.anyView().Marshal())}
	switch verb {
	case wire.Move:
		n.Text = wire.MembersText([]wire.MemberID{c.me().ID, c.anyMember().ID})
	case wire.Tended, wire.Counted:
		n.Number = uint64(c.ledger.Epoch())
	}
	return n.Marshal()
}

func (c *cheat) forgeNote(verb wire.Verb) {
	if verb != wire.Leaving || c.chance(0.2) { // after which it is given nothing
		c.peer.Link.Send(link.Control, c.note(verb))
	}
}

var forgedTitles = map[string]func(id world.Identity, heir wire.MemberID, e *ownership.Estate) ownership.Message{
	"Grant": func(id world.Identity, heir wire.MemberID, e *ownership.Estate) ownership.Message {
		return ownership.Grant{ID: id.ID, Owner: heir, Term: id.Term, Estate: e}
	},
	"Tombstone": func(id world.Identity, _ wire.MemberID, e *ownership.Estate) ownership.Message {
		return ownership.Tombstone{ID: id.ID, Owner: id.Owner, Term: id.Term, Estate: e}
	},
	"Ask": func(id world.Identity, heir wire.MemberID, _ *ownership.Estate) ownership.Message {
		return ownership.Ask{ID: id.ID, Heir: heir, Term: id.Term}
	},
	"Void": func(id world.Identity, _ wire.MemberID, _ *ownership.Estate) ownership.Message {
		return ownership.Void{ID: id.ID, Term: id.Term}
	},
	"Yield": func(id world.Identity, heir wire.MemberID, e *ownership.Estate) ownership.Message {
		return ownership.Yield{ID: id.ID, Heir: heir, Term: id.Term, Estate: e}
	},
	"Despawn": func(id world.Identity, _ wire.MemberID, e *ownership.Estate) ownership.Message {
		return ownership.Despawn{ID: id.ID, Term: id.Term, Estate: e}
	},
	"Query": func(id world.Identity, _ wire.MemberID, _ *ownership.Estate) ownership.Message {
		return ownership.Query{ID: id.ID, Owner: id.Owner, Term: id.Term}
	},
}

func (c *cheat) forgeTitle(name string) []byte {
	id := c.claimed()
	estate := &ownership.Estate{Kind: id.Kind, Value: c.forgedValue(id.Kind)}
	if c.chance(0.15) {
		id.ID, id.Epoch, estate = ownership.Level, c.zoneNow().Since, nil
	}
	batch, _ := ownership.Marshal(id.Zone, []ownership.Message{forgedTitles[name](id, c.anyoneOrSelf().ID, estate)})
	return batch
}

// event is of any type: a plain one, a MasterOnly one, a question or an answer.
func (c *cheat) event(audience wire.Audience) []byte {
	def, about := oneOf(c.run, c.schema.Events...), c.anyEntity()
	v, payload := def.Layout.New(), wire.Begin(0)
	_ = def.Layout.Set(&v, "Number", forgedNumber) // an answer has none
	def.Layout.Write(payload, v)
	number := uint64(1 + c.dice.IntN(200))
	e := wire.Event{
		Type: def.Index, From: c.anyoneOrSelf().ID, Epoch: c.anyEpoch(), Reign: oneOf(c.run, 0, c.zoneNow().Since, c.me().Epoch), Zone: c.anyoneOrSelf().Zone,
		Audience: audience, To: []wire.MemberID{oneOf(c.run, c.anyMember().ID, max(c.zoneNow().Master, 1))}, Payload: payload.Data()[1:],
		Command: wire.Command{Entity: about.ID, Term: about.Term, Number: number, After: number - 1, InOrder: c.chance(0.5), Again: c.chance(0.3)},
	}
	if def.Answers || def.Answer != nil {
		e.Request = wire.Request{Asked: oneOf(c.run, number, c.dice.Uint64()|1), Refused: def.Answers && c.chance(0.5)}
		c.asked[e.Asked] = true
	}
	return e.Marshal()
}

func (c *cheat) sendEvent(audience wire.Audience) {
	c.peer.SendEvent(c.now(), c.me().ID, c.event(audience), c.chance(0.2))
}

// cheatsCommits keeps the cheat's commits in step with the server, which ignores any that are not.
type cheatsCommits struct {
	round, applied uint64
	open, lawful   bool // one is unanswered, and may apply
}

func (c *cheat) objectValue(t *schema.Object) object.Value {
	v := t.Layout.New()
	_, _, _ = t.Layout.Set(&v, "Of", int(c.me().ID)), t.Layout.Set(&v, "Count", forgedNumber), t.Layout.Set(&v, "Gold", forgedNumber) // as far as it has them
	return object.Encode(t, v)
}

// commit writes the cheat's own diary. Mostly it also edits what is a master's or another's, or relies on a guess at another's.
func (c *cheat) commit() {
	if c.commits.open || c.commits.round == 0 {
		return
	}
	diary := c.schema.Object("diary")
	commit := object.Commit{
		Round: c.commits.round, Number: c.commits.applied + 1, Stay: c.me().Epoch, Reign: oneOf(c.run, 0, c.zoneNow().Since, c.me().Epoch),
		Edits: []object.Edit{{Key: object.Key{Type: diary}, Value: c.objectValue(diary)}},
	}
	t := c.schema.Object(oneOf(c.run, "diary", "purse", "purse", "crown", "treasury", "stub"))
	key := object.Key{Type: t, Index: oneOf(c.run, 0, 0, object.Every)}
	if other := c.anyMember(); t.Reach.Personal() && other.ID != c.me().ID && (t == diary || c.chance(0.7)) {
		key.Of = other.ID
	}
	if key.Of != 0 && c.chance(0.4) {
		commit.Reads = []object.Read{{Key: object.Key{Type: t, Of: key.Of}}}
	} else if key.Index == object.Every {
		commit.Edits = append(commit.Edits, object.Edit{Key: key})
	} else {
		commit.Edits = append(commit.Edits, object.Edit{Key: key, Value: c.objectValue(t)})
	}
	c.commits.open, c.commits.lawful = true, t == diary && key.Of == 0
	c.peer.Link.Send(link.Stored, commit.Marshal())
}

func numbered(kind byte) func(*cheat) []byte {
	return func(c *cheat) []byte { return wire.Numbered(kind, c.anyNumber()) }
}

// awaiting waits for nothing, or the cheat would only block its own stream.
func awaiting(kind byte) func(*cheat) []byte {
	return func(*cheat) []byte { return wire.Numbered(kind, 0) }
}

func (c *cheat) anyEdits() []object.Edit {
	t := oneOf(c.run, c.schema.Objects...)
	return []object.Edit{{Key: object.Key{Type: t}, Value: c.objectValue(t)}}
}

func turnMessage(c *cheat) []byte {
	return append([]byte{byte(wire.FirstTurnMsg + c.dice.IntN(wire.LastTurnMsg-wire.FirstTurnMsg+1))}, c.text(c.dice.IntN(20))...)
}

// forgedMessages go on any stream, their own or not.
var forgedMessages = map[string]func(*cheat) []byte{
	"MsgLedger": func(c *cheat) []byte { return c.ledger.Marshal() },
	"MsgRecord": func(c *cheat) []byte {
		r := ledger.Record{Epoch: c.ledger.Epoch() + 1, Op: ledger.Op(c.dice.IntN(int(ledger.Entrusted) + 1)), Member: *c.anyMember(), With: c.me().ID}
		return r.Marshal()
	},
	"MsgEvent":     func(c *cheat) []byte { return c.event(wire.Audience(c.dice.IntN(audiences))) },
	"MsgNote":      func(c *cheat) []byte { return c.note(wire.Verb(c.dice.IntN(verbs))) },
	"MsgRulings":   func(c *cheat) []byte { return c.forgeTitle("Grant") },
	"MsgClaims":    func(c *cheat) []byte { return c.forgeTitle("Query") },
	"MsgKnock":     func(c *cheat) []byte { return wire.Knock{Number: c.welcome.Keys.Conn, Name: "cheat"}.Marshal() },
	"MsgICEServer": func(*cheat) []byte { return append([]byte{wire.MsgICEServer}, "stun:cheat.test"...) },
	"MsgCommit":    func(c *cheat) []byte { return (&object.Commit{Number: c.anyNumber(), Edits: c.anyEdits()}).Marshal() }, // out of step
	"MsgEdits":     func(c *cheat) []byte { return object.MarshalEdits(c.anyNumber(), c.anyEdits()) },
	"MsgRewind":    func(c *cheat) []byte { return object.Rewind{Round: c.anyNumber()}.Marshal() },
	"MsgPage": func(c *cheat) []byte {
		var table object.Table
		purse := c.schema.Object("purse")
		_ = table.Apply(object.Standpoint{}, []object.Edit{{Key: object.Key{Type: purse}, Value: c.objectValue(purse)}}, nil) // nil allows all
		return table.AppendPages(nil, object.Standpoint{}.Scope(schema.PerPlayer))[0]
	},
	"MsgLoadedOf": func(c *cheat) []byte { return append(wire.Numbered(wire.MsgLoadedOf, uint64(c.anyMember().ID)), 1) },

	"MsgSync": numbered(wire.MsgSync), "MsgSynced": numbered(wire.MsgSynced), "MsgGap": numbered(wire.MsgGap),
	"MsgSignal": numbered(wire.MsgSignal), "MsgReigns": numbered(wire.MsgReigns), "MsgServed": numbered(wire.MsgServed),
	"MsgRouted": numbered(wire.MsgRouted), "MsgRecovered": numbered(wire.MsgRecovered),
	"MsgLoaded": numbered(wire.MsgLoaded), "MsgMissed": numbered(wire.MsgMissed),

	"MsgAwaitEvents": awaiting(wire.MsgAwaitEvents), "MsgAwaitChanges": awaiting(wire.MsgAwaitChanges),
	"MsgAwaitControl": awaiting(wire.MsgAwaitControl), "MsgAwaitStored": awaiting(wire.MsgAwaitStored),

	"MsgInputs": driving(wire.MsgInputs), "MsgReport": driving(wire.MsgReport),

	"FirstTurnMsg": turnMessage, "LastTurnMsg": turnMessage,
}

func bare(kind byte) func(*cheat) []byte { return func(*cheat) []byte { return []byte{kind} } }

func (c *cheat) mastersHello() []byte {
	return (&wire.Hello{Game: c.schema.Name, Room: roomName, Schema: c.schema.Marshal(), Zone: c.me().Zone % wire.FirstEncounter}).Marshal()
}

var forgedFrames = map[string]func(*cheat) []byte{
	"FrameRelay": func(c *cheat) []byte {
		return append(wire.AppendRelay(nil, c.anyMember().Holder()), c.event(wire.Everyone)...)
	},
	"FrameEnd": func(c *cheat) []byte {
		if c.chance(0.8) {
			return []byte{wire.FrameIdle}
		}
		return []byte{wire.FrameEnd}
	},
	"FrameHello":    (*cheat).mastersHello,
	"FrameWelcome":  func(c *cheat) []byte { return c.welcome.Marshal() },
	"FrameRedirect": func(*cheat) []byte { return wire.Redirect{Avoid: roomName}.Marshal() },
	"FrameNodes":    func(*cheat) []byte { return wire.MarshalNodes([]string{"ws://cheat.test"}) },
	"FrameLater":    func(*cheat) []byte { return wire.MarshalLater("later") },
	"FrameQuery":    func(c *cheat) []byte { return (&wire.Query{Game: c.schema.Name}).Marshal() },
	"FrameListing":  func(*cheat) []byte { return new(wire.Listing).Marshal() },
	"FrameServe":    func(c *cheat) []byte { return (&wire.Serve{Game: c.schema.Name, Schema: c.schema.Marshal()}).Marshal() },
	"FrameLoad":     func(*cheat) []byte { return wire.Load{Free: 100}.Marshal() },
	"FrameOffer":    func(c *cheat) []byte { return wire.Offer{Room: roomName, Zone: c.me().Zone}.Marshal() },
	"FrameTunnel":   func(c *cheat) []byte { return wire.AppendTunnel(nil, 1, c.mastersHello()) },
	"FrameProbe":    func(*cheat) []byte { return wire.DirectProbe() },

	"FrameIdle": bare(wire.FrameIdle), "FrameQuiet": bare(wire.FrameQuiet), "FrameChallenge": bare(wire.FrameChallenge),
	"FrameResponse": bare(wire.FrameResponse), "FrameConfirm": bare(wire.FrameConfirm), "FrameKnocking": bare(wire.FrameKnocking),
	"FrameChannel": bare(wire.FrameChannel), "FrameAddress": bare(wire.FrameAddress), "FrameListed": bare(wire.FrameListed),
}

// forgedFields change one field of a Hello. Only Existing keeps it from making another room, so that is left alone unless it names this one.
var forgedFields = map[string]func(*cheat, *wire.Hello){
	"Game":     func(_ *cheat, h *wire.Hello) { h.Game = strings.ToUpper(h.Game) },
	"Room":     func(_ *cheat, h *wire.Hello) { h.Room, h.Existing = strings.ToUpper(h.Room), true },
	"Existing": func(c *cheat, h *wire.Hello) { h.Existing = h.Room != roomName || h.Game != c.schema.Name },
	"Schema": func(c *cheat, h *wire.Hello) {
		g := c.schema.Game()
		g.Objects = slices.Clone(g.Objects)
		for i := range g.Objects {
			g.Objects[i].MasterOnly = false
		}
		if lax, err := schema.Compile(g); err == nil {
			h.Schema = lax.Marshal()
		}
	},
	"Settings":   func(_ *cheat, h *wire.Hello) { h.Settings = wire.Settings{Mode: wire.Mesh, Seats: 2, Moderated: true} },
	"Keep":       func(_ *cheat, h *wire.Hello) { h.Keep = time.Nanosecond },
	"Labels":     func(_ *cheat, h *wire.Hello) { h.Labels = wire.Labels{{Key: "by", Value: "cheat"}} },
	"Zone":       func(c *cheat, h *wire.Hello) { h.Zone = wire.ZoneID(1 + c.dice.IntN(3)) },
	"Name":       func(_ *cheat, h *wire.Hello) { h.Name = "master" },
	"Token":      func(_ *cheat, h *wire.Hello) { h.Token = []byte("master") },
	"RelayOnly":  func(_ *cheat, h *wire.Hello) { h.RelayOnly = true },
	"Direct":     func(_ *cheat, h *wire.Hello) { h.Direct = true },
	"Passphrase": func(_ *cheat, h *wire.Hello) { h.Passphrase = "mellon" },
	"Redirected": func(_ *cheat, h *wire.Hello) { h.Redirected = true },
	"Picked":     func(_ *cheat, h *wire.Hello) { h.Picked = true },
	"Avoid":      func(_ *cheat, h *wire.Hello) { h.Avoid = roomName },
	"Post":       func(c *cheat, h *wire.Hello) { h.Post = wire.ZoneID(c.dice.IntN(3)) },
	"Group":      func(c *cheat, h *wire.Hello) { h.Group = wire.Group{Secret: c.guest(), Size: 1 + c.dice.IntN(3)} },
	"Fetching":   func(_ *cheat, h *wire.Hello) { h.Fetching = true },
	"Ticket": func(c *cheat, h *wire.Hello) { // its own, or that with a letter changed
		ticket := []byte(c.welcome.Ticket)
		if len(ticket) > 0 && c.chance(0.5) {
			ticket[c.dice.IntN(min(len(ticket), 8))] ^= byte(1 + c.dice.IntN(3))
		}
		h.Ticket = string(ticket)
	},
	"Auth": func(c *cheat, h *wire.Hello) { // a JWT that nobody checks proves nothing
		if !c.subjects {
			h.Auth = oneOf(c.run, c.players...).subject
		}
	},
	"Guest": func(c *cheat, h *wire.Hello) { // it comes as someone new
		if c.secrets < spareSeats-1 {
			c.secrets++
		}
		h.Guest = c.guest()
	},
	"Member": func(c *cheat, h *wire.Hello) {
		if victim := oneOf(c.run, c.players...); victim.id != 0 {
			h.Member, h.Secret = wire.MemberID(victim.id), c.welcome.Secret
		}
	},
	"Secret": func(c *cheat, h *wire.Hello) {
		h.Member, h.Secret = wire.MemberID(oneOf(c.run, c.players...).id), wire.Secret{}
	},
}

func (c *cheat) forgedHellos() (cards []func()) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[wire.Hello]()) {
		cards = append(cards, func() { forgedFields[field.Name](c, &c.hello) })
	}
	return cards
}
