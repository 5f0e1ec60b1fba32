//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren/internal/lab/workload"
)

var smallLoad = []string{"load", "--json", "--rooms=2", "--players=2", "--ramp=100ms", "--probe-every=100ms"}

func TestLoadTimesMembersWhoComeAndGoWithJWTs(t *testing.T) {
	t.Parallel()
	const key = "--jwt-secret=thirty-two bytes that only this test knows"
	_, url := serve(t, "--memory", key)
	stdout, stderr, err := finish(t, slices.Concat(smallLoad, []string{url, key, "--duration=3s", "--stay=1500ms"})...)
	if err != nil {
		t.Fatalf("%v: %s", err, stderr)
	}
	var r workload.Report
	must(t, json.Unmarshal([]byte(stdout), &r))
	if r.Peak != 4 || r.Join.Samples <= 4 || r.WireDown == 0 || r.ServerIn == 0 || r.Interrupted {
		t.Errorf("got %s, want 4 members at once, more joins than that, and their traffic", stdout)
	}
	for _, l := range []workload.Latency{r.Join, r.RoundTrip, r.Event, r.Update, r.Commit} {
		if l.P50 <= 0 || l.P50 > l.P99 || l.P99 > l.Max {
			t.Fatalf("got %s, want every latency timed", stdout)
		}
	}
}

func TestLoadFailsAtTheFirstMember(t *testing.T) {
	t.Parallel()
	_, guarded := serve(t, "--memory", "--jwt-secret=thirty-two bytes that only this test knows")
	// The port stays this test's, and hangs up on all who come.
	deaf, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = deaf.Close() })
	go func() {
		for conn, err := deaf.Accept(); err == nil; conn, err = deaf.Accept() {
			_ = conn.Close()
		}
	}()
	for want, args := range map[string][]string{
		"<url>":                   {"load"},
		"--jwt-secret-file":       {"load", guarded},
		"cannot reach the server": {"load", "ws://" + deaf.Addr().String()},
		"is no server":            {"load", "offline:"},
		"0 rooms":                 {"load", guarded, "--rooms=0"},
		"a stay of 1ms":           {"load", guarded, "--stay=1ms"},
	} {
		stdout, stderr, err := finish(t, args...)
		if err == nil || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("warren %q: %v, printed %q and %q; want a failure that mentions %q", args, err, stdout, stderr, want)
		}
	}
}

func TestAnInterruptedLoadReportsItsRefusals(t *testing.T) {
	t.Parallel()
	_, url := serve(t, "--memory", "--max-rooms=1")
	var stdout bytes.Buffer
	cmd := exec.CommandContext(patient(t), binary, slices.Concat(smallLoad, []string{url, "--duration=5m"})...)
	cmd.Stdout = &stdout
	stderr, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	if progress, err := bufio.NewReader(stderr).ReadString('\n'); !strings.Contains(progress, "2 members") {
		t.Errorf("the progress is %q, %v; want one room's members", progress, err)
	}
	must(t, cmd.Process.Signal(os.Interrupt))
	err = cmd.Wait()

	var r workload.Report
	must(t, json.Unmarshal(stdout.Bytes(), &r))
	if err == nil || !r.Interrupted || len(r.Failures) != 1 || r.Failures[0].Count < 2 || !strings.Contains(r.Failures[0].First, "limit") {
		t.Fatalf("got %s and %v, want a failure, with the other room's refusals as one cause", &stdout, err)
	}
}
