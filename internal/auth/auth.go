// Package auth signs and checks the JWTs that admit players to a server.
//
// It decides who a player is, and which game and room they may ask for. Seats,
// tickets and passphrases are left to the room. No error quotes a JWT or a secret.
package auth

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/warren/warren/internal/wire"
)

const (
	// leeway allows for the clocks of the signer and the server to differ.
	leeway = 30 * time.Second
	// lastExpiry is in the year 5138 as seconds, and in 1973 as milliseconds, the usual mistake.
	lastExpiry = 1e11
)

// Claims are what a JWT says. Only the subject and the expiry are required.
type Claims struct {
	Subject, Game, Room, Audience string
	Expires                       time.Time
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
	for name, value := range map[string]string{"sub": c.Subject, "game": c.Game, "room": c.Room, "aud": c.Audience} {
		if value != "" {
			claims[name] = value
		}
	}
	return jwt.NewWithClaims(jwt.GetSigningMethod(k.algorithms[0]), claims).SignedString(k.signs)
}

// A Verifier checks JWTs. It is safe for concurrent use.
type Verifier struct {
	Keys     []Key
	Audience string // if set, a JWT must name it
	Now      func() time.Time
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
	options := []jwt.ParserOption{jwt.WithExpirationRequired(), jwt.WithLeeway(leeway), jwt.WithTimeFunc(v.Now)}
	if v.Audience != "" {
		options = append(options, jwt.WithAudience(v.Audience))
	}
	claims := jwt.MapClaims{}
	if _, err := jwt.ParseWithClaims(token, claims, v.keysFor, options...); err != nil {
		return c, v.explain(err, claims)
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
	c.Expires, c.Audience = expires.Time, v.Audience
	return c, c.check()
}

// keysFor returns the keys that are tied to a JWT's algorithm.
func (v *Verifier) keysFor(token *jwt.Token) (any, error) {
	var set jwt.VerificationKeySet
	for _, k := range v.Keys {
		if slices.Contains(k.algorithms, token.Method.Alg()) {
			set.Keys = append(set.Keys, k.checks)
		}
	}
	return set, nil // the parser finds a JWT unverifiable by an empty set
}

// explain rewords the parser's error, which may quote the JWT. The parser looks at claims only under a good signature.
func (v *Verifier) explain(err error, claims jwt.MapClaims) error {
	expires, _ := claims.GetExpirationTime()
	begins, _ := claims.GetNotBefore()
	switch {
	case errors.Is(err, jwt.ErrTokenMalformed):
		return errors.New(`the option Auth is not a JWT, which is three parts of base64url with dots between, and no "Bearer"`)
	case errors.Is(err, jwt.ErrTokenUnverifiable):
		return errors.New("the server has no key for the JWT's algorithm (alg)")
	case errors.Is(err, jwt.ErrTokenSignatureInvalid):
		return errors.New("the JWT's signature matches none of the server's keys")
	case errors.Is(err, jwt.ErrInvalidType):
		return errors.New("the JWT's exp and nbf must be numbers, and its aud a string or a list of them")
	case expires == nil:
		return errors.New("the JWT has no expiry (exp)")
	case errors.Is(err, jwt.ErrTokenExpired):
		return fmt.Errorf("the JWT expired at %s", expires.UTC().Format(time.RFC3339))
	case errors.Is(err, jwt.ErrTokenNotValidYet):
		return fmt.Errorf("the JWT is not valid before %s", begins.UTC().Format(time.RFC3339))
	case v.Audience != "":
		return fmt.Errorf("the JWT's audience (aud) does not include %q", v.Audience)
	}
	return errors.New("the JWT's claims are not valid")
}
