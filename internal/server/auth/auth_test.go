package auth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/text/encoding/unicode"

	"github.com/warren/warren/internal/core/proto/wire"
)

const secret = "0123456789abcdef0123456789abcdef"

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func verifier(keys ...Key) *Verifier {
	return &Verifier{Keys: []func() []Key{func() []Key { return keys }}, Now: func() time.Time { return noon }}
}

func file(t *testing.T, text string) string {
	name := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func block(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func pair(k crypto.Signer) (private, public string) {
	return block("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(k))), block("PUBLIC KEY", must(x509.MarshalPKIXPublicKey(k.Public())))
}

func edwards(seed byte) crypto.Signer { return ed25519.NewKeyFromSeed(append(make([]byte, 31), seed)) }

// forge signs ada's usual claims, with changes, as a studio's own service might.
func forge(method jwt.SigningMethod, key any, changes jwt.MapClaims) string {
	claims := jwt.MapClaims{"sub": "ada", "exp": noon.Unix() + 60}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, v any) bool { return v == nil })
	return must(jwt.NewWithClaims(method, claims).SignedString(key))
}

func TestEachKindOfKeyAdmitsBesideTheOthers(t *testing.T) {
	big, curved := must(rsa.GenerateKey(rand.Reader, 2048)), must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader))
	var all string
	signers := []Key{must(Secret(secret))}
	for _, k := range []crypto.Signer{edwards(1), edwards(2), big, curved} {
		private, public := pair(k)
		all += public
		signers = append(signers, must(ReadPrivate(file(t, private))))
	}
	signers = append(signers,
		must(ReadPrivate(file(t, block("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(big))))),
		must(ReadPrivate(file(t, block("EC PARAMETERS", []byte{1})+block("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(curved)))))))
	v := verifier(append(must(ReadPublic(file(t, all))), signers[0])...)
	for _, k := range signers {
		token := must(k.Sign(Claims{Subject: "ada", Game: "Deep_Caves", Room: "friday", Expires: noon.Add(time.Hour)}))
		if c, err := v.Verify("deepcaves", "", token); err != nil || c.Subject != "ada" || c.Room != "friday" {
			t.Errorf("%v: %+v, %v", k.algorithms, c, err)
		}
	}
}

func TestRefusalsNameTheCauseAndNotTheJWT(t *testing.T) {
	with := func(changes jwt.MapClaims) string { return forge(jwt.SigningMethodHS256, []byte(secret), changes) }
	v := verifier(must(Secret(secret)))
	for _, c := range []struct{ token, want string }{
		{with(nil), ""},
		{with(jwt.MapClaims{"exp": noon.Unix() - 20, "nbf": noon.Unix() + 20, "game": "CAVES", "room": "friday", "iss": "any"}), ""},
		{"", "only those with a JWT"},
		{"Bearer " + with(nil), "is not a JWT"},
		{forge(jwt.SigningMethodHS256, []byte(secret+"!"), jwt.MapClaims{"exp": 1}), "signature"},
		{forge(jwt.SigningMethodHS384, []byte(secret), nil), ""},
		{forge(jwt.SigningMethodHS512, []byte(secret), nil), ""},
		{forge(jwt.SigningMethodEdDSA, edwards(1), nil), "algorithm"},
		{forge(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, nil), "algorithm"},
		{with(jwt.MapClaims{"exp": nil}), "no expiry"},
		{with(jwt.MapClaims{"exp": "tomorrow"}), "must be numbers"},
		{with(jwt.MapClaims{"exp": noon.UnixMilli()}), "milliseconds"},
		{with(jwt.MapClaims{"exp": noon.Unix() - 60}), "expired at 2026-01-02T11:59:00Z"},
		{with(jwt.MapClaims{"nbf": noon.Unix() + 60}), "not valid before 2026-01-02T12:01:00Z"},
		{with(jwt.MapClaims{"sub": nil}), "no subject"},
		{with(jwt.MapClaims{"sub": 42}), "sub must be a string"},
		{with(jwt.MapClaims{"sub": strings.Repeat("a", 257)}), "the limit is 256"},
		{with(jwt.MapClaims{"room": []string{"friday"}}), "room must be a string"},
		{with(jwt.MapClaims{"game": "chess"}), `for game "chess", not "caves"`},
		{with(jwt.MapClaims{"room": "Friday"}), `for room "Friday", not "friday"`},
	} {
		_, err := v.Verify("caves", "friday", c.token)
		if c.want == "" && err == nil {
			continue
		}
		if c.want == "" || !errors.Is(err, wire.ErrRefused) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "eyJ") {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestAJWTForAnotherAppIsRefused(t *testing.T) {
	_, public := pair(edwards(1))
	v := verifier(append(must(ReadPublic(file(t, public))), must(Secret(secret)))...)
	for _, c := range []struct {
		audience, issuer   string // that the server expects
		aud, iss           any
		bySecret, byPublic string // in the refusal
	}{
		{"", "", nil, nil, "", ""},
		{"", "", []string{}, "", "", ""},
		{"", "", "shop", nil, "--jwt-audience", "--jwt-audience"},
		{"", "", []string{"", "shop"}, nil, "--jwt-audience", "--jwt-audience"},
		{"", "", 7, nil, "must be a string", "must be a string"},
		{"", "", nil, "login", "", "--jwt-issuer"},
		{"", "", nil, 7, "", "must be a string"},
		{"warren", "login", []string{"shop", "warren"}, "login", "", ""},
		{"warren", "login", "shop", "login", "audience", "audience"},
		{"warren", "login", nil, "login", "audience", "audience"},
		{"warren", "login", "warren", "login/", `is "login/", not "login"`, `is "login/", not "login"`},
		{"warren", "login", "warren", nil, "issuer", "issuer"},
	} {
		v.Audience, v.Issuer = c.audience, c.issuer
		claims := jwt.MapClaims{"aud": c.aud, "iss": c.iss}
		expect(t, v, forge(jwt.SigningMethodHS256, []byte(secret), claims), c.bySecret)
		expect(t, v, forge(jwt.SigningMethodEdDSA, edwards(1), claims), c.byPublic)
	}
}

// expect wants a refusal with some words, or none if they are empty.
func expect(t *testing.T, v *Verifier, token, words string) {
	t.Helper()
	if _, err := v.Verify("caves", "", token); (err == nil) != (words == "") || err != nil && !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %q", err, words)
	}
}

func TestAPublicKeyIsNoSecret(t *testing.T) {
	_, public := pair(edwards(1))
	v := verifier(must(ReadPublic(file(t, public)))...)
	if _, err := v.Verify("caves", "", forge(jwt.SigningMethodHS256, []byte(public), nil)); err == nil {
		t.Error("a JWT signed with the public key's text was admitted")
	}
}

func TestFilesAreReadAsEditorsSaveThem(t *testing.T) {
	_, public := pair(edwards(1))
	token := forge(jwt.SigningMethodEdDSA, edwards(1), nil)
	for name, save := range map[string]func(string) string{
		"Notepad": func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
		"PowerShell": func(s string) string {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s))
		},
		"indented": func(s string) string { return "\n  " + strings.ReplaceAll(s, "\n", " \n  ") },
	} {
		if got, err := ReadSecret(file(t, save(secret+"\n"))); got != secret {
			t.Errorf("%s: the secret is %q, %v", name, got, err)
		}
		if _, err := verifier(must(ReadPublic(file(t, save(public))))...).Verify("caves", "", token); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestMistakenKeysAreNamed(t *testing.T) {
	private, public := pair(edwards(1))
	_, weak := pair(must(rsa.GenerateKey(rand.Reader, 1024)))
	_, odd := pair(must(ecdsa.GenerateKey(elliptic.P224(), rand.Reader)))
	failure := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"needs at least 32":   failure(Secret(secret[1:])),
		"--jwt-key":           failure(Secret(public)),
		"one line of text":    failure(ReadSecret(file(t, secret+"\n"+secret))),
		"is empty":            failure(ReadSecret(file(t, "\n"))),
		"larger than 1 MiB":   failure(ReadSecret(file(t, strings.Repeat(secret, 40_000)))),
		"not PEM":             failure(ReadPublic(file(t, secret))),
		"1 of 2 are whole":    failure(ReadPublic(file(t, public+public[:50]))),
		"-pubout":             failure(ReadPublic(file(t, private))),
		"has 1024 bits":       failure(ReadPublic(file(t, weak))),
		"block 2: the key":    failure(ReadPublic(file(t, public+odd))),
		"needs a private key": failure(ReadPrivate(file(t, public))),
		"only one can sign":   failure(ReadPrivate(file(t, private+private))),
		"it is encrypted":     failure(ReadPrivate(file(t, block("ENCRYPTED PRIVATE KEY", []byte{1})))),
	} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret[1:]) {
			t.Errorf("got %v, want %q and no secret", err, want)
		}
	}
}
