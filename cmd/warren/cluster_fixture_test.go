//go:build unix

package main

import (
	"bufio"
	endian "encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/warren/warren/internal/store/natstest"
)

const directoryStream = "WARREN_DIRECTORY"

func roomStream(i int) string { return fmt.Sprint("WARREN_ROOMS_", i) }

// A fleet is three Warren processes on three NATS processes.
type fleet struct {
	t     *testing.T
	nats  natstest.Cluster
	nodes []*fleetNode
}

// A fleetNode comes back at the same address.
type fleetNode struct {
	*fleet
	address  string
	natsURLs string // the servers that it is given
	cmd      *exec.Cmd
	stdout   *bufio.Reader
}

// newFleet starts everything at once, so the nodes find NATS without a leader, and race to create the streams.
func newFleet(t *testing.T, nats natstest.Cluster, urlsFor func(*natstest.Server) string) *fleet {
	f := &fleet{t: t, nats: nats}
	for _, neighbour := range nats {
		n := &fleetNode{fleet: f, address: steadyAddress(t), natsURLs: urlsFor(neighbour)}
		f.nodes = append(f.nodes, n)
		n.launch()
	}
	for _, n := range f.nodes {
		n.awaitReady()
	}
	return f
}

func (n *fleetNode) url() string { return "ws://" + n.address }

func (n *fleetNode) launch() {
	cmd := exec.CommandContext(n.t.Context(), binary, "serve", "--listen", n.address, "--nats", n.natsURLs, "--console=off")
	cmd.Stderr = n.t.Output()
	stdout, err := cmd.StdoutPipe()
	must(n.t, err)
	must(n.t, cmd.Start())
	n.t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context has killed it, if need be
	n.cmd, n.stdout = cmd, bufio.NewReader(stdout)
}

func (n *fleetNode) awaitReady() {
	if line, err := n.stdout.ReadString('\n'); strings.TrimSpace(line) != n.url() {
		n.t.Errorf("a node printed %q, %v; want its URL", line, err)
	}
}

func (n *fleetNode) signal(s syscall.Signal) { must(n.t, n.cmd.Process.Signal(s)) }

// awaitLeader returns the NATS server that leads a stream, or nil if the test ends first.
func (f *fleet) awaitLeader(stream string) (leader *natstest.Server) {
	for looks := time.Tick(50 * time.Millisecond); leader == nil && f.t.Context().Err() == nil; <-looks {
		leader = f.nats.Leader(stream)
	}
	return leader
}

func (f *fleet) awaitHealth() {
	looks := time.Tick(50 * time.Millisecond)
	for _, n := range f.nodes {
		for ; f.t.Context().Err() == nil; <-looks {
			response, err := http.Get("http://" + n.address + "/healthz")
			if err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
				break
			}
		}
	}
}

// holdings reads from the directory, in the documented format, how many rooms each node holds.
func (f *fleet) holdings() map[string]int {
	messages, err := f.nats.Messages(directoryStream)
	if err != nil {
		return nil
	}
	urls, held := map[string]string{}, map[string]int{}
	for _, m := range messages {
		var entry struct{ Holder, Node, URL string }
		if json.Unmarshal(m.Data, &entry) == nil {
			urls[entry.Node] = entry.URL
			held[entry.Holder]++
		}
	}
	byURL := map[string]int{}
	for node, url := range urls {
		if node != "" {
			byURL[url] += held[node]
		}
	}
	return byURL
}

// busiest returns the node with the most rooms.
func (f *fleet) busiest() *fleetNode {
	var held map[string]int
	playUntil(f.t, "the directory can be read", func() bool { held = f.holdings(); return len(held) > 0 })
	f.t.Logf("the nodes hold %v", held)
	return slices.MaxFunc(f.nodes, func(a, b *fleetNode) int { return held[a.url()] - held[b.url()] })
}

// auditTerms fails if any record follows one that a later holder of its room wrote.
func (f *fleet) auditTerms() {
	f.t.Helper()
	terms := map[string]uint64{}
	for i := range 4 {
		playUntil(f.t, "the records can be read", func() bool {
			messages, err := f.nats.Messages(roomStream(i))
			if err != nil {
				return false
			}
			for _, m := range messages {
				term := endian.LittleEndian.Uint64(m.Data)
				if term < terms[m.Subject] {
					f.t.Fatalf("record %d on %s is of term %d, after one of term %d", m.Sequence, m.Subject, term, terms[m.Subject])
				}
				terms[m.Subject] = term
			}
			return true
		})
	}
	if len(terms) == 0 {
		f.t.Fatal("no room has records")
	}
}

// meanwhile runs slow work beside the frames, and returns a way to ask whether it is done.
func meanwhile(work func()) (done func() bool) {
	finished := make(chan struct{})
	go func() { work(); close(finished) }()
	return func() bool {
		select {
		case <-finished:
			return true
		default:
			return false
		}
	}
}
