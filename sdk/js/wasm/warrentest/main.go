//go:build js && wasm

// Command warrentest is warrentest.wasm, the core whose world is one virtual network.
// It is built with the tag warrentest, without which its server could host only offline rooms.
//
// The frames and the masters' loops are JavaScript's, so the SDK decides when time passes. Its
// src/warrentest/network.ts says what each of the functions here does. Times are in nanoseconds.
package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"syscall/js"
	"testing"
	"time"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/lab/virtual"
	"github.com/warren/warren/sdk/js/wasm/bridge"
)

// A lab is a network, and the machines on it by number.
type lab struct {
	net      *virtual.Network
	machines []*machine
	waits    []wait
}

type machine struct {
	*virtual.Member
	simulated wire.Conditions
}

// A wait is a goroutine of package bind that is blocked until done is closed.
type wait struct {
	done    <-chan struct{}
	release chan struct{}
}

type args = []js.Value

func main() {
	o := bridge.Global.Get("options")
	l := &lab{net: virtual.New(reporter{}, virtual.Options{Seed: uint64(o.Get("seed").Float()), Conditions: virtual.Conditions{
		Lag: duration(o.Get("lag")), Jitter: duration(o.Get("jitter")),
		Loss: o.Get("loss").Float(), Duplicate: o.Get("duplicate").Float(), BytesPerSecond: o.Get("bytesPerSecond").Int(),
	}})}
	session := bridge.Open(l.world)
	at := func(number js.Value) *machine { return l.machines[number.Int()] }

	for name, f := range map[string]func(args) any{
		"addMember":  func(args) any { return l.add() },
		"addServing": func(a args) any { return l.addServing(a[0].String()) },
		"knocks":     func(a args) any { return at(a[0]).Knocks() },
		"introduced": func(a args) any { return at(a[0]).Introduced() },
		"settling":   func(args) any { return l.settling() },
		"cut":        func(a args) any { return function(at(a[0]).Cut()) },
		"cutTo":      func(a args) any { return function(at(a[0]).CutTo(at(a[1]).Member)) },
		"freeze":     func(a args) any { return function(at(a[0]).Freeze()) },
		"stopServer": func(args) any { return function(l.net.Server().Stop()) },
	} {
		bridge.Global.Set(name, js.FuncOf(func(_ js.Value, a args) any { return f(a) }))
	}
	for name, f := range map[string]func(args){
		"advance":      func(a args) { l.advance(duration(a[0])) },
		"pulse":        func(args) { l.net.Pulse() },
		"seat":         func(a args) { at(a[0]).Seat(session.Room(uint32(a[1].Int())), at(a[0]).simulated) },
		"unseat":       func(a args) { at(a[0]).Unseat() },
		"crash":        func(a args) { at(a[0]).Crash() },
		"crashServing": func(a args) { (&virtual.Serving{Member: at(a[0]).Member}).Crash() },
	} {
		bridge.Global.Set(name, js.FuncOf(func(_ js.Value, a args) any { f(a); return nil }))
	}
	select {}
}

func duration(v js.Value) time.Duration { return time.Duration(v.Float()) }

func function(f func()) js.Func {
	return js.FuncOf(func(js.Value, args) any { f(); return nil })
}

func (l *lab) add() int {
	l.machines = append(l.machines, &machine{Member: l.net.NewMember()})
	return len(l.machines) - 1
}

func (l *lab) addServing(game string) int {
	number, server := l.add(), l.net.Server()
	m := l.machines[number]
	m.Up.Conditions, m.Down.Conditions = virtual.Conditions{}, virtual.Conditions{}
	server.Trusted = append(server.Trusted, game)
	return number
}

// world is that of the machine whose number the SDK has given as the URL.
func (l *lab) world(o *client.Options) client.Env {
	number, _ := strconv.Atoi(o.URL)
	m := l.machines[number]
	o.URL, m.simulated = l.net.Server().URL(), o.Simulate
	env := m.Env()
	env.Wait = l.wait
	return env
}

func (l *lab) wait(ctx context.Context, done <-chan struct{}) error {
	w := wait{done, make(chan struct{})}
	if w.over() {
		return nil
	}
	l.waits = append(l.waits, w)
	select {
	case <-w.release:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (w wait) over() bool {
	select {
	case <-w.done:
		return true
	default:
		return false
	}
}

// advance releases one goroutine at most, and only at its end, so that Go's scheduler has no say in what happens first.
func (l *lab) advance(end time.Duration) {
	l.net.Advance(end)
	if i := slices.IndexFunc(l.waits, wait.over); i >= 0 {
		close(l.waits[i].release)
		l.waits = slices.Delete(l.waits, i, i+1)
	}
}

func (l *lab) settling() js.Func {
	check := l.net.Settling()
	return js.FuncOf(func(js.Value, args) any {
		settled, err := check()
		if err != nil {
			return err.Error()
		}
		return settled
	})
}

// A reporter is as much of a test as a network uses.
type reporter struct{ testing.TB }

func (reporter) Helper() {}

// Fatalf can only be for a bug in Warren, since the SDK checks what it is given.
func (reporter) Fatalf(format string, a ...any) { panic(fmt.Sprintf(format, a...)) }
