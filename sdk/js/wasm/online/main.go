//go:build js && wasm

// Command online is warren-online.wasm, the core that a page downloads to play on a server.
package main

import (
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/client/online"
	"github.com/warren/warren/sdk/js/wasm/bridge"
)

func main() {
	bridge.Open(func(*client.Options) client.Env { return online.Env() })
	select {}
}
