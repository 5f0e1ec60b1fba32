//go:build js && wasm

// Package bridge is what the JavaScript SDK's cores share: package bind, behind one function.
//
// The SDK starts a core with a private global, warren, which has a method wake.
// The core adds call(length, request), which returns an array that starts with the
// reply's length as a little-endian u32, and is good until the next call.
// Without a request, it reads one from that array.
package bridge

import (
	"encoding/binary"
	"slices"
	"syscall/js"

	"github.com/warren/warren/internal/client/bind"
)

// Global is the object that the SDK and the core share.
var Global = js.Global().Get("warren")

// Open starts answering the SDK's calls.
func Open(world bind.World) *bind.Session {
	c := caller{session: bind.New(world, func(uint32) { Global.Call("wake") })}
	Global.Set("call", js.FuncOf(c.call))
	return c.session
}

// A caller reuses its array, since JavaScript cannot free one until Go's collector has run.
type caller struct {
	session *bind.Session
	buffer  []byte
	array   js.Value
	size    int // of array
}

func (c *caller) call(_ js.Value, args []js.Value) any {
	n, request := args[0].Int(), c.array
	if len(args) > 1 {
		request = args[1]
	}
	c.buffer = slices.Grow(c.buffer[:0], n)[:n]
	js.CopyBytesToGo(c.buffer, request)
	reply := c.session.Call(c.buffer)
	c.buffer = append(binary.LittleEndian.AppendUint32(c.buffer[:0], uint32(len(reply))), reply...)
	if c.size < len(c.buffer) {
		c.size = cap(c.buffer)
		c.array = js.Global().Get("Uint8Array").New(c.size)
	}
	js.CopyBytesToJS(c.array, c.buffer)
	return c.array
}
