package browser

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/warren/warren/internal/lab/browser/testdata/player"
	"github.com/warren/warren/server"
)

var outage = flag.Duration("outage", 4*time.Second, "how long servers stay down; browsers' own delays show from about 40s")

// grace is how long a room that is hosted again waits before it calls a member Away.
const grace = 10 * time.Second

// countAttempts counts the WebSockets and fetches that a page makes from now on.
const countAttempts = `(
	WebSocket = new Proxy(WebSocket, {construct: (c, args) => (made.sockets++, new c(...args))}),
	fetch = new Proxy(fetch, {apply: (...call) => (made.fetches++, Reflect.apply(...call))}),
	globalThis.made = {sockets: 0, fetches: 0})`

func TestChromiumIsBackWithinTheGrace(t *testing.T) {
	b := Start(t)
	backWithinTheGrace(t, func(t *testing.T, url string) pageGuest {
		g := pageGuest{b.Open(url)}
		t.Cleanup(func() { // Chromium logs each attempt that fails
			g.Close()
			g.Errors()
		})
		g.awaitSeat()
		return g
	})
}

// backWithinTheGrace stops the servers of several sorts of page, and starts them again.
func backWithinTheGrace(t *testing.T, open func(t *testing.T, url string) pageGuest) {
	files := http.FileServer(http.Dir(Build(t, "./testdata/page")))
	sorts := []struct {
		name    string
		proxied bool
		headers map[string]string

		config server.Config
		server *server.Server
		pageGuest
	}{
		{name: "a plain page"},
		{name: "a page whose server is under a proxy's prefix", proxied: true},
		{name: "a page whose policy allows only WebSockets", headers: map[string]string{"Content-Security-Policy": "connect-src 'self' ws:"}},
		{name: "an isolated page", headers: map[string]string{"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp"}},
	}
	start := func(c server.Config) *server.Server {
		s, err := server.Start(c)
		must(t, err)
		t.Cleanup(func() { must(t, s.Shutdown(context.Background())) })
		return s
	}
	for i := range sorts {
		// Firefox opens one WebSocket at a time to an address, so each has its own.
		s, host := &sorts[i], fmt.Sprint("127.0.0.", 10+i)
		s.config = server.Config{Listen: host + ":7470", Open: true, Data: t.TempDir()}
		s.server = start(s.config)
		at := s.server.URL()
		if s.proxied {
			at = proxy(t, host, at) + "/warren"
		}
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			for name, value := range s.headers {
				w.Header().Set(name, value)
			}
			files.ServeHTTP(w, r)
		}))
		t.Cleanup(site.Close)
		s.pageGuest = open(t, site.URL+"?server="+url.QueryEscape(at))
		s.Eval(countAttempts, nil)
	}

	stopped := time.Now()
	for _, s := range sorts {
		must(t, s.server.Shutdown(t.Context()))
	}
	time.Sleep(*outage) // a browser has no other clock
	for _, s := range sorts {
		// Browsers count failures, and at the member's own pace there would be over one a second.
		var made struct{ Sockets, Fetches int }
		s.Eval("made", &made)
		mayFetch, down := s.headers == nil, time.Since(stopped)
		if made.Sockets > 4+int(down/(grace/2)) || mayFetch && made.Fetches == 0 || !mayFetch && made.Fetches > 2 {
			t.Errorf("%s made %+v in %v", s.name, made, down)
		}
		until(t, s.name+" is offline", func(v player.View) bool { return !v.Online }, s)
	}
	for _, s := range sorts {
		start(s.config)
	}
	started := time.Now()
	for _, s := range sorts {
		until(t, s.name+" is back", func(v player.View) bool { return v.Online }, s)
	}
	if took := time.Since(started); took > grace && *outage > grace { // a short outage shows only how busy the machine is
		t.Errorf("the last was back after %v", took)
	}
}
