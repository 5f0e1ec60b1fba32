package browser

import (
	"net"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/server"
)

func TestAPageBehindAProxyFindsTheUDPPortAndIsToldOfALimit(t *testing.T) {
	const port = "7460" // the namespace is the tests' own
	host := net.JoinHostPort(Address, port)
	tb := newTable(t, warren.Hub, server.Config{Listen: host, Open: true, PublicUDP: ":" + port, MaxConnections: 2})
	proxy := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: host}))
	must(t, proxy.Listener.Close())
	listener, err := net.Listen("tcp", Address+":0")
	must(t, err)
	proxy.Listener = listener
	proxy.Start()
	t.Cleanup(proxy.Close)
	tb.url = "ws://" + listener.Addr().String()

	until(t, "the page is on a data channel", onPath("webrtc"), tb.open(""))
	late := pageGuest{tb.browser.Open(tb.site + "?server=" + url.QueryEscape(tb.url))}
	if refusal := late.refusal(); !strings.Contains(refusal, "limit of 2 connections") {
		t.Errorf("a third member was told %q", refusal)
	}
}
