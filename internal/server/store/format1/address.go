package format1

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/nats-io/nats.go"
)

// An address is where NATS is, and how to be let in.
type address struct {
	servers string // their URLs, without secrets
	options []nats.Option
}

// parseAddress reads URLs with commas between them. The credentials and files that any of them gives hold for all.
// Its errors quote nothing, since in a URL that is malformed any part may be the password.
func parseAddress(text string) (address, error) {
	var servers []string
	var options []nats.Option
	files := map[string]string{}
	for i, part := range strings.Split(text, ",") {
		u, err := url.Parse(strings.TrimSpace(part))
		if err != nil || u.Scheme != "nats" && u.Scheme != "tls" || u.Hostname() == "" || len(u.Path) > 1 || u.Fragment != "" {
			return address{}, fmt.Errorf("NATS URL %d is not like nats://user:password@host:4222 or tls://host:4222; percent-encode any punctuation in a password", i+1)
		}
		if err := addFiles(files, u.RawQuery); err != nil {
			return address{}, fmt.Errorf("NATS URL %d: %w", i+1, err)
		}
		if password, ok := u.User.Password(); ok {
			options = append(options, nats.UserInfo(u.User.Username(), password))
		} else if u.User != nil {
			options = append(options, nats.Token(u.User.Username()))
		}
		servers = append(servers, u.Scheme+"://"+u.Host)
	}
	if (files["cert"] == "") != (files["key"] == "") {
		return address{}, errors.New("the NATS URL must give cert and key together")
	}
	if files["cert"] != "" {
		options = append(options, nats.ClientCert(files["cert"], files["key"]))
	}
	if files["ca"] != "" {
		options = append(options, nats.RootCAs(files["ca"]))
	}
	if files["creds"] != "" {
		options = append(options, nats.UserCredentials(files["creds"]))
	}
	return address{strings.Join(servers, ","), options}, nil
}

func addFiles(files map[string]string, query string) error {
	errUsage := errors.New("after the ? may come only creds=FILE, ca=FILE, cert=FILE and key=FILE, with & between them")
	values, err := url.ParseQuery(query)
	if err != nil {
		return errUsage
	}
	for name, paths := range values {
		known := name == "creds" || name == "ca" || name == "cert" || name == "key"
		if !known || len(paths) != 1 || paths[0] == "" {
			return errUsage
		}
		files[name] = paths[0]
	}
	return nil
}
