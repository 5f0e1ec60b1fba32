package console_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
)

// A tunnel gives a console an address that outlasts its server, as SSH does.
type tunnel struct {
	URL   string
	to    atomic.Pointer[url.URL] // nil while the server is down
	stall sync.RWMutex
}

func newTunnel(t *testing.T, s *stage) *tunnel {
	tn := new(tunnel)
	tn.lead(s)
	cut := func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tn.stall.RLock()
		to := tn.to.Load()
		tn.stall.RUnlock()
		if to == nil {
			cut(w, r, nil)
		}
		proxy := httputil.NewSingleHostReverseProxy(to)
		proxy.ErrorHandler = cut
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	tn.URL = web.URL
	return tn
}

func (tn *tunnel) lead(s *stage) {
	to, err := url.Parse(s.console)
	must(s.t, err)
	tn.to.Store(to)
}

// hung runs f while requests are taken and not answered.
func (tn *tunnel) hung(f func()) {
	tn.stall.Lock()
	defer tn.stall.Unlock()
	f()
}
