// Package coop is one Go player of the coop workload, which the benchmarks of other languages run beside their twins of it.
package coop

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/warren/warren"
)

// Variable is set in the environment of a test binary that is to call Play, so that a player's CPU is its own.
const Variable = "WARREN_COOP_PLAYER"

const (
	world        = 256
	monstersEach = 100
	maxHP        = 1023
)

type body struct {
	Pos     warren.Vec2 `warren:"position,min=0,max=256,step=1/64"`
	Heading float64     `warren:"motion,angle,bits=8"`
	Anim    int         `warren:"motion,min=0,max=15"`
	HP      int         `warren:"min=0,max=1023"`
}

func orPanic[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Play is the main function of a player's process. The arguments are the server's URL, a seed, and the seconds to warm up
// for and to measure for. It prints the entities that it drew, and a frame's median, mean and CPU in microseconds.
func Play(args []string) {
	number := func(i int) float64 { return orPanic(strconv.ParseFloat(args[i], 64)) }
	random, warm, end := rand.New(rand.NewPCG(uint64(number(1)), 0)), number(2), number(2)+number(3)
	game := warren.NewGame("bench")
	players, monsters := warren.DefineKind[body](game, "player", warren.KindOptions{Unscoped: true}), warren.DefineKind[body](game, "monster", warren.KindOptions{})
	room := orPanic(warren.Join(context.Background(), args[0], game, warren.JoinOptions{Room: "coop", Settings: warren.Settings{Mode: warren.Hub}}))
	walkers := []*walker{newWalker(random, false)}
	me := orPanic(players.Spawn(room, walkers[0].body))
	for i := range monstersEach {
		walkers = append(walkers, newWalker(random, true))
		orPanic(monsters.Spawn(room, walkers[1+i].body))
	}

	var frames []float64
	var cpu time.Duration
	var drawn, total float64
	for clock, last := time.Now(), 0.0; last < end; time.Sleep(time.Duration(12+random.IntN(10)) * time.Millisecond) {
		now := time.Since(clock).Seconds()
		for _, w := range walkers {
			w.step(now - last)
		}
		if last = now; now >= warm && len(frames) == 0 {
			cpu, drawn = processCPU(), 0
		}

		began := time.Now()
		orPanic(0, room.Update())
		orPanic(0, me.Set(walkers[0].move(me.Value())))
		at := walkers[0].Pos
		room.SetView(warren.Rect{Min: warren.Vec2{X: at.X - 32, Y: at.Y - 18}, Max: warren.Vec2{X: at.X + 32, Y: at.Y + 18}})
		next := 1
		for e := range monsters.Owned(room) {
			orPanic(0, e.Set(walkers[next].move(e.Value())))
			next++
		}
		for _, kind := range [...]*warren.Kind[body]{players, monsters} {
			for e := range kind.All(room) {
				drawn += float64(min(e.Smooth().HP, 1))
			}
		}
		if took := time.Since(began).Seconds() * 1e6; now >= warm {
			frames, total = append(frames, took), total+took
		}
	}
	cpu = processCPU() - cpu
	slices.Sort(frames)
	n := float64(len(frames))
	fmt.Println(drawn/n, frames[len(frames)/2], total/n, cpu.Seconds()*1e6/n, 0)
	for range 125 { // others may have started later
		time.Sleep(16 * time.Millisecond)
		orPanic(0, room.Update())
	}
	_ = room.Leave() // nothing that is queued matters
}

// processCPU reads what Process.TotalProcessorTime does: the user and system ticks, of 10 ms each.
func processCPU() time.Duration {
	stat := string(orPanic(os.ReadFile("/proc/self/stat")))
	fields := strings.Fields(stat[strings.LastIndex(stat, ")"):])
	return time.Duration(orPanic(strconv.Atoi(fields[12]))+orPanic(strconv.Atoi(fields[13]))) * 10 * time.Millisecond
}

type walker struct {
	body
	random      *rand.Rand
	monster     bool
	goal        warren.Vec2
	speed, rest float64
}

func newWalker(random *rand.Rand, monster bool) *walker {
	w := &walker{random: random, monster: monster, body: body{Pos: warren.Vec2{X: world * random.Float64(), Y: world * random.Float64()}, HP: maxHP}}
	w.chooseGoal()
	return w
}

func (w *walker) move(b body) body {
	b.Pos, b.Heading, b.Anim, b.HP = w.Pos, w.Heading, w.Anim, w.HP
	return b
}

func (w *walker) step(seconds float64) {
	if w.monster && w.random.Float64() < seconds/10 {
		w.HP = (w.HP+maxHP-2)%maxHP + 1
	}
	if w.rest -= seconds; w.rest > 0 {
		return
	}
	dx, dy := w.goal.X-w.Pos.X, w.goal.Y-w.Pos.Y
	if share := w.speed * seconds / math.Sqrt(dx*dx+dy*dy); share < 1 {
		w.Pos, w.Heading, w.Anim = warren.Vec2{X: w.Pos.X + dx*share, Y: w.Pos.Y + dy*share}, math.Atan2(dy, dx), 1
		return
	}
	if w.Pos, w.Anim = w.goal, 0; w.monster {
		w.rest = 2 * w.random.Float64()
	}
	w.chooseGoal()
}

func (w *walker) chooseGoal() {
	reach := 48.0
	if w.speed = 5; w.monster {
		reach, w.speed = 16, 2+2*w.random.Float64()
	}
	sin, cos := math.Sincos(2 * math.Pi * w.random.Float64())
	distance := math.Sqrt(w.random.Float64()) * reach
	w.goal = warren.Vec2{X: min(max(w.Pos.X+distance*cos, 0), world), Y: min(max(w.Pos.Y+distance*sin, 0), world)}
}
