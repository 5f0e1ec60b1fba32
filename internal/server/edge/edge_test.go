package edge

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/ws"
)

func TestWhereOnlyAProxyHasTLSNobodyGoesRoundIt(t *testing.T) {
	e := New(Config{
		Proxies: Proxies{netip.MustParsePrefix("10.0.0.0/8")}, ProxiedOnly: true,
		Streams: &ws.Acceptor{}, Refused: func(string, ...any) {}, Logger: slog.New(slog.DiscardHandler),
	})
	for peer, refused := range map[string]bool{"10.0.0.1": false, "127.0.0.1": false, "192.0.2.1": true} {
		ctx := context.WithValue(t.Context(), connKey{}, &conn{edge: e, peer: netip.MustParseAddr(peer)})
		r, w := httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil), httptest.NewRecorder()
		r.Header.Set("X-Forwarded-For", "10.0.0.1")
		e.ServeHTTP(w, r)
		if (w.Code == http.StatusForbidden && strings.Contains(w.Body.String(), "--plaintext")) != refused {
			t.Errorf("%s got %d: %s", peer, w.Code, w.Body)
		}
	}
}

func TestAStreamSaysWhoseLimitsItCountsAgainst(t *testing.T) {
	for _, c := range []struct {
		from, key       string
		proxied, remote bool
	}{
		{"192.0.2.1", "192.0.2.1", false, true},
		{"2001:db8:1:2:3::4", "2001:db8:1:2::", false, true},
		{"127.0.0.1", "127.0.0.1", false, false},
		{"127.0.0.1", "127.0.0.1", true, true},
	} {
		conn := &conn{edge: New(Config{}), peer: netip.MustParseAddr("10.0.0.1")}
		conn.place.proxied.Store(c.proxied)
		conn.arrive(netip.MustParseAddr(c.from))
		if got := path.SourceOf(sourced{conn: conn}); got.Addr.String() != c.key || got.Remote != c.remote {
			t.Errorf("%+v: %+v", c, got)
		}
	}
}
