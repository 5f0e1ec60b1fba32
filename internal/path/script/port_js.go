package script

import "syscall/js"

var (
	arrayBuffer = js.Global().Get("ArrayBuffer")
	uint8Array  = js.Global().Get("Uint8Array")
)

// A Port is a WebSocket or an RTCDataChannel, which send and receive alike.
type Port struct{ js.Value }

// Listen lends f each binary message of 1 to limit bytes, and calls bad for any other but an empty one.
func (p Port) Listen(s *Scope, limit int, f func(message []byte), bad func()) {
	p.Set("binaryType", "arraybuffer")
	buf := make([]byte, limit+1)
	s.On(p.Value, "message", func(event js.Value) {
		if data := event.Get("data"); !data.InstanceOf(arrayBuffer) {
			bad()
		} else if n := js.CopyBytesToGo(buf, uint8Array.New(data)); n > limit {
			bad()
		} else if n > 0 {
			f(buf[:n])
		}
	})
}

// Queued is how many bytes have been sent and have yet to leave.
func (p Port) Queued() int { return p.Get("bufferedAmount").Int() }

// Send sends a copy of message, and reports false if the port refuses it.
func (p Port) Send(message []byte) bool {
	array := uint8Array.New(len(message))
	js.CopyBytesToJS(array, message)
	return Try(func() { p.Call("send", array) }) == nil
}
