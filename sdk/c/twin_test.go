package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/fixed"
	"github.com/warren/warren/orders"
	"github.com/warren/warren/server"
)

func TestCPlaysWithGo(t *testing.T) {
	for name, mode := range map[string]warren.Mode{"mesh": warren.Mesh, "hub": warren.Hub} {
		t.Run(name, func(t *testing.T) {
			needC(t)
			program, url := compile(t, "twin.c", mode == warren.Hub), startServer(t, server.Config{})
			room, err := warren.Join(t.Context(), url, game, warren.JoinOptions{Room: name, Name: "gopher", Settings: warren.Settings{Mode: mode}})
			must(t, err)
			defer func() { _ = room.Leave() }()
			playBeside(t, command(t, program, url, name), room, playTwin(t, room))
		})
	}
}

// playTwin is the other side of testdata/twin.c, which ends only once this has seen all that it expects.
func playTwin(t *testing.T, room *warren.Room) (frame func()) {
	seen := map[string]bool{}
	see := func(what string, got, want any) {
		if seen[what] = true; !reflect.DeepEqual(got, want) {
			t.Fatalf("the %s from C is %+v, want %+v", what, got, want)
		}
	}
	_, err := things.Spawn(room, sample)
	must(t, err)
	mine, err := ships.Spawn(room, ship{HP: 100})
	must(t, err)
	must(t, room.Commit(nil, shelves.Put(1, sample)))
	sim := &brew{dice: fixed.NewRand(42), history: map[uint64]uint64{}}
	match, err := war.Start(room, sim)
	must(t, err)
	match.OnDesync(func(d orders.Desync) { t.Fatalf("the simulations differ: %+v", d) })
	landed := ship{Pos: warren.Vec3{X: 30, Y: 40.5, Z: 2}, Turn: warren.Quat{Z: 1}, HP: 7}

	things.OnSpawn(room, func(e *warren.Entity[everything]) {
		if !e.Mine() {
			see("entity", e.Value(), sample)
		}
	})
	shelves.OnChange(room, func(index int, _, now everything) {
		if index == 2 {
			see("object", now, sample)
		}
	})
	parcels.On(room, func(m warren.Message[everything]) {
		see("event", m.Value, sample)
		var token chest
		must(t, room.Members()[1].ReadToken(&token))
		see("token", token, sample.Chest)
		must(t, parcels.Send(room, warren.To(m.From), sample))
		long := sample
		long.Words, long.Data, long.Rows = []string{"123456é"}, make([]byte, 99), [][]int16{{}, {5}, {6}} // more than C holds
		must(t, parcels.Send(room, warren.To(m.From), long))
		must(t, mine.Teleport(landed))
		must(t, marches.Issue(match, march{Unit: 1, X: fixed.Int(2), Y: -fixed.Pi}))
	})
	var reported *report
	reports.On(room, func(m warren.Message[report]) { reported = &m.Value })

	return func() {
		for e := range ships.All(room) {
			if !e.Mine() && e.Smooth() == landed {
				seen["motion"] = true
			}
		}
		if reported != nil && match.Turn() >= reported.Turn && len(seen) == 5 {
			see("simulation", reported.Mix, sim.history[reported.Turn])
			must(t, byes.Send(room, warren.ToOthers(), struct{}{}))
		}
	}
}

func TestFixedPointGivesGosBits(t *testing.T) {
	needC(t)
	edges := []fixed.Num{0, 1, 2, fixed.One / 2, fixed.One, fixed.Pi / 4, fixed.Pi/4 + 1, fixed.Pi / 2, fixed.Pi, 2 * fixed.Pi, 0x7ff << 52, fixed.Max}
	var pairs [][2]fixed.Num
	for _, a := range edges {
		for _, b := range edges {
			pairs = append(pairs, [][2]fixed.Num{{a, b}, {-a, b}, {a, -b}, {-a - 1, -b - 1}}...)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() fixed.Num { return fixed.Num(random.Uint64()) >> random.IntN(64) }
	for range 50_000 {
		pairs = append(pairs, [2]fixed.Num{draw(), draw()})
	}
	var input strings.Builder
	for _, p := range pairs {
		fmt.Fprintf(&input, "%d %d\n", p[0], p[1])
	}
	cmd := command(t, compile(t, "fixed.c", true))
	cmd.Stdin = strings.NewReader(input.String())
	output, err := finish(cmd)
	must(t, err)

	dice := fixed.NewRand(1)
	for _, p := range pairs {
		a, b := p[0], p[1]
		want := fmt.Sprintf("%d", []fixed.Num{
			a.Mul(b), a.Div(b), a.Sqrt(), fixed.Vec2{X: a, Y: b}.Len(), fixed.Sin(a), fixed.Cos(a), fixed.Atan2(a, b),
			dice.Between(a, b), fixed.FromFloat(math.Float64frombits(uint64(a))), fixed.FromFloat(float64(a) / 0x1p33),
		})
		var got string
		if got, output, _ = strings.Cut(output, "\n"); "["+got+"]" != want {
			t.Fatalf("of %d and %d, C makes [%s] and Go %s", a, b, got, want)
		}
	}
}
