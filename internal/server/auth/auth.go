// Package auth signs and checks the JWTs that admit players to a server.
//
// It decides who a player is, and which game and room they may ask for. Seats,
// tickets and passphrases are left to the room. No error quotes a JWT or a secret.
package auth

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// leeway allows for the clocks of the signer and the server to differ.
	leeway = 30 * time.Second
	// lastExpiry is in the year 5138 as seconds, and in 1973 as milliseconds, the usual mistake.
	lastExpiry = 1e11
)

// Claims are what a JWT says. Only the subject and the expiry are required.
type Claims struct {
	Subject, Game, Room, Audience, Issuer string
	Expires                               time.Time
}

func (c Claims) check() error {
	switch {
	case c.Subject == "":
		return errors.New("the JWT has no subject (sub)")
	case len(c.Subject) > wire.MaxName:
		return fmt.Errorf("the JWT's subject has %d bytes; the limit is %d", len(c.Subject), wire.MaxName)
	case len(c.Room) > wire.MaxName:
		return fmt.Errorf("the JWT's room has %d bytes; the limit is %d", len(c.Room), wire.MaxName)
	case c.Expires.Unix() > lastExpiry:
		return errors.New("the JWT's expiry (exp) is thousands of years away; give it in seconds, not milliseconds")
	}
	return nil
}

// Sign returns a JWT. The key must be from Secret or ReadPrivate.
func (k Key) Sign(c Claims) (string, error) {
	if err := c.check(); err != nil {
		return "", err
	}
	claims := jwt.MapClaims{"exp": c.Expires.Unix()}
	for name, value := range map[string]string{"sub": c.Subject, "game": c.Game, "room": c.Room, "aud": c.Audience, "iss": c.Issuer} {
		if value != "" {
			claims[name] = value
		}
	}
	return jwt.NewWithClaims(jwt.GetSigningMethod(k.algorithms[0]), claims).SignedString(k.signs)
}

// A Verifier checks JWTs. It is safe for concurrent use.
type Verifier struct {
	Keys []func() []Key // each returns the present keys of a secret or a file
	Set  *KeySet        // may be nil
	// A JWT must name the Audience and the Issuer, and may name none where that is empty.
	// Only under a secret, which no stranger's service shares, is an unexpected issuer let pass.
	Audience, Issuer string
	Now              func() time.Time
}

// Verify returns the claims of a JWT that admits its bearer to a game and,
// unless room is empty, to that room. Its errors are wire.ErrRefused.
func (v *Verifier) Verify(game, room, token string) (Claims, error) {
	c, err := v.read(strings.TrimSpace(token)) // as from a file
	switch {
	case err != nil:
	case c.Game != "" && wire.Fold(c.Game) != wire.Fold(game):
		err = fmt.Errorf("the JWT is for game %.128q, not %.128q", c.Game, game)
	case c.Room != "" && room != "" && c.Room != room:
		err = fmt.Errorf("the JWT is for room %q, not %q", c.Room, room)
	default:
		return c, nil
	}
	return Claims{}, wire.Errorf(wire.ErrRefused, "%v", err)
}

func (v *Verifier) read(token string) (c Claims, err error) {
	if token == "" {
		return c, errors.New("this server admits only those with a JWT; pass one as the option Auth")
	}
	claims := jwt.MapClaims{}
	parsed, err := jwt.ParseWithClaims(token, claims, v.keysFor, jwt.WithExpirationRequired(), jwt.WithLeeway(leeway), jwt.WithTimeFunc(v.Now))
	if err != nil {
		return c, explain(err, claims)
	}
	if err := cmp.Or(v.checkAudience(claims), v.checkIssuer(claims, bySecret(parsed))); err != nil {
		return c, err
	}
	for _, claim := range []struct {
		name string
		into *string
	}{{"sub", &c.Subject}, {"game", &c.Game}, {"room", &c.Room}} {
		var ok bool
		if *claim.into, ok = claims[claim.name].(string); !ok && claims[claim.name] != nil {
			return c, fmt.Errorf("the JWT's claim %s must be a string", claim.name)
		}
	}
	expires, _ := claims.GetExpirationTime() // the parser has checked it
	c.Expires = expires.Time
	return c, c.check()
}

// checkAudience keeps out a JWT that the same key signed for another app.
func (v *Verifier) checkAudience(claims jwt.MapClaims) error {
	audiences, err := claims.GetAudience()
	switch {
	case err != nil:
		return errors.New("the JWT's audience (aud) must be a string or a list of them")
	case v.Audience != "" && !slices.Contains(audiences, v.Audience):
		return fmt.Errorf("the JWT's audience (aud) does not include %q", v.Audience)
	case v.Audience == "" && strings.Join(audiences, "") != "":
		return fmt.Errorf("the JWT is for the audience (aud) %.128q; if that is this server, start it with --jwt-audience (Config.JWTAudience)", strings.Join(audiences, " "))
	}
	return nil
}

// checkIssuer keeps out the other customers of a service that signs for all with one key.
func (v *Verifier) checkIssuer(claims jwt.MapClaims, bySecret bool) error {
	issuer, err := claims.GetIssuer()
	switch {
	case v.Issuer == "" && bySecret:
	case err != nil:
		return errors.New("the JWT's issuer (iss) must be a string")
	case v.Issuer == "" && issuer != "":
		return fmt.Errorf("the JWT is from the issuer (iss) %.128q; if the server should trust that, start it with --jwt-issuer (Config.JWTIssuer)", issuer)
	case issuer != v.Issuer:
		return fmt.Errorf("the JWT's issuer (iss) is %.128q, not %q", issuer, v.Issuer)
	}
	return nil
}

func bySecret(token *jwt.Token) bool {
	_, ok := token.Method.(*jwt.SigningMethodHMAC)
	return ok
}

var (
	errNoSet      = errors.New("the server has not been able to fetch the keys for JWTs from their issuer; try again later")
	errUnknownKey = errors.New("the JWT's key (kid) is not among those that the server has from its issuer")
)

// keysFor returns the keys that are tied to a JWT's algorithm.
func (v *Verifier) keysFor(token *jwt.Token) (any, error) {
	var set jwt.VerificationKeySet
	add := func(keys []Key) {
		for _, k := range keys {
			if slices.Contains(k.algorithms, token.Method.Alg()) {
				set.Keys = append(set.Keys, k.checks)
			}
		}
	}
	for _, present := range v.Keys {
		add(present())
	}
	if v.Set == nil || bySecret(token) {
		return set, nil // the parser finds a JWT unverifiable by an empty set
	}
	id, _ := token.Header["kid"].(string)
	listed := v.Set.find(id, v.Now())
	add(listed)
	switch {
	case len(set.Keys) > 0 || len(listed) > 0:
		return set, nil
	case len(v.Set.held.named("")) == 0:
		return nil, errNoSet
	}
	return nil, errUnknownKey
}

// explain rewords the parser's error, which may quote the JWT. The parser looks at claims only under a good signature.
func explain(err error, claims jwt.MapClaims) error {
	expires, _ := claims.GetExpirationTime()
	begins, _ := claims.GetNotBefore()
	switch {
	case errors.Is(err, jwt.ErrTokenMalformed):
		return errors.New(`the option Auth is not a JWT, which is three parts of base64url with dots between, and no "Bearer"`)
	case errors.Is(err, errNoSet):
		return errNoSet
	case errors.Is(err, errUnknownKey):
		return errUnknownKey
	case errors.Is(err, jwt.ErrTokenUnverifiable):
		return errors.New("the server has no key for the JWT's algorithm (alg)")
	case errors.Is(err, jwt.ErrTokenSignatureInvalid):
		return errors.New("the JWT's signature matches none of the server's keys")
	case errors.Is(err, jwt.ErrInvalidType):
		return errors.New("the JWT's exp and nbf must be numbers")
	case expires == nil:
		return errors.New("the JWT has no expiry (exp)")
	case errors.Is(err, jwt.ErrTokenExpired):
		return fmt.Errorf("the JWT expired at %s", expires.UTC().Format(time.RFC3339))
	case errors.Is(err, jwt.ErrTokenNotValidYet):
		return fmt.Errorf("the JWT is not valid before %s", begins.UTC().Format(time.RFC3339))
	}
	return errors.New("the JWT's claims are not valid")
}
