package csharp_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/warren/warren/internal/lab/coop"
	"github.com/warren/warren/server"
)

var coopSeconds = flag.Float64("coop.seconds", 60, "how long BenchmarkCoopFrame measures for, after a sixth as long of warming up")

// A cost is that of one player's frame. Times are in microseconds.
type cost struct{ entities, median, mean, cpu, garbage float64 }

// BenchmarkCoopFrame has the five players of one coop room play at once, each in a process of its own and with a fifth of the
// monsters: two in Go, two under .NET and one under Mono. A frame is Update, Value and Set for its own, SetView, and Smooth for all.
func BenchmarkCoopFrame(b *testing.B) {
	url := startServer(b, server.Config{})
	languages := []string{"go", "dotnet", "go", "dotnet", "mono-sgen"}
	var players []*exec.Cmd
	for seed, language := range languages {
		args := []string{strconv.Itoa(seed), fmt.Sprint(*coopSeconds / 6), fmt.Sprint(*coopSeconds)}
		if language == "go" {
			cmd := exec.CommandContext(b.Context(), os.Args[0], append([]string{url}, args...)...)
			cmd.Env, players = append(cmd.Environ(), coop.Variable+"=1"), append(players, cmd)
		} else {
			players = append(players, story(b, language, url, "Coop", args...))
		}
	}
	printed, ends := make([]strings.Builder, len(players)), make([]<-chan error, len(players))
	for i, cmd := range players {
		ends[i] = start(cmd, &printed[i])
	}
	costs := make([]cost, len(players))
	for i := range costs {
		check(b, <-ends[i])
		c := &costs[i]
		_, err := fmt.Sscan(printed[i].String(), &c.entities, &c.median, &c.mean, &c.cpu, &c.garbage)
		check(b, err)
		b.Logf("%-9s %5.1f entities; a frame takes %4.0f µs (median), %4.0f µs (mean), %4.0f µs of the process's CPU, and %.1f bytes of C# garbage",
			languages[i], c.entities, c.median, c.mean, c.cpu, c.garbage)
		if c.entities < 500 {
			b.Errorf("player %d did not see the whole workload", i)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((costs[1].median+costs[3].median)/(costs[0].median+costs[2].median), "median-dotnet/go")
	b.ReportMetric((costs[1].mean+costs[3].mean)/(costs[0].mean+costs[2].mean), "mean-dotnet/go")
	b.ReportMetric((costs[1].cpu+costs[3].cpu)/(costs[0].cpu+costs[2].cpu), "cpu-dotnet/go")
}
