// Package iceserver reads the addresses of the STUN and TURN servers that an
// operator names, so that a server and its members agree on what is valid.
//
// It contacts none of them; package rtc does.
package iceserver

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// MaxBytes is the limit on a whole list, which travels in every member's Welcome.
const MaxBytes = 1500

// A Server has the fields of a browser's RTCIceServer.
type Server struct{ URL, Username, Credential string }

var (
	defaultPorts = map[string]string{"stun": "3478", "turn": "3478", "turns": "5349"}
	hostName     = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)
)

// Parse reads addresses such as "stun:host:3478" and
// "turn:user:password@host:3478?transport=tcp". Its errors leave out passwords.
func Parse(addresses []string) ([]Server, error) {
	size := 0
	for _, address := range addresses {
		size += len(address)
	}
	if size > MaxBytes {
		return nil, fmt.Errorf("the ICE servers take %d bytes together, and the limit is %d", size, MaxBytes)
	}
	var servers []Server
	for _, address := range addresses {
		s, err := parse(address)
		if err != nil {
			return nil, fmt.Errorf("ICE server %q: %w", redact(address), err)
		}
		servers = append(servers, s)
	}
	return servers, nil
}

func parse(address string) (s Server, err error) {
	scheme, rest, _ := strings.Cut(address, ":")
	if defaultPorts[scheme] == "" || strings.HasPrefix(rest, "//") {
		return s, errors.New("write it as stun:host:port, turn:user:password@host:port or turns:user:password@host:port")
	}
	at := strings.LastIndexByte(rest, '@')
	place, query, _ := strings.Cut(rest[at+1:], "?")
	switch {
	case scheme == "stun" && (at >= 0 || query != ""):
		return s, errors.New("a STUN server takes only a host and a port")
	case query != "" && query != "transport=udp" && query != "transport=tcp":
		return s, errors.New("the only options are ?transport=udp and ?transport=tcp")
	case scheme != "stun":
		if s.Username, s.Credential, err = parseLogin(rest[:max(at, 0)]); err != nil {
			return s, err
		}
	}
	if place, err = parsePlace(place, defaultPorts[scheme]); err != nil {
		return s, err
	}
	s.URL = strings.TrimSuffix(scheme+":"+place+"?"+query, "?")
	return s, nil
}

func parseLogin(login string) (user, password string, err error) {
	user, password, _ = strings.Cut(login, ":")
	if user == "" || password == "" {
		return "", "", errors.New("a TURN server needs user:password@ before its host")
	}
	user, userErr := url.PathUnescape(user)
	password, passwordErr := url.PathUnescape(password)
	if userErr != nil || passwordErr != nil {
		return "", "", errors.New("in the user and the password, write % as %25")
	}
	return user, password, nil
}

func parsePlace(place, defaultPort string) (string, error) {
	if !strings.Contains(place, ":") || strings.HasSuffix(place, "]") {
		place += ":" + defaultPort
	}
	host, port, err := net.SplitHostPort(place)
	ip, ipErr := netip.ParseAddr(host)
	if err != nil || ip.Zone() != "" || ipErr != nil && !hostName.MatchString(host) {
		return "", errors.New("the host must be a name, an IPv4 address, or an IPv6 address in brackets")
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", errors.New("the port must be from 1 to 65535")
	}
	return net.JoinHostPort(host, port), nil
}

func redact(address string) string {
	at := strings.LastIndexByte(address, '@')
	if at < 0 {
		return address
	}
	return address[:strings.IndexByte(address[:at], ':')+1] + "..." + address[at:]
}
