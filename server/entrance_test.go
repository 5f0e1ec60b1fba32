//go:debug x509usefallbackroots=1

package server

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/lab/doctor"
	"github.com/warren/warren/internal/path/dial"
	"github.com/warren/warren/internal/path/pathtest"
	"github.com/warren/warren/internal/server/auth"
	"github.com/warren/warren/internal/server/edge/edgetest"
	"github.com/warren/warren/internal/server/hosting"
)

const sharedSecret = "a secret of thirty-two bytes, or more"

var inHall = warren.JoinOptions{Room: "hall", Settings: warren.Settings{Mode: warren.Hub}}

func mint(t *testing.T, c auth.Claims) string {
	key, err := auth.Secret(sharedSecret)
	must(t, err)
	c.Expires = time.Now().Add(time.Hour)
	token, err := key.Sign(c)
	must(t, err)
	return token
}

func wantRefusal(t *testing.T, s *Server, o warren.JoinOptions, kind error, words string) {
	t.Helper()
	if _, err := tryJoin(t, s, o); !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %v with the words %q", err, kind, words)
	}
}

func TestWithAKeyEvenAnOpenServerAsksForAJWT(t *testing.T) {
	t.Parallel()
	s, _ := start(t, Config{JWTSecret: sharedSecret, Open: true})
	wantRefusal(t, s, inHall, warren.ErrRefused, "only those with a JWT")
	if _, err := warren.List(t.Context(), s.URL(), castle, warren.ListOptions{}); !errors.Is(err, warren.ErrRefused) {
		t.Errorf("a list without a JWT: %v", err)
	}
	forHall := mint(t, auth.Claims{Subject: "ada", Game: "KEEP", Room: "hall"})
	wantRefusal(t, s, warren.JoinOptions{Room: "vault", Auth: forHall}, warren.ErrRefused, `for room "hall"`)
	wantRefusal(t, s, warren.JoinOptions{Room: "hall", Auth: mint(t, auth.Claims{Subject: "ada", Game: "chess"})}, warren.ErrRefused, `for game "chess"`)

	ada := join(t, s, warren.JoinOptions{Auth: forHall})
	bo := join(t, s, warren.JoinOptions{Room: "hall", Auth: mint(t, auth.Claims{Subject: "bo"})})
	commit(t, ada, bags.Put(0, fixtureBag))
	must(t, ada.Leave())
	again := join(t, s, warren.JoinOptions{Room: "hall", Auth: mint(t, auth.Claims{Subject: "ada"})})
	if again.Me() != ada.Me() || bo.Me() == ada.Me() || bags.Get(again, 0).Gold != fixtureBag.Gold {
		t.Errorf("ada was member %d and is now %d, with %v; bo is %d", ada.Me(), again.Me(), bags.Get(again, 0), bo.Me())
	}
}

// parseEntrance opens no port.
func parseEntrance(t *testing.T, c Config) (entrance, error) {
	return readEntrance(t.Context(), &c, &rationedLog{logger: slog.New(slog.DiscardHandler)})
}

func TestAServerForOtherMachinesStartsOnlyIfItIsSafe(t *testing.T) {
	chain, key := edgetest.Certificate(t, "play.test")
	certificate := edgetest.Write(t, filepath.Join(t.TempDir(), "both.pem"), append(chain, key...))
	public := edgetest.Write(t, filepath.Join(t.TempDir(), "public.pem"), chain)
	proxy := []string{"127.0.0.1"}
	for want, configs := range map[string][]Config{
		"--open (Config.Open)": {
			{Listen: ":7450"}, {Listen: "[::]:7450"}, {Listen: "192.0.2.1:7450", TLSCert: certificate}, {Listen: ":7450", Plaintext: true},
			{TrustedProxies: proxy}, {PublicUDP: ":7450"}, {PublicUDP: "192.0.2.1:7450"}, {Advertise: "wss://node1.test"},
			{Domain: "play.test", ACME: "letsencrypt", Secrets: "unused"}, {Domain: "play.test", TLSCert: certificate},
		},
		"--plaintext (Config.Plaintext)": {
			{Listen: ":7450", JWTSecret: sharedSecret}, {Listen: ":7450", JWTKeys: []string{public}, Open: true},
			{Listen: ":7450", JWTSecret: sharedSecret, TrustedProxies: proxy, Advertise: "ws://node1.test"},
		},
		"": {
			{}, {Listen: "[::1]:0", PublicUDP: "127.0.0.1:1", Advertise: "ws://localhost:1"}, {JWTSecret: sharedSecret},
			{Listen: ":7450", Open: true}, {TrustedProxies: proxy, Open: true},
			{Listen: ":7450", JWTSecret: sharedSecret, TLSCert: certificate}, {Listen: ":7450", JWTSecret: sharedSecret, Plaintext: true},
			{Listen: ":7450", JWTSecret: sharedSecret, TrustedProxies: proxy, Domain: "play.test"},
			{JWTSecret: sharedSecret, Domain: "play.test", ACME: "letsencrypt", Secrets: "unused"},
		},
	} {
		for _, c := range configs {
			if _, err := parseEntrance(t, c); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%+v: %v, want %q", c, err, want)
			}
		}
	}
}

func TestAProxyOpensNoLocalServerToTheWorld(t *testing.T) {
	t.Parallel()
	log := new(sharedLog)
	local, host := start(t, Config{Logger: log.logger()})
	_, open := start(t, Config{Open: true})
	for _, sign := range []func(*http.Request){
		func(r *http.Request) { r.Header.Set("X-Forwarded-For", "192.0.2.1") },
		func(r *http.Request) { r.Header.Set("Forwarded", "for=192.0.2.1") },
		func(r *http.Request) { r.Header.Set("X-Real-IP", "192.0.2.1") },
		func(r *http.Request) { r.Host = "play.test" },
	} {
		wantRefusal(t, proxyThat(t, host, sign), inHall, warren.ErrRefused, "--open (Config.Open)")
		join(t, proxyThat(t, open, sign), inHall)
	}
	join(t, local, inHall)
	if !strings.Contains(log.String(), "limit=proxy") || !strings.Contains(log.String(), "--open") {
		t.Errorf("the log does not name the way out:\n%s", log)
	}
}

func TestKeysInAFileRotateWithoutARestart(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "public.pem")
	rotate := func() warren.JoinOptions {
		public, private := edgetest.Certificate(t, "signer.test")
		edgetest.Write(t, file, public)
		key, err := auth.ReadPrivate(edgetest.Write(t, file+".key", private))
		must(t, err)
		token, err := key.Sign(auth.Claims{Subject: "ada", Expires: time.Now().Add(time.Hour)})
		must(t, err)
		return warren.JoinOptions{Room: "hall", Auth: token}
	}
	old := rotate()
	s, _ := start(t, Config{JWTKeys: []string{file}})
	join(t, s, old)
	fresh := rotate()
	playUntil(t, "the new key admits", func() bool {
		_, err := tryJoin(t, s, fresh)
		return err == nil
	})
	wantRefusal(t, s, old, warren.ErrRefused, "signature")
}

// roots are all that this process trusts. They can be set only once.
var roots = sync.OnceValue(func() *x509.CertPool {
	pool := x509.NewCertPool()
	x509.SetFallbackRoots(pool)
	return pool
})

func TestMembersPlayOverTLSAcrossARenewal(t *testing.T) {
	oldChain, oldKey := edgetest.Certificate(t, "old.test")
	newChain, newKey := edgetest.Certificate(t, "new.test")
	roots().AppendCertsFromPEM(slices.Concat(oldChain, newChain))
	c := Config{
		TLSCert: edgetest.Write(t, filepath.Join(t.TempDir(), "chain.pem"), oldChain),
		TLSKey:  edgetest.Write(t, filepath.Join(t.TempDir(), "key.pem"), oldKey),
	}
	s, _ := start(t, c)
	host, secure := strings.CutPrefix(s.URL(), "wss://")
	if !secure {
		t.Fatalf("the URL is %s", s.URL())
	}
	ada := join(t, s, inHall)

	edgetest.Write(t, c.TLSCert, newChain)
	edgetest.Write(t, c.TLSKey, newKey)
	playUntil(t, "the new certificate is served", func() bool {
		conn, err := tls.Dial("tcp", host, &tls.Config{ServerName: "new.test"})
		return err == nil && conn.Close() == nil
	}, ada)
	bo := join(t, s, inHall)
	playUntil(t, "both are on UDP", func() bool { return onUDP(ada) && onUDP(bo) && len(ada.Members()) == 2 }, ada, bo)
}

func onUDP(r *warren.Room) bool { return r.Stats().Server.Path == "udp" }

// proxyFor returns the server as a player sees it through a reverse proxy, which says that they are at an address.
func proxyFor(t *testing.T, host, player string) *Server {
	return proxyThat(t, host, func(r *http.Request) { r.Header.Set("X-Forwarded-For", player) })
}

func proxyThat(t *testing.T, host string, rewrite func(*http.Request)) *Server {
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: host})
		rewrite(r.Out)
	}})
	t.Cleanup(proxy.Close)
	return &Server{url: "ws://" + proxy.Listener.Addr().String() + "/warren"}
}

func TestDatagramsPassAProxyByThePublicAddress(t *testing.T) {
	t.Parallel()
	host := freeAddress(t)
	start(t, Config{Listen: host, PublicUDP: host, Open: true})

	front := proxyFor(t, host, "192.0.2.1")
	ada := join(t, front, inHall)
	playUntil(t, "ada is on UDP", func() bool { return onUDP(ada) }, ada)
	if report, err := doctor.Examine(t.Context(), front.URL()); err != nil || report.UDP.Status != doctor.OK {
		t.Errorf("the doctor says %v\n%v", err, report)
	}
}

func TestOnlyATrustedProxyTellsAddressesApart(t *testing.T) {
	t.Parallel()
	_, host := start(t, Config{Open: true, MaxConnections: 1, TrustedProxies: []string{"127.0.0.0/8"}})
	join(t, proxyFor(t, host, "192.0.2.1"), inHall)
	wantRefusal(t, proxyFor(t, host, "192.0.2.7, 192.0.2.1"), inHall, warren.ErrRefused, "limit of 1 connections (address-connections)")
	join(t, proxyFor(t, host, "192.0.2.2"), inHall)

	_, host = start(t, Config{Open: true, MaxConnections: 1, TrustedProxies: []string{"10.0.0.0/8"}})
	join(t, proxyFor(t, host, "192.0.2.1"), inHall)
	wantRefusal(t, proxyFor(t, host, "192.0.2.2"), inHall, warren.ErrRefused, "address-connections")
}

func TestRefusalsAreAllCountedAndSomeLogged(t *testing.T) {
	t.Parallel()
	log := new(sharedLog)
	s, _ := start(t, Config{MaxJoins: 1, Console: "127.0.0.1:0", Logger: log.logger()})
	join(t, s, inHall)
	for range 2 * refusalsLogged {
		wantRefusal(t, s, inHall, warren.ErrRefused, "limit of 1 joins a minute (address-joins)")
	}
	if n := strings.Count(log.String(), "limit=address-joins from=127.0.0.1"); n != refusalsLogged {
		t.Errorf("%d refusals were logged, want %d:\n%s", n, refusalsLogged, log)
	}
	response, err := http.Get(s.ConsoleURL() + "/metrics")
	must(t, err)
	metrics, err := io.ReadAll(response.Body)
	if must(t, errors.Join(err, response.Body.Close())); !strings.Contains(string(metrics), `"address-joins"} 20`) {
		t.Errorf("the metrics do not count 20:\n%s", metrics)
	}
}

func TestALimitOnlyDelaysAMemberWhoComesBack(t *testing.T) {
	t.Parallel()
	data, log := t.TempDir(), new(sharedLog)
	s, host := start(t, Config{Data: data})
	members := []*warren.Room{join(t, s, inHall), join(t, s, inHall), join(t, s, inHall)}
	online := func() (n int) {
		for _, r := range members {
			if r.Online() {
				n++
			}
		}
		return n
	}
	must(t, s.Shutdown(t.Context()))
	playUntil(t, "all find the server gone", func() bool { return online() == 0 }, members...)

	start(t, Config{Listen: host, Data: data, MaxConnections: 1, Logger: log.logger()})
	playUntil(t, "the third is turned away", func() bool { return online() == 2 && strings.Contains(log.String(), "address-connections") }, members...)
	first := slices.IndexFunc(members, (*warren.Room).Online)
	must(t, members[first].Leave())
	members = slices.Delete(members, first, first+1)
	playUntil(t, "the third is back", func() bool { return online() == 2 }, members...)
}

func TestALargeRequestIsRefusedInWords(t *testing.T) {
	t.Parallel()
	s, _ := start(t, Config{MaxAdmissionBytes: 2048})
	join(t, s, inHall)
	wantRefusal(t, s, warren.JoinOptions{Room: "hall", Auth: strings.Repeat("a", 4096)}, warren.ErrTooLarge, "limit of 2048 bytes (admission-bytes)")

	in := pathtest.NewInbox()
	dial.Dial(s.URL(), in).Send(make([]byte, hosting.MaxHello))
	if err := wire.ParseEnd(pathtest.Next(t, in.Frames)); !errors.Is(err, warren.ErrTooLarge) {
		t.Errorf("the largest request got %v", err)
	}
}

func connect(t *testing.T, host string) net.Conn {
	conn, err := net.Dial("tcp", host)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(patience)))
	return conn
}

func wantCut(t *testing.T, conn net.Conn, log *sharedLog, limit string) {
	t.Helper()
	if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("the connection outlasted %s", limit)
	}
	playUntil(t, limit+" is logged", func() bool { return strings.Contains(log.String(), "limit="+limit) })
}

func TestSilentConnectionsAreCutOff(t *testing.T) {
	t.Parallel()
	chain, key := edgetest.Certificate(t, "silent.test")
	for _, certificate := range []string{"", edgetest.Write(t, filepath.Join(t.TempDir(), "both.pem"), append(chain, key...))} {
		log := new(sharedLog)
		s, _ := start(t, Config{AdmissionTime: 50 * time.Millisecond, TLSCert: certificate, Logger: log.logger()})
		wantCut(t, connect(t, s.datagrams.Addr().String()), log, "admission-time")
	}
}

func TestSilentConnectionsMakeWayForAPlayer(t *testing.T) {
	t.Parallel()
	log := new(sharedLog)
	s, host := start(t, Config{MaxConnections: 1, AdmissionTime: time.Hour, Logger: log.logger()})
	oldest := connect(t, host)
	for range 100 {
		connect(t, host)
	}
	join(t, s, inHall)
	wantCut(t, oldest, log, "address-waiting")
}

func TestChatterThatMakesNoRequestIsCutOff(t *testing.T) {
	t.Parallel()
	log := new(sharedLog)
	_, host := start(t, Config{AdmissionTime: time.Hour, Logger: log.logger()})
	conn := connect(t, host)
	const upgrade = "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n" +
		"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
	pong := "\x8a\xfd" + strings.Repeat("\x00", 4+125)
	_, _ = io.WriteString(conn, upgrade+strings.Repeat(pong, 5<<20/len(pong))) // it may be cut short
	wantCut(t, conn, log, "admission-bytes")
}

func TestMistakenSettingsAreNamed(t *testing.T) {
	t.Parallel()
	chain, _ := edgetest.Certificate(t, "one.test")
	_, otherKey := edgetest.Certificate(t, "other.test")
	mismatched := edgetest.Write(t, filepath.Join(t.TempDir(), "both.pem"), append(chain, otherKey...))
	for want, c := range map[string]Config{
		"needs at least 32":     {JWTSecret: "short"},
		`"absent.pem"`:          {JWTKeys: []string{"absent.pem"}},
		"no key to check":       {JWTAudience: "warren"},
		"needs --jwt-issuer":    {JWTJWKS: "https://127.0.0.1:1"},
		"an https:// URL":       {JWTJWKS: "http://login.test/keys", JWTIssuer: "login", JWTAudience: "warren"},
		"--acme letsencrypt":    {Domain: "play.test"},
		"needs --domain":        {ACME: "letsencrypt"},
		"needs --secrets":       {Domain: "play.test", ACME: "letsencrypt"},
		"an ACME directory":     {Domain: "play.test", ACME: "ada@play.test", Secrets: "unused"},
		"not both":              {Domain: "play.test", ACME: "letsencrypt", TLSCert: mismatched},
		`"wss://play.test"`:     {Domain: "wss://play.test"},
		`"*.play.test"`:         {Domain: "*.play.test"},
		`is "192.0.2.1"`:        {Domain: "192.0.2.1"},
		"--console-key":         {ConsoleKey: "sesame"},
		"needs --tls-cert":      {TLSKey: mismatched},
		"does not match":        {TLSCert: mismatched},
		`proxy "nginx"`:         {TrustedProxies: []string{"nginx"}},
		"HOST:PORT or :PORT":    {PublicUDP: "7450"},
		"cannot send":           {PublicUDP: "0.0.0.0:7450"},
		"--max-connections":     {MaxConnections: -1},
		"--max-admission-bytes": {MaxAdmissionBytes: 100},
		"--max-member-bytes":    {MaxMemberBytes: 4},
		"--loss (5)":            {Loss: 5},
		"needs --database":      {Advertise: "ws://127.0.0.1:1"},
	} {
		c.Listen = "127.0.0.1:0"
		if _, err := Start(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Start = %v, want %q", err, want)
		}
	}
}
