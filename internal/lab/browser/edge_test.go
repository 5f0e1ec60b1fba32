package browser

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/server"
)

// proxy returns the URL of a reverse proxy at an IP address, which answers 502 while its server is down.
func proxy(t *testing.T, ip, serverURL string) string {
	t.Helper()
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: strings.TrimPrefix(serverURL, "ws://")})
	forward.ErrorLog = log.New(io.Discard, "", 0)
	listener, err := net.Listen("tcp", ip+":0")
	must(t, err)
	web := &httptest.Server{Listener: listener, Config: &http.Server{Handler: forward}}
	web.Start()
	t.Cleanup(web.Close)
	return "ws://" + listener.Addr().String()
}

func TestAPageBehindAProxyFindsTheUDPPortAndIsToldOfALimit(t *testing.T) {
	const port = "7460" // the namespace is the tests' own
	host := net.JoinHostPort(Address, port)
	tb := newTable(t, warren.Hub, server.Config{Listen: host, Open: true, PublicUDP: ":" + port, MaxConnections: 2})
	tb.url = proxy(t, Address, tb.url)

	until(t, "the page is on a data channel", onPath("webrtc"), tb.open(""))
	late := pageGuest{tb.browser.Open(tb.page())}
	if refusal := late.refusal(); !strings.Contains(refusal, "limit of 2 connections") {
		t.Errorf("a third member was told %q", refusal)
	}
}
