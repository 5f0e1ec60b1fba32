package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path/ws"
	"github.com/warren/warren/internal/server/auth"
	"github.com/warren/warren/internal/server/edge"
	"github.com/warren/warren/internal/server/hosting"
)

// An entrance is what a Config says of where a server is reached, and by whom.
type entrance struct {
	addr      netip.AddrPort
	domain    string
	publicUDP wire.Address
	pages     *origins
	proxies   edge.Proxies
	jwts      *auth.Verifier // nil admits all

	local       bool // it admits only this machine
	proxiedOnly bool // it has JWTs or a master key to protect, and only its proxies have TLS

	tls         *tls.Config // nil without TLS, and otherwise from one of these two
	certificate edge.CertificateFiles
	acme        *edge.ACME
}

// readEntrance reads the files and looks up the names that a Config gives. It opens no port.
func readEntrance(ctx context.Context, c *Config, warnings *rationedLog) (e entrance, err error) {
	lookup := net.DefaultResolver.LookupNetIP
	if e.addr, err = resolve(c.listen(), lookup); err != nil {
		return e, err
	}
	if e.publicUDP, err = resolvePublic(c.PublicUDP, e.addr.Addr(), lookup); err != nil {
		return e, err
	}
	if e.proxies, err = edge.ParseProxies(c.TrustedProxies); err != nil {
		return e, err
	}
	if err = e.readTLS(c, warnings.logger); err != nil {
		return e, err
	}
	if e.pages, err = newOrigins(c.Origins, e.ownNames(c), warnings); err != nil {
		return e, err
	}
	if e.jwts, err = readJWTKeys(ctx, c, warnings.logger); err != nil {
		return e, err
	}
	e.local = e.jwts == nil && !c.Open
	e.proxiedOnly = (e.jwts != nil || c.MasterKey != "") && e.tls == nil && !c.Plaintext
	return e, cmp.Or(e.checkSafe(c), e.checkMasterKey(c))
}

// checkSafe refuses a server that would admit strangers, or let them read JWTs or the master key, without having been told to.
func (e *entrance) checkSafe(c *Config) error {
	const orPlaintext = "or pass --plaintext (Config.Plaintext) on a network that you trust"
	secrets := "JWTs"
	if e.jwts == nil {
		secrets = "the master key"
	}
	switch sign := e.exposure(c); {
	case e.local && sign != "":
		return fmt.Errorf("%s, so other machines can reach this server; admit by JWT with --jwt-secret-file, --jwt-key or --jwt-jwks "+
			"(Config.JWTSecret, JWTKeys, JWTJWKS), or pass --open (Config.Open) to admit anyone", sign)
	case e.proxiedOnly && len(e.proxies) == 0 && !e.addr.Addr().IsLoopback():
		return fmt.Errorf("on %q, %s would cross the network in the clear; get a certificate with --domain NAME --acme letsencrypt (Config.Domain, ACME), "+
			"give one with --tls-cert (Config.TLSCert), name the proxy that has one with --trusted-proxy (Config.TrustedProxies), %s", c.listen(), secrets, orPlaintext)
	case e.proxiedOnly && strings.HasPrefix(c.Advertise, "ws://") && !edge.NamesLoopback(hostOf(c.Advertise)):
		return fmt.Errorf("%s would be brought to --advertise (Config.Advertise) in the clear; give a wss:// URL, %s", secrets, orPlaintext)
	}
	return nil
}

// exposure names the setting which shows that the server is meant for other machines, if one does.
func (e *entrance) exposure(c *Config) string {
	switch {
	case !e.addr.Addr().IsLoopback():
		return fmt.Sprintf("%q is not a loopback address", c.listen())
	case len(e.proxies) > 0:
		return "there is a --trusted-proxy"
	case c.PublicUDP != "" && !e.publicUDP.IP.IsLoopback():
		return "there is a --public-udp address"
	case e.domain != "":
		return "there is a --domain"
	case hostOf(c.Advertise) != "" && !edge.NamesLoopback(hostOf(c.Advertise)):
		return "--advertise is not on loopback"
	}
	return ""
}

// ownNames returns a test for the names that the operator has given the server.
func (e *entrance) ownNames(c *Config) func(host string) bool {
	listen, _, _ := net.SplitHostPort(c.Listen)
	domain, advertised, certificate := e.domain, hostOf(c.Advertise), e.certificate
	return func(host string) bool {
		return host == domain || strings.EqualFold(host, listen) || strings.EqualFold(host, advertised) ||
			certificate != nil && certificate().Leaf.VerifyHostname(host) == nil
	}
}

// hostOf returns "" for what is not a URL.
func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Hostname()
}

func (e *entrance) url(bound netip.AddrPort) string {
	switch {
	case e.acme != nil:
		return strings.TrimSuffix(fmt.Sprintf("wss://%s:%d", e.domain, bound.Port()), ":443")
	case e.tls != nil:
		return urlOf("wss", bound)
	}
	return urlOf("ws", bound)
}

// serveStreams leads what comes to the TCP port through the edge to the rooms, until Shutdown.
func (s *Server) serveStreams(ctx context.Context, c *Config, listener net.Listener) {
	logger := s.warnings.logger
	s.streams = &ws.Acceptor{Accept: s.accept, MaxFirst: cmp.Or(c.MaxAdmissionBytes, hosting.MaxHello)}
	limits := edge.New(edge.Config{
		Connections: c.MaxConnections,
		Joins:       c.MaxJoins,
		OpenTime:    cmp.Or(c.AdmissionTime, hosting.DefaultLimits.HelloTime),
		MaxHello:    hosting.MaxHello,
		Memory:      c.divideMemory().waiting,
		Proxies:     s.entrance.proxies,
		LocalOnly:   s.entrance.local,
		ProxiedOnly: s.entrance.proxiedOnly,
		Streams:     s.streams,
		Refused:     s.refused,
		Logger:      logger,
	})
	if listener = limits.Listener(listener); s.entrance.tls != nil {
		listener = tls.NewListener(listener, s.entrance.tls)
	}
	s.web = newWeb(front{s.entrance.pages.guard(limits), s.stored.health}, &s.running, s.warnings)
	s.running.Go(func() {
		if err := s.web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			logger.Error("no longer accepting connections", "error", err)
		}
	})
	if acme := s.entrance.acme; acme != nil {
		go acme.Run(ctx) // Shutdown does not wait, since an order that is under way may be asleep
	}
}
