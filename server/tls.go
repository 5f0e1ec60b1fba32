package server

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/net/idna"

	"github.com/warren/warren/internal/server/edge"
)

// domains are names as browsers and authorities spell them: in lower case and Punycode, with no empty label.
var domains = idna.New(idna.MapForLookup(), idna.VerifyDNSLength(true))

// readTLS finds the domain, and where its certificate comes from.
func (e *entrance) readTLS(c *Config, logger *slog.Logger) (err error) {
	if c.Domain != "" {
		e.domain, err = domains.ToASCII(strings.TrimSuffix(c.Domain, "."))
		if err != nil || net.ParseIP(e.domain) != nil || !strings.Contains(e.domain, ".") {
			return fmt.Errorf("--domain (Config.Domain) is %q, and must be one name such as play.example.com, with no scheme, port or wildcard", c.Domain)
		}
	}
	switch {
	case c.TLSCert != "" && c.ACME != "":
		return errors.New("the certificate comes by --acme (Config.ACME) or from --tls-cert (Config.TLSCert), and not both")
	case c.TLSCert != "":
		if e.certificate, err = edge.FollowCertificate(c.TLSCert, cmp.Or(c.TLSKey, c.TLSCert), time.Now, logger); err == nil {
			e.tls = e.certificate.TLS()
		}
	case c.ACME != "" && c.Domain == "":
		return errors.New("--acme needs --domain (Config.Domain), the name to get a certificate for")
	case c.ACME != "" && c.secrets() == "":
		return errors.New("--acme needs --secrets (Config.Secrets or Config.Data) to keep its certificate in, since an authority gives out few a week")
	case c.ACME != "":
		if e.acme, err = edge.NewACME(c.ACME, e.domain, filepath.Join(c.secrets(), "acme"), logger); err == nil {
			e.tls = e.acme.TLS()
		}
	case c.Domain != "" && len(c.TrustedProxies) == 0 && !c.Plaintext:
		return errors.New("--domain needs a certificate: add --acme letsencrypt (Config.ACME) to get one from Let's Encrypt and accept its terms; " +
			"or pass --tls-cert, --trusted-proxy if a proxy has it, or --plaintext to do without")
	}
	return err
}
