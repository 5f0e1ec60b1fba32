// Package iceserver reads the addresses of the STUN and TURN servers that an
// operator names, so that a server and its members agree on what is valid.
//
// It contacts none of them; package rtc does.
package iceserver

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// maxBytes is the limit on a whole list, which travels in every member's Welcome.
const maxBytes = 1500

// A Server has the fields of a browser's RTCIceServer.
type Server struct{ URL, Username, Credential string }

var defaultPorts = map[string]string{"stun": "3478", "turn": "3478", "turns": "5349"}

// Parse reads addresses such as "stun:host:3478" and
// "turn:user:password@host:3478?transport=tcp". Its errors leave out passwords.
func Parse(addresses []string) ([]Server, error) {
	size := 0
	for _, address := range addresses {
		size += len(address)
	}
	if size > maxBytes {
		return nil, fmt.Errorf("the ICE servers take %d bytes together, and the limit is %d", size, maxBytes)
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
	colon := strings.LastIndexByte(place, ':')
	host, port := place[:colon], place[colon+1:]
	if !isHost(host) {
		return "", errors.New("the host must be a name, an IPv4 address, or an IPv6 address in brackets")
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", errors.New("the port must be from 1 to 65535")
	}
	return place, nil
}

// isHost does without packages net and regexp, which would weigh on every web page.
func isHost(host string) bool {
	if at, err := netip.ParseAddrPort(host + ":0"); err == nil {
		return at.Addr().Zone() == ""
	}
	const first = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	return strings.IndexAny(host, first) == 0 && strings.Trim(host, first+".-") == ""
}

func redact(address string) string {
	at := strings.LastIndexByte(address, '@')
	if scheme, rest, _ := strings.Cut(address, ":"); at < 0 && scheme != "stun" && strings.Contains(rest, ":") {
		return scheme + ":..." // it may be a login with no host
	} else if at < 0 {
		return address
	}
	return address[:strings.IndexByte(address[:at], ':')+1] + "..." + address[at:]
}
