package godot_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/warren/warren/internal/lab/coop"
	"github.com/warren/warren/server"
)

var coopSeconds = flag.Float64("coop.seconds", 60, "how long BenchmarkCoopFrame measures for, after a sixth as long of warming up")

// BenchmarkCoopFrame has the five players of one coop room play at once, three in Go and two in Godot. A third Godot
// owns nothing and has no view, so that it draws all 505 entities from every tick's samples.
func BenchmarkCoopFrame(b *testing.B) {
	project := needGodot(b)
	url := startServer(b, server.Config{}).URL()
	warm, seconds := fmt.Sprint(*coopSeconds/6), fmt.Sprint(*coopSeconds)
	var godots []*telling
	for seed, role := range []string{"player", "player", "watcher"} {
		s := tell(b, project, "coop", "url="+url, "role="+role, fmt.Sprint("dice=", seed), "warm="+warm, "seconds="+seconds)
		until(b, nil, func() bool { _, ok := s.said("JOINED"); return ok }, s)
		godots = append(godots, s)
	}
	var gos [3]*exec.Cmd
	var printed [3]strings.Builder
	for i := range gos {
		gos[i] = exec.CommandContext(b.Context(), os.Args[0], url, fmt.Sprint(i), warm, seconds)
		gos[i].Env, gos[i].Stdout = append(gos[i].Environ(), coop.Variable+"=1"), &printed[i]
		must(b, gos[i].Start())
	}

	// report logs a line that begins with the entities drawn and two times, and returns the first of those.
	report := func(what, line string) (median float64) {
		var entities, mean float64
		_, err := fmt.Sscan(line, &entities, &median, &mean)
		must(b, err)
		b.Logf("%-16s %5.1f entities: %4.0f µs (median), %4.0f µs (mean)", what, entities, median, mean)
		if entities < 500 {
			b.Errorf("%s did not take in the whole workload", what)
		}
		return median
	}
	var inGo, inGodot float64
	for i, cmd := range gos {
		must(b, cmd.Wait())
		inGo += report("a Go frame", printed[i].String()) / 3
	}
	finish(b, nil, godots...)
	for _, s := range godots[:2] {
		line, _ := s.said("FRAME")
		inGodot += report("a Godot frame", line) / 2
	}
	line, _ := godots[2].said("FRAME")
	report("the watcher's", line)
	line, _ = godots[2].said("DRAW")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(inGodot/inGo, "median-godot/go")
	b.ReportMetric(report("its reading", line), "µs/505-smoothed")
}
