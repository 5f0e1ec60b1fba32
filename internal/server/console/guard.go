package console

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// policy allows the console's own files and nothing else. With Trusted Types required
// and none defined, the browser refuses to parse any string as HTML or script.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// guard admits the console's own pages, an address that was typed, and programs such as Prometheus.
// Unlike http.CrossOriginProtection it covers GET, since a profile costs CPU even if it cannot be read.
func guard(key string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("X-Frame-Options", "DENY")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		switch {
		case !namesLoopback(r.Host):
			http.Error(w, "the console answers only as localhost or a loopback address", http.StatusForbidden)
		case fromAnotherPage(r):
			http.Error(w, "the console does not answer other web pages; enter its address in the address bar", http.StatusForbidden)
		case key != "" && r.URL.Path != "/metrics" && !bringsKey(r, key):
			h.Set("WWW-Authenticate", `Basic realm="Warren console", charset="UTF-8"`)
			http.Error(w, "give the console's key as the password, with any user name; the server's log says where the key is", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// bringsKey takes a password, which a browser keeps for this port alone. A cookie
// would go to every port of the machine, where any of its users may be listening.
func bringsKey(r *http.Request, key string) bool {
	_, password, _ := r.BasicAuth()
	return subtle.ConstantTimeCompare([]byte(password), []byte(key)) == 1
}

// namesLoopback stops a page whose own name has been made to resolve to loopback.
// Any port will do, since a tunnel may have another.
func namesLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	ip, err := netip.ParseAddr(name)
	return err == nil && ip.IsLoopback() || strings.EqualFold(name, "localhost")
}

// fromAnotherPage counts a page on another port of this machine as another.
func fromAnotherPage(r *http.Request) bool {
	site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
	return site != "" && site != "same-origin" && site != "none" || origin != "" && !strings.EqualFold(origin, "http://"+r.Host)
}
