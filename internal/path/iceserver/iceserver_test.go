package iceserver

import (
	"strings"
	"testing"
)

func TestAddressesTakeABrowsersShape(t *testing.T) {
	for address, want := range map[string]Server{
		"stun:localhost":                         {URL: "stun:localhost:3478"},
		"stun:[::1]":                             {URL: "stun:[::1]:3478"},
		"stun:127.0.0.1:9":                       {URL: "stun:127.0.0.1:9"},
		"turns:ada:secret@localhost":             {"turns:localhost:5349", "ada", "secret"},
		"turn:1%3Aada:p@s:s?@a:80?transport=tcp": {"turn:a:80?transport=tcp", "1:ada", "p@s:s?"},
	} {
		if got, err := Parse([]string{address}); err != nil || got[0] != want {
			t.Errorf("%q: %+v, %v; want %+v", address, got, err, want)
		}
	}
}

func TestMistakesAreNamedAndPasswordsAreNot(t *testing.T) {
	for address, want := range map[string]string{
		"":                                "write it as",
		"localhost:3478":                  "write it as",
		"turn://ada:secret@localhost":     "write it as",
		"stun:":                           "the host",
		"stun:[::1]x":                     "the host",
		"stun:::1":                        "the host",
		"stun:a/b":                        "the host",
		"stun:localhost:0":                "the port",
		"turn:ada:secret@localhost:70000": "the port",
		"stun:ada:secret@localhost":       "only a host and a port",
		"turn:ada:secret":                 "user:password@",
		"turn:localhost":                  "user:password@",
		"turn:ada:secret%@localhost":      "%25",
		"turn:ada:secret@localhost?x=1":   "transport=udp",
		strings.Repeat("a", maxBytes+1):   "the limit is 1500",
	} {
		_, err := Parse([]string{address})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.40q: %v; want an error that mentions %q and no password", address, err, want)
		}
	}
}
