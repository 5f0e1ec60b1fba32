package workload

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/need"
	"github.com/warren/warren/internal/lab/workload/bodies"
	"github.com/warren/warren/internal/lab/workload/trace"
	"github.com/warren/warren/server"
)

func TestMain(m *testing.M) {
	need.Overlap()
	m.Run()
}

var brief = Options{Seed: 1, Warmup: 5 * tick, Duration: 10 * tick}

// embedded is a server in the test's own process, whose usage is unknown.
type embedded struct{ *server.Server }

func (embedded) Usage() (time.Duration, uint64, error) { return 0, 0, nil }

func serve(t *testing.T) Server {
	t.Helper()
	t.Parallel()
	s, err := server.Start(server.Config{Listen: "127.0.0.1:0", Trusted: []string{TrustedGame}, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Shutdown(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return embedded{s}
}

// wantPlayed leaves out how much was fresh, which depends on how busy the machine is.
func wantPlayed(t *testing.T, result *Result, err error, players int) {
	t.Helper()
	if err != nil && !errors.Is(err, errCheck) {
		t.Fatal(err)
	}
	if result.Check.Diverged != "" || result.Check.View.Fresh == 0 || result.WireDown == 0 || result.Players != players {
		t.Fatalf("got %+v, want %d players with traffic, fresh replicas and an exact end", result, players)
	}
}

func TestWorldsPlayAndConverge(t *testing.T) {
	t.Parallel()
	for name, w := range map[string]World{
		"an extra owner":    {Rooms: 1, Players: 2, Monsters: 30, Size: 100, Mode: warren.Hub, FarEvery: warren.Never, ExtraOwner: true},
		"a wide mesh":       {Rooms: 1, Players: 3, Monsters: 30, Size: 810, Mode: warren.Mesh, FarEvery: 5, Unscoped: true},
		"nearest in a hub":  {Rooms: 1, Players: 3, Monsters: 30, Size: 810, Mode: warren.Hub, FarEvery: 5, Nearest: true},
		"nearest in a mesh": {Rooms: 1, Players: 3, Monsters: 30, Size: usualWorld, Mode: warren.Mesh, FarEvery: 5, Nearest: true},
		"a trusted master":  {Rooms: 1, Players: 2, Monsters: 30, Size: 100, Mode: warren.Hub, FarEvery: 5, Unscoped: true, Trusted: true},
		"local":             {Rooms: 1, Players: 3, Monsters: 100, Size: 200, Mode: warren.Hub, FarEvery: 5, Local: true},
		"several rooms":     {Rooms: 3, Players: 2, Size: usualWorld, Mode: warren.Hub, Unscoped: true},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := w.Run(t.Context(), serve(t), brief)
			wantPlayed(t, result, err, w.Rooms*w.Players)
		})
	}
}

func TestPartiesCrossMapsAndConverge(t *testing.T) {
	m := Atlas{Players: 8, Zones: 2, Mobs: 10, Stay: 8 * tick, Parties: true}
	result, err := m.Run(t.Context(), serve(t), brief)
	wantPlayed(t, result, err, 8)
	wantPlayed(t, result.Maps.WithSet, nil, 8)
	if result.Maps.Changes == 0 || result.Check.Heirs.Fresh == 0 {
		t.Fatalf("got %+v and %+v, want zone changes, and mobs that were handed on", result.Maps, result.Check)
	}
}

func TestBodiesPlayAndConverge(t *testing.T) {
	result, err := Bodies(t.Context(), serve(t), brief)
	wantPlayed(t, result, err, 1)
	if result.Bodies.BytesPerTransform == 0 {
		t.Fatal("a transform cost nothing")
	}
}

func TestLateBodiesFailTheRun(t *testing.T) {
	var past bodiesPast
	scene := bodies.NewScene(1)
	first := scene.Poses[0]
	for step := range 30 {
		past.record(time.Duration(step)*bodiesStep, scene.Poses)
		scene.Step()
	}
	if !past.held(0, first, 0) || past.held(0, first, 10*bodiesStep) {
		t.Fatal("want a pose to be fresh just as long as its step is")
	}
	if first.Rot = scene.Poses[1].Rot; past.held(0, first, 0) {
		t.Fatal("a body with another's rotation is fresh")
	}
}

func TestEveryFormOfGridPlaysAndConverges(t *testing.T) {
	result, err := Grid(t.Context(), serve(t), brief)
	if err != nil && !errors.Is(err, errCheck) {
		t.Fatal(err)
	}
	if result.Check.Diverged != "" || result.Check.State.Fresh == 0 || len(result.Grid) != 4 || result.Grid["object"].WireDown == 0 {
		t.Fatalf("got %+v, want four forms with traffic, fresh replicas and an exact end", result)
	}
}

func TestAStormIsMeasuredUntilEveryJoinerHasEveryone(t *testing.T) {
	s, rush, left := serve(t), Rush{Players: 4, Joiners: 6}, make(chan error)
	ours, theirs := net.Pipe()
	go func() { left <- errors.Join(rush.Crowd(t.Context(), s.URL(), theirs, theirs, brief), theirs.Close()) }()
	result, err := rush.Run(t.Context(), s, ours, ours, brief)
	if err := errors.Join(ours.Close(), <-left); err != nil {
		t.Fatal(err)
	}
	wantPlayed(t, result, err, 4)
	if s := result.Storm; s.Joiners != 6 || s.Failed != 0 {
		t.Fatalf("got %+v, want 6 joins and no failure", s)
	}
}

func TestAnHeirMustGetTheLastValues(t *testing.T) {
	last := mob{Pos: warren.Vec2{X: 1.004}, HP: 40, Goal: warren.Vec2{X: 9}, Speed: 3, Rest: 1}
	for name, c := range map[string]struct {
		change func(*mob)
		exact  bool
	}{
		"rounded":    {func(m *mob) { m.Pos.X = 1 }, true},
		"a step off": {func(m *mob) { m.Pos.X = 1 + positionStep }, false},
		"a lost hit": {func(m *mob) { m.HP = 41 }, false},
		"no goal":    {func(m *mob) { m.Goal.X = 0 }, false},
		"no rest":    {func(m *mob) { m.Rest = 0 }, false},
	} {
		got := last
		if c.change(&got); got.rounds(last) != c.exact {
			t.Errorf("%s: exact is %v, want %v", name, !c.exact, c.exact)
		}
	}
}

func TestAMeshIsMeasuredOnItsDirectPaths(t *testing.T) {
	w := World{Rooms: 1, Players: 3, Monsters: 30, Size: 100, Mode: warren.Mesh, FarEvery: 5}
	result, err := w.Run(t.Context(), serve(t), brief)
	wantPlayed(t, result, err, 3)
	if m := result.Mesh; m.Direct+m.Relayed != 3 || m.Direct == 0 || len(m.Members) != 3 || 3*result.WireDown < 2*result.ServerOut {
		t.Fatalf("got %+v and %+v, want 3 pairs, and most bytes to come from other members", result, m)
	}
}

func TestStaleReplicasFailTheRun(t *testing.T) {
	o := brief
	o.Network.Lag = freshFor // on each of the two legs
	result, err := Smooth(t.Context(), serve(t), o)
	if !errors.Is(err, errCheck) || !strings.Contains(err.Error(), "motion in view") {
		t.Fatalf("got %v, want the check to fail on motion", err)
	}
	if result.Smooth.Frames == 0 || result.Smooth.Share > 0.1 {
		t.Fatalf("got %+v, want frames that are too late to be smooth", result.Smooth)
	}
}

func TestRecordingsReplayWhereverTheyLie(t *testing.T) {
	t.Parallel()
	for name, x := range map[string]float64{"about zero": -1, "on a map grid": -5.4e6, "far out": 1e12} {
		t.Run(name, func(t *testing.T) {
			recording := &trace.Trace{Rows: 5, Ticks: 11, Stride: 1, Tracks: []trace.Track{
				{ID: "ada", Points: []trace.Point{{Tick: 0, Pose: trace.Pose{X: x, Y: -3}}, {Tick: 10, Pose: trace.Pose{X: x + 2, Y: 3}}}},
				{ID: "bo", Points: []trace.Point{{Tick: 2, Pose: trace.Pose{X: x + 9000, Y: 0}}, {Tick: 8, Pose: trace.Pose{X: x, Y: 0}}}},
				{ID: "blink", Points: []trace.Point{{Tick: 4, Pose: trace.Pose{X: x, Y: 1}}}},
			}}
			result, err := Replay(t.Context(), serve(t), recording, brief)
			wantPlayed(t, result, err, 1)
			if cost := result.Trace; cost.WireBytes == 0 || cost.BytesPerRow != float64(cost.WireBytes)/5 {
				t.Fatalf("got %+v, want the viewer's bytes over 5 rows", cost)
			}
		})
	}
}

func TestARecordingReplaysWithItsHeightAndRotation(t *testing.T) {
	recording, err := trace.Read(strings.NewReader("tick id x y z qx qy qz qw\n0 a 0 0 0 0 0 0 1\n1 b 0 0 0 0 0 0 1\n10 a 1 1 9 0 0.8 0 0.6\n"))
	if err != nil {
		t.Fatal(err)
	}
	result, err := Replay(t.Context(), serve(t), recording, brief)
	wantPlayed(t, result, err, 1)
}

func TestARecordingWiderThanAFloatResolvesIsRefused(t *testing.T) {
	recording := &trace.Trace{Tracks: []trace.Track{{ID: "comet", Points: []trace.Point{{}, {Tick: 1, Pose: trace.Pose{X: 1e300}}}}}}
	if _, err := Replay(t.Context(), nil, recording, brief); err == nil || !strings.Contains(err.Error(), `"comet"`) {
		t.Fatalf("got %v, want an error that names the entity", err)
	}
}
