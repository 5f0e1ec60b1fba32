package browser

import (
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/lab/browser/testdata/player"
	"github.com/warren/warren/internal/lab/virtual"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/server"
)

// hide holds back a page's frames and all its timers until show(). That is harsher
// than Chromium, which slows timers to one a minute, and only after minutes.
const hide = `{
	const real = {setTimeout, clearTimeout, requestAnimationFrame}, held = new Map;
	let last = 0;
	globalThis.setTimeout = globalThis.requestAnimationFrame = f => (held.set(--last, f), last);
	globalThis.clearTimeout = id => held.delete(id) || real.clearTimeout.call(window, id);
	globalThis.show = () => { Object.assign(globalThis, real); [...held.values()].forEach(f => f()) };
}; 0`

func TestAHiddenPageKeepsItsSeatAndPassesOnItsDuties(t *testing.T) {
	for name, mode := range shapes {
		t.Run(name, func(t *testing.T) {
			const seatTime = time.Second // so that a page that fell silent would soon lose it
			tb := newTable(t, mode, server.Config{SeatTime: seatTime})
			ada := tb.open("")
			must(t, tb.native.Leave())
			bo := tb.join()
			adaID, boID := ada.View().Me, bo.View().Me
			until(t, "ada is master", func(v player.View) bool { return v.Master == adaID }, ada, bo)
			ada.Do("breed", 1)
			until(t, "ada runs the rat", func(v player.View) bool { return v.RatOwner == adaID }, bo)
			until(t, "ada is off the WebSocket", func(v player.View) bool { return v.Path == "webrtc" || len(v.Direct) == 1 }, ada)

			ada.Eval(hide, nil)
			hidden := time.Now()
			until(t, "bo has taken over, and ada has stayed", func(v player.View) bool {
				if v.Present != 2 {
					t.Fatalf("%v after ada hid, bo sees %+v", time.Since(hidden), v)
				}
				return v.Master == boID && v.RatOwner == boID && time.Since(hidden) > 5*seatTime
			}, bo)
			bo.Do("become", 7)

			ada.Eval("show()", nil)
			until(t, "ada is current", func(v player.View) bool { return sees(boID, 7)(v) && v.RatOwner == boID }, ada)
			exchange(t, 10, ada, bo)
		})
	}
}

// A tab is a clock whose timers, while it is hidden, ring only on the minute.
type tab struct {
	path.Clock
	hidden bool
	timers []*tabTimer
}

type tabTimer struct {
	path.Timer
	tab *tab
	due time.Duration
}

func (c *tab) NewTimer(f func()) path.Timer {
	t := &tabTimer{Timer: c.Clock.NewTimer(f), tab: c}
	c.timers = append(c.timers, t)
	return t
}

func (t *tabTimer) Reset(after time.Duration) bool {
	now := t.tab.Now()
	if t.due = now + after; t.tab.hidden && after < time.Hour {
		after = t.due.Truncate(time.Minute) + time.Minute - now
	}
	return t.Timer.Reset(after)
}

func (c *tab) setHidden(hidden bool) {
	c.hidden = hidden
	for _, t := range c.timers {
		if t.Stop() {
			t.Reset(max(t.due-c.Now(), 0))
		}
	}
}

func TestATabHiddenForFiveMinutesIsCurrentASecondAfterItIsShown(t *testing.T) {
	for name, mode := range shapes {
		for quality, conditions := range map[string]virtual.Conditions{
			"clean": {},
			"rough": {Lag: 40 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.05},
		} {
			t.Run(name+"/"+quality, func(t *testing.T) { hideForFiveMinutes(t, mode, conditions) })
		}
	}
}

func hideForFiveMinutes(t *testing.T, mode warren.Mode, conditions virtual.Conditions) {
	net := virtual.New(t, virtual.Options{Seed: 1, Conditions: conditions})
	join := func() (*player.Player, *tab) {
		env := net.NewMember().Env()
		clock := &tab{Clock: env.Clock}
		env.Clock = clock
		p, err := player.Join(client.WithEnv(t.Context(), env), net.Server().URL(), warren.JoinOptions{Settings: warren.Settings{Mode: mode}})
		must(t, err)
		net.OnFrame(func() {
			if !clock.hidden {
				p.Frame()
			}
		})
		return p, clock
	}
	ada, adasTab := join()
	ada.Do("breed", 1)
	bo, _ := join()
	adaID, boID := ada.View().Me, bo.View().Me
	net.Run(3 * time.Second)
	if v := bo.View(); v.Master != adaID || v.RatOwner != adaID {
		t.Fatalf("before ada hides, bo sees %+v", v)
	}

	adasTab.setHidden(true)
	const seconds = 300
	for second := 1; second <= seconds; second++ {
		bo.Do("become", second%256)
		bo.Do("shout", second)
		bo.Do("give", 1)
		net.Run(time.Second)
		if v := bo.View(); v.Present != 2 || second > 3 && (v.Master != boID || v.RatOwner != boID) {
			t.Fatalf("%d s after ada hid, bo sees %+v", second, v)
		}
	}

	adasTab.setHidden(false)
	net.Run(time.Second)
	v := ada.View()
	if v.Failed != "" || v.Me != adaID || v.RatOwner != boID || v.Gold != seconds || len(v.Heard) != seconds || v.Gaps > 0 ||
		!sees(boID, seconds%256)(v) || mode == warren.Mesh && len(v.Direct) != 1 {
		t.Errorf("a second after she is shown, ada sees %+v", v)
	}
}
