// Command fleet is a small space RTS: four sides, a thousand ships, and only orders sent.
//
//	go run ./examples/fleet
//	go run ./examples/fleet -url ws://127.0.0.1:7450 -bots 2 -loss 0.1
//	go run ./examples/fleet -replay match.rec
//
// The rules are in internal/battle, the netcode in netcode.go, and drawing and input in internal/view.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/signal"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/fleet/internal/battle"
	"github.com/warren/warren/examples/fleet/internal/view"
)

type options struct {
	url            string
	join           warren.JoinOptions
	bots           int
	seed           uint64
	record, replay string
	headless       bool
	length         time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.url, "url", warren.Offline, "the server, such as ws://127.0.0.1:7450")
	flag.StringVar(&o.join.Room, "room", "fleet", "the room to join or create")
	flag.StringVar(&o.join.Name, "name", "", "the name that other members see")
	flag.Float64Var(&o.join.Simulate.Loss, "loss", 0, "the share of packets to lose each way, from 0 to 1")
	flag.DurationVar(&o.join.Simulate.Lag, "lag", 0, "the delay to add each way")
	flag.IntVar(&o.bots, "bots", 0, "how many more members to join as, each played by a bot; needs -url")
	flag.Uint64Var(&o.seed, "seed", 0, "decides the map and the dice of a new match; 0 picks one")
	flag.StringVar(&o.record, "record", "", "record the match to this new `file`")
	flag.StringVar(&o.replay, "replay", "", "watch this recorded `file` rather than play")
	flag.BoolVar(&o.headless, "headless", false, "open no window: let a bot play, and print the hashes")
	flag.DurationVar(&o.length, "for", 0, "stop after this long; 0 plays on")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o, flag.Args(), os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (o options) check(args []string) error {
	switch {
	case len(args) > 0:
		return fmt.Errorf("%q is not a flag; see -help", args[0])
	case o.bots < 0 || o.bots >= battle.Sides:
		return fmt.Errorf("-bots is %d; it must be from 0 to %d", o.bots, battle.Sides-1)
	case o.bots > 0 && o.url == warren.Offline:
		return errors.New("-bots needs -url: an offline room has one seat, and the rules play its other sides")
	case o.length < 0:
		return fmt.Errorf("-for is %v; it must be 0s or more", o.length)
	case o.replay != "" && (o.record != "" || o.url != warren.Offline):
		return errors.New("-replay joins no room, so it cannot go with -record or -url")
	}
	return nil
}

func run(ctx context.Context, o options, args []string, out io.Writer) error {
	if err := o.check(args); err != nil {
		return err
	}
	if o.length > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, o.length)
		defer cancel()
	}
	if o.replay != "" {
		return replay(ctx, o, out)
	}
	if o.seed == 0 {
		o.seed = rand.Uint64()
	}
	s := new(session)
	err := s.open(ctx, o)
	if err == nil {
		err = play(ctx, s, o.headless, out)
	}
	return errors.Join(err, s.close())
}

func play(ctx context.Context, s *session, headless bool, out io.Writer) error {
	b := s.me().battle
	if !headless {
		return view.Run(ctx, b, s)
	}
	b.AfterTurn = func() { reportNowAndThen(out, b) }
	for frames := time.Tick(time.Second / 60); ctx.Err() == nil; <-frames {
		if _, err := s.Update(); err != nil {
			return err
		}
	}
	return report(out, b)
}

// reportNowAndThen picks the same turns in every member, so that their lines can be compared.
func reportNowAndThen(out io.Writer, b *battle.Battle) {
	if b.Turn%battle.HashTurns == 0 {
		_ = report(out, b) // the last report returns what is wrong
	}
}

func report(out io.Writer, b *battle.Battle) error {
	hash, err := b.Hash()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "turn %d: hash %08x, %d ships, %d shots, %d hits, %d captures\n",
		b.Turn, hash, len(b.Ships), b.Tally.Shots, b.Tally.Hits, b.Tally.Captures)
	return err
}
