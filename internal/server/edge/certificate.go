package edge

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/warren/warren/internal/server/keyfile"
)

// webProtocol is all that is offered. A WebSocket needs a connection of its own, which HTTP/2 would not give it.
const webProtocol = "http/1.1"

// CertificateFiles follows a certificate chain and its key, which may be in one file.
type CertificateFiles func() *tls.Certificate

// FollowCertificate reads the files, as a handshake will again if none has for a second.
func FollowCertificate(chainFile, keyFile string, now func() time.Time, logger *slog.Logger) (CertificateFiles, error) {
	var last *x509.Certificate
	load := func() (*tls.Certificate, error) {
		pair, err := readPair(chainFile, keyFile)
		if err != nil || pair.Leaf.Equal(last) {
			return pair, err
		}
		last = pair.Leaf
		if last.NotAfter.Before(now()) {
			logger.Warn("loaded a TLS certificate that has expired", "names", last.DNSNames, "expires", last.NotAfter)
		} else {
			logger.Info("loaded the TLS certificate", "names", last.DNSNames, "expires", last.NotAfter)
		}
		return pair, nil
	}
	return keyfile.Follow(load, now, func(err error) {
		logger.Error("the TLS files have changed, but the old certificate is kept", "error", err)
	})
}

// TLS returns the configuration for a listener.
func (current CertificateFiles) TLS() *tls.Config {
	return &tls.Config{
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return current(), nil },
		NextProtos:     []string{webProtocol},
	}
}

func readPair(chainFile, keyFile string) (*tls.Certificate, error) {
	chain, chainErr := readPEM("certificate", chainFile)
	key, keyErr := readPEM("key", keyFile)
	if err := errors.Join(chainErr, keyErr); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(chain, key)
	for _, der := range pair.Certificate { // it has parsed only the first
		if err == nil {
			_, err = x509.ParseCertificate(der)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the TLS certificate %q with the key %q: %w", chainFile, keyFile, err)
	}
	return &pair, nil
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
