package virtual

import (
	"context"
	"errors"
	"slices"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/client/define"
	"github.com/warren/warren/internal/core/proto/wire"
)

var errDetached = errors.New("a serving process on a virtual network cannot block")

// A Serving is a process that serves a game, on a machine beside the server: its lanes begin with no lag and no loss.
// Its masters run on its own timers, and so also while a Join blocks.
type Serving struct {
	*Member
	// Stop has it hand its zones on, as for a deploy.
	Stop func()
}

// Serve makes a game trusted on the first server, and starts a process that serves it.
func (n *Network) Serve(g *warren.Game, o warren.ServeOptions, f warren.MasterFunc) (*Serving, error) {
	m := n.NewMember()
	m.Up.Conditions, m.Down.Conditions = Conditions{}, Conditions{}
	env := m.Env()
	env.Wait = func(context.Context, <-chan struct{}) error { return errDetached }
	ctx, stop := context.WithCancel(client.WithEnv(context.Background(), env))
	if err := warren.Serve(ctx, n.Server().url, g, o, f); !errors.Is(err, errDetached) {
		stop()
		return nil, err
	}
	compiled, _ := define.Of(g).Fix() // as Serve has
	n.Server().Trusted = append(n.Server().Trusted, compiled.Name)
	return &Serving{m, stop}, nil
}

// Crash kills the process. Its machine resets its connections.
func (s *Serving) Crash() {
	s.process.suspended++ // for good
	s.BreakStream()
}

func (s *Server) trusts(game string) bool {
	return slices.ContainsFunc(s.Trusted, func(name string) bool { return wire.Fold(name) == wire.Fold(game) })
}
