// Command overworld has bots play a small world of three maps, and tells what they do.
//
// A party walks behind its leader from map to map, wolves wander and give chase,
// and one that catches the party is fought in turns in an encounter. Guests come
// and go meanwhile. Each bot is a member of its own, and the wolves are run by
// whichever is nearest.
//
//	go run ./examples/overworld
//	go run ./examples/overworld -mode hub -for 1m
//	go run ./examples/overworld -url ws://127.0.0.1:7450
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/server"
)

func main() {
	url := flag.String("url", "", "the server; by default one is started on loopback")
	mode := flag.String("mode", "mesh", "the shape of the room: mesh or hub")
	length := flag.Duration("for", 30*time.Second, "how long to play")
	flag.Parse()
	if err := run(*url, *mode, *length); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(url, modeName string, length time.Duration) (err error) {
	mode, ok := map[string]warren.Mode{"mesh": warren.Mesh, "hub": warren.Hub}[modeName]
	if !ok {
		return fmt.Errorf("-mode is %q; it must be mesh or hub", modeName)
	}
	if length <= 0 {
		return fmt.Errorf("-for is %v; it must be more than 0s", length)
	}
	if url == "" {
		s, startErr := server.Start(server.Config{Listen: "127.0.0.1:0"})
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, s.Shutdown(context.Background())) }()
		url = s.URL()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	room := fmt.Sprint("overworld-", os.Getpid())
	c := &cast{out: os.Stdout, join: func(name string) (*warren.Room, error) {
		return warren.Join(ctx, url, game, warren.JoinOptions{Room: room, Name: name, Settings: warren.Settings{Mode: mode}})
	}}
	frames := time.Tick(time.Second / 60)
	for start := time.Now(); c.err == nil && ctx.Err() == nil && time.Since(start) < length; <-frames {
		for _, b := range c.bots {
			c.check(b.room.Update())
		}
		c.frame(time.Since(start))
	}
	for _, b := range c.bots {
		c.check(b.room.Leave())
	}
	return c.err
}
