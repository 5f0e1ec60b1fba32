package console_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/warren/warren/server"
)

func TestProfilesAreServed(t *testing.T) {
	s := newStage(t, server.Config{})
	const gzip = "\x1f\x8b"
	for path, begins := range map[string]string{
		"heap?gc=1": gzip, "goroutine?debug=1": "goroutine profile:", "profile?seconds=0.01": gzip, "trace?seconds=0.01": "go 1.",
	} {
		if got := s.expect("GET", "/debug/pprof/"+path, 200); !strings.HasPrefix(got, begins) {
			t.Errorf("%s begins with %.20q, want %q", path, got, begins)
		}
	}
	if list := s.expect("GET", "/debug/pprof/", 200); !strings.Contains(list, `href="./heap"`) {
		t.Errorf("the list has no link to the heap:\n%s", list)
	}
	for _, path := range []string{"heap?seconds=1", "profile?seconds=0", "profile?seconds=NaN", "trace?seconds=1e30", "trace?seconds=soon"} {
		s.expect("GET", "/debug/pprof/"+path, 400)
	}
	s.expect("GET", "/debug/pprof/nothing", 404)

	if pprof.StartCPUProfile(io.Discard) == nil {
		defer pprof.StopCPUProfile()
	}
	s.expect("GET", "/debug/pprof/profile", 409)
}

func TestAProgramThatEmbedsAServerDoesNotServeProfiles(t *testing.T) {
	if _, pattern := http.DefaultServeMux.Handler(httptest.NewRequest("GET", "/debug/pprof/heap", nil)); pattern != "" {
		t.Errorf("http.DefaultServeMux has %q", pattern)
	}
}
