package stories_test

import (
	"errors"
	"flag"
	"fmt"
	"iter"
	"log/slog"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
	"github.com/warren/warren/warrentest"
)

// The game that the stories play.
type (
	Wolf struct {
		Pos    warren.Vec2 `warren:"position,min=0,max=1024,step=1/64"`
		Facing float64     `warren:"motion,angle,bits=8"`
		HP     int         `warren:"min=0,max=1023"`
		Name   string      `warren:"max=16"`
	}
	Chest struct{ Loot []byte }
	Howl  struct {
		N     int
		About warren.EntityID
	}
	Parcel struct{ Data []byte }
	Bite   struct {
		Damage int `warren:"min=0,max=100"`
	}
)

var (
	forest    = warren.NewGame("forest")
	wolves    = warren.DefineKind[Wolf](forest, "wolf", warren.KindOptions{})
	alphas    = warren.DefineKind[Wolf](forest, "alpha", warren.KindOptions{Unscoped: true})
	chests    = warren.DefineKind[Chest](forest, "chest", warren.KindOptions{})
	howls     = warren.DefineEvent[Howl](forest, "howl", warren.EventOptions{})
	bites     = warren.DefineEvent[Bite](forest, "bite", warren.EventOptions{})
	parcels   = warren.DefineEvent[Parcel](forest, "parcel", warren.EventOptions{})
	postcards = warren.DefineEvent[Parcel](forest, "postcard", warren.EventOptions{Unreliable: true})
)

const (
	ms    = time.Millisecond
	tick  = 100 * ms // at the default rate
	frame = virtual.Frame
)

// The networks that the stories play on.
var (
	wired = virtual.Conditions{Lag: 20 * ms}
	rough = virtual.Conditions{Lag: 40 * ms, Jitter: 30 * ms, Loss: 0.1, Duplicate: 0.05}
)

// A scene is a network, and the room that a story's members join.
type scene struct {
	*warrentest.Network
	t         *testing.T
	lab       *virtual.Network // the same network, with its finer faults
	game      *warren.Game
	settings  warren.Settings
	relayOnly bool
}

func newScene(t *testing.T, mode warren.Mode, o virtual.Options) *scene {
	lab := virtual.New(t, o)
	return &scene{(*warrentest.Network)(lab), t, lab, forest, warren.Settings{Mode: mode}, false}
}

// inEveryShape tells a story in a mesh with direct paths, in one that is relayed, and in a hub.
func inEveryShape(t *testing.T, c virtual.Conditions, story func(*testing.T, *scene)) {
	inEveryShapeWith(t, virtual.Options{Conditions: c}, story)
}

func inEveryShapeWith(t *testing.T, o virtual.Options, story func(*testing.T, *scene)) {
	o.Seed = *storySeed
	t.Run("mesh", func(t *testing.T) { story(t, newScene(t, warren.Mesh, o)) })
	t.Run("relayed", func(t *testing.T) {
		s := newScene(t, warren.Mesh, o)
		s.relayOnly = true
		story(t, s)
	})
	t.Run("hub", func(t *testing.T) { story(t, newScene(t, warren.Hub, o)) })
}

// newMesh is the scene of a story that only a mesh can tell.
func newMesh(t *testing.T, c virtual.Conditions) *scene {
	return newScene(t, warren.Mesh, virtual.Options{Seed: *storySeed, Conditions: c})
}

// direct reports whether the scene's members connect directly where they can.
func (s *scene) direct() bool { return s.settings.Mode == warren.Mesh && !s.relayOnly }

// hops is how many a packet takes from one member to another.
func (s *scene) hops() int {
	if s.direct() {
		return 1
	}
	return 2
}

// road is the first and the last lane that packets take from one member to another.
func (s *scene) road(from, to *warren.Room) (first, last *virtual.Lane) {
	a, b := s.lab.Member(from), s.lab.Member(to)
	if s.direct() {
		return a.To(b), a.To(b)
	}
	return &a.Up, &b.Down
}

// unplug cuts a member from the server and from everyone else.
func (s *scene) unplug(r *warren.Room) (heal func()) { return s.lab.Member(r).Isolate() }

func TestMain(m *testing.M) {
	debug.SetGCPercent(400) // most stories keep little, and make much garbage
	debug.SetMemoryLimit(2 << 30)
	m.Run()
}

// heavy begins a story that takes seconds. Those are told side by side after the rest, so none may weigh the heap.
func heavy(t *testing.T) {
	skipInHaste(t)
	t.Parallel()
}

// skipInHaste skips a slow story when haste is asked for or the race detector is on: a story runs on one goroutine.
func skipInHaste(t *testing.T) {
	info, ok := debug.ReadBuildInfo()
	if testing.Short() || ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("too slow for -short or -race")
	}
}

var storySeed = flag.Uint64("seed", 1, "the seed of the stories' networks")

func (s *scene) options(name string) warren.JoinOptions {
	return warren.JoinOptions{Room: "friday", Name: name, Settings: s.settings, RelayOnly: s.relayOnly, Logger: slog.New(slog.DiscardHandler)}
}

func (s *scene) join(name string) *warren.Room {
	s.t.Helper()
	return s.Join(s.game, s.options(name))
}

// pair is two members who have got to know each other.
func (s *scene) pair() (ada, bo *warren.Room) {
	s.t.Helper()
	ada, bo = s.join("ada"), s.join("bo")
	s.Settle()
	return ada, bo
}

func (s *scene) trio() (ada, bo, cy *warren.Room) {
	s.t.Helper()
	ada, bo, cy = s.join("ada"), s.join("bo"), s.join("cy")
	s.Settle()
	return ada, bo, cy
}

// during runs step in every frame for d, with the time since it began.
func (s *scene) during(d time.Duration, step func(since time.Duration)) {
	start := s.lab.Now()
	for s.lab.Now()-start < d {
		s.Run(frame)
		step(s.lab.Now() - start)
	}
}

// within runs frames until something is so, and fails if that takes longer than d.
func (s *scene) within(d time.Duration, what string, so func() bool) {
	s.t.Helper()
	for end := s.lab.Now() + d; !so(); s.Run(frame) {
		if s.lab.Now() >= end {
			s.t.Fatalf("after %v, still waiting until %s", d, what)
		}
	}
}

// walk moves a wolf in every frame until stop, along a way given in seconds.
func (s *scene) walk(e *warren.Entity[Wolf], way func(seconds float64) warren.Vec2) (stop func()) {
	start, walking := s.lab.Now(), true
	s.OnFrame(func() {
		if walking {
			change(s.t, e, func(w *Wolf) { w.Pos = way((s.lab.Now() - start).Seconds()) })
		}
	})
	return func() { walking = false }
}

// eastward is a way from a point at so many units a second.
func eastward(from warren.Vec2, speed float64) func(float64) warren.Vec2 {
	return func(seconds float64) warren.Vec2 { return at(from.X+speed*seconds, from.Y) }
}

// circling is a way round a point, 10 units off, at 5 units a second.
func circling(centre warren.Vec2) func(float64) warren.Vec2 {
	return func(seconds float64) warren.Vec2 {
		sin, cos := math.Sincos(seconds / 2)
		return at(centre.X+10*cos, centre.Y+10*sin)
	}
}

func at(x, y float64) warren.Vec2 { return warren.Vec2{X: x, Y: y} }

func distance(a, b warren.Vec2) float64 { return math.Hypot(a.X-b.X, a.Y-b.Y) }

// viewAround is a view of 64 by 36 units.
func viewAround(p warren.Vec2) warren.Rect {
	return warren.Rect{Min: at(p.X-32, p.Y-18), Max: at(p.X+32, p.Y+18)}
}

func must(t *testing.T, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

// wantError checks an error's kind, and that its text has each of the words.
func wantError(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("error %v, want one that is %q", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("error %q does not mention %q", err, word)
		}
	}
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	if got != wanted {
		t.Helper()
		t.Fatalf("%s: %+v, want %+v", what, got, wanted)
	}
}

func wantList[T comparable](t *testing.T, what string, got []T, wanted ...T) {
	t.Helper()
	if slices.Equal(got, wanted) {
		return
	}
	i := 0
	for i < min(len(got), len(wanted)) && got[i] == wanted[i] {
		i++
	}
	t.Fatalf("%s: %d items, want %d; from item %d on they are %+v, want %+v",
		what, len(got), len(wanted), i, got[i:min(i+8, len(got))], wanted[i:min(i+8, len(wanted))])
}

func spawn[T any](t *testing.T, k *warren.Kind[T], r *warren.Room, v T) *warren.Entity[T] {
	e, err := k.Spawn(r, v)
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
	return e
}

func change[T any](t *testing.T, e *warren.Entity[T], edit func(*T)) {
	v := e.Value()
	edit(&v)
	if err := e.Set(v); err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

// seen is a member's own copy of an entity.
func seen[T any](t *testing.T, k *warren.Kind[T], r *warren.Room, e *warren.Entity[T]) *warren.Entity[T] {
	got, ok := k.Get(r, e.ID())
	if !ok {
		t.Helper()
		t.Fatalf("member %d does not have entity %d", r.Me(), e.ID())
	}
	return got
}

func count[T any](seq iter.Seq[T]) (n int) {
	for range seq {
		n++
	}
	return n
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// noise is n bytes that depend on n alone.
func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n), byte(n >> 8), byte(n >> 16)}).Read(data)
	return data
}

func liveHeap() int {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc)
}

// hear collects the numbers of the howls that reach a member.
func hear(r *warren.Room) *[]int {
	heard := new([]int)
	howls.On(r, func(m warren.Message[Howl]) { *heard = append(*heard, m.Value.N) })
	return heard
}

// A diary is what a member's handlers were told, in order. A line that begins
// with "~" was written while catching up.
type diary struct {
	t     *testing.T
	lines []string
}

func (s *scene) diary(r *warren.Room) *diary {
	d := &diary{t: s.t}
	verbs := map[warren.Presence]string{
		warren.Joined: "joins", warren.Away: "is away", warren.Back: "is back", warren.Moved: "moves", warren.Left: "leaves",
	}
	r.OnMember(func(m warren.Member, p warren.Presence) {
		if m.ID != r.Me() {
			d.note(r, "%s %s", m.Name, verbs[p])
		}
	})
	r.OnGap(func() { d.lines = append(d.lines, "gap") })
	wolves.OnSpawn(r, func(e *warren.Entity[Wolf]) { d.note(r, "%s appears with %d", e.Value().Name, e.Value().HP) })
	wolves.OnChange(r, func(e *warren.Entity[Wolf], old Wolf) {
		d.note(r, "%s goes from %d to %d", e.Value().Name, old.HP, e.Value().HP)
	})
	wolves.OnDespawn(r, func(e *warren.Entity[Wolf]) { d.note(r, "%s vanishes with %d", e.Value().Name, e.Value().HP) })
	howls.On(r, func(m warren.Message[Howl]) { d.lines = append(d.lines, fmt.Sprint("howl ", m.Value.N)) })
	return d
}

// note adds a line to a diary, marked if the member is catching up.
func (d *diary) note(r *warren.Room, format string, args ...any) {
	if r.CatchingUp() {
		format = "~" + format
	}
	d.lines = append(d.lines, fmt.Sprintf(format, args...))
}

// reads checks what has been written since the last reading.
func (d *diary) reads(lines ...string) {
	d.t.Helper()
	if !slices.Equal(d.lines, lines) {
		d.t.Fatalf("the handlers were told %q, want %q", d.lines, lines)
	}
	d.lines = nil
}

// readsInAnyOrder is reads for news of different entities, which has no order.
func (d *diary) readsInAnyOrder(lines ...string) {
	d.t.Helper()
	slices.Sort(d.lines)
	d.reads(slices.Sorted(slices.Values(lines))...)
}
