// Package console is the operator's view of a server: its pages, the JSON behind
// them, Prometheus metrics and profiles.
//
// It has no TLS, so its listener must be on loopback. There, guard.go keeps out the
// machine's other users, and other web pages in the operator's browser.
package console

import (
	"context"
	"embed"
	"io/fs"
	"log/slog"
	"net/http"
	"time"

	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/server/hosting"
)

//go:embed page/*.html page/*.css page/*.js page/*.svg
var embedded embed.FS

// Config is what a Console shows.
type Config struct {
	Rooms   *hosting.Rooms
	Metrics *Metrics
	// Key is the password for all but the metrics. If it is empty, none is asked for.
	Key   string
	Store journal.Store
	// URL is where games connect, with a JWT if NeedsJWT, and only from this machine if Local.
	URL             string
	NeedsJWT, Local bool
	// Logger is told of each kick, close, delete and lift, and of each request for private values.
	Logger *slog.Logger
}

// A Console is an http.Handler. It is safe for concurrent use.
type Console struct {
	Config
	handler http.Handler
	started time.Time
	history history
	passes  passes
}

// New returns a console, whose lists and charts are empty until it is Run.
func New(config Config) *Console {
	c := &Console{Config: config, started: time.Now(), history: history{rooms: map[string]*series{}}, passes: passes{all: map[string]pass{}}}
	pages, _ := fs.Sub(embedded, "page") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(pages))
	mux.Handle("GET /metrics", c.metricsHandler())

	mux.Handle("GET /api/server", answer(c.server))
	mux.Handle("GET /api/rooms", answer(c.rooms))
	mux.Handle("GET /api/room", answer(c.room))
	mux.Handle("GET /api/kinds", answer(c.kinds))
	mux.Handle("GET /api/map", answer(c.sketch))
	mux.Handle("GET /api/entity", answer(c.entity))
	mux.Handle("GET /api/bytes", answer(c.bytes))
	mux.Handle("GET /api/arrivals", answer(c.arrivals))
	mux.Handle("GET /api/objects", answer(c.objects))
	mux.Handle("GET /api/stored", answer(c.stored))
	mux.Handle("GET /api/bans", answer(c.bans))
	mux.Handle("POST /api/reveal", answer(c.reveal))
	mux.Handle("POST /api/lift", answer(c.lift))
	mux.Handle("POST /api/kick", answer(c.kick))
	mux.Handle("POST /api/close", answer(c.close))
	mux.Handle("POST /api/delete", answer(c.delete))

	handleProfiles(mux)
	c.handler = guard(c.Key, mux)
	return c
}

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) { c.handler.ServeHTTP(w, r) }

// Run samples the rooms until ctx ends.
func (c *Console) Run(ctx context.Context) {
	ticker := time.NewTicker(sampleEvery)
	defer ticker.Stop()
	for now := time.Now(); ; now = time.Now() {
		c.sample(now)
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
