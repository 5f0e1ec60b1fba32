package main

/*
#cgo CFLAGS: -std=gnu11
#cgo linux LDFLAGS: -ldl
#cgo windows LDFLAGS: -static -lpthread
#include <stddef.h>
#include <stdint.h>
*/
import "C"

import (
	"runtime/cgo"
	"unsafe"

	"github.com/warren/warren/internal/client/bind"
	"github.com/warren/warren/internal/client/system"
)

// Only shim.c calls these, with handles that are live and used by one thread at a time.

//export wrGoEnter
func wrGoEnter() {}

//export wrGoOpen
func wrGoOpen() C.uintptr_t {
	return C.uintptr_t(cgo.NewHandle(&session{Session: bind.New(system.Env, nil)}))
}

//export wrGoClose
func wrGoClose(handle C.uintptr_t) {
	h := cgo.Handle(handle)
	h.Value().(*session).close()
	h.Delete()
}

// wrGoCall answers a request, unless that is nil. It returns the length of the latest reply, which it copies if it fits.
//
//export wrGoCall
func wrGoCall(handle C.uintptr_t, request *C.uint8_t, length C.size_t, reply *C.uint8_t, capacity C.size_t) C.size_t {
	s := cgo.Handle(handle).Value().(*session)
	if request != nil {
		s.call(unsafe.Slice((*byte)(request), length))
	}
	size := C.size_t(len(s.reply))
	if size <= capacity {
		copy(unsafe.Slice((*byte)(reply), size), s.reply)
	}
	return size
}
