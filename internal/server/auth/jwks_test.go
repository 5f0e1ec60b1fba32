package auth

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"
)

// An issuer is a login service on loopback, with a server's verifier that follows it.
type issuer struct {
	*Verifier
	answer  atomic.Pointer[http.HandlerFunc]
	fetches atomic.Int32
	now     time.Time
	log     bytes.Buffer
}

func follow(t *testing.T, first http.HandlerFunc) *issuer {
	i := &issuer{now: noon.Add(-time.Hour)}
	i.answers(first)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i.fetches.Add(1)
		(*i.answer.Load())(w, r)
	}))
	t.Cleanup(web.Close)
	set := must(FollowKeySet(t.Context(), web.URL+"/keys?token=hunter2", slog.New(slog.NewTextHandler(&i.log, nil))))
	i.Verifier = &Verifier{Set: set, Now: func() time.Time { return i.now }}
	return i
}

// answers changes what the issuer says, and lets enough time pass for it to be asked.
func (i *issuer) answers(h http.HandlerFunc) {
	i.answer.Store(&h)
	i.now = i.now.Add(askEvery)
}

func jwk(id string, key any) jwkset.JWKMarshal {
	options := jwkset.JWKOptions{Marshal: jwkset.JWKMarshalOptions{Private: true}, Metadata: jwkset.JWKMetadataOptions{KID: id}}
	return must(jwkset.NewJWKFromKey(key, options)).Marshal()
}

func says(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

func lists(keys ...jwkset.JWKMarshal) http.HandlerFunc {
	return says(string(must(json.Marshal(jwkset.JWKSMarshal{Keys: keys}))))
}

func signed(id string, method jwt.SigningMethod, key any) string {
	token := jwt.NewWithClaims(method, jwt.MapClaims{"sub": "ada", "exp": noon.Unix()})
	token.Header["kid"] = id
	return must(token.SignedString(key))
}

var (
	oldKey, oldJWT = jwk("old", edwards(1).Public()), signed("old", jwt.SigningMethodEdDSA, edwards(1))
	newKey, newJWT = jwk("new", edwards(2).Public()), signed("new", jwt.SigningMethodEdDSA, edwards(2))
)

func TestACrowdSharesOneFetchOfARotatedKey(t *testing.T) {
	i := follow(t, lists(oldKey))
	expect(t, i.Verifier, oldJWT, "")
	i.answers(lists(newKey))
	var crowd sync.WaitGroup
	for range 20 {
		crowd.Go(func() { expect(t, i.Verifier, newJWT, "") })
	}
	crowd.Wait()
	expect(t, i.Verifier, oldJWT, "(kid)")
	expect(t, i.Verifier, forge(jwt.SigningMethodEdDSA, edwards(2), nil), "") // as from "warren jwt", with no kid
	if n := i.fetches.Load(); n != 2 {
		t.Errorf("the issuer was asked %d times, want 2", n)
	}
}

func TestTheLastKeysServeWhileTheIssuerFails(t *testing.T) {
	i := follow(t, lists(oldKey))
	for logged, failure := range map[string]http.HandlerFunc{
		"404":               http.NotFound,
		"EOF":               func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"invalid character": says("<h1>Down for maintenance</h1>"),
		"no public key":     says(`{"error": "try later"}`),
		"too large":         says(strings.Repeat(" ", maxSet+1)),
		"not https://":      http.RedirectHandler("ftp://127.0.0.1:1/keys", http.StatusFound).ServeHTTP,
	} {
		i.log.Reset()
		i.answers(failure)
		expect(t, i.Verifier, newJWT, "(kid)")
		expect(t, i.Verifier, oldJWT, "")
		if log := i.log.String(); !strings.Contains(log, logged) || strings.Contains(log, "hunter2") {
			t.Errorf("want %q, and no query, in the log:\n%s", logged, log)
		}
	}
}

func TestUnknownKeysNeitherHammerTheIssuerNorHoldUpOthers(t *testing.T) {
	i := follow(t, lists(oldKey))
	asked, release := make(chan bool), make(chan bool)
	i.answers(func(w http.ResponseWriter, r *http.Request) {
		asked <- true
		<-release
		lists(oldKey, newKey)(w, r)
	})
	var strangers sync.WaitGroup
	for range 50 {
		strangers.Go(func() { expect(t, i.Verifier, signed(rand.Text(), jwt.SigningMethodEdDSA, edwards(3)), "(kid)") })
	}
	<-asked
	expect(t, i.Verifier, oldJWT, "")
	close(release)
	strangers.Wait()
	expect(t, i.Verifier, newJWT, "") // so the fetch had not timed out when ada was admitted
	if n := i.fetches.Load(); n != 2 {
		t.Errorf("the issuer was asked %d times, want 2", n)
	}
}

func TestAnIssuerThatIsDownAtStartIsAskedAgain(t *testing.T) {
	i := follow(t, http.NotFound)
	expect(t, i.Verifier, oldJWT, "not been able to fetch")
	i.answers(lists(oldKey))
	expect(t, i.Verifier, oldJWT, "")
}

func TestOnlyASetsSafeKeysAdmit(t *testing.T) {
	weak, strong := must(rsa.GenerateKey(rand.Reader, 1024)), must(rsa.GenerateKey(rand.Reader, 2048))
	signing, sealing := jwk("signing", strong.Public()), jwk("sealing", strong.Public())
	signing.ALG, signing.X5T, sealing.USE, sealing.ALG = "RS256", "bm90IGEgdGh1bWJwcmludA", "enc", "RSA-OAEP"
	i := follow(t, lists(signing, sealing, jwk("weak", weak.Public()), jwk("shared", []byte(secret)), jwk("leaked", edwards(1)), jwkset.JWKMarshal{KTY: "future"}))
	expect(t, i.Verifier, signed("signing", jwt.SigningMethodRS256, strong), "")
	expect(t, i.Verifier, signed("signing", jwt.SigningMethodPS256, strong), "algorithm")
	expect(t, i.Verifier, signed("sealing", jwt.SigningMethodRS256, strong), "(kid)")
	expect(t, i.Verifier, signed("weak", jwt.SigningMethodRS256, weak), "(kid)")
	expect(t, i.Verifier, signed("shared", jwt.SigningMethodHS256, []byte(secret)), "algorithm")
	expect(t, i.Verifier, signed("leaked", jwt.SigningMethodEdDSA, edwards(1)), "(kid)")
	if log := i.log.String(); strings.Count(log, "left out") != 3 || !strings.Contains(log, "1024 bits") {
		t.Errorf("want three keys named once each in the log:\n%s", log)
	}
}
