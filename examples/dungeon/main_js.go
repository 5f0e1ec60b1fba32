package main

import (
	"context"
	"log"
	"os"
	"slices"
	"syscall/js"

	"github.com/warren/warren/examples/dungeon/internal/netcode"
	"github.com/warren/warren/examples/dungeon/internal/session"
	"github.com/warren/warren/examples/dungeon/internal/view"
)

// tab is sessionStorage under a prefix. It outlasts a reload, and each tab has its own.
type tab string

func (t tab) Get(key string) string {
	if v := js.Global().Get("sessionStorage").Call("getItem", string(t)+key); v.Truthy() {
		return v.String()
	}
	return ""
}

func (t tab) Set(key, value string) {
	js.Global().Get("sessionStorage").Call("setItem", string(t)+key, value)
}

// main gets its options from index.html, as the environment.
func main() {
	o := session.Options{URL: os.Getenv("url"), Room: os.Getenv("room"), Name: os.Getenv("name"), Alone: os.Getenv("alone") == "true"}
	o.Storage = tab(o.URL + " " + o.Room + " ")
	s := session.Start(o)
	if err := view.Run(context.Background(), s, func() { expose(s) }); err != nil {
		log.Fatal(err)
	}
}

// expose sets the page's variables message and goblin, for the browser's console and for tests.
func expose(s *session.Session) {
	js.Global().Set("message", s.Message().Title)
	p := s.Player
	if p == nil {
		js.Global().Set("goblin", nil)
		return
	}
	g, foes := p.Goblin.Value(), len(p.Foes())
	js.Global().Set("goblin", map[string]any{
		"id": float64(p.Goblin.ID()), "x": g.Pos.X, "y": g.Pos.Y, "falls": g.Falls, "gold": p.Bag().Gold,
		"floor": p.Level.Depth, "monsters": foes, "totems": len(slices.Collect(netcode.Monsters.All(p.Room))) - foes,
		"members": len(p.Room.Members()),
	})
}
