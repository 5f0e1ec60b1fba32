package simulation

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/lab/virtual"
)

// A fault is something to undo at a time.
type fault struct {
	until time.Duration
	end   func()
}

// lasting keeps a fault up for at most d, and counts it meanwhile.
func (r *run) lasting(d time.Duration, what string, end func(), counts ...*int) {
	until := r.now() + r.upTo(d)
	r.log("%s until %.3fs", what, until.Seconds())
	for _, n := range counts {
		*n++
	}
	r.noteTrouble()
	r.faults = append(r.faults, fault{until, func() {
		for _, n := range counts {
			*n--
		}
		end()
	}})
}

// stirFaults is one frame of starting faults.
func (r *run) stirFaults() {
	present := r.present()
	if r.every(2*time.Second*r.calm) && len(present) > 0 {
		oneOf(r, present...).suffer()
	}
	if r.mesh() && r.every(3*time.Second*r.calm) && len(present) > 1 {
		r.dice.Shuffle(len(present), func(i, j int) { present[i], present[j] = present[j], present[i] })
		present[0].sufferWith(present[1])
	}
	if r.every(45 * time.Second * r.calm) {
		r.kill(oneOf(r, time.Second/10, 6*time.Second))
	}
	if r.every(3 * time.Minute * r.calm) {
		r.lasting(6*time.Second, "the server is suspended", r.net.Server().Suspend(), &r.outages)
	}
	if r.hostile && len(present) > 0 && r.every(time.Second/10) {
		garbage := append([]byte{oneOf[byte](r, 0xc0, 0xe0, byte(r.dice.Uint32()))}, r.text(r.dice.IntN(100))...)
		oneOf(r, present...).machine.InjectDatagram(r.chance(0.5), garbage)
		r.net.Server().Inject(garbage)
	}
}

func (r *run) kill(longest time.Duration) {
	r.kills = append(r.kills, r.now())
	r.lasting(longest, "the server is killed", r.net.Server().Stop(), &r.outages)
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
	r.endFaults(r.now() + time.Hour)
	r.noteProcesses()
	for _, p := range r.inReach() {
		p.release()
	}
	if r.trusted {
		clear(r.doomed)
		r.startProcess()
		r.net.Run(reportsWithin + masterWithin)
	}
}

func (p *player) suffer() {
	m := p.machine
	lanes := oneOf(p.run, []*virtual.Lane{&m.Up}, []*virtual.Lane{&m.Down}, []*virtual.Lane{&m.Up, &m.Down})
	worsen := func(what string, change func(*virtual.Lane), counts ...*int) {
		for _, l := range lanes {
			change(l)
		}
		p.lasting(8*time.Second, what, func() {
			for _, l := range lanes {
				l.Conditions, l.NoDatagrams = p.weather, false
			}
		}, append(counts, &p.upset, &p.slowed)...)
	}
	p.log("member %d:", p.id)
	switch p.dice.IntN(10) {
	case 0:
		p.lasting(p.cutTime(), "  is cut from the server", m.Cut(), &p.upset, &p.cut)
	case 1:
		p.lasting(p.cutTime(), "  is cut from everyone", m.Isolate(), &p.upset, &p.cut, &p.jammed)
	case 2:
		p.lasting(6*time.Second, "  is frozen", m.Freeze(), &p.upset, &p.frozen, &p.jammed)
	case 3:
		m.Loading = true
		p.lasting(6*time.Second, "  calls no Update", func() { m.Loading = p.loading > 0 || p.gone }, &p.loading)
	case 4:
		m.BreakStream()
		p.lasting(time.Millisecond, "  has its connection reset", func() {}, &p.upset)
	case 5:
		m.ChangeAddress()
		p.lasting(time.Millisecond, "  changes address", func() {}, &p.upset, &p.jammed)
	case 6:
		worsen("  has no UDP", func(l *virtual.Lane) { l.NoDatagrams = true }, &p.jammed)
	case 7:
		worsen("  loses half its packets", func(l *virtual.Lane) { l.Loss = 0.5 })
	case 8:
		worsen("  has wild jitter", func(l *virtual.Lane) { l.Jitter, l.Duplicate = 700*time.Millisecond, 0.3 })
	default:
		worsen("  has 10 kB/s", func(l *virtual.Lane) { l.BytesPerSecond = 10_000 })
	}
}

// sufferWith troubles direct paths alone. The relay is still there.
func (p *player) sufferWith(other *player) {
	m, lane := p.machine, p.machine.To(other.machine)
	restore := func() { lane.Conditions = p.weather }
	p.log("member %d, towards member %d:", p.id, other.id)
	switch p.dice.IntN(7) {
	case 0:
		p.lasting(p.cutTime(), "  and all others, has no direct path", m.CutPeers(), &p.jammed)
	case 1, 2:
		there, back := m.CutTo(other.machine), other.machine.CutTo(m)
		p.lasting(p.cutTime(), "  is cut both ways", func() { there(); back() }, &p.jammed)
	case 3:
		p.lasting(p.cutTime(), "  is cut one way", m.CutTo(other.machine), &p.jammed)
	case 4:
		lane.Loss = 0.5
		p.lasting(8*time.Second, "  loses half its packets", restore, &p.jammed, &p.clogged)
	case 5:
		lane.Jitter, lane.Duplicate = 700*time.Millisecond, 0.3
		p.lasting(8*time.Second, "  has wild jitter", restore, &p.jammed, &p.clogged)
	default:
		lane.BytesPerSecond = 10_000
		p.lasting(8*time.Second, "  has 10 kB/s", restore, &p.jammed, &p.clogged)
	}
}

// cutTime bounds a cut. The longest outlasts a direct connection, and some seats.
func (r *run) cutTime() time.Duration { return oneOf(r, time.Second, 4*time.Second, 15*time.Second) }
