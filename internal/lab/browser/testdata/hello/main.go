// Command hello paints its page green with WebGL, and shows its environment.
package main

import (
	"os"
	"syscall/js"
)

func main() {
	document := js.Global().Get("document")
	canvas := document.Get("body").Call("appendChild", document.Call("createElement", "canvas"))
	gl := canvas.Call("getContext", "webgl2")
	gl.Call("clearColor", 0, 1, 0, 1)
	gl.Call("clear", gl.Get("COLOR_BUFFER_BIT"))
	js.Global().Set("greeting", "hello, "+os.Getenv("who"))
}
