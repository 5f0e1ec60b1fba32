package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// maxListed is more than a player will scroll through.
	maxListed = 1000
	// pagePatience is how long a server may take over a page.
	pagePatience = 10 * time.Second
)

// List returns the lobby's rooms for the options' definitions, labels and Auth, in order of name.
// A limit of 0 is one of the server's pages.
func List(ctx context.Context, env Env, o Options, after string, limit int) (rooms []wire.Listing, err error) {
	q := wire.Query{Game: o.Schema.Name, Version: o.Schema.Fingerprint(), Auth: o.Hello.Auth, Labels: o.Hello.Labels, After: after}
	if limit < 0 || limit > maxListed {
		return nil, wire.Errorf(wire.ErrRange, "ListOptions.Limit = %d is outside 0..%d", limit, maxListed)
	}
	if err := q.Check(); err != nil {
		return nil, err
	}
	for limit = cmp.Or(limit, wire.MaxPage); len(rooms) < limit; q.After = rooms[len(rooms)-1].Name {
		q.Limit = min(limit-len(rooms), wire.MaxPage)
		got, err := fetchPage(ctx, env, o.URL, &q)
		if err != nil {
			return nil, err
		}
		rooms = append(rooms, got...)
		if len(got) < q.Limit {
			break
		}
	}
	return rooms, nil
}

// A page gathers the answer to one query.
type page struct {
	url   string
	limit int
	done  chan struct{}

	mu    sync.Mutex
	over  bool
	rooms []wire.Listing
	err   error
}

func fetchPage(ctx context.Context, env Env, url string, q *wire.Query) ([]wire.Listing, error) {
	p := &page{url: url, limit: q.Limit, done: make(chan struct{})}
	if ctx.Err() != nil {
		return nil, p.failure(context.Cause(ctx))
	}
	timeout := env.Clock.NewTimer(func() { p.Broken(errors.New("the server does not answer")) })
	timeout.Reset(pagePatience)
	defer timeout.Stop()
	conn := env.Dial(url, p)
	defer conn.Close()
	conn.Send(q.Marshal())
	if err := env.Wait(ctx, p.done); err != nil {
		return nil, p.failure(err)
	}
	return p.rooms, p.err
}

func (p *page) failure(err error) error {
	return fmt.Errorf("warren: cannot list the rooms at %s: %w", wire.Redact(p.url), err)
}

func (p *page) FromStream(frame []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.over || len(frame) == 0:
	case frame[0] == wire.FrameListed:
		p.end(nil)
	case frame[0] == wire.FrameEnd:
		p.end(wire.ParseEnd(frame))
	case frame[0] == wire.FrameLater:
		p.end(wire.ParseLater(frame))
	case frame[0] == wire.FrameListing:
		l, err := wire.ParseListing(frame)
		p.rooms = append(p.rooms, l)
		if err != nil || len(p.rooms) > p.limit {
			p.end(p.failure(errors.New("its answer is not Warren's")))
		}
	}
}

func (p *page) FromDatagram([]byte) {}

func (p *page) Broken(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !errors.Is(err, wire.ErrRefused) { // or the dialer has said why the URL can never work
		err = p.failure(err)
	}
	p.end(err)
}

func (p *page) end(err error) {
	if !p.over {
		p.over, p.err = true, err
		close(p.done)
	}
}
