package server

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/warren/warren/internal/server/edge"
)

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// An origin is where a page came from. In a pattern, the host may begin with "*.".
type origin struct{ scheme, host, port string }

func parseOrigin(text string) (o origin, ok bool) {
	u, err := url.Parse(strings.ToLower(text))
	if err != nil || u.Hostname() == "" || !strings.EqualFold(u.Scheme+"://"+u.Host, strings.TrimSuffix(text, "/")) {
		return o, false
	}
	return origin{u.Scheme, u.Hostname(), cmp.Or(u.Port(), defaultPorts[u.Scheme])}, true
}

func (o origin) matches(pattern origin) bool {
	if domain, wild := strings.CutPrefix(pattern.host, "*"); wild && strings.HasSuffix(o.host, domain) {
		pattern.host = o.host
	}
	return o == pattern
}

// origins decide which web pages may connect, so that no site can use its
// visitors to reach a server on their machine or network.
type origins struct {
	all      bool
	patterns []origin
	ownName  func(host string) bool
	warnings *rationedLog
}

func newOrigins(patterns []string, ownName func(host string) bool, warnings *rationedLog) (*origins, error) {
	o := &origins{ownName: ownName, warnings: warnings}
	for _, text := range patterns {
		pattern, ok := parseOrigin(text)
		domain := strings.TrimPrefix(pattern.host, "*.")
		switch {
		case text == "*":
			o.all = true
		case !ok || domain == "" || strings.ContainsAny(domain, "*,"):
			return nil, fmt.Errorf("%q is not an origin; write it as https://game.example.com, https://*.example.com:8443 or *, with no path", text)
		case strings.ContainsFunc(domain, func(r rune) bool { return r > '~' }):
			return nil, fmt.Errorf("origin %q would match no page; write its host as browsers send it, in Punycode (xn--)", text)
		default:
			o.patterns = append(o.patterns, pattern)
		}
	}
	return o, nil
}

// guard passes on the requests that are from no page, or from one that may connect.
func (o *origins) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text := r.Header.Get("Origin")
		if text == "" || o.admits(text, r) {
			next.ServeHTTP(w, r)
			return
		}
		reason := fmt.Sprintf("pages from %.200q may not connect; to let them, start the server with --origin (Config.Origins)", text)
		o.warnings.warn("origin", "page refused", "reason", reason, "from", r.RemoteAddr)
		answer(w, http.StatusForbidden, reason+"\n")
	})
}

func (o *origins) admits(text string, r *http.Request) bool {
	page, ok := parseOrigin(text)
	return o.all || ok && (edge.NamesLoopback(page.host) || slices.ContainsFunc(o.patterns, page.matches) || o.isOwn(page.host, r))
}

// isOwn reports whether a page came from the host that it asks for. Any site can point its
// own name at this server, so only an address counts, or a name that the server knows as its own.
func (o *origins) isOwn(host string, r *http.Request) bool {
	_, err := netip.ParseAddr(host)
	return strings.EqualFold(host, (&url.URL{Host: r.Host}).Hostname()) && (err == nil || o.ownName(host))
}
