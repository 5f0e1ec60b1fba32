package server

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/warren/warren/internal/server/edge/edgetest"
)

// knock returns the answer to a page that asks for play.example:7450. Nothing is sent anywhere.
func knock(o *origins, origin string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(http.MethodGet, "http://play.example:7450/", nil), httptest.NewRecorder()
	r.Header.Set("Origin", origin)
	o.guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(w, r)
	return w
}

func originsAt(t *testing.T, patterns ...string) (*origins, *bytes.Buffer) {
	log := new(bytes.Buffer)
	o, err := newOrigins(patterns, func(host string) bool { return host == "play.example" }, &rationedLog{logger: slog.New(slog.NewTextHandler(log, nil))})
	must(t, err)
	return o, log
}

func TestWhichPagesMayConnect(t *testing.T) {
	o, _ := originsAt(t, "https://Game.example/", "https://*.friends.example", "http://lan.example:8080")
	all, _ := originsAt(t, "*")
	for origin, admitted := range map[string]bool{
		"": true, "http://localhost:8080": true, "http://game.localhost": true, "http://127.0.0.1:3000": true, "https://[::1]": true,
		"http://localhost.example": false, "http://127.0.0.1.example": false, "http://notlocalhost": false, "null": false, "%": false,
		"https://play.example": true, "http://play.example:8080": true, "https://a.play.example": false,
		"https://game.example": true, "https://game.example:443": true,
		"http://game.example": false, "https://game.example:8443": false, "https://a.game.example": false,
		"https://a.friends.example": true, "https://a.b.friends.example": true,
		"https://friends.example": false, "https://unfriends.example": false, "https://a.friends.example.test": false,
		"http://lan.example:8080": true, "http://lan.example": false, "https://a@game.example": false,
	} {
		if got := knock(o, origin).Code; got == http.StatusOK != admitted {
			t.Errorf("%q got status %d", origin, got)
		}
		if got := knock(all, origin).Code; got != http.StatusOK {
			t.Errorf("%q got status %d in spite of *", origin, got)
		}
	}
}

func TestOnlyKnownNamesAndAddressesAreTheServersOwn(t *testing.T) {
	chain, key := edgetest.Certificate(t, "*.certified.test")
	e, err := parseEntrance(t, Config{
		Listen: ":7450", Open: true, Domain: "Höhle.test", Advertise: "wss://Node1.test",
		TLSCert: edgetest.Write(t, filepath.Join(t.TempDir(), "both.pem"), append(chain, key...)),
	})
	must(t, err)
	for host, own := range map[string]bool{
		"192.0.2.1": true, "[2001:db8::1]": true, "xn--hhle-5qa.test": true, "node1.test": true, "eu.certified.test": true,
		"rebound.test": false, "192.0.2.1.rebound.test": false, "node1.test.rebound.test": false,
	} {
		r := httptest.NewRequest(http.MethodGet, "http://"+host+":7450/", nil)
		direct := e.pages.admits("http://"+host, r)
		r.Header.Set("X-Forwarded-For", "203.0.113.7")
		if proxied := e.pages.admits("http://"+host, r); direct != own || proxied != own {
			t.Errorf("a page from %s that asks for it: admitted %v, and by a proxy %v", host, direct, proxied)
		}
		if e.pages.admits("http://198.51.100.1", r) {
			t.Errorf("a page from another address was admitted to %s", host)
		}
	}
}

func TestRefusalsAreExplainedAndLoggedWithinReason(t *testing.T) {
	o, log := originsAt(t)
	for range 3 * refusalsLogged {
		if body := knock(o, "https://game.example").Body.String(); !strings.Contains(body, "--origin") {
			t.Fatalf("the answer is %q", body)
		}
	}
	if n := strings.Count(log.String(), "game.example"); n != refusalsLogged {
		t.Errorf("%d refusals were logged, want %d:\n%s", n, refusalsLogged, log)
	}
}

func TestAMistakenOriginIsNamed(t *testing.T) {
	for _, text := range []string{
		"", "game.example", "*.example", "https://", "https://*", "https://*.", "https://a*.example", "https://game.example/play",
		"https://game.example:x", "https://a.example,https://b.example", "https://höhle.example",
	} {
		_, err := Start(Config{Listen: "127.0.0.1:0", Origins: []string{text}})
		if err == nil || !strings.Contains(err.Error(), fmt.Sprintf("%q", text)) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestAnOpenServerStillChecksOrigins(t *testing.T) {
	s, _ := start(t, Config{Open: true, Origins: []string{"https://game.example"}})
	for origin, admitted := range map[string]bool{"https://game.example": true, "https://other.example": false} {
		conn, _, err := websocket.Dial(t.Context(), s.URL(), &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}})
		if err == nil {
			_ = conn.CloseNow()
		}
		if err == nil != admitted {
			t.Errorf("%q: %v", origin, err)
		}
	}
}
