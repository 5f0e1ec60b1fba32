package console_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/browser"
	"github.com/warren/warren/server"
)

func TestInChromium(t *testing.T) {
	t.Parallel()
	chromium := browser.Start(t, "host-resolver-rules=MAP rebound.test 127.0.0.1")
	for name, story := range map[string]func(*testing.T, *browser.Browser){
		"moderating":   anOperatorWatchesAndModerates,
		"masters":      anOperatorSeesMastersAndLiftsABan,
		"list":         roomsAreFoundInOneSteadyOrder,
		"arrivals":     aDeveloperSeesWhatArrivedAndReloads,
		"phone":        allIsWithinReachOnAPhone,
		"restart":      aRestartIsToldTruly,
		"key":          theKeyIsGivenOnceAndStaysWithItsPort,
		"another page": anotherPageCanNeitherReadNorDrive,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(t, chromium.For(t))
		})
	}
}

func theKeyIsGivenOnceAndStaysWithItsPort(t *testing.T, chromium *browser.Browser) {
	const key = "a key for the console"
	s := newStage(t, server.Config{ConsoleKey: key})
	s.join(warren.JoinOptions{Room: "friday"})
	neighbour := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if sent := r.Header.Get("Authorization") + r.Header.Get("Cookie"); sent != "" {
			t.Errorf("another port was sent %q", sent)
		}
	}))
	t.Cleanup(neighbour.Close)

	// A login in the URL stands in for the browser's own dialog.
	o := visit(t, chromium, desktop, strings.Replace(s.console, "//", "//ada:"+url.PathEscape(key)+"@", 1)+"/icon.svg")
	o.Do(chromedp.Navigate(s.console))
	o.sees("#rooms a", "friday")

	o.Do(chromedp.Navigate(neighbour.URL))
}

func anOperatorWatchesAndModerates(t *testing.T, chromium *browser.Browser) {
	s := newStage(t, server.Config{})
	member := s.furnish("stored")
	s.do(func() { must(t, member.Leave()) })
	ada := s.join(warren.JoinOptions{Room: oddRoom, Name: markup, Settings: hub})
	bo := s.join(warren.JoinOptions{Room: oddRoom, Name: forgery})
	cy := s.furnish(markup)
	s.pace(ada, spawn(s, ada, goblins, goblin{Pos: warren.Vec2{X: 128, Y: 128}, HP: 77, Title: markup}))
	spawn(s, bo, goblins, goblin{})
	s.do(func() { bo.SetView(warren.Rect{Min: warren.Vec2{X: 96, Y: 110}, Max: warren.Vec2{X: 160, Y: 146}}) })
	spawn(s, bo, goblins, goblin{Pos: warren.Vec2{X: 256, Y: 256}})

	o := visit(t, chromium, desktop, s.console)
	o.sees("#rooms a", markup, "a/b&room=c#<script>\\xff\\u000a")
	o.sees("#games", "caves")
	o.types("/" + kb.Backspace + "script") // chromedp types a character even if its key was handled
	o.Wait(`document.querySelectorAll("#rooms a").length === 1`)
	o.types(kb.ArrowDown + kb.Enter)
	o.sees("#members", markup, `bo\u000alevel=ERROR msg=forged \u202egnp`, "UDP", " ms", "B/s")
	o.sees("#bytes tr", "goblin", "Pos.X", "shout", "Text")
	o.sees("#legend", "goblin 3")

	// Goblins are orange, and ada's is in the middle. Beside it is the faint fill of bo's view.
	o.Wait(`(map => {
		const pixel = right => map.getContext("2d").getImageData(map.width / 2 + right, map.height / 2, 1, 1).data;
		const [red, , blue, alpha] = pixel(0);
		return alpha === 255 && red > 180 && blue < 40 && pixel(25)[3] > 0;
	})(document.querySelector("#map"))`)
	o.clicks("#map")
	o.sees("#entity", "goblin", ".HP77", "Owned by"+markup, `"<img src=x onerror=`)
	o.types("n")
	o.sees("#entity", ".HP0")

	o.clicks("#members tr:last-child button")
	o.types(kb.Escape)
	o.clicks("#members tr:last-child button")
	o.sees("#ask", "Kick", "forged")
	if strings.Contains(s.log.String(), "from the console") {
		t.Error("bo was kicked before that was confirmed")
	}
	o.types("spam" + kb.Enter)
	if err := s.ending(bo); !errors.Is(err, warren.ErrRefused) || !strings.Contains(err.Error(), "spam") {
		t.Errorf("bo's room ended with %v", err)
	}
	o.Wait(`document.querySelectorAll("#members tr:not(.gone)").length === 1`)

	o.clicks("#close")
	o.clicks("#ask-do")
	o.sees("#status", "Closed")
	if err := s.ending(ada); !errors.Is(err, warren.ErrClosed) {
		t.Errorf("ada's room ended with %v", err)
	}

	o.Eval(fmt.Sprintf("location.hash = %q", ref(markup)), nil)
	o.sees("#mesh-note", "cannot see")
	o.sees("#unseen", "cannot see")
	o.clicks("#delete")
	o.sees("#ask", "Playing now: member 1.")
	o.clicks("#ask-do")
	o.sees("#status", "Deleted")
	if err := s.ending(cy); !errors.Is(err, warren.ErrClosed) {
		t.Errorf("cy's room ended with %v", err)
	}
	s.wantDeleted(markup)

	s.join(warren.JoinOptions{Room: "busy", Name: "dee"})
	o.clicks("#stored-link")
	o.sees("#stored tr", "dee", "Nobody")
	o.clicks(`[aria-label="Delete busy"]`)
	o.sees("#ask", "Playing now: dee.")
	o.types(kb.Escape)
	o.clicks(`[aria-label="Delete stored"]`)
	o.sees("#ask", "Nobody is playing")
	o.clicks("#ask-do")
	o.sees("#status", "Deleted “stored”")
	s.wantDeleted("stored")
	o.Wait(`!document.querySelector('[aria-label="Delete stored"]') && !globalThis.harmed && document.images.length === 1`)
	o.leaves()
}

func anOperatorSeesMastersAndLiftsABan(t *testing.T, chromium *browser.Browser) {
	s := newTrustedStage(t)
	s.banBo()
	o := visit(t, chromium, desktop, s.console+"/#"+ref(oddRoom))
	o.sees("#posts", "Zone 0", " ms")
	o.sees("#members", "guest:")
	o.sees("#room-facts", "trusted", "1 of ")

	o.clicks(".brand")
	o.sees("#processes", "caves", "takes no more")
	o.sees("#bans", markup, `bo\u000alevel=ERROR`, "2 h")
	o.clicks("#bans button")
	o.clicks("#ask-do")
	o.sees("#status", "Lifted")
	o.Wait(`!document.querySelector("#bans tr") && !globalThis.harmed`)
	s.join(warren.JoinOptions{Room: oddRoom, Guest: bosSecret})
	o.leaves()
}

// Each way for a page to reach a server is tried on the console, and all are settled.
const meddling = `(async (base, room) => {
	const load = (tag, path, more = {}) => new Promise((onload, onerror) =>
		document.body.append(Object.assign(document.createElement(tag), {...more, src: base + path, onload: e => onload(e.target), onerror})));
	const post = new Promise(onload => {
		const frame = Object.assign(document.createElement("iframe"), {name: "sink"});
		const form = Object.assign(document.createElement("form"), {method: "post", target: "sink", action: base + "/api/close?" + room});
		document.body.append(frame, form);
		frame.onload = onload;
		form.submit();
	});
	await Promise.allSettled([post, load("iframe", "/"), fetch(base + "/api/delete?" + room, {method: "POST", mode: "no-cors"})]);
	const reads = await Promise.allSettled([
		...["/api/rooms", "/metrics", "/debug/pprof/heap"].flatMap(path => [fetch(base + path), fetch(base + path, {mode: "no-cors"})]),
		load("img", "/icon.svg"), load("script", "/format.js"),
	]);
	return reads.filter(r => r.status === "fulfilled").length;
})(%q, %q)`

func anotherPageCanNeitherReadNorDrive(t *testing.T, chromium *browser.Browser) {
	s := newStage(t, server.Config{})
	s.join(warren.JoinOptions{Room: "friday"})
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "index.html"), []byte("<!doctype html><body>another page"), 0o600))
	other := browser.Serve(t, dir)

	for _, url := range []string{other, strings.Replace(other, "127.0.0.1", "localhost", 1)} {
		page := chromium.Open(url)
		var read int
		if page.Eval(fmt.Sprintf(meddling, s.console, ref("friday")), &read); read != 0 {
			t.Errorf("%s got %d answers", url, read)
		}
		page.Errors() // the browser reports what it blocked
		page.Close()
	}
	rebound := visit(t, chromium, desktop, strings.Replace(s.console, "127.0.0.1", "rebound.test", 1)+"/api/rooms")
	rebound.sees("body", "only as localhost")
	rebound.Errors()

	s.expect("GET", "/api/room?"+ref("friday"), 200)
	if strings.Contains(s.log.String(), "from the console") {
		t.Errorf("something was done:\n%s", &s.log)
	}
}
