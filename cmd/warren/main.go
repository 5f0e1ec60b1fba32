// Command warren runs Warren's stock server, tests the way to one, measures what it costs, and works on a game's saved definitions.
//
// It owns flags, signals and output. The work is done by packages server,
// internal/server/auth, internal/server/store/db, internal/definitions, internal/lab/doctor and internal/lab/workload.
package main

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/warren/warren/internal/core/proto/wire"
)

// version is that of a whole release: deploy/release gives it to every package.
//
//go:embed VERSION
var version string

type commands struct {
	Version kong.VersionFlag `env:"-" help:"Print the version."`

	Serve  serveCommand  `cmd:"" help:"Run the server."`
	JWT    jwtCommand    `cmd:"" name:"jwt" help:"Print a JWT that admits a player."`
	Data   dataCommand   `cmd:"" help:"Inspect, back up and mend what a server has stored."`
	Doctor doctorCommand `cmd:"" help:"Tell what works between this machine and a server."`
	Bench  benchCommand  `cmd:"" help:"Measure a workload, with bots over real sockets."`
	Load   loadCommand   `cmd:"" help:"Play a workload on a running server, and report how it holds up."`

	Generate generateCommand `cmd:"" help:"Write Go, TypeScript or C# for a game's saved definitions."`
	Diff     diffCommand     `cmd:"" help:"Tell what a patch of a game's definitions changes for stored saves."`

	BenchServer benchServerCommand `cmd:"" hidden:"" help:"Be the server of a benchmark."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop; a second ends the process at once.
	context.AfterFunc(ctx, stop)

	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser := newParser(ctx)
	command, err := parser.Parse(args)
	if err != nil {
		parser.FatalIfErrorf(redacted{err})
	}
	if err := command.Run(); errors.Is(err, errDiffers) {
		parser.Exit(differsStatus)
	} else if err != nil {
		parser.Fatalf("%s", strings.TrimPrefix(err.Error(), "warren: ")) // which kong puts before it
	}
}

func newParser(ctx context.Context) *kong.Kong {
	return kong.Must(&commands{},
		kong.Name("warren"),
		kong.Description("Warren keeps the players of a co-op, RPG or RTS game in one world."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.DefaultEnvars("WARREN"),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Vars{"version": "warren " + strings.TrimSpace(version)},
		benchDefaults(),
	)
}

// redacted is an error of kong's without the login of a URL, which it quotes if that is misplaced.
type redacted struct{ error }

func (r redacted) Unwrap() error { return r.error }

func (r redacted) Error() string {
	words := strings.Split(r.error.Error(), " ")
	for i, word := range words {
		words[i] = wire.Redact(word)
	}
	return strings.Join(words, " ")
}
