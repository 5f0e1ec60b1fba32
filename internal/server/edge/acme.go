package edge

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"
)

const (
	// firstRetry outlasts the minute for which autocert remembers a failure. The wait then doubles
	// up to checkEvery, which keeps within the five failures an hour that Let's Encrypt allows.
	firstRetry = 2 * time.Minute
	checkEvery = time.Hour
	// firstWait is how long a handshake waits for a certificate that is on its way. Members give up after 10 s.
	firstWait = 8 * time.Second
)

// authorities are the ACME directories that an operator may give by name.
var authorities = map[string]string{
	"letsencrypt":         acme.LetsEncryptURL,
	"letsencrypt-staging": "https://acme-staging-v02.api.letsencrypt.org/directory",
}

// An ACME gets a domain's certificate from an authority, and renews it. It proves
// the domain in a TLS handshake, so it needs no port but the server's own.
type ACME struct {
	domain  string
	manager *autocert.Manager
	logger  *slog.Logger

	transport *http.Transport
	stopped   context.Context // ends with Run
	stop      context.CancelFunc

	tried    chan struct{} // closed once the first try is over
	obtained atomic.Bool
}

// NewACME accepts the terms of an authority, which is a directory's URL or its
// name, and keeps the account and the certificate under dir. Nothing is sent before Run.
func NewACME(authority, domain, dir string, logger *slog.Logger) (*ACME, error) {
	if known, ok := authorities[authority]; ok {
		authority = known
	}
	directory, err := url.Parse(authority)
	if err != nil || directory.Scheme != "https" || directory.Host == "" || directory.User != nil {
		return nil, errors.New("--acme (Config.ACME) must be letsencrypt, letsencrypt-staging, or the https:// URL of an ACME directory")
	}
	a := &ACME{
		domain: domain, logger: logger, tried: make(chan struct{}),
		transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
	}
	a.stopped, a.stop = context.WithCancel(context.Background())
	// Each authority has its own, or a certificate from a trial would be served until it ran out.
	cache := autocert.DirCache(filepath.Join(dir, url.QueryEscape(directory.Host+directory.Path)))
	a.manager = &autocert.Manager{
		Client: &acme.Client{DirectoryURL: authority, HTTPClient: &http.Client{Transport: roundTripper(a.send)}, RetryBackoff: retrySoon},
		Cache:  loggedCache{cache, a},
		Prompt: func(terms string) bool {
			logger.Info("accepting the terms of the certificate authority", "terms", terms)
			return true
		},
	}
	return a, nil
}

// TLS returns the configuration for a listener.
func (a *ACME) TLS() *tls.Config {
	return &tls.Config{GetCertificate: a.handshake, NextProtos: []string{webProtocol, acme.ALPNProto}}
}

// handshake never causes an order, so that strangers cannot use up what the authority allows.
func (a *ACME) handshake(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	if slices.Equal(hello.SupportedProtos, []string{acme.ALPNProto}) {
		return a.manager.GetCertificate(hello)
	}
	select {
	case <-a.tried:
	case <-time.After(firstWait):
	}
	if !a.obtained.Load() {
		return nil, fmt.Errorf("there is no certificate for %s yet", a.domain)
	}
	return a.certificate()
}

// certificate asks as a client of today would, since for an old one autocert orders a second, with RSA.
func (a *ACME) certificate() (*tls.Certificate, error) {
	return a.manager.GetCertificate(&tls.ClientHelloInfo{ServerName: a.domain, CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256}})
}

// Run gets the certificate, and then watches over its renewal, until ctx ends. The listener must be accepting.
func (a *ACME) Run(ctx context.Context) {
	context.AfterFunc(ctx, a.stop)
	tried := sync.OnceFunc(func() { close(a.tried) })
	for wait := firstRetry; ; wait = min(2*wait, checkEvery) {
		err := a.check()
		tried()
		if err != nil && ctx.Err() == nil {
			a.logger.Error("cannot get a TLS certificate", "domain", a.domain, "error", err,
				"remedy", "the domain must lead to this machine, and its TCP port 443 to this server, with no proxy that ends TLS")
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

func (a *ACME) check() error {
	pair, err := a.certificate()
	if err != nil {
		return err
	}
	if !a.obtained.Swap(true) {
		a.logger.Info("loaded the TLS certificate", "names", pair.Leaf.DNSNames, "expires", pair.Leaf.NotAfter)
	}
	return checkRenewed(pair.Leaf.NotBefore, pair.Leaf.NotAfter, time.Now())
}

// checkRenewed notices that renewals are failing, of which autocert says nothing.
// It begins to try with a third of a certificate's life left, or 30 days if that is less.
func checkRenewed(begins, ends, now time.Time) error {
	if ends.Sub(now) < min(ends.Sub(begins)/4, 25*24*time.Hour) {
		return fmt.Errorf("renewal is overdue, and the present one ends at %s", ends.UTC().Format(time.RFC3339))
	}
	return nil
}

// retrySoon gets past a stale nonce or a hiccup. The default would sit out a rate limit in silence.
func retrySoon(tries int, _ *http.Request, _ *http.Response) time.Duration {
	if tries > 3 {
		return 0
	}
	return time.Second
}

// send cuts autocert off from the authority once Run has ended, since it has no way to be stopped.
func (a *ACME) send(r *http.Request) (*http.Response, error) {
	if err := a.stopped.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(a.stopped)
	context.AfterFunc(r.Context(), cancel)
	return a.transport.RoundTrip(r.WithContext(ctx))
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// A loggedCache tells of each new certificate, and of a failure to keep it, which autocert would pass over.
type loggedCache struct {
	autocert.DirCache
	acme *ACME
}

func (c loggedCache) Put(ctx context.Context, name string, data []byte) error {
	err := c.DirCache.Put(ctx, name, data)
	if err != nil {
		c.acme.logger.Error("cannot keep what the certificate authority sent", "error", err)
	} else if name == c.acme.domain {
		c.acme.logger.Info("got a new TLS certificate", "domain", name, "directory", string(c.DirCache))
	}
	return err
}
