package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/warren/warren/internal/server/auth"
)

// secretFlags give the secret that a server shares with whoever signs its JWTs. They are nil
// unless given, so that a variable which is empty by mistake does not turn admission off.
type secretFlags struct {
	Secret     *secret `name:"jwt-secret" xor:"jwt" placeholder:"TEXT" help:"The shared secret for JWTs, of at least 32 bytes. Other users of this machine can read a flag, so prefer the variable or a file."`
	SecretFile *string `name:"jwt-secret-file" xor:"jwt" placeholder:"FILE" help:"A file whose one line is the shared secret."`
}

// text returns the secret, or "" if none was given.
func (f *secretFlags) text() (string, error) {
	switch {
	case f.SecretFile != nil:
		return auth.ReadSecret(*f.SecretFile)
	case f.Secret == nil:
		return "", nil
	case *f.Secret == "":
		return "", errors.New("--jwt-secret is empty")
	}
	return string(*f.Secret), nil
}

// signFlags give the key that signs JWTs.
type signFlags struct {
	Shared     secretFlags `embed:""`
	PrivateKey *string     `name:"jwt-private-key" xor:"jwt" placeholder:"FILE" help:"A private key in PEM: RSA, ECDSA or Ed25519."`
	Audience   string      `name:"jwt-audience" placeholder:"NAME" help:"The audience that the server asks for, if any."`
	Issuer     string      `name:"jwt-issuer" placeholder:"NAME" help:"The issuer that the server asks for, if any."`
}

// signer returns nil if no key was given. The game and the room may be empty.
func (f *signFlags) signer() (func(subject, game, room string, life time.Duration) (string, error), error) {
	var key auth.Key
	text, err := f.Shared.text()
	switch {
	case f.PrivateKey != nil:
		key, err = auth.ReadPrivate(*f.PrivateKey)
	case text == "":
		return nil, err
	default:
		key, err = auth.Secret(text)
	}
	if err != nil {
		return nil, err
	}
	return func(subject, game, room string, life time.Duration) (string, error) {
		return key.Sign(auth.Claims{Subject: subject, Game: game, Room: room, Audience: f.Audience, Issuer: f.Issuer, Expires: time.Now().Add(life)})
	}, nil
}

type jwtCommand struct {
	Subject   string        `required:"" placeholder:"ID" help:"Who the player is. In a room, it stands for a ticket."`
	Game      string        `placeholder:"NAME" help:"Admit only to this game."`
	Room      string        `placeholder:"NAME" help:"Admit only to this room."`
	ExpiresIn time.Duration `default:"1h" help:"How long the JWT admits."`
	Key       signFlags     `embed:""`
}

// Run prints a JWT.
func (c *jwtCommand) Run() error {
	sign, err := c.Key.signer()
	switch {
	case err != nil:
		return err
	case sign == nil:
		return errors.New("there is no key to sign with; pass --jwt-secret-file, --jwt-secret or --jwt-private-key")
	case c.ExpiresIn <= 0:
		return fmt.Errorf("--expires-in is %v, and must be above zero", c.ExpiresIn)
	}
	token, err := sign(c.Subject, c.Game, c.Room, c.ExpiresIn)
	if err == nil {
		_, err = fmt.Println(token)
	}
	return err
}
