// Package console is the operator's view of a server: its pages, the JSON behind
// them, Prometheus metrics and profiles.
//
// It has no login. Whoever can reach its listener may do everything, so that must
// be on loopback, and guard.go keeps other web pages in the operator's browser out.
package console

import (
	"log/slog"
	"net/http"
	"net/http/pprof"

	"github.com/warren/warren/internal/hosting"
)

// Config is what a Console shows.
type Config struct {
	Rooms   *hosting.Rooms
	Metrics *Metrics
	// StoreSize returns roughly the bytes stored, without blocking.
	StoreSize func() int64
	// Logger is told of each kick, close and delete.
	Logger *slog.Logger
}

// A Console is an http.Handler. It is safe for concurrent use.
type Console struct {
	Config
	handler http.Handler
}

// New returns a console.
func New(config Config) *Console {
	c := &Console{Config: config}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", c.metricsHandler())

	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	mux.HandleFunc("GET /debug/pprof/cmdline", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "the command line is not served, since flags may hold secrets", http.StatusNotFound)
	})
	c.handler = guard(mux)
	return c
}

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) { c.handler.ServeHTTP(w, r) }
