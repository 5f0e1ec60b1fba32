package capacity

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/warren/warren/internal/lab/workload"
	"github.com/warren/warren/internal/lab/workload/serverproc"
)

const (
	// A size holds if onTimePercent of ticks start within lateAfter of their time.
	onTimePercent = 99
	lateAfter     = 10 * time.Millisecond
	// saturated is the share of their cores at which the bots may be what failed.
	saturated = 0.85
	// overhead is the most that a size may spend on joining and on its last check.
	overhead = time.Minute

	latenessMetric = "warren_tick_lateness_seconds"
)

var (
	roomSize = workload.Rooms().Players
	errSlow  = errors.New("joining and checking took over a minute")
)

// A Trial is how one size went.
type Trial struct {
	Members int `json:"members"`
	Ticks   int `json:"ticks"`
	// OnTime is the share of ticks that were at most 10 ms late.
	OnTime float64 `json:"on_time"`
	// P99 is the top of the bucket that has the 99th percentile of lateness, or 0 if that is above them all.
	P99 float64 `json:"p99_ms"`
	// IdleMemory is the server's resident bytes before anyone joined, and PerMember what each added at the peak.
	IdleMemory uint64  `json:"idle_memory"`
	PerMember  float64 `json:"memory_per_member"`
	// BotsCPU is the bots' seconds a second, and Busy the share of their cores that was in use.
	BotsCPU float64 `json:"bots_cpu"`
	Busy    float64 `json:"busy"`
	// Failure says why the size did not hold, or is empty.
	Failure string `json:"failure,omitzero"`
	// Played is nil, and there are no figures but those two, if the members could not play to the end.
	Played *workload.Result `json:"played"`
}

func (t Trial) p99() string {
	if t.P99 == 0 {
		return "off the scale"
	}
	return fmt.Sprint(t.P99, " ms")
}

func (t Trial) verdict() string {
	switch {
	case t.Failure == "":
		return "held"
	case t.Busy >= saturated:
		return t.Failure + "; the bots were out of CPU, so the server may hold more"
	}
	return t.Failure
}

// try returns an error only for what is no verdict on the size.
func (s Search) try(ctx context.Context, members int) (t Trial, err error) {
	process, err := s.Start()
	if err != nil {
		return t, err
	}
	defer func() { err = errors.Join(err, process.Stop()) }()
	cores, err := process.Confine(s.Share)
	if err != nil {
		return t, err
	}
	idle, err := process.Census()
	if err != nil {
		return t, err
	}

	botsBefore, err := serverproc.OwnCPU()
	if err != nil {
		return t, err
	}
	began := time.Now()
	bounded, cancel := context.WithTimeoutCause(ctx, s.Warmup+s.Duration+overhead, errSlow)
	defer cancel()
	w, server := workload.Rooms(), &watched{Process: process, ctx: bounded}
	w.Rooms = members / roomSize
	played, failure := w.Run(bounded, server, s.Options)

	t = Trial{Members: members, Played: played, IdleMemory: idle.Resident}
	switch {
	case played != nil:
		from, to := server.readings[0], server.readings[1]
		t.PerMember = (float64(played.Memory) - float64(idle.Resident)) / float64(members)
		t.BotsCPU = (to.botsCPU - from.botsCPU).Seconds() / played.Seconds
		t.judge(from.lateness, to.lateness, failure)
	case ctx.Err() != nil:
		return t, failure
	default: // overloaded, if the server is still there to stop
		var bots time.Duration
		bots, err = serverproc.OwnCPU()
		t.BotsCPU, t.Failure = (bots-botsBefore).Seconds()/time.Since(began).Seconds(), failure.Error()
	}
	if t.Busy = t.BotsCPU / float64(cores); s.Share && played != nil {
		t.Busy += played.CPU / float64(cores)
	}
	return t, err
}

// judge goes by the ticks between two readings of the histogram, and by the workload's own check.
func (t *Trial) judge(from, to *dto.Histogram, check error) {
	t.Ticks = int(to.GetSampleCount() - from.GetSampleCount())
	onTime := 0
	for i, bucket := range to.GetBucket() {
		ticks := int(bucket.GetCumulativeCount() - from.GetBucket()[i].GetCumulativeCount())
		micros := math.Round(bucket.GetUpperBound() * 1e6) // a bound may be a sum of floats
		if micros <= float64(lateAfter.Microseconds()) {
			onTime = ticks
		}
		if t.P99 == 0 && 100*ticks >= onTimePercent*t.Ticks && !math.IsInf(micros, 1) {
			t.P99 = micros / 1000
		}
	}
	t.OnTime = float64(onTime) / float64(max(t.Ticks, 1))
	switch {
	case t.Ticks == 0:
		t.Failure = "no room ticked"
	case 100*onTime < onTimePercent*t.Ticks:
		t.Failure = "ticks were late"
	case check != nil:
		t.Failure = check.Error()
	}
}

// watched is a server that is read further whenever a run asks for its usage.
type watched struct {
	*serverproc.Process
	ctx      context.Context
	readings []reading
}

type reading struct {
	lateness *dto.Histogram
	botsCPU  time.Duration
}

func (w *watched) Usage() (cpu time.Duration, memory uint64, err error) {
	cpu, memory, err = w.Process.Usage()
	botsCPU, ownErr := serverproc.OwnCPU()
	lateness, metricErr := w.Metric(w.ctx, latenessMetric)
	w.readings = append(w.readings, reading{lateness.GetHistogram(), botsCPU})
	return cpu, memory, errors.Join(err, ownErr, metricErr)
}
