package workload

import (
	"context"
	"math"
	"math/rand/v2"
	"time"

	"github.com/warren/warren"
)

// A frame is smooth if it is within both of these of the truth.
const (
	speedTolerance = 0.1
	maxLag         = 250 * time.Millisecond
)

// RoughNetwork is each member's network in the standard smooth workload.
var RoughNetwork = warren.Conditions{Lag: 40 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.05}

// Smooth has one member watch another walk, through a hub, and judges every
// frame that the watcher would draw.
func Smooth(ctx context.Context, s Server, o Options) (*Result, error) {
	game, seeds := warren.NewGame("bench"), rand.New(rand.NewPCG(o.Seed, 0))
	stage := &scene{world: usualWorld, farMotion: true}
	walker := &player{scene: stage}
	walker.avatar = stage.cast(walker, defineKind(game, "player", usualWorld, warren.KindOptions{}), false, playerGait, seeds)
	watcher := &watcher{player: player{scene: stage}, target: walker.avatar}

	join := warren.JoinOptions{Room: "smooth", Settings: warren.Settings{Mode: warren.Hub, Rate: rate}}
	r := &run{Options: o, name: "smooth", game: game, bots: []*bot{
		{role: walker, join: join, random: branch(seeds)},
		{role: watcher, join: join, random: branch(seeds), counted: true},
	}}
	result, err := r.play(ctx, s)
	if result != nil {
		result.Smooth = watcher.film.smoothness()
	}
	return result, err
}

// A watcher is a player who only draws another.
type watcher struct {
	player
	target *actor
	film   film
}

func (w *watcher) play(r *warren.Room, now time.Duration, measured bool) error {
	if measured {
		drawn, _ := w.target.kind.smooth(r, w.target.entity()) // a missing walker stands still, which is not smooth
		w.film.add(now, drawn.Pos, now-w.target.passed(drawn.Pos))
	}
	return nil
}

// A film judges the frames in which a player was drawn.
type film struct {
	rolling bool
	lastAt  time.Duration
	lastPos warren.Vec2

	frames, steady, prompt, smooth int
	lag                            time.Duration // summed
}

// add takes a frame that drew the player where it had been lag ago.
func (f *film) add(now time.Duration, pos warren.Vec2, lag time.Duration) {
	if f.rolling {
		speed := math.Hypot(pos.X-f.lastPos.X, pos.Y-f.lastPos.Y) / (now - f.lastAt).Seconds()
		steady, prompt := math.Abs(speed/playerGait.maxSpeed-1) <= speedTolerance, lag <= maxLag
		f.frames++
		f.lag += lag
		if steady {
			f.steady++
		}
		if prompt {
			f.prompt++
		}
		if steady && prompt {
			f.smooth++
		}
	}
	f.rolling, f.lastAt, f.lastPos = true, now, pos
}

func (f *film) smoothness() *Smoothness {
	frames := float64(max(f.frames, 1))
	return &Smoothness{
		Frames:  f.frames,
		Share:   float64(f.smooth) / frames,
		Steady:  float64(f.steady) / frames,
		Prompt:  float64(f.prompt) / frames,
		MeanLag: 1000 * f.lag.Seconds() / frames,
	}
}
