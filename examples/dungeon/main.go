//go:build !js

// Command dungeon is a lit co-op dungeon for up to five goblins, in a browser or a window.
//
//	go run ./examples/dungeon
//	go run ./examples/dungeon -window
//	go run ./examples/dungeon -url ws://127.0.0.1:7450
//
// The netcode is in internal/netcode, the rules in internal/rules, and the drawing in internal/view.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/warren/warren/examples/dungeon/internal/session"
	"github.com/warren/warren/examples/dungeon/internal/view"
	"github.com/warren/warren/server"
)

type options struct {
	session.Options
	listen, data string
	port         int
	window       bool
}

func main() {
	var o options
	flag.StringVar(&o.URL, "url", "", "play on this server, such as ws://127.0.0.1:7450, and embed none")
	flag.StringVar(&o.Room, "room", "dungeon", "the camp to join or create")
	flag.StringVar(&o.Name, "name", "", "the name that other players see")
	flag.BoolVar(&o.Alone, "alone", false, "play without bots")
	flag.BoolVar(&o.window, "window", false, "open a desktop window rather than serve a page")
	flag.StringVar(&o.listen, "listen", "127.0.0.1:0", "the embedded server's loopback `address`")
	flag.StringVar(&o.data, "data", "", "keep the embedded server's rooms in this `directory`, not in memory")
	flag.IntVar(&o.port, "port", 0, "the page's port; 0 picks one")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, flag.Args(), os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, args []string, out io.Writer) (err error) {
	if err := session.CheckName(o.Name); err != nil {
		return fmt.Errorf("-name: %w", err)
	}
	switch {
	case len(args) > 0:
		return fmt.Errorf("%q is not a flag; see -help", args[0])
	case o.URL != "" && o.data != "":
		return errors.New("-data is for the embedded server, so it cannot go with -url")
	case o.URL == "":
		var s *server.Server
		if s, err = server.Start(server.Config{Listen: o.listen, Data: o.data}); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.Shutdown(context.Background())) }()
		o.URL = s.URL()
		_, _ = fmt.Fprintln(out, "The server is at", o.URL)
	}
	if !o.window {
		return servePage(ctx, o, out)
	}
	o.Storage = session.Memory{}
	s := session.Start(o.Options)
	defer s.Close()
	return view.Run(ctx, s, func() {})
}
