package auth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/golang-jwt/jwt/v5"

	"github.com/warren/warren/internal/server/keyfile"
)

// These are the least that RFC 7518 allows. Whoever has one JWT can guess at its secret offline.
const (
	minSecret  = 32 // bytes
	minRSABits = 2048
)

var curveAlgorithms = map[string]string{"P-256": "ES256", "P-384": "ES384", "P-521": "ES512"}

// A Key checks JWTs, and if it is a secret or a private key, signs them.
type Key struct {
	id         string   // its kid, if it is from a KeySet
	algorithms []string // all that it accepts; it signs with the first
	checks     jwt.VerificationKey
	signs      any
}

// Secret returns the key for HS256, HS384 and HS512 whose bytes are those of a text.
func Secret(text string) (Key, error) {
	switch {
	case strings.Contains(text, "-----BEGIN"): // anyone could sign with a public key's text
		return Key{}, errors.New("the JWT secret is a key in PEM; give its file to --jwt-key instead")
	case len(text) < minSecret:
		return Key{}, fmt.Errorf("the JWT secret has %d bytes, and needs at least %d; make one with: openssl rand -hex 32", len(text), minSecret)
	}
	return Key{algorithms: []string{"HS256", "HS384", "HS512"}, checks: []byte(text), signs: []byte(text)}, nil
}

// ReadSecret returns the one line of a file.
func ReadSecret(name string) (string, error) {
	text, err := keyfile.ReadLine(name)
	if err != nil {
		return "", fmt.Errorf("the JWT secret's file %q: %w", name, err)
	}
	return text, nil
}

// ReadPublic returns the keys of a PEM file's public keys and certificates.
func ReadPublic(name string) ([]Key, error) { return readKeys(name, parsePublic) }

// ReadPrivate returns the one private key of a PEM file.
func ReadPrivate(name string) (Key, error) {
	keys, err := readKeys(name, parsePrivate)
	if err != nil {
		return Key{}, err
	}
	if len(keys) > 1 {
		return Key{}, fmt.Errorf("the JWT key's file %q has %d keys, and only one can sign", name, len(keys))
	}
	return keys[0], nil
}

func readKeys(name string, parse func(*pem.Block) (Key, error)) (keys []Key, err error) {
	defer func() {
		if err != nil {
			keys, err = nil, fmt.Errorf("the JWT key's file %q: %w", name, err)
		}
	}()
	text, err := keyfile.Read(name)
	if err != nil {
		return nil, err
	}
	blocks, err := keyfile.Blocks(text)
	if err != nil {
		return nil, err
	}
	for i, block := range blocks {
		if block.Type == "EC PARAMETERS" { // "openssl ecparam" writes them before the key
			continue
		}
		key, err := parse(block)
		if err != nil {
			return nil, fmt.Errorf("block %d: %w", i+1, err)
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return nil, errors.New("it has no key")
	}
	return keys, nil
}

func parsePublic(block *pem.Block) (Key, error) {
	var public crypto.PublicKey
	var err error
	switch block.Type {
	case "PUBLIC KEY":
		public, err = x509.ParsePKIXPublicKey(block.Bytes)
	case "RSA PUBLIC KEY":
		public, err = x509.ParsePKCS1PublicKey(block.Bytes)
	case "CERTIFICATE":
		var certificate *x509.Certificate
		if certificate, err = x509.ParseCertificate(block.Bytes); err == nil {
			public = certificate.PublicKey
		}
	default:
		err = fmt.Errorf("it is of type %.40q, and a server needs a public key; write that with: openssl pkey -in FILE -pubout", block.Type)
	}
	if err != nil {
		return Key{}, err
	}
	return keyOf(public)
}

func parsePrivate(block *pem.Block) (Key, error) {
	var private any
	var err error
	switch {
	case block.Type == "ENCRYPTED PRIVATE KEY" || block.Headers["DEK-Info"] != "":
		err = errors.New("it is encrypted; decrypt it with: openssl pkey -in FILE")
	case block.Type == "PRIVATE KEY":
		private, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	case block.Type == "RSA PRIVATE KEY":
		private, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	case block.Type == "EC PRIVATE KEY":
		private, err = x509.ParseECPrivateKey(block.Bytes)
	default:
		err = fmt.Errorf("it is of type %.40q, and signing needs a private key; make one with: openssl genpkey -algorithm ed25519", block.Type)
	}
	if err != nil {
		return Key{}, err
	}
	signer, ok := private.(crypto.Signer)
	if !ok {
		return Key{}, errKind
	}
	key, err := keyOf(signer.Public())
	key.signs = signer
	return key, err
}

var errKind = errors.New("the key must be one half of a pair: RSA, Ed25519, or ECDSA on P-256, P-384 or P-521")

// keyOf ties a key to its algorithms, so that a JWT's header cannot choose another.
func keyOf(public crypto.PublicKey) (Key, error) {
	key := Key{checks: public}
	switch k := public.(type) {
	case crypto.Signer:
		return Key{}, errors.New("the key is a private one, so whoever has seen it can sign")
	case *rsa.PublicKey:
		if k.N.BitLen() < minRSABits {
			return Key{}, fmt.Errorf("the RSA key has %d bits, and needs at least %d", k.N.BitLen(), minRSABits)
		}
		key.algorithms = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512"}
	case *ecdsa.PublicKey:
		key.algorithms = strings.Fields(curveAlgorithms[k.Params().Name])
	case ed25519.PublicKey:
		key.algorithms = []string{"EdDSA"}
	}
	if len(key.algorithms) == 0 {
		return Key{}, errKind
	}
	return key, nil
}
