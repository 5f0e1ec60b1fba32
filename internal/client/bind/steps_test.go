package bind

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// A pony kicks up clods, which fly until they are past 200.
type (
	pony struct {
		X     float64 `warren:"motion,min=0,max=256,step=1/64"`
		Kicks int32   `warren:"private"`
	}
	reins struct {
		Pull float64 `warren:"min=-1,max=1,step=1/16"`
		Kick bool    `warren:"press"`
	}
	clod struct {
		X float64 `warren:"motion,min=0,max=256,step=1/64"`
	}
)

const ponyKind, clodKind = 2, 3

var (
	ponies = warren.DefineKind[pony](caves, "pony", warren.KindOptions{})
	clods  = func() *warren.Kind[clod] {
		k := warren.DefineKind[clod](caves, "clod", warren.KindOptions{})
		warren.DefineStep(k, func(c *clod, s *warren.Step) {
			if c.X += 4; c.X > 200 {
				s.Despawn()
			}
		})
		return k
	}()
	riding = warren.DefineInput(ponies, "reins", warren.InputOptions{}, func(p *pony, in reins, s *warren.Step) {
		if p.X += in.Pull * 10 * s.Dt; in.Kick {
			p.Kicks++
			_ = clods.SpawnIn(s, clod{p.X})
		}
	})
)

// trot is the host's side of those two step functions.
func (h *host) trot(step record) []any {
	v, in, dt := reader{data: []byte(step.blobs[0])}, reader{data: []byte(step.blobs[1])}, math.Float64frombits(step.numbers[4])
	x := v.f64()
	if step.numbers[0] == clodKind {
		return []any{x+4 > 200, false, pack(x + 4)}
	}
	x, kicks := x+in.f64()*10*dt, v.f64()
	if in.f64() != 0 {
		kicks++
		h.must(h.call(opSpawnIn, clodKind, pack(x)))
	}
	return []any{false, false, pack(x, kicks)}
}

// last returns the first blob of the last record that has a tag and is about an entity.
func (r reply) last(t tag, handle uint32) (blob string) {
	for _, rec := range r.all(t) {
		if rec.numbers[0] == uint64(handle) {
			blob = rec.blobs[0]
		}
	}
	return blob
}

// lentPony returns one that the Go member owns, and the handle by which the host drives it.
func lentPony(t *testing.T) (*host, *warren.Entity[pony], uint32) {
	h, bo := meet(t)
	e, err := ponies.Spawn(bo, pony{X: 10})
	check(t, err)
	me := h.session.rooms[h.room].core.Self.ID
	check(t, e.SetDriver(warren.MemberID(me)))
	shown := h.play(60).all(tagEntity)
	if len(shown) != 1 || shown[0].numbers[4] != uint64(me) {
		t.Fatalf("the pony is shown as %+v, want it driven by %d", shown, me)
	}
	return h, e, uint32(shown[0].numbers[0])
}

// ride gives an input in each of some frames, and returns all of their records.
func (h *host) ride(handle uint32, frames int, pull, kick float64) (all reply) {
	for range frames {
		all.records = append(all.records, h.play(1).records...)
		all.records = append(all.records, h.must(h.finish(h.call(opGive, handle, pack(pull, kick)))).records...)
		h.mustBeUpToDate()
	}
	return all
}

func TestAHostDrivesAGoMembersEntity(t *testing.T) {
	h, e, handle := lentPony(t)
	h.ride(handle, 120, 0, 0)
	if moved := h.ride(handle, 2, 7, 0).last(tagValue, handle); moved == "" || e.Value().X != 10 {
		t.Errorf("after two frames the host has %x, and the owner %v; want only the host's to have moved", moved, e.Value())
	}
	got := reply{records: slices.Concat(h.ride(handle, 1, 1, 1).records, h.ride(handle, 120, 0, 0).records)}
	if want := e.Value(); got.last(tagValue, handle) != string(pack(want.X, 1.0)) || want.Kicks != 1 {
		t.Errorf("the host has %x, and the owner %+v", got.last(tagValue, handle), want)
	}
	if tags, want := got.only(tagSpawn, tagDespawn, tagCorrection), []tag{tagSpawn, tagDespawn}; !slices.Equal(tags, want) {
		t.Errorf("the notices have tags %v, want one clod's spawn and despawn", tags)
	}
}

func TestAHostIsToldWhatItMispredicted(t *testing.T) {
	h, e, handle := lentPony(t)
	h.ride(handle, 120, 0, 0)
	check(t, e.Set(pony{X: 30, Kicks: 5}))
	got := h.ride(handle, 60, 0, 0)
	var told [][]string
	for _, rec := range got.all(tagCorrection) {
		told = append(told, append(rec.blobs, string(pack(rec.numbers[3]))))
	}
	want := [][]string{
		{"pony.x", string(pack(10.0)), string(pack(30.0)), string(pack(uint64(sortReal)))},
		{"pony.kicks", string(pack(int64(0))), string(pack(int64(5))), string(pack(uint64(sortInteger)))},
	}
	if !slices.EqualFunc(told, want, slices.Equal) || got.last(tagValue, handle) != string(pack(30.0, 5.0)) {
		t.Errorf("it is told %q, and has %x", told, got.last(tagValue, handle))
	}
}

func TestAHostRunsTheStepsOfItsOwnEntity(t *testing.T) {
	h, bo := meet(t)
	spawned := h.must(h.call(opSpawn, ponyKind, pack(10.0, 0.0)))
	handle := spawned.handle()
	if shown := h.must(h.call(opSetDriver, handle, int(bo.Me()))).all(tagEntity); len(shown) != 1 || shown[0].numbers[4] != uint64(bo.Me()) {
		t.Fatalf("with a driver it is shown as %+v", shown)
	}
	h.play(60)
	e, _ := ponies.Get(bo, warren.EntityID(spawned.all(tagEntity)[0].numbers[2]))
	h.step = func(step record) []any {
		if past := h.must(h.call(opAt, ponyKind, uint64(e.ID()), math.Float64frombits(step.numbers[5]))); past.all(tagPast)[0].numbers[0] != 1 {
			t.Error("a step cannot look back to what its driver saw")
		}
		if h.call(opResume, "").code != codeMisuse || h.call(opUpdate).code != codeMisuse {
			t.Error("the Update goes on in the middle of a step")
		}
		return h.trot(step)
	}
	var got reply
	for frame := range 240 {
		check(t, riding.Give(e, reins{Pull: float64(bit(frame/60 == 2)), Kick: frame == 130}))
		got.records = append(got.records, h.play(1).records...)
	}
	if v := e.Value(); got.last(tagValue, handle) != string(pack(v.X, 1.0)) || v.X < 19 || bo.Stats().Corrections > 0 {
		t.Errorf("the host has %x, and the driver %+v after %d corrections", got.last(tagValue, handle), v, bo.Stats().Corrections)
	}
}

// ownPony returns the handle of one that the host both owns and drives.
func ownPony(t *testing.T) (*host, uint32) {
	h := newHost(t, virtual.New(t, virtual.Options{}))
	h.play(1)
	handle := h.must(h.call(opSpawn, ponyKind, pack(10.0, 0.0))).handle()
	h.must(h.call(opSetDriver, handle, int(h.session.rooms[h.room].core.Self.ID)))
	return h, handle
}

func TestAStepThatGoesWrongLeavesItsEntityAsItWas(t *testing.T) {
	h, handle := ownPony(t)
	results := [][]any{{false, true, ""}, {false, false, pack(math.NaN(), 0.0)}, {false, false, ""}}
	h.step = func(step record) []any { return results[step.numbers[3]%3] }
	if got := h.ride(handle, 30, 1, 0); len(got.all(tagStep)) < 20 || got.has(tagValue) || len(got.all(tagWarning)) != 1 {
		t.Errorf("%d steps gave values %+v and warnings %+v", len(got.all(tagStep)), got.all(tagValue), got.all(tagWarning))
	}
	if h.call(opEndStep, results[0]).code != codeMisuse || h.call(opSpawnIn, clodKind, pack(1.0)).code != codeRefused {
		t.Error("a step's calls are served outside one")
	}
}

func TestStepsMakeNoGarbage(t *testing.T) {
	h, handle := ownPony(t)
	h.ride(handle, 120, 1, 0)
	r, steps := h.session.rooms[h.room], 0
	update, give, resume := pack(opUpdate, h.room), pack(opGive, h.room, handle, pack(1.0, 0.0)), pack(opResume, h.room, "")
	end := pack(opEndStep, h.room, false, false, pack(50.0, 0.0))
	idle := testing.AllocsPerRun(50, func() { h.net.Run(time.Second / 60) })
	garbage := testing.AllocsPerRun(50, func() {
		h.net.Run(time.Second / 60)
		h.session.Call(give)
		for h.session.Call(update); r.step != nil; steps++ {
			h.session.Call(end)
		}
		h.session.Call(resume)
	})
	if garbage > idle || steps < 50 {
		t.Errorf("with %d steps a frame allocates %v times, and without them %v", steps, garbage, idle)
	}
}
