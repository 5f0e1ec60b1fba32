package warrentest_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/warrentest"
)

type ping struct {
	N    int
	Load []byte
}

var (
	game   = warren.NewGame("pings")
	pings  = warren.DefineEvent[ping](game, "ping", warren.EventOptions{})
	flares = warren.DefineEvent[ping](game, "flare", warren.EventOptions{Unreliable: true})
	balls  = warren.DefineKind[ping](game, "ball", warren.KindOptions{})
	friday = warren.JoinOptions{Room: "friday"}
)

const ms = time.Millisecond

func send(t testing.TB, ev *warren.Event[ping], r *warren.Room, v ping) {
	t.Helper()
	if err := ev.Send(r, warren.ToOthers(), v); err != nil {
		t.Fatal(err)
	}
}

// arrivals collects the room's time at each event.
func arrivals(ev *warren.Event[ping], r *warren.Room) *[]time.Duration {
	times := new([]time.Duration)
	ev.On(r, func(warren.Message[ping]) { *times = append(*times, r.Now()) })
	return times
}

func TestTheSeedDecidesEverything(t *testing.T) {
	play := func(seed uint64) []time.Duration {
		net := warrentest.New(t, warrentest.Options{Seed: seed, Lag: 30 * ms, Jitter: 50 * ms, Loss: 0.2, Duplicate: 0.2})
		ada, bo := net.Join(game, friday), net.Join(game, friday)
		times := arrivals(flares, bo)
		net.OnFrame(func() { send(t, flares, ada, ping{}) })
		net.Run(5 * time.Second)
		return *times
	}
	if first := play(1); !slices.Equal(first, play(1)) || slices.Equal(first, play(2)) {
		t.Error("want the same arrivals from the same seed, and others from another")
	}
}

func TestLagAndBandwidthTakeTheirTime(t *testing.T) {
	for name, c := range map[string]struct {
		warrentest.Options
		size        int
		least, most time.Duration
	}{
		"perfect": {warrentest.Options{}, 0, 0, 40 * ms},
		"lag":     {warrentest.Options{Lag: 100 * ms}, 0, 100 * ms, 140 * ms},
		"cap":     {warrentest.Options{BytesPerSecond: 20_000}, 200_000, 10 * time.Second, 16 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			net := warrentest.New(t, c.Options)
			ada, bo := net.Join(game, friday), net.Join(game, friday)
			net.Settle()
			times, start := arrivals(pings, bo), bo.Now()
			send(t, pings, ada, ping{Load: make([]byte, c.size)})
			net.Settle()
			if len(*times) != 1 || (*times)[0]-start < c.least || (*times)[0]-start > c.most {
				t.Errorf("sent at %v and arrived at %v, want it to take %v to %v", start, *times, c.least, c.most)
			}
		})
	}
}

func TestFramesRunOnlyInRunAndSettle(t *testing.T) {
	net := warrentest.New(t, warrentest.Options{Lag: 200 * ms})
	frames := 0
	net.OnFrame(func() { frames++ })
	ada := net.Join(game, friday)
	if err := net.Join(game, friday).Leave(); err != nil || frames != 0 {
		t.Fatalf("Join and Leave ran %d frames, with error %v", frames, err)
	}
	net.OnFrame(func() {
		if frames == 60 {
			net.Join(game, friday)
		}
	})
	for range 1000 {
		net.Run(ms)
	}
	if frames != 60 {
		t.Errorf("%d frames in a second", frames)
	}
	net.Settle()
	if members := ada.Members(); len(members) != 2 {
		t.Errorf("members after a Join in a frame: %+v", members)
	}
}

func TestSettleWaitsForAllWhoAreInReach(t *testing.T) {
	for name, fault := range map[string]func(*warrentest.Network, *warren.Room) func(){
		"cut":     func(n *warrentest.Network, r *warren.Room) func() { return n.Cut(nil, r) },
		"frozen":  (*warrentest.Network).Freeze,
		"crashed": func(n *warrentest.Network, r *warren.Room) func() { n.Crash(r); return nil },
	} {
		for _, mode := range []warren.Mode{warren.Mesh, warren.Hub} {
			t.Run(fmt.Sprint(name, "/", mode), func(t *testing.T) {
				net := warrentest.New(t, warrentest.Options{Lag: 50 * ms, Loss: 0.3})
				o := warren.JoinOptions{Room: "friday", Settings: warren.Settings{Mode: mode}}
				ada, bo, cy := net.Join(game, o), net.Join(game, o), net.Join(game, o)
				net.Cut(ada, cy)
				atBo, atCy := arrivals(pings, bo), arrivals(pings, cy)
				undo, start := fault(net, cy), ada.Now()
				send(t, pings, ada, ping{})
				net.Settle()
				if took := ada.Now() - start; len(*atBo) != 1 || len(*atCy) != 0 || took > 20*time.Second {
					t.Fatalf("after %v bo has %d pings and cy %d", took, len(*atBo), len(*atCy))
				}
				if undo == nil {
					net.Run(5 * time.Second)
					if err := cy.Update(); !errors.Is(err, warren.ErrClosed) || !ada.Members()[2].Away {
						t.Errorf("cy's Update says %v, and ada has %+v", err, ada.Members()[2])
					}
					return
				}
				undo()
				undo()
				net.Settle()
				if len(*atCy) != 1 {
					t.Errorf("cy has %d pings once it is back", len(*atCy))
				}
			})
		}
	}
}

func TestSettleLeavesEachPairOnItsBestPath(t *testing.T) {
	net := warrentest.New(t, warrentest.Options{Lag: 100 * ms, Loss: 0.1})
	ada, bo := net.Join(game, friday), net.Join(game, friday)
	times := arrivals(pings, bo)
	settle := func(when string, direct bool, within time.Duration) {
		t.Helper()
		start, before := ada.Now(), len(*times)
		send(t, pings, ada, ping{Load: make([]byte, 5000)})
		net.Settle()
		took := ada.Now() - start
		if ada.Members()[1].Direct != direct || bo.Members()[0].Direct != direct || len(*times) != before+1 || took > within {
			t.Fatalf("%s, Settle took %v and left %d new pings, %+v and %+v", when, took, len(*times)-before, ada.Members(), bo.Members())
		}
	}
	settle("at first", true, 6*time.Second)
	heal := net.Cut(ada, bo)
	settle("with the pair cut", false, 6*time.Second)
	net.Run(5 * time.Minute)
	settle("long after", false, 6*time.Second)
	heal()
	settle("once healed", true, 75*time.Second)
	net.Cut(bo, nil)
	settle("with bo cut from the server", true, 6*time.Second)
	net.StopServer()
	settle("with the server stopped", true, 6*time.Second)
}

func TestFaultsOverlap(t *testing.T) {
	net := warrentest.New(t, warrentest.Options{})
	ada, bo := net.Join(game, friday), net.Join(game, friday)
	times := arrivals(pings, bo)
	net.Cut(ada, bo) // they are relayed
	undo := []func(){net.Cut(bo, nil), net.StopServer(), net.Cut(bo, nil), net.StopServer()}
	send(t, pings, ada, ping{})
	for i, f := range undo {
		net.Run(3 * time.Second)
		net.Settle()
		if len(*times) != 0 {
			t.Fatalf("the ping got through %d faults", len(undo)-i)
		}
		f()
	}
	net.Settle()
	if len(*times) != 1 {
		t.Errorf("%d pings after the last fault", len(*times))
	}
}

// A failure is what a strictT panics with in place of failing the test.
type failure string

type strictT struct{ testing.TB }

func (strictT) Fatalf(format string, args ...any) { panic(failure(fmt.Sprintf(format, args...))) }

func TestMisuseIsExplained(t *testing.T) {
	stranger := warrentest.New(t, warrentest.Options{}).Join(game, friday)
	for message, misuse := range map[string]func(*warrentest.Network, *warren.Room){
		"Loss of 10 is outside 0..1": func(*warrentest.Network, *warren.Room) { warrentest.New(strictT{t}, warrentest.Options{Loss: 10}) },
		"may be negative":            func(*warrentest.Network, *warren.Room) { warrentest.New(strictT{t}, warrentest.Options{Lag: -1}) },
		"two different ends":         func(n *warrentest.Network, _ *warren.Room) { n.Cut(nil, nil) },
		"this Network's Join":        func(n *warrentest.Network, r *warren.Room) { n.Cut(r, stranger) },
		"the room is nil":            func(n *warrentest.Network, _ *warren.Room) { n.Freeze(nil) },
		"time does not go back":      func(n *warrentest.Network, _ *warren.Room) { n.Run(-1) },
		"needs a function":           func(n *warrentest.Network, _ *warren.Room) { n.OnFrame(nil) },
		"Settings.Rate = 61": func(n *warrentest.Network, _ *warren.Room) {
			n.Join(game, warren.JoinOptions{Room: "fast", Settings: warren.Settings{Rate: 61}})
		},
		"Settle was called from a handler or an OnFrame function": func(n *warrentest.Network, _ *warren.Room) {
			n.OnFrame(n.Settle)
			n.Run(time.Second)
		},
		"play has not stopped": func(n *warrentest.Network, r *warren.Room) {
			ball, _ := balls.Spawn(r, ping{})
			n.OnFrame(func() { _ = ball.Set(ping{N: ball.Value().N + 1}) })
			n.Settle()
		},
	} {
		t.Run(message, func(t *testing.T) {
			defer func() {
				p := recover()
				if got, _ := p.(failure); !strings.Contains(string(got), message) {
					t.Errorf("the test failed with %v", p)
				}
			}()
			net := warrentest.New(strictT{t}, warrentest.Options{})
			misuse(net, net.Join(game, friday))
		})
	}
}

func (strictT) Errorf(format string, args ...any) { panic(failure(fmt.Sprintf(format, args...))) }

func TestAStepFunctionThatGivesTwoResultsFailsTheTest(t *testing.T) {
	g, calls := warren.NewGame("dice"), 0
	dice := warren.DefineKind[ping](g, "die", warren.KindOptions{})
	throws := warren.DefineInput(dice, "throw", warren.InputOptions{}, func(v *ping, _ struct{}, _ *warren.Step) {
		calls++
		v.N = calls % 6
	})
	net := warrentest.New(strictT{t}, warrentest.Options{})
	owner, driver := net.Join(g, friday), net.Join(g, friday)
	net.Settle()
	if die, err := dice.Spawn(owner, ping{}); err != nil || die.SetDriver(driver.Me()) != nil {
		t.Fatal("there is no die to drive", err)
	}
	net.OnFrame(func() {
		for die := range dice.All(driver) {
			_ = throws.Give(die, struct{}{})
		}
	})
	defer func() {
		if got, _ := recover().(failure); !strings.Contains(string(got), "die.N is 1 and then 2") {
			t.Errorf("the test failed with %q", got)
		}
	}()
	net.Run(time.Second)
}
