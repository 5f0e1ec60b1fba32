package browser

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/browser/testdata/player"
	"github.com/warren/warren/server"
)

var shapes = map[string]warren.Mode{"mesh": warren.Mesh, "hub": warren.Hub}

// A guest is a player, native or in a page.
type guest interface {
	Do(verb string, n int)
	View() player.View
}

type pageGuest struct{ *Page }

func (g pageGuest) Do(verb string, n int) { g.Eval(fmt.Sprintf("act(%q, %d)", verb, n), nil) }

func (g pageGuest) View() (v player.View) {
	g.Eval("view()", &v)
	return v
}

// A table is a server with a room that a native member has made, and a browser.
type table struct {
	t       *testing.T
	mode    warren.Mode
	url     string // that guests join
	native  *player.Player
	flags   []string
	browser *Browser // from the first page on
	site    string
}

func newTable(t *testing.T, mode warren.Mode, c server.Config, flags ...string) *table {
	t.Helper()
	tb := &table{t: t, mode: mode, site: Serve(t, Build(t, "./testdata/page"))}
	if c.Listen == "" {
		c.Listen = "127.0.0.1:0"
	}
	s, err := server.Start(c)
	must(t, err)
	t.Cleanup(func() { must(t, s.Shutdown(context.Background())) })
	tb.url, tb.flags = s.URL(), flags
	tb.native = tb.join()
	return tb
}

// join returns a native member, which plays until the test ends.
func (tb *table) join() *player.Player {
	tb.t.Helper()
	p, err := player.Join(tb.t.Context(), tb.url, warren.JoinOptions{Settings: warren.Settings{Mode: tb.mode}})
	must(tb.t, err)
	var frames sync.WaitGroup
	frames.Go(func() {
		for tick := time.Tick(time.Second / 60); tb.t.Context().Err() == nil; <-tick {
			p.Frame()
		}
		_ = p.Leave() // a test may have cut it off
	})
	tb.t.Cleanup(frames.Wait)
	return p
}

// page is the URL of a page that joins.
func (tb *table) page() string { return tb.site + "?server=" + url.QueryEscape(tb.url) }

// open returns a page that has joined.
func (tb *table) open(query string) pageGuest {
	tb.t.Helper()
	if tb.browser == nil {
		tb.browser = Start(tb.t, tb.flags...)
	}
	g := pageGuest{tb.browser.Open(tb.page() + query)}
	g.awaitSeat()
	return g
}

func (g pageGuest) awaitSeat() {
	g.t.Helper()
	if refusal := g.refusal(); refusal != "" {
		g.t.Fatal(refusal)
	}
}

func (g pageGuest) refusal() (text string) {
	g.t.Helper()
	g.Wait("globalThis.view || globalThis.refusal")
	g.Eval(`globalThis.refusal ?? ""`, &text)
	return text
}

// until returns once something is true of what each guest sees.
func until(t *testing.T, what string, holds func(player.View) bool, guests ...guest) {
	t.Helper()
	start, poll := time.Now(), time.Tick(pollEvery)
	for _, g := range guests {
		for v := g.View(); !holds(v); v = g.View() {
			if <-poll; v.Failed != "" || time.Since(start) > patience {
				t.Fatalf("waiting until %s, member %d sees %+v", what, v.Me, v)
			}
		}
	}
	t.Logf("%s after %v", what, time.Since(start).Round(time.Millisecond))
}

func onPath(path string) func(player.View) bool {
	return func(v player.View) bool { return v.Path == path }
}

func directTo(n int) func(player.View) bool {
	return func(v player.View) bool { return len(v.Direct) == n }
}

func sees(id warren.MemberID, hp int) func(player.View) bool {
	return func(v player.View) bool {
		return v.Goblins[id] == player.Goblin{Pos: warren.Vec2{X: float64(hp)}, HP: hp}
	}
}

// exchange has each guest change its goblin, send an event of many packets, and commit.
func exchange(t *testing.T, hp int, guests ...guest) {
	t.Helper()
	const letters = 100_000
	until(t, "all are present", func(v player.View) bool { return v.Present == len(guests) }, guests...)
	gold := guests[0].View().Gold
	for i, g := range guests {
		g.Do("become", hp+i)
		g.Do("shout", letters+hp+i)
		g.Do("give", 1)
	}
	for i, g := range guests {
		id := g.View().Me
		until(t, fmt.Sprintf("all have what member %d did", id), func(v player.View) bool {
			return sees(id, hp+i)(v) && slices.Contains(v.Heard, letters+hp+i) == (v.Me != id) && v.Gold == gold+len(guests)
		}, guests...)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
