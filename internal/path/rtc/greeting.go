//go:build !js

package rtc

import (
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/warren/warren/internal/core/proto/wire"
)

// A greeter has an X25519 key that serves one attempt. So no two attempts share a seal,
// and whoever reads the greetings on the relay cannot open what the pair then sends.
type greeter struct {
	key   *ecdh.PrivateKey
	offer bool // this end greets first
}

// secrets are what one end derives from the two greetings.
type secrets struct {
	offer       bool
	keys        wire.Keys // Up is from the end that greeted first
	own, theirs login
}

// A login is what ICE's checks of one end must know.
type login struct{ user, password string }

func newGreeter(offer bool) (greeter, error) {
	key, err := ecdh.X25519().GenerateKey(rand.Reader)
	return greeter{key, offer}, err
}

func (g greeter) greeting() []byte {
	return append([]byte(keylessGreeting), g.key.PublicKey().Bytes()...)
}

// agree takes the other end's greeting.
func (g greeter) agree(greeting []byte) (secrets, error) {
	if !isGreeting(greeting) {
		return secrets{}, badSignal("a greeting is due")
	}
	public, err := ecdh.X25519().NewPublicKey(greeting[len(keylessGreeting):])
	if err != nil {
		return secrets{}, badSignal("its greeting has no X25519 key: %v", err)
	}
	shared, err := g.key.ECDH(public)
	if err != nil {
		return secrets{}, badSignal("its greeting has a weak key: %v", err)
	}
	first, second := g.greeting(), greeting
	if !g.offer {
		first, second = second, first
	}
	const keySize, userSize, passwordSize = 16, 4, 16
	const each = keySize + userSize + passwordSize
	derived, err := hkdf.Key(sha256.New, shared, slices.Concat(first, second), "warren direct", 2*each)
	if err != nil {
		return secrets{}, err
	}
	split := func(b []byte) ([keySize]byte, login) {
		return [keySize]byte(b), login{hex.EncodeToString(b[keySize:][:userSize]), hex.EncodeToString(b[keySize+userSize:])}
	}
	s := secrets{offer: g.offer}
	s.keys.Up, s.own = split(derived[:each])
	s.keys.Down, s.theirs = split(derived[each:])
	if !g.offer {
		s.own, s.theirs = s.theirs, s.own
	}
	return s, nil
}

// seal returns this end's. Only one of those that it returns may seal, or nonces would repeat.
func (s secrets) seal() *wire.Seal { return wire.NewSeal(s.keys, !s.offer) }
