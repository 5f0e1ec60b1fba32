package console_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/browser"
	"github.com/warren/warren/server"
)

// longName differs from its twin only in the middle.
func longName(middle string) string {
	return strings.Repeat("tournament-", 6) + middle + strings.Repeat("-qualifier", 6)
}

func roomsAreFoundInOneSteadyOrder(t *testing.T, chromium *browser.Browser) {
	s := newStage(t, server.Config{})
	o := visit(t, chromium, desktop, s.console)
	o.sees("#welcome", s.server.URL(), "warren load "+s.server.URL())
	o.Wait(`!document.querySelector("#server-charts").checkVisibility()`)

	s.join(warren.JoinOptions{Room: "room-11"})
	s.join(warren.JoinOptions{Room: "room-3"})
	for _, room := range []string{"Room-7", longName("east"), longName("west")} {
		s.joinGame(quest, warren.JoinOptions{Room: room})
	}
	o.lists("room-3", "Room-7", "room-11", longName("east"), longName("west"))
	o.Wait(`[...document.querySelectorAll("#rooms .name")].every(e => e.scrollWidth <= e.clientWidth + 1) && !document.querySelector("#welcome").checkVisibility()`)

	o.pointsAt("#rooms a")
	s.join(warren.JoinOptions{Room: "room-1"})
	o.lists("room-3", "Room-7", "room-11", longName("east"), longName("west"), "room-1")
	o.pointsAt("h1")
	o.lists("room-1", "room-3", "Room-7", "room-11", longName("east"), longName("west"))

	o.clicks("#filter")
	o.types("Dungeon_Quest")
	o.lists("Room-7", longName("east"), longName("west"))
	o.sees("#games", "Dungeon_Quest")
	o.leaves()
}

func aDeveloperSeesWhatArrivedAndReloads(t *testing.T, chromium *browser.Browser) {
	s := newStage(t, server.Config{})
	ada := s.join(warren.JoinOptions{Room: "friday", Name: "ada", Settings: hub})
	bo := s.join(warren.JoinOptions{Room: "friday", Name: "bo"})
	cy := s.join(warren.JoinOptions{Room: "friday", Name: "cy", Zone: 7})
	spawn(s, cy, wraiths, wraith{Plan: "secret plan"})
	s.commit(ada, forecast.Put(3, weather{Rain: true}), diaries.Put(0, note{"secret diary"}))

	o := visit(t, chromium, desktop, s.console+"/#"+ref("friday"))
	o.sees("#objects", "forecast[3]", "Rain: true")
	o.sees("#objects-note", "1 private object is hidden")
	s.expect("GET", "/api/arrivals?"+ref("friday"), 200) // in case the page has yet to ask
	s.haggle(ada, bo)
	s.do(func() {
		must(t, shouts.Send(bo.Room, warren.ToAll(), shout{Text: markup}))
		must(t, shouts.Send(bo.Room, warren.ToOwner(1<<52), shout{}))
	})
	o.sees("#arrivals li", "bo → ada, cy", "<img src=x", "Answered after", "Refused after", "Dropped: its entity is gone")
	o.Wait(`!globalThis.harmed && document.images.length === 1`)
	o.sees("#zone", "Zone 7")
	o.chooses("#zone", "7")
	o.sees("#legend", "wraith 1")
	o.chooses("#colour", "owner")
	o.Wait(`document.querySelector("#legend").textContent === "\u2068cy\u2069 1"`)
	o.clicks("#next-entity")
	o.sees("#entity", "wraith", "private values are hidden")
	o.Wait(`!document.body.textContent.includes("secret")`)

	o.clicks("#reveal")
	o.sees("#ask", "logs this request")
	o.clicks("#ask-do")
	o.sees("#arrivals", "secret 30 gold", "secret: sold out")
	o.sees("#objects", "secret diary")
	o.sees("#entity", "secret plan")
	o.clicks("#reveal")
	o.Wait(`!document.body.textContent.includes("secret")`)

	o.clicks("#troubles")
	o.sees("#game", "caves")
	o.chooses("#game", "caves")
	o.chooses("#order", "traffic")
	o.clicks("#filter")
	o.types("fri")
	o.Reload()
	o.sees("#entity", "wraith")
	o.Wait(`["filter", "game", "order", "zone", "colour"].map(id => document.getElementById(id).value).join() === "fri,caves,traffic,7,owner"`)
	o.sees("#arrivals .trouble", "command", "refusal")
	o.Wait(`!document.querySelector("#arrivals li:not(.trouble, .doubt)")`)

	s.do(func() { must(t, cy.Leave()) })
	o.sees("#map-empty", "Zone 7 is empty")
	o.sees("#entity", "Not on the server")
	o.leaves()
}

func allIsWithinReachOnAPhone(t *testing.T, chromium *browser.Browser) {
	s := newStage(t, server.Config{})
	ada := s.join(warren.JoinOptions{Room: longName("east"), Name: longName("ada"), Guest: adasSecret, Settings: hub})
	spawn(s, ada, goblins, goblin{Pos: warren.Vec2{X: 128, Y: 128}, Title: longName("goblin")})
	spawn(s, ada, goblins, goblin{})
	spawn(s, ada, goblins, goblin{Pos: warren.Vec2{X: 256, Y: 256}})
	tn := newTunnel(t, s)
	o := visit(t, chromium, phone, tn.URL+"/#"+ref(longName("east")))
	o.sees("#legend", "goblin 3")
	o.taps("#map")
	o.sees("#entity", "goblin", ".Pos.X128")
	o.taps("#entity-close")
	o.Wait(`document.querySelector("#entity").hidden`)

	// The owners' legend counts what is in sight.
	o.chooses("#colour", "owner")
	inSight := func(n int) { o.sees("#legend", fmt.Sprint(longName("ada"), " ", n)) }
	o.pinches("#map")
	inSight(1)
	o.taps("#fit")
	inSight(3)
	o.taps("#zoom-in")
	inSight(1)
	o.taps("#zoom-out")
	inSight(3)

	o.Wait(`[...document.querySelectorAll("button, select, input, a")].filter(e => e.checkVisibility()).every(e => {
		const box = e.getBoundingClientRect();
		return box.left >= 0 && box.right <= innerWidth;
	}) && document.documentElement.scrollWidth === 390`)
	o.taps("#members button")
	o.sees("#ask", "Kick")

	// A kick that is sent to a server that hangs cannot be cancelled, and the page says so.
	tn.hung(func() {
		o.taps("#ask-do")
		o.sees("#ask-outcome", "Closing this does not take it back")
		o.taps("#ask-cancel")
		o.reads("#status p", "may still be carried out")
		o.reads("#lost", "The server does not answer")
	})
	o.sees("#status", "Kicked")
	if err := s.ending(ada); !errors.Is(err, warren.ErrRefused) {
		t.Errorf("ada's room ended with %v", err)
	}
	o.Wait(`!document.querySelector("#lost").checkVisibility()`)
	o.taps("#back")
	o.sees("#stored-link", "Stored rooms")
	o.leaves()
}

func aRestartIsToldTruly(t *testing.T, chromium *browser.Browser) {
	s := newStage(t, server.Config{Data: t.TempDir()})
	ada := s.join(warren.JoinOptions{Room: "friday", Name: "ada", Settings: hub})
	chief := spawn(s, ada, goblins, goblin{HP: 5})
	tn := newTunnel(t, s)
	o := visit(t, chromium, laptop, fmt.Sprint(tn.URL, "/#entity=", chief.ID(), "&", ref("friday")))
	o.sees("#entity", "goblin", ".HP5")

	s.restart(func() {
		o.reads("#lost", "The server does not answer")
		s.do(func() { must(t, chief.Set(goblin{HP: 6})) })
	})
	tn.lead(s)
	o.sees("#entity", "goblin", ".HP6")

	// The room is remade, by another build, behind the dialog and between two of the page's looks.
	o.clicks("#members button")
	o.sees("#ask", "ada")
	other := newStage(t, server.Config{})
	bo := other.joinGame(patched, warren.JoinOptions{Room: "friday", Name: "bo"})
	spawn(other, bo, ants, weather{})
	tn.lead(other)
	o.sees("#legend", "ant 1")
	o.sees("#entity-title", "ant")
	o.types(kb.Enter)
	o.sees("#ask-outcome", "Nothing was done", "started again")
	await(other, "/api/room?"+ref("friday"), func(r struct{ Members []any }) bool { return len(r.Members) == 1 })
	o.leaves()
}
