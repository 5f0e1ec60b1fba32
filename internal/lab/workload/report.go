package workload

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/warren/warren/internal/lab/workload/table"
)

// maxCauses keeps a report short, whatever a server's errors say.
const maxCauses = 32

// errFailures is returned, together with the Report, by a run in which bots met errors.
var errFailures = errors.New("the bots met errors")

// A Report is how a server looked to members who came and went. Traffic is in wire bytes.
type Report struct {
	Workload    string         `json:"workload"`
	Rooms       string         `json:"rooms"` // how the rooms' names begin
	Seconds     float64        `json:"seconds"`
	Interrupted bool           `json:"interrupted"`
	Peak        int            `json:"peak_members"`
	Paths       map[string]int `json:"paths"` // stays, by their path to the server at the end
	FPS         float64        `json:"fps"`   // that the bots achieved

	Join      Latency `json:"join"`
	RoundTrip Latency `json:"round_trip"` // to the server, smoothed
	Event     Latency `json:"event"`      // from Send to another member's handler
	Update    Latency `json:"update"`     // from Set to another member's OnChange
	Commit    Latency `json:"commit"`     // from Commit to its outcome
	Outage    Latency `json:"outage"`     // for how long Online was false

	WireDown  float64 `json:"wire_down"` // per member per second, on all its connections
	WireUp    float64 `json:"wire_up"`
	ServerOut uint64  `json:"server_out_bytes"` // in all
	ServerIn  uint64  `json:"server_in_bytes"`

	Failures []Failure `json:"errors"` // the commonest first
}

// A Failure counts the errors that differ only in names and numbers.
type Failure struct {
	Doing string `json:"doing"`
	First string `json:"first"`
	Count int    `json:"count"`
}

// Err wraps errFailures, or is nil if there were none.
func (r *Report) Err() error {
	if len(r.Failures) == 0 {
		return nil
	}
	return fmt.Errorf("%w, most often in %s: %q", errFailures, r.Failures[0].Doing, r.Failures[0].First)
}

// WriteTable prints the report for people.
func (r *Report) WriteTable(to io.Writer) error {
	var t table.Table
	r.Rows(&t)
	return t.Write(to)
}

// Rows adds the report to a table.
func (r *Report) Rows(t *table.Table) {
	ending := ""
	if r.Interrupted {
		ending = ", interrupted"
	}
	t.Row("workload", "%s, %.1f s at %.0f frames/s%s", r.Workload, r.Seconds, r.FPS, ending)
	t.Row("rooms", "%s*", r.Rooms)
	t.Row("members", "%d at most; stays: %s", r.Peak, byPath(r.Paths))
	t.Row("per member", "%.0f down, %.0f up wire B/s", r.WireDown, r.WireUp)
	t.Row("server, in all", "%.2f MB out, %.2f MB in", float64(r.ServerOut)/1e6, float64(r.ServerIn)/1e6)
	if len(r.Failures) == 0 {
		t.Row("errors", "none")
	}
	for _, f := range r.Failures {
		t.Row("errors in "+f.Doing, "%d like %q", f.Count, f.First)
	}
	t.Break()
	t.Row("latency, ms", "median\t90%%\t99%%\tmost\tsamples")
	for _, l := range []struct {
		name string
		Latency
	}{{"join", r.Join}, {"round trip", r.RoundTrip}, {"event", r.Event}, {"update", r.Update}, {"commit", r.Commit}, {"outage", r.Outage}} {
		if l.Samples > 0 {
			t.Row(l.name, "%.1f\t%.1f\t%.1f\t%.1f\t%d", l.P50, l.P90, l.P99, l.Max, l.Samples)
		}
	}
}

// A logbook is where all the guests of a run note what they find.
type logbook struct {
	mu                                             sync.Mutex
	join, roundTrip, event, update, commit, outage histogram
	present, peak, frames, failed                  int
	seconds                                        float64 // that all the stays have lasted
	paths                                          map[string]int
	server, all                                    traffic
	failures                                       map[string]*Failure
}

// time adds to one of the logbook's histograms.
func (l *logbook) time(h *histogram, d time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h.add(d)
}

func (l *logbook) came(took time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.join.add(took)
	l.present++
	l.peak = max(l.peak, l.present)
}

func (l *logbook) went(m *meter, frames int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.present, l.frames, l.seconds = l.present-1, l.frames+frames, l.seconds+m.seconds()
	l.paths[m.last.Server.Path]++
	l.server.merge(m.server())
	l.all.merge(m.all())
}

// particulars are the names and numbers in an error.
var particulars = regexp.MustCompile(`"(\\.|[^"\\])*"|[0-9]+`)

// fail counts err, unless it is nil.
func (l *logbook) fail(doing string, err error) {
	if err == nil {
		return
	}
	cause := doing + particulars.ReplaceAllString(err.Error(), "")
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failures[cause] == nil && len(l.failures) >= maxCauses {
		cause, doing = "", "other ways"
	}
	if l.failures[cause] == nil {
		l.failures[cause] = &Failure{Doing: doing, First: err.Error()}
	}
	l.failures[cause].Count++
	l.failed++
}

// status is a line of progress.
func (l *logbook) status() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return fmt.Sprintf("%d members, %d joins, %d errors, 99%% of events within %.0f ms", l.present, l.join.samples, l.failed, l.event.percentile(99))
}

// report is for when every guest has gone.
func (l *logbook) report() *Report {
	r := &Report{
		Peak: l.peak, Paths: l.paths, ServerOut: l.server.bytesIn, ServerIn: l.server.bytesOut, Failures: []Failure{},
		Join: l.join.latency(), RoundTrip: l.roundTrip.latency(), Event: l.event.latency(),
		Update: l.update.latency(), Commit: l.commit.latency(), Outage: l.outage.latency(),
	}
	if l.seconds > 0 {
		r.FPS, r.WireDown, r.WireUp = float64(l.frames)/l.seconds, float64(l.all.bytesIn)/l.seconds, float64(l.all.bytesOut)/l.seconds
	}
	for _, f := range l.failures {
		r.Failures = append(r.Failures, *f)
	}
	slices.SortFunc(r.Failures, func(a, b Failure) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.First, b.First)) })
	return r
}
