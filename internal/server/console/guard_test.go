package console_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/server"
)

func TestNoRouteAnswersAnotherPageOrAnotherName(t *testing.T) {
	s := newStage(t, server.Config{})
	s.join(warren.JoinOptions{Room: "friday"})
	room := "?member=1&zone=0&id=1&" + ref("friday")
	for _, route := range []string{
		"GET /", "GET /main.js", "GET /metrics", "GET /debug/pprof/", "GET /debug/pprof/heap", "GET /debug/pprof/profile", "GET /debug/pprof/trace",
		"GET /api/server", "GET /api/rooms", "GET /api/room", "GET /api/kinds", "GET /api/map", "GET /api/entity", "GET /api/bytes",
		"POST /api/kick", "POST /api/close", "POST /api/delete", "OPTIONS /api/delete", "GET /api/bans", "POST /api/lift",
		"GET /api/arrivals", "GET /api/objects", "GET /api/stored", "POST /api/reveal",
	} {
		for _, headers := range [][]string{
			{"Sec-Fetch-Site", "cross-site"},
			{"Sec-Fetch-Site", "same-site"},
			{"Origin", "http://127.0.0.1:1"},
			{"Origin", "null"},
			{"Host", "rebound.test:7451", "Origin", "http://rebound.test:7451", "Sec-Fetch-Site", "same-origin"},
			{"Host", "localhost.rebound.test"},
			{"Host", "127.0.0.1.rebound.test"},
			{"Host", "0.0.0.0:7451"},
		} {
			method, path, _ := strings.Cut(route, " ")
			if status, _, h := s.request(method, path+room, headers...); status != 403 || h.Get("Access-Control-Allow-Origin") != "" {
				t.Errorf("%s with %q: status %d, want 403", route, headers, status)
			}
		}
	}
	s.expect("GET", "/api/delete"+room, 404)
	s.expect("GET", "/api/room"+room, 200)
	if strings.Contains(s.log.String(), "from the console") {
		t.Errorf("something was done:\n%s", &s.log)
	}
}

func TestATunnelOnAnotherPortWorks(t *testing.T) {
	s := newStage(t, server.Config{})
	for _, host := range []string{"localhost:9000", "LOCALHOST", "127.0.0.2:9000", "[::1]:9000"} {
		s.join(warren.JoinOptions{Room: host})
		status, body, h := s.request("POST", "/api/close?"+ref(host), "Host", host, "Origin", "http://"+host, "Sec-Fetch-Site", "same-origin")
		if status != 200 {
			t.Errorf("as %s: status %d: %s", host, status, body)
		}
		if policy := h.Get("Content-Security-Policy"); !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("the policy is %q", policy)
		}
	}
}

func TestTheConsoleRefusesAnyAddressButLoopback(t *testing.T) {
	for _, addr := range []string{":0", "0.0.0.0:0", "[::]:0", "7451"} {
		s, err := server.Start(server.Config{Listen: "127.0.0.1:0", Open: true, Console: addr})
		if err == nil {
			must(t, s.Shutdown(t.Context()))
		}
		if err == nil || !strings.Contains(err.Error(), "console") {
			t.Errorf("a console on %q: %v, want an error that names it", addr, err)
		}
	}
}

func TestNoSecretIsServed(t *testing.T) {
	s := newStage(t, server.Config{})
	const passphrase = "open sesame"
	ada := s.join(warren.JoinOptions{Room: "friday", Passphrase: passphrase})
	var ticket string
	s.do(func() { ticket = ada.Ticket() })
	all := s.expect("GET", "/debug/pprof/cmdline", 404) + s.log.String()
	for _, path := range []string{"/metrics", "/api/server", "/api/rooms", "/api/room", "/debug/pprof/", "/debug/pprof/goroutine", "/debug/pprof/heap"} {
		all += s.expect("GET", path+"?debug=2&"+ref("friday"), 200)
	}
	for _, secret := range []string{passphrase, ticket, "-test."} {
		if strings.Contains(all, secret) {
			t.Errorf("%q was served", secret)
		}
	}
}

func TestOnlyMetricsNeedNoKeyOnAServerForOthers(t *testing.T) {
	s := newStage(t, server.Config{Open: true})
	s.join(warren.JoinOptions{Room: "friday"})
	key := s.server.ConsoleKey()
	for _, route := range []string{"GET /", "GET /api/rooms", "GET /debug/pprof/heap", "GET /metrics/../api/rooms", "POST /api/delete", "GET /api/bans", "POST /api/lift", "POST /api/reveal"} {
		method, path, _ := strings.Cut(route, " ")
		for _, headers := range [][]string{nil, password(""), password(key[1:]), {"Cookie", "key=" + key}} {
			if status, body, _ := s.request(method, path+"?"+ref("friday"), headers...); status != 401 || strings.Contains(body, "friday") {
				t.Errorf("%s with %q: status %d, want 401", route, headers, status)
			}
		}
	}
	for _, route := range []string{"GET /", "GET /debug/pprof/heap", "POST /api/delete"} {
		method, path, _ := strings.Cut(route, " ")
		if status, body, _ := s.request(method, path+"?"+ref("friday"), password(key)...); status != 200 {
			t.Errorf("%s with the key: status %d: %s", route, status, body)
		}
	}
	if strings.Contains(s.expect("GET", "/metrics", 200)+s.log.String(), key) {
		t.Error("the key is in the metrics or the log")
	}
}

func password(key string) []string {
	return []string{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte(":"+key))}
}
