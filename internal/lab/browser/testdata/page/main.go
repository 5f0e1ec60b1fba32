//go:build js

// Command page is a player in a page. It sets the global "refusal" if it cannot join, and
// otherwise the functions "act", "view" and "leave", which ends by setting "farewell".
// Its ticket outlives a reload.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"syscall/js"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/browser/testdata/player"
)

func main() {
	window := js.Global()
	storage := window.Get("sessionStorage")
	o := warren.JoinOptions{RelayOnly: os.Getenv("relay") != ""}
	if ticket := storage.Get("ticket"); ticket.Truthy() {
		o.Ticket = ticket.String()
	}
	p, err := player.Join(context.Background(), os.Getenv("server"), o)
	if err != nil {
		window.Set("refusal", err.Error())
		return
	}
	storage.Set("ticket", p.View().Ticket)

	var frame js.Func
	frame = js.FuncOf(func(js.Value, []js.Value) any {
		p.Frame()
		return window.Call("requestAnimationFrame", frame)
	})
	frame.Invoke()
	window.Set("act", js.FuncOf(func(_ js.Value, args []js.Value) any {
		p.Do(args[0].String(), args[1].Int())
		return nil
	}))
	window.Set("leave", js.FuncOf(func(js.Value, []js.Value) any {
		go func() { window.Set("farewell", fmt.Sprint(p.Leave())) }()
		return nil
	}))
	window.Set("view", js.FuncOf(func(js.Value, []js.Value) any {
		text, _ := json.Marshal(p.View())
		return window.Get("JSON").Call("parse", string(text))
	}))
	select {}
}
