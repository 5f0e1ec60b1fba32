package turn

import (
	"encoding/binary"
	"hash/crc64"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

const frame = time.Second / 60

// testGame has two rules. An order of "war" is a number, or a number and some bytes.
func testGame(t testing.TB, more ...schema.EventDef) *schema.Schema {
	t.Helper()
	n := schema.Field{Name: "N", Type: schema.Uint32, Max: "999999"}
	s, err := schema.Compile(schema.Game{Name: "test", Rules: []schema.RulesDef{
		{Name: "peace", TurnMillis: 300, Orders: []schema.EventDef{{Name: "nod"}}},
		{Name: "war", TurnMillis: 100, Orders: append([]schema.EventDef{
			{Name: "count", Fields: []schema.Field{n}},
			{Name: "load", Fields: []schema.Field{n, {Name: "Text", Type: schema.String}}},
			{Name: "nod"},
		}, more...)},
	}})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// A table is a server and its members, joined by streams that keep their order.
type table struct {
	t       testing.TB
	schema  *schema.Schema
	now     time.Duration
	random  *rand.Rand
	jitter  time.Duration
	server  *Matches // nil while it is down
	journal [][]byte
	members []*member
	blocks  uint32
	// truth is the state after each turn, as the first correct member to run it had it.
	truth map[uint64]uint64
}

func newTable(t testing.TB) *table {
	tb := &table{t: t, schema: testGame(t), random: rand.New(rand.NewPCG(1, 2)), truth: map[uint64]uint64{}}
	tb.server = NewMatches(tb.schema, tb)
	return tb
}

type letter struct {
	msg []byte
	due time.Duration
}

type stream []letter

func (tb *table) post(s *stream, msg []byte, lag time.Duration) {
	if len(msg) > 8<<20 {
		tb.t.Fatalf("a message of type %d has %d bytes", msg[0], len(msg))
	}
	*s = append(*s, letter{msg, tb.now + lag + time.Duration(tb.random.Int64N(int64(tb.jitter)+1))})
}

func (s *stream) deliver(now time.Duration, to func([]byte)) {
	for len(*s) > 0 && (*s)[0].due <= now {
		msg := (*s)[0].msg
		*s = (*s)[1:]
		to(msg)
	}
}

func (tb *table) Store(entry []byte) { tb.journal = append(tb.journal, entry) }

func (tb *table) Send(to wire.MemberID, msg []byte) {
	for _, m := range tb.members {
		if m.ID == to {
			m.bytesDown += len(msg)
			tb.post(&m.down, msg, m.lag)
		}
	}
}

// A member is a process with a follower, and a simulation that digests all that happens to it.
type member struct {
	Player
	*Follower
	tb       *table
	seat     Seat
	up, down stream
	lag      time.Duration
	frozen   bool
	full     bool                    // its link refuses messages
	tamper   func(msg []byte) []byte // with what it sends; nil drops it

	digest     uint64
	wrongAt    uint64 // the turn in which it goes wrong, once
	wrong      bool
	catchingUp bool

	bytesDown, loaded, saved int
	ran                      []ranTurn
	told                     []Desync
}

type ranTurn struct {
	number       uint64
	at           time.Duration
	catchingUp   bool
	joined, left []wire.MemberID
	orders       []ranOrder
}

type ranOrder struct {
	from wire.MemberID
	n    uint64
}

// join starts a match of "war" for a new process in a member's seat.
func (tb *table) join(id wire.MemberID) *member { return tb.start(id, 0, "war") }

func (tb *table) start(id wire.MemberID, zone wire.ZoneID, rules string) *member {
	m := &member{Player: Player{ID: id, Block: tb.blocks, Zone: zone, Epoch: 1}, tb: tb, lag: 20 * time.Millisecond}
	tb.blocks++
	tb.drop(id)
	m.seat = Seat{Room: m, Me: id}
	m.follow(rules)
	tb.members = append(tb.members, m)
	return m
}

func (m *member) follow(rules string) {
	m.Follower = m.seat.Follow(m.Epoch, m.tb.schema.RulesNamed(rules), (*memberSim)(m), binary.BigEndian.AppendUint64(nil, uint64(m.ID)))
}

// drop ends a member's process.
func (tb *table) drop(id wire.MemberID) {
	tb.members = slices.DeleteFunc(tb.members, func(m *member) bool { return m.ID == id })
	if tb.server != nil {
		tb.server.Unfollow(id)
	}
}

func (m *member) SendTurns(msg []byte) error {
	if m.full {
		return wire.ErrBacklog
	}
	if m.tamper != nil {
		msg = m.tamper(msg)
	}
	if msg != nil {
		m.tb.post(&m.up, msg, m.lag)
	}
	return nil
}

func (m *member) SetCatchingUp(v bool) { m.catchingUp = v }

func (m *member) count(n int) error {
	return m.Issue(m.rules.Order("count"), schema.Part{Codes: []uint64{uint64(n)}})
}

func (m *member) heavy(n int, text string) error {
	return m.Issue(m.rules.Order("load"), schema.Part{Codes: []uint64{uint64(n)}, Blobs: []string{text}})
}

func (m *member) freeze(frozen bool) {
	if m.frozen = frozen; m.tb.server != nil {
		m.tb.server.SetActive(m.ID, !frozen)
	}
}

// loseStream loses what is in flight both ways.
func (m *member) loseStream() {
	m.up, m.down = nil, nil
	m.Restart()
}

// ordersFrom are the numbers in the orders of a member's that m has run, in order.
func (m *member) ordersFrom(id wire.MemberID) (ns []uint64) {
	for _, t := range m.ran {
		for _, o := range t.orders {
			if o.from == id {
				ns = append(ns, o.n)
			}
		}
	}
	return ns
}

type memberSim member

var digestTable = crc64.MakeTable(crc64.ECMA)

func (m *memberSim) mix(values ...uint64) {
	for _, v := range values {
		m.digest = crc64.Update(m.digest, digestTable, binary.BigEndian.AppendUint64(nil, v))
	}
}

func (m *memberSim) Load(_ uint64, snapshot []byte, _ bool) error {
	if len(snapshot) != 8 {
		return wire.ErrRange
	}
	m.digest, m.wrong = binary.BigEndian.Uint64(snapshot), false
	m.loaded++
	return nil
}

func (m *memberSim) Run(number uint64, t *Turn) error {
	ran := ranTurn{number: number, at: m.tb.now, catchingUp: m.catchingUp, joined: t.Joined, left: t.Left}
	err := t.Orders(m.rules, func(from wire.MemberID, order *schema.Event, v schema.Part) {
		o := ranOrder{from: from}
		if len(v.Codes) > 0 {
			o.n = v.Codes[0]
		}
		m.mix(uint64(from), uint64(order.Index), o.n)
		ran.orders = append(ran.orders, o)
	})
	for _, id := range slices.Concat(t.Joined, []wire.MemberID{0}, t.Left) {
		m.mix(number, uint64(id))
	}
	if number == m.wrongAt {
		m.mix(uint64(m.ID))
		m.wrongAt, m.wrong = 0, true
	}
	m.ran = append(m.ran, ran)
	if m.wrong || m.tb.truth == nil {
		return err
	}
	if want, known := m.tb.truth[number]; known && want != m.digest {
		m.tb.t.Fatalf("member %d after turn %d: %x, and others had %x", m.ID, number, m.digest, want)
	}
	m.tb.truth[number] = m.digest
	return err
}

func (m *memberSim) Check() ([]byte, uint64, error) {
	m.saved++
	snapshot := binary.BigEndian.AppendUint64(nil, m.digest)
	return snapshot, Hash(snapshot), nil
}

func (m *memberSim) Desync(d Desync) { m.told = append(m.told, d) }

// run lets time pass, and calls each at the end of every frame.
func (tb *table) run(d time.Duration, each ...func()) {
	for end := tb.now + d; tb.now < end; {
		tb.now += frame
		tb.serve()
		for _, m := range tb.members {
			if !m.frozen {
				m.down.deliver(tb.now, m.Receive)
				m.Run(tb.now)
			}
		}
		for _, f := range each {
			f()
		}
	}
}

func (tb *table) serve() {
	if tb.server == nil {
		return
	}
	for _, m := range tb.members {
		m.up.deliver(tb.now, func(msg []byte) {
			if err := tb.server.Receive(tb.now, m.Player, msg); err != nil {
				tb.t.Fatalf("the server refused a message of member %d: %v", m.ID, err)
			}
		})
	}
	if tb.server.Deadline() <= tb.now {
		tb.server.Advance(tb.now)
	}
}

// kill stops the server, having compacted its journal or not.
func (tb *table) kill(compact bool) {
	if compact {
		tb.journal = tb.server.Snapshot()
	}
	tb.server = nil
	for _, m := range tb.members {
		m.down = nil
	}
}

// revive starts the server from its journal. Those who have gone are no longer seated.
func (tb *table) revive(gone ...wire.MemberID) {
	tb.server = NewMatches(tb.schema, tb)
	for _, entry := range tb.journal {
		if err := tb.server.Replay(entry); err != nil {
			tb.t.Fatal(err)
		}
	}
	tb.server.Prune(func(id wire.MemberID) (wire.ZoneID, bool) { return 0, !slices.Contains(gone, id) }, func(z wire.ZoneID) bool { return z == 0 })
	tb.server.Resume(tb.now)
	for _, m := range tb.members {
		m.loseStream()
	}
}

func (tb *table) match() *match { return tb.server.byZone[0] }

// wantCurrent fails unless every member is right, idle and within a few turns of the server.
func (tb *table) wantCurrent() {
	tb.t.Helper()
	for _, m := range tb.members {
		if m.Err() != nil || m.wrong || m.Turn()+6 < tb.match().head() || m.Busy() {
			tb.t.Fatalf("member %d is at turn %d of %d; wrong: %v, busy: %v, error: %v", m.ID, m.Turn(), tb.match().head(), m.wrong, m.Busy(), m.Err())
		}
	}
	if tb.server.Busy() {
		tb.t.Fatal("the server is still busy")
	}
}

func wantSequence(t testing.TB, got []uint64, n int) {
	t.Helper()
	for i, v := range got {
		if v != uint64(i) {
			t.Fatalf("order %d ran in place %d", v, i)
		}
	}
	if len(got) != n {
		t.Fatalf("%d orders ran, want %d", len(got), n)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
