package edge

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/warren/warren/internal/keyfile"
)

// lookEvery keeps a crowd's handshakes from each reading the files.
const lookEvery = time.Second

// A certificate follows a pair of files. It compares their content, since a
// renewal may keep a file's size and time, or swap a link to it.
type certificate struct {
	chainFile, keyFile string
	now                func() time.Time
	logger             *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	looked  time.Time
	seen    [sha256.Size]byte // what was last in the files, good or bad
}

// TLS returns the configuration for a certificate chain and its key, which may be in
// one file. A handshake reads them again if none has for a second.
func TLS(chainFile, keyFile string, now func() time.Time, logger *slog.Logger) (*tls.Config, error) {
	c := &certificate{chainFile: chainFile, keyFile: keyFile, now: now, logger: logger}
	if err := c.look(); err != nil {
		return nil, err
	}
	// A WebSocket needs a connection of its own, which HTTP/2 would not give it.
	return &tls.Config{GetCertificate: c.get, NextProtos: []string{"http/1.1"}}, nil
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.now().Sub(c.looked) >= lookEvery {
		if err := c.look(); err != nil {
			c.logger.Error("the TLS files have changed, but the old certificate is kept", "error", err)
		}
	}
	return c.current, nil
}

// look takes up what is in the files, and fails only the first time that it finds the same fault.
func (c *certificate) look() error {
	c.looked = c.now()
	chain, chainErr := readPEM("certificate", c.chainFile)
	key, keyErr := readPEM("key", c.keyFile)
	err := errors.Join(chainErr, keyErr)
	sum := sha256.Sum256(fmt.Append(nil, string(chain), string(key), err))
	if sum == c.seen {
		return nil
	}
	if c.seen = sum; err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(chain, key)
	for _, der := range pair.Certificate { // it has parsed only the first
		if err == nil {
			_, err = x509.ParseCertificate(der)
		}
	}
	if err != nil {
		return fmt.Errorf("the TLS certificate %q with the key %q: %w", c.chainFile, c.keyFile, err)
	}
	c.current = &pair
	if expires := pair.Leaf.NotAfter; expires.Before(c.looked) {
		c.logger.Warn("loaded a TLS certificate that has expired", "names", pair.Leaf.DNSNames, "expires", expires)
	} else {
		c.logger.Info("loaded the TLS certificate", "names", pair.Leaf.DNSNames, "expires", expires)
	}
	return nil
}

// readPEM refuses a chain that is cut short, of which package tls would serve the part that is whole.
func readPEM(what, name string) ([]byte, error) {
	text, err := keyfile.Read(name)
	if err == nil {
		_, err = keyfile.Blocks(text)
	}
	if err != nil {
		return nil, fmt.Errorf("the TLS %s's file %q: %w", what, name, err)
	}
	return text, nil
}
