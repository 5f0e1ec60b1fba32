package simulation

import (
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/entity/drive"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A joyride is the cheat's driving. It has the real predictor, so that its inputs are read, but gives that a clock of its own.
type joyride struct {
	entity    wire.EntityID
	hands     *drive.Hands
	predictor *drive.Predictor
	skew      time.Duration
}

// readBrief demands that a report is of a cart that the cheat has been given.
func (c *cheat) readBrief(_ time.Duration, msg []byte) {
	m, err := drive.Open(msg)
	c.readable(err)
	h := c.carts[warren.EntityID(m.Entity)]
	if c.judges(leak, none); m.Type != wire.MsgReport || h == nil || !h.cheated {
		c.failed(leak, "it is sent %+v", m)
	}
	if c.joyride.entity == m.Entity {
		c.readable(c.joyride.predictor.Read(c.now(), m.Member, m.Body))
	}
}

// takeReins is given each entity that the cheat is sent as its to drive.
func (c *cheat) takeReins(id wire.EntityID, k *schema.Kind) {
	if j := &c.joyride; id != j.entity {
		j.entity, j.hands = id, drive.NewHands(k.Input, drive.GridOf(c.welcome.Settings, cartRate))
		j.predictor = drive.NewPredictor(c.schema, id, k, c.welcome.Member, j.hands)
	}
}

// joy is one frame of running ahead, pressing everything and claiming to draw the distant past.
func (c *cheat) joy() {
	j := &c.joyride
	if j.predictor == nil {
		return
	}
	if j.skew += c.upTo(10 * time.Millisecond); c.every(2 * time.Second) {
		j.skew = -c.upTo(time.Second)
	}
	in := c.schema.Kind("coach").Input
	v, now := in.Layout.New(), c.now()+j.skew
	_, _, _ = in.Layout.Set(&v, "Move.X", 1), in.Layout.Set(&v, "Honk", true), in.Layout.Set(&v, "Fire", c.chance(0.1)) // it has them all
	j.hands.Give(v, now-c.upTo(5*time.Second))
	_, _, err := j.predictor.Correct(now, nil)
	c.readable(err)
	for j.predictor.Advance(now, true); j.predictor.Next() != nil; j.predictor.End(nil) {
		if c.chance(0.1) {
			k := oneOf(c.run, c.schema.Kinds...)
			v := k.New()
			j.predictor.Spawn(k, &v)
		}
	}
	c.peer.Link.SendBrief(c.now(), (&drive.Envelope{Type: wire.MsgInputs, Entity: j.entity, Body: j.predictor.Inputs()}).Append(nil), c.now())
}

// driving forges inputs or a report for any cart: its own last inputs, or those with a byte changed.
func driving(kind byte) func(*cheat) []byte {
	return func(c *cheat) []byte {
		m := drive.Envelope{Type: kind, Entity: c.anyEntity().ID, Member: c.anyMember().ID, Body: []byte(c.text(20))}
		if ids := sortedIDs(c.carts); len(ids) > 0 {
			m.Entity = wire.EntityID(oneOf(c.run, ids[max(len(ids)-8, 0):]...))
		}
		if c.joyride.predictor != nil {
			m.Body = slices.Clone(c.joyride.predictor.Inputs())
			m.Body[c.dice.IntN(len(m.Body))] ^= byte(c.dice.IntN(2) << c.dice.IntN(8))
		}
		return m.Append(nil)
	}
}

func (c *cheat) forgeBrief() {
	c.peer.Link.SendBrief(c.now(), driving(oneOf[byte](c.run, wire.MsgInputs, wire.MsgInputs, wire.MsgReport))(c), c.now())
}
