package server

import (
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/warren/warren/internal/server/edge"
)

// These bound plain HTTP. The times are the console's, since package edge keeps those of the players' port.
const (
	requestTime = 10 * time.Second
	idleTime    = time.Minute
	maxHeader   = 32 << 10 // a browser sends every cookie of its host
)

const explanation = "This is a Warren game server: give its address, beginning with ws:// or wss://, to warren.Join.\n"

// newWeb returns the HTTP server, which counts in running each connection that it is
// serving. A connection carries one request, so that it can be held to one deadline.
func newWeb(h http.Handler, running *sync.WaitGroup, warnings *rationedLog) *http.Server {
	web := &http.Server{
		Handler:        h,
		MaxHeaderBytes: maxHeader,
		ErrorLog:       log.New(warnings, "", 0),
		ConnContext:    edge.ConnContext,
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				running.Add(1)
			case http.StateHijacked, http.StateClosed:
				running.Done()
			}
		},
	}
	web.SetKeepAlivesEnabled(false)
	return web
}

// front takes a WebSocket at any path, so that a proxy may put the server under a prefix.
type front struct {
	streams http.Handler
	health  func() error
}

func (f front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Header.Get("Upgrade") != "" && r.URL.Path != "/healthz":
		f.streams.ServeHTTP(w, r)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		answer(w, http.StatusMethodNotAllowed, explanation)
	case r.URL.Path == "/healthz":
		if err := f.health(); err != nil {
			answer(w, http.StatusServiceUnavailable, err.Error()+"\n")
		} else {
			answer(w, http.StatusOK, "ok\n")
		}
	case r.URL.Path == "/":
		answer(w, http.StatusOK, explanation)
	default:
		answer(w, http.StatusNotFound, explanation)
	}
}

func answer(w http.ResponseWriter, status int, line string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, line) // a client that has gone needs no answer
}
