//go:build unix

package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheRecipesUseTLSAndKeepTrying(t *testing.T) {
	docs, err := os.ReadFile("../../docs/operating/deploying.md")
	must(t, err)
	for _, line := range regexp.MustCompile(`(?m)^(WARREN_\w+)=(.*)$`).FindAllStringSubmatch(string(docs), -1) {
		t.Setenv(line[1], line[2])
	}
	if c, err := parseServe(t); err != nil || c.Domain == "" || c.ACME == "" || c.Listen != ":443" || c.JWTSecret == "" {
		t.Errorf("the documented settings come to %+v, %v", c, err)
	}

	text, err := os.ReadFile("../../deploy/warren.service")
	must(t, err)
	unit, service, _ := strings.Cut(string(text), "[Service]")
	if !strings.Contains(unit, "\nStartLimitIntervalSec=0\n") || !strings.Contains(service, "\nRestart=on-failure\n") {
		t.Error("systemd would give up on a server that starts before its database")
	}
	if !strings.Contains(service, "\nAmbientCapabilities=CAP_NET_BIND_SERVICE\n") {
		t.Error("the unit cannot open port 443")
	}
}
