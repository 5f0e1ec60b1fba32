//go:build js

// Command signals sets the function "attempt", which gives its arguments to a new
// direct connection as signals. Why that broke goes in the global "broken".
package main

import (
	"syscall/js"

	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/rtc"
)

type handler struct{}

func (handler) Signal([]byte)     {}
func (handler) Opened()           {}
func (handler) FromDirect([]byte) {}
func (handler) Broken(err error)  { js.Global().Set("broken", err.Error()) }

func main() {
	js.Global().Set("attempt", js.FuncOf(func(_ js.Value, signals []js.Value) any {
		js.Global().Delete("broken")
		conn := rtc.Dialer()(path.DirectOptions{ServerURL: "ws://127.0.0.1:7450"}, handler{}) // never contacted
		for _, s := range signals {
			conn.Signal([]byte(s.String()))
		}
		return nil
	}))
	select {}
}
