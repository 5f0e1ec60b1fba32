package workload

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/warren/warren"
)

const (
	// maxFighters is as many as a pad can name.
	maxFighters = 250
	// arenaFreshFor is three ticks for an input to reach the master, and three for its outcome to reach a viewer.
	arenaFreshFor = 6 * time.Second / arenaRate
	// maxArenaLag keeps what is fresh within what a truth remembers.
	maxArenaLag = 200 * time.Millisecond
)

// An Arena is one zone whose trusted master owns everything. Each player drives a fighter by inputs.
type Arena struct{ Players int }

// Duel is the standard Arena.
func Duel() Arena { return Arena{Players: 64} }

// A Score is the work that the master has done, from joining to the end.
type Score struct {
	Steps    int `json:"steps"` // in which a fighter ran
	Shots    int `json:"shots"`
	Missiles int `json:"missiles"`
	Struck   int `json:"struck"` // missiles that hit someone
	Wounds   int `json:"wounds"`
	// Aimed counts the shots that were aimed at a runner while the run was measured. Hits are those
	// that met it where it was rewound to, and Unrewound those that would have met it where it was.
	Aimed     int `json:"aimed"`
	Hits      int `json:"hits"`
	Unrewound int `json:"unrewound"`
	// Rewound is how far back the master looked for the aimed shots, in all.
	Rewound time.Duration `json:"rewound_ns"`
}

func (s *Score) add(o Score) {
	*s = Score{s.Steps + o.Steps, s.Shots + o.Shots, s.Missiles + o.Missiles, s.Struck + o.Struck, s.Wounds + o.Wounds,
		s.Aimed + o.Aimed, s.Hits + o.Hits, s.Unrewound + o.Unrewound, s.Rewound + o.Rewound}
}

// Duelling is what is particular to the arena workload.
type Duelling struct {
	Score
	// MasterCPU and MasterMemory are the master's part of the Result's CPU and Memory.
	MasterCPU    float64 `json:"master_cpu"`
	MasterMemory uint64  `json:"master_memory"`
	// Corrections are a minute, for each player. Every wound is one, and so is a missile that
	// strikes. Mispredicted are those in which the motion of a fighter or a missile was wrong.
	Corrections  float64 `json:"corrections"`
	Mispredicted float64 `json:"mispredicted"`
	// Age is the mean time since a fighter's driver had what a viewer's replica has.
	Age float64 `json:"age_ms"`
}

// Validate says what is wrong with a, or with playing it on such a network, if anything.
func (a Arena) Validate(network warren.Conditions) error {
	switch {
	case a.Players < 2 || a.Players > maxFighters:
		return fmt.Errorf("%d players is outside 2..%d", a.Players, maxFighters)
	case network.Lag+network.Jitter > maxArenaLag:
		return fmt.Errorf("a lag of %v and a jitter of %v are over %v together", network.Lag, network.Jitter, maxArenaLag)
	}
	return nil
}

// Run plays the players' side on s, whose master is a process that runs Serve. The result's CPU and memory are those of both.
func (a Arena) Run(ctx context.Context, s Server, master Process, o Options) (*Result, error) {
	if err := a.Validate(o.Network); err != nil {
		return nil, err
	}
	g, seeds := newArenaGame(), rand.New(rand.NewPCG(o.Seed, 0))
	r := &run{Options: o, name: "arena", game: g.Game}
	join := warren.JoinOptions{Room: "arena", Settings: warren.Settings{Mode: warren.Hub}}
	all := make([]*duellist, a.Players)
	for i := range all {
		all[i] = &duellist{
			game: g, all: all, freshFor: arenaFreshFor + 2*(o.Network.Lag+o.Network.Jitter),
			truth: truth{step: positionStep}, route: newWalker(runnerGait, usualWorld, seeds),
		}
		r.bots = append(r.bots, &bot{role: all[i], join: join, counted: true, random: branch(seeds)})
	}
	both := &served{Server: s, masters: master}
	result, err := r.play(ctx, both)
	if result == nil {
		return nil, err
	}
	d := sumDuel(all, r.bots, result)
	d.MasterCPU, d.MasterMemory = both.cpu.Seconds()/result.Seconds, both.peak
	result.Arena, result.CPU, result.Memory = d, result.CPU+d.MasterCPU, result.Memory+d.MasterMemory
	return result, result.Check.Err()
}

// sumDuel adds up what the duellists found, and adds the master's steps to the check.
func sumDuel(all []*duellist, bots []*bot, result *Result) *Duelling {
	sum, each := &Duelling{}, 60/result.Seconds/float64(len(all))
	var age time.Duration
	aged := 0
	for i, d := range all {
		var score Score
		if c := d.final.Load(); c != nil {
			score = c.Score
		}
		sum.add(score)
		due := int(d.played.Seconds() * stepRate)
		result.Check.Steps.add(Tally{Samples: due, Fresh: min(score.Steps, due)})
		sum.Corrections += each * float64(bots[i].meter.last.Corrections-bots[i].meter.first.Corrections)
		sum.Mispredicted += each * float64(d.mispredicted)
		age, aged = age+d.age, aged+d.aged
	}
	sum.Age = 1000 * age.Seconds() / float64(max(aged, 1))
	return sum
}

func (d *Duelling) rows(row rowFunc) {
	percent := func(n int) float64 { return 100 * float64(n) / float64(max(d.Aimed, 1)) }
	row("the master ran", "%d steps, %d shots and %d missiles, of which %d struck", d.Steps, d.Shots, d.Missiles, d.Struck)
	row("aimed shots that hit", "%.2f%% of %d, and without rewind %.2f%%", percent(d.Hits), d.Aimed, percent(d.Unrewound))
	row("  rewound by", "%.0f ms on average", 1000*d.Rewound.Seconds()/float64(max(d.Aimed, 1)))
	row("corrections, per player", "%.1f a minute, %.2f of them of motion", d.Corrections, d.Mispredicted)
	row("from driver to viewer", "%.0f ms on average", d.Age)
}
