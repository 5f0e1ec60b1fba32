package godot_test

import (
	"errors"
	"math"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/sdk/internal/twin"
	"github.com/warren/warren/server"
)

// These are the twins of testdata/glade.tscn and its scenes.

type hero struct {
	Position warren.Vec2 `warren:"position,min=0,max=256,step=1/64"`
	Rotation float64     `warren:"motion,angle"`
	Health   int         `warren:"min=0,max=100"`
	Scars    []int       `warren:"max=8"`
	Text     string      `warren:"max=16"`
}

type crate struct {
	Position   warren.Vec3 `warren:"position,step=1/64"`
	Quaternion warren.Quat `warren:"motion"`
	Visible    bool
}

type cue struct {
	Word string `warren:"max=16"`
}

type hit struct {
	Damage int `warren:"min=0,max=100"`
}

type number struct{ N int }

type item struct {
	Name  string `warren:"max=8"`
	Count int    `warren:"min=0,max=99"`
}

type lock struct{ code uint64 }

func (l *lock) WriteBits(w *bitpack.Writer) { w.Uint(l.code, 8) }
func (l *lock) ReadBits(r *bitpack.Reader)  { l.code = r.Uint(8) }

type parcel struct {
	Yes    bool
	Small  int8
	Big    int
	ID     warren.EntityID
	Narrow float32
	Wide   float64
	Text   string
	Flat   warren.Vec2
	Deep   warren.Vec3 `warren:"min=-8,max=8,step=1/64"`
	Turn   warren.Quat
	Box    warren.Rect
	Cell   struct{ X, Y int32 }
	Tint   struct{ R, G, B, A float32 }
	Data   []byte
	Words  []string `warren:"max=2"`
	Pair   [2]int
	Rows   [][]int32
	Best   item
	Bag    []item `warren:"max=4"`
	Lock   lock
}

var sample = parcel{
	Yes: true, Small: -128, Big: -1 << 62, ID: 1 << 52, Narrow: 0.0625, Wide: math.Pi, Text: "gob 🗡 é",
	Flat: warren.Vec2{X: 1.5, Y: -2.25}, Deep: warren.Vec3{X: 1.0 / 64, Y: -8, Z: 8}, Turn: warren.Quat{Y: 1},
	Box:  warren.Rect{Min: warren.Vec2{X: 1, Y: 2}, Max: warren.Vec2{X: 4, Y: 6}},
	Cell: struct{ X, Y int32 }{-3, 4}, Tint: struct{ R, G, B, A float32 }{0.25, 0.5, 0.75, 1}, Data: []byte{0, 255, 7},
	Words: []string{"a", "bc"}, Pair: [2]int{5, 6}, Rows: [][]int32{{1, -2}, {3}}, Best: item{"bow", 99}, Bag: []item{{"axe", 2}, {}}, Lock: lock{171},
}

var (
	glade   = warren.NewGame("glade")
	heroes  = warren.DefineKind[hero](glade, "hero", warren.KindOptions{Unscoped: true})
	crates  = warren.DefineKind[crate](glade, "crate", warren.KindOptions{Control: warren.ZoneMaster})
	cues    = warren.DefineEvent[cue](glade, "cue", warren.EventOptions{})
	_       = warren.DefineEvent[hit](glade, "hit", warren.EventOptions{})
	parcels = warren.DefineEvent[parcel](glade, "parcel", warren.EventOptions{})
	double  = warren.DefineRequest[number, number](glade, "double")
	jars    = warren.DefineObjects[number](glade, "jars", warren.ObjectOptions{})
)

func TestTwoGodotsAndGoPlayThroughTheNodes(t *testing.T) {
	project := needGodot(t)
	inBothModes(t, func(t *testing.T, mode warren.Mode, settings ...string) {
		playGus(t, mode, func(url, role string) *telling {
			return tell(t, project, append([]string{"nodes", "url=" + url, "role=" + role}, settings...)...)
		})
	})
}

// playGus opens a room, starts Ada and Bo of testdata/stories/nodes.gd, and plays with them to the end.
func playGus(t *testing.T, mode warren.Mode, start func(url, role string) *telling) {
	url := startServer(t, server.Config{}).URL()
	room, err := warren.Join(t.Context(), url, glade, warren.JoinOptions{
		Room: "friday", Name: "gus", Direct: true, Simulate: lossy,
		Settings: warren.Settings{Mode: mode, Labels: map[string]string{"map": "glade"}},
	})
	must(t, err)
	defer func() { must(t, room.Leave()) }()
	me, err := heroes.Spawn(room, hero{Text: "gus"})
	must(t, err)
	box, err := crates.Place(room, 0, crate{Position: warren.Vec3{X: 1, Y: 2, Z: 3}, Quaternion: warren.Quat{W: 1}, Visible: true})
	must(t, err)

	heard, dead := map[string]int{}, map[string]hero{}
	cues.On(room, func(m warren.Message[cue]) { heard[m.Value.Word]++ })
	heroes.OnDespawn(room, func(h *warren.Entity[hero]) { dead[h.Value().Text] = h.Value() })
	parcels.On(room, func(m warren.Message[parcel]) {
		if !reflect.DeepEqual(m.Value, sample) {
			t.Errorf("Godot has sent %+v, want %+v", m.Value, sample)
		}
		must(t, parcels.Send(room, warren.To(m.From), sample))
	})
	double.On(room, func(m warren.Message[number], answer func(number, error)) {
		if m.Value.N < 0 {
			answer(number{}, errors.New("too small"))
			return
		}
		answer(number{2 * m.Value.N}, nil)
	})

	ada, bo := start(url, "ada"), start(url, "bo")
	until(t, room, func() bool { return heard["_walk"] == 2 }, ada, bo)
	x := 0.0
	until(t, room, func() bool {
		x++
		must(t, me.Set(hero{Position: warren.Vec2{X: x}, Rotation: math.Pi / 2, Text: "gus"}))
		return x == 60
	})
	finish(t, room, ada, bo)

	want := hero{Position: warren.Vec2{X: 60}, Rotation: math.Pi / 2, Scars: []int{7}}
	for _, want.Text = range []string{"ada", "bo"} {
		until(t, room, func() bool { return dead[want.Text].Health == 0 })
		if got := dead[want.Text]; !reflect.DeepEqual(got, want) {
			t.Errorf("Go saw a hero die as %+v, want %+v", got, want)
		}
	}
	if got := box.Value(); got.Visible || got.Position.X != 9 || jars.Get(room, 4).N != 6 {
		t.Errorf("Go has the crate as %+v and the jar as %+v", got, jars.Get(room, 4))
	}
}

func TestGodotPlaysWithTypeScript(t *testing.T) {
	project := needGodot(t)
	_, sdk := twin.InstallJavaScript(t)
	url := startServer(t, server.Config{}).URL()
	finish(t, nil, tell(t, project, "guest", "url="+url), begin(t, command(t.Context(), "node", "testdata/tess.mjs", filepath.Join(sdk, "dist/index.js"), url)))
}

func TestRoomsOfOneGodotHideModerateAndComeBack(t *testing.T) {
	finish(t, nil, tell(t, needGodot(t), "pair", "url="+startServer(t, server.Config{}).URL()))
}

func TestMistakesAreExplained(t *testing.T) {
	finish(t, nil, tell(t, needGodot(t), "mistakes"))
}
