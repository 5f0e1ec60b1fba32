package stories_test

import (
	"math"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
)

// A Dancer has no slice, since Value would copy that.
type Dancer struct {
	Pos warren.Vec2 `warren:"position,min=0,max=1024,step=1/256"`
	HP  int
}

var dancers = warren.DefineKind[Dancer](theatre, "dancer", warren.KindOptions{})

// None of these is a frame's work: a serving process reports its load, a member with no datagram
// path probes for one, and the runtime caches a type assertion once, at a call that it picks by chance.
var chores = regexp.MustCompile(`\(\*trunk\)\.report$|\(\*Route\)\.Advance$|^runtime\.build(TypeAssert|InterfaceSwitch)Cache$`)

// garbageOfMembers counts the allocations so far by the function that made them, apart from the server's, the rig's and chores.
func garbageOfMembers() map[string]int64 {
	const module = "github.com/warren/warren"
	runtime.GC()
	runtime.GC() // the profile lags by one
	n, _ := runtime.MemProfile(nil, true)
	records := make([]runtime.MemProfileRecord, n+100)
	n, _ = runtime.MemProfile(records, true)
	counts := map[string]int64{}
	for _, r := range records[:n] {
		var maker string
		for frames, more := runtime.CallersFrames(r.Stack()), true; more; {
			var f runtime.Frame
			f, more = frames.Next()
			if maker == "" && strings.HasPrefix(f.Function, module) {
				maker = f.Function
			}
			if strings.Contains(f.Function, "/core/host.") || strings.Contains(f.Function, "/internal/server/") || chores.MatchString(f.Function) {
				maker, more = "", false
			}
		}
		if maker != "" && !strings.Contains(maker, "/internal/lab/") {
			counts[maker] += r.AllocObjects
		}
	}
	return counts
}

// runWithoutGarbage fails the test if a member allocates meanwhile.
func (s *scene) runWithoutGarbage(d time.Duration) {
	defer func(rate int) { runtime.MemProfileRate = rate }(runtime.MemProfileRate)
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // a pool is for one processor
	runtime.MemProfileRate = 0
	before := garbageOfMembers()
	s.Run(frame) // to refill the pools that those collections emptied
	runtime.MemProfileRate = 1
	s.Run(d)
	for maker, n := range garbageOfMembers() {
		if n > before[maker] {
			s.t.Errorf("%s allocated %d times", maker, n-before[maker])
		}
	}
}

func TestASteadyFrameAllocatesNothing(t *testing.T) {
	inTheatre(t, distant, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		var walkers []*warren.Entity[Dancer]
		for range 8 {
			walkers = append(walkers, spawn(t, dancers, ada, Dancer{Pos: at(100, 100)}))
		}
		rider, pet := spawn(t, dancers, bo, Dancer{}), spawn(t, dancers, bo, Dancer{})
		s.Settle()
		must(t, pet.Follow(warren.Following{Leader: walkers[1].ID(), Lag: 300 * ms}))
		frames, shows := 0, 0
		dancers.OnShow(bo, func(*warren.Entity[Dancer], Dancer) { shows++ })
		s.OnFrame(func() {
			frames++
			sin, cos := math.Sincos(float64(frames) / 30)
			for i, e := range walkers {
				v, phase := e.Value(), (frames+40*i)%240
				if phase < 60 || i == 0 { // the others rest for long enough to give up their history
					v.Pos = at(v.Pos.X+cos/8, v.Pos.Y+sin/8)
				}
				if phase == 30 {
					v.HP++
				}
				must(t, e.Set(v))
			}
			must(t, rider.Follow(warren.Following{Leader: walkers[0].ID(), Offset: warren.Vec3{X: sin, Y: cos}}))
			for e := range dancers.All(bo) {
				e.Smooth()
				e.At(e.DrawnAt())
			}
		})
		s.Run(30 * time.Second)
		s.runWithoutGarbage(4 * time.Second)
		want(t, "OnShow ran", shows > 50, true)
	})
}

func TestASteadyFrameOfDrivingAllocatesNothing(t *testing.T) {
	inEveryBout(t, distant, func(t *testing.T, b *bout) {
		target := spawn(t, b.bolts, b.owner, Bolt{})
		b.also = func(_ *Fighter, _ Pad, s *warren.Step) {
			if s.Final {
				target.At(s.SeenAt)
			}
		}
		frames := 0
		b.OnFrame(func() {
			frames++
			b.weave(time.Duration(frames) * frame)
			b.pad.Hop = frames%20 == 0
			b.driven.Smooth()
			b.real.Smooth()
		})
		b.Run(30 * time.Second)
		b.runWithoutGarbage(4 * time.Second)
	})
}
