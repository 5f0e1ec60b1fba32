package auth

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/MicahParks/jwkset"
	"golang.org/x/time/rate"
)

const (
	// refreshEvery is how long a key that its issuer has withdrawn may go on admitting.
	refreshEvery = 10 * time.Minute
	// askEvery is the most often that JWTs with unknown keys, which anyone can make, cause a fetch.
	askEvery = 10 * time.Second
	// fetchTime is less than askEvery, so that those who wait for one fetch do not wait for the next.
	fetchTime = 5 * time.Second
	// maxSet holds hundreds of keys with their certificates.
	maxSet = 1 << 20
)

// A KeySet follows the public keys that an issuer lists at a URL. It is safe for concurrent use.
type KeySet struct {
	held  *heldKeys
	fetch func(id string)

	asking sync.Mutex
	asks   *rate.Limiter
}

// FollowKeySet fetches a JWKS, and again from time to time until ctx ends. An issuer that is
// down is logged, and is no error: members who have seats need no JWT to come back to them.
func FollowKeySet(ctx context.Context, address string, logger *slog.Logger) (*KeySet, error) {
	u, err := url.Parse(address)
	if err != nil || !trustworthy(u) {
		return nil, errors.New("--jwt-jwks (Config.JWTJWKS) must be an https:// URL with no password, or http:// on loopback: whoever can change the keys on their way can sign as any player")
	}
	logger = logger.With("url", u.Scheme+"://"+u.Host+u.Path) // a query may hold a secret
	held := &heldKeys{Storage: jwkset.NewMemoryStorage(), logger: logger}
	held.keys.Store(new([]Key))
	remote, err := jwkset.NewStorageFromHTTP(address, jwkset.HTTPClientStorageOptions{
		Ctx: ctx, Storage: held, RefreshInterval: refreshEvery, NoErrorReturnFirstHTTPReq: true,
		Client: &http.Client{Timeout: fetchTime, Transport: guardedTransport{&http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}}},
		// Only a key's own numbers are used, so a flaw in its certificate or thumbprint need not spoil the set.
		ValidateOptions: jwkset.JWKValidateOptions{SkipAll: true},
		RefreshErrorHandler: func(_ context.Context, err error) {
			if failure, ok := errors.AsType[*url.Error](err); ok {
				err = failure.Err // without the whole URL
			}
			if ctx.Err() == nil {
				logger.Error("cannot fetch the keys for JWTs; any that were fetched before go on serving", "keys", len(held.named("")), "error", err)
			}
		},
	})
	if err != nil {
		return nil, err
	}
	// The library would spend a fetch's time on waiting for its limiter, so find does the limiting.
	client, err := jwkset.NewHTTPClient(jwkset.HTTPClientOptions{
		HTTPURLs: map[string]jwkset.Storage{address: remote}, RefreshUnknownKID: rate.NewLimiter(rate.Inf, 0),
	})
	fetch := func(id string) { _, _ = client.KeyRead(ctx, id) } // the outcome is in held, or in the log
	return &KeySet{held: held, fetch: fetch, asks: rate.NewLimiter(rate.Every(askEvery), 1)}, err
}

// find returns the keys with an ID, or all if that is empty. Only a JWT whose key is
// unknown waits for a fetch, and the crowd that follows a rotation shares one.
func (s *KeySet) find(id string, now time.Time) []Key {
	if keys := s.held.named(id); len(keys) > 0 {
		return keys
	}
	s.asking.Lock()
	defer s.asking.Unlock()
	if len(s.held.named(id)) == 0 && s.asks.AllowN(now, 1) {
		s.fetch(id)
	}
	return s.held.named(id)
}

// heldKeys take each set that the library fetches, and keep those of its keys that are safe.
type heldKeys struct {
	jwkset.Storage // stays empty, so that asking the library for any key has it fetch
	logger         *slog.Logger
	keys           atomic.Pointer[[]Key]
}

func (h *heldKeys) named(id string) []Key {
	return slices.DeleteFunc(slices.Clone(*h.keys.Load()), func(k Key) bool { return id != "" && k.id != id })
}

func (h *heldKeys) KeyReplaceAll(_ context.Context, set []jwkset.JWK) error {
	var keys []Key
	var faults []error
	for _, jwk := range set {
		about := jwk.Marshal()
		if about.USE == jwkset.UseEnc {
			continue
		}
		key, err := keyOf(jwk.Key()) // which refuses secret and private keys, since anyone can read the set
		if err != nil {
			faults = append(faults, fmt.Errorf("key %.64q: %w", about.KID, err))
			continue
		}
		if slices.Contains(key.algorithms, about.ALG.String()) {
			key.algorithms = []string{about.ALG.String()}
		}
		key.id = about.KID
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return errors.Join(errors.New(`the answer has no public key for signatures under "keys"`), errors.Join(faults...))
	}
	if old := *h.keys.Swap(&keys); !slices.EqualFunc(old, keys, func(a, b Key) bool { return a.id == b.id }) {
		h.logger.Info("fetched the keys for JWTs", "keys", len(keys))
		for _, err := range faults {
			h.logger.Warn("a key for JWTs is left out", "error", err)
		}
	}
	return nil
}

func trustworthy(u *url.URL) bool {
	loopback := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	return u.Host != "" && u.User == nil && (u.Scheme == "https" || u.Scheme == "http" && loopback)
}

// A guardedTransport holds redirects to the rule for the first URL, and bounds the answer.
type guardedTransport struct{ http.RoundTripper }

func (t guardedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if from := r.Response; from != nil && (!trustworthy(r.URL) || from.Request.URL.Scheme == "https" && r.URL.Scheme != "https") {
		return nil, errors.New("it redirects to a URL that is not https://")
	}
	response, err := t.RoundTripper.RoundTrip(r)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxSet)
	}
	return response, err
}
