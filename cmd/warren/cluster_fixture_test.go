//go:build unix

package main

import (
	"bufio"
	"context"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/warren/warren/internal/server/store/pgtest"
)

// A fleet is three Warren processes on one PostgreSQL.
type fleet struct {
	t        *testing.T
	postgres *pgtest.Server
	database string
	flags    []string
	nodes    []*fleetNode
}

// A fleetNode comes back at the same address.
type fleetNode struct {
	*fleet
	address string
	cmd     *exec.Cmd
	stdout  *bufio.Reader
}

// newFleet starts the nodes at once, so they race to create the tables.
func newFleet(t *testing.T, flags ...string) *fleet {
	f := &fleet{t: t, postgres: pgtest.Start(t), flags: flags}
	f.database = f.postgres.URL(t)
	for range 3 {
		n := &fleetNode{fleet: f, address: steadyAddress(t)}
		f.nodes = append(f.nodes, n)
		n.launch()
	}
	for _, n := range f.nodes {
		n.awaitReady()
	}
	return f
}

func (n *fleetNode) url() string { return "ws://" + n.address }

func (f *fleet) urls() (urls []string) {
	for _, n := range f.nodes {
		urls = append(urls, n.url())
	}
	return urls
}

func (n *fleetNode) launch() {
	cmd := exec.CommandContext(n.t.Context(), binary, append([]string{"serve", "--listen", n.address, "--database", n.database, "--console=off"}, n.flags...)...)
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

// awaitHealth waits until every node's /healthz has answered with a status, or the test ends.
func (f *fleet) awaitHealth(status int) {
	looks := time.Tick(50 * time.Millisecond)
	for _, n := range f.nodes {
		for ; f.t.Context().Err() == nil; <-looks {
			response, err := http.Get("http://" + n.address + "/healthz")
			if err == nil && response.Body.Close() == nil && response.StatusCode == status {
				break
			}
		}
	}
}

// hosts reads from the documented tables the URL of each room's node.
func (f *fleet) hosts() map[string]string {
	conn, err := pgx.Connect(patient(f.t), f.database)
	must(f.t, err)
	defer func() { _ = conn.Close(context.Background()) }()
	rows, err := conn.Query(patient(f.t), `SELECT encode(room, 'escape'), url FROM warren_claims JOIN warren_nodes ON id = node`)
	must(f.t, err)
	var room, url string
	hosts := map[string]string{}
	_, err = pgx.ForEachRow(rows, []any{&room, &url}, func() error { hosts[room] = url; return nil })
	must(f.t, err)
	return hosts
}

// holdings counts each node's rooms.
func (f *fleet) holdings() map[string]int {
	held := map[string]int{}
	for _, url := range f.hosts() {
		held[url]++
	}
	return held
}

// busiest returns the node with the most rooms.
func (f *fleet) busiest() *fleetNode {
	held := f.holdings()
	f.t.Logf("the nodes hold %v", held)
	return slices.MaxFunc(f.nodes, func(a, b *fleetNode) int { return held[a.url()] - held[b.url()] })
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
