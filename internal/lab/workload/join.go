package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/warren/warren"
)

const (
	// joinsPerLevel is odd, so that the median is a real join.
	joinsPerLevel = 9
	// afterJoin is how long a joiner's bytes go on being counted, to catch what trails its download.
	afterJoin = 2 * tick
	// pipeline is how many commits a member has unanswered when it does not wait for each.
	pipeline = 1000
	// pollEvery stands in for a frame, and is short enough to show the server's own pace.
	pollEvery = 50 * time.Microsecond
)

// JoinCost is what is particular to the join workload.
type JoinCost struct {
	Empty   Download `json:"empty"`
	Level   Download `json:"level"`
	Tenfold Download `json:"tenfold"`
	// Serial and Pipelined are one member's acknowledged commits a second:
	// when it waits for each, and when it does not.
	Serial    float64 `json:"serial_commits"`
	Pipelined float64 `json:"pipelined_commits"`
}

// A Download is the median of several joins of one room.
type Download struct {
	Objects      int     `json:"objects"`    // that are not zero
	WireBytes    int     `json:"wire_bytes"` // both ways
	Beyond       int     `json:"beyond_empty"`
	Milliseconds float64 `json:"ms"` // until Join returned
}

type score struct{ Points uint32 }

// A joinRun is one playing of the join workload.
type joinRun struct {
	Options
	*dungeon
	url   string
	check Check
}

// Join measures joining a level full of objects, and then commits for o.Duration each way.
func Join(ctx context.Context, s Server, o Options) (*Result, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	r := &joinRun{Options: o, dungeon: newDungeon(), url: s.URL()}
	began, rng, cost := time.Now(), rand.New(rand.NewPCG(o.Seed, 0)), &JoinCost{}
	cpuBefore, _, err := s.Usage()
	if err != nil {
		return nil, err
	}
	for _, size := range []struct {
		times int
		into  *Download
	}{{0, &cost.Empty}, {1, &cost.Level}, {10, &cost.Tenfold}} {
		// Names of one length cost the same.
		if *size.into, err = r.download(ctx, fmt.Sprintf("level %02d", size.times), newLevel(rng, size.times)); err != nil {
			return nil, err
		}
		size.into.Beyond = size.into.WireBytes - cost.Empty.WireBytes
	}
	if cost.Serial, err = r.commits(ctx, "serial", 1); err != nil {
		return nil, err
	}
	if cost.Pipelined, err = r.commits(ctx, "pipelined", pipeline); err != nil {
		return nil, err
	}
	cpu, memory, err := s.Usage()
	if err != nil {
		return nil, err
	}
	seconds := time.Since(began).Seconds()
	return &Result{
		Workload: "join", Players: 1, Seconds: seconds, CPU: (cpu - cpuBefore).Seconds() / seconds, Memory: memory,
		Join: cost, Check: r.check,
	}, r.check.Err()
}

// visit joins a room, has f play there, and leaves.
func (r *joinRun) visit(ctx context.Context, name string, f func(*warren.Room) error) error {
	joining, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	room, err := warren.Join(joining, r.url, r.game, warren.JoinOptions{Room: name, Settings: warren.Settings{Mode: warren.Hub}, Simulate: r.Network})
	if err != nil {
		return err
	}
	return errors.Join(f(room), room.Leave())
}

// download builds a level, and has members join it one by one while its builder stays.
func (r *joinRun) download(ctx context.Context, name string, l level) (Download, error) {
	report(r.Progress, "join", "measuring joins with %d changed objects", l.size())
	var bytes []int
	var took []time.Duration
	err := r.visit(ctx, name, func(builder *warren.Room) error {
		if err := commitAll(ctx, builder, r.edits(l)); err != nil {
			return err
		}
		for range joinsPerLevel {
			began := time.Now()
			err := r.visit(ctx, name, func(joiner *warren.Room) error {
				took = append(took, time.Since(began))
				r.judge(r.compare(joiner, l))
				time.Sleep(afterJoin)
				err := cmp.Or(builder.Update(), joiner.Update())
				link := joiner.Stats().Server
				bytes = append(bytes, int(link.BytesIn+link.BytesOut))
				return err
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return Download{}, err
	}
	return Download{Objects: l.size(), WireBytes: median(bytes), Milliseconds: median(took).Seconds() * 1000}, nil
}

// commits keeps so many commits unanswered, and returns how many are acknowledged a second.
func (r *joinRun) commits(ctx context.Context, name string, unanswered int) (perSecond float64, err error) {
	report(r.Progress, "join", "measuring %s commits for %v", name, r.Duration)
	err = r.visit(ctx, name, func(room *warren.Room) error {
		var made, answered int
		var failure error
		point := r.scores.Change(0, func(s *score) error { s.Points++; return nil })
		began := time.Now()
		var next func() // each answer makes the next commit, which then leaves with the same Update
		done := func(err error) {
			answered, failure = answered+1, cmp.Or(failure, err)
			next()
		}
		next = func() {
			if failure == nil && (made == 0 || time.Since(began) < r.Duration) {
				made, failure = made+1, room.Commit(done, point)
			}
		}
		for range unanswered {
			next()
		}
		err := poll(ctx, room, func() bool { return answered == made || failure != nil })
		if err = cmp.Or(err, failure); err != nil {
			return err
		}
		perSecond = float64(answered) / time.Since(began).Seconds()
		return r.visit(ctx, name, func(joiner *warren.Room) error {
			r.judge(differs(joiner, r.scores, map[int]score{0: {uint32(made)}}))
			return nil
		})
	})
	return perSecond, err
}

// judge counts a joiner, given how it differed from the truth.
func (r *joinRun) judge(difference string) {
	r.check.State.count(difference == "")
	r.check.Diverged = cmp.Or(r.check.Diverged, difference)
}

func commitAll(ctx context.Context, room *warren.Room, edits []warren.Edit) error {
	if len(edits) == 0 {
		return nil
	}
	var answered bool
	var outcome error
	if err := room.Commit(func(err error) { answered, outcome = true, err }, edits...); err != nil {
		return err
	}
	err := poll(ctx, room, func() bool { return answered })
	return cmp.Or(err, outcome)
}

// poll updates a room until something has happened, or it loses the server.
func poll(ctx context.Context, room *warren.Room, happened func() bool) error {
	for ; !happened(); time.Sleep(pollEvery) {
		if err := cmp.Or(ctx.Err(), room.Update()); err != nil {
			return err
		}
		if !room.Online() {
			return errors.New("the server is out of reach")
		}
	}
	return nil
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (c *JoinCost) rows(row rowFunc) {
	row("an empty room", "%d wire bytes both ways, in %.1f ms", c.Empty.WireBytes, c.Empty.Milliseconds)
	for _, d := range []Download{c.Level, c.Tenfold} {
		row(fmt.Sprint(d.Objects, " changed objects"), "%d wire bytes more, in %.1f ms", d.Beyond, d.Milliseconds)
	}
	row("commits, one at a time", "%.0f a second", c.Serial)
	row("commits, pipelined", "%.0f a second", c.Pipelined)
}
