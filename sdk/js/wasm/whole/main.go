//go:build js && wasm

// Command whole is warren.wasm, the core that also hosts offline rooms.
package main

import (
	"github.com/warren/warren/internal/client/system"
	"github.com/warren/warren/sdk/js/wasm/bridge"
)

func main() {
	bridge.Global.Set("playsOffline", true)
	bridge.Open(system.Env)
	select {}
}
