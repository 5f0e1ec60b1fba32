// Package serve is a process that serves a game: it keeps a connection to each
// server, and becomes the trusted master of the zones that they offer it.
//
// It starts no goroutine and never blocks. It works on its Env's timers and
// connections, so it runs alike on sockets, in WebAssembly and on the virtual clock.
package serve

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
)

// stopWithin is ample for every master to finish its commits and hand its zone on. One that hangs is then left behind.
const stopWithin = 3 * time.Second

// Options say what to serve, and how.
type Options struct {
	URL      string
	Schema   *schema.Schema
	Key      string
	Settings wire.Settings
	Keep     time.Duration
	MaxZones int // or 0 for no limit
	Logger   client.Logger
	// Begin is given each zone once its room has been joined, on a timer of the zone's own. It must see that End is called.
	Begin func(*Zone)
	// Stops, if set, is asked now and then whether the process is to Stop.
	Stops func() bool
}

// A Process is safe for concurrent use. Its lock may be taken with a room's held.
type Process struct {
	env     client.Env
	options Options
	hello   []byte
	beat    path.Timer
	done    chan struct{}

	mu       sync.Mutex
	random   *rand.Rand
	trunks   []*trunk
	zones    map[*Zone]struct{}
	accepted bool          // by any server, ever
	stopAt   time.Duration // or 0 until it is stopping
	over     bool
	err      error
}

// Start begins serving.
func Start(env client.Env, o Options) (*Process, error) {
	random := rand.New(rand.NewPCG(env.Seed, 1))
	o.Schema.Suit(&o.Settings)
	hello := wire.Serve{Game: o.Schema.Name, Schema: o.Schema.Marshal(), Key: o.Key, Process: random.Uint64(), Settings: o.Settings, Keep: o.Keep}
	if err := hello.Check(); err != nil {
		return nil, err
	}
	if o.MaxZones < 0 {
		return nil, wire.Errorf(wire.ErrRange, "MaxZones = %d is negative", o.MaxZones)
	}
	p := &Process{env: env, options: o, hello: hello.Marshal(), done: make(chan struct{}), random: random, zones: map[*Zone]struct{}{}}
	p.beat = env.Clock.NewTimer(p.onBeat)
	p.trunks = []*trunk{{process: p, url: o.URL}}
	p.onBeat()
	return p, nil
}

// Stop has every master hand its zone on, and then ends the process.
func (p *Process) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopAt == 0 {
		p.stopAt = p.env.Clock.Now() + stopWithin
		p.beat.Reset(0)
	}
}

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns once the process has ended: with nil after Stop, or with why no server would have it.
func (p *Process) Wait() error {
	if err := p.env.Wait(context.Background(), p.done); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

func (p *Process) stopping() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stopAt != 0
}

func (p *Process) reachesAny() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.trunks, func(t *trunk) bool { return t.answered })
}

func (p *Process) onBeat() {
	if stops := p.options.Stops; stops != nil && stops() {
		p.Stop()
	}
	var hung []*Zone
	p.do(func(now time.Duration) {
		if p.stopAt != 0 && (len(p.zones) == 0 || now >= p.stopAt) {
			hung = p.end(nil)
			return
		}
		p.keepEntry()
		for _, t := range p.trunks {
			t.beat(now)
		}
		p.beat.Reset(wire.LoadEvery)
	})
	for _, z := range hung {
		z.abort()
	}
}

// do runs work under the lock, unless the process has ended.
func (p *Process) do(work func(now time.Duration)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.over {
		work(p.env.Clock.Now())
	}
}

// end returns the zones that are left.
func (p *Process) end(err error) (left []*Zone) {
	for _, t := range p.trunks {
		t.hangUp(err)
	}
	for z := range p.zones {
		left = append(left, z)
	}
	p.over, p.err = true, err
	p.beat.Stop()
	close(p.done)
	return left
}

func (p *Process) free() int {
	if p.stopAt != 0 {
		return 0
	}
	return max(cmp.Or(p.options.MaxZones, math.MaxInt32)-len(p.zones), 0)
}

// learn takes a cluster's nodes. Each offers its own rooms' zones, so the process needs a connection to all.
// One that is no longer listed may still be handing its rooms on, and is let go of when its connection ends.
func (p *Process) learn(now time.Duration, nodes []string) {
	if len(nodes) == 0 {
		return
	}
	for _, t := range p.trunks {
		t.unlisted = !slices.Contains(nodes, t.url)
	}
	for _, url := range nodes {
		if !slices.ContainsFunc(p.trunks, func(t *trunk) bool { return t.url == url }) {
			t := &trunk{process: p, url: url}
			p.trunks = append(p.trunks, t)
			t.beat(now)
		}
	}
}

// keepEntry keeps the game's own URL, which may be a load balancer's, for when no node answers.
func (p *Process) keepEntry() {
	connected := slices.ContainsFunc(p.trunks, func(t *trunk) bool { return t.answered && !t.unlisted })
	p.trunks = slices.DeleteFunc(p.trunks, func(t *trunk) bool {
		spare := t.unlisted && connected && len(t.tunnels) == 0
		if spare {
			t.hangUp(nil)
		}
		return spare
	})
	if !connected && !slices.ContainsFunc(p.trunks, func(t *trunk) bool { return t.url == p.options.URL }) {
		p.trunks = append(p.trunks, &trunk{process: p, url: p.options.URL, unlisted: true})
	}
}
