package console

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"strconv"
	"time"
)

// handleProfiles serves the runtime's profiles where Go's tools look for them. Package net/http/pprof would,
// but importing it also puts them on http.DefaultServeMux, unguarded, in every program that embeds a server.
func handleProfiles(mux *http.ServeMux) {
	mux.HandleFunc("GET /debug/pprof/{$}", listProfiles)
	mux.HandleFunc("GET /debug/pprof/{name}", snapshot)
	mux.Handle("GET /debug/pprof/profile", recording{pprof.StartCPUProfile, pprof.StopCPUProfile, "30"})
	mux.Handle("GET /debug/pprof/trace", recording{trace.Start, trace.Stop, "1"})
}

func listProfiles(w http.ResponseWriter, _ *http.Request) {
	page := `<!doctype html><title>Profiles</title><ul>
<li><a href="profile">profile</a>: 30 seconds of the CPU
<li><a href="trace">trace</a>: a second of the scheduler`
	for _, p := range pprof.Profiles() {
		page += fmt.Sprintf(`<li><a href="./%s">%s</a>, or <a href="./%[1]s?debug=1">as text</a>`,
			html.EscapeString(url.PathEscape(p.Name())), html.EscapeString(p.Name()))
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, page+"</ul>") // the browser may have gone
}

// snapshot serves a profile that the runtime always keeps, such as the heap's.
func snapshot(w http.ResponseWriter, r *http.Request) {
	p := pprof.Lookup(r.PathValue("name"))
	if p == nil {
		http.Error(w, "there is no such profile; /debug/pprof/ lists them", http.StatusNotFound)
		return
	}
	if r.FormValue("seconds") != "" {
		http.Error(w, "this profile takes no seconds; fetch it twice, and compare with go tool pprof -diff_base", http.StatusBadRequest)
		return
	}
	if gc, _ := strconv.Atoi(r.FormValue("gc")); gc > 0 {
		runtime.GC()
	}
	debug, _ := strconv.Atoi(r.FormValue("debug"))
	if w.Header().Set("Content-Type", "application/octet-stream"); debug != 0 {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	}
	_ = p.WriteTo(w, debug) // the client may have gone
}

// A recording is a profile that runs for so many seconds, or until its client goes.
type recording struct {
	start   func(io.Writer) error
	stop    func()
	seconds string // unless the request says
}

func (rec recording) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const day = 24 * 60 * 60
	seconds, err := strconv.ParseFloat(cmp.Or(r.FormValue("seconds"), rec.seconds), 64)
	if err != nil || !(seconds > 0 && seconds <= day) {
		http.Error(w, fmt.Sprint("seconds must be a number above 0 and at most ", day), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	if err := rec.start(w); err != nil {
		http.Error(w, err.Error(), http.StatusConflict) // another is under way
		return
	}
	defer rec.stop()
	select {
	case <-time.After(time.Duration(seconds * float64(time.Second))):
	case <-r.Context().Done():
	}
}
