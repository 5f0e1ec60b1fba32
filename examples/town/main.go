// Command town has bots play an RPG's public town under trusted masters, and tells what they do.
//
// A party goes into a dungeon and comes back with gold, which it spends in a shop and in trade. A rogue
// vanishes. Then one bot tries every cheat that it knows. The characters last from one run to the next.
//
//	go run ./examples/town
//	go run ./examples/town -data /tmp/town
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/server"
)

func main() {
	data := flag.String("data", "", "the directory for the saves and the bots' secrets; by default warren-town, in the user's configuration directory")
	flag.Parse()
	if err := run(*data, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// run is three programs in one: the server, the studio's process that serves the game, and the players.
func run(data string, out io.Writer) (err error) {
	if data == "" {
		config, err := os.UserConfigDir()
		if err != nil {
			return fmt.Errorf("name a directory with -data: %w", err)
		}
		data = filepath.Join(config, "warren-town")
	}
	key := rand.Text() + rand.Text()
	s, err := server.Start(server.Config{Listen: "127.0.0.1:0", Data: filepath.Join(data, "server"), Trusted: []string{gameName}, MasterKey: key})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Shutdown(context.Background())) }()
	_, _ = fmt.Fprintf(out, "The town is kept in %s\n", data)

	var mishaps mishaps
	serving, stopServing := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() {
		served <- warren.Serve(serving, s.URL(), game, warren.ServeOptions{Key: key}, mishaps.befall(begin))
	}()
	defer func() {
		stopServing()
		err = errors.Join(err, <-served)
	}()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	frames := time.Tick(frame)
	return tell(out, stage{
		secret: func(name string) (string, error) { return secret(filepath.Join(data, name+".secret")) },
		join: func(g *warren.Game, o warren.JoinOptions) (*warren.Room, error) {
			return warren.Join(ctx, s.URL(), g, o)
		},
		serveKeyless: func() error {
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			return warren.Serve(ctx, s.URL(), game, warren.ServeOptions{}, begin)
		},
		wait:  func() error { <-frames; return ctx.Err() },
		stall: func() { mishaps.stall.Store(true) },
		crash: func() { mishaps.crash.Store(true) },
	})
}

// secret returns a player's guest secret, which is made once and kept. Whoever has it has the character.
func secret(file string) (string, error) {
	kept, err := os.ReadFile(file)
	if !errors.Is(err, fs.ErrNotExist) {
		return string(kept), err
	}
	made := rand.Text()
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	_, err = f.WriteString(made)
	return made, errors.Join(err, f.Sync(), f.Close())
}

// mishaps let the story break a master. A real game serves begin as it is.
type mishaps struct{ stall, crash atomic.Bool }

func (m *mishaps) befall(begin warren.MasterFunc) warren.MasterFunc {
	return func(r *warren.Room) func(time.Duration) error {
		frame := begin(r)
		return func(dt time.Duration) error {
			if m.stall.Swap(false) {
				time.Sleep(3 * time.Second)
			}
			if m.crash.Swap(false) {
				return errors.New("the story asked for a crash")
			}
			return frame(dt)
		}
	}
}
