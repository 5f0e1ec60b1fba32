package drive

import (
	"bytes"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Predictor is a driver's end of one entity that another member owns.
// This file has what it hears and says, and rounds.go how it runs steps.
type Predictor struct {
	// Cast is as predicted so far. It has no bodies until the first correction.
	Cast
	// Ended has the bodies that steps have despawned, for the caller to take.
	Ended []Body

	rules
	schema *schema.Schema
	root   Body // only its ID and its kind
	me     wire.MemberID
	hands  *Hands
	lead   lead

	// history has the steps from confirmed, which the owner has reported, to newest.
	history           []entry
	confirmed, newest uint64
	lost              bool // it is too far ahead of the last report to go on
	claims            claims
	ids, idsEnd       wire.EntityID
	rounds

	owner      wire.MemberID // who sent the last report
	serial     uint8
	heardAt    time.Duration
	correction report // if it corrects, it has yet to be taken
	way        time.Duration

	sentAt time.Duration
	sent   uint64 // the newest index in the last packet
	urgent bool

	r bits.Reader
	w bits.Writer
}

// An entry is one step that has been run.
type entry struct {
	index uint64
	input input
	lead  time.Duration
	cast  []byte // after it
}

// NewPredictor returns one that takes its inputs from hands.
func NewPredictor(s *schema.Schema, id wire.EntityID, kind *schema.Kind, me wire.MemberID, hands *Hands) *Predictor {
	p := &Predictor{rules: hands.rules, schema: s, root: Body{ID: id, Kind: kind}, me: me, hands: hands, urgent: true}
	p.history = make([]entry, p.grid.steps(horizon)+2)
	return p
}

func (p *Predictor) entry(index uint64) *entry { return &p.history[index%uint64(len(p.history))] }

func (p *Predictor) started() bool { return len(p.Bodies) > 0 }

// remembers reports whether a step is in the history.
func (p *Predictor) remembers(index uint64) bool {
	return p.started() && index <= p.newest && p.entry(index).index == index
}

// Read takes the body of a MsgReport from the entity's owner.
func (p *Predictor) Read(now time.Duration, from wire.MemberID, body []byte) error {
	m, err := parseReport(&p.r, body)
	p.r.Reset(nil)
	if err != nil || from == p.owner && int8(m.serial-p.serial) <= 0 && now-p.heardAt < horizon/2 {
		return err
	}
	p.owner, p.serial, p.heardAt = from, m.serial, now
	if m.corrects {
		m.cast = append(p.correction.cast[:0], m.cast...)
		p.correction, p.way = m, now-p.grid.At(m.index)
	} else {
		m.index = wire.Expand(m.index, 16, p.newest)
	}
	if !p.remembers(m.index) {
		return nil
	}
	if m.timed {
		p.lead.observe(now, p.entry(m.index).lead, m.slack)
	}
	if !p.correction.corrects {
		p.confirmed = max(p.confirmed, m.index)
	}
	return nil
}

// Correct takes the last correction that has come. If the prediction does not bear that out,
// it returns where they differ and reports true, and the steps up to the present are to be run again.
func (p *Predictor) Correct(now time.Duration, misses []Miss) (_ []Miss, replays bool, err error) {
	m := &p.correction
	if !m.corrects {
		return misses, false, nil
	}
	if m.corrects, p.urgent = false, true; m.idsEnd != p.idsEnd || m.ids > p.ids {
		p.ids, p.idsEnd = m.ids, m.idsEnd
	}
	e, known := p.entry(m.index), m.session == p.hands.session && p.remembers(m.index)
	if known && bytes.Equal(e.cast, m.cast) {
		p.confirmed = m.index
		return misses, false, nil
	}
	actual, err := parseCast(m.cast, p.schema, p.root, p.me)
	if err != nil {
		return misses, false, err
	}
	if !p.started() {
		p.lead = leadOf(now, p.way)
	}
	p.hands.follow(m.session, &actual.Presses)
	if known {
		predicted, _ := parseCast(e.cast, p.schema, p.root, p.me) // which this end wrote
		misses = compare(misses, &predicted, &actual)
	} else {
		for i := range p.history {
			p.history[i].index = 0
		}
		p.rest(&e.input, m.idle)
		e.index, e.lead, e.input.wanted, p.newest, p.claims = m.index, p.lead.mark(), p.hands.wanted, m.index, nil
	}
	for i := range p.claims {
		p.claims[i].used = actual.Find(p.claims[i].id) != nil
	}
	e.cast = append(e.cast[:0], m.cast...)
	p.Cast, p.confirmed = actual, m.index
	p.rounds = rounds{index: m.index, until: p.newest, fraction: p.fraction, changedAt: p.newest, step: p.step}
	if !known {
		p.Advance(now, false)
	}
	return misses, true, nil
}

const (
	// sendEvery is for a path that loses nothing. On any other each step is sent at once.
	sendEvery = 30 * time.Millisecond
	// A driver that gives no input says what it has every heartbeat, and one that cannot go on asks every askEvery.
	heartbeat = 250 * time.Millisecond
	askEvery  = 100 * time.Millisecond
)

// Packet returns the body of a MsgInputs if one is due, or else nil. It is good until the next call.
func (p *Predictor) Packet(now time.Duration, lossy bool) []byte {
	wait := heartbeat
	switch {
	case p.urgent:
		wait = 0
	case !p.started() || p.lost:
		wait = askEvery
	case p.newest == p.sent:
	case p.entry(p.newest).input.idle > p.newest-p.confirmed:
	case lossy:
		wait = 0
	default:
		wait = sendEvery
	}
	if now-p.sentAt < wait {
		return nil
	}
	p.sentAt, p.sent, p.urgent = now, p.newest, false
	return p.Inputs()
}

// Inputs is Packet whether or not one is due.
func (p *Predictor) Inputs() []byte {
	w := &p.w
	if w.Reset(); !p.started() {
		w.Uint(0, 16)
		w.Golomb(0, 16)
		return w.Data()
	}
	last := p.entry(p.newest)
	w.Uint(uint64(p.hands.session), 16)
	w.Golomb(p.newest, 16)
	w.Bool(p.lost)
	w.Uint(uint64(checksum(last.cast, p.idsEnd)), 32)
	for i := range p.def.Presses {
		w.Golomb(uint64(last.input.wanted[i]), 4)
	}
	p.writeClaims()
	var later *input
	end := w.Len()
	for index := p.newest; index > p.confirmed; index-- {
		in := &p.entry(index).input
		w.Bool(true)
		if w.Bool(in.idle == 0); in.idle != 0 {
			continue
		}
		if p.writeInput(w, in, later); w.Len() >= 8*maxInputs {
			break
		}
		later, end = in, w.Len()
	}
	w.Truncate(end)
	w.Bool(false)
	return w.Data()
}

// writeClaims has the newest, if there are too many.
func (p *Predictor) writeClaims() {
	w := &p.w
	p.claims = p.claims.from(p.confirmed, p.grid.steps(claimLife))
	listed := p.claims[max(len(p.claims)-maxClaims, 0):]
	var last wire.EntityID
	for _, c := range listed {
		w.Bool(true)
		c.id.Write(w, last, 0)
		w.Golomb(uint64(c.kind.Index), 1)
		w.Golomb(p.newest-c.index, 2)
		last = c.id
	}
	if len(listed) < maxClaims {
		w.Bool(false)
	}
}

// Busy reports whether a correction is waiting, or an owner that is in touch has yet to run a step that changed something.
func (p *Predictor) Busy(now time.Duration) bool {
	unconfirmed := p.changedAt > p.confirmed || p.hands.Pressing() || slices.ContainsFunc(p.Bodies, func(b Body) bool { return !b.Kind.Steps() })
	return p.correction.corrects || unconfirmed && now-p.heardAt < horizon
}
