package browser

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/browser/testdata/player"
	"github.com/warren/warren/internal/lab/doctor"
	"github.com/warren/warren/internal/lab/need"
)

// secureSite returns the URL of a web server with a self-signed certificate, and that as PEM.
func secureSite(t *testing.T, name string, ip net.IP, left time.Duration) (url string, certificate []byte) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	c := &x509.Certificate{IPAddresses: []net.IP{ip}, NotBefore: time.Now().Add(-2 * time.Hour), NotAfter: time.Now().Add(left)}
	c.Subject.CommonName = name
	der, err := x509.CreateCertificate(rand.Reader, c, c, key.Public(), key)
	must(t, err)
	web := httptest.NewUnstartedServer(http.NotFoundHandler())
	web.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	web.Config.ErrorLog = log.New(io.Discard, "", 0)
	web.StartTLS()
	t.Cleanup(web.Close)
	return "wss://" + web.Listener.Addr().String(), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

func TestAFailedJoinNamesItsCause(t *testing.T) {
	program := Build(t, "./testdata/page")
	need.Programs(t, "node")
	// Lookups fail at once, rather than wait for a name server that is not there.
	nft(t, "add table inet names; add chain inet names out { type filter hook output priority 0; }; add rule inet names out th dport 53 reject")
	t.Cleanup(func() { nft(t, "delete table inet names") })

	here := net.IPv4(127, 0, 0, 1)
	untrusted, _ := secureSite(t, "untrusted", here, time.Hour)
	expired, first := secureSite(t, "expired", here, -time.Hour)
	misnamed, second := secureSite(t, "misnamed", net.IPv4(127, 0, 0, 2), time.Hour)
	trusted := filepath.Join(t.TempDir(), "trusted.pem")
	must(t, os.WriteFile(trusted, append(first, second...), 0o600))
	site := strings.Replace(Serve(t, t.TempDir()), "http", "ws", 1)
	const closed = "ws://127.0.0.1:7480" // the namespace is the tests' own

	for _, c := range []struct{ url, node, native string }{
		{untrusted, "self-signed certificate", "certificate signed by unknown authority"},
		{strings.Replace(untrusted, "//", "//ada:sesame@", 1), "self-signed certificate", "certificate"},
		{expired, "certificate has expired", "certificate has expired"},
		{misnamed, "does not match certificate", "certificate is valid for 127.0.0.2"},
		{strings.Replace(site, "ws", "wss", 1), "SSL", "HTTP response to HTTPS client"},
		{closed, "ECONNREFUSED", "connection refused"},
		{"ws://nowhere.test", "getaddrinfo", "lookup nowhere.test"},
		{site, "opens no WebSocket", "200 OK"},
		{proxy(t, "127.0.0.1", closed), "HTTP 502", "502 Bad Gateway"},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		node := exec.CommandContext(ctx, "node", "--experimental-websocket", "testdata/node.mjs", program, c.url)
		node.Env = append(os.Environ(), "NODE_EXTRA_CA_CERTS="+trusted)
		if out, _ := node.CombinedOutput(); !strings.Contains(string(out), c.node) || strings.Contains(string(out), "sesame") {
			t.Errorf("at %s Node says %q, want %q and no password", c.url, out, c.node)
		}
		if _, err := player.Join(ctx, c.url, warren.JoinOptions{}); err == nil || !strings.Contains(err.Error(), c.native) {
			t.Errorf("at %s a native member says %v, want %q", c.url, err, c.native)
		}
		report, err := doctor.Examine(ctx, c.url)
		if must(t, err); !strings.Contains(report.WebSocket.Found, c.native) {
			t.Errorf("at %s the doctor says %q, want %q", c.url, report.WebSocket.Found, c.native)
		}
	}
}
