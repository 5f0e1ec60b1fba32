//go:build unix

package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/warren/warren/internal/lab/doctor"
)

func TestDoctorFindsAServerWell(t *testing.T) {
	t.Parallel()
	_, url := serve(t, "--ice-server=turn:ada:with,comma@localhost")
	stdout, _, err := finish(t, "doctor", url)
	if err != nil || !strings.Contains(stdout, "You can play, over UDP.") {
		t.Errorf("doctor: %v, and printed\n%s", err, stdout)
	}

	stdout, _, err = finish(t, "doctor", "--json", url)
	must(t, err)
	var report doctor.Report
	must(t, json.Unmarshal([]byte(stdout), &report))
	if !report.Playable || report.STUN.Status != doctor.OK || !strings.HasPrefix(report.PublicAddress, "127.0.0.1:") {
		t.Errorf("doctor --json printed\n%s", stdout)
	}
}

func TestDoctorFailsWhereNobodyCanPlay(t *testing.T) {
	t.Parallel()
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	for url, want := range map[string]string{
		"ws://" + web.Listener.Addr().String(): "You cannot play",
		web.URL:                                "begins with ws://",
	} {
		if stdout, stderr, err := finish(t, "doctor", url); err == nil || !strings.Contains(stdout+stderr, want) {
			t.Errorf("doctor %s: %v, printed %q and %q; want a failure that mentions %q", url, err, stdout, stderr, want)
		}
	}
}
