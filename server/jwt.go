package server

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/server/auth"
	"github.com/warren/warren/internal/server/hosting"
	"github.com/warren/warren/internal/server/keyfile"
)

// limitJWT is the name under which a refused JWT is counted and logged.
const limitJWT = "jwt"

func (c *Config) asksForJWTs() bool {
	return c.JWTSecret != "" || len(c.JWTKeys) > 0 || c.JWTJWKS != ""
}

// readJWTKeys returns nil if there are none. It follows them until ctx ends.
func readJWTKeys(ctx context.Context, c *Config, logger *slog.Logger) (_ *auth.Verifier, err error) {
	switch {
	case !c.asksForJWTs() && c.JWTAudience+c.JWTIssuer != "":
		return nil, errors.New("there is a JWT audience or issuer, but no key to check a JWT with; pass --jwt-jwks, --jwt-key or --jwt-secret-file")
	case !c.asksForJWTs():
		return nil, nil
	case c.JWTJWKS != "" && (c.JWTAudience == "" || c.JWTIssuer == ""):
		return nil, errors.New("--jwt-jwks needs --jwt-issuer and --jwt-audience (Config.JWTIssuer, Config.JWTAudience), since a login service signs other apps' JWTs with the same keys")
	case c.Open:
		logger.Warn("--open has no effect, since there is a key: every player needs a JWT")
	}
	v := &auth.Verifier{Audience: c.JWTAudience, Issuer: c.JWTIssuer, Now: time.Now}
	if c.JWTSecret != "" {
		key, err := auth.Secret(c.JWTSecret)
		if err != nil {
			return nil, err
		}
		v.Keys = append(v.Keys, func() []auth.Key { return []auth.Key{key} })
	}
	for _, file := range c.JWTKeys {
		keys, err := keyfile.Follow(func() ([]auth.Key, error) { return auth.ReadPublic(file) }, time.Now, func(err error) {
			logger.Error("a file of keys for JWTs has changed, but its old keys are kept", "error", err)
		})
		if err != nil {
			return nil, err
		}
		v.Keys = append(v.Keys, keys)
	}
	if c.JWTJWKS != "" {
		v.Set, err = auth.FollowKeySet(ctx, c.JWTJWKS, logger)
	}
	return v, err
}

// authorize is for hosting.Config.
func (s *Server) authorize(game, room, token string) (hosting.Grant, error) {
	if s.entrance.jwts == nil {
		return hosting.Grant{}, nil
	}
	claims, err := s.entrance.jwts.Verify(game, room, token)
	if err != nil {
		s.refused(limitJWT, "reason", wire.Text(err))
	}
	return hosting.Grant{Subject: claims.Subject, Room: claims.Room}, err
}
