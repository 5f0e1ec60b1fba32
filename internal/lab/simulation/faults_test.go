package simulation

import (
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// A fault is something to undo at a time.
type fault struct {
	until time.Duration
	end   func()
}

// A disturbance is a spell of one or more faults.
type disturbance struct {
	open  int
	ended time.Duration // zero if there has been none
}

// recovery is how long a disturbance may go on showing: a redial backs off, and
// news of it must cross a lossy network.
const recovery = 10 * time.Second

func (d disturbance) excuses(now time.Duration) bool {
	return d.open > 0 || d.ended > 0 && now-d.ended < recovery
}

// lasting keeps a fault up for at most d, as part of the given disturbances.
func (r *run) lasting(d time.Duration, what string, end func(), of ...*disturbance) {
	until := r.net.Now() + r.upTo(d)
	r.log("%s until %.3fs", what, until.Seconds())
	for _, spell := range of {
		spell.open++
	}
	r.faults = append(r.faults, fault{until, func() {
		end()
		for _, spell := range of {
			spell.open, spell.ended = spell.open-1, r.net.Now()
		}
	}})
}

// stirFaults is one frame of ending faults and starting new ones.
func (r *run) stirFaults() {
	r.endFaults(r.net.Now())
	present := slices.DeleteFunc(slices.Clone(r.players), func(p *player) bool { return p.gone })
	if r.every(2*time.Second*r.calm) && len(present) > 0 {
		oneOf(r, present...).suffer()
	}
	if r.settings.Mode == warren.Mesh && r.every(3*time.Second*r.calm) && len(present) > 1 {
		r.dice.Shuffle(len(present), func(i, j int) { present[i], present[j] = present[j], present[i] })
		present[0].sufferWith(present[1])
	}
	if r.every(45 * time.Second * r.calm) {
		r.kill(oneOf(r, time.Second/10, 6*time.Second))
	}
	if r.every(3 * time.Minute * r.calm) {
		r.lasting(6*time.Second, "the server is suspended", r.net.Server().Suspend(), &r.outage)
	}
	if r.every(20*time.Second) && len(present) > 1 {
		oneOf(r, present...).depart()
	}
	if r.every(4*time.Second) && len(present) < r.crowd && len(r.players) < r.settings.Seats-1 && r.outage.open == 0 {
		r.join("")
	}
	if r.hostile && len(present) > 0 && r.every(time.Second/10) {
		garbage := append([]byte{oneOf[byte](r, 0xc0, 0xe0, byte(r.dice.Uint32()))}, r.text(r.dice.IntN(100))...)
		oneOf(r, present...).machine.InjectDatagram(r.chance(0.5), garbage)
		r.net.Server().Inject(garbage)
	}
}

func (r *run) kill(longest time.Duration) {
	r.kills = append(r.kills, r.net.Now())
	r.lasting(longest, "the server is killed", r.net.Server().Stop(), &r.outage)
}

// killedSoonAfter reports whether the server may have ended before it stored what an owner did at a time.
func (r *run) killedSoonAfter(t time.Duration) bool {
	return slices.ContainsFunc(r.kills, func(at time.Duration) bool { return at > t && at < t+2*time.Second })
}

func (r *run) endFaults(by time.Duration) {
	r.faults = slices.DeleteFunc(r.faults, func(f fault) bool {
		if f.until <= by {
			f.end()
		}
		return f.until <= by
	})
}

// heal ends every fault. The weather stays.
func (r *run) heal() {
	r.log("every fault ends")
	r.endFaults(r.net.Now() + time.Hour)
	for _, p := range r.inReach() {
		p.release()
	}
}

func (p *player) suffer() {
	m := p.machine
	lanes := oneOf(p.run, []*virtual.Lane{&m.Up}, []*virtual.Lane{&m.Down}, []*virtual.Lane{&m.Up, &m.Down})
	worsen := func(what string, change func(*virtual.Lane), of ...*disturbance) {
		for _, l := range lanes {
			change(l)
		}
		p.lasting(8*time.Second, what, func() {
			for _, l := range lanes {
				l.Conditions, l.NoDatagrams = p.weather, false
			}
		}, append(of, &p.slow)...)
	}
	p.log("member %d:", p.id)
	p.upAt = p.net.Now() // one fault may keep the server from hearing of another
	switch p.dice.IntN(10) {
	case 0:
		heal := m.Cut()
		p.cut++
		p.lasting(p.cutTime(), "  is cut from the server", func() { heal(); p.cut-- }, &p.trouble, &p.absence)
	case 1:
		heal := m.Isolate()
		p.isolated++
		p.cut++
		p.lasting(p.cutTime(), "  is cut from everyone", func() { heal(); p.cut--; p.isolated-- }, &p.trouble, &p.absence, &p.static)
	case 2:
		thaw := m.Freeze()
		p.frozen++
		p.lasting(6*time.Second, "  is frozen", func() { thaw(); p.frozen-- }, &p.trouble, &p.absence, &p.static)
	case 3:
		m.Loading = true
		p.lasting(6*time.Second, "  calls no Update", func() { m.Loading = false }, &p.idling)
	case 4:
		m.BreakStream()
		p.lasting(time.Millisecond, "  has its connection reset", func() {}, &p.trouble)
	case 5:
		m.ChangeAddress()
		p.lasting(time.Millisecond, "  changes address", func() {}, &p.trouble, &p.static)
	case 6:
		worsen("  has no UDP", func(l *virtual.Lane) { l.NoDatagrams = true }, &p.trouble, &p.static)
	case 7:
		worsen("  loses half its packets", func(l *virtual.Lane) { l.Loss = 0.5 }, &p.trouble, &p.absence)
	case 8:
		worsen("  has wild jitter", func(l *virtual.Lane) { l.Jitter, l.Duplicate = 700*time.Millisecond, 0.3 }, &p.trouble)
	default:
		worsen("  has 10 kB/s", func(l *virtual.Lane) { l.BytesPerSecond = 10_000 }, &p.trouble)
	}
}

// sufferWith troubles direct paths alone, which excuses nothing: the relay is there.
func (p *player) sufferWith(other *player) {
	m, lane := p.machine, p.machine.To(other.machine)
	restore := func() { lane.Conditions = p.weather }
	p.log("member %d, towards member %d:", p.id, other.id)
	switch p.dice.IntN(7) {
	case 0:
		p.lasting(p.cutTime(), "  and all others, has no direct path", m.CutPeers(), &p.static)
	case 1, 2:
		there, back := m.CutTo(other.machine), other.machine.CutTo(m)
		p.lasting(p.cutTime(), "  is cut both ways", func() { there(); back() }, &p.static)
	case 3:
		p.lasting(p.cutTime(), "  is cut one way", m.CutTo(other.machine), &p.static)
	case 4:
		lane.Loss = 0.5
		p.lasting(8*time.Second, "  loses half its packets", restore, &p.static)
	case 5:
		lane.Jitter, lane.Duplicate = 700*time.Millisecond, 0.3
		p.lasting(8*time.Second, "  has wild jitter", restore, &p.static)
	default:
		lane.BytesPerSecond = 10_000
		p.lasting(8*time.Second, "  has 10 kB/s", restore, &p.static)
	}
}

// cutTime bounds a cut. The longest outlasts a direct connection, and some seats.
func (r *run) cutTime() time.Duration { return oneOf(r, time.Second, 4*time.Second, 15*time.Second) }

func (p *player) depart() {
	p.gone = true
	p.trouble.open++
	if p.frozen > 0 || p.chance(0.5) {
		p.log("member %d crashes", p.id)
		p.upAt = p.net.Now() // like any fault, it may hide that it had stopped calling Update
		p.machine.Crash()
		return
	}
	p.log("member %d leaves", p.id)
	// Under faults it may fail to deliver, like a crash.
	began := p.net.Now()
	p.leftCleanly = p.room.Leave() == nil && !p.lostSince(began) && p.net.Now()-began < time.Second
}
