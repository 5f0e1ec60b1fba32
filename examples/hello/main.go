// Command hello walks a goblin round a room, and prints who else is there.
//
// Start a server with "go run ./cmd/warren serve", and then run this in two terminals:
//
//	go run ./examples/hello -name ada
//	go run ./examples/hello -name bo
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"time"

	"github.com/warren/warren"
)

// A Goblin is one player's avatar.
type Goblin struct {
	Pos  warren.Vec2 `warren:"position,min=0,max=256,step=1/64"`
	Name string      `warren:"max=256"`
}

// A Greeting is sent to each newcomer.
type Greeting struct {
	Text string `warren:"max=512"`
}

var (
	game      = warren.NewGame("hello")
	goblins   = warren.DefineKind[Goblin](game, "goblin", warren.KindOptions{})
	greetings = warren.DefineEvent[Greeting](game, "greeting", warren.EventOptions{})
)

func main() {
	url := flag.String("url", "ws://127.0.0.1:7450", "the server")
	name := flag.String("name", "goblin", "what the others call you")
	flag.Parse()
	if err := run(*url, *name); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(url, name string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	room, err := warren.Join(ctx, url, game, warren.JoinOptions{Room: "hello", Name: name})
	if err != nil {
		return err
	}
	p, err := enter(room, name, os.Stdout)
	for frames := time.Tick(time.Second / 60); err == nil && ctx.Err() == nil; <-frames {
		if err = room.Update(); err == nil {
			err = p.frame()
		}
	}
	if left := room.Leave(); err == nil {
		err = left
	}
	return err
}

// A player is this process's part in the room.
type player struct {
	room    *warren.Room
	me      *warren.Entity[Goblin]
	out     io.Writer
	printAt time.Duration
}

func enter(room *warren.Room, name string, out io.Writer) (p *player, err error) {
	p = &player{room: room, out: out}
	room.OnMember(func(m warren.Member, presence warren.Presence) {
		p.printf("%q: %v", m.Name, presence)
		if presence != warren.Joined || room.CatchingUp() {
			return
		}
		if err := greetings.Send(room, warren.To(m.ID), Greeting{Text: "welcome, from " + name}); err != nil {
			p.printf("%v", err)
		}
	})
	greetings.On(room, func(m warren.Message[Greeting]) { p.printf("member %d says %q", m.From, m.Value.Text) })
	p.me, err = goblins.Spawn(room, Goblin{Pos: p.place(), Name: name})
	return p, err
}

// place is a point on a circle of this member's own.
func (p *player) place() warren.Vec2 {
	sin, cos := math.Sincos(p.room.Now().Seconds()/4 + float64(p.room.Me()))
	return warren.Vec2{X: 128 + 20*cos, Y: 128 + 20*sin}
}

// frame moves the player's goblin, and once a second prints the others.
func (p *player) frame() error {
	if now := p.room.Now(); now >= p.printAt {
		p.printAt = now + time.Second
		for g := range goblins.All(p.room) {
			if v := g.Smooth(); !g.Mine() {
				p.printf("%q is at %.1f, %.1f", v.Name, v.Pos.X, v.Pos.Y)
			}
		}
	}
	v := p.me.Value()
	v.Pos = p.place()
	return p.me.Set(v)
}

func (p *player) printf(format string, args ...any) { _, _ = fmt.Fprintf(p.out, format+"\n", args...) }
