//go:build !js

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/dungeon/internal/netcode"
	"github.com/warren/warren/examples/dungeon/internal/rules"
	"github.com/warren/warren/examples/dungeon/internal/session"
	"github.com/warren/warren/internal/lab/browser"
	"github.com/warren/warren/server"
)

func TestMain(m *testing.M) { browser.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve runs the command until the test ends, and returns the URL that it prints.
func serve(t *testing.T) string {
	printed, out := io.Pipe()
	done := make(chan error, 1)
	go func() {
		done <- run(t.Context(), options{listen: "127.0.0.1:0"}, nil, out)
		_ = out.Close()
	}()
	t.Cleanup(func() { must(t, <-done) })
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if _, url, ok := strings.Cut(lines.Text(), "Play at "); ok {
			return url
		}
	}
	t.Fatal("the command printed no URL")
	return ""
}

// TestInChromium builds the page once, for all its stories.
func TestInChromium(t *testing.T) {
	browser.Need(t)
	home := serve(t)
	t.Run("a reload keeps the goblin", func(t *testing.T) { reload(t, home) })
	t.Run("a hidden tab under attack falls once", func(t *testing.T) { hideUnderAttack(t, home) })
	t.Run("the floor is as it was left after the seat has expired", func(t *testing.T) { outstaySeat(t, home) })
}

func reload(t *testing.T, home string) {
	page := browser.Start(t).Open(home)
	page.Wait(`globalThis.goblin?.members == 3`)
	var id uint64
	page.Eval(`goblin.id`, &id)
	page.Reload()
	page.Wait(fmt.Sprintf(`globalThis.goblin?.id == %d && goblin.members == 3`, id))
}

// A band is a room on a server of the test's own, with the native players whose frames the test runs.
type band struct {
	t       *testing.T
	server  *server.Server
	players []*netcode.Player
}

func newBand(t *testing.T, seatTime time.Duration) *band {
	s, err := server.Start(server.Config{Listen: "127.0.0.1:0", SeatTime: seatTime})
	must(t, err)
	t.Cleanup(func() { _ = s.Shutdown(context.Background()) })
	return &band{t: t, server: s}
}

func (b *band) seat(zone warren.ZoneID) *warren.Room {
	room, err := warren.Join(b.t.Context(), b.server.URL(), netcode.Game, warren.JoinOptions{Room: "dungeon band 1", Zone: zone})
	must(b.t, err)
	b.t.Cleanup(func() { _ = room.Leave() })
	return room
}

// join brings a player with 80 gold and a totem to the first floor.
func (b *band) join() *netcode.Player {
	p, err := netcode.New(b.seat(0), 1)
	must(b.t, err)
	p.Descend(0)
	must(b.t, p.Room.Commit(nil, netcode.Bags.Put(0, rules.Bag{Gold: 80, Totems: 1})))
	b.players = append(b.players, p)
	b.until("a player is on the first floor", func() bool { return p.Level.Depth == 1 && p.Bag().Gold == 80 })
	return p
}

// until plays frames until something is so.
func (b *band) until(what string, holds func() bool) {
	b.t.Helper()
	const frame = time.Second / 30
	frames, limit := time.Tick(frame), time.Now().Add(time.Minute)
	for now := range frames {
		for _, p := range b.players {
			must(b.t, p.Room.Update())
			must(b.t, p.Step(rules.Input{}, frame.Seconds()))
		}
		if holds() {
			return
		}
		if now.After(limit) {
			b.t.Fatalf("not true after a minute: %s", what)
		}
	}
}

// A glimpse is the page's variable goblin.
type glimpse struct {
	ID                                   warren.EntityID
	Floor, Falls, Gold, Monsters, Totems int
}

// onFloor waits until a page plays on the first floor. It presses Enter whenever the page has lost its seat.
func (b *band) onFloor(page *browser.Page) (g glimpse) {
	b.t.Helper()
	down := false
	b.until("the page is on the first floor", func() bool {
		var lost bool
		if page.Eval(`globalThis.message == "You have lost your seat"`, &lost); lost || down {
			down = !down
			page.Key("Enter", down)
		}
		page.Eval(`globalThis.goblin ?? {}`, &g)
		return g.Floor == 1
	})
	return g
}

// open has a page take a player over, by its ticket.
func (b *band) open(home string, p *netcode.Player) *browser.Page {
	b.players = slices.DeleteFunc(b.players, func(other *netcode.Player) bool { return other == p })
	must(b.t, p.Room.Leave())
	page := browser.Start(b.t).Open("data:text/html,")
	store := fmt.Sprintf(`sessionStorage[%[1]q + "band"] = 1; sessionStorage[%[1]q + "ticket"] = %q`, b.server.URL()+" dungeon ", p.Room.Ticket())
	page.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, cdppage.AddScriptToEvaluateOnNewDocument, cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: store})
		return err
	}), chromedp.Navigate(home+"?alone=true&room=dungeon&url="+url.QueryEscape(b.server.URL())))
	return page
}

func hideUnderAttack(t *testing.T, home string) {
	b := newBand(t, 0)
	ada, bo := b.join(), b.join()
	page := b.open(home, ada)
	id := b.onFloor(page).ID
	var goblin *warren.Entity[rules.Goblin]
	b.until("bo sees the page's goblin", func() (ok bool) {
		goblin, ok = netcode.Goblins.Get(bo.Room, id)
		return ok && rules.Dist(goblin.Value().Pos, bo.Level.Start) < 1
	})

	show := page.Hide()
	page.Eval(`globalThis.lastFrame = goblin; 0`, nil) // each frame makes a new one
	rock := bo.Goblin.Value()
	rock.Pos = rules.Vec{X: 1, Y: 1} // out of the ogres' sight
	must(t, bo.Goblin.Teleport(rock))
	bites := 0
	var ogres []*warren.Entity[rules.Monster]
	for range 10 {
		ogre, err := netcode.Monsters.Spawn(bo.Room, rules.Monster{Pos: goblin.Value().Pos, Breed: rules.Ogre, HP: rules.FullHP(rules.Ogre, 1)})
		must(t, err)
		must(t, ogre.Hold(nil))
		ogres = append(ogres, ogre)
	}
	reloads := make([]float64, len(ogres))
	b.until("the ogres have bitten enough for six falls", func() bool {
		for i, ogre := range ogres {
			if ogre.Value().Reload > reloads[i] {
				bites++
			}
			reloads[i] = ogre.Value().Reload
		}
		return bites*rules.Breeds[rules.Ogre].Damage >= 6*rules.Health
	})
	var still bool
	if page.Eval(`document.visibilityState == "hidden" && goblin === lastFrame`, &still); !still {
		t.Fatal("the page has had a frame while it was to be hidden")
	}

	show()
	b.until("bo sees the fall", func() bool { return goblin.Value().Falls > 0 })
	page.Wait(`goblin.gold < 80`)
	if got := b.onFloor(page); got.Falls != 1 || got.Gold < 40 {
		t.Errorf("the goblin has %+v, want one fall and half of 80 gold", got)
	}
}

func outstaySeat(t *testing.T, home string) {
	b := newBand(t, time.Second)
	ada := b.join()
	const slain = 3
	for _, m := range ada.Level.Monsters[:slain] {
		_, err := netcode.Missiles.Spawn(ada.Room, rules.Missile{Pos: m.Pos, Damage: m.HP})
		must(t, err)
	}
	must(t, ada.Step(rules.Input{Build: true}, 0))
	monsters := len(ada.Level.Monsters) - slain
	b.until("three are slain, and a totem is built", func() bool { return len(ada.Foes()) == monsters && ada.Bag().Totems == 0 })
	page := b.open(home, ada)
	before := b.onFloor(page)

	const elsewhere = 99 // a zone from which to watch, and not keep the floor occupied
	watcher := b.seat(elsewhere)
	thaw := page.Freeze()
	b.until("the page's seat has expired", func() bool { return watcher.Update() == nil && len(watcher.Members()) == 1 })
	thaw()
	page.Wait(`message == "You have lost your seat"`)
	if got := b.onFloor(page); got.Gold != before.Gold || got.Monsters != monsters || got.Totems != 1 {
		t.Errorf("back on the floor there are %+v, want %d gold, %d monsters and the totem", got, before.Gold, monsters)
	}
	page.Close()
	for _, text := range page.Errors() {
		if !strings.Contains(text, "WebSocket") { // Chromium may end a frozen page's, and says so
			t.Error(text)
		}
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	for flag, o := range map[string]options{
		"-data": {data: t.TempDir(), Options: session.Options{URL: "ws://127.0.0.1:1"}},
		"-name": {Options: session.Options{Name: "ゴブリン"}},
	} {
		if err := run(t.Context(), o, nil, io.Discard); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("got %v, want an error that names %s", err, flag)
		}
	}
}
