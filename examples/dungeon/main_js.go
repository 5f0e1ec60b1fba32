package main

import (
	"context"
	"os"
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
	err := view.Run(context.Background(), session.Start(o), func(p *netcode.Player) {
		at := p.Goblin.Value().Pos
		js.Global().Set("goblin", map[string]any{ // for the console, and for tests
			"id": float64(p.Goblin.ID()), "x": at.X, "y": at.Y, "floor": p.Level.Depth, "members": len(p.Room.Members()),
		})
	})
	if err != nil {
		js.Global().Get("note").Set("textContent", err.Error()+". Reload to play on.")
	}
}
